// Sums down a few columns that have no gaps between their rows, with the bits of "column_sums.h".
//
// A step's rows are one stretch of memory, so its strands add up in whole registers whatever the
// width, and halving the strands is halving that stretch.
#pragma once

#include "cpu/loops/fold.h"

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

template <class T>
struct NarrowSums {
  using Lane = Parameter<T>;
  static constexpr std::int64_t kLanes = Lanes<Lane>::kLanes;
  static constexpr std::int64_t kStep = kInterleave * kLanes;
  static constexpr std::int64_t kBlock = Adding<Lane>::kStepsPerBlock * kStep;
  static constexpr std::int64_t kMostWidth = 64;

  /// Adds a block of whole steps to each column's total.
  static HWY_NOINLINE void add_block(const void* block, std::int64_t rows, std::int64_t width,
                                     SumOf<Lane>* totals) {
    const typename Lanes<Lane>::Tag tag;
    // Each row of this view is a quarter of a step.
    const std::int64_t quarter = kLanes * width;
    const Source<T> quarters({block, quarter});
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array's members lack the target.
    alignas(kCacheLine) Lane strands[kLanes * kMostWidth];
    for (std::int64_t col = 0; col < quarter; col += kLanes) {
      Lanes<Lane, kInterleave> sums(Adding<Lane>::kNeutral);
      for (std::int64_t row = 0; row < rows / kLanes; row += kInterleave) {
        sums = sums + quarters.load(Tile<Lane, kInterleave, Parts::down_a_column>{row, col});
      }
      hn::Store(combine_parts<Adding<Lane>>(sums), tag, strands + col);
    }
    for (std::int64_t half = quarter / 2; half >= width; half /= 2) {
      for (std::int64_t i = 0; i < half; ++i) strands[i] += strands[half + i];
    }
    for (std::int64_t i = 0; i < width; ++i) totals[i].add(strands[i]);
  }
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
