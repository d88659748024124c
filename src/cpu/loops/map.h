// The loop drivers of every elementwise op: y = formula(inputs...).
//
// Heads and tails run the same formula on a partly filled register, so a result never depends on
// where its element stands, or on which driver reaches it.
#pragma once

#include "cpu/loops/sinks.h"
#include "cpu/loops/sources.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Registers per step of a main loop.
inline constexpr std::int64_t kInterleave = 4;

/// Below this many elements, setting up the main loops costs more than they save.
inline constexpr std::int64_t kTinyCall = 64;

/// Rows below this length are faster in bands.
inline constexpr std::int64_t kShortRow = 256;

/// From this length on, a row repays the extra step that aligns its stores.
inline constexpr std::int64_t kLongRow = 512;

/// The tile of a main loop over these operands.
template <class Lane, class... Operands>
using Step =
    Tile<Lane, kInterleave, (Operands::kTakesPairs && ...) ? Parts::in_pairs : Parts::along_a_row>;

/// The first input's load may branch on a bias or a scale. Loaded after that, the others take no
/// register before they are used.
template <class Formula, class Tile, class First, class... Others>
HWY_INLINE auto evaluate(Formula formula, const Tile& tile, const First& first,
                         const Others&... others) {
  auto x = first.load(tile);
  return formula(x, others.load(tile)...);
}

template <class Formula, class Tile, class Sink, class... Inputs>
HWY_INLINE void map_tile(Formula formula, Tile tile, Sink y, Inputs... inputs) {
  y.store(tile, evaluate(formula, tile, inputs...));
}

/// Columns [col, end) of a row, one register at a time.
template <class Formula, class Sink, class... Inputs>
HWY_INLINE void map_stretch(Formula formula, std::int64_t row, std::int64_t col, std::int64_t end,
                            Sink y, Inputs... inputs) {
  using Lane = typename Sink::Lane;
  for (; col < end; col += std::int64_t{Lanes<Lane>::kLanes}) {
    map_tile(formula, edge_at<Lane>(row, col, end), y, inputs...);
  }
}

/// A streaming loop prefetches this many pages ahead, and takes as many as one group.
inline constexpr std::int64_t kPagesAhead = 4;

template <class Sink>
inline constexpr std::int64_t kPageElements = 4096 / sizeof(typename Sink::Element);

/// The main loop: a step at every `jump` columns from the tile's, up to `end`.
template <class Formula, class Tile, class Sink, class... Inputs>
HWY_INLINE void map_steps(Formula formula, Tile tile, std::int64_t end, std::int64_t jump,
                          bool streams, Sink y, Inputs... inputs) {
  for (; tile.col < end; tile.col += jump) {
    const auto result = evaluate(formula, tile, inputs...);
    if (HWY_UNLIKELY(streams)) {
      (inputs.prefetch(tile, kPagesAhead * kPageElements<Sink>), ...);
      y.template store<Stores::streamed>(tile, result);
    } else {
      y.store(tile, result);
    }
  }
}

/// Columns [begin, end) of a row, which are a whole number of steps. Streaming needs `begin` to
/// start a cache line.
///
/// Intel's prefetcher runs only a little ahead within each page, so `across_pages` takes one step
/// in each page of a group, and then the next in each; a page at a time takes 1.4 times as long. On
/// Zen 3 that order takes three times as long instead. In the other orders a group needs one pass.
template <class Formula, class Sink, class... Inputs>
HWY_INLINE void map_body(Formula formula, std::int64_t row, std::int64_t begin, std::int64_t end,
                         Streaming streaming, Sink y, Inputs... inputs) {
  using Tile = Step<typename Sink::Lane, Sink, Inputs...>;
  constexpr std::int64_t kStep = Tile::Vector::kLanes;
  const bool streams = streaming != Streaming::none;
  const std::int64_t group_size = streams ? kPagesAhead * kPageElements<Sink> : end - begin;
  const std::int64_t jump = streaming == Streaming::across_pages ? kPageElements<Sink> : kStep;
  for (std::int64_t group = begin; group < end; group += group_size) {
    const std::int64_t group_end = std::min(group + group_size, end);
    for (std::int64_t first = group; first < std::min(group + jump, group_end); first += kStep) {
      map_steps(formula, Tile{row, first}, group_end, jump, streams, y, inputs...);
    }
  }
}

/// Row after row with the least code, for cases too rare to deserve more.
template <class Formula, class Sink, class... Inputs>
HWY_NOINLINE void map_plainly(Formula formula, Shape shape, Sink y, Inputs... inputs) {
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    map_stretch(formula, row, 0, shape.cols, y, inputs...);
  }
}

