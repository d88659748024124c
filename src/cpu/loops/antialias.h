// The loop of anti-aliased Snake: one pass along time, with everything between x and y in
// registers.
//
// The sample at position p completes pair p - 2, and that pair completes the output at position
// p - 5. A step takes kCount registers of samples, keeps the last of them for the next step, and
// hands its pairs to a downsampler.
#pragma once

#include "cpu/loops/delay_line.h"
#include "cpu/loops/pair_buffer.h"
#include "cpu/loops/signals.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

using detail::kFilterReach;
using detail::kPairLead;
using detail::SamplePair;

template <class Snake, class Vector, class R>
HWY_INLINE SamplePair<Vector> activate(const SamplePair<Vector>& pair, R a, R g) {
  constexpr std::size_t kParts = Vector::kLanes / Vector::kPartLanes;
  using Both = Lanes<typename Vector::Lane, 2 * kParts>;
  Both both;
  for (std::size_t k = 0; k < kParts; ++k) {
    both.part[2 * k] = pair.early.part[k];
    both.part[2 * k + 1] = pair.late.part[k];
  }
  both = Snake()(both, Both::of(a), Both::of(g));
  SamplePair<Vector> result = pair;
  for (std::size_t k = 0; k < kParts; ++k) {
    result.early.part[k] = both.part[2 * k];
    result.late.part[k] = both.part[2 * k + 1];
  }
  return result;
}

template <class Signals, class Snake, std::size_t kCount>
class AntialiasLoop {
 public:
  using P = typename Signals::P;
  using R = Register<P>;
  using Filter = detail::AntialiasFilter<P>;

  /// Takes the samples at positions [begin, end), and writes the outputs that they complete.
  /// `begin` is a multiple of the lanes, and a and g are as Snake takes them.
  static HWY_NOINLINE void run(const AntialiasArgs& args, const Filter& filter,
                               const Signals& given, R a, R g, std::int64_t begin,
                               std::int64_t end) {
    const Signals signals = given;
    const std::int64_t lag = kFilterReach - args.delay();
    const std::int64_t first_output = std::max<std::int64_t>(begin - lag, 0);
    // Unless the signal starts here, some samples run through first to open the sums.
    std::int64_t position = begin == signals.first() ? begin : begin - kKept * kTimes;
    Ends ends = {position - 1, end + kStep, a, a};
    if (signals.first() + kPairLead >= begin - kFilterReach) {
      ends.first = signals.first() + kPairLead;
      ends.head = pair_at(filter, signals, signals.first(), a, g).late.part[0];
    }
    if (args.samples + kPairLead < end) {
      ends.last = args.samples + kPairLead;
      ends.tail = pair_at(filter, signals, args.samples, a, g).early.part[0];
    }
    // Steps from inner_begin to inner_end meet neither an end of x nor one of the outputs.
    const std::int64_t inner_begin = std::max(
        {first_output + lag, ends.first + 1, std::int64_t{Reread::kIsCheaper ? kFilterReach : 0}});
    const std::int64_t inner_end =
        signals.is_wide_enough() ? std::min(end, args.samples) - kStep : -kStep - kKept * kTimes;

    Samples x;
    for (std::int64_t i = 0; i < kKept; ++i)
      x.all[i] = signals.load(position - (kKept - i) * kTimes);
    Downsampler downsampler(filter, given, {position - lag, first_output, end - lag});
    for (; position < end; position += kStep) {
      const bool is_inner = position >= inner_begin && position <= inner_end;
      SamplePair<V> pair = activate<Snake>(upsample(filter, signals, position, is_inner, x), a, g);
      for (std::size_t i = 0; i < kKept; ++i) x.all[i] = x.all[kCount + i];
      if (HWY_UNLIKELY(!is_inner)) ends.extend(position, pair);
      downsampler.add(pair, position - lag, is_inner);
    }
  }

 private:
  using V = Lanes<P, kCount>;
  using Tag = typename V::Tag;
  static constexpr std::int64_t kTimes = Signals::kTimesPerRegister;
  static constexpr std::int64_t kStep = kCount * kTimes;
  /// The registers that hold kFilterReach times.
  static constexpr std::int64_t kKept = (kFilterReach + kTimes - 1) / kTimes;

