// CPU kernels of Snake: one for each way in which the parameters meet the elements.
#include "cpu/folded_snake.h"
#include "cpu/map.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// The folded parameters of a run of channels: 16 KB of stack, which stay in the L1 cache.
template <class P>
class FoldedBlock {
 public:
  static constexpr std::int64_t kCapacity = 8192 / sizeof(P);

  /// Returns whether every channel was folded soundly.
  bool fold(const P* a, const P* g, std::int64_t channels) {
    const auto count = static_cast<std::size_t>(channels);
    const Source<P> as({a, 0});
    const Source<P> gs({g, 0});
    bool sound = true;
    std::size_t i = 0;
    for (; i + V::kLanes <= count; i += V::kLanes) {
      sound &= put(Folded<V>(as.template load<1>(i), gs.template load<1>(i)), i, V::kLanes);
    }
    if (i < count) {
      sound &= put(Folded<V>(as.load_some(i, count - i), gs.load_some(i, count - i)), i, count - i);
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

  HWY_INLINE bool put(const Folded<V>& folded, std::size_t i, std::size_t used_lanes) {
    const typename V::Tag tag;
    hn::Store(folded.frequency.part[0], tag, frequency_ + i);
    hn::Store(folded.gain.part[0], tag, gain_ + i);
    return hn::AllFalse(tag, hn::AndNot(folded.is_sound(0), hn::FirstN(tag, used_lanes)));
  }

  alignas(64) P frequency_[kCapacity];  // NOLINT(modernize-avoid-c-arrays)
  alignas(64) P gain_[kCapacity];       // NOLINT(modernize-avoid-c-arrays)
};

/// Part of a call: `shape` elements, from the given row and column on.
template <class T>
MapArgs window(const MapArgs& map, std::int64_t row, std::int64_t col, Shape shape) {
  return {shape,
          {static_cast<const T*>(map.x.data) + row * map.x.stride + col, map.x.stride},
          {static_cast<T*>(map.y.data) + row * map.y.stride + col, map.y.stride},
          nullptr};
}

/// One (first, second) pair of parameters per row; `step` is 0 if all rows share one.
template <class Formula, class T>
HWY_NOINLINE void map_row_parameters(const MapArgs& map, Stores stores, const Parameter<T>* first,
                                     const Parameter<T>* second, std::int64_t step) {
  map_rows(Formula(), map.shape, stores, Sink<T>(map.y), Source<T>(map.x),
           RowValue<Parameter<T>>(first, step), RowValue<Parameter<T>>(second, step));
}

/// One pair of parameters per column.
template <class Formula, class T>
HWY_NOINLINE void map_column_parameters(const MapArgs& map, Stores stores,
                                        const Parameter<T>* first, const Parameter<T>* second) {
  map_rows(Formula(), map.shape, stores, Sink<T>(map.y), Source<T>(map.x),
           Source<Parameter<T>>({first, 0}), Source<Parameter<T>>({second, 0}));
}

struct Uniform {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto a = static_cast<P>(args.uniform_a);
    const auto g = static_cast<P>(args.uniform_g);
    const Stores stores = choose_stores<T>(args.map);
    const Folded<Lanes<P>> folded{Lanes<P>(a), Lanes<P>(g)};
    if (folded.is_all_sound()) {
      const P frequency = hn::GetLane(folded.frequency.part[0]);
      const P gain = hn::GetLane(folded.gain.part[0]);
      map_row_parameters<FoldedSnake<kTier>, T>(args.map, stores, &frequency, &gain, 0);
    } else {
      map_row_parameters<GeneralSnake<kTier>, T>(args.map, stores, &a, &g, 0);
    }
    return VECACT_OK;
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    const MapArgs& map = args.map;
    map_rows(GeneralSnake<kTier>(), map.shape, choose_stores<T>(map), Sink<T>(map.y),
             Source<T>(map.x), Source<Parameter<T>>(args.alpha));
    return VECACT_OK;
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const Stores stores = choose_stores<T>(args.map);
    FoldedBlock<P> block;
    for (std::int64_t first = 0; first < args.channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, args.channels - first);
      const P* a = static_cast<const P*>(args.a) + first;
      const P* g = static_cast<const P*>(args.g) + first;
      const bool sound = block.fold(a, g, count);
      for (std::int64_t row = first; row < args.map.shape.rows; row += args.channels) {
        const MapArgs item = window<T>(args.map, row, 0, {count, args.map.shape.cols});
        if (sound) {
          map_row_parameters<FoldedSnake<kTier>, T>(item, stores, block.frequency(), block.gain(), 1);
        } else {
          map_row_parameters<GeneralSnake<kTier>, T>(item, stores, a, g, 1);
        }
      }
    }
    return VECACT_OK;
  }
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto [rows, channels] = args.map.shape;
    const Stores stores = choose_stores<T>(args.map);
    FoldedBlock<P> block;
    for (std::int64_t first = 0; first < channels; first += block.kCapacity) {
      const std::int64_t count = std::min(block.kCapacity, channels - first);
      const P* a = static_cast<const P*>(args.a) + first;
      const P* g = static_cast<const P*>(args.g) + first;
      const MapArgs columns = window<T>(args.map, 0, first, {rows, count});
      if (block.fold(a, g, count)) {
        run_folded<T, kTier>(columns, stores, block);
      } else {
        map_column_parameters<GeneralSnake<kTier>, T>(columns, stores, a, g);
      }
    }
    return VECACT_OK;
  }

  /// Dense short rows are joined into long ones, over which the parameters repeat.
  template <class T, Tier kTier>
  static void run_folded(const MapArgs& map, Stores stores, FoldedBlock<Parameter<T>>& block) {
    const auto [rows, channels] = map.shape;
    const bool dense = map.x.stride == channels && map.y.stride == channels;
    const std::int64_t group = dense ? std::clamp<std::int64_t>(1024 / channels, 1, rows) : 1;
    block.repeat(channels, group * channels);

    MapArgs joined = map;
    joined.shape = {rows / group, group * channels};
    joined.x.stride *= group;
    joined.y.stride *= group;
    map_column_parameters<FoldedSnake<kTier>, T>(joined, stores, block.frequency(), block.gain());
    if (const std::int64_t left = rows % group; left != 0) {
      map_column_parameters<FoldedSnake<kTier>, T>(window<T>(map, rows - left, 0, {1, left * channels}),
                                                   stores, block.frequency(), block.gain());
    }
  }
};

}  // namespace

constexpr SnakeKernels kSnakeKernels = {
    make_variants<SnakeArgs, Uniform>(), make_variants<SnakeArgs, PerElement>(),
    make_variants<SnakeArgs, PerRow>(), make_variants<SnakeArgs, PerColumn>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
