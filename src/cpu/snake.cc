// CPU kernels of Snake: one for each way in which the parameters meet the elements.
#include "cpu/folded_snake.h"
#include "cpu/map.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// The folded parameters of a run of channels: 16 KB of stack, which stay in the L1 cache.
template <class P>
class FoldedBlock {
 public:
  static constexpr std::int64_t kCapacity = 8192 / sizeof(P);

  /// The entries start `skew` lanes after an aligned address.
  explicit FoldedBlock(std::size_t skew = 0)
      : frequency_(storage_ + skew % V::kLanes), gain_(frequency_ + kCapacity) {}

  /// Returns whether every channel was folded soundly.
  bool fold(const P* a, const P* g, std::int64_t channels) {
    const typename V::Tag tag;
    bool sound = true;
    for (std::int64_t c = 0; c < channels; c += std::int64_t{V::kLanes}) {
      const Edge<P> tile = edge_at<P>(0, c, channels);
      const Folded<V> folded(ColumnValue<P>(a).load(tile), ColumnValue<P>(g).load(tile));
      hn::StoreU(folded.frequency.part[0], tag, frequency_ + c);
      hn::StoreU(folded.gain.part[0], tag, gain_ + c);
      sound &= folded.is_all_sound();
    }
    return sound;
  }

  /// Repeats the first `channels` entries until there are `total`.
  void repeat(std::int64_t channels, std::int64_t total) {
    for (std::int64_t filled = channels; filled < total; filled *= 2) {
      const std::int64_t count = std::min(filled, total - filled);
      std::copy_n(frequency_, count, frequency_ + filled);
      std::copy_n(gain_, count, gain_ + filled);
    }
  }

  [[nodiscard]] const P* frequency() const { return frequency_; }
  [[nodiscard]] const P* gain() const { return gain_; }

 private:
  using V = Lanes<P>;

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
  alignas(kCacheLine) P storage_[2 * kCapacity + V::kLanes];
  P* frequency_;
  P* gain_;
};

/// Part of a call: `shape` elements, from the given row and column on.
template <class T>
HWY_INLINE Args window(Args args, std::int64_t row, std::int64_t col, Shape shape) {
  args.shape = shape;
  args.in[0].data = static_cast<const T*>(args.in[0].data) + row * args.in[0].stride + col;
  args.y.data = static_cast<T*>(args.y.data) + row * args.y.stride + col;
  return args;
}

/// For a block with a channel that does not fold.
template <class T, Tier kTier, class X, class Operand>
HWY_INLINE void map_unfolded(const Args& args, X x, Operand a, Operand g) {
  map_plainly(GeneralSnake<kTier>(), args.shape, Sink<T>(args.y), x, a, g);
}

template <class T, Tier kTier, class Operand>
HWY_INLINE void map_folded(const Args& args, Operand frequency, Operand gain) {
  map_rows(FoldedSnake<kTier>(), args.shape, args.is_past_caches, Sink<T>(args.y),
           Source<T>(args.in[0]), frequency, gain);
}

