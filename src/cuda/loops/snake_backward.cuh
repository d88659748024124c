// What one thread of a backward pass does: a run of one signal's gradients, in registers.
#pragma once

#include <vecact/detail/math/snake_backward.h>
#include <vecact/detail/math/totals.h>

#include <cstdint>

#include "cuda/loops/antialias.cuh"

namespace vecact::cuda {

/// With dy as the weight.
template <class P>
struct GradientSums {
  VECACT_INLINE void add(const GradientSums& other) {
    of_x_w.add(other.of_x_w);
    of_s_squared.add(other.of_s_squared);
  }

  SumOf<P> of_x_w;
  SumOf<P> of_s_squared;
};

/// The few terms that are added in P.
template <class P>
struct GradientTerms {
  using V = Lanes<P>;

  /// Returns dx.
  VECACT_INLINE V add(V x, V dy, const BackwardConstants<P>& channel, bool counts = true) {
    const auto [s, w] = detail::snake_slopes(x, V(channel.frequency), V(channel.period));
    if (counts) {
      x_w = mul_add(dy * w, x, x_w);
      s_squared = mul_add(dy * s, s, s_squared);
    }
    return dy * mul_add(w, V(channel.steepness), V(1));
  }

  VECACT_INLINE void add_to(GradientSums<P>& sums) const {
    sums.of_x_w.add(x_w.value);
    sums.of_s_squared.add(s_squared.value);
  }

  V x_w{0};
  V s_squared{0};
};

/// One array, from a run's first sample on. The signal has `before` samples before that and `left`
/// from there, as far as a run can reach.
template <class T, AntialiasForm kForm>
struct RunOf {
  using P = Parameter<std::remove_const_t<T>>;
  static constexpr int kSize = kSlotSize<T>;
  using Slots = Pack<std::remove_const_t<T>, kSize>;

  VECACT_INLINE bool is_in_whole_slots(int margin, int length) const {
    return kForm == kAlongRows && skew_of<kSize>(first) == 0 && before >= margin &&
           left >= length + margin;
  }

  VECACT_INLINE T* at(int t) const { return first + (kForm == kAlongRows ? t : t * step); }

  /// With kReach samples to each side. Outside the signal they are its ends, or else 0.
  template <int kReach, int kCount>
  VECACT_INLINE void read(P (&samples)[kCount], bool repeats_ends) const {
    constexpr int kLength = kCount - 2 * kReach;
    constexpr int kMargin = round_up(kReach, kSize);
    if (is_in_whole_slots(kMargin, kLength)) {
#pragma unroll
      for (int t = -kMargin; t < kLength + kMargin; t += kSize) {
        const Slots slot = Slots::load(at(t), WholeSlot{});
#pragma unroll
        for (int i = 0; i < kSize; ++i) {
          if (const int k = t + i + kReach; k >= 0 && k < kCount) samples[k] = slot[i].value;
        }
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) samples[k] = sample(k - kReach, repeats_ends);
  }

  VECACT_INLINE P sample(int t, bool repeats_ends) const {
    const int nearest = ::min(::max(t, -before), left - 1);
    const P value = Signal<std::remove_const_t<T>>::load(at(nearest)).value;
    return repeats_ends || nearest == t ? value : 0;
  }

  template <int kLength>
  VECACT_INLINE void write(const P* values) const {
    if (is_in_whole_slots(0, kLength)) {
#pragma unroll
      for (int t = 0; t < kLength; t += kSize)
        Slots::of([&](int i) { return Lanes<P>(values[t + i]); }).store(at(t), WholeSlot{});
      return;
    }
#pragma unroll
    for (int t = 0; t < kLength; ++t) {
      if (t < left) Signal<T>::store(Lanes<P>(values[t]), at(t));
    }
  }

  T* first;
  std::int64_t step;
  int before;
  int left;
};

template <class P>
struct ThroughSnake {
  static constexpr int kLength = 8;
  static constexpr int kRunsForALane = 8;
  static constexpr int kBlocksPerProcessor = sizeof(P) == 8 ? 2 : 4;

  explicit ThroughSnake(const Filters& /*filters*/) {}
  VECACT_INLINE ThroughSnake loaded() const { return *this; }

  template <class In, class Out>
  VECACT_INLINE void operator()(const In& of_x, const In& of_dy, const Out& of_dx,
                                const BackwardConstants<P>& channel, GradientSums<P>& sums) const {
    using V = Lanes<P>;
    P x[kLength];
    P d[kLength];
    of_x.template read<0>(x, true);
    of_dy.template read<0>(d, false);
    GradientTerms<P> terms;
#pragma unroll
    for (int t = 0; t < kLength; ++t) d[t] = terms.add(V(x[t]), V(d[t]), channel).value;
    of_dx.template write<kLength>(d);
    terms.add_to(sums);
  }
};

/// Where the forward pass repeats a signal's end outwards, that end collects what arrives outside.
template <class P>
class ThroughFilters {
 public:
  static constexpr int kLength = sizeof(P) == 8 ? 8 : 16;
  static constexpr int kRunsForALane = 4;
  static constexpr int kBlocksPerProcessor = sizeof(P) == 8 ? 1 : 2;

