// Sums down the columns of a panel, with the very bits that "fold.h" gives along a row.
#pragma once

#include "cpu/loops/fold.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Room for kCapacity running totals. Only the first `count` are started, since a narrow panel
/// would spend most of its time on the rest.
template <class Total, std::int64_t kCapacity>
class Totals {
 public:
  explicit Totals(std::int64_t count) { std::uninitialized_fill_n(items_, count, Total()); }
  [[nodiscard]] Total* data() { return items_; }

 private:
  union {
    Total items_[std::size_t{kCapacity}];  // NOLINT(modernize-avoid-c-arrays)
  };
};

/// terms.add(tile, sums) adds a tile's terms to kSums vectors. If there are several,
/// terms.open(sums) comes before the first.
///
/// What a lane adds up along a row is here a *strand*: the rows that are a period apart. Taken in
/// the order of their reversed bits, strands meet as a row's halves do, and a short stack of
/// partial sums in L1 is all that waits.
template <class Lane, std::int64_t kWidth, std::int64_t kSums = 1>
class ColumnSums {
 public:
  using Total = SumOf<Lane>;

  explicit ColumnSums(std::int64_t width) : width_(width) {}

  /// Adds rows [row, end) to kSums dense rows of totals, as fold_stretch would.
  template <class Terms>
  HWY_NOINLINE void fold(const Terms& terms, std::int64_t row, std::int64_t end, Total* totals) {
    const std::int64_t whole_end = end - (end - row) % kStep;
    while (row < end) {
      const bool is_tail = row == whole_end;
      const std::int64_t block_end =
          is_tail ? end : std::min(row + Adding<Lane>::kStepsPerBlock * kStep, whole_end);
      const Lane* sums = of_block(terms, row, block_end, is_tail ? kLanes : kStep);
      for (std::int64_t s = 0; s < kSums; ++s) {
        for (std::int64_t i = 0; i < width_; ++i) totals[s * width_ + i].add(sums[s * kWidth + i]);
      }
      row = block_end;
    }
  }

  /// The period is a power of two, up to a step. The result lasts until the next call.
  template <class Terms>
  HWY_NOINLINE const Lane* of_block(const Terms& given, std::int64_t row, std::int64_t end,
                                    std::int64_t period) {
    const Terms terms = given;
    while (period >= 2 * (end - row)) period /= 2;  // Empty strands change nothing.
    Lane* top = stack_;
    for (std::int64_t index = 0, offset = 0; index < period; ++index) {
      const int joins = __builtin_ctzll(~static_cast<std::uint64_t>(index));
      const std::int64_t next = offset ^ (period - (period >> (joins + 1)));
      const Strand strand = {row + offset, end, period, joins, top};
      const std::int64_t to_next = index + 1 < period ? next - offset : end - row - offset;
      std::int64_t col = 0;
      for (; col + kStep <= width_; col += kStep) {
        add(terms, Tile<Lane, kInterleave>{0, col}, strand, to_next);
      }
      for (; col < width_; col += kLanes) {
        add(terms, edge_at<Lane>(0, col, width_), strand, to_next);
      }
      top += (1 - joins) * kSums * kWidth;
      offset = next;
    }
    return stack_;
  }

 private:
  static constexpr std::int64_t kLanes = Lanes<Lane>::kLanes;
  static constexpr std::int64_t kStep = kInterleave * kLanes;
  static constexpr std::int64_t kDepth = hwy::CeilLog2(std::uint64_t{kStep});

  struct Strand {
    std::int64_t row;
    std::int64_t end;
    std::int64_t period;
    int joins;  // The partial sums that it takes off the stack.
    Lane* top;
  };

  template <class Terms, class Tile>
  static HWY_INLINE void add(const Terms& terms, Tile tile, const Strand& strand,
                             std::int64_t to_next) {
    using V = typename Tile::Vector;
    const typename V::Tag tag;
    V sums[std::size_t{kSums}];  // NOLINT(modernize-avoid-c-arrays): std::array lacks the target.
    for (V& each : sums) each = V(Adding<Lane>::kNeutral);
    if constexpr (kSums > 1) {
      if (strand.row < strand.end) terms.open(sums);
    }
    for (tile.row = strand.row; tile.row < strand.end; tile.row += strand.period) {
      terms.prefetch_below(tile, to_next);  // A core would not guess this order.
      terms.add(tile, sums);
    }
    Lane* at = strand.top + tile.col;
    for (int i = 0; i < strand.joins; ++i) {
      at -= kSums * kWidth;
      for (std::int64_t s = 0; s < kSums; ++s) {
        for (std::size_t k = 0; k < Tile::kSize; ++k) {
          const auto earlier = hn::Load(tag, at + s * kWidth + k * V::kPartLanes);
          sums[s].part[k] = hn::Add(earlier, sums[s].part[k]);
        }
      }
    }
    for (std::int64_t s = 0; s < kSums; ++s) {
      for (std::size_t k = 0; k < Tile::kSize; ++k) {
        hn::Store(sums[s].part[k], tag, at + s * kWidth + k * V::kPartLanes);
      }
    }
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
  alignas(kCacheLine) Lane stack_[std::size_t{kDepth * kSums * kWidth}];
  std::int64_t width_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
