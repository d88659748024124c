// softplus, and the activations that are built on it.
#pragma once

#include <vecact/detail/math/coefficients.h>
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

namespace vecact::detail {

/// max(x, 0) + log(1 + e^-|x|). The logarithm's argument is in [1, 2], so it needs no reduction.
/// Worst error: 2.45 ULP at -4.15350342; fast, 12% of the bound at 0.151590586.
template <Tier kTier>
struct Softplus {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    if constexpr (kIs16Bit<kTier>) {
      using Table = RoundedSoftplus<kTier, kHardwareOf<V>>;
      const V e = scaled_exp<Table>(clamped_abs(x, V(Table::kLimit)));
      return mul_add(e, Table::ratio(e), at_least(x, V(0)));
    } else {
      using Table = SoftplusTable<typename V::Lane, kTier == Tier::precise ? kTier : Tier::coarse>;
      x = off_zero(x);
      const V e = decay(clamped_abs(x, V(-ExpTableOf<V>::kLowest)));
      return mul_add(e, mul_add(Table::q(e), e, V(1)), at_least(x, V(0)));
    }
  }

 private:
  template <class V>
  static VECACT_INLINE V decay(V a) {
    if constexpr (kTier == Tier::precise) {
      auto [power, excess] = split_exp<-1>(a);
      return mul_add(power, excess, power);
    } else {
      return coarse_exp2(a * V(-ExpTableOf<V>::kLog2E));
    }
  }
};

/// max(x, 0) + log(1 + e) / beta, with e = e^(-beta * |x|).
///
/// The tail would magnify the rounding of beta * |x|, so that product is only formed in a fused
/// multiply-add. e is raised by the headroom, which keeps it normal for as long as e / beta is.
/// Worst error with beta = 2: 2.19 ULP at 0.0148807019; fast, 7% of the bound at 0.0759276599.
template <Tier kTier>
struct SoftplusBeta {
  template <class P>
  static constexpr bool accepts(P beta) {
    return beta >= P{0x1p-16} && beta <= P{0x1p16};
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V beta) const {
    using Lane = typename V::Lane;
    using Steps = SiluTable<Lane, Tier::precise>;
    using Table = SoftplusTable<Lane, kTier == Tier::precise ? kTier : Tier::coarse>;
    constexpr Lane kRaise = 1 << Steps::kHeadroom;
    x = off_zero(x);
    const V raised = raised_decay<Steps>(clamped_abs(x, divide(V(Steps::kLimit), beta)), beta);
    // The floor keeps a negligible e from underflowing.
    const V e = (V::kHasExp2 ? raised : at_least(raised, V(0x1p-40))) * V(1 / kRaise);
    const V logarithm = flushed_size(mul_add(raised, Table::q(e) * e, raised),
                                     beta * least_input<V>(0.999F * kRaise));
    if constexpr (kTier == Tier::precise) {
      return at_least(x, V(0)) + divide(logarithm, beta * V(kRaise));
    } else {
      return mul_add(logarithm, divide(V(1 / kRaise), beta), at_least(x, V(0)));
    }
  }

 private:
  template <class Steps, class V>
  static VECACT_INLINE V raised_decay(V a, V beta) {
    const V slope = beta * V(Steps::kSlope);
    if constexpr (kTier == Tier::precise) {
      const PowerOfTwo<V> power = nearest_power_of_two<Steps::kHeadroom>(a, slope);
      V r = neg_mul_add(beta, a, power.exponent * V(-Steps::kStepHigh));
      r = mul_add(power.exponent, V(-Steps::kStepLow), r);
      return mul_add(power.value, mul_add(ExpTableOf<V>::past_linear(r) * r, r, r), power.value);
    } else {
      return coarse_exp2(mul_add(a, slope, V(Steps::kHeadroom)));
    }
  }
};

/// Its worst errors are Softplus's, at -x.
template <Tier kTier>
struct LogSigmoid {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return -Softplus<kTier>()(-x);
  }
};

// Mish is x * tanh(softplus(x)) (Misra 2019). With e = e^x and d = e^2 + 2e + 2, the tanh is
//
//   e * (e + 2) / d  =  1 - 2 / d  =  e * (1 - (e^2 + e) / d).
//
// e is raised, so that it stays normal for as long as x * e does. Past kHighest the result is x.

/// The second form serves the right and the third the left, so that the ratio, with all its
/// roundings, is only a correction.
/// Worst error: 2.58 ULP at -0.097830534.
template <class V>
VECACT_INLINE V mish_as_a_correction(V x, V clamped) {
  using Table = MishTable<typename V::Lane, Tier::precise>;
  const V shrink(typename V::Lane{1} / (1 << Table::kHeadroom));
  auto [power, excess] = split_exp<1, Table::kHeadroom>(clamped);
  // A negligible e must not underflow.
  const V floored = (V::kHasExp2 ? power : at_least(power, V(0x1p-50))) * shrink;
  const V e = mul_add(floored, excess, floored);
  const V ratio = divide(at_most(mul_add(e, e, e), V(2)), mul_add(e, e + V(2), V(2)));
  const V scaled = clamped * power * shrink;
  const V lead = select_less(x, V(0), mul_add(scaled, excess, scaled), x);
  return with_sign_of(neg_mul_add(at_most(lead, V(Table::kHighest)), ratio, lead), x);
}

/// The first form.
/// Worst error: 6% of the fast bound at -1.50411904.
template <class Table, class V>
VECACT_INLINE V mish_as_a_ratio(V x, V clamped) {
  const V raised = scaled_exp<Table>(clamped);
  const V e = raised * V(Table::kFactor);
  const V ratio = (e + V(2)) * reciprocal(mul_add(e, e + V(2), V(2)));
  return select_less(x, V(Table::kHighest), clamped * (raised * ratio) * V(Table::kFactor), x);
}

struct FastMishTable : MishTable<float, Tier::precise>, CoarsePower {
  static constexpr float kSlope = ExpTable<float, Tier::precise>::kLog2E;
  static constexpr float kOffset = kHeadroom;
  static constexpr float kFactor = 1.0F / (1 << kHeadroom);
};

template <Tier kTier>
struct Mish {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    if constexpr (kIs16Bit<kTier>) {
      using Table = RoundedMish<kTier, kHardwareOf<V>>;
      return mish_as_a_ratio<Table>(x, at_most(at_least(x, V(Table::kLowest)), V(Table::kHighest)));
    } else {
      using Table = MishTable<typename V::Lane, Tier::precise>;
      V clamped = x;
      if (!VECACT_LIKELY(all_within<128>(x, V(Table::kHighest)))) {
        x = flushed(x, least_input<V>(1.66F));
        clamped = at_most(at_least(x, V(Table::kLowest)), V(Table::kHighest));
      }
      if constexpr (kTier == Tier::precise) {
        return mish_as_a_correction(x, clamped);
      } else {
        return mish_as_a_ratio<FastMishTable>(x, clamped);
      }
    }
  }
};

}  // namespace vecact::detail
