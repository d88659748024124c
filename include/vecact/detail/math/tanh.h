// The hyperbolic tangent, and the soft cap that is built on it.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

#include <limits>

namespace vecact::detail {

/// Selects one of 32 pieces of a >= 0, which double in width after every eighth: the four binades
/// of [2, 32).
template <class Table, class V>
VECACT_INLINE V widening_piece(V a) {
  return eighth_of_binade(mul_add(a, V(Table::kDensity), V(2)));
}

/// a is |x|, clamped.
/// Worst error: 3.88 ULP at 2.06468248; fast, 20% of the bound at 6.70000029.
template <class Table, class V>
VECACT_INLINE V tanh_in_pieces(V x, V a) {
  return with_sign_of(piecewise_horner(Table::kTerms, widening_piece<Table>(a), a), x);
}

/// z follows e^|x|, and goes to infinity unaided.
/// Worst error: 25% of the fast bound at 0.125818789.
template <class V>
VECACT_INLINE V tanh_by_squaring(V x) {
  using Table = TanhTable<float, Tier::fast>;
  const V z = Table::square(Table::seed(off_zero(abs(x))));
  return with_sign_of(neg_mul_add(V(2), reciprocal(mul_add(z, z, V(1))), V(1)), x);
}

/// With tanh(x / 2) = p / q, tanh(x) = 2pq / (p^2 + q^2). That is flat where it nears 1, so it
/// forgives the roundings of p and q, which take one rational function of this cost past 4 ULP.
/// Worst error: 3.00 ULP at 0.0308278743.
template <class V>
VECACT_INLINE V tanh_by_halves(V x) {
  using Table = TanhHalvesTable<float, Tier::precise>;
  x = tamed(x, -Table::kLimit, Table::kLimit);
  const V square = mul_off_zero(x, x);
  const V p = x * Table::p(square);
  const V q = Table::q(square);
  return divide((p + p) * q, mul_add(q, q, mul_off_zero(p, p)));
}

/// The addition formula, for a clamped x = u + n * ln(2) / 2. With s = 2^n, the second term's tanh
/// is (s - 1) / (s + 1). Nothing cancels, and the numerator never exceeds the denominator.
/// Worst error: 2.54 ULP at 0.520101249.
template <class Table, class V>
VECACT_INLINE V tanh_by_addition(V x) {
  const PowerOfTwo<V> s = nearest_power_of_two(x, V(2 * ExpTableOf<V>::kLog2E));
  const V u = mul_add(s.exponent, V(Table::kStep), x);
  const V square = mul_off_zero(u, u);
  const V t = mul_add(mul_off_zero(Table::near_zero(square), square), u, u);
  const V difference = V(1) - s.value;
  const V sum = V(1) + s.value;
  return divide(mul_sub(sum, t, difference), neg_mul_add(difference, t, sum));
}

/// 1 - 2 / (1 + e^2x), and a polynomial where that would cancel.
template <class Table, class V>
VECACT_INLINE V tanh_by_exp2(V x) {
  const V square = x * x;
  const V near = mul_add(mul_to_plus_zero(Table::near_zero(square), square), x, x);
  const V sum = scaled_exp<Table>(abs(x)) + V(Table::kUnit);
  const V far = neg_mul_add(V(Table::kTwoUnits), reciprocal(sum), V(1));
  return select_less(square, V(0.25), near, with_sign_of(far, x));
}

template <class Table, class V>
VECACT_INLINE V tanh_in_16_bits(V x) {
  if constexpr (V::kHasLookup) {
    return tanh_in_pieces<Table>(x, at_most(abs(x), V(Table::kLimit)));
  } else if constexpr (V::kHasExp2) {
    return tanh_by_exp2<Table>(x);
  } else {
    return tanh_by_addition<Table>(at_most(at_least(x, V(-Table::kLimit)), V(Table::kLimit)));
  }
}

template <Tier kTier>
struct Tanh {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    constexpr bool kIsFloat = sizeof(typename V::Lane) == sizeof(float);
    if constexpr (kIs16Bit<kTier>) {
      return tanh_in_16_bits<RoundedTanh<kTier, kHardwareOf<V>>>(x);
    } else if constexpr (V::kHasLookup) {
      using Table = TanhPiecesTable<float, kTier == Tier::precise ? kTier : Tier::coarse>;
      return tanh_in_pieces<Table>(x, abs(tamed(x, -Table::kLimit, Table::kLimit)));
    } else if constexpr (kTier == Tier::fast) {
      return tanh_by_squaring(x);
    } else if constexpr (kTier == Tier::precise && kIsFloat && !V::kHasExp2) {
      return tanh_by_halves(x);  // A GPU waits for memory, and so keeps the smaller error.
    } else {
      using Table = TanhTable<typename V::Lane, Tier::precise>;
      return tanh_by_addition<Table>(tamed(x, -Table::kLimit, Table::kLimit));
    }
  }
};

/// cap * tanh(u) within 2^-18, where u = x / cap. Near 0 the exponential would cancel.
template <class V>
VECACT_INLINE V softcap_by_exp2(V x, V cap, V u) {
  const V square = u * u;
  const V near = mul_add(mul_off_zero(horner(square, -1.0F / 3, 2.0F / 15), square), x, x);
  const V e = native_exp2(u * V(2 * ExpTableOf<V>::kLog2E));
  return select_less(square, V(0x1p-6), near, neg_mul_add(cap + cap, reciprocal(e + V(1)), cap));
}

/// cap * tanh(x / cap), as Gemma 2 limits its logits.
/// Worst error with a cap of 30: 1.61 ULP at 30.4919567; fast, 20% of the bound at 201.
template <Tier kTier>
struct Softcap {
  template <class P>
  static constexpr bool accepts(P cap) {
    constexpr P kLeast = std::numeric_limits<P>::min();
    return (cap >= kLeast && cap <= 1 / kLeast) || (cap <= -kLeast && cap >= -1 / kLeast);
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V cap) const {
    cap = abs(cap);
    x = rarely_flushed(x);
    const V u = mul_off_zero(x, V(1) / cap);
    if constexpr (kIs16Bit<kTier> && V::kHasExp2) {
      return softcap_by_exp2(x, cap, u);
    } else if constexpr (kIs16Bit<kTier>) {
      // The coarse tier's error is relative, as a large cap needs. A tiny u is mostly its offset.
      return select_less(abs(u), V(0x1p-20), x, cap * Tanh<Tier::coarse>()(u));
    } else {
      // Scaling twice around tanh would pass 4 ULP. Each precise form adds a small correction to a
      // number that is exact: to x up to the cap, and to the cap from there on.
      using Table = TanhTable<typename V::Lane, Tier::precise>;
      const V square = mul_off_zero(u, u);
      const bool is_inner = all_less(square, V(1));
      const V inner = mul_add(mul_off_zero(Table::up_to_one(square), square), x, x);
      if (VECACT_LIKELY(is_inner)) return inner;  // Few logits reach their cap.
      const V a = at_most(abs(u), V(Table::kLimit));
      if constexpr (kTier == Tier::fast) {
        return select_less(a, V(1), inner, cap * Tanh<Tier::coarse>()(u));
      } else {
        const V outer = neg_mul_add(cap, divide(V(2), exp_in_range(a + a) + V(1)), cap);
        return select_less(a, V(1), inner, with_sign_of(outer, x));
      }
    }
  }
};

}  // namespace vecact::detail