  explicit ThroughFilters(const Filters& filters)
      : source_(filters), filter_(source_.on_host), transpose_(filter_) {}

  VECACT_INLINE ThroughFilters loaded() const {
    ThroughFilters pass = *this;
    pass.filter_ = source_.load();
    pass.transpose_ = pass.filter_.transposed();
    return pass;
  }

  template <class In, class Out>
  VECACT_INLINE void operator()(const In& of_x, const In& of_dy, const Out& of_dx,
                                const BackwardConstants<P>& channel, GradientSums<P>& sums) const {
    P x[kSamples];
    P dy[kSamples];
    of_x.template read<kFilterReach>(x, true);
    of_dy.template read<kFilterReach>(dy, false);
    const bool is_first = of_x.before == 0;
    const bool is_last = of_x.left <= kLength;
    const int end = of_x.left + kPairLead;  // The pair whose early sample is the signal's last.

    Pairs du;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) du.set(i, transpose_.upsample(window(dy + i)));
    if (is_first) du.gather_at_start();
    if (end < kPairs) du.gather_at(end, past_the_end(of_dy));

    // The next run counts the pairs that the two share.
    GradientTerms<P> early;
    GradientTerms<P> late;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      const auto u = filter_.upsample(window(x + i));
      const bool counts = i < kLength || is_last;
      du.set(i, {early.add(u.early, du[i].early, channel, counts),
                 late.add(u.late, du[i].late, channel, counts)});
    }
    early.add_to(sums);
    late.add_to(sums);

    P dx[kLength];
#pragma unroll
    for (int t = 0; t < kLength; ++t) dx[t] = downsample(du, t);
    if (is_first) dx[0] += downsample(du, -3) + downsample(du, -2) + downsample(du, -1);
    if (is_last) {
      dx[kLength - 1] +=
          downsample(du, kLength + 2) + downsample(du, kLength + 1) + downsample(du, kLength);
#pragma unroll
      for (int t = kLength - 1; t > 0; --t) dx[t - 1] += t >= of_x.left ? dx[t] : 0;
    }
    of_dx.template write<kLength>(dx);
  }

 private:
  using V = Lanes<P>;
  static constexpr int kPairs = kLength + kFilterReach;
  static constexpr int kSamples = kLength + 2 * kFilterReach;

  /// Pair 0 is the first under the run's first output.
  struct Pairs {
    VECACT_INLINE detail::SamplePair<V> operator[](int i) const {
      if (i < 0 || i >= kPairs) return {V(0), V(0)};
      return {V(early[i]), V(late[i])};
    }
    VECACT_INLINE void set(int i, const detail::SamplePair<V>& pair) {
      early[i] = pair.early.value;
      late[i] = pair.late.value;
    }

    VECACT_INLINE void gather_at_start() {
      late[2] += early[0] + late[0] + early[1] + late[1] + early[2];
      early[0] = late[0] = early[1] = late[1] = early[2] = 0;
    }

    VECACT_INLINE void gather_at(int end, P outside) {
#pragma unroll
      for (int i = kPairLead + 1; i < kPairs; ++i) {
        early[i] = i > end ? 0 : i == end ? early[i] + outside : early[i];
        late[i] = i >= end ? 0 : late[i];
      }
    }

    P early[kPairs];
    P late[kPairs];
  };

  static VECACT_INLINE auto window(const P* samples) {
    return [=](int k) { return V(samples[k]); };
  }

  /// The sum of dy's upsampled samples beyond the signal, some of which are outside the run.
  template <class In>
  VECACT_INLINE P past_the_end(const In& of_dy) const {
    P last[8] = {};
#pragma unroll
    for (int i = 0; i < 3; ++i) last[i] = of_dy.sample(of_dy.left - 3 + i, false);
    const auto pair = [&](int i) { return transpose_.upsample(window(last + i)); };
    return (pair(2).late + pair(2).early + pair(1).late + pair(1).early + pair(0).late).value;
  }

  VECACT_INLINE P downsample(const Pairs& du, int t) const {
    V sum = transpose_.start_sum(du[t]);
#pragma unroll
    for (int k = 1; k <= kFilterReach; ++k) sum = transpose_.add_pair(k, du[t + k], sum);
    return sum.value;
  }

  FilterSource<P> source_;
  AntialiasFilter<P> filter_;
  AntialiasFilter<P> transpose_;
};

}  // namespace vecact::cuda
