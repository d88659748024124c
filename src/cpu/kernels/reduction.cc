// CPU kernels of sums, dot products and maxima.
#include "cpu/loops/column_sums.h"
#include "cpu/loops/narrow_sums.h"
#include "cpu/loops/short_folds.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// Without masked loads, part of a register takes far longer than a whole one. A fold ignores the
/// lanes past its row, so these may come from the next rows, if the array has no gaps.
template <class T>
class DenseElements : public Elements<T> {
 public:
  HWY_INLINE explicit DenseElements(const Args& args) : Elements<T>(args) {
    const auto [rows, cols] = args.shape;
    if (args.in[0].stride == cols && cols > 0) rows_with_more_ = rows - (kLanes + cols - 2) / cols;
  }

  template <class Tile>
  HWY_INLINE auto operator()(Tile tile) const {
    if (HWY_TARGET != HWY_AVX3 && Tile::kIsPartial &&
        tile.row_of(Tile::kSize - 1) < rows_with_more_)
      tile.used_lanes = kLanes;
    return this->x.load(tile);
  }

  template <class Tile>
  HWY_INLINE void add(const Tile& tile, typename Tile::Vector* sums) const {
    *sums = *sums + (*this)(tile);
  }

 private:
  static constexpr std::int64_t kLanes = Lanes<Parameter<T>>::kLanes;
  std::int64_t rows_with_more_ = 0;  // A register's worth of elements follows each of these.
};

template <class T>
struct Products : Elements<T> {
  HWY_INLINE explicit Products(const Args& args) : Elements<T>(args), other(args.in[1]) {}

  template <class Tile>
  HWY_INLINE auto operator()(const Tile& tile) const {
    return this->x.load(tile) * other.load(tile);
  }

  Source<T> other;
};

/// Rounds `count` results, from the `first` on, to the type that the call wants.
template <class T, class Value>
HWY_NOINLINE void store_results(const Args& args, std::int64_t first, const Value* values,
                                std::int64_t count) {
  if constexpr (sizeof(T) == 2) {
    if (args.has_float_results) return store_results<float>(args, first, values, count);
  }
  const Sink<T, Value> y({static_cast<T*>(args.y.data) + first, 0});
  map_stretch(detail::Identity<Tier::precise>(), 0, 0, count, y, ColumnValue<Value>(values));
}

template <class Fold, class Terms, class T>
struct RowReducer {
  using Total = typename Fold::Total;

  static HWY_NOINLINE Total fold_segment(const Args& args, std::int64_t row, std::int64_t begin,
                                         std::int64_t end) {
    return fold_stretch<Fold>(Terms(args), row, begin, end);
  }

  static HWY_NOINLINE Total fold_long_row(const Args& args, const Segments& segments,
                                          std::int64_t row, std::int64_t tasks) {
    std::array<Total, Segments::kMost> parts;
    segments.for_each(*args.context, tasks,
                      [&](std::int64_t i, std::int64_t begin, std::int64_t end) {
                        parts.data()[i] = fold_segment(args, row, begin, end);
                      });
    Total total;
    for (std::int64_t i = 0; i < segments.count(); ++i)
      total.add(parts[static_cast<std::size_t>(i)]);
    return total;
  }

  /// Returns the number of rows done.
  static HWY_NOINLINE std::int64_t fold_squares(const Args& args, std::int64_t first,
                                                std::int64_t count, double* results) {
    constexpr std::int64_t kSide = Lanes<Parameter<T>>::kLanes;
    const Terms terms(args);
    for (std::int64_t i = 0; i + kSide <= count; i += kSide) {
      fold_short_rows<Fold>(terms, first + i, args.shape.cols, results + i);
    }
    return count - count % kSide;
  }

  static HWY_NOINLINE void fold_band(const Args& args, std::int64_t first, std::int64_t end,
                                     std::int64_t tasks) {
    constexpr std::int64_t kBatch = 64;
    const Segments segments(args.shape.cols);
    std::array<double, kBatch> results;
    for (; first < end; first += kBatch) {
      const std::int64_t count = std::min(kBatch, end - first);
      const bool are_short =
          args.shape.cols > 0 && args.shape.cols <= kMostShortTerms<Parameter<T>>;
      for (std::int64_t i = are_short ? fold_squares(args, first, count, results.data()) : 0;
           i < count; ++i) {
        const Total total = segments.count() == 1
                                ? fold_segment(args, first + i, 0, args.shape.cols)
                                : fold_long_row(args, segments, first + i, tasks);
        results[static_cast<std::size_t>(i)] =
            args.shape.cols == 0 ? Fold::kOfNothing : total.value();
      }
      store_results<T>(args, first, results.data(), count);
    }
  }
};

template <template <class> class Fold, template <class> class Terms>
struct EachRow {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BatchArgs& args) {
    for_each_band(args, [&](auto... band) {
      RowReducer<Fold<Parameter<T>>, Terms<T>, T>::fold_band(args, band...);
    });
    return VECACT_OK;
  }
};

template <class T>
HWY_INLINE Args from_column(Args args, std::int64_t first) {
  args.in[0] = args.in[0].from<T>(0, first);
  return args;
}

template <class T>
struct ColumnAdder {
  using Lane = Parameter<T>;
  static constexpr std::int64_t kWidth = 2048 / sizeof(Lane);

