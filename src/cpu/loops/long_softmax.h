// The passes of softmax and log_softmax over long rows, and over columns.
//
// A *line* is the row or the column that is normalised. Each segment of a line finds its own scale
// and its sum of exponentials while it is in the cache. The segments are then brought to one scale,
// in double, and a last pass writes the result. A column gets the bits that it would as a row.
#pragma once

#include "cpu/loops/column_sums.h"
#include "cpu/loops/short_softmax.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// One segment of some neighbouring lines.
struct Block {
  std::int64_t row;
  std::int64_t col;
  Shape shape;
};

/// The most columns in a block.
template <class Lane>
inline constexpr std::int64_t kPanelWidth = 1024 / sizeof(Lane);

/// Entries for lines or segments. A NaN may escape the largest, but not the sum.
template <class Lane>
struct Summaries {
  [[nodiscard]] Summaries from(std::int64_t i) const { return {largest + i, second + i, sum + i}; }

  Lane* largest;
  Lane* second;  // Only log_softmax has a use for it.
  Lane* sum;     // Once a line is concluded, what its last pass needs beside the largest.
};

template <class Lane, std::size_t kCount>
struct SummaryRoom {
  [[nodiscard]] Summaries<Lane> get() { return {largest.data(), second.data(), sum.data()}; }

  std::array<Lane, kCount> largest;
  std::array<Lane, kCount> second;
  std::array<Lane, kCount> sum;
};

/// Finds the largest of each column, and if kNeedsSecond the next, a few rows at a time.
template <class T, bool kNeedsSecond>
class ColumnTops {
 public:
  using Lane = Parameter<T>;

  static HWY_NOINLINE void find(Input from, Shape shape, Summaries<Lane> tops) {
    constexpr std::int64_t kRows = 8;
    constexpr std::int64_t kStep = Lanes<Lane, kInterleave>::kLanes;
    const Source<T> x(from);
    for (std::int64_t row = 0; row < shape.rows; row += kRows) {
      const std::int64_t end = std::min(row + kRows, shape.rows);
      std::int64_t col = 0;
      for (; col + kStep <= shape.cols; col += kStep) {
        add(x, Tile<Lane, kInterleave>{row, col}, end, tops);
      }
      for (; col < shape.cols; col += std::int64_t{Lanes<Lane>::kLanes}) {
        add(x, edge_at<Lane>(row, col, shape.cols), end, tops);
      }
    }
  }

 private:
  template <class Tile>
  static HWY_INLINE void add(Source<T> x, Tile tile, std::int64_t end, Summaries<Lane> tops) {
    const std::int64_t rows = end - tile.row;
    detail::TopTwo<typename Tile::Vector> top;
    if (tile.row != 0) {
      top.largest = Source<Lane>({tops.largest, 0}).load(tile);
      if constexpr (kNeedsSecond) top.second = Source<Lane>({tops.second, 0}).load(tile);
    }
    for (; tile.row < end; ++tile.row) {
      x.prefetch_below(tile, rows);
      top.add(x.load(tile));
    }
    Sink<Lane>({tops.largest, 0}).store(tile, top.largest);
    if constexpr (kNeedsSecond) Sink<Lane>({tops.second, 0}).store(tile, top.second);
  }
};

/// Terms that a formula gives for x and its line's value. If kKeeps, they go to the output too.
template <class T, class Formula, class Value, bool kKeeps>
struct LineTerms {
  using Step = typename Elements<T>::Step;

  template <class Tile>
  HWY_INLINE auto operator()(const Tile& tile) const {
    // The next maximum has no arithmetic to hide its loads behind.
    if constexpr (!Tile::kIsPartial) x.prefetch(tile, ahead);
    return evaluate(tile);
  }

  template <class Tile>
  HWY_INLINE void add(const Tile& tile, typename Tile::Vector* sums) const {
    *sums = *sums + evaluate(tile);
  }
  template <class Tile>
  HWY_INLINE void prefetch_below(const Tile& tile, std::int64_t rows) const {
    x.prefetch_below(tile, rows);
    if constexpr (kKeeps) Source<T>({y.data, y.stride}).prefetch_below(tile, rows);
  }

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto evaluate(const Tile& tile) const {
    const auto term = Formula::template of<Tile::kIsPartial>(x.load(tile), value.load(tile));
    if constexpr (kKeeps) Sink<T>(y).store(tile, term);
    return term;
  }

  Source<T> x;
  Output y;
  Value value;
  std::size_t ahead;
};

/// Writes `less` under the sum of each column's terms, unless that is 0.
template <class T, class Terms, class Lane = Parameter<T>>
HWY_INLINE void sum_columns(const Terms& terms, std::int64_t length, Shape shape, Lane less,
                            Lane* results) {
  ColumnSums<Lane, kPanelWidth<Lane>> columns(shape.cols);
  if (length <= kMostShortCols<Lane>) {
    const bool is_in_turn = length <= RowsInLanes<Lane>::kMostTiles;
    const Lane* sums = columns.of_block(terms, 0, length, is_in_turn ? 1 : Lanes<Lane>::kLanes);
    for (std::int64_t i = 0; i < shape.cols; ++i) results[i] = sums[i] - less;
    return;
  }
  Totals<SumOf<Lane>, kPanelWidth<Lane>> totals(shape.cols);
  columns.fold(terms, 0, shape.rows, totals.data());
  for (std::int64_t i = 0; i < shape.cols; ++i) {
    const double sum = totals.data()[i].value();
    results[i] = static_cast<Lane>(sum == 0 ? 0 : sum - less);
  }
}

