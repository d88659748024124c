// GELU and its tanh form (Hendrycks and Gimpel 2016).
//
// Both are x * F(x) for a distribution F that is symmetric about 0, so with a = |x| both equal
//
//   max(x, -0) - a * F(-a).
//
// That form never subtracts from 1, which keeps the left tail accurate. a is clamped where the tail
// becomes exactly 0, so that an infinity never meets a zero. A NaN comes through the max.
// The 16-bit forms have the floor that swish_in_16_bits explains.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/sigmoid.h>
#include <vecact/detail/math/subnormals.h>

namespace vecact::detail {

/// The fast tier of either form: F(-a) is the square of a chain that has a root at the clamp.
/// Worst error: 42% of the bound at -1.49064565 for gelu, and 48% at 0.771257997 for gelu_tanh.
template <class Table, class V>
VECACT_INLINE V gelu_by_squaring(V x) {
  const V a = tail_distance(x, V(Table::kLimit));
  const V z = Table::square(Table::seed(a));
  return subtract_tail(x, a * z, z);
}

/// a * Phi(-a) = ratio * e^(-a^2 / 2). The division comes first, to run beside the exponential.
/// Worst error: 3.95 ULP at -1.8385098.
template <class V>
VECACT_INLINE V gelu_as_ratio(V x) {
  using Table = GeluTable<typename V::Lane, Tier::precise>;
  constexpr bool kIsDouble = sizeof(typename V::Lane) == sizeof(double);
  constexpr int kBinades = kIsDouble ? 64 : 32;
  V a = abs(x);
  V lead = at_least(x, V(-0.0));
  if (!VECACT_LIKELY(all_within<kBinades>(x, V(Table::kLimit)))) {
    if constexpr (!V::kHasExp2) {
      // Below the usual inputs the result is x / 2, and the error of a^2 would be subnormal.
      const V least(Table::kLimit * (kIsDouble ? 0x1p-64F : 0x1p-32F));
      lead = select_less(a, least, flushed(x, least_input<V>(2)) * V(0.5), lead);
      a = select_less(a, least, V(Table::kLimit), a);
    }
    a = min_number(a, V(Table::kLimit));
  }
  const V square = a * a;

  // With n on both sides of the division, its rounding errors, which grow with a, cancel.
  const V n = mul_add(Table::n(a), square, a);
  const V m = Table::m(a);
  const V excess = mul_add(n, V(Table::kSlope), m * a);
  const V sum = kIsDouble ? excess + V(2) : mul_add(n, V(Table::kSlope), mul_add(m, a, V(2)));
  const V ratio = divide(n, sum);

  // e^(-a^2 / 2) = 2^k * (1 + e). The tail would magnify the rounding error of a^2 to 32 ULP, so
  // that error is put back. The error of kStep is smooth in a, and the ratio's fit absorbs it.
  const PowerOfTwo<V> power = nearest_power_of_two(square, V(-1 / Table::kStep));
  const V r = mul_add(power.exponent, V(Table::kStep), square) + mul_sub(a, a, square);
  const V e = Table::q(r) * r;

  if constexpr (kIsDouble) {
    // No sweep can visit every double, so buy a margin: undo the roundings of sum and ratio.
    const V lost = neg_mul_add(ratio, excess - (sum - V(2)), neg_mul_add(ratio, sum, n)) / sum;
    return neg_mul_add(ratio + mul_add(ratio, e, mul_add(lost, e, lost)), power.value, lead);
  } else {
    return neg_mul_add(mul_add(ratio, e, ratio), power.value, lead);
  }
}

/// Far to the left, x * Phi(x) is e^(-x^2 / 2) times a factor that hardly changes, and so joins the
/// exponent.
template <class V>
VECACT_INLINE V gelu_far_tail(V x) {
  using Table = GeluTailTable<float, Tier::precise>;
  x = at_least(x, V(Table::kLowest));
  const PowerOfTwo<V> power = nearest_power_of_two<Table::kHeadroom>(
      mul_add(x, x, V(Table::kOffset)), V(-1 / Table::kStep));
  const V d = x - V(Table::kCentre);
  const V r = mul_add(d, Table::p(d), mul_add(x, x, power.exponent * V(Table::kStep)));
  return neg_mul_add(Table::q(r), power.value, V(-0.0));
}

/// Phi(-a) is a polynomial in each of 32 pieces. Past them, only a negative x has a tail to show.
/// Worst error: 3.01 ULP at -8.21370792.
template <class V>
VECACT_INLINE V gelu_in_pieces(V x) {
  using Table = GeluPiecesTable<float, Tier::precise>;
  const V a = tail_distance(x, V(Table::kLimit));
  const V density = mul_add(a, V(Table::kGrowth), V(Table::kDensity));
  const V piece = mul_add(a, density, V(Format<float>::kRounder));
  const V d = a - lookup(Table::kCentre, piece);
  const V y = subtract_tail(x, a, piecewise_horner(Table::kTerms, piece, d));
  const V lowest(-Table::kLimit);
  if (VECACT_LIKELY(all_less(lowest, x))) return y;
  return select_less(lowest, x, y, gelu_far_tail(x));
}

/// f16 shows so little of the tail that equal pieces of Phi itself will do.
template <class V>
VECACT_INLINE V gelu_in_equal_pieces(V x) {
  using Table = RoundedGelu<Tier::f16, kHardwareOf<V>>;
  const V a = clamped_abs(x, V(Table::kLimit));
  const V rounder(Format<float>::kRounder);
  const V piece = mul_add(a, V(Table::kDensity), rounder);
  const V d = mul_sub(at_least(a, V(Table::kFloor)), V(Table::kDensity), piece - rounder);
  return subtract_tail(x, a, piecewise_horner(Table::kTerms, piece, d));
}

/// Pieces of log2(Phi(x)), on both sides. The first is -inf and the last 0. Two of them meet at 0
/// with a tiny gap. That and rounding up take the place of the floor, at no cost.
template <class V>
VECACT_INLINE V gelu_in_log_pieces(V x) {
  using Table = RoundedGelu<Tier::bf16, kHardwareOf<V>>;
  x = at_least(x, V(Table::kLowest));
  const V inside = at_most(x, V(Table::kHighest));
  const V piece =
      mul_add_up(inside, V(Table::kDensity), V(Format<float>::kRounder + Table::kPieceOfZero));
  const V exponent = piecewise_horner(Table::kTerms, piece, inside);
  return scale_up(mul_add_up(x, exp2_from_floor(above_floor(exponent)), V(-0.0)), exponent);
}

/// Phi(-a) is 2 to the power of a polynomial. In bf16 it is raised, so that it stays normal for as
/// long as a * Phi(-a) does.
template <Tier kTier, class V>
VECACT_INLINE V gelu_by_exp2(V x) {
  using Table = RoundedGelu<kTier, kHardwareOf<V>>;
  const V a = clamped_abs(x, V(Table::kLimit));
  const V tail = exp2_with<Table>(Table::exponent(at_least(a, V(Table::kFloor))));
  if constexpr (kTier == Tier::f16) {
    return subtract_tail(x, a, tail);
  } else {
    return subtract_tail(x, a * tail, V(Table::kFactor));
  }
}

/// x * Phi(x), Phi being the normal distribution function.
template <Tier kTier>
struct Gelu {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    if constexpr (kTier == Tier::precise && V::kHasLookup) {
      return gelu_in_pieces(x);
    } else if constexpr (kTier == Tier::precise) {
      return gelu_as_ratio(x);
    } else if constexpr (kTier == Tier::fast) {
      return gelu_by_squaring<GeluTable<float, kTier>>(x);
    } else if constexpr (kTier == Tier::f16 && V::kHasLookup) {
      return gelu_in_equal_pieces(x);
    } else if constexpr (kTier == Tier::bf16 && V::kHasLookup && V::kHasScale) {
      return gelu_in_log_pieces(x);
    } else {
      return gelu_by_exp2<kTier>(x);
    }
  }
};

