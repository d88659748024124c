// The arithmetic of log_softmax, on a CPU and on a GPU.
//
// The largest entry's result is -log(1 + s), where s sums e^(x - largest) over the other entries.
// It keeps its relative accuracy only if s never joins the 1, and no term that counts underflows.
// So the others are summed on the scale of the second largest:
//
//   rest = sum of e^(x - second) over all but the largest,    s = rest * e^(second - largest).
//
// Nothing needs to know where the largest is. Capped at the second, it adds exactly 1, and that
// comes off again without cancellation, since the second adds 1 too.
#pragma once

#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/logarithm.h>

namespace vecact::detail {

/// The two largest entries, which are equal in a tie. A NaN may escape them, but not the sum.
template <class V>
struct TopTwo {
  /// The second is always finite, so that -inf less it is not NaN.
  VECACT_INLINE TopTwo()
      : largest(-Format<typename V::Lane>::kInfinity),
        second(-Format<typename V::Lane>::kLargest) {}
  VECACT_INLINE TopTwo(V first, V next) : largest(first), second(next) {}

  VECACT_INLINE void add(V x) {
    second = at_least(at_most(x, largest), second);
    largest = at_least(x, largest);
  }

  VECACT_INLINE void add(const TopTwo& other) {
    second = at_least(other.second, second);
    add(other.largest);
  }

  V largest;
  V second;
};

/// e^(min(x, second) - second).
template <Tier kTier, class V>
VECACT_INLINE V capped_exp(V x, V second) {
  return exp_of_nonpositive<kTier>(at_most(x, second) - off_zero(second));
}

/// The largest entry's result: at most -0, and NaN if that entry is infinite.
template <class V>
VECACT_INLINE V log_softmax_of_largest(const TopTwo<V>& top, V rest) {
  // In two factors, since a long row can make up for an exponential that underflows.
  const V root = exp_of_nonpositive<Tier::precise>(off_zero(top.second - top.largest) * V(0.5));
  const V nan_if_infinite = top.largest - top.largest;
  return -Log1p<Tier::precise>()(mul_add(rest * root, root, nan_if_infinite));
}

/// Any entry's result, from the largest one's.
struct BelowLargest {
  template <class V>
  VECACT_INLINE V operator()(const V& x, const V& largest, const V& of_largest) const {
    return of_largest - (largest - x);
  }
};

}  // namespace vecact::detail
