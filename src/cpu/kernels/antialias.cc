// CPU kernels of anti-aliased Snake: cutting a call into pieces. They are independent, and only a
// signal's first touches a stream's state.
#include "cpu/loops/antialias.h"
#include "cpu/kernels/folded_snake.h"
#include "cpu/loops/short_chunk.h"
#include "cpu/simd/transpose.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

/// Rows up to this length are faster side by side, as columns, than one after another.
constexpr std::int64_t kShortSignal = HWY_TARGET == HWY_SCALAR ? 0 : 240;

/// The same for the last channels, if they do not fill a register.
constexpr std::int64_t kShortLeftover = 32;

/// The positions in a piece. A piece of columns should find its neighbour's lines in the cache.
constexpr std::int64_t kRowPiece = 16384;
constexpr std::int64_t kColumnPiece = 192;
constexpr std::int64_t kNarrowPiece = 768;

/// Neighbouring channels of one batch item, from their position 0 on, and a stretch of positions.
struct Piece {
  std::int64_t item;
  std::int64_t channel;
  std::int64_t width;
  Input x;
  Output y;
  std::int64_t begin;
  std::int64_t end;
};

/// A call's pieces, numbered in the order of their memory.
template <class T, Tier kTier>
class Pieces {
 public:
  using P = Parameter<T>;

  HWY_INLINE Pieces(const AntialiasArgs& args, AntialiasForm form)
      : args_(args),
        filter_(args.up, args.down),
        is_along_rows_(form == kAlongRows),
        positions_(args.outputs + kFilterReach - args.delay()),
        width_(is_along_rows_ && args.outputs > kShortSignal ? 1 : kLanes),
        length_(is_along_rows_             ? kRowPiece
                : is_narrow(args.channels) ? kNarrowPiece
                                           : kColumnPiece),
        across_((args.channels + width_ - 1) / width_),
        along_((positions_ + length_ - 1) / length_) {}

  [[nodiscard]] std::int64_t size() const { return args_.batch * across_ * along_; }

