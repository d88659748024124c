// How a call's elements are dealt to threads.
//
// Each row is cut into slots at the 16-byte boundaries of the *output*, so that all but a row's
// first and last slot are one aligned store, whatever the pointer, the stride and the length.
#ifndef VECACT_SRC_CUDA_GEOMETRY_CUH_
#define VECACT_SRC_CUDA_GEOMETRY_CUH_

#include <cstdint>

#include "cuda/divisor.cuh"
#include "kernel_table.h"

namespace vecact::cuda {

inline constexpr int kAccessBytes = 16;

/// Elements per slot.
template <class T>
inline constexpr int kSlotSize = kAccessBytes / sizeof(T);

/// Neighbouring positions of one row, of which [begin, end) exist.
struct Slot {
  std::int64_t row;
  std::int64_t col;  // Of position 0; negative in a row's first slot if the row is unaligned.
  int begin;
  int end;
};

/// The number of elements by which `row` starts after a boundary.
template <class T>
__host__ __device__ int skew_of(const T* row) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(row) / sizeof(T) % kSlotSize<T>);
}

/// Slot `index` of a row. One past the row's end is empty.
template <class T>
VECACT_INLINE Slot slot_in_row(std::int64_t row, std::uint64_t index, int skew, std::int64_t cols) {
  const std::int64_t col = static_cast<std::int64_t>(index) * kSlotSize<T> - skew;
  const std::int64_t left = cols - col;
  return {row, col, index == 0 ? skew : 0,
          left >= kSlotSize<T> ? kSlotSize<T>
          : left > 0           ? static_cast<int>(left)
                               : 0};
}

template <class T>
std::int64_t count_slots(int skew, std::int64_t cols) {
  return (skew + cols + kSlotSize<T> - 1) / kSlotSize<T>;
}

/// One row. A 16-bit kernel has so few instructions to spare that this deserves its own code.
template <class T>
class Flat {
 public:
  explicit Flat(const MapArgs& call)
      : length_(call.shape.cols), skew_(skew_of(static_cast<const T*>(call.y.data))) {}

  std::int64_t slots() const { return count_slots<T>(skew_, length_); }
  VECACT_INLINE Slot locate(std::uint64_t index) const {
    return slot_in_row<T>(0, index, skew_, length_);
  }

 private:
  std::int64_t length_;
  int skew_;
};

/// Any rows. Slots are numbered through all of them, so short rows fill a block as long ones do.
template <class T>
class Rows {
 public:
  explicit Rows(const MapArgs& call)
      : shape_(call.shape),
        y_(static_cast<const T*>(call.y.data)),
        stride_(call.y.stride),
        slots_per_row_(count_slots<T>(stride_ % kSlotSize<T> == 0 ? skew_of(y_) : kSlotSize<T> - 1,
                                      shape_.cols)) {}

  std::int64_t slots() const {
    return shape_.rows * static_cast<std::int64_t>(slots_per_row_.value());
  }

  VECACT_INLINE Slot locate(std::uint64_t index) const {
    const auto row = static_cast<std::int64_t>(slots_per_row_.quotient(index));
    Slot slot = slot_in_row<T>(row, slots_per_row_.remainder(index), skew_of(y_ + row * stride_),
                               shape_.cols);
    if (row >= shape_.rows) slot.end = 0;
    return slot;
  }

 private:
  Shape shape_;
  const T* y_;
  std::int64_t stride_;
  Divisor<std::uint64_t> slots_per_row_;
};

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_GEOMETRY_CUH_
