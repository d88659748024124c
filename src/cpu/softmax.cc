// CPU kernels of softmax and log_softmax.
//
// Each segment of a row finds its own maximum and its sum of e^(x - maximum) while it is in the
// cache. The segments are then brought to one scale, in double, and a last pass writes the result.
#include "cpu/fold.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// Terms that are e^(x - shift). If kKeeps, they are written to the output too.
template <class T, Tier kTier, bool kKeeps>
struct Exponentials : Elements<T> {
  template <class Tile>
  HWY_INLINE auto operator()(const Tile& tile) const {
    using V = typename Tile::Vector;
    // The next maximum has no arithmetic to hide its loads behind.
    if constexpr (!Tile::kIsPartial) this->x.prefetch(tile, ahead);
    // The clamp keeps a padding lane in range, and lets NaN through.
    const V d = this->x.load(tile) - V(shift);
    const V e = detail::exp_of_nonpositive<kTier>(Tile::kIsPartial ? at_most(d, V(0)) : d);
    if constexpr (kKeeps) y.store(tile, e);
    return e;
  }

  Sink<T> y;
  Parameter<T> shift;
  std::size_t ahead;
};

template <Tier kTier>
struct ScaledExponential {
  template <class V>
  HWY_INLINE V operator()(const V& x, const V& maximum, const V& scale) const {
    return detail::exp_of_nonpositive<kTier>(x - maximum) * scale;
  }
};

struct LessBoth {
  template <class V>
  HWY_INLINE V operator()(const V& x, const V& maximum, const V& log_sum) const {
    return x - maximum - log_sum;
  }
};

struct Summary {
  double maximum;
  double sum;
};

template <class T, Tier kTier, bool kIsLog>
class LongRows {
 public:
  static HWY_NOINLINE void run(const Args& args, std::int64_t row, std::int64_t end_row,
                               std::int64_t tasks) {
    const Segments segments(args.shape.cols);
    for (; row < end_row; ++row) {
      if (segments.count() == 1) {
        const Summary whole = summarise(args, row, 0, args.shape.cols);
        finish(args, row, 0, args.shape.cols, 1, whole);
      } else {
        run_segments(args, segments, row, tasks);
      }
    }
  }

 private:
  using Lane = Parameter<T>;
  /// A 16-bit output is too narrow to hold the exponentials, so they are computed again.
  static constexpr bool kKeeps = !kIsLog && sizeof(T) != 2;

  static HWY_NOINLINE void run_segments(const Args& args, const Segments& segments,
                                        std::int64_t row, std::int64_t tasks) {
    std::array<Summary, Segments::kMost> parts;
    std::array<double, Segments::kMost> weights;
    const auto count = static_cast<std::size_t>(segments.count());
    segments.for_each(*args.context, tasks,
                      [&](std::size_t i, std::int64_t begin, std::int64_t end) {
                        parts[i] = summarise(args, row, begin, end);
                      });
    MaximumOf<double> maximum;
    for (std::size_t i = 0; i < count; ++i) maximum.add(parts[i].maximum);
    CompensatedSum sum;
    for (std::size_t i = 0; i < count; ++i) {
      weights[i] = detail::exp_of_nonpositive<Tier::precise>(
                       Lanes<double>(parts[i].maximum - maximum.value()))
                       .first();
      sum.add(parts[i].sum * weights[i]);
    }
    const Summary whole = {maximum.value(), sum.value()};
    segments.for_each(*args.context, tasks,
                      [&](std::size_t i, std::int64_t begin, std::int64_t end) {
                        finish(args, row, begin, end, weights[i], whole);
                      });
  }

  /// A NaN may escape the maximum, but not the sum.
  static HWY_NOINLINE Summary summarise(const Args& args, std::int64_t row, std::int64_t begin,
                                        std::int64_t end) {
    const Elements<T> x(args);
    const Lane maximum = fold_stretch<Maximising<Lane, false>>(x, row, begin, end).largest;
    // A segment that is all -inf must add 0 to its row, not NaN.
    const Lane shift = maximum == -detail::Format<Lane>::kInfinity ? 0 : maximum;
    const Exponentials<T, kTier, kKeeps> terms = {x, Sink<T>(args.y), shift,
                                                  static_cast<std::size_t>(end - begin)};
    return {maximum, fold_stretch<Adding<Lane>>(terms, row, begin, end).value()};
  }

