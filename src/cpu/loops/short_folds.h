// Reductions of rows so short that folding across a register would take most of their time. Each
// row is folded into a register, as "fold.h" does it; transposed, a square of those needs no more
// than a vertical fold.
#pragma once

#include "cpu/loops/fold.h"
#include "cpu/simd/transpose.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Up to here a row is at most one block and a tail.
template <class Lane>
inline constexpr std::int64_t kMostShortTerms =
    Adding<Lane>::kStepsPerBlock* std::int64_t{Lanes<Lane, kInterleave>::kLanes};

/// Lane k is Fold::across of register k.
template <class Fold, class Lane>
HWY_INLINE Register<Lane> across_each(const Square<Lane>& rows) {
  Square<Lane> lanes = transposed(rows);
#pragma GCC unroll 4
  for (std::size_t half = Lanes<Lane>::kLanes / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half; ++k) {
      lanes.part[k] = Fold::combine(lanes.part[k], lanes.part[k + half]);
    }
  }
  return lanes.part[0];
}

/// A register of each row from `col` on, which is neutral past the row's end.
template <class Fold, class Terms, class Lane = typename Terms::Step::Lane>
HWY_INLINE Square<Lane> tails_from(const Terms& terms, std::int64_t first, std::int64_t col,
                                   std::int64_t cols) {
  const hn::ScalableTag<Lane> tag;
  const std::size_t used = edge_at<Lane>(first, col, cols).used_lanes;
  Square<Lane> rows =
      terms(Tile<Lane, Lanes<Lane>::kLanes, Parts::down_a_column, Fill::partial>{first, col, used});
  for (auto& row : rows.part) {
    row = hn::IfThenElse(hn::FirstN(tag, used), row, hn::Set(tag, Fold::kNeutral));
  }
  return rows;
}

/// Takes as many rows as a register has lanes.
template <class Fold, class Terms>
HWY_INLINE void fold_short_rows(const Terms& terms, std::int64_t first, std::int64_t cols,
                                double* results) {
  using Lane = typename Terms::Step::Lane;
  using Step = Tile<Lane, kInterleave>;
  constexpr std::int64_t kRows = Lanes<Lane>::kLanes;
  const hn::ScalableTag<Lane> tag;
  const std::int64_t whole = cols - cols % std::int64_t{Step::Vector::kLanes};
  Register<Lane> of_blocks = hn::Set(tag, Fold::kNeutral);
  Register<Lane> of_tails = of_blocks;
  if (whole > 0) {
    Square<Lane> rows;
    for (std::int64_t k = 0; k < kRows; ++k) {
      rows.part[k] = combine_parts<Fold>(fold_block<Fold, Step>(terms, first + k, 0, whole));
    }
    of_blocks = across_each<Fold>(rows);
  }
  if (whole < cols) {
    Square<Lane> tails = tails_from<Fold>(terms, first, whole, cols);
    for (std::int64_t col = whole + kRows; col < cols; col += kRows) {
      const Square<Lane> next = tails_from<Fold>(terms, first, col, cols);
      for (std::int64_t k = 0; k < kRows; ++k)
        tails.part[k] = Fold::combine(tails.part[k], next.part[k]);
    }
    of_tails = across_each<Fold>(tails);
  }
  // The two parts of a sum meet in double.
  constexpr bool kIsSum = std::is_same_v<Fold, Adding<Lane>>;
  alignas(kCacheLine) Lane parts[2][kRows];  // NOLINT(modernize-avoid-c-arrays)
  hn::Store(kIsSum ? of_blocks : Fold::combine(of_blocks, of_tails), tag, parts[0]);
  hn::Store(of_tails, tag, parts[1]);
  for (std::int64_t k = 0; k < kRows; ++k) {
    results[k] = kIsSum ? double{parts[0][k]} + double{parts[1][k]} : double{parts[0][k]};
  }
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
