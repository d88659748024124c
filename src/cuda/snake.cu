// CUDA kernels of Snake: one for each way in which the parameters meet the elements.
#include <vecact/detail/snake.h>

#include <cstdint>
#include <limits>

#include "cuda/map.cuh"

namespace vecact::cuda {
namespace {

template <class P>
struct Channel {
  // It is its own pack when all of a slot shares it.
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

/// Channels first, for a geometry with rows. Word holds a row's index.
template <class P, class Word>
struct ChannelOfRow : AlwaysAligned {
  template <int kSize, class AnySlot>
  VECACT_INLINE Channel<P> load(const AnySlot& slot) const {
    const Word c = channels.remainder(static_cast<Word>(slot.row));
    return {a[c], g[c]};
  }

  const P* a;
  const P* g;
  Divisor<Word> channels;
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
  static vecact_status run(const Args& args) {
    return map_with<T, detail::Snake<kTier>>(args, std::make_index_sequence<2>(),
                                             BiasedSource<T>(args));
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    return map<T, detail::Snake<kTier>>(args, Source<T>(args.in[0]),
                                        Source<Parameter<T>>(args.in[1]));
  }
};

struct PerRow {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using P = Parameter<T>;
    using Formula = ChannelSnake<kTier>;
    constexpr int kSize = kSlotSize<T>;
    const Source<T> x(args.in[0]);
    const auto* a = static_cast<const P*>(args.in[1].data);
    const auto* g = static_cast<const P*>(args.in[2].data);
    const auto as_one_row = [&] {
      Args joined = args;
      joined.shape = {1, args.shape.rows * args.shape.cols};
      return map_in<Flat<T, kSize>, T, Formula>(
          joined, x,
          ChannelOfIndex<P>{a, g, Divisor<std::uint32_t>(args.shape.cols),
                            Divisor<std::uint32_t>(args.channels)});
    };
    const auto as_rows = [&] {
      return map_in<Rows<T, kSize>, T, Formula>(
          args, x, ChannelOfRow<P, std::uint64_t>{{}, a, g, Divisor<std::uint64_t>(args.channels)});
    };
    const auto unaligned = [&] {
      return launch_either(args, is_dense(args) && ChannelOfIndex<P>::can_take(args.shape, kSize),
                           as_one_row, as_rows);
    };
    return map_if_aligned<T, Formula, kSize>(
        args, unaligned, x,
        ChannelOfRow<P, std::uint32_t>{{}, a, g, Divisor<std::uint32_t>(args.channels)});
  }
};

struct PerColumn {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using P = Parameter<T>;
    return map<T, detail::Snake<kTier>>(args, Source<T>(args.in[0]),
                                        ColumnValue<P>{static_cast<const P*>(args.in[1].data)},
                                        ColumnValue<P>{static_cast<const P*>(args.in[2].data)});
  }
};

}  // namespace

const SnakeKernels kSnakeKernels = {make_gpu_variants<Uniform>(), make_gpu_variants<PerElement>(),
                                    make_gpu_variants<PerRow>(), make_gpu_variants<PerColumn>()};

}  // namespace vecact::cuda
