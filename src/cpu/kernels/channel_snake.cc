// CPU kernels of Snake with parameters for each channel: one for each layout.
#include "cpu/loops/channel_table.h"
#include "cpu/loops/map.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// x, scaled and shifted if the call asks for that. As with a bias, the branch is always predicted.
template <class T, class Value>
class AffineSource : public Source<T> {
 public:
  HWY_INLINE AffineSource(Input x, bool is_affine, Value scale, Value shift)
      : Source<T>(x), is_affine_(is_affine), scale_(scale), shift_(shift) {}

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& tile) const {
    const auto x = Source<T>::load(tile);
    if (HWY_LIKELY(!is_affine_)) return x;
    using detail::exact_mul_add;
    return exact_mul_add(scale_.load(tile), x, shift_.load(tile));
  }

 private:
  bool is_affine_;
  Value scale_;
  Value shift_;
};

/// Some rows of a call, and the table's entries as operands of type Value.
template <class T, Tier kTier, class Value>
struct Part {
  using Table = ChannelTable<Parameter<T>>;

  template <class... Extra>
  HWY_INLINE Part(Input from, Output to, const Table& table, std::int64_t entry, Extra... extra)
      : y(to),
        x(from, table.is_affine(), Value(table.at(Table::kScale) + entry, extra...),
          Value(table.at(Table::kShift) + entry, extra...)),
        a(table.at(Table::kA) + entry, extra...),
        g(table.at(Table::kG) + entry, extra...),
        is_folded(table.is_folded()) {}

  HWY_INLINE void map(Shape shape, Streaming streaming) const {
    if (is_folded) return map_rows(FoldedSnake<kTier>(), shape, streaming, y, x, a, g);
    map_plainly(GeneralSnake<kTier>(), shape, y, x, a, g);
  }

  /// Returns the number of rows done.
  [[nodiscard]] HWY_INLINE std::int64_t map_short_rows(Shape shape) const {
    if (!is_folded || shape.cols >= kShortRow) return 0;
    return map_bands(FoldedSnake<kTier>(), shape, y, x, a, g);
  }

