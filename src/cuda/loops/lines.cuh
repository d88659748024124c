// A row or a column that several threads share, as one of them sees it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/loops/group.cuh"

namespace vecact::cuda {

inline constexpr int kMostSharingBlock = 512;

/// Those of all batch items. `threads` threads in each of `blocks` blocks share a line. With
/// several blocks, each has no other line.
template <class T>
struct Lines {
  Lines(const BatchArgs& args, std::int64_t lines, std::int64_t elements)
      : x(args.in[0]),
        y(args.y),
        x_batch_stride(args.x_batch_stride),
        y_batch_stride(args.y_batch_stride),
        in_an_item(lines),
        count(args.batch * lines),
        length(elements) {}

  /// If they are rows: whether those of x, and those of y, are one stretch of memory.
  bool are_dense_rows() const {
    const auto rows = static_cast<std::int64_t>(in_an_item.value());
    return x.stride == length && y.stride == length &&
           (rows == count || (x_batch_stride == rows * length && y_batch_stride == rows * length));
  }

  Source<T> x;
  Sink<T> y;
  std::int64_t x_batch_stride;
  std::int64_t y_batch_stride;
  Divisor<std::uint64_t> in_an_item;
  std::int64_t count;
  std::int64_t length;
  int threads = 1;
  int blocks = 1;
};

template <class T>
struct LineBase {
  static constexpr int kSize = kSlotSize<T>;
  static constexpr bool kIsStaged = false;

  /// Before the first load, and after the last store.
  VECACT_INLINE void arrive() const {}
  VECACT_INLINE void leave() const {}

  VECACT_INLINE bool waits_for_each_load() const { return false; }
  VECACT_INLINE void prefetch(const Slot& slot) const {
    if (!slot.is_empty()) asm volatile("prefetch.global.L1 [%0];" ::"l"(x + slot.col));
  }

  /// A line past the last is empty.
  VECACT_INLINE void place(const Lines<T>& lines, std::uint64_t index, bool is_row) {
    const auto item = static_cast<std::int64_t>(lines.in_an_item.quotient(index));
    const auto own = static_cast<std::int64_t>(lines.in_an_item.remainder(index));
    x = lines.x.data + item * lines.x_batch_stride + own * (is_row ? lines.x.stride : 1);
    y = lines.y.data + item * lines.y_batch_stride + own * (is_row ? lines.y.stride : 1);
    length = static_cast<std::int64_t>(index) < lines.count ? lines.length : 0;
  }

  VECACT_INLINE Slot slot(std::int64_t index, int skew = 0) const {
    return slot_in_row<kSize>(0, index, skew, length);
  }

  const T* x;
  T* y;
  std::int64_t length;
  int rank;  // Among all the threads that share it.
};

/// Neighbouring threads share a row.
template <class T>
struct RowLine : LineBase<T> {
  using Slots = Pack<T, kSlotSize<T>>;
  static constexpr int kLeastBlock = 128;

  static Lines<T> all_of(const BatchArgs& args) { return {args, args.shape.rows, args.shape.cols}; }

  VECACT_INLINE explicit RowLine(const Lines<T>& lines) {
    const int sharers = lines.threads * lines.blocks;
    const std::uint64_t thread = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    this->rank = static_cast<int>(thread) & (sharers - 1);
    this->place(lines, thread >> (__ffs(sharers) - 1), true);
  }

  /// That of the slots that can be stored whole.
  VECACT_INLINE int skew() const { return this->length == 0 ? 0 : skew_of<kSlotSize<T>>(this->y); }

  VECACT_INLINE Slots load(const Slot& slot, Bits<T> padding = 0) const {
    return Slots::load(this->x + slot.col, slot, padding);
  }

  /// An unaligned slot of 16-bit elements is put together before the next load starts.
  VECACT_INLINE bool waits_for_each_load() const {
    return sizeof(T) == 2 && skew_of<kSlotSize<T>>(this->x) != 0;
  }

  VECACT_INLINE void store(const Slot& slot, const Slots& pack) const {
    pack.store(this->y + slot.col, slot);
  }

  template <class Total>
  VECACT_INLINE Total total(const Total& own, int threads) const {
    return total_in_group(own, threads);
  }
};

/// Neighbouring threads take neighbouring columns.
template <class T>
struct ColumnLine : LineBase<T> {
  using Slots = Pack<T, kSlotSize<T>>;
  static constexpr int kLeastBlock = kMostSharingBlock;

  static Lines<T> all_of(const BatchArgs& args) { return {args, args.shape.cols, args.shape.rows}; }

  VECACT_INLINE explicit ColumnLine(const Lines<T>& lines)
      : x_step(lines.x.stride), y_step(lines.y.stride), width(kLeastBlock / lines.threads) {
    this->rank = blockIdx.x % lines.blocks * lines.threads + threadIdx.x / width;
    this->place(lines, std::uint64_t{blockIdx.x / lines.blocks} * width + threadIdx.x % width,
                false);
  }

  VECACT_INLINE int skew() const { return 0; }

  VECACT_INLINE Slots load(const Slot& slot, Bits<T> padding = 0) const {
    const auto* from = reinterpret_cast<const Bits<T>*>(this->x) + slot.col * x_step;
    Slots pack = {};
#pragma unroll
    for (int i = 0; i < kSlotSize<T>; ++i, from += x_step)
      pack.set_bits(i, i < slot.end ? *from : padding);
    return pack;
  }

  VECACT_INLINE void store(const Slot& slot, const Slots& pack) const {
    auto* to = reinterpret_cast<Bits<T>*>(this->y) + slot.col * y_step;
#pragma unroll
    for (int i = 0; i < kSlotSize<T>; ++i, to += y_step) {
      if (i < slot.end) *to = pack.bits(i);
    }
  }

  /// In the order of total_in_group. The whole block must call it.
  template <class Total>
  VECACT_INLINE Total total(Total own, int threads) const {
    __shared__ alignas(Total) unsigned char storage[kLeastBlock * sizeof(Total)];
    auto* all = reinterpret_cast<Total*>(storage);
    const auto add_down = [&](int from, int to) {
      for (int distance = from / 2; distance >= to; distance /= 2) {
        all[threadIdx.x] = own;
        __syncthreads();
        own.add(all[threadIdx.x ^ distance * width]);
        __syncthreads();
      }
    };
    add_down(::min(threads, kWarp), 1);
    add_down(threads, kWarp);
    return own;
  }

  std::int64_t x_step;
  std::int64_t y_step;
  unsigned width;  // The columns in a block.
};

}  // namespace vecact::cuda
