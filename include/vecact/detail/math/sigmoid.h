// The logistic function, and the activations of the form x * sigmoid(z).
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

namespace vecact::detail {

/// 1 + z^2, where z^2 follows e^-x as far as that matters and goes to infinity unaided on the left.
template <class Table, class V>
VECACT_INLINE V one_plus_squared_chain(V x) {
  const V z = Table::square(Table::seed(at_most(x, V(Table::kLimit))));
  return mul_add(z, z, V(1));
}

/// Near 0 the result often lies a hair nearer to 1/2 than a rounding boundary does, by less than a
/// float can show. Working on |x| lets the table err toward 1/2 on both sides.
template <Tier kTier, class V>
VECACT_INLINE V sigmoid_in_16_bits(V x) {
  using Table = RoundedSigmoid<kTier, kHardwareOf<V>>;
  const V e = scaled_exp<Table>(kExp2Saturates<V> ? abs(x) : at_most(abs(x), V(Table::kLimit)));
  const V unit(Table::kUnit);
  return quick_divide(select_less(x, V(0), e, unit), e + unit);
}

/// 1 / (1 + e^-x). The other tiers divide 1 by a number in [1, inf], so none can leave [0, 1].
/// Worst error: 3.44 ULP at -16.7658558; fast, 64% of the bound at 0.9146595.
template <Tier kTier>
struct Sigmoid {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = SigmoidTable<typename V::Lane, kTier == Tier::fast ? kTier : Tier::precise>;
    if constexpr (kTier == Tier::precise || (kTier == Tier::coarse && !kExp2Saturates<V>)) {
      // The sum overflows where the result is subnormal.
      x = tamed(x, Table::kLowest, Table::kHighest);
      const PowerOfTwo<V> power = nearest_power_of_two(x, V(-ExpTableOf<V>::kLog2E));
      const V r = remainder_by_ln2<-1>(x, power.exponent);
      return divide(V(1), mul_add(mul_add(ExpTableOf<V>::q(r), r, V(1)), power.value, V(1)));
    } else if constexpr (kTier == Tier::fast) {
      return reciprocal(one_plus_squared_chain<Table>(off_zero(x)));
    } else if constexpr (kIs16Bit<kTier>) {
      return sigmoid_in_16_bits<kTier>(x);
    } else {
      return reciprocal(coarse_exp2(off_zero(x) * V(-ExpTableOf<V>::kLog2E)) + V(1));
    }
  }
};

/// max(x, -0) - u * v, so that a tail which vanishes leaves -0.
template <class V>
VECACT_INLINE V subtract_tail(V x, V u, V v) {
  return neg_mul_add(u, v, at_least(x, V(-0.0)));
}

// If z is odd in x and has its sign, then with a = |x|
//
//   x * sigmoid(z) = max(x, -0) - a / (1 + e^|z|).
//
// e^|z| overflows while that tail is still normal, so the two functions below divide through by it,
// and scale by 2^kHeadroom. Their callers clamp a where the tail becomes exactly 0.

/// From e = unit * e^-|z|.
template <class V>
VECACT_INLINE V subtract_scaled_logistic_tail(V x, V a, V e, V unit) {
  return subtract_tail(x, a * e, reciprocal(e + unit));
}

/// From slope = -log2(e) * |z| / a.
template <class Table, class V>
VECACT_INLINE V subtract_coarse_logistic_tail(V x, V a, V slope) {
  const V e = coarse_exp2(mul_add(a, slope, V(Table::kHeadroom)));
  return subtract_scaled_logistic_tail(x, a, e, V(1 << Table::kHeadroom));
}

/// Half of an odd subnormal number is a tie, which the true result just passes. With the floor, so
/// does this one.
template <class Table, class V>
VECACT_INLINE V swish_in_16_bits(V x) {
  const V a = clamped_abs(x, V(Table::kLimit));
  const V e = scaled_exp<Table>(at_least(a, V(Table::kFloor)));
  return subtract_scaled_logistic_tail(x, a, e, V(Table::kUnit));
}

/// x / (1 + e^-z), where Argument::reduce<k>(x) gives e^-z as 2^-k * power * (1 + r * q(r) / unit).
/// The table's q is scaled by unit = 2^kHeadroom.
///
/// The sum overflows while the left tail is still normal, so an unusual x has it scaled down. That
/// changes no rounding. Past the table's ends the result is x or -0.
template <class Argument, class V>
VECACT_INLINE V swish_by_division(V x) {
  using Table = typename Argument::template Table<typename V::Lane>;
  constexpr int kHeadroom = Table::kHeadroom;
  constexpr auto kUnit = typename V::Lane{1 << kHeadroom};
  if (VECACT_LIKELY(all_within<128>(x, V(Table::kHighest)))) {
    auto [power, r] = Argument::template reduce<-kHeadroom>(x);
    return plain_divide(x, mul_add(mul_add(Table::q(r), r, V(kUnit)), power, V(1)));
  }
  x = flushed(x, least_input<V>(2));
  const V inside = at_most(at_least(x, V(Table::kLowest)), V(Table::kHighest));
  auto [power, r] = Argument::template reduce<-2 * kHeadroom>(inside);
  const V sum = mul_add(mul_add(Table::q(r), r, V(kUnit)), power, V(1 / kUnit));
  return select_equal(inside, x, plain_divide(inside, sum) * V(1 / kUnit), at_least(x, V(-0.0)));
}

