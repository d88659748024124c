// The ops that need no approximation. Each has one formula, and so one kernel, for both f32 tiers.
#ifndef VECACT_DETAIL_ARITHMETIC_H_
#define VECACT_DETAIL_ARITHMETIC_H_

#include <vecact/detail/lanes.h>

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
    return at_least(x, V(0));
  }
};

struct Relu2 {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return Relu()(x) * Relu()(x);
  }
};

struct LeakyRelu {
  template <class V>
  VECACT_INLINE V operator()(V x, V slope) const {
    // With no slope, the limit at -inf is 0.
    const V lowest = select_less(V(0), abs(slope), V(-Format<typename V::Lane>::kInfinity), V(0));
    return select_less(x, V(0), at_least(x, lowest) * slope, x);
  }
};

struct Clamp {
  template <class P>
  static constexpr bool accepts(P low, P high) {
    return low <= high;
  }

  template <class V>
  VECACT_INLINE V operator()(V x, V low, V high) const {
    return at_most(at_least(x, low), high);
  }
};

struct HardSigmoid {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    return Clamp()(ramp(x), V(0), V(1));
  }

  /// The sum is exact near -3, where x / 6 + 1 / 2 would cancel.
  template <class V>
  static VECACT_INLINE V ramp(V x) {
    return (x + V(3)) * V(typename V::Lane{1} / 6);
  }
};

struct HardSwish {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    x = at_least(x, V(-3));
    return x * at_most(HardSigmoid::ramp(x), V(1));
  }
};

struct Affine {
  template <class V>
  VECACT_INLINE V operator()(V x, V scale, V shift) const {
    return exact_mul_add(scale, x, shift);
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

struct Lerp {
  template <class V>
  VECACT_INLINE V operator()(V a, V b, V t) const {
    // The first form is exact at both ends. Beyond them it can overflow on the way to a finite
    // result, but only if a and b have one sign, and then their difference cannot.
    const V weighted = mul_add(t, b, (V(1) - t) * a);
    const V stepped = mul_add(t, b - a, a);
    const V rescued = select_nan(stepped, weighted, stepped);
    return select_less(abs(weighted), V(Format<typename V::Lane>::kInfinity), weighted, rescued);
  }
};

}  // namespace untiered

// clang-format off
template <Tier> using Identity = untiered::Identity;
template <Tier> using Abs = untiered::Abs;
template <Tier> using Neg = untiered::Neg;
template <Tier> using IsNan = untiered::IsNan;
template <Tier> using Relu = untiered::Relu;
template <Tier> using Relu2 = untiered::Relu2;
template <Tier> using LeakyRelu = untiered::LeakyRelu;
template <Tier> using Clamp = untiered::Clamp;
template <Tier> using HardSigmoid = untiered::HardSigmoid;
template <Tier> using HardSwish = untiered::HardSwish;
template <Tier> using Affine = untiered::Affine;
template <Tier> using Add = untiered::Add;
template <Tier> using Mul = untiered::Mul;
template <Tier> using Lerp = untiered::Lerp;
// clang-format on

}  // namespace vecact::detail

#endif  // VECACT_DETAIL_ARITHMETIC_H_
