// The slots of [batch, rows, cols] that a thread loads together, so that enough bytes are in flight
// to keep the memory busy.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cuda/loops/group.cuh"

namespace vecact::cuda {

/// In a vecact_input or a vecact_output.
template <class Element, class Array>
VECACT_INLINE Element* row_of(const Array& array, std::int64_t item, std::int64_t row) {
  return static_cast<Element*>(array.data) + item * array.batch_stride + row * array.row_stride;
}

/// Whether every row of an array that may be absent starts at a multiple of `bytes`.
template <class Array>
bool has_aligned_rows(const Array& array, std::int64_t element_size, std::int64_t bytes) {
  const auto strides = static_cast<std::uintptr_t>(array.row_stride | array.batch_stride);
  const std::uintptr_t all = reinterpret_cast<std::uintptr_t>(array.data) | strides * element_size;
  return array.data == nullptr || all % bytes == 0;
}

template <class T, int kSize, int kCount>
struct Packs {
  /// Has value(k, i) for element i of each slot k.
  template <class Value>
  static VECACT_INLINE Packs of(const Value& value) {
    Packs packs;
#pragma unroll
    for (int k = 0; k < kCount; ++k)
      packs.each[k] = Pack<T, kSize>::of([&](int i) { return value(k, i); });
    return packs;
  }

  static VECACT_INLINE Packs of_number(float number) {
    return of([=](int, int) { return Lanes<Parameter<T>>(number); });
  }

  /// Rounding a sum of two 16-bit numbers to f32 first would change nothing.
  VECACT_INLINE Packs operator+(const Packs& other) const {
    if constexpr (sizeof(T) == 2) {
      Packs sum;
#pragma unroll
      for (int i = 0; i < kCount * kSize / 2; ++i)
        sum.word(i) = bit_cast<std::uint32_t>(__hadd2(pair(i), other.pair(i)));
      return sum;
    } else {
      return of([&](int k, int i) { return each[k][i] + other(k, i); });
    }
  }

  /// The compiler then widens them again, and does not keep twice the registers for that.
  VECACT_INLINE Packs afresh() const {
    Packs same = *this;
#pragma unroll
    for (Pack<T, kSize>& pack : same.each) {
      for (std::uint32_t& word : pack.word) asm volatile("" : "+r"(word));
    }
    return same;
  }

  /// max|x| in slot k, and NaN if there is one.
  VECACT_INLINE float largest_size(int k) const {
    if constexpr (sizeof(T) == 2) {
      const auto larger = [](auto a, auto b) { return __hmax2_nan(__habs2(a), __habs2(b)); };
      const auto both = in_pairs<kSize / 2>([&](int i) { return pair(k * kSize / 2 + i); }, larger);
      return larger_or_nan(F32(__low2float(both)), F32(__high2float(both))).value;
    } else {
      const auto larger = [](F32 a, F32 b) { return larger_or_nan(abs(a), abs(b)); };
      return in_pairs<kSize>([&](int i) { return each[k][i]; }, larger).value;
    }
  }

  VECACT_INLINE auto operator()(int k, int i) const { return each[k][i]; }

  Pack<T, kSize> each[kCount];

 private:
  VECACT_INLINE std::uint32_t& word(int i) { return each[2 * i / kSize].word[i % (kSize / 2)]; }

  VECACT_INLINE auto pair(int i) const {
    using Pair = std::conditional_t<std::is_same_v<T, f16>, __half2, __nv_bfloat162>;
    return bit_cast<Pair>(each[2 * i / kSize].word[i % (kSize / 2)]);
  }
};

/// Slots at equal distances, of which the first `count` are whole and the others are missing. A
/// missing element reads as 0. With kStreams, they are the first to leave the cache.
template <int kElements, int kSlots, bool kStreams = false>
struct Bundle {
  static constexpr int kSize = kElements;
  static constexpr int kCount = kSlots;

  VECACT_INLINE bool has(int k, int /*i*/ = 0) const { return k < count; }

  template <class T>
  VECACT_INLINE Packs<T, kSize, kCount> load(const vecact_input& array) const {
    Packs<T, kSize, kCount> packs = {};
    if (is_aligned) {
      for_each<const T>(array, [&](int k, const T* from) {
        using Slots = Pack<T, kSize>;
        if constexpr (kStreams) {
          packs.each[k] =
              bit_cast<Slots>(__ldcs(reinterpret_cast<const typename Slots::Access*>(from)));
        } else {
          packs.each[k] = Slots::load(from, WholeSlot{});
        }
      });
    } else {
      for_each<const T>(array, [&](int k, const T* from) {
        packs.each[k] = Pack<T, kSize>::load_unaligned(from);
      });
    }
    return packs;
  }

  template <class T>
  VECACT_INLINE void store(const Packs<T, kSize, kCount>& packs, const vecact_output& array) const {
    if (is_aligned) {
      for_each<T>(array, [&](int k, T* to) {
        using Access = typename Pack<T, kSize>::Access;
        if constexpr (kStreams) {
          __stcs(reinterpret_cast<Access*>(to), bit_cast<Access>(packs.each[k]));
        } else {
          packs.each[k].store(to, WholeSlot{});
        }
      });
    } else {
      for_each<T>(array, [&](int k, T* to) { packs.each[k].store_each(to, {0, 0, 0, kSize}); });
    }
  }

  /// Starts these slots on their way to the L2 cache, which takes no register.
  template <class T>
  VECACT_INLINE void prefetch(const vecact_input& array) const {
    for_each<const T>(
        array, [](int, const T* from) { asm volatile("prefetch.global.L2 [%0];" ::"l"(from)); });
  }

  template <class Element, class Array, class Body>
  VECACT_INLINE void for_each(const Array& array, const Body& body) const {
    Element* first = row_of<Element>(array, item, row) + col;
#pragma unroll
    for (int k = 0; k < kCount; ++k, first += row_step * array.row_stride + col_step) {
      if (has(k)) body(k, first);
    }
  }

  std::int64_t item;
  std::int64_t row;
  std::int64_t col;
  int row_step;
  int col_step;
  int count;
  bool is_aligned = true;  // In every array.
};

/// A slot at the end of a row, as a bundle.
template <int kElements>
struct PartialSlot {
  static constexpr int kSize = kElements;
  static constexpr int kCount = 1;

  VECACT_INLINE bool has(int /*k*/, int i) const { return slot.begin <= i && i < slot.end; }

  template <class T>
  VECACT_INLINE Packs<T, kSize, 1> load(const vecact_input& array) const {
    return {{Pack<T, kSize>::load_each(row_of<const T>(array, item, slot.row) + slot.col, slot)}};
  }

  template <class T>
  VECACT_INLINE void store(const Packs<T, kSize, 1>& packs, const vecact_output& array) const {
    packs.each[0].store_each(row_of<T>(array, item, slot.row) + slot.col, slot);
  }

  std::int64_t item;
  Slot slot;
};

}  // namespace vecact::cuda