  Sink<T> y;
  AffineSource<T, Value> x;
  Value a;
  Value g;
  bool is_folded;
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const ChannelArgs& args) {
    using P = Parameter<T>;
    using Columns = Part<T, kTier, ColumnValue<P>>;
    const auto [rows, channels] = args.shape;
    // Skewed like y, so that aligning the stores also aligns the loads of parameters.
    typename Columns::Table table(args, reinterpret_cast<std::uintptr_t>(args.y.data) / sizeof(T));
    if constexpr (kIsPairable<T>) {
      if (prefers_bands(args)) {
        table.load(args, 0, channels);
        const std::int64_t done = Columns(args.in[0], args.y, table, 0).map_short_rows(args.shape);
        if (done == rows) return VECACT_OK;
        Columns(args.in[0].from<T>(done, 0), args.y.from<T>(done, 0), table, 0)
            .map({rows - done, channels}, args.streaming);
        return VECACT_OK;
      }
    }
    run_rows<T, kTier>(args, table, args.in[0], args.y, args.shape, 1);
    return VECACT_OK;
  }

  /// `shape` counts channels, each of which has `times` neighbouring elements.
  template <class T, Tier kTier, class P = Parameter<T>>
  static HWY_NOINLINE void run_rows(const ChannelArgs& args, ChannelTable<P>& table, Input all_x,
                                    Output all_y, Shape shape, std::int64_t times) {
    using Columns = Part<T, kTier, ColumnValue<P>>;
    const auto [rows, channels] = shape;
    // Dense rows join into longer ones, over which the parameters repeat, so that tails are rare.
    const std::int64_t group =
        is_dense(args) ? rows_to_join<P>({rows, channels * times}, table.capacity()) : 1;
    const std::int64_t most = table.capacity() / times;
    for (std::int64_t first = 0; first < channels; first += most) {
      const std::int64_t count = std::min(most, channels - first);
      const std::int64_t width = count * times;
      table.load(args, first, count);
      if (times > 1) table.stretch(count, times);
      table.repeat(width, group * width);
      Input x = all_x.from<T>(0, first * times);
      Output y = all_y.from<T>(0, first * times);
      x.stride *= group;
      y.stride *= group;
      const std::int64_t joined = rows / group;
      Columns(x, y, table, 0).map({joined, group * width}, args.streaming);
      if (const std::int64_t left = rows % group; left != 0) {
        Columns(x.from<T>(joined, 0), y.from<T>(joined, 0), table, 0)
            .map({1, left * width}, args.streaming);
      }
    }
  }

  /// Pairs need their parameters unzipped, which a band does once for all its rows. Without that
  /// gain, or with longer rows, bands lose on Intel, whose prefetcher wants memory order.
  static HWY_INLINE bool prefers_bands(const ChannelArgs& args) {
    constexpr std::int64_t kPair = Lanes<float, 2>::kLanes;
    return args.shape.cols < kShortRow && args.shape.cols % kPair == 0 &&
           args.streaming == Streaming::none;
  }

  /// As many as the table holds and the call repays; if possible, a whole number of registers.
  template <class P>
  static HWY_INLINE std::int64_t rows_to_join(Shape shape, std::int64_t capacity) {
    constexpr std::int64_t kLanes = Lanes<P>::kLanes;
    const std::int64_t most = std::min(
        {capacity / shape.cols, shape.rows, std::max(shape.rows / 16, kLongRow / shape.cols)});
    const std::int64_t unit = kLanes / std::gcd(kLanes, shape.cols);
    return most >= unit ? most / unit * unit : std::max<std::int64_t>(most, 1);
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const ChannelArgs& args) {
    using Rows = Part<T, kTier, RowValue<Parameter<T>>>;
    const std::int64_t rows = args.shape.rows;
    const std::int64_t time = args.shape.cols;
    typename Rows::Table table(args);
    // Rows that would leave registers empty are one row for each item, with stretched parameters.
    const bool fills_bands =
        time % std::int64_t{Lanes<Parameter<T>>::kLanes} == 0 && args.channels >= 16;
    if (time < Rows::Table::kMostStretch && !fills_bands && is_dense(args)) {
      const auto run_items = [&](std::int64_t row, Shape items) {
        const std::int64_t stride = items.cols * time;
        if (items.rows == 0 || items.cols == 0) return;
        PerColumn::run_rows<T, kTier>(args, table, {args.in[0].from<T>(row, 0).data, stride},
                                      {args.y.from<T>(row, 0).data, stride}, items, time);
      };
      run_items(0, {rows / args.channels, args.channels});
      run_items(rows - rows % args.channels, {1, rows % args.channels});
      return VECACT_OK;
    }
    for (std::int64_t first = 0; first < std::min(args.channels, rows); first += table.capacity()) {
      const std::int64_t count = std::min({table.capacity(), args.channels - first, rows - first});
      table.load(args, first, count);
      for (std::int64_t row = first; row < rows; row += args.channels) {
        const std::int64_t height = std::min(count, rows - row);
        const std::int64_t done = Rows(args.in[0].from<T>(row, 0), args.y.from<T>(row, 0), table, 0)
                                      .map_short_rows({height, time});
        if (done == height) continue;
        Rows(args.in[0].from<T>(row + done, 0), args.y.from<T>(row + done, 0), table, done)
            .map({height - done, time}, args.streaming);
      }
    }
    return VECACT_OK;
  }
};

struct PerBlock {
  template <class T, Tier kTier>
  static vecact_status run(const ChannelArgs& args) {
    using Value = BlockValue<Parameter<T>>;
    using Blocks = Part<T, kTier, Value>;
    const auto [rows, cols] = args.shape;
    const std::int64_t blocks = std::min(args.rows_per_item, rows);
    typename Blocks::Table table(args);
    const std::int64_t most = table.capacity() / Value::pitch(args.block);
    for (std::int64_t first = 0; first < blocks; first += most) {
      const std::int64_t count = std::min(most, blocks - first);
      const std::int64_t channels =
          std::min(count * args.block, args.channels - first * args.block);
      table.load(args, first * args.block, channels);
      table.pad(channels, count * args.block);
      table.spread(count, args.block);
      for (std::int64_t row = first; row < rows; row += args.rows_per_item) {
        Blocks(args.in[0].from<T>(row, 0), args.y.from<T>(row, 0), table, 0, args.block)
            .map({std::min(count, rows - row), cols}, args.streaming);
      }
    }
    return VECACT_OK;
  }
};

}  // namespace

constexpr ChannelSnakeKernels kChannelSnakeKernels = {
    make_variants<PerRow>(), make_variants<PerColumn>(), make_variants<PerBlock>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
