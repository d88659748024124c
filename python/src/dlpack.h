// Reading DLPack's descriptions of tensors: https://dmlc.github.io/dlpack/latest/
#ifndef VECACT_PYTHON_DLPACK_H_
#define VECACT_PYTHON_DLPACK_H_

#include <nanobind/ndarray.h>

#include <cstdint>

#include "framework.h"

namespace vecact::python {

/// Refuses an array with elements whose allocation starts at the address 0.
void require_memory(const Array& array, std::intptr_t allocation, const char* name);

/// Sets the array's view and device.
void read_dlpack(const nb::dlpack::dltensor& tensor, const char* name, Array& array);

/// The same from a capsule, which the array then owns.
void read_dlpack_capsule(nb::object capsule, const char* name, Array& array);

}  // namespace vecact::python

#endif  // VECACT_PYTHON_DLPACK_H_
