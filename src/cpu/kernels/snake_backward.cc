// CPU kernels of Snake's backward pass: cutting channels into stretches. With channels last, a
// stretch is transposed first, so both orders give the same bits.
#include "cpu/loops/snake_backward.h"
#include "cpu/simd/transpose.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/chain_rule.h"

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// A cache line of channels.
template <class T>
constexpr std::int64_t kMostChannels = kCacheLine / sizeof(Parameter<T>);

/// On `count` channels, from `first` on.
template <class T, class Pass>
class Stretches {
 public:
  HWY_INLINE Stretches(const BackwardArgs& args, std::int64_t first, std::int64_t count)
      : args_(args), first_(first), count_(count), pass_(args) {}

  HWY_NOINLINE void run() {
    for (std::int64_t c = 0; c < count_; ++c)
      channels_[c] = {ChainRule<P>(args_.parameters, first_ + c).constants(), {}, {}};
    for (std::int64_t item = 0; item < args_.batch && args_.time > 0; ++item)
      args_.is_channels_last ? run_columns(item) : run_rows(item);
    for (std::int64_t c = 0; c < count_; ++c) {
      ChainRule<P>(args_.parameters, first_ + c)
          .write_gradients(channels_[c].of_x_w.value(), channels_[c].of_s_squared.value());
    }
  }

 private:
  using P = Parameter<T>;
  static constexpr std::size_t kMost = kMostChannels<T>;

  template <class Array>
  static HWY_INLINE T* at(const Array& array, std::int64_t item, std::int64_t row,
                          std::int64_t col) {
    return static_cast<T*>(const_cast<void*>(array.data)) + item * array.batch_stride +
           row * array.row_stride + col;
  }

  [[nodiscard]] HWY_INLINE Stretch<T> stretch(std::int64_t t, const T* x, const T* dy,
                                              T* dx) const {
    const std::int64_t length = std::min(Pass::kLength, args_.time - t);
    return {x, dy, dx, length, t, args_.time - t - length};
  }

  HWY_INLINE void run_rows(std::int64_t item) {
    for (std::int64_t c = 0; c < count_; ++c) {
      const std::int64_t row = first_ + c;
      for (std::int64_t t = 0; t < args_.time; t += Pass::kLength) {
        pass_(stretch(t, at(args_.x, item, row, t), at(args_.dy, item, row, t),
                      at(args_.dx, item, row, t)),
              channels_[c]);
      }
    }
  }

  HWY_NOINLINE void run_columns(std::int64_t item) {
    constexpr std::int64_t kRow = 256;
    static_assert(Pass::kLength + 2 * Pass::kReach <= kRow);
    // NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) T x[kMost][kRow];
    alignas(kCacheLine) T d[kMost][kRow];
    // NOLINTEND(modernize-avoid-c-arrays)
    const std::int64_t col = first_;
    for (std::int64_t t = 0; t < args_.time; t += Pass::kLength) {
      const std::int64_t lead = std::min(t, Pass::kReach);
      const Shape read = {lead + std::min(Pass::kLength + Pass::kReach, args_.time - t), count_};
      transpose<T>(read, {at(args_.x, item, t - lead, col), args_.x.row_stride}, {x, kRow});
      transpose<T>(read, {at(args_.dy, item, t - lead, col), args_.dy.row_stride}, {d, kRow});
      for (std::int64_t c = 0; c < count_; ++c)
        pass_(stretch(t, x[c] + lead, d[c] + lead, d[c] + lead), channels_[c]);
      transpose<T>({count_, std::min(Pass::kLength, args_.time - t)}, {d[0] + lead, kRow},
                   {at(args_.dx, item, t, col), args_.dx.row_stride});
    }
  }

  const BackwardArgs& args_;
  std::int64_t first_;
  std::int64_t count_;
  Pass pass_;
  BackwardChannel<P> channels_[kMost];  // NOLINT(modernize-avoid-c-arrays)
};

template <template <class> class Pass>
struct Backward {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BackwardArgs& args) {
    // Threads take whole channels, so the order of a sum does not depend on them.
    const std::int64_t tasks = count_tasks(*args.context, {args.channels, args.batch * args.time});
    for_each_part(
        *args.context, tasks, args.channels, args.is_channels_last ? kMostChannels<T> : 1,
        [&](std::int64_t first, std::int64_t end) {
          for (; first < end; first += kMostChannels<T>)
            Stretches<T, Pass<T>>(args, first, std::min(kMostChannels<T>, end - first)).run();
        });
    return VECACT_OK;
  }
};

}  // namespace

constexpr BackwardKernels kBackwardKernels = {
    make_variants<Backward<ThroughSnake>, Tier::precise>(),
    make_variants<Backward<ThroughFilters>, Tier::precise>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
