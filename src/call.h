// The steps that every op takes between the C ABI and its kernel.
#ifndef VECACT_SRC_CALL_H_
#define VECACT_SRC_CALL_H_

#include <vecact/c_api.h>

#include <cstdint>

#include "arrays.h"
#include "backends.h"
#include "cuda/runtime.h"
#include "kernel_table.h"

namespace vecact {

class Call {
 public:
  Call(vecact_type type, const vecact_context* context)
      : type_(type), context_(context != nullptr ? *context : kDefaultContext) {}

  /// Checks the context, the type and the shape. The other members need this to have passed.
  vecact_status begin(Shape shape) {
    VECACT_RETURN_IF_ERROR(select_kernels(context_, kernels_));
    if (static_cast<std::uint32_t>(type_) > VECACT_BF16) return VECACT_ERROR_UNSUPPORTED_TYPE;
    return check_shape(shape);
  }

  /// Checks x, y and any parameter arrays of an elementwise op whose shape is not empty.
  template <class... Arrays>
  [[nodiscard]] vecact_status check(const MapArgs& map, const Arrays&... parameters) const {
    const std::int64_t size = type_ == VECACT_F32 ? 4 : type_ == VECACT_F64 ? 8 : 2;
    const Array x = {map.x.data, map.shape, map.x.stride, size};
    const Array y = {map.y.data, map.shape, map.y.stride, size};
    VECACT_RETURN_IF_ERROR(check_output(y));
    vecact_status status = check_input_against(x, y);
    ((status = status != VECACT_OK ? status : check_input_against(parameters, y)), ...);
#if VECACT_HAVE_CUDA
    if (status == VECACT_OK && context_.backend == VECACT_BACKEND_CUDA &&
        (context_.flags & VECACT_SKIP_POINTER_CHECK) == 0) {
      return cuda::check_pointers({x.data, y.data, parameters.data...});
    }
#endif
    return status;
  }

  [[nodiscard]] Array parameters(const void* data, Shape shape, std::int64_t stride) const {
    return {data, shape, stride, type_ == VECACT_F64 ? 8 : 4};
  }

  [[nodiscard]] const KernelTable& kernels() const { return *kernels_; }
  [[nodiscard]] CUstream_st* stream() const { return context_.stream; }

  /// Runs the variant that the type and the accuracy select.
  template <class Args>
  [[nodiscard]] vecact_status run(const Variants<Args>& variants, const Args& args) const {
    const bool fast = type_ == VECACT_F32 && context_.accuracy == VECACT_FAST;
    return variants[fast ? kF32Fast : static_cast<Variant>(type_)](args);
  }

 private:
  vecact_type type_;
  const vecact_context& context_;
  const KernelTable* kernels_ = nullptr;
};

}  // namespace vecact

#endif  // VECACT_SRC_CALL_H_
