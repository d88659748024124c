// The first stage of a fused call: h = residual + (x + bias).
#pragma once

#include "cuda/fused/recipes.cuh"
#include "cuda/loops/bundle.cuh"

namespace vecact::cuda {

/// Whether h is a stage, and so is rounded. Otherwise a bias joins the next.
VECACT_HOST_AND_DEVICE_INLINE bool has_sum_stage(const vecact_stages& stages) {
  return stages.residual.data != nullptr || stages.sum.data != nullptr;
}

VECACT_HOST_AND_DEVICE_INLINE bool has_open_bias(const vecact_stages& stages) {
  return stages.bias.data != nullptr && !has_sum_stage(stages);
}

/// What is left of a call once its sum is written, when x or the residual may be gone.
inline FusedArgs after_sum(FusedArgs args) {
  if (args.sum.data == nullptr) return args;
  args.x = {args.sum.data, args.sum.row_stride, args.sum.batch_stride};
  args.bias = args.residual = {};
  args.sum = {};
  return args;
}

/// A bundle of h if that is a stage, or else of x. Any sum is written. load_bias() gives any
/// bias as a function of the slot and the element.
template <class T, class Bundle, class LoadBias>
VECACT_INLINE auto load_h(const FusedArgs& args, unsigned stages, const Bundle& bundle,
                          const LoadBias& load_bias) {
  const auto x = bundle.template load<T>(args.x);
  if ((stages & kAddition) == 0) return x;
  const auto residual =
      (stages & kResidual) != 0 ? bundle.template load<T>(args.residual) : x.of_number(-0.0F);
  const auto with = [&](const auto& bias) {
    return x.of([&](int k, int i) { return residual(k, i) + (x(k, i) + bias(k, i)); });
  };
  const auto h = (stages & kBias) != 0 ? with(load_bias()) : residual + x;
  if ((stages & kSum) != 0) bundle.store(h, args.sum);
  return h;
}

}  // namespace vecact::cuda
