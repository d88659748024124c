// Functions of a PyTorch that is loaded already. Each user has a slower way if one is missing.
#ifndef VECACT_PYTHON_LIBTORCH_H_
#define VECACT_PYTHON_LIBTORCH_H_

#include <dlfcn.h>

namespace vecact::python {

/// Null if this PyTorch lacks it.
template <class Function>
Function* find_in_libtorch(const char* symbol) {
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, symbol)) : nullptr;
}

}  // namespace vecact::python

#endif  // VECACT_PYTHON_LIBTORCH_H_
