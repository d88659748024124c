// The CPU kernel of the fused stages: cutting a call into bands of lines. A band is small enough
// that its first pass, for the sum and the moments, leaves it in the cache for the other stages.
#include "cpu/fused/quantizer.h"

#include <algorithm>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

constexpr std::int64_t kBandElements = 4096;

/// The lines that a norm takes together.
std::int64_t group_size(const FusedArgs& args) {
  return args.norm == VECACT_GROUP_NORM ? args.channels() / args.groups : 1;
}

/// Whether no stage needs more than the element at hand.
bool is_elementwise(const FusedArgs& args) {
  return args.norm == VECACT_NO_NORM && !args.quantizes() && !args.takes_whole_channels();
}

/// The next part of its size, along the rows of the whole and then down. It may be empty.
Window after(const Window& part, const Window& whole) {
  const auto [rows, cols] = part.shape;
  const std::int64_t beside = whole.col + whole.shape.cols - part.col - cols;
  if (beside > 0) return part.part(0, cols, {rows, std::min(cols, beside)});
  const std::int64_t below = whole.row + whole.shape.rows - part.row - rows;
  return whole.some_lines(true, below > 0 ? whole.shape.rows - below : 0, std::min(rows, below));
}

template <class T>
class Bands {
 public:
  using Lane = Parameter<T>;

  /// A streamed sum is written here, so `args` then has none.
  Bands(const FusedArgs& args, const Plan& plan, vecact_output sum)
      : norm_(args, plan),
        stages_(args, plan, norm_, ahead_),
        args_(args),
        plan_(plan),
        sum_(sum) {}

  /// The window has whole groups.
  HWY_NOINLINE void run(const Window& window) {
    const bool are_rows = plan_.lines_are_rows;
    const std::int64_t size = group_size(args_);
    const std::int64_t lines = window.lines(are_rows);
    const std::int64_t wanted = are_rows ? kBandElements / window.shape.cols : lines;
    const std::int64_t most =
        std::max<std::int64_t>(std::min(wanted, kMostLines<Lane>) / size, 1) * size;
    for (std::int64_t line = 0; line < lines; line += most) {
      const Window band = window.some_lines(are_rows, line, std::min(most, lines - line));
      const std::int64_t cols = band.shape.cols;
      const std::int64_t width = is_elementwise(args_) ? kBandElements : cols;
      for (std::int64_t col = 0; col < cols; col += width) {
        run_band(band.some_lines(false, col, std::min(width, cols - col)), window, size);
      }
    }
  }

 private:
  HWY_INLINE void run_band(const Window& band, const Window& whole, std::int64_t size) {
    const Traffic& traffic = plan_.traffic;
    if (traffic.looks_ahead) ahead_.aim_at(args_, after(band, whole));
    if (traffic.sum != Streaming::none)
      write_window<T>(h_in<T>(args_, band), band.shape, band.in(sum_, sizeof(T)), traffic.sum);
    args_.norm != VECACT_NO_NORM ? run_normed(band, size) : run_plain(band);
  }

  HWY_INLINE void run_normed(const Window& band, std::int64_t size) {
    const bool are_rows = plan_.lines_are_rows;
    const std::int64_t lines = band.lines(are_rows);
    Totals<detail::Standardiser<Lane>, kMostLines<Lane>> standards(0);
    norm_.measure(band, size, standards.data());
    for (std::int64_t line = 0; line < lines; line += kMostLines<Lane>) {
      const Window panel =
          band.some_lines(are_rows, line, std::min(kMostLines<Lane>, lines - line));
      norm_.load(panel, size, standards.data());
      finish(panel);
    }
  }

  HWY_NOINLINE void run_plain(const Window& band) {
    if (args_.sum.data != nullptr) {
      write_window<T>(h_in<T>(args_, band, false), band.shape, band.in(args_.sum, sizeof(T)));
    }
    finish(band);
  }

  HWY_INLINE void finish(const Window& window) {
    if (!args_.quantizes())
      return stages_.compute(window, window.in(args_.y, size_of(args_.y_type)));
    if constexpr (sizeof(T) == 2) {
      if (plan_.result != VECACT_F32) return quantize<T>(window);
    }
    quantize<float>(window);
  }

  /// Out of line, so that other calls do without its buffer.
  template <class Y>
  HWY_NOINLINE void quantize(const Window& window) {
    Quantizer<T, Y>(args_, stages_, ahead_).run(window);
  }

  Norm<T> norm_;
  Lookahead ahead_;
  Stages<T> stages_;
  const FusedArgs& args_;
  const Plan& plan_;
  vecact_output sum_;
};

/// Lines [first, end), numbered through all the batch items, and `length` elements of each from
/// `start` on.
template <class T>
HWY_NOINLINE void run_lines(const FusedArgs& args, const Plan& plan, std::int64_t first,
                            std::int64_t end, std::int64_t start, std::int64_t length) {
  const bool are_rows = plan.lines_are_rows;
  const std::int64_t lines = are_rows ? args.rows : args.cols;
  FusedArgs staged = args;
  if (plan.traffic.sum != Streaming::none) staged.sum = {};
  Bands<T> bands(staged, plan, args.sum);
  for (std::int64_t item = first / lines; item * lines < end; ++item) {
    const std::int64_t from = std::max<std::int64_t>(first - item * lines, 0);
    const std::int64_t to = std::min<std::int64_t>(
        args.counts != nullptr ? args.counts[item] : lines, end - item * lines);
    if (from >= to) continue;
    const Window whole = {item, 0, 0, {args.rows, args.cols}};
    bands.run(whole.some_lines(are_rows, from, to - from).some_lines(!are_rows, start, length));
  }
  if (plan.traffic.y != Streaming::none) hwy::FlushStream();
}

struct Fused {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const FusedArgs& args) {
    const Plan plan(args);
    const Shape lines = plan.lines_are_rows ? Shape{args.batch * args.rows, args.cols}
                                            : Shape{args.batch * args.cols, args.rows};
    const std::int64_t tasks = count_tasks(*args.context, lines);
    if (is_elementwise(args)) {
      for_each_window(*args.context, tasks, lines,
                      [&](std::int64_t row, std::int64_t col, Shape part) {
                        run_lines<T>(args, plan, row, row + part.rows, col, part.cols);
                      });
    } else {
      for_each_part(*args.context, tasks, lines.rows, group_size(args),
                    [&](std::int64_t first, std::int64_t end) {
                      run_lines<T>(args, plan, first, end, 0, lines.cols);
                    });
    }
    return VECACT_OK;
  }
};

}  // namespace

constexpr FusedKernels kFusedKernels = {make_variants<Fused>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
