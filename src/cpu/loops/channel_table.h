// Snake's parameters for a run of channels, laid out as a loop wants to load them.
#pragma once

#include "cpu/kernels/folded_snake.h"
#include "cpu/loops/sources.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// 16 KB of stack, which stay in the L1 cache.
template <class P>
class ChannelTable {
 public:
  /// If is_folded(), the first two are the frequency and the gain.
  enum Column { kA, kG, kScale, kShift };

  /// The entries start `skew` lanes after an aligned address.
  explicit ChannelTable(const ChannelArgs& args, std::size_t skew = 0)
      : first_(storage_ + skew % V::kLanes),
        is_affine_(args.scale != nullptr || args.shift != nullptr) {}

  /// The entries that each column has room for.
  [[nodiscard]] HWY_INLINE std::int64_t capacity() const {
    return is_affine_ ? kEntries / 4 : kEntries / 2;
  }

  HWY_NOINLINE void load(const ChannelArgs& args, std::int64_t first, std::int64_t count) {
    const P* a = static_cast<const P*>(args.a) + first;
    const P* g = static_cast<const P*>(args.g) + first;
    is_folded_ = fold(a, g, count);
    if (!is_folded_) {
      std::copy_n(a, count, at(kA));
      std::copy_n(g, count, at(kG));
    }
    if (is_affine_) {
      load_optional(kScale, args.scale, first, count);
      load_optional(kShift, args.shift, first, count);
    }
  }

  /// Adds channels that leave x as it is.
  void pad(std::int64_t count, std::int64_t total) {
    for (int column = 0; column < columns(); ++column) {
      std::fill(at(column) + count, at(column) + total, neutral(column));
    }
  }

  /// Repeats the first `count` entries until there are `total`.
  void repeat(std::int64_t count, std::int64_t total) {
    for (int column = 0; column < columns(); ++column) {
      for (std::int64_t filled = count; filled < total; filled *= 2) {
        std::copy_n(at(column), std::min(filled, total - filled), at(column) + filled);
      }
    }
  }

  static constexpr std::int64_t kMostStretch = 32;

  /// Puts `times` of each of the first `count` entries in its place.
  HWY_NOINLINE void stretch(std::int64_t count, std::int64_t times) {
    const typename V::Tag tag;
    const hn::RebindToSigned<decltype(tag)> index;
    using Index = hn::TFromD<decltype(index)>;
    Index source[kMostStretch + kLanes];  // NOLINT(modernize-avoid-c-arrays)
    for (std::int64_t i = 0; i < times + kLanes; ++i) {
      source[i] = i < times ? 0 : source[i - times] + 1;
    }
    const std::int64_t last = (count * times - 1) / kLanes * kLanes;
    const std::int64_t whole = kLanes / times;
    const std::int64_t rest = kLanes % times;
    std::int64_t from = last / times;
    std::int64_t phase = last % times;
    P* const entries = first_;
    const std::int64_t pitch = capacity();
    const std::int64_t end = columns() * pitch;
    // Backwards, so that nothing is overwritten before it is read.
    for (std::int64_t to = last; to >= 0; to -= kLanes) {
      const auto lanes = hn::IndicesFromVec(tag, hn::LoadU(index, source + phase));
      for (P* column = entries; column != entries + end; column += pitch) {
        hn::StoreU(hn::TableLookupLanes(hn::LoadU(tag, column + from), lanes), tag, column + to);
      }
      const bool borrows = phase < rest;
      phase += (borrows ? times : 0) - rest;
      from -= whole + (borrows ? 1 : 0);
    }
  }

  /// Repeats each of several blocks over its own BlockValue::pitch entries.
  HWY_NOINLINE void spread(std::int64_t blocks, std::int64_t block) {
    const std::int64_t pitch = BlockValue<P>::pitch(block);
    const typename V::Tag tag;
    const hn::RebindToSigned<decltype(tag)> index;
    const auto mask = hn::Set(index, static_cast<hn::TFromD<decltype(index)>>(block - 1));
    const auto wrap = hn::IndicesFromVec(tag, hn::And(hn::Iota(index, 0), mask));
    for (int column = 0; column < columns(); ++column) {
      // Backwards, so that nothing is overwritten before it is read.
      for (std::int64_t i = blocks - 1; i >= 0; --i) {
        for (std::int64_t lane = pitch - kLanes; lane >= 0; lane -= kLanes) {
          const auto values = hn::LoadU(tag, at(column) + i * block + (lane & (block - 1)));
          hn::StoreU(hn::TableLookupLanes(values, wrap), tag, at(column) + i * pitch + lane);
        }
      }
    }
  }

  /// A column that the table lacks is another one.
  [[nodiscard]] HWY_INLINE P* at(int column) const {
    return first_ + column * capacity() % kEntries;
  }
  [[nodiscard]] HWY_INLINE bool is_folded() const { return is_folded_; }
  [[nodiscard]] HWY_INLINE bool is_affine() const { return is_affine_; }

 private:
  using V = Lanes<P>;
  static constexpr std::int64_t kLanes = V::kLanes;
  static constexpr std::int64_t kEntries = 16384 / sizeof(P);

  static constexpr P neutral(int column) { return column == kA || column == kScale ? P{1} : -P{0}; }

  [[nodiscard]] int columns() const { return is_affine_ ? 4 : 2; }

  /// Returns whether every channel was folded soundly.
  HWY_INLINE bool fold(const P* a, const P* g, std::int64_t count) {
    bool is_sound = true;
    for (std::int64_t c = 0; c < count; c += kLanes) {
      const Edge<P> tile = edge_at<P>(0, c, count);
      const Folded<V> folded(ColumnValue<P>(a).load(tile), ColumnValue<P>(g).load(tile));
      hn::StoreU(folded.frequency.part[0], typename V::Tag(), at(kA) + c);
      hn::StoreU(folded.gain.part[0], typename V::Tag(), at(kG) + c);
      is_sound &= folded.is_all_sound();
    }
    return is_sound;
  }

  HWY_INLINE void load_optional(Column column, const void* values, std::int64_t first,
                                std::int64_t count) {
    for (std::int64_t c = 0; c < count; c += kLanes) {
      V value(neutral(column));
      if (values != nullptr) {
        value = ColumnValue<P>(static_cast<const P*>(values) + first).load(edge_at<P>(0, c, count));
      }
      // A NaN loses its payload, which a narrowing to bf16 could round into another number.
      hn::StoreU(select_nan(value, V(detail::Format<P>::kNan), value).part[0], typename V::Tag(),
                 at(column) + c);
    }
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
  alignas(kCacheLine) P storage_[kEntries + V::kLanes];
  P* first_;
  bool is_affine_;
  bool is_folded_ = false;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
