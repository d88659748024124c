// Softmax of rows so short that their values never leave the core between its passes.
#pragma once

#include "cpu/loops/map.h"
#include "cpu/simd/transpose.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Puts -inf in each register's lanes from `first` on.
template <class V>
HWY_INLINE V masked_from(std::size_t first, V x) {
  const typename V::Tag tag;
  const auto lowest = hn::Set(tag, -detail::Format<typename V::Lane>::kInfinity);
  for (auto& each : x.part) each = hn::IfThenElse(hn::FirstN(tag, first), each, lowest);
  return x;
}

/// Gives each lane the top two of its whole register.
template <class V>
HWY_INLINE detail::TopTwo<V> across_lanes(detail::TopTwo<V> top) {
  const typename V::Tag tag;
  for (std::size_t k = 0; k < V::kLanes / V::kPartLanes; ++k) {
    const auto own = top.largest.part[k];
    top.largest.part[k] = hn::MaxOfLanes(tag, own);
    const auto is_winner = hn::SetOnlyFirst(hn::Eq(own, top.largest.part[k]));
    const auto second = top.second.part[k];
    top.second.part[k] = hn::MaxOfLanes(tag, hn::IfThenElse(is_winner, second, own));
  }
  return top;
}

/// kRows rows, each in registers of its own.
template <class Lane, std::size_t kRows>
struct RowsInRegisters {
  using V = Lanes<Lane, kRows>;
  static constexpr std::int64_t kLanes = Lanes<Lane>::kLanes;
  static constexpr std::int64_t kMostTiles = 8;

  [[nodiscard]] HWY_INLINE std::int64_t count() const { return (cols + kLanes - 1) / kLanes; }

  [[nodiscard]] HWY_INLINE Tile<Lane, kRows, Parts::down_a_column, Fill::partial> at(
      std::int64_t i) const {
    return {row, i * kLanes, edge_at<Lane>(row, i * kLanes, cols).used_lanes};
  }

  [[nodiscard]] HWY_INLINE V masked(V x, std::int64_t i) const {
    return masked_from(at(i).used_lanes, x);
  }

  static HWY_INLINE V maximum_of(V x) {
    for (auto& each : x.part) each = hn::MaxOfLanes(typename V::Tag(), each);
    return x;
  }

  static HWY_INLINE detail::TopTwo<V> top_two_of(const detail::TopTwo<V>& top) {
    return across_lanes(top);
  }

  static HWY_INLINE V sum_of(V x) {
    for (auto& each : x.part) each = hn::Set(typename V::Tag(), sum_by_halves(each));
    return x;
  }

  std::int64_t row;
  std::int64_t cols;
};

/// Transposed rows, each in a lane of its own.
template <class Lane>
struct RowsInLanes {
  using V = Lanes<Lane>;
  /// Up to here, transposing costs less than leaving most of a register empty.
  static constexpr std::int64_t kMostTiles = 11;

  [[nodiscard]] HWY_INLINE std::int64_t count() const { return cols; }
  [[nodiscard]] HWY_INLINE Edge<Lane> at(std::int64_t i) const {
    return edge_at<Lane>(i, row, rows);
  }
  static HWY_INLINE V masked(V x, std::int64_t /*i*/) { return x; }
  static HWY_INLINE V maximum_of(V x) { return x; }
  static HWY_INLINE detail::TopTwo<V> top_two_of(const detail::TopTwo<V>& top) { return top; }
  static HWY_INLINE V sum_of(V x) { return x; }

  std::int64_t row;
  std::int64_t rows;
  std::int64_t cols;
};

template <class Lane>
inline constexpr std::int64_t kMostShortCols =
    std::max(RowsInLanes<Lane>::kMostTiles,
             std::int64_t{Lanes<Lane, RowsInRegisters<Lane, 1>::kMostTiles>::kLanes});

template <class T, Tier kTier, bool kIsLog>
class ShortRows {
 public:
  using Lane = Parameter<T>;
  static constexpr std::int64_t kMostTransposed = RowsInLanes<Lane>::kMostTiles;

  static HWY_NOINLINE void run(const Args& args, std::int64_t row, std::int64_t end) {
    const std::int64_t cols = args.shape.cols;
    if (cols <= kMostTransposed) return run_transposed(args, row, end);
    if constexpr (kMostShortCols < Lane >> kMostTransposed) {
      const Source<T> x(args.in[0]);
      const Sink<T> y(args.y);
      for (; row + kInterleave <= end; row += kInterleave) {
        normalise(x, y, RowsInRegisters<Lane, kInterleave>{row, cols});
      }
      for (; row < end; ++row) normalise(x, y, RowsInRegisters<Lane, 1>{row, cols});
    }
  }

 private:
  static constexpr std::int64_t kBatch = 64;

  template <class Rows>
  static HWY_INLINE void normalise(Source<T> x, Sink<T> y, Rows rows) {
    if constexpr (kIsLog) {
      log_softmax(x, y, rows);
    } else {
      softmax(x, y, rows);
    }
  }

  template <class Rows>
  static HWY_INLINE void softmax(Source<T> x, Sink<T> y, Rows rows) {
    using V = typename Rows::V;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    V kept[Rows::kMostTiles];
    V maximum(-detail::Format<Lane>::kInfinity);
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      kept[i] = rows.masked(x.load(rows.at(i)), i);
      maximum = at_least(maximum, kept[i]);
    }
    maximum = detail::off_zero(Rows::maximum_of(maximum));
    V sum(0);
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      kept[i] = detail::exp_of_nonpositive<kTier>(kept[i] - maximum);
      sum = sum + kept[i];
    }
    const V scale = V(1) / Rows::sum_of(sum);
    for (std::int64_t i = 0; i < rows.count(); ++i) y.store(rows.at(i), kept[i] * scale);
  }

  template <class Rows>
  static HWY_INLINE void log_softmax(Source<T> x, Sink<T> y, Rows rows) {
    using V = typename Rows::V;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    V kept[Rows::kMostTiles];
    detail::TopTwo<V> top;
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      kept[i] = rows.masked(x.load(rows.at(i)), i);
      top.add(kept[i]);
    }
    top = Rows::top_two_of(top);
    V sum(0);
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      sum = sum + detail::capped_exp<kTier>(kept[i], top.second);
    }
    const V of_largest = detail::log_softmax_of_largest(top, Rows::sum_of(sum) - V(1));
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      y.store(rows.at(i), detail::BelowLargest()(kept[i], top.largest, of_largest));
    }
  }

  static HWY_NOINLINE void run_transposed(const Args& args, std::int64_t first, std::int64_t end) {
    const std::int64_t cols = args.shape.cols;
    alignas(kCacheLine) std::array<T, kMostTransposed * kBatch> transposed;
    for (; first < end; first += kBatch) {
      const std::int64_t rows = std::min(kBatch, end - first);
      transpose<T>({rows, cols}, args.in[0].from<T>(first, 0), {transposed.data(), kBatch});
      for (std::int64_t row = 0; row < rows; row += std::int64_t{Lanes<Lane>::kLanes}) {
        normalise(Source<T>({transposed.data(), kBatch}), Sink<T>({transposed.data(), kBatch}),
                  RowsInLanes<Lane>{row, rows, cols});
      }
      transpose<T>({cols, rows}, {transposed.data(), kBatch}, args.y.from<T>(first, 0));
    }
  }
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
