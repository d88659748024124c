// What one thread of anti-aliased Snake does: a run of one signal's outputs, in registers.
//
// It works out again the few pairs that it shares with its neighbours, and needs no exchange. An
// inner run is far from both ends of the signal and has no checks. An edge run handles everything:
// any alignment, the signal's ends and a stream's state.
#pragma once

#include <vecact/detail/math/antialias.h>

#include <cstdint>

#include "cuda/target.cuh"

namespace vecact::cuda {

using detail::AntialiasFilter;
using detail::kFilterReach;
using detail::kPairLead;

/// Each filter's taps, in a kernel's arguments or in device memory.
template <class P>
struct FilterSource {
  explicit FilterSource(const Filters& filters)
      : on_host(filters.up, filters.down),
        up(static_cast<const P*>(filters.device_up)),
        down(static_cast<const P*>(filters.device_down)) {}

  VECACT_INLINE AntialiasFilter<P> load() const {
    AntialiasFilter<P> filter = on_host;
    if (up != nullptr) filter.set_up(up);
    if (down != nullptr) filter.set_down(down);
    return filter;
  }

  AntialiasFilter<P> on_host;
  const P* up;
  const P* down;
};

/// One channel of one batch item.
template <class T>
struct Signal {
  using V = Lanes<Parameter<T>>;

  /// The same with x and y each advanced.
  VECACT_INLINE Signal from(std::int64_t position, std::int64_t output) const {
    return {x + position * x_step, y + output * y_step, x_step, y_step, a, g, bias, has_bias};
  }

  VECACT_INLINE V biased(V sample) const { return has_bias ? sample + bias : sample; }

  static VECACT_INLINE V load(const T* element) {
    return Pack<T, 1>::load(element, WholeSlot{})[0];
  }
  static VECACT_INLINE void store(V value, T* element) {
    *reinterpret_cast<Bits<T>*>(element) = narrow<T>(value.value);
  }

  const T* x;
  T* y;
  std::int64_t x_step;
  std::int64_t y_step;
  V a;
  V g;
  V bias;
  bool has_bias;  // Known when a kernel is compiled.
};

/// The pairs under kOutputs outputs, after Snake. Output t stands at sample t + kFilterReach.
template <class Snake, class P, int kOutputs>
class Pairs {
 public:
  using V = Lanes<P>;

  template <class Samples>
  VECACT_INLINE Pairs(const AntialiasFilter<P>& filter, V a, V g, const Samples& x)
      : filter_(filter) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const auto pair = filter.upsample([&](int k) { return x(i + k); });
      early_[i] = Snake()(pair.early, a, g).value;
      late_[i] = Snake()(pair.late, a, g).value;
    }
  }

  /// The signal has the samples from `begin`, which is at most 2 * kFilterReach, up to `end`.
  VECACT_INLINE void extend(int begin, int end) {
    constexpr int kFirstPair = kFilterReach - kPairLead;
#pragma unroll
    for (int i = 1; i < kCount; ++i) {
      if (i + kFirstPair > end) early_[i] = late_[i - 1];
      if (i + kFirstPair >= end) late_[i] = early_[i];
    }
#pragma unroll
    for (int i = 2 * kFilterReach - kFirstPair; i >= 0; --i) {
      if (i + kFirstPair < begin) late_[i] = early_[i + 1];
      if (i + kFirstPair <= begin) early_[i] = late_[i];
    }
  }

  VECACT_INLINE V output(int t) const {
    const auto pair = [&](int k) {
      return detail::SamplePair<V>{V(early_[t + k]), V(late_[t + k])};
    };
    V sum = filter_.start_sum(pair(0));
#pragma unroll
    for (int k = 1; k <= kFilterReach; ++k) sum = filter_.add_pair(k, pair(k), sum);
    return sum;
  }

 private:
  static constexpr int kCount = kOutputs + kFilterReach;

  const AntialiasFilter<P>& filter_;
  P early_[kCount];
  P late_[kCount];
};

/// An inner run reads kMargin samples to each side of its kLength outputs, which are aligned to
/// kAlignment. Longer runs repeat less work and need more registers; these are the best on an H100.
template <class T, AntialiasForm kForm>
struct InnerRun;

template <class T>
struct InnerRun<T, kAlongRows> {
  static constexpr int kAlignment = kSlotSize<T>;
  static constexpr int kMargin = round_up(kFilterReach, kAlignment);
  static constexpr int kLength = (sizeof(T) == 2 ? 3 : 5) * kAlignment;

  template <class Snake>
  static VECACT_INLINE void run(const AntialiasFilter<Parameter<T>>& filter,
                                const Signal<T>& signal) {
    using Slots = Pack<T, kAlignment>;
    constexpr int kPacks = (kLength + 2 * kMargin) / kAlignment;
    Slots packs[kPacks];
    const auto load = [&](auto slot) {
#pragma unroll
      for (int i = 0; i < kPacks; ++i)
        packs[i] = Slots::load(signal.x - kMargin + i * kAlignment, slot);
    };
    if (skew_of<kAlignment>(signal.x) == 0) {
      load(WholeSlot{});
    } else {
      load(Slot{0, 0, 0, kAlignment});
    }
    const Pairs<Snake, Parameter<T>, kLength> pairs(filter, signal.a, signal.g, [&](int i) {
      i += kMargin - kFilterReach;
      return signal.biased(packs[i / kAlignment][i % kAlignment]);
    });
#pragma unroll
    for (int t = 0; t < kLength; t += kAlignment) {
      Slots::of([&](int i) { return pairs.output(t + i); }).store(signal.y + t, WholeSlot{});
    }
  }
};

