// How a call's elements are dealt to threads.
//
// Each row is cut into slots at the 16-byte boundaries of the *output*, so that all but a row's
// first and last slot are one aligned store, whatever the pointer, the stride and the length. Slots
// are numbered through all rows, so short rows fill a block as well as long ones do.
#ifndef VECACT_SRC_CUDA_GEOMETRY_H_
#define VECACT_SRC_CUDA_GEOMETRY_H_

#include <cstdint>

#include "kernel_table.h"

namespace vecact::cuda {

inline constexpr int kAccessBytes = 16;

/// Division by a number known at launch, as a multiplication (Granlund and Montgomery 1994).
struct Divisor {
  /// `divisor` is in [1, 2^63), and so must dividends be below 2^63.
  explicit Divisor(std::uint64_t divisor) : value(divisor) {
    while ((std::uint64_t{1} << shift) < divisor) ++shift;
    __extension__ using Wide = unsigned __int128;
    multiplier = static_cast<std::uint64_t>(((Wide{1} << (63 + shift)) - 1) / divisor + 1);
  }

#ifdef __CUDACC__
  __device__ std::uint64_t quotient(std::uint64_t n) const {
    return __umul64hi(2 * n, multiplier) >> shift;
  }
  __device__ std::uint64_t remainder(std::uint64_t n) const { return n - quotient(n) * value; }
#endif

  std::uint64_t value;
  std::uint64_t multiplier = 0;
  unsigned shift = 0;
};

struct Geometry {
  Shape shape;
  Divisor slots_per_row;
};

template <class T>
Geometry make_geometry(Shape shape, Output y) {
  constexpr std::int64_t kSlot = kAccessBytes / sizeof(T);
  // The most elements by which a row starts after a boundary.
  const bool same_in_all_rows = shape.rows == 1 || y.stride % kSlot == 0;
  const auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(y.data) / sizeof(T) % kSlot);
  const std::int64_t skew = same_in_all_rows ? first : kSlot - 1;
  return {shape, Divisor(static_cast<std::uint64_t>((skew + shape.cols - 1) / kSlot + 1))};
}

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_GEOMETRY_H_
