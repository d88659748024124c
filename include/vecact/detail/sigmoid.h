// The logistic function.
#ifndef VECACT_DETAIL_SIGMOID_H_
#define VECACT_DETAIL_SIGMOID_H_

#include <vecact/detail/coefficients.h>
#include <vecact/detail/exponential.h>
#include <vecact/detail/lanes.h>

namespace vecact::detail {

/// 1 / (1 + e^-x). Every tier divides 1 by a number in [1, inf], so none can leave [0, 1].
template <Tier kTier>
struct Sigmoid {
  template <class V>
  VECACT_INLINE V operator()(V x) const {
    using Table = SigmoidTable<typename V::Lane, kTier == Tier::fast ? kTier : Tier::precise>;
    if constexpr (kTier == Tier::precise) {
      // e^-x = 2^n * e^-r with r = x + n ln 2. The sum overflows where the result is subnormal.
      x = at_most(at_least(x, V(Table::kLowest)), V(Table::kHighest));
      const PowerOfTwo<V> power = nearest_power_of_two(x, V(-Table::kLog2E));
      V r = mul_add(power.exponent, V(Table::kLn2High), x);
      r = mul_add(power.exponent, V(Table::kLn2Low), r);
      return divide(V(1), mul_add(mul_add(Table::q(r), r, V(1)), power.value, V(1)));
    } else if constexpr (kTier == Tier::fast) {
      // z^2 follows e^-x where that matters, and goes to infinity unaided on the left.
      const V z = Table::square(Table::seed(at_most(x, V(Table::kLimit))));
      return reciprocal(mul_add(z, z, V(1)));
    } else {
      const V exponent = at_most(at_least(x * V(-Table::kLog2E), V(-32)), V(128));
      return reciprocal(coarse_exp2(exponent) + V(1));
    }
  }
};

}  // namespace vecact::detail

#endif  // VECACT_DETAIL_SIGMOID_H_