/// z is proportional to x * w, w = kShift + x^2. It reaches 90 and its absolute error is the tail's
/// relative one, so w is carried in two parts. kShift and kStep are short numbers, which makes
/// `rest` and the multiple of kStep exact; kStretch makes up for their rounding.
/// Worst error: 3.67 ULP at -5.00498819.
struct CubicArgument {
  template <class Lane>
  using Table = GeluTanhTable<Lane, Tier::precise>;

  template <int kHeadroom, class V>
  static VECACT_INLINE ReducedArgument<V> reduce(V x) {
    using Cubic = Table<typename V::Lane>;
    // An ULP off kShift keeps x^2 + rest from being subnormal.
    constexpr auto kUlp = 16 * Format<typename V::Lane>::kEpsilon;
    const V w = mul_add(x, x, V(Cubic::kShift - kUlp));
    const V rest = V(Cubic::kShift) - w;
    const V w_low = neg_mul_add(rest, V(Cubic::kStretch), mul_add(x, x, rest));
    const PowerOfTwo<V> power = nearest_power_of_two<kHeadroom>(x * w, V(-1 / Cubic::kStep));
    const V r = neg_mul_add(x, w, power.exponent * V(-Cubic::kStep));
    return {power.value, neg_mul_add(x, w_low, r)};
  }
};

template <Tier kTier, class V>
VECACT_INLINE V gelu_tanh_by_exp2(V x) {
  using Table = RoundedGeluTanh<kTier, kHardwareOf<V>>;
  const V a = clamped_abs(x, V(Table::kLimit));
  const V b = at_least(a, V(Table::kFloor));
  const V e = exp2_with<Table>(mul_add(b, Table::slope(b * b), V(Table::kOffset)));
  return subtract_scaled_logistic_tail(x, a, e, V(Table::kUnit));
}

/// x * (1 + tanh(z / 2)) / 2 = x * sigmoid(z), with z = sqrt(8 / pi) * (x + 0.044715 x^3).
template <Tier kTier>
struct GeluTanh {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    if constexpr (kTier == Tier::precise) {
      return swish_by_division<CubicArgument>(x);
    } else if constexpr (kTier == Tier::fast) {
      return gelu_by_squaring<GeluTanhTable<float, kTier>>(x);
    } else {
      return gelu_tanh_by_exp2<kTier>(x);
    }
  }
};

}  // namespace vecact::detail