  static HWY_NOINLINE void fold_panel(const Args& args, std::int64_t first, std::int64_t width) {
    const Args own = from_column<T>(args, first);
    const auto count = static_cast<std::size_t>(width);
    const Segments segments(args.shape.rows);
    if (args.shape.rows > 0 && args.shape.rows < Narrow::kStep) return fold_tail(own, first, width);
    Totals<SumOf<Lane>, kWidth> totals(width);
    if (segments.count() == 1) fold(own, 0, args.shape.rows, width, totals.data());
    for (std::int64_t s = 0; segments.count() > 1 && s < segments.count(); ++s) {
      Totals<SumOf<Lane>, kWidth> parts(width);
      fold(own, segments.begin_of(s), segments.end_of(s), width, parts.data());
      for (std::size_t i = 0; i < count; ++i) totals.data()[i].add(parts.data()[i]);
    }
    std::array<double, kWidth> results;
    for (std::size_t i = 0; i < count; ++i) {
      results[i] = args.shape.rows == 0 ? Adding<Lane>::kOfNothing : totals.data()[i].value();
    }
    store_results<T>(args, first, results.data(), width);
  }

 private:
  using Narrow = NarrowSums<T>;

  /// So few columns with gaps leave most of a register empty, and repay being packed.
  static constexpr std::int64_t kMostPacked =
      HWY_TARGET == HWY_AVX2 ? Narrow::kLanes - 1 : Narrow::kLanes / 4;

  // These are out of line, so that their buffers are never on the stack together.

  /// With no whole step, the tail is the total.
  static HWY_NOINLINE void fold_tail(const Args& args, std::int64_t first, std::int64_t width) {
    ColumnSums<Lane, kWidth> sums(width);
    store_results<T>(args, first,
                     sums.of_block(DenseElements<T>(args), 0, args.shape.rows, Narrow::kLanes),
                     width);
  }

  static HWY_NOINLINE void fold(const Args& args, std::int64_t row, std::int64_t end,
                                std::int64_t width, SumOf<Lane>* totals) {
    fold_strands(args, fold_if_narrow(args, row, end, width, totals), end, width, totals);
  }

  static HWY_NOINLINE void fold_strands(const Args& args, std::int64_t row, std::int64_t end,
                                        std::int64_t width, SumOf<Lane>* totals) {
    ColumnSums<Lane, kWidth>(width).fold(DenseElements<T>(args), row, end, totals);
  }

  /// Returns the first row that it left.
  static HWY_NOINLINE std::int64_t fold_if_narrow(const Args& args, std::int64_t row,
                                                  std::int64_t end, std::int64_t width,
                                                  SumOf<Lane>* totals) {
    const Input x = args.in[0];
    const bool is_dense = x.stride == width;
    const bool is_narrow = width <= (is_dense ? Narrow::kMostWidth : kMostPacked);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) T packed[kMostPacked * Narrow::kBlock + 1];
    while (is_narrow && end - row >= Narrow::kStep) {
      const std::int64_t rows =
          std::min(Narrow::kBlock, (end - row) / Narrow::kStep * Narrow::kStep);
      for (std::int64_t i = 0; !is_dense && i < width; ++i) {
        copy_column<T>(rows, x.from<T>(row, i), {packed + i, width});
      }
      Narrow::add_block(is_dense ? x.from<T>(row, 0).data : packed, rows, width, totals);
      row += rows;
    }
    return row;
  }
};

/// Any order gives the same maximum, so it takes that of the memory.
template <class T>
class ColumnMaximiser {
 public:
  static constexpr std::int64_t kWidth = 4096 / sizeof(Parameter<T>);

  static HWY_NOINLINE void fold_panel(const Args& args, std::int64_t first, std::int64_t width) {
    const DenseElements<T> x(from_column<T>(args, first));
    const auto count = static_cast<std::size_t>(width);
    alignas(kCacheLine) std::array<Lane, kWidth> largest;
    std::fill_n(largest.begin(), hwy::RoundUpTo(count, Lanes<Lane>::kLanes), Fold::kNeutral);
    std::int64_t row = 0;
    for (; row + kInterleave <= args.shape.rows; row += kInterleave) {
      fold_rows<kInterleave>(x, row, width, largest.data());
    }
    for (; row < args.shape.rows; ++row) fold_rows<1>(x, row, width, largest.data());
    store_results<T>(args, first, largest.data(), width);
  }

 private:
  using Lane = Parameter<T>;
  using Fold = Maximising<Lane>;

  template <std::size_t kRows>
  static HWY_INLINE void fold_rows(const DenseElements<T>& x, std::int64_t row, std::int64_t width,
                                   Lane* block) {
    const hn::ScalableTag<Lane> tag;
    for (std::int64_t col = 0; col < width; col += std::int64_t{Lanes<Lane>::kLanes}) {
      const std::size_t used = edge_at<Lane>(row, col, width).used_lanes;
      auto terms = x(Tile<Lane, kRows, Parts::down_a_column, Fill::partial>{row, col, used});
      if constexpr (kRows > 1) terms.part[0] = combine_parts<Fold>(terms);
      hn::Store(Fold::combine(hn::Load(tag, block + col), terms.part[0]), tag, block + col);
    }
  }
};

template <template <class> class Reducer>
struct EachColumn {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BatchArgs& args) {
    for_each_panel<T>(args, Reducer<T>::kWidth, [&](std::int64_t first, std::int64_t width) {
      Reducer<T>::fold_panel(args, first, width);
    });
    return VECACT_OK;
  }
};

}  // namespace

constexpr ReductionKernels kReductionKernels = {
    make_variants<EachRow<Adding, DenseElements>>(),
    make_variants<EachRow<Maximising, DenseElements>>(), make_variants<EachRow<Adding, Products>>(),
    make_variants<EachColumn<ColumnAdder>>(), make_variants<EachColumn<ColumnMaximiser>>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
