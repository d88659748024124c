// Range reduction for exponentials.
#ifndef VECACT_DETAIL_EXPONENTIAL_H_
#define VECACT_DETAIL_EXPONENTIAL_H_

#include <vecact/detail/coefficients.h>
#include <vecact/detail/lanes.h>

namespace vecact::detail {

template <class V>
struct PowerOfTwo {
  V exponent;  // An integer.
  V value;     // 2^(exponent + Headroom).
};

/// The power of two whose exponent is the integer nearest x * scale.
///
/// exponent + Headroom must lie in [-bias, bias + 1]. The two ends give 0 and infinity, so a clamp
/// on x also settles what happens on underflow and overflow.
template <int Headroom = 0, class V>
VECACT_INLINE PowerOfTwo<V> nearest_power_of_two(V x, V scale) {
  using F = Format<typename V::Lane>;
  const V rounder(F::kRounder + (F::kBias + Headroom));
  const V biased = mul_add(x, scale, rounder);
  return {biased - rounder, shift_into_exponent(biased)};
}

/// 2^x within 2^-18, which serves the 16-bit tiers. x is in [-127, 128]; the ends give 0 and inf.
template <class V>
VECACT_INLINE V coarse_exp2(V x) {
  if constexpr (V::kHasExp2) {
    return native_exp2(x);
  } else {
    const PowerOfTwo<V> power = nearest_power_of_two(x, V(1));
    const V r = x - power.exponent;
    return mul_add(Exp2Table<float, Tier::f16>::q(r), r, V(1)) * power.value;
  }
}

}  // namespace vecact::detail

#endif  // VECACT_DETAIL_EXPONENTIAL_H_
