// Gated linear units (Dauphin et al. 2017; Shazeer 2020): activation(gate) * up. The error is
// the activation's, and one more rounding.
#pragma once

#include <vecact/detail/math/arithmetic.h>
#include <vecact/detail/math/gelu.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/sigmoid.h>
#include <vecact/detail/math/subnormals.h>

namespace vecact::detail {

template <class Activation>
struct Gated {
  template <class V>
  VECACT_INLINE V operator()(V gate, V up) const {
    return gentle_product(Activation()(gate), up, gate, up);
  }
};

/// It is exact, and as short as `mul`.
struct GatedRelu {
  template <class V>
  VECACT_INLINE V operator()(V gate, V up) const {
    return untiered::Relu()(gate) * up;
  }
};

template <template <Tier> class Gelu, Tier kTier>
struct GeluAsGate {
  template <class V>
  VECACT_INLINE V operator()(V gate) const {
    // An f16 GELU follows its tail only as far as f16 shows it, and a large `up` shows more.
    // Without help for the exponential, a bf16 one is no faster than the precise one.
    if constexpr (kTier == Tier::f16 || (kTier == Tier::bf16 && !kExp2Saturates<V>)) {
      return Gelu<Tier::precise>()(gate);
    } else if constexpr (kTier == Tier::bf16) {
      return Gelu<kTier>()(rarely_flushed(gate, least_input<V>(2)));
    } else {
      return Gelu<kTier>()(gate);
    }
  }
};

// clang-format off
template <Tier kTier> using SiluAndMul = Gated<Silu<kUnrounded<kTier>>>;
template <Tier kTier> using GeluAndMul = Gated<GeluAsGate<Gelu, kTier>>;
template <Tier kTier> using GeluTanhAndMul = Gated<GeluAsGate<GeluTanh, kTier>>;
template <Tier> using ReluAndMul = GatedRelu;
template <Tier kTier> using SigmoidAndMul = Gated<Sigmoid<kUnrounded<kTier>>>;
// clang-format on

/// The SwiGLU of gpt-oss.
template <Tier kTier>
struct ClampedSwiglu {
  template <class P>
  static constexpr bool accepts(P alpha, P limit, P /*beta*/) {
    return alpha >= P{0x1p-16} && alpha <= P{0x1p16} && limit >= 0;
  }

  template <class V>
  VECACT_INLINE V operator()(V gate, V up, V alpha, V limit, V beta) const {
    limit = abs(limit);  // Backends order zeros alike only if the upper bound is +0.
    const V factor = at_most(at_least(up, -limit), limit) + beta;
    return gentle_product(Swish<kTier>()(at_most(gate, limit), alpha), factor, gate, up);
  }
};

/// A SwiGLU that clamps its gate after the activation.
template <Tier kTier>
struct SiluAndMulClamped {
  template <class P>
  static constexpr bool accepts(P limit) {
    return limit >= 0;
  }

  template <class V>
  VECACT_INLINE V operator()(V gate, V up, V limit) const {
    limit = abs(limit);  // As in ClampedSwiglu.
    const V activation = at_most(Silu<kUnrounded<kTier>>()(gate), limit);
    return gentle_product(activation, min_of(max_of(up, -limit), limit), gate, up);
  }
};

template <class V>
struct GateAndUp {
  V gate;
  V up;
};

/// A gated formula for an input that brings gate and up together.
template <class Formula>
struct Interleaved {
  template <class V, class... Scalars>
  VECACT_INLINE V operator()(const GateAndUp<V>& x, const Scalars&... scalars) const {
    return Formula()(x.gate, x.up, scalars...);
  }
};

}  // namespace vecact::detail