struct Uniform {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using P = Parameter<T>;
    const auto a = static_cast<P>(args.scalars[0]);
    const auto g = static_cast<P>(args.scalars[1]);
    const BiasedSource<T> x(args);
    const Folded<Lanes<P>> folded{Lanes<P>(a), Lanes<P>(g)};
    if (HWY_LIKELY(folded.is_all_sound())) {
      return map<Sink<T>>(FoldedSnake<kTier>(), args, std::index_sequence<>(), x,
                          Constant<P>(folded.frequency.first()), Constant<P>(folded.gain.first()));
    }
    map_unfolded<T, kTier>(args, x, Constant<P>(a), Constant<P>(g));
    return VECACT_OK;
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    return map<Sink<T>>(GeneralSnake<kTier>(), args, std::index_sequence<>(), Source<T>(args.in[0]),
                        Source<Parameter<T>>(args.in[1]));
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using P = Parameter<T>;
    const auto [rows, time] = args.shape;
    FoldedBlock<P> block;
    for (std::int64_t first = 0; first < args.channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, args.channels - first);
      const P* a = static_cast<const P*>(args.in[1].data) + first;
      const P* g = static_cast<const P*>(args.in[2].data) + first;
      const bool sound = block.fold(a, g, count);
      for (std::int64_t row = first; row < rows; row += args.channels) {
        const Args item = window<T>(args, row, 0, {std::min(count, rows - row), time});
        if (sound) {
          run_item<T, kTier>(item, block.frequency(), block.gain());
        } else {
          map_unfolded<T, kTier>(item, Source<T>(item.in[0]), RowValue<P>(a), RowValue<P>(g));
        }
      }
    }
    return VECACT_OK;
  }

  template <class T, Tier kTier, class P>
  static HWY_INLINE void run_item(const Args& item, const P* frequency, const P* gain) {
    const auto [rows, time] = item.shape;
    std::int64_t done = 0;
    if (time < kShortRow) {
      done = map_bands(FoldedSnake<kTier>(), item.shape, Sink<T>(item.y), Source<T>(item.in[0]),
                       RowValue<P>(frequency), RowValue<P>(gain));
    }
    if (done == rows) return;
    const Args rest = window<T>(item, done, 0, {rows - done, time});
    map_folded<T, kTier>(rest, RowValue<P>(frequency + done), RowValue<P>(gain + done));
  }
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using P = Parameter<T>;
    const auto [rows, channels] = args.shape;
    // Skewed like y, so that aligning the stores also aligns the loads of parameters.
    FoldedBlock<P> block(reinterpret_cast<std::uintptr_t>(args.y.data) / sizeof(T));
    for (std::int64_t first = 0; first < channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, channels - first);
      const P* a = static_cast<const P*>(args.in[1].data) + first;
      const P* g = static_cast<const P*>(args.in[2].data) + first;
      const Args columns = window<T>(args, 0, first, {rows, count});
      if (block.fold(a, g, count)) {
        run_joined<T, kTier>(columns, block);
      } else {
        map_unfolded<T, kTier>(columns, Source<T>(columns.in[0]), ColumnValue<P>(a),
                               ColumnValue<P>(g));
      }
    }
    return VECACT_OK;
  }

  /// As many as the block holds and the call repays; if possible, a whole number of registers.
  template <class P>
  static HWY_INLINE std::int64_t rows_to_join(Shape shape) {
    constexpr std::int64_t kLanes = Lanes<P>::kLanes;
    const std::int64_t most = std::min({FoldedBlock<P>::kCapacity / shape.cols, shape.rows,
                                        std::max(shape.rows / 16, kLongRow / shape.cols)});
    const std::int64_t unit = kLanes / std::gcd(kLanes, shape.cols);
    return most >= unit ? most / unit * unit : std::max<std::int64_t>(most, 1);
  }

  /// Joins dense rows into longer ones, over which the parameters repeat, so that tails are rare.
  template <class T, Tier kTier>
  static HWY_INLINE void run_joined(const Args& call, FoldedBlock<Parameter<T>>& block) {
    const auto [rows, channels] = call.shape;
    const std::int64_t group = is_dense(call) ? rows_to_join<Parameter<T>>(call.shape) : 1;
    block.repeat(channels, group * channels);
    const ColumnValue frequency(block.frequency());
    const ColumnValue gain(block.gain());

    Args joined = call;
    joined.shape = {rows / group, group * channels};
    joined.in[0].stride *= group;
    joined.y.stride *= group;
    map_folded<T, kTier>(joined, frequency, gain);
    if (const std::int64_t left = rows % group; left != 0) {
      const Args rest = window<T>(call, rows - left, 0, {1, left * channels});
      map_folded<T, kTier>(rest, frequency, gain);
    }
  }
};

}  // namespace

constexpr SnakeKernels kSnakeKernels = {make_variants<Uniform>(), make_variants<PerElement>(),
                                        make_variants<PerRow>(), make_variants<PerColumn>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
