// CUDA kernels of Snake: one for each way in which the parameters meet the elements.
#include <vecact/detail/snake.h>

#include <cstdint>
#include <limits>

#include "cuda/map.cuh"

namespace vecact::cuda {
namespace {

template <class P>
struct Channel {
  // It is its own operand, and its own pack, when all elements share it.
  template <int kSize>
  VECACT_INLINE Channel load(const Slot& /*slot*/) const {
    return *this;
  }
  VECACT_INLINE Channel operator[](int /*i*/) const { return *this; }

  P a;
  P g;
};

template <Tier kTier>
struct ChannelSnake {
  template <class P>
  VECACT_INLINE Lanes<P> operator()(Lanes<P> x, Channel<P> channel) const {
    return detail::Snake<kTier>()(x, Lanes<P>(channel.a), Lanes<P>(channel.g));
  }
};

/// Channels first, for the Rows geometry.
template <class P>
struct ChannelOfRow {
  template <int kSize>
  VECACT_INLINE Channel<P> load(const Slot& slot) const {
    const std::uint64_t c = channels.remainder(static_cast<std::uint64_t>(slot.row));
    return {a[c], g[c]};
  }

  const P* a;
  const P* g;
  Divisor<std::uint64_t> channels;
};

/// Channels first, for a dense tensor in the Flat geometry. Rows of any length then cost no partial
/// slots; in return a slot may reach into the next row.
template <class P>
struct ChannelOfIndex {
  struct Straddle {
    VECACT_INLINE Channel<P> operator[](int i) const { return i < split ? first : second; }
    Channel<P> first;
    Channel<P> second;
    int split;
  };

  /// A slot must not span three rows, and indices must fit in 31 bits, in the last block too.
  static bool can_take(Shape shape, int slot_size) {
    return shape.cols >= slot_size &&
           shape.rows * shape.cols <= std::numeric_limits<int>::max() - 65536;
  }

  template <int kSize>
  VECACT_INLINE Straddle load(const Slot& slot) const {
    const int col = static_cast<int>(slot.col);
    const std::uint32_t row = time.quotient(static_cast<std::uint32_t>(col + slot.begin));
    const std::uint32_t c = channels.remainder(row);
    const std::uint32_t next = c + 1 == channels.value() ? 0 : c + 1;
    return {{a[c], g[c]},
            {a[next], g[next]},
            static_cast<int>((row + 1) * time.value() - static_cast<std::uint32_t>(col))};
  }

  const P* a;
  const P* g;
  Divisor<std::uint32_t> time;
  Divisor<std::uint32_t> channels;
};

struct Uniform {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    return map<T>(ChannelSnake<kTier>(), args.map,
                  Channel<P>{static_cast<P>(args.uniform_a), static_cast<P>(args.uniform_g)});
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    return map<T>(detail::Snake<kTier>(), args.map, Source<Parameter<T>>(args.alpha));
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const MapArgs& call = args.map;
    const auto* a = static_cast<const P*>(args.a);
    const auto* g = static_cast<const P*>(args.g);
    const auto as_one_row = [&] {
      MapArgs joined = call;
      join_dense_rows(joined);
      return launch<Flat, T>(ChannelSnake<kTier>(), joined,
                             ChannelOfIndex<P>{a, g, Divisor<std::uint32_t>(call.shape.cols),
                                               Divisor<std::uint32_t>(args.channels)});
    };
    const auto as_rows = [&] {
      return launch<Rows, T>(ChannelSnake<kTier>(), call,
                             ChannelOfRow<P>{a, g, Divisor<std::uint64_t>(args.channels)});
    };
    return launch_either(call,
                         is_dense(call) && ChannelOfIndex<P>::can_take(call.shape, kSlotSize<T>),
                         as_one_row, as_rows);
  }
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    return launch<Rows, T>(detail::Snake<kTier>(), args.map,
                           ColumnValue<P>{static_cast<const P*>(args.a)},
                           ColumnValue<P>{static_cast<const P*>(args.g)});
  }
};

}  // namespace

const SnakeKernels kSnakeKernels = {
    make_variants<SnakeArgs, Uniform>(), make_variants<SnakeArgs, PerElement>(),
    make_variants<SnakeArgs, PerRow>(), make_variants<SnakeArgs, PerColumn>()};

}  // namespace vecact::cuda