  HWY_NOINLINE void operator()(std::int64_t begin, std::int64_t end) const {
    const std::int64_t inners = is_along_rows_ ? along_ : across_;
    const std::int64_t outers = is_along_rows_ ? across_ : along_;
    std::int64_t inner = begin % inners;
    std::int64_t outer = begin / inners % outers;
    std::int64_t item = begin / inners / outers;
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t channel = (is_along_rows_ ? outer : inner) * width_;
      const std::int64_t position = (is_along_rows_ ? inner : outer) * length_;
      const std::int64_t row =
          is_along_rows_ ? item * args_.channels + channel : item * args_.outputs;
      const std::int64_t col = is_along_rows_ ? 0 : channel;
      const Piece piece = {item,
                           channel,
                           std::min(width_, args_.channels - channel),
                           args_.in[0].template from<T>(row, col),
                           args_.y.template from<T>(row, col),
                           position,
                           std::min(position + length_, positions_)};
      if (!is_along_rows_ && is_narrow(piece.width)) {
        run_as_rows(piece);
      } else if (!is_along_rows_) {
        run<kDownColumns>(piece);
      } else if (width_ == 1 || (piece.width < kLanes && args_.outputs > kShortLeftover)) {
        run_in_turn(piece);
      } else if constexpr (kShortSignal != 0) {
        run_side_by_side(piece);
      }
      if (++inner < inners) continue;
      inner = 0;
      if (++outer < outers) continue;
      outer = 0;
      ++item;
    }
  }

 private:
  static constexpr std::int64_t kLanes = Lanes<P>::kLanes;

  /// Whether so few columns are faster one by one. Only AVX-512 takes part of a register cheaply.
  [[nodiscard]] HWY_INLINE bool is_narrow(std::int64_t width) const {
    return width < (HWY_TARGET == HWY_AVX3 ? kLanes / 3 : kLanes) && args_.outputs > kShortLeftover;
  }

  [[nodiscard]] HWY_INLINE P* state_of(const Piece& piece) const {
    if (args_.state == nullptr || piece.begin != 0) return nullptr;
    return static_cast<P*>(args_.state) + piece.item * AntialiasArgs::kStateRows * args_.channels +
           piece.channel;
  }

  template <AntialiasForm kForm>
  [[nodiscard]] HWY_INLINE Signals<T, kForm> signals_of(const Piece& piece) const {
    return {args_, piece.x, piece.y, state_of(piece), static_cast<std::size_t>(piece.width)};
  }

  template <AntialiasForm kForm>
  HWY_INLINE void run(const Piece& piece) const {
    const bool streams = state_of(piece) != nullptr;
    if (streams && kForm == kDownColumns && take_short_chunk(piece)) return;
    filter<kForm>(piece);
    if (streams) advance_stream<kForm>(piece);
  }

  /// Returns whether the piece was one.
  HWY_NOINLINE bool take_short_chunk(const Piece& piece) const {
    if (args_.samples == 0 || args_.samples > kShortChunk) return false;
    const Signals<T, kDownColumns> signals = signals_of<kDownColumns>(piece);
    const Folded<Lanes<P>> folded(Lanes<P>::of(parameter(signals, args_.a, piece)),
                                  Lanes<P>::of(parameter(signals, args_.g, piece)));
    if (signals.first() != -AntialiasArgs::kHistory || !folded.is_all_sound()) return false;
    run_short_chunk<FoldedSnake<kTier>>(filter_, signals, args_.samples, folded.frequency.part[0],
                                        folded.gain.part[0]);
    return true;
  }

  template <class Walk>
  static HWY_INLINE Register<P> parameter(const Walk& signals, const void* all,
                                          const Piece& piece) {
    return signals.of_channels(static_cast<const P*>(all) + piece.channel);
  }

  template <AntialiasForm kForm>
  HWY_NOINLINE void filter(const Piece& piece) const {
    using Walk = Signals<T, kForm>;
    using V = Lanes<P>;
    constexpr std::size_t kCount = HWY_TARGET == HWY_SCALAR ? 1 : 4;
    const Walk signals = signals_of<kForm>(piece);
    const auto a = parameter(signals, args_.a, piece);
    const auto g = parameter(signals, args_.g, piece);
    if (const Folded<V> folded(V::of(a), V::of(g)); HWY_LIKELY(folded.is_all_sound())) {
      AntialiasLoop<Walk, FoldedSnake<kTier>, kCount>::run(
          args_, filter_, signals, folded.frequency.part[0], folded.gain.part[0], piece.begin,
          piece.end);
    } else {
      AntialiasLoop<Walk, GeneralSnake<kTier>, 1>::run(args_, filter_, signals, a, g, piece.begin,
                                                       piece.end);
    }
  }

  template <AntialiasForm kForm>
  HWY_NOINLINE void advance_stream(const Piece& piece) const {
    const Signals<T, kForm> signals = signals_of<kForm>(piece);
    // Outputs from before the signal's start are 0.
    const std::int64_t early = std::min(args_.delay() + signals.first(), args_.outputs);
    for (std::int64_t i = 0; i < early; i += Signals<T, kForm>::kTimesPerRegister)
      signals.store(Lanes<P>(0), i, 0, early);
    signals.update_state();
  }

  /// Each column goes through buffers that hold the piece's stretch of it.
  HWY_NOINLINE void run_as_rows(const Piece& piece) const {
    constexpr std::int64_t kMargin = 64;  // No loop reads further from its piece.
    const std::int64_t first = std::max<std::int64_t>(piece.begin - kMargin, 0);
    const std::int64_t samples = std::min(piece.end + kMargin, args_.samples) - first;
    const std::int64_t lag = kFilterReach - args_.delay();
    const std::int64_t output = std::max<std::int64_t>(piece.begin - lag, 0);
    // NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) T x[kNarrowPiece + 2 * kMargin];
    alignas(kCacheLine) T y[kNarrowPiece + kMargin];
    // NOLINTEND(modernize-avoid-c-arrays)
    for (std::int64_t i = 0; i < piece.width; ++i) {
      copy_column<T>(samples, piece.x.from<T>(first, i), {x, 1});
      filter<kAlongRows>({piece.item, piece.channel + i, 1, Input{x, 0}.from<T>(0, -first),
                          Output{y, 0}.from<T>(0, -first), piece.begin, piece.end});
      copy_column<T>(piece.end - lag - output, {y + (output - first), 1},
                     piece.y.from<T>(output, i));
    }
    if (state_of(piece) != nullptr) advance_stream<kDownColumns>(piece);
  }

  HWY_INLINE void run_in_turn(const Piece& piece) const {
    for (std::int64_t i = 0; i < piece.width; ++i) {
      run<kAlongRows>({piece.item, piece.channel + i, 1, piece.x.from<T>(i, 0),
                       piece.y.from<T>(i, 0), piece.begin, piece.end});
    }
  }

  /// Out of line, so that its buffer and a PairBuffer are never on the stack together.
  HWY_NOINLINE void run_side_by_side(Piece piece) const {
    // y follows x through one buffer, far enough behind to spare the samples that a state keeps.
    constexpr std::int64_t kGap = AntialiasArgs::kHistory * kLanes;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) T buffer[kGap + kShortSignal * kLanes];
    const Output rows = piece.y;
    transpose<T>({piece.width, args_.samples}, piece.x, {buffer + kGap, kLanes});
    piece.x = {buffer + kGap, kLanes};
    piece.y = {buffer, kLanes};
    run<kDownColumns>(piece);
    transpose<T>({args_.outputs, piece.width}, {buffer, kLanes}, rows);
  }

  const AntialiasArgs& args_;
  detail::AntialiasFilter<P> filter_;
  bool is_along_rows_;
  std::int64_t positions_;
  std::int64_t width_;
  std::int64_t length_;
  std::int64_t across_;
  std::int64_t along_;
};

template <AntialiasForm kForm>
struct Antialias {
  template <class T, Tier kTier>
  static vecact_status run(const AntialiasArgs& args) {
    const Pieces<T, kTier> pieces(args, kForm);
    for_each_part(*args.context, count_tasks(*args.context, args.shape), pieces.size(), 1, pieces);
    return VECACT_OK;
  }
};

}  // namespace

constexpr AntialiasKernels kAntialiasKernels = {make_variants<Antialias<kAlongRows>>(),
                                                make_variants<Antialias<kDownColumns>>()};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
