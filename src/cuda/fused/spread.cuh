// The moments of a group norm on floats or 16-bit numbers, in one pass.
//
// A group is too large to read again as a row is. So the sums are doubles, in which no square
// leaves the range, and they are about one of the elements, which bounds what the variance cancels.
#pragma once

#include <vecact/detail/math/norm.h>

#include "cuda/target.cuh"

namespace vecact::cuda {

/// The sums of d = x - pivot and of d^2.
struct Spread {
  /// It keeps its own pivot, unless it is empty.
  VECACT_INLINE void add(const Spread& other) {
    if (count == 0) pivot = other.pivot;
    const double gap = other.pivot - pivot;
    const double moved = ::fma(other.count, gap, other.first);
    second += ::fma(gap, moved + other.first, other.second);
    first += moved;
    count += other.count;
  }

  VECACT_INLINE detail::Standardiser<float> standardiser(double eps) const {
    using F = detail::Format<float>;
    if (!(second <= detail::Format<double>::kLargest)) return {1, 0, F::kNan, F::kNan};
    const double weight = 1 / count;
    const double lead = first * weight;  // Of the mean, over the pivot.
    const double variance = ::fmax(::fma(second, weight, -lead * lead), 0.0);
    // With this scale, no element is far from 1, or else all are tiny.
    const double square = ::fma(pivot + lead, pivot + lead, variance);
    const int exponent = ::min(::max(::ilogb(square) / 2, 1 - F::kBias), F::kBias - 1);
    const double scale = ::ldexp(1.0, -exponent);
    const auto centre = static_cast<float>((pivot + lead) * scale);
    // A constant group may have no spread at all. Its d is 0, and any finite gain will do.
    const auto gain =
        static_cast<float>(::fmin(::rsqrt((variance + eps) * scale * scale), double{F::kLargest}));
    return {static_cast<float>(scale), centre, gain,
            static_cast<float>((centre - pivot * scale - lead * scale) * gain)};
  }

  double count = 0;
  double pivot = 0;
  double first = 0;
  double second = 0;
};

/// A thread's own, in fewer registers. The caller sets the pivot.
struct ThreadSpread {
  VECACT_INLINE void add(float x) {
    const double d = double{x} - pivot;
    first += d;
    second = ::fma(d, d, second);
    ++count;
  }

  VECACT_INLINE explicit operator Spread() const { return {1.0 * count, pivot, first, second}; }

  unsigned count = 0;
  float pivot = 0;
  double first = 0;
  double second = 0;
};

}  // namespace vecact::cuda