template <class T, Tier kTier>
class LongSoftmax {
 public:
  using Lane = Parameter<T>;

  static HWY_NOINLINE void summarise_rows(const Args& args, const Block& block, Summaries<Lane> s) {
    const auto [row, begin, shape] = block;
    const std::int64_t end = begin + shape.cols;
    const auto ahead = static_cast<std::size_t>(shape.rows * shape.cols);
    const Elements<T> x(args);
    for (std::int64_t i = 0; i < shape.rows; ++i) {
      s.largest[i] = fold_stretch<RoughlyMaximising<Lane>>(x, row + i, begin, end).largest;
    }
    for (std::int64_t i = 0; i < shape.rows; ++i) {
      const Terms<Constant<Lane>> terms = {x.x, args.y, Constant(shift_for(s.largest[i])), ahead};
      s.sum[i] = static_cast<Lane>(fold_stretch<Adding<Lane>>(terms, row + i, begin, end).value());
    }
  }

  static HWY_NOINLINE void summarise_columns(const Args& args, const Block& block,
                                             Summaries<Lane> s) {
    const auto [row, col, shape] = block;
    const Input x = args.in[0].from<T>(row, col);
    ColumnTops<T, false>::find(x, shape, s);
    for (std::int64_t i = 0; i < shape.cols; ++i) s.second[i] = shift_for(s.largest[i]);
    const Terms<ColumnValue<Lane>> terms = {Source<T>(x), args.y.from<T>(row, col),
                                            ColumnValue<Lane>(s.second), 0};
    sum_columns<T>(terms, args.shape.rows, shape, Lane{0}, s.sum);
  }

  /// Of `count` whole lines.
  static HWY_INLINE void conclude(Summaries<Lane> s, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) s.sum[i] = 1 / s.sum[i];
  }

  /// Concludes the `count` segments of one line, whose entries are `stride` apart.
  static HWY_NOINLINE void merge(Summaries<Lane> s, std::int64_t count, std::int64_t stride) {
    const std::int64_t end = count * stride;
    MaximumOf<double> maximum;
    for (std::int64_t i = 0; i < end; i += stride) maximum.add(s.largest[i]);
    CompensatedSum sum;
    for (std::int64_t i = 0; i < end; i += stride) {
      const Lanes<double> below(s.largest[i] - maximum.value());
      const double weight = detail::exp_of_nonpositive<Tier::precise>(below).first();
      sum.add(s.sum[i] * weight);
      s.sum[i] = kKeeps ? static_cast<Lane>(weight) : 1;  // What was kept has its segment's scale.
      s.largest[i] = static_cast<Lane>(maximum.value());
    }
    for (std::int64_t i = 0; i < end; i += stride) s.sum[i] /= static_cast<Lane>(sum.value());
  }

  /// Value is RowValue or ColumnValue.
  template <template <class> class Value>
  static HWY_INLINE void finish(const Args& args, const Block& block, Summaries<Lane> s) {
    const auto [row, col, shape] = block;
    const Output to = args.y.from<T>(row, col);
    if constexpr (kKeeps) {
      map_rows(detail::Mul<kTier>(), shape, Streaming::none, Sink<T>(to),
               Source<T>({to.data, to.stride}), Value<Lane>(s.sum));
    } else {
      map_rows(ScaledExponential(), shape, Streaming::none, Sink<T>(to),
               Source<T>(args.in[0].from<T>(row, col)), Value<Lane>(s.largest), Value<Lane>(s.sum));
    }
  }

 private:
  /// A 16-bit output is too narrow to hold the exponentials, so they are computed again.
  static constexpr bool kKeeps = sizeof(T) != 2;

  struct Exponential {
    /// The clamp keeps a padding lane in range, and lets NaN through.
    template <bool kHasPadding, class V>
    static HWY_INLINE V of(const V& x, const V& shift) {
      return detail::exp_of_nonpositive<kTier>(kHasPadding ? at_most(x - shift, V(0)) : x - shift);
    }
  };

  struct ScaledExponential {
    template <class V>
    HWY_INLINE V operator()(const V& x, const V& maximum, const V& scale) const {
      return detail::exp_of_nonpositive<kTier>(x - detail::off_zero(maximum)) * scale;
    }
  };

  template <class Value>
  using Terms = LineTerms<T, Exponential, Value, kKeeps>;

  /// A segment that is all -inf must add 0 to its line, not NaN.
  static HWY_INLINE Lane shift_for(Lane largest) {
    if (largest == -detail::Format<Lane>::kInfinity) return 0;
    return detail::off_zero(Lanes<Lane>(largest)).first();
  }
};

