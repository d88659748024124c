// The moments of a group norm on floats or 16-bit numbers, in one pass.
//
// A group is too large to read again as a row is. So the sums are doubles, in which no square
// leaves the range, and they are about one of the elements, which bounds what the variance cancels.
#pragma once

#include <vecact/detail/math/norm.h>

#include "cuda/loops/group.cuh"

namespace vecact::cuda {

/// The sums of d = x - pivot and of d^2.
struct alignas(16) Spread {
  VECACT_INLINE Spread about(double other) const {
    const double gap = pivot - other;
    const double moved = ::fma(count, gap, first);
    return {count, other, moved, second + gap * (moved + first)};
  }

  /// It keeps its own pivot, unless it is empty.
  VECACT_INLINE void add(const Spread& other) {
    if (count == 0) pivot = other.pivot;
    add_alike(other.about(pivot));
  }

  VECACT_INLINE void add_alike(const Spread& other) {
    count += other.count;
    first += other.first;
    second += other.second;
  }

  /// About the pivot of the first lane, which is empty only if all are. The whole warp must call
  /// it.
  VECACT_INLINE Spread total_in_warp() const {
    Spread total = about(__shfl_sync(~0U, static_cast<float>(pivot), 0, kWarp));
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const auto of_other = [&](double own) { return exchanged(own, distance, ~0U); };
      total.add_alike({of_other(total.count), 0, of_other(total.first), of_other(total.second)});
    }
    return total;
  }

  VECACT_INLINE detail::Standardiser<float> standardiser(double eps) const {
    using F = detail::Format<float>;
    if (!(second <= detail::Format<double>::kLargest)) return {1, 0, F::kNan, F::kNan};
    const double weight = 1 / count;
    const double lead = first * weight;  // Of the mean, over the pivot.
    const double variance = ::fmax(::fma(second, weight, -lead * lead), 0.0);
    // With this scale, no element is far from 1, or else all are tiny.
    const double square = ::fma(pivot + lead, pivot + lead, variance);
    constexpr int kBias = detail::Format<double>::kBias;
    const int exponent =
        ::min(::max(((__double2hiint(square) >> 20) - kBias) / 2, 1 - F::kBias), F::kBias - 1);
    const double scale = __hiloint2double((kBias - exponent) << 20, 0);
    const auto centre = static_cast<float>((pivot + lead) * scale);
    // A constant group may have no spread at all. Its d is 0, and any finite gain will do.
    const auto gain =
        static_cast<float>(::fmin(::rsqrt((variance + eps) * scale * scale), double{F::kLargest}));
    // In steps of 2^-30, so that the order of the sums hardly ever shows.
    constexpr double kRounder = 0x1.8p22;
    const double offset = (centre - pivot * scale - lead * scale) * gain + kRounder - kRounder;
    return {static_cast<float>(scale), centre, gain, static_cast<float>(offset)};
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
