// log and log1p.
#ifndef VECACT_DETAIL_LOGARITHM_H_
#define VECACT_DETAIL_LOGARITHM_H_

#include <vecact/detail/coefficients.h>
#include <vecact/detail/exponential.h>
#include <vecact/detail/lanes.h>

namespace vecact::detail {

/// 2^exponent * fraction, with the fraction in [0.75, 1.5).
template <class V>
struct SplitNumber {
  V exponent;
  V fraction;
};

/// The exponent of 0 is -inf, and that of +inf is itself. A negative x or a NaN gives a NaN in one
/// of the parts. x must not be subnormal, unless V::kHasScale.
template <class V>
VECACT_INLINE SplitNumber<V> split_number(V x) {
  if constexpr (V::kHasScale) {
    return {exponent_near(x), fraction_near(x)};
  } else {
    using F = Format<typename V::Lane>;
    const V of_positive = select_less(x, V(F::kInfinity), exponent_near(x), x);
    const V of_others = select_less(x, V(0), V(F::kNan), V(-F::kInfinity));
    return {select_less(x, V(F::kSmallestNormal), of_others, of_positive), fraction_near(x)};
  }
}

/// log(2^exponent * (1 + f)), for f in [-0.25, 0.5].
template <Tier kTier, class V>
VECACT_INLINE V log_of_parts(V exponent, V f) {
  using Table = LogTable<typename V::Lane, kTier == Tier::precise ? kTier : Tier::f16>;
  return mul_add(exponent, V(ExpTableOf<V>::kLn2High), mul_add(Table::past_linear(f) * f, f, f));
}

template <Tier kTier>
struct Log {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    if constexpr (V::kHasScale) {
      const auto [exponent, fraction] = split_number(x);
      return log_of_parts<kTier>(exponent, fraction - V(1));
    } else {
      const V least(Format<typename V::Lane>::kSmallestNormal);
      const auto [exponent, fraction] = split_number(select_less(x, least, x * V(0x1p64), x));
      return log_of_parts<kTier>(exponent - select_less(x, least, V(64), V(0)), fraction - V(1));
    }
  }
};

template <Tier kTier>
struct Log1p {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    // What the sum loses to rounding goes back into the fraction. An infinity loses NaN.
    const V sum = x + V(1);
    const V lost = min_number(x - (sum - V(1)), V(1));
    const auto [exponent, fraction] = split_number(sum);
    // The clamp keeps the scale in range. From there on the loss no longer counts.
    const V scale = nearest_power_of_two(at_most(exponent, V(64)), V(-1)).value;
    return log_of_parts<kTier>(exponent, mul_add(lost, scale, fraction - V(1)));
  }
};

}  // namespace vecact::detail

#endif  // VECACT_DETAIL_LOGARITHM_H_