/// Row after row, in memory order: a head that aligns the stores, whole steps, and a tail.
template <class Formula, class Sink, class... Inputs>
HWY_INLINE void map_rows_in_steps(Formula formula, Shape shape, Streaming streaming, Sink y,
                                  Inputs... inputs) {
  constexpr std::int64_t kStep = Lanes<typename Sink::Lane, kInterleave>::kLanes;
  const bool is_long = shape.cols >= kLongRow;
  if (!Sink::kCanStream || !is_long) streaming = Streaming::none;
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    const std::int64_t body = is_long ? y.first_aligned_col(row) : 0;
    const std::int64_t tail = shape.cols - (shape.cols - body) % kStep;
    map_stretch(formula, row, 0, body, y, inputs...);
    if (body < tail) map_body(formula, row, body, tail, streaming, y, inputs...);
    map_stretch(formula, row, tail, shape.cols, y, inputs...);
  }
  if (streaming != Streaming::none && streaming != Streaming::in_pieces) hwy::FlushStream();
}

/// The operands come by reference, since copying them to the stack stalls store forwarding, which a
/// short call feels.
template <class Formula, class Sink, class... Inputs>
HWY_NOINLINE void map_rows(Formula formula, Shape shape, [[maybe_unused]] Streaming streaming,
                           const Sink& y, const Inputs&... inputs) {
  if constexpr (HWY_TARGET == HWY_SCALAR) {
    map_plainly(formula, shape, y, inputs...);
  } else {
    map_rows_in_steps(formula, shape, streaming, y, inputs...);
  }
}

/// A tile's columns, from its row down to `bottom`.
template <class Formula, class Tile, class Sink, class... Inputs>
HWY_INLINE void map_down(Formula formula, Tile tile, std::int64_t bottom, Sink y,
                         Inputs... inputs) {
  for (; tile.row < bottom; tile.row += std::int64_t{Tile::kSize / Tile::kAbreast}) {
    map_tile(formula, tile, y, inputs...);
  }
}

/// Down the columns of a band of rows, band after band. Short rows then fill every step of the main
/// loop, tails included.
///
/// Returns the number of rows done, which leaves fewer than kInterleave.
template <class Formula, class Sink, class... Inputs>
HWY_NOINLINE std::int64_t map_bands(Formula formula, Shape shape, Sink y, Inputs... inputs) {
  using Lane = typename Sink::Lane;
  constexpr std::int64_t kLanes = Lanes<Lane>::kLanes;
  constexpr bool kInPairs = Step<Lane, Sink, Inputs...>::kIsInPairs;
  constexpr std::int64_t kBandElements = 1280;
  const std::int64_t rows = shape.rows / kInterleave * kInterleave;
  const std::int64_t band =
      std::max<std::int64_t>(kBandElements / shape.cols / kInterleave, 1) * kInterleave;
  for (std::int64_t top = 0; top < rows; top += band) {
    const std::int64_t bottom = std::min(rows, top + band);
    std::int64_t col = 0;
    for (; kLanes > 1 && col + 2 * kLanes <= shape.cols; col += 2 * kLanes) {
      const Tile<Lane, kInterleave, kInPairs ? Parts::a_pair_abreast : Parts::two_abreast> tile = {
          top, col};
      map_down(formula, tile, bottom, y, in_columns_of(tile, inputs)...);
    }
    for (; col + kLanes <= shape.cols; col += kLanes) {
      const Tile<Lane, kInterleave, Parts::down_a_column> tile = {top, col};
      map_down(formula, tile, bottom, y, in_columns_of(tile, inputs)...);
    }
    if (col < shape.cols) {
      const Tile<Lane, kInterleave, Parts::down_a_column, Fill::partial> tile = {
          top, col, static_cast<std::size_t>(shape.cols - col)};
      map_down(formula, tile, bottom, y, in_columns_of(tile, inputs)...);
    }
  }
  return rows;
}

/// A whole call: y = formula(inputs..., scalars...), with the call's scalars that kIndex lists.
template <class Sink, class Formula, std::size_t... kIndex, class... Inputs>
HWY_INLINE vecact_status map(Formula formula, const Args& args,
                             std::index_sequence<kIndex...> /*scalars*/, Inputs... inputs) {
  using Lane = typename Sink::Lane;
  if (HWY_TARGET != HWY_SCALAR && args.shape.rows == 1 && args.shape.cols < kTinyCall) {
    map_stretch(formula, 0, 0, args.shape.cols, Sink(args), inputs...,
                Constant<Lane>(static_cast<Lane>(args.scalars[kIndex]))...);
  } else {
    map_rows(formula, args.shape, args.streaming, Sink(args), Inputs(inputs)...,
             Constant<Lane>(static_cast<Lane>(args.scalars[kIndex]))...);
  }
  return VECACT_OK;
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
