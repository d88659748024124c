// log and log1p.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

#include <type_traits>

namespace vecact::detail {

/// 2^exponent * fraction, with the fraction in [0.75, 1.5).
template <class V>
struct SplitNumber {
  V exponent;
  V fraction;
};

/// The exponent of 0 is -inf, and that of +inf is itself. A negative x or a NaN gives a NaN in one
/// of the parts.
template <class V>
VECACT_INLINE SplitNumber<V> split_number(V x) {
  if constexpr (!V::kHasScale) {
    if (!VECACT_LIKELY(all_positive_normal(x))) {
      using F = Format<typename V::Lane>;
      const V least(F::kSmallestNormal);
      const V raised = V::kHasExp2
                           ? x * V(0x1p64)
                           : mul_sub(at_least(x, V(0)) + least, V(0x1p64), least * V(0x1p64));
      const V scaled = select_less(x, least, raised, x);
      const V of_finite = exponent_near(scaled) - select_less(x, least, V(64), V(0));
      const V of_positive = select_less(x, V(F::kInfinity), of_finite, x);
      const V of_others = select_less(x, V(0), V(F::kNan), V(-F::kInfinity));
      return {select_less(scaled, least, of_others, of_positive), fraction_near(scaled)};
    }
  }
  return {exponent_near(x), fraction_near(x)};
}

template <template <Tier, Hardware> class RoundedTables, Tier kTier, class V>
using LogTableOf =
    std::conditional_t<kIs16Bit<kTier>, RoundedTables<kTier, kHardwareOf<V>>,
                       LogTable<typename V::Lane, kTier == Tier::precise ? kTier : Tier::coarse>>;

/// log(1 + f), for f in [-0.25, 0.5].
template <Tier kTier, class Table, class V>
VECACT_INLINE V log_near_one(V f) {
  if constexpr (kIs16Bit<kTier>) {
    return mul_add(Table::excess(f), f, f);
  } else {
    return mul_add(mul_off_zero(Table::past_linear(f), f), f, f);
  }
}

/// log(x), where x = 1 + f. The hardware's error is absolute, so it cannot serve near 1.
template <Tier kTier, class Table, class V>
VECACT_INLINE V native_log(V x, V f) {
  const auto far = [&] {
    if constexpr (kTier == Tier::f16) {
      // Each factor meets other errors of the hardware's, and the table has a harmless one.
      return mul_add(native_log2(x * V(Table::kFactor)), V(Table::kLn2), V(Table::kOffset));
    } else {
      return native_log2(x) * V(Table::kLn2);
    }
  };
  return select_less(abs(f), V(0.25), log_near_one<kTier, Table>(f), far());
}

/// Worst error: 1.16 ULP at 0.738292336; fast, 4% of the bound at 0.365813434.
template <Tier kTier>
struct Log {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = LogTableOf<RoundedLog, kTier, V>;
    if constexpr (kTier != Tier::precise && V::kHasExp2) {
      return native_log<kTier, Table>(x, x - V(1));
    } else {
      auto [exponent, fraction] = split_number(x);
      return mul_add(exponent, V(Table::kLn2), log_near_one<kTier, Table>(fraction - V(1)));
    }
  }
};

/// The hardware chooses k, and (1 + x) / 2^k - 1 then rounds once. Its own logarithm serves where
/// that is huge or not finite.
/// Worst error: 1.86 ULP at 3.76395947e19.
template <class Table, class V>
VECACT_INLINE V log1p_from_estimate(V x) {
  const V estimate = native_log2(x + V(1));
  const PowerOfTwo<V> weight = nearest_power_of_two(V(0.085F) - estimate);  // 1.5 is 2^0.585.
  const V f = mul_add(x, weight.value, weight.value - V(1));
  const V y = neg_mul_add(weight.exponent, V(Table::kLn2), log_near_one<Tier::precise, Table>(f));
  return select_less(abs(estimate), V(64), with_sign_of(y, x), estimate * V(Table::kLn2));
}

/// Worst error on a CPU: 1.27 ULP at 0.49999997; fast, 4% of the bound at -0.634186566.
template <Tier kTier>
struct Log1p {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = LogTableOf<RoundedLog1p, kTier, V>;
    if constexpr (!kIs16Bit<kTier>) x = rarely_flushed(x);
    const V sum = x + V(1);
    if constexpr (kTier != Tier::precise && V::kHasExp2) {
      return native_log<kTier, Table>(sum, x);
    } else if constexpr (V::kHasExp2 && std::is_same_v<typename V::Lane, float>) {
      return log1p_from_estimate<Table>(x);
    } else {
      // What the sum loses to rounding goes back into the fraction. An infinity loses NaN.
      const V lost = min_number(x - (sum - V(1)), V(1));
      auto [exponent, fraction] = split_number(sum);
      // The clamp keeps the weight in range. From there on the loss no longer counts.
      const V weight = nearest_power_of_two(at_most(exponent, V(64)), V(-1)).value;
      const V of_fraction = log_near_one<kTier, Table>(mul_add(lost, weight, fraction - V(1)));
      return with_sign_of(mul_add(exponent, V(Table::kLn2), of_fraction), x);
    }
  }
};

}  // namespace vecact::detail
