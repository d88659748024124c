// What a call must know of a PyTorch tensor beyond its DLPack description.
//
// Asking through Python takes a sixth of a short call. So this asks libtorch, provided that it has
// the functions and that a tensor's object starts with its at::Tensor, as it does from 2.10 on.
#ifndef VECACT_PYTHON_TENSOR_FACTS_H_
#define VECACT_PYTHON_TENSOR_FACTS_H_

#include <cstdint>

#include "framework.h"
#include "libtorch.h"

namespace vecact::python {

class TensorFacts {
 public:
  /// Any tensor shows how all are laid out.
  explicit TensorFacts(nb::handle sample)
      : is_direct_(is_neg_ != nullptr && requires_grad_ != nullptr && get_data_ != nullptr &&
                   get_offset_ != nullptr &&
                   nb::getattr(sample, "_cdata", nb::none())
                       .equal(checked(PyLong_FromVoidPtr(*inner(sample))))) {}

  /// PyTorch may keep a negation as a flag, which DLPack drops.
  [[nodiscard]] bool is_negated(nb::handle tensor) const {
    return is_direct_ ? is_neg_(inner(tensor)) : tensor.attr("is_neg")().is(Py_True);
  }

  [[nodiscard]] bool requires_grad(nb::handle tensor) const {
    return is_direct_ ? requires_grad_(*inner(tensor)) : tensor.attr("requires_grad").is(Py_True);
  }

  [[nodiscard]] void* data(nb::handle tensor) const {
    void* address = nullptr;
    if (is_direct_ && get_data_(inner(tensor), &address) == 0) return address;
    return PyLong_AsVoidPtr(tensor.attr("data_ptr")().ptr());
  }

  /// In elements, from the start of its storage.
  [[nodiscard]] std::int64_t offset(nb::handle tensor) const {
    std::int64_t elements = 0;
    if (is_direct_ && get_offset_(inner(tensor), &elements) == 0) return elements;
    return nb::cast<std::int64_t>(tensor.attr("storage_offset")());
  }

 private:
  /// An at::Tensor is a pointer to its c10::TensorImpl.
  using Impl = void*;

  static Impl* inner(nb::handle tensor) { return reinterpret_cast<Impl*>(tensor.ptr() + 1); }

  using IsNeg = bool(const Impl* tensor);
  using RequiresGrad = bool(Impl self);
  using GetData = std::int32_t(Impl* tensor, void** address);
  using GetOffset = std::int32_t(Impl* tensor, std::int64_t* elements);
  // The C++ names spell out their parameters, so a function that changes those is not found.
  IsNeg* is_neg_ = find_in_libtorch<IsNeg>("_ZN2at6native6is_negERKNS_6TensorE");
  RequiresGrad* requires_grad_ =
      find_in_libtorch<RequiresGrad>("_ZNK3c1010TensorImpl13requires_gradEv");
  GetData* get_data_ = find_in_libtorch<GetData>("aoti_torch_get_data_ptr");
  GetOffset* get_offset_ = find_in_libtorch<GetOffset>("aoti_torch_get_storage_offset");
  bool is_direct_;
};

}  // namespace vecact::python

#endif  // VECACT_PYTHON_TENSOR_FACTS_H_
