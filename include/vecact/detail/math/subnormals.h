// Keeping subnormal numbers away from multiplications and divisions. An Intel core takes 50 ns over
// each one that reads or writes such a number. Comparisons, conversions and sums read one freely.
//
// Most formulas clamp their input. One test for "neither tiny nor large" costs what two clamps do,
// and leaves both to a rare branch. It tests every lane, and the branch leaves a usual lane as it
// is, so a result never depends on its neighbours. A GPU is quick on any number, and only clamps.
#pragma once

#include <vecact/detail/math/lanes.h>

namespace vecact::detail {

inline constexpr float kOffZero = 0x1p-70F;

/// a * b + kOffZero. It costs what a product does, and is never subnormal.
template <class V>
VECACT_INLINE V mul_off_zero(V a, V b) {
  return mul_add(a, b, V(kOffZero));
}

/// For a function that is flat at 0. The sum is 0 or normal.
template <class V>
VECACT_INLINE V off_zero(V x) {
  return V::kHasExp2 ? x : x + V(0x1p-100F);
}

/// Below this, the result of a function with a slope of 1 / `inverse_slope` at 0 is subnormal.
template <class V>
VECACT_INLINE V least_input(typename V::Lane inverse_slope = 1) {
  return V(inverse_slope * Format<typename V::Lane>::kSmallestNormal);
}

/// A number below this has a subnormal product with `other`.
template <class V>
VECACT_INLINE V least_factor(V other) {
  const V size = at_most(at_least(abs(other), V(0x1p-16)), V(1));
  return select_less(size, abs(other), V(0), least_input<V>() / size);
}

/// x, or a zero of its sign where |x| < least.
template <class V>
VECACT_INLINE V flushed(V x, V least) {
  return V::kHasExp2 ? x : select_less(abs(x), least, with_sign_of(V(0), x), x);
}

/// The same for an x that is not negative.
template <class V>
VECACT_INLINE V flushed_size(V x, V least) {
  return V::kHasExp2 ? x : select_less(x, least, V(0), x);
}

inline constexpr float kLargestUsual = 0x1p20F;

/// `flushed` for less, where such an x is rare. `least` is at most 2^-108.
template <class V>
VECACT_INLINE V rarely_flushed(V x, V least = least_input<V>()) {
  return VECACT_LIKELY(all_within<128>(x, V(kLargestUsual))) ? x : flushed(x, least);
}

/// x, flushed, and clamped to [low, high]. Those are at least 4 from 0, on either side.
template <class V>
VECACT_INLINE V tamed(V x, typename V::Lane low, typename V::Lane high) {
  if (VECACT_LIKELY(all_within<128>(x, V(-low < high ? -low : high)))) return x;
  return at_most(at_least(flushed(x, least_input<V>()), V(low)), V(high));
}

/// clamped_abs for a tail that is 0 at both ends. An overload may give 0 or `bound` where |x| is
/// below least_input(2).
template <class V>
VECACT_INLINE V tail_distance(V x, V bound) {
  return clamped_abs(x, bound);
}

/// Exactly a * b. An overload may take another way there if the inputs that they came from are
/// tiny.
template <class V>
VECACT_INLINE V gentle_product(V a, V b, V /*source_of_a*/, V /*source_of_b*/) {
  return a * b;
}

}  // namespace vecact::detail
