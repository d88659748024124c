// Snake (Ziyin, Hartwig and Ueda 2020): x + g * sin^2(a * x).
//
// sin^2 is even and has period pi, so one reduction and one polynomial serve every argument. The
// error bound grows with |a * x| as the argument's own rounding does, so a huge argument needs no
// slow path: any sin^2 in [0, 1] is then close enough.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/lanes.h>

namespace vecact::detail {

/// x * frequency, less the nearest integer: within 1/2, unless the product is too large to round.
template <class V>
VECACT_INLINE V unguarded_phase(V x, V frequency) {
  const V rounder(Format<typename V::Lane>::kRounder);
  return mul_sub(x, frequency, mul_add(x, frequency, rounder) - rounder);
}

/// Its square, within [0, 1/4] even if the product is huge, infinite or NaN.
template <class V>
VECACT_INLINE V squared_phase(V x, V frequency) {
  const V phase = unguarded_phase(x, frequency);
  return min_number(phase * phase, V(0.25));
}

/// sin^2(pi r) / 4 from u = r^2. With w = sin^2(pi r / 2) this is w - w^2: the doubling step costs
/// one operation and saves two terms of the polynomial.
///
/// Where u is 0 the result is -zero. Given a `zero` with the gain's sign, Snake then adds -0 to x.
template <Tier kTier, class V>
VECACT_INLINE V quarter_sine_squared(V u, V zero) {
  using Table = SnakeTable<typename V::Lane, kTier == Tier::precise ? kTier : Tier::fast>;
  const V minus_w = neg_mul_add(Table::p(u), u, zero);
  return neg_mul_sub(minus_w, minus_w, minus_w);
}

/// The g that goes with a = alpha: 1 / alpha, and 0 where that is infinite.
template <class V>
VECACT_INLINE V snake_gain(V alpha) {
  const V gain = V(1) / alpha;
  return select_equal(abs(gain), V(Format<typename V::Lane>::kInfinity), V(0), gain);
}

/// What DAC and BigVGAN add to the denominator of g.
inline constexpr double kSnakeEpsilon = 1e-9;

/// Worst error with a = g = 1: 44% of the bound at 0.789550781; fast, 16% at 0.790575802.
template <Tier kTier>
struct Snake {
  template <class V>
  VECACT_INLINE V operator()(V x, V a, V g) const {
    // Keeping sin^2 in range drops a NaN in a, so this zero brings it back.
    const V zero = at_most(abs(a), V(0));
    if constexpr (V::kHasExp2 && kTier != Tier::precise) {
      return x - neg_mul_add(g, native_sine_squared(x * a), zero);
    } else {
      const V u = squared_phase(x * a, V(SnakeTable<typename V::Lane, Tier::precise>::kInversePi));
      return mul_add(g, quarter_sine_squared<kTier>(u, with_sign_of(zero, g)) * V(4), x);
    }
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V alpha) const {
    return (*this)(x, alpha, snake_gain(alpha));
  }
};

}  // namespace vecact::detail
