// From the parameters in a checkpoint to Snake's a and g.
#pragma once

#include <vecact/c_api.h>
#include <vecact/detail/host_and_device.h>
#include <vecact/detail/math/snake.h>

#include <cmath>
#include <cstdint>

namespace vecact {

inline bool is_model(vecact_snake_model model) {
  return static_cast<std::uint32_t>(model) <= VECACT_SNAKE_GAIN;
}

template <class P>
VECACT_HOST_AND_DEVICE_INLINE P gain_for(P denominator) {
  const P gain = 1 / denominator;
  return std::isinf(gain) ? 0 : gain;
}

template <class P>
struct SnakeParameters {
  P a;
  P g;
};

/// A GPU's expf is 2 ULP off, for which Snake's bound has no room.
template <class P>
VECACT_HOST_AND_DEVICE_INLINE P from_log_scale(P x) {
#ifdef __CUDA_ARCH__
  return static_cast<P>(std::exp(double{x}));
#else
  return std::exp(x);
#endif
}

template <class P>
VECACT_HOST_AND_DEVICE_INLINE SnakeParameters<P> parameters_of(vecact_snake_model model, P alpha,
                                                               P beta) {
  const auto epsilon = static_cast<P>(detail::kSnakeEpsilon);
  switch (model) {
    case VECACT_SNAKE_PLAIN:
      return {alpha, gain_for(beta)};
    case VECACT_SNAKE_DAC:
      return {alpha, gain_for(beta + epsilon)};
    case VECACT_SNAKE_LOG_BETA:
      return {from_log_scale(alpha), gain_for(from_log_scale(beta) + epsilon)};
    default:
      return {alpha, beta};
  }
}

/// The arrays of vecact_snake_prepare, with alpha in the place of a beta that is not read.
struct PrepareArgs {
  VECACT_HOST_AND_DEVICE_INLINE void fill(std::int64_t channel) const {
    type == VECACT_F64 ? fill_as<double>(channel) : fill_as<float>(channel);
  }

  template <class P>
  VECACT_HOST_AND_DEVICE_INLINE void fill_as(std::int64_t c) const {
    const SnakeParameters<P> own =
        parameters_of(model, static_cast<const P*>(alpha)[c], static_cast<const P*>(beta)[c]);
    static_cast<P*>(a)[c] = own.a;
    static_cast<P*>(g)[c] = own.g;
  }

  vecact_type type;
  vecact_snake_model model;
  std::int64_t channels;
  const void* alpha;
  const void* beta;
  void* a;
  void* g;
  /// As in Args.
  const vecact_context* context;
};

}  // namespace vecact
