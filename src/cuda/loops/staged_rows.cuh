// Dense rows that do not start at vector boundaries. A block's rows pass through shared memory as
// one stretch, so its accesses to device memory are whole, and each thread has the slots that it
// would.
#pragma once

#include <cstdint>

#include "cuda/loops/lines.cuh"

namespace vecact::cuda {

/// A thread has up to kSlots slots.
template <class T, int kSlots>
struct StagedRowLine : LineBase<T> {
  using LineBase<T>::kSize;
  using Slots = Pack<T, kSize>;
  static constexpr int kBlock = RowLine<T>::kLeastBlock;
  static constexpr bool kIsStaged = true;
  static constexpr int kLongest = 1024;  // Longer rows gain nothing.
  static_assert(kLongest <= kBlock * kSlots * kSize);

  static bool suits(const Lines<T>& lines) {
    const auto rows = static_cast<std::int64_t>(lines.in_an_item.value());
    const auto is_dense = [&](std::int64_t stride, std::int64_t batch_stride) {
      return stride == lines.length && (rows == lines.count || batch_stride == rows * stride);
    };
    return lines.length % kSize != 0 && lines.length <= kLongest &&
           is_dense(lines.x.stride, lines.x_batch_stride) &&
           is_dense(lines.y.stride, lines.y_batch_stride);
  }

  VECACT_INLINE explicit StagedRowLine(const Lines<T>& lines) {
    const int shift = __ffs(lines.threads) - 1;
    const int rows = kBlock >> shift;
    const auto cols = static_cast<int>(lines.length);
    const std::int64_t first = std::int64_t{blockIdx.x} * rows;
    this->rank = static_cast<int>(threadIdx.x) & (lines.threads - 1);
    this->x = lines.x.data + first * cols;
    this->y = lines.y.data + first * cols;
    size = static_cast<int>(::min(std::int64_t{rows}, lines.count - first)) * cols;
    start = static_cast<int>(threadIdx.x >> shift) * cols;
    this->length = start < size ? cols : 0;
  }

  VECACT_INLINE void arrive() const {
    Slots packs[kSlots + 1];
    for_each_slot(this->x, [&](int k, const Slot& slot) {
      packs[k] = Slots::load(this->x + slot.col, slot);
    });
    for_each_slot(this->x,
                  [&](int k, const Slot& /*slot*/) { own_word(k) = bit_cast<uint4>(packs[k]); });
    __syncthreads();
  }

  VECACT_INLINE void leave() const {
    __syncthreads();
    for_each_slot(this->y, [&](int k, const Slot& slot) {
      bit_cast<Slots>(own_word(k)).store(this->y + slot.col, slot);
    });
  }

  VECACT_INLINE Slot slot(std::int64_t index, int /*skew*/ = 0) const {
    return slot_of(static_cast<int>(index), 0, static_cast<int>(this->length));
  }

  VECACT_INLINE int skew() const { return 0; }

  VECACT_INLINE Slots load(const Slot& slot, Bits<T> padding = 0) const {
    return Slots::load_each(row_like(this->x) + static_cast<int>(slot.col), slot, padding);
  }
  VECACT_INLINE void store(const Slot& slot, const Slots& pack) const {
    pack.store_each(row_like(this->y) + static_cast<int>(slot.col), slot);
  }

  /// After it no thread reads x, whose place y takes.
  template <class Total>
  VECACT_INLINE Total total(const Total& own, int threads) const {
    __syncthreads();
    return total_in_group(own, threads);
  }

 private:
  static VECACT_INLINE uint4* words() {
    __shared__ uint4 storage[kBlock * kSlots + 1];
    return storage;
  }

  static VECACT_INLINE uint4& own_word(int k) { return words()[k * kBlock + threadIdx.x]; }

  VECACT_INLINE T* row_like(const T* array) const {
    return reinterpret_cast<T*>(words()) + skew_of<kSize>(array) + start;
  }

  static VECACT_INLINE Slot slot_of(int index, int skew, int count) {
    const int col = index * kSize - skew;
    return {0, col, index == 0 ? skew : 0, ::min(count - col, kSize)};
  }

  template <class Body>
  VECACT_INLINE void for_each_slot(const T* array, const Body& body) const {
#pragma unroll
    for (int k = 0; k <= kSlots; ++k) {
      const Slot slot =
          slot_of(k * kBlock + static_cast<int>(threadIdx.x), skew_of<kSize>(array), size);
      if (slot.end > 0) body(k, slot);
    }
  }

  int size;   // Of all the block's rows.
  int start;  // Of this thread's row among them.
};

}  // namespace vecact::cuda
