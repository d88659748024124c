// The ops that need no approximation. Each has one formula, and so one kernel, for both f32 tiers.
// Unless it says otherwise, each is exact or rounds once. A subnormal product may become 0.
#pragma once

#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

#include <type_traits>

namespace vecact::detail {
namespace untiered {

struct Identity {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return x;
  }
};

struct Abs {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return abs(x);
  }
};

struct Neg {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return -x;
  }
};

struct IsNan {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return select_nan(x, V(1), V(0));
  }
};

struct Relu {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return max_of(x, V(0));
  }
};

struct Relu2 {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    x = select_less(x, V(Format<typename V::Lane>::kRootOfSmallestNormal), V(0), x);
    return x * x;
  }
};

struct LeakyRelu {
  template <class V>
  VECACT_INLINE V operator()(V x, V slope) const {
    // With no slope, the limit at -inf is 0.
    const V lowest = select_less(V(0), abs(slope), V(-Format<typename V::Lane>::kInfinity), V(-1));
    return select_less(x, V(0), at_least(rarely_flushed(x, least_factor(slope)), lowest) * slope,
                       x);
  }
};

struct Clamp {
  template <class P>
  static constexpr bool accepts(P low, P high) {
    return low <= high;
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V low, V high) const {
    return min_of(max_of(x, low), high);
  }
};

/// Worst error: 1.34 ULP at 1.21875167.
struct HardSigmoid {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return at_most(at_least(ramp(x), V(0)), V(1));
  }

  /// The sum is exact near -3, where x / 6 + 1 / 2 would cancel.
  template <class V>
  static VECACT_INLINE V ramp(V x) {
    return (x + V(3)) * V(typename V::Lane{1} / 6);
  }
};

/// Worst error: 2.49 ULP at 0.00194513809.
struct HardSwish {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    x = at_least(rarely_flushed(x, least_input<V>(2)), V(-3));
    return x * at_most(HardSigmoid::ramp(x), V(1));
  }
};

struct Affine {
  template <class V>
  VECACT_INLINE V operator()(V x, V scale, V shift) const {
    return exact_mul_add(scale, x, shift);
  }
};

/// Worst error with ONNX's defaults: 0.50 ULP at 2, from its one rounding.
struct HardSigmoidAffine {
  template <class P>
  static constexpr bool accepts(P slope, P offset) {
    const auto is_finite = [](P x) {
      return x >= -Limits<P>::kLargest && x <= Limits<P>::kLargest;
    };
    return slope != 0 && is_finite(slope) && is_finite(offset);
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V slope, V offset) const {
    // Beside a usual offset, a subnormal x changes no bit.
    x = rarely_flushed(x, select_less(abs(slope), abs(offset) * V(0x1p90), least_input<V>(), V(0)));
    return at_most(max_of(mul_add(slope, x, offset), V(0)), V(1));
  }
};

struct Add {
  template <class V>
  VECACT_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Mul {
  template <class V>
  VECACT_INLINE V operator()(V a, V b) const {
    return a * b;
  }
};

/// a + t * (b - a), which is monotonic in t. It never passes b: a t below 1 takes more off the
/// difference than rounding has added. The gap and the step each round once.
struct Lerp {
  template <class V>
  VECACT_INLINE V operator()(V a, V b, V t) const {
    // With t's sign moved into the gap, equal ends subtract +0.
    const V direction = with_sign_of(V(1), t);
    const V gap = mul_add(a, direction, mul_to_plus_zero(b, -direction));
    const V stepped = neg_mul_add(abs(t), gap, a);
    const V y = select_equal(t, V(0), a, select_equal(t, V(1), b, stepped));
    const V infinity(Format<typename V::Lane>::kInfinity);
    if (VECACT_LIKELY(all_less(abs(gap), infinity))) return y;
    // Ends whose difference overflows have opposite signs, so both these terms move the same way.
    return select_less(abs(gap), infinity, y, mul_add(t, b, (V(1) - t) * a));
  }
};

}  // namespace untiered

/// Half of an odd subnormal number is a tie, which the true result just passes. With the floor, so
/// does this one.
template <Tier kTier>
struct HardSwishIn16Bits {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    const V floor(kTier == Tier::f16 ? 0x1p-19F : 0x1p-14F);
    x = at_least(x, V(-3));
    return x * at_most(untiered::HardSigmoid::ramp(with_sign_of(at_least(abs(x), floor), x)), V(1));
  }
};

/// It keeps a subnormal result, to round that correctly.
struct Relu2InBf16 {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    const V positive = at_least(x, V(0));
    return gentle_product(positive, positive, x, x);
  }
};

// clang-format off
template <Tier> using Identity = untiered::Identity;
template <Tier> using Abs = untiered::Abs;
template <Tier> using Neg = untiered::Neg;
template <Tier> using IsNan = untiered::IsNan;
template <Tier> using Relu = untiered::Relu;
template <Tier kTier> using Relu2 = std::conditional_t<kTier == Tier::bf16, Relu2InBf16, untiered::Relu2>;
template <Tier> using LeakyRelu = untiered::LeakyRelu;
template <Tier> using Clamp = untiered::Clamp;
template <Tier> using HardSigmoid = untiered::HardSigmoid;
template <Tier kTier> using HardSwish = std::conditional_t<kIs16Bit<kTier>, HardSwishIn16Bits<kTier>, untiered::HardSwish>;
template <Tier> using Affine = untiered::Affine;
template <Tier> using HardSigmoidAffine = untiered::HardSigmoidAffine;
template <Tier> using Add = untiered::Add;
template <Tier> using Mul = untiered::Mul;
template <Tier> using Lerp = untiered::Lerp;
// clang-format on

}  // namespace vecact::detail
