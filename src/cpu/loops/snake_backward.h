// The backward pass of Snake, and of anti-aliased Snake, over a stretch of one channel's time.
#pragma once

#include "cpu/loops/tile.h"
#include "cpu/simd/elements.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Its pointers are at its first sample. dx may be dy.
template <class T>
struct Stretch {
  const T* x;
  const T* dy;
  T* dx;
  std::int64_t length;
  std::int64_t before;  // The signal's samples on either side.
  std::int64_t after;
};

template <class P>
struct BackwardChannel : BackwardConstants<P> {
  SumOf<P> of_x_w;
  SumOf<P> of_s_squared;
};

template <class T>
class ThroughSnake {
 public:
  using P = Parameter<T>;
  /// The longest stretch, and the samples that it reads on either side.
  static constexpr std::int64_t kLength = 256;
  static constexpr std::int64_t kReach = 0;

  ThroughSnake() = default;
  explicit ThroughSnake(const BackwardArgs& /*args*/) {}

  HWY_NOINLINE void operator()(const Stretch<T>& given, BackwardChannel<P>& channel) const {
    const Stretch<T> stretch = given;
    const Constants constants = {Lanes<P>(channel.frequency), Lanes<P>(channel.period),
                                 Lanes<P>(channel.steepness)};
    for (std::int64_t t = 0; t < stretch.length;) {
      const std::int64_t end = std::min(t + kStepsPerBlock * kStep, stretch.length);
      Terms<kParts> block = {Lanes<P, kParts>(0), Lanes<P, kParts>(0)};
      for (; t + kStep <= end; t += kStep) whole_step(stretch, t, constants, block);
      Terms<1> sums = {Lanes<P>::of(hn::Add(block.x_w.part[0], block.x_w.part[1])),
                       Lanes<P>::of(hn::Add(block.s_squared.part[0], block.s_squared.part[1]))};
      for (; t < end; t += kLanes) partial_step(stretch, t, constants, sums);
      channel.of_x_w.add(sum_by_halves(sums.x_w.part[0]));
      channel.of_s_squared.add(sum_by_halves(sums.s_squared.part[0]));
    }
  }

 private:
  static constexpr std::size_t kParts = 2;
  static constexpr std::int64_t kLanes = Lanes<P>::kLanes;
  static constexpr std::int64_t kStep = Lanes<P, kParts>::kLanes;
  static constexpr std::int64_t kStepsPerBlock = 8;  // Then a wider sum takes over.

  struct Constants {
    Lanes<P> frequency;
    Lanes<P> period;
    Lanes<P> steepness;
  };

  template <std::size_t kCount>
  struct Terms {
    Lanes<P, kCount> x_w;
    Lanes<P, kCount> s_squared;
  };

  /// Returns dx.
  template <std::size_t kCount, class V = Lanes<P, kCount>>
  static HWY_INLINE V add_terms(V x, V dy, const Constants& constants, Terms<kCount>& sums) {
    const auto [s, w] = detail::snake_slopes(x, V::of(constants.frequency.part[0]),
                                             V::of(constants.period.part[0]));
    sums.x_w = mul_add(dy * w, x, sums.x_w);
    sums.s_squared = mul_add(dy * s, s, sums.s_squared);
    return dy * mul_add(w, V::of(constants.steepness.part[0]), V(1));
  }

  static HWY_INLINE void whole_step(const Stretch<T>& stretch, std::int64_t t,
                                    const Constants& constants, Terms<kParts>& sums) {
    const TagOf<Stored<T>, P> tag;
    Lanes<P, kParts> x;
    Lanes<P, kParts> dy;
    for (std::size_t k = 0; k < kParts; ++k) {
      x.part[k] = widen<P>(hn::LoadU(tag, as_stored(stretch.x + t) + k * kLanes));
      dy.part[k] = widen<P>(hn::LoadU(tag, as_stored(stretch.dy + t) + k * kLanes));
    }
    const auto dx = add_terms(x, dy, constants, sums);
    for (std::size_t k = 0; k < kParts; ++k)
      hn::StoreU(narrow<Stored<T>>(dx.part[k]), tag, as_stored(stretch.dx + t) + k * kLanes);
  }

  static HWY_INLINE void partial_step(const Stretch<T>& stretch, std::int64_t t,
                                      const Constants& constants, Terms<1>& sums) {
    const std::size_t count = edge_at<P>(0, t, stretch.length).used_lanes;
    const auto used = hn::FirstN(hn::ScalableTag<P>(), count);
    const auto x = load_some<P>(as_stored(stretch.x + t), count);
    const auto dy = hn::IfThenElseZero(used, load_some<P>(as_stored(stretch.dy + t), count));
    const auto dx = add_terms(Lanes<P>::of(x), Lanes<P>::of(dy), constants, sums);
    store_some(dx.part[0], as_stored(stretch.dx + t), count);
  }
};

/// Here dy is upsampled with the taps of the
/// way down, and the result of Snake's backward pass is downsampled with those of the way up. Where
/// the forward pass repeats a signal's end outwards, that end collects what arrives outside.
template <class T>
class ThroughFilters {
 public:
  using P = Parameter<T>;
  static constexpr std::int64_t kLength = 240;
  static constexpr std::int64_t kReach = detail::kFilterReach;

  HWY_INLINE explicit ThroughFilters(const BackwardArgs& args)
      : filter_(args.up, args.down), transpose_(filter_.transposed()) {}

