// Transposing a matrix, a square of registers at a time.
#pragma once

#include "cpu/simd/elements.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// As many registers as each has lanes.
template <class Lane>
using Square = Lanes<Lane, Lanes<Lane>::kLanes>;

/// Each of log2(lanes) rounds zips the first half of the registers with the second.
template <class Lane>
HWY_INLINE Square<Lane> transposed(Square<Lane> square) {
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kSide = Lanes<Lane>::kLanes;
  const typename Lanes<Lane>::Tag tag;
#if HWY_TARGET == HWY_AVX2
  // One instruction zips only within each half of a register, so the halves change places first.
  constexpr std::size_t kGroup = kSide / 2;
  for (std::size_t k = 0; k < kGroup; ++k) {
    const auto top = square.part[k];
    square.part[k] = hn::ConcatLowerLower(tag, square.part[kGroup + k], top);
    square.part[kGroup + k] = hn::ConcatUpperUpper(tag, square.part[kGroup + k], top);
  }
#else
  constexpr std::size_t kGroup = kSide;
#endif
#pragma GCC unroll 4
  for (std::size_t zipped = 1; zipped < kGroup; zipped *= 2) {
    const Square<Lane> before = square;
    for (std::size_t k = 0; k < kSide; k += 2) {
      const std::size_t first = k - k % kGroup / 2;
      const auto a = before.part[first];
      const auto b = before.part[first + kGroup / 2];
      constexpr bool kIsWhole = kGroup == kSide;
      square.part[k] = kIsWhole ? InterleaveWholeLower(tag, a, b) : InterleaveLower(tag, a, b);
      square.part[k + 1] = kIsWhole ? InterleaveWholeUpper(tag, a, b) : InterleaveUpper(tag, a, b);
    }
  }
#endif
  return square;
}

/// Word is an unsigned integer. One of 16 bits crosses the registers in a lane of 32.
template <class Word>
HWY_INLINE void transpose_square(Input from, Output to) {
  using Lane = std::common_type_t<Word, std::uint32_t>;
  constexpr std::int64_t kSide = Lanes<Lane>::kLanes;
  const TagOf<Word, Lane> tag;
  Square<Lane> square;
#pragma GCC unroll 16
  for (std::int64_t k = 0; k < kSide; ++k) {
    square.part[k] =
        widen<Lane>(hn::LoadU(tag, static_cast<const Word*>(from.data) + k * from.stride));
  }
  square = transposed(square);
#pragma GCC unroll 16
  for (std::int64_t k = 0; k < kSide; ++k) {
    Word* row = static_cast<Word*>(to.data) + k * to.stride;
    if constexpr (std::is_same_v<Word, Lane>) {
      hn::StoreU(square.part[k], tag, row);
    } else {
      hn::StoreU(hn::DemoteTo(tag, hn::BitCast(hn::ScalableTag<std::int32_t>(), square.part[k])),
                 tag, row);
    }
  }
}

template <class T>
HWY_INLINE void copy_column(std::int64_t rows, Input from, Output to) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < rows; ++i) {
    static_cast<T*>(to.data)[i * to.stride] = static_cast<const T*>(from.data)[i * from.stride];
  }
}

/// `shape` is the input's.
template <class T>
HWY_NOINLINE void transpose(Shape shape, Input from, Output to) {
  constexpr std::int64_t kSide = Lanes<Parameter<T>>::kLanes;
  if (shape.cols < std::min(shape.rows, kSide)) {
    for (std::int64_t col = 0; col < shape.cols; ++col) {
      copy_column<T>(shape.rows, from.from<T>(0, col), {to.from<T>(col, 0).data, 1});
    }
    return;
  }
  if (shape.rows < kSide) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      copy_column<T>(shape.cols, {from.from<T>(row, 0).data, 1}, to.from<T>(0, row));
    }
    return;
  }
  for (std::int64_t i = 0; i < shape.rows; i += kSide) {
    for (std::int64_t j = 0; j < shape.cols; j += kSide) {
      // The last square overlaps its neighbour, which costs less than partial accesses.
      const std::int64_t row = std::min(i, shape.rows - kSide);
      const std::int64_t col = std::min(j, shape.cols - kSide);
      // NOLINTBEGIN(readability-suspicious-call-argument): the swap is the point.
      transpose_square<hwy::UnsignedFromSize<sizeof(T)>>(from.from<T>(row, col),
                                                         to.from<T>(col, row));
      // NOLINTEND(readability-suspicious-call-argument)
    }
  }
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
