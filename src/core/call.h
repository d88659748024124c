// The steps that every op takes between the C ABI and its kernel.
#pragma once

#include <vecact/c_api.h>
#include <vecact/detail/arrays.h>

#include <cstddef>
#include <cstdint>

#include "core/backends.h"
#include "core/kernel_table.h"
#include "core/types.h"
#include "cuda/runtime.h"

namespace vecact {

using detail::Array;

class Call {
 public:
  /// Checks the context, the type and the shape. The other members need this to have passed.
  vecact_status begin(const vecact_context* context, vecact_type type, Shape shape) {
    context_ = context == nullptr ? &kDefaultContext : context;
    VECACT_RETURN_IF_ERROR(select_kernels(*context_, kernels_));
    VECACT_RETURN_IF_ERROR(select_variant(type));
    return check_shape(shape);
  }

  /// `begin` in the usual case, which calls no function: a CPU backend that has run before.
  /// False leaves the answer to `begin`.
  bool begin_quickly(const vecact_context* context, vecact_type type) {
    context_ = context == nullptr ? &kDefaultContext : context;
    return look_up_kernels(*context_, kernels_) == VECACT_OK && kernels_ != nullptr &&
           !is_on_gpu() && select_variant(type) == VECACT_OK;
  }

  /// Checks an output and its inputs, none of them empty.
  template <class... Arrays>
  [[nodiscard]] vecact_status check(const Array& y, const Arrays&... inputs) const {
    VECACT_RETURN_IF_ERROR(check_arrays(y, inputs...));
    return check_reach(y.data, inputs.data...);
  }

  /// Checks an array that shares no byte with an output that has been checked.
  [[nodiscard]] vecact_status check_apart(const Array& output, const Array& other) const {
    VECACT_RETURN_IF_ERROR(check_input(other));
    return overlap(other, output) ? VECACT_ERROR_OVERLAP : check_reach(other.data);
  }

  /// Checks that the backend can use this memory.
  template <class... Pointers>
  [[nodiscard]] vecact_status check_reach([[maybe_unused]] Pointers... pointers) const {
#if VECACT_HAVE_CUDA
    if (is_on_gpu() && (context_->flags & VECACT_SKIP_POINTER_CHECK) == 0) {
      return cuda::check_pointers({pointers...}, *context_);
    }
#endif
    return VECACT_OK;
  }

  /// Checks that a GPU has its scratch memory, which is then one more output.
  [[nodiscard]] vecact_status check_scratch(std::int64_t alignment = 16) const {
    if (!is_on_gpu()) return VECACT_OK;
    if (context_->scratch == nullptr || context_->scratch_bytes < kCudaScratchBytes)
      return VECACT_ERROR_NO_SCRATCH;
    return check(scratch(alignment));
  }

  [[nodiscard]] bool meets_scratch(const Array& array) const {
    return is_on_gpu() && array.data != nullptr && overlap(array, scratch(1));
  }

  /// Whether an array that may be in either place is in a GPU's own memory.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): not with CUDA.
  [[nodiscard]] bool is_on_device([[maybe_unused]] const void* pointer) const {
#if VECACT_HAVE_CUDA
    if (is_on_gpu() && pointer != nullptr) return cuda::is_device_memory(pointer, *context_);
#endif
    return false;
  }

  /// The variant of an op that the type and the accuracy select.
  template <class Op>
  [[nodiscard]] auto kernel(Op op) const {
    return (*kernels_)[op][static_cast<std::size_t>(variant_)];
  }

  [[nodiscard]] const vecact_context& context() const { return *context_; }
  [[nodiscard]] vecact_backend backend() const { return kernels_->backend; }
  [[nodiscard]] bool is_on_gpu() const { return context_->backend == VECACT_BACKEND_CUDA; }

 private:
  [[nodiscard]] Array scratch(std::int64_t element_size) const {
    return {context_->scratch, {1, kCudaScratchBytes / element_size}, 0, element_size};
  }

  vecact_status select_variant(vecact_type type) {
    if (!is_type(type)) return VECACT_ERROR_UNSUPPORTED_TYPE;
    variant_ = info_of(type).variants[static_cast<std::size_t>(context_->accuracy)];
    return VECACT_OK;
  }

  const vecact_context* context_ = nullptr;
  const KernelTable* kernels_ = nullptr;
  Variant variant_ = Variant::f32_precise;
};

}  // namespace vecact
