// CUDA kernels of softmax and log_softmax.
//
// The threads that share a row keep it in their registers, so it is read once: part of a warp takes
// a short row, a block a longer one, and from Hopper on a cluster of blocks takes a vocabulary. A
// row that is longer still, or whose output is unaligned, is read a second time. The length alone
// decides how a row is shared, and a column is shared as a row would be, so it gets the same bits.
#include <vecact/detail/math/exponential.h>
#include <vecact/detail/math/log_softmax.h>

#include <algorithm>
#include <cstdint>

#include "cuda/loops/cluster.cuh"
#include "cuda/loops/lines.cuh"

namespace vecact::cuda {
namespace {

constexpr int kHeldSlots = 8;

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
template <class T>
struct Held {
  static constexpr int kSize = kSlotSize<T>;

  template <class Body>
  VECACT_INLINE void for_each(const Body& body) const {
#pragma unroll
    for (int k = 0; k < kHeldSlots; ++k) {
      if (k < count) body(k);
    }
  }

  int count;
  Pack<T, kSize> packs[kHeldSlots];
};

// A summary takes in what a thread holds, merges with those of other threads through a `reduce`
// that gives each the total of them all, and then gives the formula for the row's results.

/// Its sum has every entry.
template <class Lane>
struct SoftmaxSummary : ScaledSum<Lane> {
  using V = Lanes<Lane>;

  template <class T>
  VECACT_INLINE void take(const Held<T>& held, bool is_first) {
    const auto larger = [](V a, V b) { return V(::fmax(a.value, b.value)); };
    V maximum(this->reference);
    held.for_each([&](int k) {
      maximum = larger(maximum,
                       in_pairs<Held<T>::kSize>([&](int i) { return held.packs[k][i]; }, larger));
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

  template <class T>
  VECACT_INLINE void take(const Held<T>& held, bool is_first) {
    detail::TopTwo<V> top;
    top.largest = V(largest);
    held.for_each([&](int k) {
#pragma unroll
      for (int i = 0; i < Held<T>::kSize; ++i) top.add(held.packs[k][i]);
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

template <class T, class Summary, class Line>
__global__ void __launch_bounds__(kMostSharingBlock, 2) softmax_kernel(Lines<T> lines, int slots) {
  constexpr int kSize = kSlotSize<T>;
  const Line line(lines);
  const int spacing = lines.threads * lines.blocks;
  const std::int64_t round = std::int64_t{spacing} * slots;
  const Bits<T> padding = narrow<T>(-detail::Format<float>::kInfinity);
  follow_previous_kernel();

  Summary summary;
  Held<T> held;
  held.count = slots;
  std::int64_t first = line.rank;
  do {
    held.for_each(
        [&](int k) { held.packs[k] = line.load(line.slot(first + k * spacing), padding); });
    summary.take(held, first == line.rank);
    first += round;
  } while (first * kSize < line.length);

  summary.merge([&](auto total) { return line.total(total, lines.threads); });
  if (lines.blocks > 1) {
    __shared__ alignas(Summary) unsigned char storage[sizeof(Summary)];
    auto* of_block = reinterpret_cast<Summary*>(storage);
    if (threadIdx.x == 0) *of_block = summary;
    meet_cluster();
    summary = *in_block_of_cluster(of_block, threadIdx.x & (lines.blocks - 1));
    summary.merge([&](auto total) { return total_in_warp(total, lines.blocks); });
    release_cluster();
  }

  const auto formula = summary.formula();
  const auto finish = [&](const Slot& slot, const Pack<T, kSize>& pack) {
    line.store(slot, pack.of([&](int i) { return formula(pack[i]); }));
  };
  const int skew = line.skew();
  if (skew == 0 && line.length <= round * kSize) {
    held.for_each([&](int k) { finish(line.slot(line.rank + k * spacing), held.packs[k]); });
  } else {
    for (std::int64_t index = line.rank; index * kSize < skew + line.length; index += 2 * spacing) {
      const Slot pair[] = {line.slot(index, skew), line.slot(index + spacing, skew)};
      const Pack<T, kSize> packs[] = {line.load(pair[0]), line.load(pair[1])};
      finish(pair[0], packs[0]);
      finish(pair[1], packs[1]);
    }
  }
  if (lines.blocks > 1) leave_cluster();
}

template <template <class> class Summary, template <class> class Line>
struct Softmax {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BatchArgs& args) {
    constexpr auto kKernel = softmax_kernel<T, Summary<Parameter<T>>, Line<T>>;
    Lines<T> lines = Line<T>::all_of(args);
    const std::int64_t slots = divide_up(lines.length, kSlotSize<T>);
    // Few slots for each thread finish a small call sooner, and many keep a large one's memory
    // busy.
    const int wanted = slots <= kWarp ? kHeldSlots / 2 : kHeldSlots;
    lines.threads = power_of_two_for(divide_up(slots, wanted), kMostSharingBlock);
    lines.blocks = power_of_two_for(divide_up(slots, lines.threads * wanted),
                                    features_of<kKernel>() >= kClusters ? kMostCluster : 1);
    const std::int64_t held = divide_up(slots, lines.threads * lines.blocks);
    const int block = std::max(lines.threads, Line<T>::kLeastBlock);
    const Grid grid = {divide_up(lines.count, block / lines.threads) * lines.blocks, block,
                       lines.blocks};
    return launch<kKernel>(args, grid, lines,
                           static_cast<int>(std::min<std::int64_t>(held, kHeldSlots)));
  }
};

}  // namespace

const SoftmaxKernels kSoftmaxKernels = {
    make_gpu_variants<Softmax<SoftmaxSummary, RowLine>>(),
    make_gpu_variants<Softmax<LogSoftmaxSummary, RowLine>>(),
    make_gpu_variants<Softmax<SoftmaxSummary, ColumnLine>>(),
    make_gpu_variants<Softmax<LogSoftmaxSummary, ColumnLine>>()};

}  // namespace vecact::cuda
