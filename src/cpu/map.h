// The loop drivers of every elementwise op: y = formula(inputs...).
//
// Heads and tails run the same formula on a partly filled register, so a result never depends on
// where its element stands, or on which driver reaches it.
#ifndef VECACT_SRC_CPU_MAP_H_
#define VECACT_SRC_CPU_MAP_H_

#include "cpu/operands.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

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

/// An output of this size would be out of the cache before anything reads it.
inline constexpr std::int64_t kStreamingBytes = std::int64_t{16} << 20;

/// Streaming saves reading the output's old contents. In place, they are read anyway.
template <class T>
HWY_INLINE Stores choose_stores(const MapArgs& call) {
  const std::int64_t bytes = call.shape.rows * call.shape.cols * std::int64_t{sizeof(T)};
  const bool pays = bytes >= kStreamingBytes && call.x.data != call.y.data;
  return single::kIsX86 && pays ? Stores::streamed : Stores::cached;
}

template <Stores kStores = Stores::cached, class Formula, class Tile, class T, class... Inputs>
HWY_INLINE void map_tile(Formula formula, Tile tile, Sink<T> y, Inputs... inputs) {
  y.template store<kStores>(tile, formula(inputs.load(tile)...));
}

/// Columns [col, end) of a row, one register at a time.
template <class Formula, class T, class... Inputs>
HWY_INLINE void map_stretch(Formula formula, std::int64_t row, std::int64_t col, std::int64_t end,
                            Sink<T> y, Inputs... inputs) {
  constexpr std::int64_t kLanes = Lanes<Parameter<T>>::kLanes;
  for (; col <= end - kLanes; col += kLanes) {
    map_tile(formula, Tile<1, Parts::along_a_row>{row, col}, y, inputs...);
  }
  if (const auto left = static_cast<std::size_t>(end - col); left != 0) {
    map_tile(formula, Tile<1, Parts::along_a_row, Fill::partial>{row, col, left}, y, inputs...);
  }
}

/// Streams what it can of a row from `col`, which starts a cache line, and returns where it
/// stopped.
///
/// A core's prefetcher runs only a little ahead within each page, so several pages advance together
/// while the next several are requested. One page at a time takes 1.4 times as long.
template <class Formula, class T, class... Inputs>
HWY_INLINE std::int64_t stream_row(Formula formula, std::int64_t row, std::int64_t col,
                                   std::int64_t cols, Sink<T> y, Inputs... inputs) {
  constexpr std::int64_t kStep = Lanes<Parameter<T>, kInterleave>::kLanes;
  constexpr std::int64_t kPage = 4096 / sizeof(T);
  constexpr std::int64_t kGroup = 4 * kPage;
  while (col <= cols - kStep) {
    const std::int64_t end = col + std::min((cols - col) / kStep * kStep, kGroup);
    for (std::int64_t start = col; start < std::min(col + kPage, end); start += kStep) {
      for (std::int64_t first = start; first < end; first += kPage) {
        const Tile<kInterleave, Parts::along_a_row> tile = {row, first};
        (inputs.prefetch(tile, kGroup), ...);
        map_tile<Stores::streamed>(formula, tile, y, inputs...);
      }
    }
    col = end;
  }
  return col;
}

/// Row after row, in memory order.
template <class Formula, class T, class... Inputs>
HWY_NOINLINE void map_rows(Formula formula, Shape shape, Stores stores, Sink<T> y,
                           Inputs... inputs) {
  constexpr std::int64_t kStep = Lanes<Parameter<T>, kInterleave>::kLanes;
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    std::int64_t col = 0;
    if (shape.cols >= kLongRow) {
      col = y.first_aligned_col(row);
      map_stretch(formula, row, 0, col, y, inputs...);
      if (single::kIsX86 && stores == Stores::streamed) {
        col = stream_row(formula, row, col, shape.cols, y, inputs...);
      }
    }
    for (; col <= shape.cols - kStep; col += kStep) {
      map_tile(formula, Tile<kInterleave, Parts::along_a_row>{row, col}, y, inputs...);
    }
    map_stretch(formula, row, col, shape.cols, y, inputs...);
  }
  if (stores == Stores::streamed) hwy::FlushStream();
}

/// Row after row with the least code, for cases too rare to deserve more.
template <class Formula, class T, class... Inputs>
HWY_NOINLINE void map_plainly(Formula formula, Shape shape, Sink<T> y, Inputs... inputs) {
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    map_stretch(formula, row, 0, shape.cols, y, inputs...);
  }
}

/// Down the columns of a band of rows, band after band. Short rows then fill every step of the main
/// loop, tails included.
///
/// Returns the number of rows done, which leaves fewer than kInterleave.
template <class Formula, class T, class... Inputs>
HWY_NOINLINE std::int64_t map_bands(Formula formula, Shape shape, Sink<T> y, Inputs... inputs) {
  constexpr std::int64_t kLanes = Lanes<Parameter<T>>::kLanes;
  constexpr std::int64_t kBandElements = 1280;
  const std::int64_t rows = shape.rows / kInterleave * kInterleave;
  const std::int64_t band =
      std::max<std::int64_t>(kBandElements / shape.cols / kInterleave, 1) * kInterleave;
  const std::int64_t whole_cols = shape.cols / kLanes * kLanes;
  const auto left = static_cast<std::size_t>(shape.cols - whole_cols);
  for (std::int64_t top = 0; top < rows; top += band) {
    const std::int64_t bottom = std::min(rows, top + band);
    for (std::int64_t col = 0; col < whole_cols; col += kLanes) {
      for (std::int64_t row = top; row < bottom; row += kInterleave) {
        map_tile(formula, Tile<kInterleave, Parts::down_a_column>{row, col}, y, inputs...);
      }
    }
    for (std::int64_t row = top; left != 0 && row < bottom; row += kInterleave) {
      const Tile<kInterleave, Parts::down_a_column, Fill::partial> tile = {row, whole_cols, left};
      map_tile(formula, tile, y, inputs...);
    }
  }
  return rows;
}

/// A whole call: y = formula(x, parameters...).
template <class T, class Formula, class... Parameters>
HWY_INLINE vecact_status map(Formula formula, const MapArgs& call, Parameters... parameters) {
  const Sink<T> y(call.y);
  const Source<T> x(call.x);
  if (call.shape.rows == 1 && call.shape.cols < kTinyCall) {
    map_stretch(formula, 0, 0, call.shape.cols, y, x, parameters...);
  } else {
    map_rows(formula, call.shape, choose_stores<T>(call), y, x, parameters...);
  }
  return VECACT_OK;
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();

#endif  // VECACT_SRC_CPU_MAP_H_
