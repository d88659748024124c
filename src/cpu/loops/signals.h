// The signals that anti-aliased Snake filters, as registers in the order of time.
#pragma once

#include "cpu/loops/sinks.h"
#include "cpu/loops/sources.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// The last kCount lanes of `before`, and then the first lanes of `after`.
template <std::size_t kCount, class R>
HWY_INLINE R shift_in([[maybe_unused]] R before, R after) {
  [[maybe_unused]] constexpr int kDropped = sizeof(R) - kCount * sizeof(hn::TFromV<R>);
  [[maybe_unused]] const hn::DFromV<R> tag;
  if constexpr (kCount == 0) {
    return after;
  } else {
#if HWY_TARGET == HWY_AVX3
    const WordTag words;
    return hn::BitCast(tag, hn::Vec<WordTag>{_mm512_maskz_alignr_epi32(
                                single::kEveryLane<float>, hn::BitCast(words, after).raw,
                                hn::BitCast(words, before).raw, kDropped / 4)});
#elif HWY_TARGET == HWY_AVX2
    // Bytes move only within each half of a register.
    const R middle = hn::ConcatLowerUpper(tag, after, before);
    if constexpr (kDropped == 16) {
      return middle;
    } else if constexpr (kDropped > 16) {
      return hn::CombineShiftRightBytes<kDropped - 16>(tag, after, middle);
    } else {
      return hn::CombineShiftRightBytes<kDropped>(tag, middle, before);
    }
#elif HWY_TARGET != HWY_SCALAR
    return hn::CombineShiftRightBytes<kDropped>(tag, after, before);
#endif
  }
}

/// A downsampler writes the outputs [begin, end). Its first pair completes the output `first`.
struct Outputs {
  std::int64_t first;
  std::int64_t begin;
  std::int64_t end;
};

/// Along a row, a register holds neighbouring times of one signal. Down columns, it holds one time
/// of `width` neighbouring signals. Positions are as AntialiasArgs describes them.
template <class T, AntialiasForm kForm>
class Signals {
 public:
  using Element = T;
  using P = Parameter<T>;
  using R = Register<P>;
  static constexpr bool kIsRow = kForm == kAlongRows;
  static constexpr std::size_t kLanes = Lanes<P>::kLanes;
  static constexpr std::int64_t kTimesPerRegister = kIsRow ? kLanes : 1;

  /// x and y start at position 0 of the first signal. `state` is its first entry, or null.
  HWY_INLINE Signals(const AntialiasArgs& args, Input x, Output y, P* state, std::size_t width)
      : x_(static_cast<const Stored<T>*>(x.data)),
        y_(static_cast<Stored<T>*>(y.data)),
        x_stride_(x.stride),
        y_stride_(y.stride),
        state_(state),
        state_stride_(args.channels),
        samples_(args.samples),
        width_(width) {
    if (state == nullptr) return;
    const P seen = state[kHistory * state_stride_];
    first_ = seen >= 0 && seen < kHistory ? -static_cast<std::int64_t>(seen) : -kHistory;
  }

  /// The position of the first sample that is known.
  [[nodiscard]] HWY_INLINE std::int64_t first() const { return first_; }

  /// Whether load_inner and store_inner may be used at all. Only AVX-512 masks an access cheaply.
  [[nodiscard]] HWY_INLINE bool is_wide_enough() const {
    return kIsRow || kMasks || width_ == kLanes;
  }

  /// The signals' values from an array with one for each channel.
  template <class S>
  [[nodiscard]] HWY_INLINE R of_channels(const S* values) const {
    if constexpr (kIsRow) return widen<P>(hn::Set(TagOf<S, P>(), *values));
    return load_some<P>(values, width_);
  }

  /// A row of the state.
  [[nodiscard]] HWY_INLINE R saved(std::int64_t row) const {
    return of_channels(state_ + row * state_stride_);
  }

  /// The samples at one position, or at the nearest that exists.
  [[nodiscard]] HWY_INLINE R at(std::int64_t position) const {
    position =
        std::max(std::min(position, samples_ - 1), first_ == 0 && samples_ == 0 ? -1 : first_);
    if (position < 0) return saved(position + kHistory);
    return of_channels(x_ + position * x_step());
  }

  /// The registers from a position on, which lie within x.
  template <std::size_t kCount>
  [[nodiscard]] HWY_INLINE Lanes<P, kCount> load_inner(std::int64_t position) const {
    const TagOf<Stored<T>, P> tag;
    Lanes<P, kCount> values;
    for (R& part : values.part) {
      const Stored<T>* from = x_ + position * x_step();
      part = widen<P>(kMasks ? hn::LoadN(tag, from, width_) : hn::LoadU(tag, from));
      position += kTimesPerRegister;
    }
    return values;
  }