  using Downsampler = std::conditional_t<HWY_TARGET == HWY_AVX2 && (kTimes > 1) && (kCount > 1),
                                         PairBuffer<Signals, kCount>, DelayLine<Signals, kCount>>;

  static constexpr std::int64_t time_of(std::size_t part) {
    return static_cast<std::int64_t>(part) * kTimes;
  }

  /// The registers that are kept from before, and then a step's own.
  struct Samples {
    template <std::size_t kDelay>
    [[nodiscard]] HWY_INLINE V delayed() const {
      constexpr std::size_t kFirst = kKept - kDelay / kTimes;
      V result;
      for (std::size_t k = 0; k < kCount; ++k) {
        result.part[k] =
            shift_in<kDelay % kTimes>(all[kFirst + k - (kDelay % kTimes != 0)], all[kFirst + k]);
      }
      return result;
    }

    /// As the filter's window. Once inlined, k is a constant.
    HWY_INLINE V operator()(int k) const {
      return k == 0   ? delayed<5>()
             : k == 1 ? delayed<4>()
             : k == 2 ? delayed<3>()
             : k == 3 ? delayed<2>()
             : k == 4 ? delayed<1>()
                      : delayed<0>();
    }

    R all[kKept + kCount];  // NOLINT(modernize-avoid-c-arrays): std::array lacks the target.
  };

  /// The same window from memory, which spares a row its shifts if there is nothing to widen.
  struct Reread {
    static constexpr bool kIsCheaper = kTimes > 1 && std::is_same_v<typename Signals::Element, P>;

    HWY_INLINE V operator()(int k) const {
      return signals.template load_inner<kCount>(position - kFilterReach + k);
    }
    const Signals& signals;
    std::int64_t position;
  };

  /// The window of one pair, read anew.
  struct Around {
    HWY_INLINE Lanes<P> operator()(int k) const {
      return Lanes<P>::of(signals.at(pair + kPairLead - kFilterReach + k));
    }
    const Signals& signals;
    std::int64_t pair;
  };

  /// The positions that complete a signal's first and last pair, and the one sample of each.
  struct Ends {
    HWY_INLINE void extend(std::int64_t position, SamplePair<V>& pair) const {
      if (first >= position) replace<true>(first - position, head, pair);
      if (last < position + kStep) replace<false>(last - position, tail, pair);
    }

    /// The pairs of a step up to `time`, or from it on.
    template <bool kIsUpTo>
    static HWY_INLINE void replace(std::int64_t time, R sample, SamplePair<V>& pair) {
      const R bound = hn::Set(Tag(), static_cast<P>(time));
      for (std::size_t k = 0; k < kCount; ++k) {
        const R times =
            kTimes == 1 ? hn::Set(Tag(), static_cast<P>(k)) : hn::Iota(Tag(), time_of(k));
        const auto is_outside = kIsUpTo ? hn::Le(times, bound) : hn::Ge(times, bound);
        pair.early.part[k] = hn::IfThenElse(is_outside, sample, pair.early.part[k]);
        pair.late.part[k] = hn::IfThenElse(is_outside, sample, pair.late.part[k]);
      }
    }

    std::int64_t first;
    std::int64_t last;
    R head;
    R tail;
  };

  static HWY_INLINE SamplePair<V> upsample(const Filter& filter, const Signals& signals,
                                           std::int64_t position, bool is_inner, Samples& x) {
    if (HWY_LIKELY(is_inner)) {
      const V fresh = signals.template load_inner<kCount>(position);
      for (std::size_t k = 0; k < kCount; ++k) {
        x.all[kKept + k] = fresh.part[k];
        signals.prefetch(position + time_of(k));
      }
      if constexpr (Reread::kIsCheaper) return filter.upsample(Reread{signals, position});
    } else {
      for (std::size_t k = 0; k < kCount; ++k)
        x.all[kKept + k] = signals.load(position + time_of(k));
    }
    return filter.upsample(x);
  }

  static HWY_INLINE SamplePair<Lanes<P>> pair_at(const Filter& filter, const Signals& signals,
                                                 std::int64_t pair, R a, R g) {
    return activate<Snake>(filter.upsample(Around{signals, pair}), a, g);
  }
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
