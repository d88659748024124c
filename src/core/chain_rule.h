// From a checkpoint's parameters to those of a backward kernel, and from its two sums to their
// gradients, on a CPU and on a GPU.
#pragma once

#include <vecact/detail/host_and_device.h>

#include <cmath>
#include <cstdint>

#include "core/kernel_table.h"
#include "core/snake_models.h"

namespace vecact {

/// Of one channel. <vecact/detail/math/snake_backward.h> explains the sums.
template <class P>
class ChainRule {
 public:
  VECACT_HOST_AND_DEVICE_INLINE ChainRule(const TrainedParameters& given, std::int64_t channel)
      : given_(given), channel_(channel) {
    const P alpha = static_cast<const P*>(given.alpha)[channel];
    beta_ = given.beta != nullptr ? static_cast<const P*>(given.beta)[channel] : alpha;
    const auto [a, g] = parameters_of(given.model, alpha, beta_);
    a_ = a;
    const bool is_reciprocal = given.model == VECACT_SNAKE_PLAIN && given.beta == nullptr;
    ga_ = is_reciprocal ? 1 : double{g} * a_;
  }

  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE BackwardConstants<P> constants() const {
    constexpr double kPi = 3.14159265358979323846;
    return {static_cast<P>(a_ / kPi), static_cast<P>(kPi / a_), static_cast<P>(2 * ga_ * a_)};
  }

  VECACT_HOST_AND_DEVICE_INLINE void write_gradients(double of_x_w, double of_s_squared) const {
    const double factor = given_.model == VECACT_SNAKE_GAIN ? a_ : ga_;
    double dalpha = 2 * ga_ * of_x_w;
    double dbeta = factor * of_s_squared * factor;
    if (given_.model != VECACT_SNAKE_GAIN) dbeta = -dbeta;
    if (given_.model == VECACT_SNAKE_LOG_BETA) {
      dalpha *= a_;
      dbeta *= std::exp(double{beta_});
    }
    write(given_.dalpha, given_.beta == nullptr ? dalpha + dbeta : dalpha);
    write(given_.dbeta, dbeta);
  }

 private:
  VECACT_HOST_AND_DEVICE_INLINE void write(void* array, double value) const {
    if (array != nullptr) static_cast<P*>(array)[channel_] = static_cast<P>(value);
  }

  const TrainedParameters& given_;
  std::int64_t channel_;
  P beta_;
  double a_;
  double ga_;
};

}  // namespace vecact
