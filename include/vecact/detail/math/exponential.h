// Exponentials: range reduction, the primitives that other formulas share, exp, expm1 and elu.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/rounding_tables.h>
#include <vecact/detail/math/subnormals.h>

namespace vecact::detail {

template <class V>
using ExpTableOf = ExpTable<typename V::Lane, Tier::precise>;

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

/// The same with no scale. Some cores add on a port that cannot multiply.
template <class V>
VECACT_INLINE PowerOfTwo<V> nearest_power_of_two(V x) {
  using F = Format<typename V::Lane>;
  const V rounder(F::kRounder + F::kBias);
  const V biased = x + rounder;
  return {biased - rounder, shift_into_exponent(biased)};
}

/// The same, rounding down. A factor in [1, 2) then reaches every normal number, both ends
/// included. The slack settles the doubtful cases, at those ends and at 0, toward 2^0.
template <class V>
VECACT_INLINE PowerOfTwo<V> power_of_two_below(V x, typename V::Lane scale) {
  using Lane = typename V::Lane;
  constexpr Lane kSlack = 0x1p-20;
  return nearest_power_of_two(mul_add(x, V(scale * (1 - kSlack)), V(kSlack - Lane{0.5})));
}

/// x - exponent * ln 2 if kSign is 1, and the same for -x if it is -1.
template <int kSign = 1, class V>
VECACT_INLINE V remainder_by_ln2(V x, V exponent) {
  const V high(-ExpTableOf<V>::kLn2High);
  const V r = kSign > 0 ? mul_add(exponent, high, x) : mul_sub(exponent, high, x);
  return mul_add(exponent, V(-ExpTableOf<V>::kLn2Low), r);
}

/// power * (1 + excess), with an excess that is accurate relative to itself.
///
/// Callers bind it without const: g++ leaves a const struct of registers in memory.
template <class V>
struct SplitExponential {
  V power;
  V excess;
};

/// 2^Headroom * e^(kSign * x), for an x within the range of nearest_power_of_two.
template <int kSign = 1, int Headroom = 0, class V>
VECACT_INLINE SplitExponential<V> split_exp(V x) {
  const PowerOfTwo<V> power = nearest_power_of_two<Headroom>(x, V(kSign * ExpTableOf<V>::kLog2E));
  const V r = remainder_by_ln2<kSign>(x, power.exponent);
  return {power.value, mul_add(mul_off_zero(ExpTableOf<V>::past_linear(r), r), r, r)};
}

/// e^x within 3 ULP, for an x within the range of nearest_power_of_two.
template <class V>
VECACT_INLINE V exp_in_range(V x) {
  const PowerOfTwo<V> power = nearest_power_of_two(x, V(ExpTableOf<V>::kLog2E));
  const V r = remainder_by_ln2(x, power.exponent);
  return mul_add(ExpTableOf<V>::q(r), r, V(1)) * power.value;
}

/// 2^r within 2^-18, for r in [0, 1].
template <class V>
VECACT_INLINE V exp2_from_floor(V r) {
  return mul_add(Exp2Table<float, Tier::coarse>::from_floor(r), r, V(1));
}

/// Whether exp2_with takes any x, so that its callers need no clamp.
template <class V>
inline constexpr bool kExp2Saturates = V::kHasExp2 || V::kHasScale;

/// 2^x, where Table::power(r) gives 2^r: above the floor with kHasScale, and otherwise around 0. A
/// GPU needs no table. x is in [-127.5, 128.5]; the ends give 0 and inf.
template <class Table, class V>
VECACT_INLINE V exp2_with(V x) {
  if constexpr (V::kHasExp2) {
    return native_exp2(x);
  } else if constexpr (V::kHasScale) {
    return scale_or_zero(Table::power(above_floor(x)), x);
  } else {
    const PowerOfTwo<V> power = nearest_power_of_two(x);
    return Table::power(x - power.exponent) * power.value;
  }
}

/// A multiple of e^(c * x). The table chooses the factor, and with it where the result becomes 0.
template <class Table, class V>
VECACT_INLINE V scaled_exp(V x) {
  return exp2_with<Table>(mul_add(x, V(Table::kSlope), V(Table::kOffset)));
}

struct CoarsePower {
  template <class V>
  static VECACT_INLINE V power(V r) {
    if constexpr (V::kHasScale) {
      return exp2_from_floor(r);
    } else {
      return mul_add(Exp2Table<float, Tier::coarse>::q(r), r, V(1));
    }
  }
};

/// 2^x within 2^-18.
template <class V>
VECACT_INLINE V coarse_exp2(V x) {
  return exp2_with<CoarsePower>(x);
}

/// coarse_exp2 of any x up to 127.
template <class V>
VECACT_INLINE V coarse_exp2_from_below(V x) {
  return coarse_exp2(kExp2Saturates<V> ? x : at_least(x, V(-Format<float>::kBias)));
}

/// e^x for x <= 0, and 0 below the normal range.
template <Tier kTier, class V>
VECACT_INLINE V exp_of_nonpositive(V x) {
  if constexpr (kTier == Tier::precise) {
    return exp_in_range(at_least(x, V(ExpTableOf<V>::kLowest)));
  } else {
    return coarse_exp2_from_below(x * V(ExpTableOf<V>::kLog2E));
  }
}

template <Tier kTier, class V>
VECACT_INLINE V exp_in_16_bits(V x) {
  using Table = RoundedExp<kTier, kHardwareOf<V>>;
  if constexpr (V::kHasExp2) {
    return scaled_exp<Table>(x) * V(Table::kFactor);
  } else if constexpr (V::kHasScale) {
    return scaled_exp<Table>(x);
  } else {
    return scaled_exp<Table>(at_most(at_least(x, V(Table::kLowest)), V(Table::kHighest)));
  }
}

/// Worst error: 2.76 ULP at -0.000172942877; fast, 45% of the bound at 88.4543457.
template <Tier kTier>
struct Exp {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = ExpTableOf<V>;
    if constexpr (kIs16Bit<kTier>) {
      return exp_in_16_bits<kTier>(x);
    } else if constexpr (kTier == Tier::precise && V::kHasScale) {
      x = at_most(off_zero(x), V(Table::kHighest));
      const V exponent = nearest_power_of_two(x, V(Table::kLog2E)).exponent;
      const V r = remainder_by_ln2(x, exponent);
      return scale_or_zero(mul_add(Table::q(r), r, V(1)), exponent);
    } else if constexpr (kTier != Tier::precise && kExp2Saturates<V>) {
      return coarse_exp2(off_zero(x) * V(Table::kLog2E));
    } else {
      x = tamed(x, Table::kLowest, Table::kHighest);
      const PowerOfTwo<V> power = power_of_two_below(x, Table::kLog2E);
      if constexpr (kTier == Tier::precise) {
        const V r = remainder_by_ln2(x, power.exponent);
        return mul_add(Table::from_floor(r), r, V(1)) * power.value;
      } else {
        return exp2_from_floor(mul_sub(x, V(Table::kLog2E), power.exponent)) * power.value;
      }
    }
  }
};