/// "log_softmax.h" explains the sums, which here are without the largest entry's 1.
template <class T, Tier kTier>
class LongLogSoftmax {
 public:
  using Lane = Parameter<T>;

  static HWY_NOINLINE void summarise_rows(const Args& args, const Block& block, Summaries<Lane> s) {
    const auto [row, begin, shape] = block;
    const std::int64_t end = begin + shape.cols;
    const auto ahead = static_cast<std::size_t>(shape.rows * shape.cols);
    const Elements<T> x(args);
    for (std::int64_t i = 0; i < shape.rows; ++i) {
      const detail::TopTwo<V> top = top_two_of(x, row + i, begin, end);
      s.largest[i] = top.largest.first();
      s.second[i] = top.second.first();
    }
    for (std::int64_t i = 0; i < shape.rows; ++i) {
      const Terms<Constant<Lane>> terms = {x.x, {}, Constant(s.second[i]), ahead};
      const double sum = fold_stretch<Adding<Lane>>(terms, row + i, begin, end).value();
      // A segment that is all -inf has no 1 to give back.
      s.sum[i] = static_cast<Lane>(sum == 0 ? 0 : sum - 1);
    }
  }

  static HWY_NOINLINE void summarise_columns(const Args& args, const Block& block,
                                             Summaries<Lane> s) {
    const Input x = args.in[0].from<T>(block.row, block.col);
    ColumnTops<T, true>::find(x, block.shape, s);
    const Terms<ColumnValue<Lane>> terms = {Source<T>(x), {}, ColumnValue<Lane>(s.second), 0};
    sum_columns<T>(terms, args.shape.rows, block.shape, Lane{1}, s.sum);
  }

  static HWY_NOINLINE void conclude(Summaries<Lane> s, std::int64_t count) {
    map_stretch(OfLargest(), 0, 0, count, Sink<Lane>({s.sum, 0}), ColumnValue<Lane>(s.largest),
                ColumnValue<Lane>(s.second), ColumnValue<Lane>(s.sum));
  }

  static HWY_NOINLINE void merge(Summaries<Lane> s, std::int64_t count, std::int64_t stride) {
    using Wide = Lanes<double>;
    const std::int64_t end = count * stride;
    detail::TopTwo<Wide> top;
    for (std::int64_t i = 0; i < end; i += stride) {
      top.add(detail::TopTwo<Wide>(Wide(s.largest[i]), Wide(s.second[i])));
    }
    CompensatedSum sum;
    for (std::int64_t i = 0; i < end; i += stride) {
      sum.add(s.sum[i] * detail::capped_exp<Tier::precise>(Wide(s.second[i]), top.second).first());
      sum.add(detail::capped_exp<Tier::precise>(Wide(s.largest[i]), top.second).first());
    }
    *s.largest = static_cast<Lane>(top.largest.first());
    *s.second = static_cast<Lane>(top.second.first());
    *s.sum = static_cast<Lane>(sum.value() - 1);
    conclude(s, 1);
    for (std::int64_t i = stride; i < end; i += stride) {
      s.largest[i] = *s.largest;
      s.sum[i] = *s.sum;
    }
  }

  template <template <class> class Value>
  static HWY_INLINE void finish(const Args& args, const Block& block, Summaries<Lane> s) {
    const auto [row, col, shape] = block;
    map_rows(detail::BelowLargest(), shape, Streaming::none, Sink<T>(args.y.from<T>(row, col)),
             Source<T>(args.in[0].from<T>(row, col)), Value<Lane>(s.largest), Value<Lane>(s.sum));
  }

 private:
  using V = Lanes<Lane>;

  struct CappedExponential {
    template <bool /*kHasPadding*/, class Vector>
    static HWY_INLINE Vector of(const Vector& x, const Vector& second) {
      return detail::capped_exp<kTier>(x, second);
    }
  };

  struct OfLargest {
    HWY_INLINE V operator()(const V& largest, const V& second, const V& rest) const {
      return detail::log_softmax_of_largest(detail::TopTwo<V>(largest, second), rest);
    }
  };

  template <class Value>
  using Terms = LineTerms<T, CappedExponential, Value, false>;

  static HWY_INLINE detail::TopTwo<V> top_two_of(const Elements<T>& x, std::int64_t row,
                                                 std::int64_t col, std::int64_t end) {
    using Step = typename Elements<T>::Step;
    constexpr std::int64_t kStep = Step::Vector::kLanes;
    detail::TopTwo<typename Step::Vector> wide;
    for (; col + kStep <= end; col += kStep) wide.add(x(Step{row, col}));
    detail::TopTwo<V> top;
    for (std::size_t k = 0; k < Step::kSize; ++k) {
      top.add(detail::TopTwo<V>(V::of(wide.largest.part[k]), V::of(wide.second.part[k])));
    }
    for (; col < end; col += std::int64_t{V::kLanes}) {
      const Edge<Lane> edge = edge_at<Lane>(row, col, end);
      top.add(masked_from(edge.used_lanes, x(edge)));
    }
    return across_lanes(top);
  }
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