/// Neighbouring threads take neighbouring channels.
template <class T>
struct InnerRun<T, kDownColumns> {
  static constexpr int kAlignment = 1;
  static constexpr int kMargin = kFilterReach;
  static constexpr int kLength = sizeof(T) == 8 ? 16 : 32;

  template <class Snake>
  static VECACT_INLINE void run(const AntialiasFilter<Parameter<T>>& filter,
                                const Signal<T>& signal) {
    using P = Parameter<T>;
    P x[kLength + 2 * kMargin];
    const T* from = signal.x - kMargin * signal.x_step;
#pragma unroll
    for (int i = 0; i < kLength + 2 * kMargin; ++i, from += signal.x_step)
      x[i] = signal.load(from).value;
    const Pairs<Snake, P, kLength> pairs(filter, signal.a, signal.g,
                                         [&](int i) { return signal.biased(Lanes<P>(x[i])); });
    T* to = signal.y;
#pragma unroll
    for (int t = 0; t < kLength; ++t, to += signal.y_step) signal.store(pairs.output(t), to);
  }
};

template <class T>
struct EdgeRun {
  using P = Parameter<T>;
  static constexpr int kHistory = AntialiasArgs::kHistory;
  /// A signal's first run is then the only one that needs the state, and is free to update it.
  static constexpr int kLength = kHistory;
  static constexpr int kSamples = kLength + 2 * kFilterReach;

  /// Writes `count` outputs, of which the first is output `begin`, at `position`.
  template <class Snake>
  VECACT_INLINE void run(const AntialiasFilter<P>& filter, std::int64_t position,
                         std::int64_t begin, int count) const {
    // Where x starts and ends among the run's samples, as far as that matters.
    const std::int64_t start = position - kFilterReach;
    const int low = -at_most(start, kSamples);
    const int high = at_most(samples - start, 2 * kSamples);
    const Signal<T> here = signal.from(start, begin);

    P x[kSamples] = {};
    const T* from = here.x;
#pragma unroll
    for (int i = 0; i < kSamples; ++i, from += signal.x_step) {
      if (low <= i && i < high) x[i] = signal.load(from).value;
    }
    const int seen = state != nullptr ? read_state(x) : 0;
    const int first = low - seen;
#pragma unroll
    for (int i = kHistory - 1; i >= 0; --i) x[i] = i < first ? x[i + 1] : x[i];
#pragma unroll
    for (int i = kFilterReach + 1; i < kSamples; ++i) x[i] = i >= high ? x[i - 1] : x[i];
    if (state != nullptr) write_state(x, seen);

    Pairs<Snake, P, kLength> pairs(filter, signal.a, signal.g,
                                   [&](int i) { return signal.biased(Lanes<P>(x[i])); });
    pairs.extend(first, high);
    T* to = here.y;
#pragma unroll
    for (int t = 0; t < kLength; ++t, to += signal.y_step) {
      const Lanes<P> y = pairs.output(t);
      if (t < count) signal.store(Lanes<P>(t + kFilterReach < first ? 0 : y.value), to);
    }
  }

  static VECACT_INLINE int at_most(std::int64_t count, int most) {
    return count < most ? static_cast<int>(count) : most;
  }

  /// Returns the number of samples seen.
  VECACT_INLINE int read_state(P (&x)[kSamples]) const {
#pragma unroll
    for (int i = 0; i < kHistory; ++i) x[i] = state[i * state_stride];
    const P seen = state[kHistory * state_stride];
    return seen >= 0 && seen < kHistory ? static_cast<int>(seen) : kHistory;
  }

  /// `x` starts with the old history.
  VECACT_INLINE void write_state(const P (&x)[kSamples], int seen) const {
    const int taken = at_most(samples, kHistory);
    P fresh[kHistory] = {};
    const T* from = signal.x + (samples - kHistory) * signal.x_step;
#pragma unroll
    for (int i = 0; i < kHistory; ++i, from += signal.x_step) {
      if (i >= kHistory - taken) fresh[i] = signal.load(from).value;
    }
    // What is kept of the old history moves down, and the rest comes from x. A flush keeps nothing.
    const int kept = taken == 0 ? 0 : kHistory - taken;
    P* to = state;
    P* moved = state - taken * state_stride;
#pragma unroll
    for (int i = 0; i < kHistory; ++i, to += state_stride, moved += state_stride) {
      if (i >= kHistory - kept) *moved = x[i];
      if (i >= kept) *to = fresh[i];
    }
    *to = static_cast<P>(taken == 0 ? 0 : min(seen + taken, kHistory));
  }

  Signal<T> signal;  // From its position 0 and its output 0 on.
  std::int64_t samples;
  P* state;  // The signal's first entry, or null.
  std::int64_t state_stride;
};

}  // namespace vecact::cuda