  /// One register anywhere, from a position that is a multiple of kTimesPerRegister.
  [[nodiscard]] HWY_INLINE R load(std::int64_t position) const {
    if (kTimesPerRegister == 1 || position >= samples_ || (position < 0 && first_ == 0)) {
      return at(position);
    }
    const typename Lanes<P>::Tag tag;
    if (position < 0) {
      alignas(kCacheLine) P history[kLanes];  // NOLINT(modernize-avoid-c-arrays)
      for (std::int64_t i = 0; i < kTimesPerRegister; ++i) {
        history[i] = state_[(std::max(position + i, first_) + kHistory) * state_stride_];
      }
      return hn::Load(tag, history);
    }
    if (position + kTimesPerRegister <= samples_) return load_inner<1>(position).part[0];
    const auto count = static_cast<std::size_t>(samples_ - position);
    return hn::IfThenElse(hn::FirstN(tag, count), load_some<P>(x_ + position, count), at(samples_));
  }

  template <std::size_t kCount>
  HWY_INLINE void store_inner(const Lanes<P, kCount>& values, std::int64_t output) const {
    constexpr bool kInPairs = kIsRow && kIsPairable<T> && kCount % 2 == 0;
    const TagOf<Stored<T>, P> tag;
    for (std::size_t k = 0; k < kCount; k += kInPairs ? 2 : 1) {
      Stored<T>* to = y_ + (output + static_cast<std::int64_t>(k) * kTimesPerRegister) * y_step();
      if constexpr (kInPairs) {
        const auto both = narrow_to_bf16_in_order(values.part[k], values.part[k + 1]);
        hn::StoreU(hn::BitCast(hn::ScalableTag<Stored<T>>(), both), hn::ScalableTag<Stored<T>>(),
                   to);
      } else if constexpr (kMasks) {
        hn::StoreN(narrow<Stored<T>>(values.part[k]), tag, to, width_);
      } else {
        hn::StoreU(narrow<Stored<T>>(values.part[k]), tag, to);
      }
    }
  }

  /// Writes those of the outputs from `output` on that are in [begin, end).
  template <std::size_t kCount>
  HWY_INLINE void store(const Lanes<P, kCount>& values, std::int64_t output, std::int64_t begin,
                        std::int64_t end) const {
    for (const R& part : values.part) {
      store_register(part, output, begin, end);
      output += kTimesPerRegister;
    }
  }

  /// Columns stride past what a core's own prefetcher follows, so this asks for their neighbours.
  HWY_INLINE void prefetch([[maybe_unused]] std::int64_t position) const {
    if constexpr (!kIsRow) {
      prefetch_ahead<1>(x_,
                        static_cast<std::size_t>(position * x_stride_) * sizeof(T) + kCacheLine);
      prefetch_ahead<1>(y_,
                        static_cast<std::size_t>(position * y_stride_) * sizeof(T) + kCacheLine);
    }
  }

  /// Records the end of x in the state, or clears that after a flush. Nothing may be read later.
  HWY_INLINE void update_state() const {
    if (state_ == nullptr) return;
    const typename Lanes<P>::Tag tag;
    for (std::int64_t i = 0; i < kHistory; ++i) {
      save(samples_ == 0 ? hn::Zero(tag) : at(samples_ - kHistory + i), i);
    }
    save(hn::Set(tag, static_cast<P>(samples_ == 0 ? 0 : std::min(samples_ - first_, kHistory))),
         kHistory);
  }

  /// Fills the state with a signal's last samples.
  HWY_INLINE void replace_state(const R* last) const {
    for (std::int64_t i = 0; i < kHistory; ++i) save(last[i], i);
    save(hn::Set(typename Lanes<P>::Tag(), P{kHistory}), kHistory);
  }

 private:
  static constexpr std::int64_t kHistory = AntialiasArgs::kHistory;
  static constexpr bool kMasks = !kIsRow && HWY_TARGET == HWY_AVX3;

  [[nodiscard]] HWY_INLINE std::int64_t x_step() const { return kIsRow ? 1 : x_stride_; }
  [[nodiscard]] HWY_INLINE std::int64_t y_step() const { return kIsRow ? 1 : y_stride_; }

  HWY_INLINE void store_register(R values, std::int64_t output, std::int64_t begin,
                                 std::int64_t end) const {
    begin = std::max(begin, output);
    const std::int64_t count = std::min(end, output + kTimesPerRegister) - begin;
    if (count <= 0) return;
    if (kTimesPerRegister > 1 && begin != output) {
      values = hn::SlideDownLanes(typename Lanes<P>::Tag(), values,
                                  static_cast<std::size_t>(begin - output));
    }
    store_some(values, y_ + begin * y_step(), kIsRow ? static_cast<std::size_t>(count) : width_);
  }

  HWY_INLINE void save(R values, std::int64_t row) const {
    P* to = state_ + row * state_stride_;
    if constexpr (kIsRow) {
      *to = hn::GetLane(values);
    } else {
      store_some(values, to, width_);
    }
  }

  const Stored<T>* x_;
  Stored<T>* y_;
  std::int64_t x_stride_;
  std::int64_t y_stride_;
  P* state_;
  std::int64_t state_stride_;
  std::int64_t samples_;
  std::int64_t first_ = 0;
  std::size_t width_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