  HWY_NOINLINE void operator()(const Stretch<T>& stretch, BackwardChannel<P>& channel) const {
    const std::int64_t length = stretch.length;
    const std::int64_t pairs = (length + kLanes - 1) / kLanes * kLanes + kMargin;
    Line samples;
    Pairs u;
    Pairs du;
    read(stretch, stretch.x, true, pairs, samples.data());
    upsample(filter_, samples.data(), pairs, u);
    read(stretch, stretch.dy, false, pairs, samples.data());
    upsample(transpose_, samples.data(), pairs, du);
    if (stretch.before == 0) gather(du, kReach, -1);
    if (stretch.after <= detail::kPairLead)
      gather(du, 2 * (length + stretch.after) + kReach - 1, 1);

    // The next stretch counts the pairs that the two share.
    const std::int64_t own = stretch.after == 0 ? pairs : length;
    BackwardChannel<P> uncounted = channel;
    for (const std::int64_t half : {0, 1}) {
      const P* x = u.half(half);
      P* dy = du.half(half);
      ThroughSnake<P>()({x, dy, dy, own, 0, 0}, channel);
      ThroughSnake<P>()({x + own, dy + own, dy + own, pairs - own, 0, 0}, uncounted);
    }

    P* dx = samples.data();
    downsample(du, stretch.before == 0 ? -kMargin : 0, pairs, dx);
    if (stretch.before == 0) dx[0] += dx[-3] + dx[-2] + dx[-1];
    if (stretch.after == 0) dx[length - 1] += dx[length + 2] + dx[length + 1] + dx[length];
    for (std::int64_t t = 0; t < length; t += kLanes) {
      store_some(hn::Load(Tag(), dx + t), as_stored(stretch.dx + t),
                 edge_at<P>(0, t, length).used_lanes);
    }
  }

 private:
  using V = Lanes<P>;
  using Tag = typename V::Tag;
  using Filter = detail::AntialiasFilter<P>;
  static constexpr std::int64_t kLanes = V::kLanes;
  static constexpr std::int64_t kMargin = 16;  // Whole registers, and more than any reach.

  struct Line {
    HWY_INLINE P* data() { return room + kMargin; }
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) P room[kLength + 3 * kMargin];
  };

  /// Pair 0 is the first under the stretch's first output. Samples alternate between the halves.
  struct Pairs {
    HWY_INLINE P* half(std::int64_t index) { return (index == 0 ? early : late).data(); }
    HWY_INLINE P& sample(std::int64_t index) { return half(index % 2)[index / 2]; }
    Line early;
    Line late;
  };

  struct Window {
    HWY_INLINE V operator()(int k) const { return V::of(hn::LoadU(Tag(), first + k)); }
    const P* first;
  };

  /// From kReach samples before the stretch on. Outside the signal they are its ends, or else 0.
  static HWY_INLINE void read(const Stretch<T>& stretch, const T* from, bool repeats_ends,
                              std::int64_t pairs, P* to) {
    const std::int64_t first = -std::min(stretch.before, kReach);
    const std::int64_t end = stretch.length + std::min(stretch.after, kReach);
    to += kReach;
    for (std::int64_t t = first; t < end; t += kLanes) {
      hn::StoreU(load_some<P>(as_stored(from + t), edge_at<P>(0, t, end).used_lanes), Tag(),
                 to + t);
    }
    for (std::int64_t t = -kReach; t < first; ++t) to[t] = repeats_ends ? to[first] : 0;
    const auto last = hn::Set(Tag(), repeats_ends ? to[end - 1] : 0);
    for (std::int64_t t = end; t < pairs; t += kLanes) hn::StoreU(last, Tag(), to + t);
  }

  static HWY_INLINE void upsample(const Filter filter, const P* samples, std::int64_t pairs,
                                  Pairs& result) {
    for (std::int64_t i = 0; i < pairs; i += kLanes) {
      const auto pair = filter.upsample(Window{samples + i});
      hn::Store(pair.early.part[0], Tag(), result.half(0) + i);
      hn::Store(pair.late.part[0], Tag(), result.half(1) + i);
    }
  }

  /// Moves what lies beyond one end of the upsampled signal to that end.
  static HWY_INLINE void gather(Pairs& du, std::int64_t end, std::int64_t outwards) {
    P sum = 0;
    for (std::int64_t i = kReach; i > 0; --i) {
      sum += du.sample(end + outwards * i);
      du.sample(end + outwards * i) = 0;
    }
    du.sample(end) += sum;
  }

  HWY_INLINE void downsample(Pairs& du, std::int64_t first, std::int64_t pairs, P* dx) const {
    const Filter filter = transpose_;
    for (std::int64_t i = 0; i < kMargin; i += kLanes) {
      for (P* half : {du.half(0), du.half(1)}) {
        hn::Store(hn::Zero(Tag()), Tag(), half - kMargin + i);
        hn::Store(hn::Zero(Tag()), Tag(), half + pairs + i);
      }
    }
    for (std::int64_t t = first; t < pairs; t += kLanes) {
      const Window early = {du.half(0) + t};
      const Window late = {du.half(1) + t};
      V sum = filter.start_sum(detail::SamplePair<V>{early(0), late(0)});
      for (int k = 1; k < detail::kFilterWindow; ++k)
        sum = filter.add_pair(k, detail::SamplePair<V>{early(k), late(k)}, sum);
      hn::Store(sum.part[0], Tag(), dx + t);
    }
  }

  Filter filter_;
  Filter transpose_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
