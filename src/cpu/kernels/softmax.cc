// CPU kernels of softmax and log_softmax: cutting a call into blocks.
#include "cpu/loops/long_softmax.h"

#include <algorithm>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

template <class Form>
HWY_NOINLINE void run_segments(const Args& args, const Segments& segments, std::int64_t row,
                               std::int64_t tasks) {
  SummaryRoom<typename Form::Lane, Segments::kMost> room;
  const auto parts = room.get();
  segments.for_each(*args.context, tasks,
                    [&](std::int64_t i, std::int64_t begin, std::int64_t end) {
                      Form::summarise_rows(args, {row, begin, {1, end - begin}}, parts.from(i));
                    });
  Form::merge(parts, segments.count(), 1);
  segments.for_each(
      *args.context, tasks, [&](std::int64_t i, std::int64_t begin, std::int64_t end) {
        Form::template finish<RowValue>(args, {row, begin, {1, end - begin}}, parts.from(i));
      });
}

template <class Form>
HWY_NOINLINE void run_long_rows(const Args& args, std::int64_t row, std::int64_t end_row,
                                std::int64_t tasks) {
  constexpr std::int64_t kBlockElements = 2048;
  constexpr std::int64_t kBlockRows = 16;
  const std::int64_t cols = args.shape.cols;
  const Segments segments(cols);
  // A short row is one long chain of dependent steps, so each step is taken for several rows.
  const std::int64_t most = std::clamp<std::int64_t>(kBlockElements / cols, 1, kBlockRows);
  for (; row < end_row; row += most) {
    if (segments.count() > 1) {
      run_segments<Form>(args, segments, row, tasks);
      continue;
    }
    SummaryRoom<typename Form::Lane, kBlockRows> room;
    const Block block = {row, 0, {std::min(most, end_row - row), cols}};
    Form::summarise_rows(args, block, room.get());
    Form::conclude(room.get(), block.shape.rows);
    Form::template finish<RowValue>(args, block, room.get());
  }
}

/// The summaries of a panel: those of each segment, for all its columns.
template <class Lane>
constexpr std::int64_t kPanelSummaries = 8 * kPanelWidth<Lane>;

template <class Form>
HWY_NOINLINE void run_panel(const Args& args, const Segments& segments, std::int64_t col,
                            std::int64_t width) {
  using Lane = typename Form::Lane;
  SummaryRoom<Lane, kPanelSummaries<Lane>> room;
  const Summaries<Lane> parts = room.get();
  const auto block = [&](std::int64_t i) {
    return Block{segments.begin_of(i), col, {segments.end_of(i) - segments.begin_of(i), width}};
  };
  for (std::int64_t i = 0; i < segments.count(); ++i) {
    Form::summarise_columns(args, block(i), parts.from(i * width));
  }
  if (segments.count() == 1) {
    Form::conclude(parts, width);
  } else {
    for (std::int64_t i = 0; i < width; ++i) Form::merge(parts.from(i), segments.count(), width);
  }
  for (std::int64_t i = 0; i < segments.count(); ++i) {
    Form::template finish<ColumnValue>(args, block(i), parts.from(i * width));
  }
}

template <bool kIsLog, class T, Tier kTier>
using Long = std::conditional_t<kIsLog, LongLogSoftmax<T, kTier>, LongSoftmax<T, kTier>>;

template <bool kIsLog>
struct SoftmaxOfRows {
  template <class T, Tier kTier>
  static vecact_status run(const BatchArgs& args) {
    for_each_band(args, [&](std::int64_t first, std::int64_t end, std::int64_t tasks) {
      if (args.shape.cols <= kMostShortCols<Parameter<T>>) {
        return ShortRows<T, kTier, kIsLog>::run(args, first, end);
      }
      run_long_rows<Long<kIsLog, T, kTier>>(args, first, end, tasks);
    });
    return VECACT_OK;
  }
};

template <bool kIsLog>
struct SoftmaxOfColumns {
  template <class T, Tier kTier>
  static vecact_status run(const BatchArgs& args) {
    using Lane = Parameter<T>;
    const Segments segments(args.shape.rows);
    std::int64_t most = kPanelWidth<Lane>;
    while (most * segments.count() > kPanelSummaries<Lane>) most /= 2;
    for_each_panel<T>(args, most, [&](std::int64_t col, std::int64_t width) {
      run_panel<Long<kIsLog, T, kTier>>(args, segments, col, width);
    });
    return VECACT_OK;
  }
};

}  // namespace

constexpr SoftmaxKernels kSoftmaxKernels = {
    make_variants<SoftmaxOfRows<false>>(), make_variants<SoftmaxOfRows<true>>(),
    make_variants<SoftmaxOfColumns<false>>(), make_variants<SoftmaxOfColumns<true>>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