  /// `weight` brings the segment's exponentials to the scale of the whole row.
  static HWY_NOINLINE void finish(const Args& args, std::int64_t row, std::int64_t begin,
                                  std::int64_t end, double weight, Summary whole) {
    const Source<T> x(
        {static_cast<const T*>(args.in[0].data) + row * args.in[0].stride + begin, 0});
    T* const y = static_cast<T*>(args.y.data) + row * args.y.stride + begin;
    const Shape shape = {1, end - begin};
    const Constant<Lane> maximum(static_cast<Lane>(whole.maximum));
    const auto constant = [](double value)
                              HWY_ATTR { return Constant<Lane>(static_cast<Lane>(value)); };
    if constexpr (kIsLog) {
      const Lane log_sum =
          detail::Log<Tier::precise>()(Lanes<Lane>(static_cast<Lane>(whole.sum))).first();
      map_rows(LessBoth(), shape, false, Sink<T>({y, 0}), x, maximum, constant(log_sum));
    } else if constexpr (kKeeps) {
      map_rows(detail::Mul<kTier>(), shape, false, Sink<T>({y, 0}), Source<T>({y, 0}),
               constant(weight / whole.sum));
    } else {
      map_rows(ScaledExponential<kTier>(), shape, false, Sink<T>({y, 0}), x, maximum,
               constant(1 / whole.sum));
    }
  }
};

/// Rows that would leave most of a register empty are transposed, so that each lane has a row.
template <class T, Tier kTier, bool kIsLog>
class ShortRows {
 public:
  static constexpr std::int64_t kMostCols = 16;

  static HWY_NOINLINE void run(const Args& args, std::int64_t first, std::int64_t end) {
    const std::int64_t cols = args.shape.cols;
    const std::int64_t x_stride = args.in[0].stride;
    const std::int64_t y_stride = args.y.stride;
    alignas(kCacheLine) std::array<T, kMostCols * kBatch> transposed;
    for (; first < end; first += kBatch) {
      const std::int64_t rows = std::min(kBatch, end - first);
      const T* x = static_cast<const T*>(args.in[0].data) + first * x_stride;
      T* y = static_cast<T*>(args.y.data) + first * y_stride;
      for (std::int64_t col = 0; col < cols; ++col) {
        copy_strided(x + col, x_stride, transposed.data() + col * kBatch, 1, rows);
      }
      for (std::int64_t row = 0; row < rows; row += std::int64_t{V::kLanes}) {
        normalise(transposed.data(), cols, edge_at<Lane>(0, row, rows));
      }
      for (std::int64_t col = 0; col < cols; ++col) {
        copy_strided(transposed.data() + col * kBatch, 1, y + col, y_stride, rows);
      }
    }
  }

 private:
  using Lane = Parameter<T>;
  using V = Lanes<Lane>;
  static constexpr std::int64_t kBatch = 64;

  static HWY_INLINE void copy_strided(const T* from, std::int64_t from_stride, T* to,
                                      std::int64_t to_stride, std::int64_t count) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
  }

  /// In place, down `count` rows of the transposed batch.
  static HWY_INLINE void normalise(T* transposed, std::int64_t count, Edge<Lane> tile) {
    const Source<T> x({transposed, kBatch});
    const Sink<T> y({transposed, kBatch});
    V kept[kMostCols];  // NOLINT(modernize-avoid-c-arrays): std::array's members lack the target.
    V maximum(-detail::Format<Lane>::kInfinity);
    for (tile.row = 0; tile.row < count; ++tile.row) {
      kept[tile.row] = x.load(tile);
      maximum = at_least(maximum, kept[tile.row]);
    }
    V sum(0);
    for (std::int64_t i = 0; i < count; ++i) {
      const V shifted = kept[i] - maximum;
      const V e = detail::exp_of_nonpositive<kTier>(shifted);
      sum = sum + e;
      kept[i] = kIsLog ? shifted : e;
    }
    const V total = kIsLog ? detail::Log<Tier::precise>()(sum) : V(1) / sum;
    for (tile.row = 0; tile.row < count; ++tile.row) {
      y.store(tile, kIsLog ? kept[tile.row] - total : kept[tile.row] * total);
    }
  }
};

template <bool kIsLog>
struct Softmax {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using Short = ShortRows<T, kTier, kIsLog>;
    for_each_band(args, [&](std::int64_t first, std::int64_t end, std::int64_t tasks) {
      if (args.shape.cols <= Short::kMostCols) return Short::run(args, first, end);
      LongRows<T, kTier, kIsLog>::run(args, first, end, tasks);
    });
    return VECACT_OK;
  }
};

}  // namespace

constexpr SoftmaxKernels kSoftmaxKernels = {make_variants<Softmax<false>>(),
                                            make_variants<Softmax<true>>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
