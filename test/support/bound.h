// The bounds of docs/accuracy.md as one comparison, which runs on the host and on a GPU.
#pragma once

#include <vecact/detail/host_and_device.h>

#include <cmath>
#include <cstdint>
#include <cstring>

namespace vecact::test {

/// allowed error = ulps * ULP(truth) + absolute * max(1, |truth|) + relative * |truth|
///                 + per_input * |x| + constant
struct Bound {
  double ulps = 0;
  double absolute = 0;
  double relative = 0;
  double per_input = 0;
  double constant = 0;
  /// The bound leaves open which infinity or NaN the result is.
  bool takes_any_non_finite = false;
  /// Terms can cancel, and the zero that they leave need not have the sign of a small truth.
  bool may_cancel = false;

  // The range that results must stay in.
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  // The output type.
  double epsilon = 0;
  double smallest_normal = 0;
  double largest = 0;
  /// Below this, a result may be off by this much.
  double negligible = 0;
};

/// The largest power of two that does not exceed a finite magnitude; 0 for a subnormal.
VECACT_HOST_AND_DEVICE inline double binade(double magnitude) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &magnitude, sizeof(bits));
  bits &= std::uint64_t{0x7ff} << 52;
  std::memcpy(&magnitude, &bits, sizeof(bits));
  return magnitude;
}

inline long double binade(long double magnitude) {
  return magnitude == 0 ? 0 : std::ldexp(1.0L, std::ilogb(magnitude));
}

template <class Real>
VECACT_HOST_AND_DEVICE Real larger(Real a, Real b) {
  return a > b ? a : b;
}

template <class Real>
VECACT_HOST_AND_DEVICE Real allowed_error(const Bound& bound, Real x, Real truth) {
  const Real size = std::fabs(truth);
  return bound.ulps * larger<Real>(binade(size), bound.smallest_normal) * bound.epsilon +
         bound.absolute * larger<Real>(1, size) + bound.relative * size +
         bound.per_input * std::fabs(x) + bound.constant;
}

/// The error as a share of what is allowed: up to 1 passes. A wrong NaN or infinity, or a zero
/// of the wrong sign, gives infinity.
template <class Real>
VECACT_HOST_AND_DEVICE Real error_share(const Bound& bound, Real x, Real result, Real truth) {
  const Real wrong = HUGE_VAL;
  if (bound.takes_any_non_finite) return std::isfinite(result) ? wrong : 0;
  if (std::isnan(truth) || std::isnan(result)) {
    return std::isnan(truth) && std::isnan(result) ? 0 : wrong;
  }
  if (result == 0 && std::signbit(result) != std::signbit(truth)) {
    if (truth == 0 || !bound.may_cancel) return wrong;
  }
  if (result == truth) return 0;
  if (std::isinf(x) || std::isinf(truth) || result < bound.lowest || result > bound.highest) {
    return wrong;
  }

  const Real allowed = allowed_error(bound, x, truth);
  if (std::isinf(result)) {
    return (result > 0 ? truth : -truth) + allowed > bound.largest ? 0 : wrong;
  }
  const Real error = std::fabs(result - truth);
  if (std::fabs(truth) < bound.negligible && error <= bound.negligible) return 0;
  return allowed > 0 ? error / allowed : wrong;
}

}  // namespace vecact::test