template <class V>
struct ReducedArgument {
  V power;
  V r;
};

/// z = c * x, for the constant c of a table.
template <template <class, Tier> class Tables>
struct LinearArgument {
  template <class Lane>
  using Table = Tables<Lane, Tier::precise>;

  template <int kHeadroom, class V>
  static VECACT_INLINE ReducedArgument<V> reduce(V x) {
    using Steps = Table<typename V::Lane>;
    const PowerOfTwo<V> power = nearest_power_of_two<kHeadroom>(x, V(Steps::kSlope));
    const V r = mul_sub(power.exponent, V(-Steps::kStepHigh), x);
    return {power.value, mul_add(power.exponent, V(-Steps::kStepLow), r)};
  }
};

/// x * sigmoid(c * x) for the constant c of a table.
template <template <class, Tier> class Tables, template <class, Tier> class PiecesTables,
          template <Tier, Hardware> class RoundedTables, Tier kTier>
struct FixedSwish {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = Tables<typename V::Lane, kTier == Tier::fast ? kTier : Tier::precise>;
    if constexpr (kIs16Bit<kTier>) {
      return swish_in_16_bits<RoundedTables<kTier, kHardwareOf<V>>>(x);
    } else if constexpr (kTier == Tier::precise || (kTier == Tier::coarse && !V::kHasExp2)) {
      return swish_by_division<LinearArgument<Tables>>(x);
    } else if constexpr (kTier == Tier::fast && V::kHasLookup) {
      // Pieces of sigmoid(-c * a) need no division.
      using Pieces = PiecesTables<float, kTier>;
      const V a = tail_distance(x, V(Pieces::kLimit));
      const V piece = mul_add(a, V(Pieces::kDensity), V(Format<float>::kRounder));
      return subtract_tail(x, a, piecewise_horner(Pieces::kTerms, piece, a));
    } else if constexpr (kTier == Tier::fast) {
      // The chain has overflowed long before the clamp, which only keeps -inf from meeting 0.
      if (!VECACT_LIKELY(all_within<128>(x, V(kLargestUsual)))) {
        x = at_least(flushed(x, least_input<V>(4)), V(-kLargestUsual));
      }
      return quick_divide(x, one_plus_squared_chain<Table>(x));
    } else {
      const V a = clamped_abs(x, V(Table::kLimit));
      return subtract_coarse_logistic_tail<Table>(x, a, V(Table::kSlope));
    }
  }
};

/// Worst error: 3.57 ULP at -16.7671185; fast, 28% of the bound at 2.8428092.
template <Tier kTier>
using Silu = FixedSwish<SiluTable, SiluPiecesTable, RoundedSilu, kTier>;

/// Worst error: 3.33 ULP at -9.94353008; fast, 28% of the bound at 1.63820386.
template <Tier kTier>
using GeluQuick = FixedSwish<GeluQuickTable, GeluQuickPiecesTable, RoundedGeluQuick, kTier>;

/// x * sigmoid(alpha * x), for an alpha in [2^-16, 2^16]: the headroom covers no smaller one.
template <Tier kTier>
struct Swish {
  template <class V>
  VECACT_INLINE V operator()(V x, V alpha) const {
    using Table = SiluTable<typename V::Lane, Tier::precise>;
    if (VECACT_LIKELY(all_within<64>(x, divide(V(Table::kHighest), alpha)))) {
      return from_distance<false>(x, abs(x), alpha);
    }
    x = flushed(x, least_input<V>(2));
    return from_distance<true>(x, clamped_abs(x, divide(V(Table::kLimit), alpha)), alpha);
  }

 private:
  template <bool kMayUnderflow, class V>
  static VECACT_INLINE V from_distance(V x, V a, V alpha) {
    using Table = SiluTable<typename V::Lane, Tier::precise>;
    const V slope = alpha * V(Table::kSlope);
    if constexpr (kTier == Tier::precise) {
      // kStepHigh is short, so its multiple is exact, and alpha * a is never rounded on its own.
      const PowerOfTwo<V> power = nearest_power_of_two<Table::kHeadroom>(a, slope);
      V r = mul_add(alpha, a, power.exponent * V(Table::kStepHigh));
      r = mul_add(power.exponent, V(Table::kStepLow), r);
      const V denominator = mul_add(Table::q(r), r, power.value + V(1 << Table::kHeadroom));
      V numerator = a * power.value;
      if (kMayUnderflow)
        numerator = flushed_size(numerator, least_input<V>(0.7F * (1 << Table::kHeadroom)));
      return at_least(x, V(-0.0)) - divide(numerator, denominator);
    } else {
      return subtract_coarse_logistic_tail<Table>(x, a, slope);
    }
  }
};

}  // namespace vecact::detail
