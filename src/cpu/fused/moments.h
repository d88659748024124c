// The pass that sums d = h * scale - pivot and d^2 over each line, in an order that the line's
// length alone decides.
#pragma once

#include "cpu/fused/sources.h"
#include "cpu/loops/column_sums.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// The most lines that a pass takes.
template <class Lane>
inline constexpr std::int64_t kMostLines = 1024 / sizeof(Lane);

/// A sum of squares starts here, so that it is never subnormal. A pass whose variance would show
/// that is repeated at a larger scale.
template <class Lane>
inline constexpr Lane kLeastSquares = detail::Format<Lane>::kSmallestNormal;

/// h, which on its way goes to `sum` unless that is null.
template <class T>
struct WrittenSum {
  static constexpr bool kTakesPairs = kIsPairable<T>;

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& tile) const {
    const auto unrounded = h.load(tile);
    if (sum.data != nullptr) Sink<T>(sum).store(tile, unrounded);
    const bool is_a_stage = sum.data != nullptr || h.residual.data != nullptr;
    return is_a_stage ? rounded_to<T, Tile>(unrounded) : unrounded;
  }

  UnroundedSum<T> h;
  Output sum;
};

/// Without kCentres, only the squares count.
template <bool kCentres, class T, class Lane = Parameter<T>>
HWY_NOINLINE detail::Moments moments_of_row(const WrittenSum<T>& given, std::int64_t row,
                                            std::int64_t cols, Lane scale, Lane pivot) {
  using Fold = Adding<Lane>;
  using Step = VECACT_TARGET::Step<Lane, WrittenSum<T>>;
  using V = typename Step::Vector;
  constexpr std::int64_t kStep = V::kLanes;
  const WrittenSum<T> h = given;
  typename Fold::Total first;
  typename Fold::Total second;
  std::int64_t col = 0;
  for (const std::int64_t whole_end = cols - cols % kStep; col < whole_end;) {
    const std::int64_t block_end = std::min(col + Fold::kStepsPerBlock * kStep, whole_end);
    V sum(Fold::kNeutral);
    V squares(kLeastSquares<Lane>);
    for (; col < block_end; col += kStep) {
      const V d = mul_sub(h.load(Step{row, col}), V(scale), V(pivot));
      if constexpr (kCentres) sum = sum + d;
      squares = mul_add(d, d, squares);
    }
    if constexpr (kCentres) first.add(across_step<Fold, Step>(sum));
    second.add(across_step<Fold, Step>(squares));
  }
  if (col < cols) {
    const hn::ScalableTag<Lane> tag;
    Lanes<Lane> sum(Fold::kNeutral);
    auto squares = Lanes<Lane>::of(hn::IfThenElseZero(
        hn::FirstN(tag, static_cast<std::size_t>(cols - col)), hn::Set(tag, kLeastSquares<Lane>)));
    for (; col < cols; col += std::int64_t{Lanes<Lane>::kLanes}) {
      const Edge<Lane> edge = edge_at<Lane>(row, col, cols);
      Lanes<Lane> d = mul_sub(h.load(edge), Lanes<Lane>(scale), Lanes<Lane>(pivot));
      d.part[0] =
          hn::IfThenElse(hn::FirstN(tag, edge.used_lanes), d.part[0], hn::Set(tag, Fold::kNeutral));
      sum = sum + d;
      squares = mul_add(d, d, squares);
    }
    if constexpr (kCentres) first.add(Fold::across(sum.part[0]));
    second.add(Fold::across(squares.part[0]));
  }
  return {first.value(), second.value()};
}

template <class T>
struct ColumnDeviations {
  template <class V>
  static HWY_INLINE void open(V* sums) {
    sums[1] = V(kLeastSquares<Parameter<T>>);
  }

  template <class Tile>
  HWY_INLINE void add(const Tile& tile, typename Tile::Vector* sums) const {
    const auto d = mul_sub(h.load(tile), scale.load(tile), pivot.load(tile));
    sums[0] = sums[0] + d;
    sums[1] = mul_add(d, d, sums[1]);
  }

  template <class Tile>
  HWY_INLINE void prefetch_below(const Tile& tile, std::int64_t rows) const {
    h.h.prefetch_below(tile, rows);
  }

  WrittenSum<T> h;
  ColumnValue<Parameter<T>> scale;
  ColumnValue<Parameter<T>> pivot;
};

template <class T, class Lane = Parameter<T>>
HWY_NOINLINE void moments_of_columns(const WrittenSum<T>& h, Shape shape, const Lane* scales,
                                     const Lane* pivots, detail::Moments* moments) {
  Totals<SumOf<Lane>, 2 * kMostLines<Lane>> totals(2 * shape.cols);
  const ColumnDeviations<T> terms = {h, ColumnValue<Lane>(scales), ColumnValue<Lane>(pivots)};
  ColumnSums<Lane, kMostLines<Lane>, 2>(shape.cols).fold(terms, 0, shape.rows, totals.data());
  for (std::int64_t i = 0; i < shape.cols; ++i) {
    moments[i] = {totals.data()[i].value(), totals.data()[shape.cols + i].value()};
  }
}

/// max|h|, or NaN if there is one. Only the rare rows that leave the range need it.
template <class T, class Lane = Parameter<T>>
HWY_NOINLINE double largest_size(const Summed<T>& h, Shape shape) {
  Register<Lane> largest = hn::Zero(hn::ScalableTag<Lane>());
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    for (std::int64_t col = 0; col < shape.cols; col += std::int64_t{Lanes<Lane>::kLanes}) {
      const Edge<Lane> edge = edge_at<Lane>(row, col, shape.cols);
      const auto used = hn::FirstN(hn::ScalableTag<Lane>(), edge.used_lanes);
      largest =
          Maximising<Lane>::combine(largest, hn::IfThenElseZero(used, abs(h.load(edge)).part[0]));
    }
  }
  return Maximising<Lane>::across(largest);
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