/// Below this, e^x - 1 rounds to -1.
template <class V>
inline constexpr typename V::Lane kExpm1Floor = -Format<typename V::Lane>::kFractionBits;

/// Worst error: 1.55 ULP at 0.38152349.
template <Tier kTier>
struct Expm1InTier {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    // The largest results have a power that overflows, so this computes half of the result. Half of
    // a tiny x may be subnormal, so that x passes as it is.
    auto [half, excess] = split_half(x);
    const V y = mul_add(half, excess, half - V(0.5));
    return select_less(abs(x), V(0x1p-60), x, y + y);
  }

 private:
  template <class V>
  static VECACT_INLINE SplitExponential<V> split_half(V x) {
    if constexpr (kIs16Bit<kTier>) {
      using Table = RoundedExpm1<kTier, kHardwareOf<V>>;
      x = at_most(at_least(x, V(kExpm1Floor<V>)), V(ExpTableOf<V>::kHighest));
      const PowerOfTwo<V> half = nearest_power_of_two<-1>(x, V(ExpTableOf<V>::kLog2E));
      const V r = mul_add(half.exponent, V(Table::kStep), x);
      return {half.value, r * Table::ratio(r)};
    } else {
      return split_exp<1, -1>(tamed(x, kExpm1Floor<V>, ExpTableOf<V>::kHighest));
    }
  }
};
template <Tier kTier>
using Expm1 = Expm1InTier<kIs16Bit<kTier> ? kTier : Tier::precise>;

/// Clevert, Unterthiner and Hochreiter 2016.
/// Worst error with alpha = 1: 0.95 ULP at -0.394197136.
template <Tier kTier>
struct EluInTier {
  template <class V>
  VECACT_INLINE V operator()(V x, V alpha) const {
    return select_less(x, V(0), -alpha * one_minus_exp(x, alpha), x);
  }

 private:
  /// For a negative x. It is +0 where that is flushed.
  template <class V>
  static VECACT_INLINE V one_minus_exp(V x, [[maybe_unused]] V alpha) {
    if constexpr (kTier == Tier::coarse && V::kHasExp2) {
      const V near = x * horner(x, -1, -0.5F, -1.0F / 6, -1.0F / 24);
      return select_less(V(-0x1p-4), x, near, V(1) - native_exp2(x * V(ExpTableOf<V>::kLog2E)));
    } else {
      if (!VECACT_LIKELY(all_within<64>(x, V(-kExpm1Floor<V>)))) {
        x = -clamped_abs(flushed(x, least_factor(alpha)), V(-kExpm1Floor<V>));
      }
      auto [power, excess] = split_exp(x);
      return neg_mul_add(power, excess, V(1) - power);
    }
  }
};
template <Tier kTier>
using Elu = EluInTier<kIs16Bit<kTier> ? Tier::coarse : Tier::precise>;

}  // namespace vecact::detail
