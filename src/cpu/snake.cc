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
    constexpr std::int64_t kLanes = V::kLanes;
    bool sound = true;
    std::int64_t c = 0;
    for (; c <= channels - kLanes; c += kLanes) {
      sound &= fold_tile(Tile<1, Parts::along_a_row>{0, c}, a, g);
    }
    if (const auto left = static_cast<std::size_t>(channels - c); left != 0) {
      sound &= fold_tile(Tile<1, Parts::along_a_row, Fill::partial>{0, c, left}, a, g);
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

  template <class Tile>
  HWY_INLINE bool fold_tile(const Tile& tile, const P* a, const P* g) {
    const typename V::Tag tag;
    const Folded<V> folded(Source<P>({a, 0}).load(tile), Source<P>({g, 0}).load(tile));
    hn::StoreU(folded.frequency.part[0], tag, frequency_ + tile.col);
    hn::StoreU(folded.gain.part[0], tag, gain_ + tile.col);
    return folded.is_all_sound();
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
  alignas(kCacheLine) P storage_[2 * kCapacity + V::kLanes];
  P* frequency_;
  P* gain_;
};

/// Part of a call: `shape` elements, from the given row and column on.
template <class T>
HWY_INLINE MapArgs window(const MapArgs& call, std::int64_t row, std::int64_t col, Shape shape) {
  return {shape,
          {static_cast<const T*>(call.x.data) + row * call.x.stride + col, call.x.stride},
          {static_cast<T*>(call.y.data) + row * call.y.stride + col, call.y.stride},
          nullptr};
}

/// For a block with a channel that does not fold.
template <class T, Tier kTier, class Operand>
HWY_INLINE void map_unfolded(const MapArgs& call, Operand a, Operand g) {
  map_plainly(GeneralSnake<kTier>(), call.shape, Sink<T>(call.y), Source<T>(call.x), a, g);
}

template <class T, Tier kTier, class Operand>
HWY_INLINE void map_folded(const MapArgs& call, Stores stores, Operand frequency, Operand gain) {
  map_rows(FoldedSnake<kTier>(), call.shape, stores, Sink<T>(call.y), Source<T>(call.x), frequency,
           gain);
}

struct Uniform {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto a = static_cast<P>(args.uniform_a);
    const auto g = static_cast<P>(args.uniform_g);
    const Folded<Lanes<P>> folded{Lanes<P>(a), Lanes<P>(g)};
    if (HWY_LIKELY(folded.is_all_sound())) {
      return map<T>(FoldedSnake<kTier>(), args.map,
                    Constant<P>(hn::GetLane(folded.frequency.part[0])),
                    Constant<P>(hn::GetLane(folded.gain.part[0])));
    }
    map_unfolded<T, kTier>(args.map, Constant<P>(a), Constant<P>(g));
    return VECACT_OK;
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    return map<T>(GeneralSnake<kTier>(), args.map, Source<Parameter<T>>(args.alpha));
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto [rows, time] = args.map.shape;
    const Stores stores = choose_stores<T>(args.map);
    FoldedBlock<P> block;
    for (std::int64_t first = 0; first < args.channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, args.channels - first);
      const P* a = static_cast<const P*>(args.a) + first;
      const P* g = static_cast<const P*>(args.g) + first;
      const bool sound = block.fold(a, g, count);
      for (std::int64_t row = first; row < rows; row += args.channels) {
        const MapArgs item = window<T>(args.map, row, 0, {count, time});
        if (sound) {
          run_item<T, kTier>(item, stores, block.frequency(), block.gain());
        } else {
          map_unfolded<T, kTier>(item, RowValue<P>(a), RowValue<P>(g));
        }
      }
    }
    return VECACT_OK;
  }

  template <class T, Tier kTier, class P>
  static HWY_INLINE void run_item(const MapArgs& item, Stores stores, const P* frequency,
                                  const P* gain) {
    const auto [rows, time] = item.shape;
    std::int64_t done = 0;
    if (time < kShortRow) {
      done = map_bands(FoldedSnake<kTier>(), item.shape, Sink<T>(item.y), Source<T>(item.x),
                       RowValue<P>(frequency), RowValue<P>(gain));
    }
    if (done == rows) return;
    map_folded<T, kTier>(window<T>(item, done, 0, {rows - done, time}), stores,
                         RowValue<P>(frequency + done), RowValue<P>(gain + done));
  }
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto [rows, channels] = args.map.shape;
    // Skewed like y, so that aligning the stores also aligns the loads of parameters.
    FoldedBlock<P> block(reinterpret_cast<std::uintptr_t>(args.map.y.data) / sizeof(T));
    for (std::int64_t first = 0; first < channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, channels - first);
      const P* a = static_cast<const P*>(args.a) + first;
      const P* g = static_cast<const P*>(args.g) + first;
      const MapArgs columns = window<T>(args.map, 0, first, {rows, count});
      if (block.fold(a, g, count)) {
        run_joined<T, kTier>(columns, choose_stores<T>(args.map), block);
      } else {
        map_unfolded<T, kTier>(columns, ColumnValue<P>(a), ColumnValue<P>(g));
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
  static HWY_INLINE void run_joined(const MapArgs& call, Stores stores,
                                    FoldedBlock<Parameter<T>>& block) {
    const auto [rows, channels] = call.shape;
    const std::int64_t group = is_dense(call) ? rows_to_join<Parameter<T>>(call.shape) : 1;
    block.repeat(channels, group * channels);
    const ColumnValue frequency(block.frequency());
    const ColumnValue gain(block.gain());

    MapArgs joined = call;
    joined.shape = {rows / group, group * channels};
    joined.x.stride *= group;
    joined.y.stride *= group;
    map_folded<T, kTier>(joined, stores, frequency, gain);
    if (const std::int64_t left = rows % group; left != 0) {
      map_folded<T, kTier>(window<T>(call, rows - left, 0, {1, left * channels}), stores, frequency,
                           gain);
    }
  }
};

}  // namespace

constexpr SnakeKernels kSnakeKernels = {
    make_variants<SnakeArgs, Uniform>(), make_variants<SnakeArgs, PerElement>(),
    make_variants<SnakeArgs, PerRow>(), make_variants<SnakeArgs, PerColumn>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
