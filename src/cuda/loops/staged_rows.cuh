// Dense rows that do not start at vector boundaries. A block's rows pass through shared memory as
// one stretch, so its accesses to device memory are whole, and each thread has the slots that it
// would.
#pragma once

#include <cstdint>

#include "cuda/loops/lines.cuh"

namespace vecact::cuda {

inline constexpr int kStagingBlock = 128;

/// A block's rows, which fill up to kSlots slots for each thread.
template <class T, int kSlots>
class Stretch {
 public:
  VECACT_INLINE Stretch(const Lines<T>& lines, int rows) : cols_(static_cast<int>(lines.length)) {
    const std::int64_t first = std::int64_t{blockIdx.x} * rows;
    x_ = lines.x.data + first * cols_;
    y_ = lines.y.data + first * cols_;
    size_ = static_cast<int>(::min(std::int64_t{rows}, lines.count - first)) * cols_;
  }

  /// Points at one of the rows in shared memory. Its x and y overlap other rows'.
  VECACT_INLINE void place(LineBase<T>& line, int row) const {
    T* start = reinterpret_cast<T*>(words()) + row * cols_;
    line.x = start + skew_of<kSize>(x_);
    line.y = start + skew_of<kSize>(y_);
    line.length = row * cols_ < size_ ? cols_ : 0;
  }

  VECACT_INLINE void read() const {
    Slots packs[kSlots + 1];
    for_each_slot(x_,
                  [&](int k, const Slot& slot) { packs[k] = Slots::load(x_ + slot.col, slot); });
    for_each_slot(x_,
                  [&](int k, const Slot& /*slot*/) { own_word(k) = bit_cast<uint4>(packs[k]); });
    __syncthreads();
  }

  VECACT_INLINE void write() const {
    __syncthreads();
    for_each_slot(y_, [&](int k, const Slot& slot) {
      bit_cast<Slots>(own_word(k)).store(y_ + slot.col, slot);
    });
  }

 private:
  static constexpr int kSize = kSlotSize<T>;
  using Slots = Pack<T, kSize>;

  static VECACT_INLINE uint4* words() {
    __shared__ uint4 storage[kStagingBlock * kSlots + 1];
    return storage;
  }

  static VECACT_INLINE uint4& own_word(int k) { return words()[k * kStagingBlock + threadIdx.x]; }

  template <class Body>
  VECACT_INLINE void for_each_slot(const T* array, const Body& body) const {
#pragma unroll
    for (int k = 0; k <= kSlots; ++k) {
      const Slot slot =
          slot_in_row<kSize>(0, k * kStagingBlock + threadIdx.x, skew_of<kSize>(array), size_);
      if (slot.end > 0) body(k, slot);
    }
  }

  const T* x_;
  T* y_;
  int cols_;
  int size_;
};

/// A thread has up to kSlots slots.
template <class T, int kSlots>
struct StagedRowLine : LineBase<T> {
  using LineBase<T>::kSize;
  using Slots = Pack<T, kSize>;
  static constexpr bool kIsStaged = true;
  static constexpr int kLongest = 1024;  // Longer rows gain nothing.
  static_assert(kStagingBlock == RowLine<T>::kLeastBlock &&
                kLongest <= kStagingBlock * kSlots * kSize);

  static bool suits(const Lines<T>& lines) {
    return lines.length % kSize != 0 && lines.length <= kLongest && lines.are_dense_rows();
  }

  VECACT_INLINE explicit StagedRowLine(const Lines<T>& lines)
      : stretch(lines, kStagingBlock >> (__ffs(lines.threads) - 1)) {
    this->rank = static_cast<int>(threadIdx.x) & (lines.threads - 1);
    stretch.place(*this, static_cast<int>(threadIdx.x >> (__ffs(lines.threads) - 1)));
  }

  VECACT_INLINE void arrive() const { stretch.read(); }
  VECACT_INLINE void leave() const { stretch.write(); }

  VECACT_INLINE Slot slot(std::int64_t index, int /*skew*/ = 0) const {
    return slot_in_row<kSize>(0, index, 0, static_cast<int>(this->length));
  }

  VECACT_INLINE int skew() const { return 0; }

  VECACT_INLINE Slots load(const Slot& slot, Bits<T> padding = 0) const {
    return Slots::load_each(this->x + static_cast<int>(slot.col), slot, padding);
  }
  VECACT_INLINE void store(const Slot& slot, const Slots& pack) const {
    pack.store_each(this->y + static_cast<int>(slot.col), slot);
  }

  /// After it no thread reads x, whose place y takes.
  template <class Total>
  VECACT_INLINE Total total(const Total& own, int threads) const {
    __syncthreads();
    return total_in_group(own, threads);
  }

  Stretch<T, kSlots> stretch;
};

}  // namespace vecact::cuda
