// How a call's elements are dealt to threads.
//
// Each row is cut into slots at the vector boundaries of the *output*, so that all but a row's
// first and last slot are one aligned store, whatever the pointer, the stride and the length.
#pragma once

#include <vecact/detail/args.h>
#include <vecact/detail/cuda/divisor.cuh>

#include <cstdint>

namespace vecact::detail::gpu {

inline constexpr int kAccessBytes = 16;

/// Elements per slot, unless another type in the call is wider.
template <class T>
inline constexpr int kSlotSize = kAccessBytes / sizeof(T);

/// Neighbouring positions of one row, of which [begin, end) exist.
struct Slot {
  /// The same slot in an array with two elements for each position.
  VECACT_INLINE Slot doubled() const { return {row, 2 * col, 2 * begin, 2 * end}; }
  VECACT_INLINE bool is_empty() const { return end <= begin; }

  std::int64_t row;
  std::int64_t col;  // Of position 0; negative in a row's first slot if the row is unaligned.
  int begin;
  int end;
};

/// A slot that is known to be whole, and aligned in every array.
struct WholeSlot {
  VECACT_INLINE WholeSlot doubled() const { return {row, 2 * col}; }
  VECACT_INLINE bool is_empty() const { return false; }

  std::int64_t row;
  std::int64_t col;
};

/// The number of elements by which `row` starts after a multiple of kSize.
template <int kSize, class T>
__host__ __device__ int skew_of(const T* row) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(row) / sizeof(T) % kSize);
}

/// Slot `index` of a row. One past the row's end is empty. Count is int or std::int64_t.
template <int kSize, class Count>
VECACT_INLINE Slot slot_in_row(std::int64_t row, std::uint64_t index, int skew, Count cols) {
  const Count col = static_cast<Count>(index) * kSize - skew;
  const Count left = cols - col;
  return {row, col, index == 0 ? skew : 0,
          left >= kSize ? kSize
          : left > 0    ? static_cast<int>(left)
                        : 0};
}

__host__ __device__ constexpr std::int64_t divide_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit;
}

__host__ __device__ constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return divide_up(count, unit) * unit;
}

/// The slots that any of these rows needs.
template <int kSize, class T>
std::int64_t slots_in_a_row(const Args& args) {
  const bool are_alike = args.y.stride % kSize == 0;
  const int skew = are_alike ? skew_of<kSize>(static_cast<const T*>(args.y.data)) : kSize - 1;
  return divide_up(skew + args.shape.cols, kSize);
}

/// One row.
template <class T, int kElements>
class Flat {
 public:
  static constexpr int kSize = kElements;

  explicit Flat(const Args& args)
      : length_(args.shape.cols), skew_(skew_of<kSize>(static_cast<const T*>(args.y.data))) {}

  std::int64_t slots() const { return divide_up(skew_ + length_, kSize); }
  VECACT_INLINE Slot locate(std::uint64_t index) const {
    return slot_in_row<kSize>(0, index, skew_, length_);
  }

 private:
  std::int64_t length_;
  int skew_;
};

/// Any rows. Slots are numbered through all of them, so short rows fill a block as long ones do.
template <class T, int kElements>
class Rows {
 public:
  static constexpr int kSize = kElements;

  explicit Rows(const Args& args)
      : shape_(args.shape),
        y_(static_cast<const T*>(args.y.data)),
        stride_(args.y.stride),
        slots_per_row_(slots_in_a_row<kSize, T>(args)) {}

  std::int64_t slots() const {
    return shape_.rows * static_cast<std::int64_t>(slots_per_row_.value());
  }

  VECACT_INLINE Slot locate(std::uint64_t index) const {
    const auto row = static_cast<std::int64_t>(slots_per_row_.quotient(index));
    Slot slot = slot_in_row<kSize>(row, slots_per_row_.remainder(index),
                                   skew_of<kSize>(y_ + row * stride_), shape_.cols);
    if (row >= shape_.rows) slot.end = 0;
    return slot;
  }

 private:
  Shape shape_;
  const T* y_;
  std::int64_t stride_;
  Divisor<std::uint64_t> slots_per_row_;
};

/// Rows whose slots are all whole and aligned, in every array. With no edges and 32-bit indices,
/// its kernel is short, which shows in a small call.
template <int kElements>
class Aligned {
 public:
  static constexpr int kSize = kElements;

  static bool can_take(Shape shape) {
    return shape.cols % kSize == 0 && shape.rows * shape.cols / kSize <= INT32_MAX - 65536;
  }

  explicit Aligned(const Args& args)
      : slots_per_row_(args.shape.cols / kSize),
        slots_(static_cast<std::uint32_t>(args.shape.rows * args.shape.cols / kSize)) {}

  __host__ __device__ std::uint32_t slots() const { return slots_; }

  VECACT_INLINE WholeSlot locate(std::uint32_t index) const {
    return {slots_per_row_.quotient(index), std::int64_t{slots_per_row_.remainder(index)} * kSize};
  }

 private:
  Divisor<std::uint32_t> slots_per_row_;
  std::uint32_t slots_;
};

}  // namespace vecact::detail::gpu
