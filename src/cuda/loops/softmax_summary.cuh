// What threads learn about a row of softmax or log_softmax before they can write it.
#pragma once

#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/log_softmax.h>

#include "cuda/loops/group.cuh"

namespace vecact::cuda {

/// e^x for x <= 2. The hardware's own meets the precise bound of softmax.
template <class V>
VECACT_INLINE V exponential(V x) {
  constexpr Tier kTier = sizeof(V) == sizeof(double) ? Tier::precise : Tier::fast;
  return detail::exp_of_nonpositive<kTier>(x);
}

/// A maximum that drops NaN, which the sum then keeps.
template <class Lane>
struct Highest {
  VECACT_INLINE void add(const Highest& other) { value = ::fmax(value, other.value); }
  Lane value;
};

/// A sum of e^(x - reference). No term is above e^2.
template <class Lane>
struct ScaledSum {
  using V = Lanes<Lane>;

  /// The factor is shared by many terms, so it undoes the rounding of its argument.
  VECACT_INLINE void rebase(Lane higher) {
    const V old(reference);
    const V difference = old - V(higher);
    const V taken = difference - old;
    const V lost = (old - (difference - taken)) - (V(higher) + taken);
    const V factor = detail::exp_of_nonpositive<Tier::precise>(difference);
    const double scaled =
        sum.value() * mul_add(factor, ::isfinite(lost.value) ? lost : V(0), factor).value;
    sum = {};
    sum.add(scaled);
    reference = higher;
  }

  /// Makes room for terms up to `highest`. Rebasing on every rise would pile up its errors on a
  /// rising row.
  VECACT_INLINE void reach(Lane highest, bool is_empty) {
    if (is_empty) {
      reference = highest;
    } else if (highest > reference + 1) {
      rebase(highest);
    }
  }

  /// The sum of term(x) over what a thread holds.
  template <class Held, class Term>
  VECACT_INLINE void add_terms(const Held& held, const Term& term) {
    V total(0);
    held.for_each([&](int k) {
      total = total + in_pairs<Held::kSize>([&](int i) { return term(held.packs[k][i]); },
                                            [](V a, V b) { return a + b; });
    });
    sum.add(total.value);
  }

  Lane reference = -detail::Format<Lane>::kLargest;  // Finite, so that -inf gives 0 and not NaN.
  SumOf<Lane> sum;
};

/// The slots of a row that are in a thread's registers.
template <class T, int kElements, int kSlots>
struct Held {
  static constexpr int kSize = kElements;

  template <class Body>
  VECACT_INLINE void for_each(const Body& body) const {
#pragma unroll
    for (int k = 0; k < kSlots; ++k) {
      if (k < count) body(k);
    }
  }

  int count;
  Pack<T, kSize> packs[kSlots];
};

// A summary takes in what a thread holds, merges with those of other threads through a `reduce`
// that gives each the total of them all, and then gives the formula for the row's results.

/// Its sum has every entry.
template <class Lane>
struct SoftmaxSummary : ScaledSum<Lane> {
  using V = Lanes<Lane>;

  template <class Held>
  VECACT_INLINE void take(const Held& held, bool is_first) {
    const auto larger = [](V a, V b) { return V(::fmax(a.value, b.value)); };
    V maximum(this->reference);
    held.for_each([&](int k) {
      maximum =
          larger(maximum, in_pairs<Held::kSize>([&](int i) { return held.packs[k][i]; }, larger));
    });
    this->reach(maximum.value, is_first);
    this->add_terms(held, [&](V x) { return exponential(x - V(this->reference)); });
  }

  template <class Reduce>
  VECACT_INLINE void merge(const Reduce& reduce) {
    this->rebase(reduce(Highest<Lane>{this->reference}).value);
    this->sum = reduce(this->sum);
  }

  VECACT_INLINE auto formula() const {
    const V scale = V(1) / V(static_cast<Lane>(this->sum.value()));
    return [scale, shift = V(this->reference)](V x) { return exponential(x - shift) * scale; };
  }
};

/// Its sum has every entry but the largest, and its reference follows the second largest.
template <class Lane>
struct LogSoftmaxSummary : ScaledSum<Lane> {
  using V = Lanes<Lane>;

  template <class Held>
  VECACT_INLINE void take(const Held& held, bool is_first) {
    detail::TopTwo<V> top;
    top.largest = V(largest);
    held.for_each([&](int k) {
#pragma unroll
      for (int i = 0; i < Held::kSize; ++i) top.add(held.packs[k][i]);
    });
    this->reach(top.second.value, is_first);
    this->add_terms(held, [&](V x) { return capped_term(x, top); });
    yield_to(top);
  }

  template <class Reduce>
  VECACT_INLINE void merge(const Reduce& reduce) {
    const detail::TopTwo<V> top = reduce(detail::TopTwo<V>(V(largest), V(this->reference)));
    this->rebase(top.second.value);
    this->sum.add(capped_term(V(largest), top).value);
    this->sum = reduce(this->sum);
    this->sum.add(-capped_term(top.largest, top).value);
    largest = top.largest.value;
  }

  VECACT_INLINE auto formula() const {
    const detail::TopTwo<V> top(V(largest), V(this->reference));
    const V of_largest = log_softmax_of_largest(top, V(static_cast<Lane>(this->sum.value())));
    return [=](V x) { return detail::BelowLargest()(x, top.largest, of_largest); };
  }

  Lane largest = -detail::Format<Lane>::kInfinity;

 private:
  VECACT_INLINE V capped_term(V x, const detail::TopTwo<V>& top) const {
    return exponential(at_most(x, top.second) - V(this->reference));
  }

  /// The old largest entry joins the sum, and the new one leaves it.
  VECACT_INLINE void yield_to(const detail::TopTwo<V>& top) {
    this->sum.add((capped_term(V(largest), top) - capped_term(top.largest, top)).value);
    largest = top.largest.value;
  }
};

}  // namespace vecact::cuda
