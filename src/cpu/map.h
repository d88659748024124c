// The loop driver of every elementwise op: y = formula(inputs...), row by row.
//
// Heads and tails run the same formula on a partly filled register, so a result never depends on
// where its element stands.
#ifndef VECACT_SRC_CPU_MAP_H_
#define VECACT_SRC_CPU_MAP_H_

#include "cpu/operands.h"

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

#ifndef VECACT_PARTS
#define VECACT_PARTS 4
#endif
/// Registers per step of the main loop.
inline constexpr std::size_t kInterleave = VECACT_PARTS;

/// A shorter row is not worth the extra step that aligns its stores.
inline constexpr std::size_t kLongRowBytes = 2048;

/// An output of this size is out of the cache before anything reads it.
inline constexpr std::int64_t kStreamingBytes = std::int64_t{32} << 20;

enum class Stores { cached, streamed };

/// Streaming saves reading the output's old contents. In place, they are read anyway.
template <class T>
HWY_INLINE Stores choose_stores(const MapArgs& map) {
  const std::int64_t bytes = map.shape.rows * map.shape.cols * std::int64_t{sizeof(T)};
  const bool pays = single::kIsX86 && bytes >= kStreamingBytes && map.x.data != map.y.data;
  return pays ? Stores::streamed : Stores::cached;
}

/// Finishes a row from element i with ordinary stores.
template <class T, class Formula, class... Inputs>
HWY_INLINE void map_rest(const Formula& formula, std::size_t i, std::size_t n, const Sink<T>& y,
                         const Inputs&... inputs) {
  constexpr std::size_t kLanes = Lanes<Parameter<T>>::kLanes;
  for (; i + kInterleave * kLanes <= n; i += kInterleave * kLanes) {
    y.store(formula(inputs.template load<kInterleave>(i)...), i);
  }
  for (; i + kLanes <= n; i += kLanes) y.store(formula(inputs.template load<1>(i)...), i);
  if (i < n) y.store_some(formula(inputs.load_some(i, n - i)...), i, n - i);
}

/// Aligns the stores of a long row and, if asked, streams its body. Returns where it stopped.
template <class T, class Formula, class... Inputs>
HWY_INLINE std::size_t start_long_row(const Formula& formula, std::size_t n, Stores stores,
                                      const Sink<T>& y, const Inputs&... inputs) {
  constexpr std::size_t kStep = Lanes<Parameter<T>, kInterleave>::kLanes;
  std::size_t i = y.distance_to_alignment();
  if (i != 0) y.store_some(formula(inputs.load_some(0, i)...), 0, i);
  if (stores == Stores::streamed) {
    for (; i + kStep <= n; i += kStep) y.stream(formula(inputs.template load<kInterleave>(i)...), i);
  }
  return i;
}

template <class T, class Formula, class... Inputs>
HWY_INLINE void map_rows(const Formula& formula, Shape shape, Stores stores, Sink<T> y,
                         Inputs... inputs) {
  const auto n = static_cast<std::size_t>(shape.cols);
  const bool is_long = n * sizeof(T) >= kLongRowBytes;
  for (std::int64_t rows_left = shape.rows;;) {
    const std::size_t i = is_long ? start_long_row(formula, n, stores, y, inputs.row()...) : 0;
    map_rest(formula, i, n, y, inputs.row()...);
    if (--rows_left == 0) break;
    y.next_row();
    (inputs.next_row(), ...);
  }
  if (stores == Stores::streamed) hwy::FlushStream();
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();

#endif  // VECACT_SRC_CPU_MAP_H_
