// How a slot's elements move between memory and a thread. 16-bit types widen to float, and narrow
// with one rounding to nearest even.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vecact/detail/host_and_device.h>
#include <vecact/types.h>
#include <vecact/detail/cuda/geometry.cuh>
#include <vecact/detail/cuda/lanes.cuh>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace vecact::detail::gpu {

/// What one access of kBytes moves.
template <int kBytes>
using Unit = std::conditional_t<
    kBytes <= 2, std::conditional_t<kBytes == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<kBytes <= 8, std::conditional_t<kBytes == 4, std::uint32_t, std::uint64_t>,
                       uint4>>;

template <class T>
using Bits = Unit<sizeof(T)>;

template <class T, class Lane>
VECACT_INLINE Bits<T> narrow(Lane x) {
  constexpr bool kIsFloat = std::is_same_v<Lane, float>;
  if constexpr (std::is_same_v<T, f16>) {
    return __half_as_ushort(kIsFloat ? __float2half_rn(x) : __double2half(x));
  } else if constexpr (std::is_same_v<T, bf16>) {
    return __bfloat16_as_ushort(kIsFloat ? __float2bfloat16_rn(x) : __double2bfloat16(x));
  } else {
    return bit_cast<Bits<T>>(static_cast<T>(x));
  }
}

/// A slot's elements, in 32-bit registers: narrow ones share.
template <class T, int kSize>
struct Pack {
  using Element = T;
  static constexpr int kBytes = kSize * sizeof(T);
  static constexpr int kPerWord = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  using Access = Unit<kBytes>;
  static constexpr int kAccesses = kBytes / sizeof(Access);
  static constexpr int kPerAccess = kSize / kAccesses;

  VECACT_INLINE Bits<T> bits(int i) const {
    if constexpr (sizeof(T) == 8) {
      return Bits<T>{word[2 * i + 1]} << 32 | word[2 * i];
    } else {
      return static_cast<Bits<T>>(word[i / kPerWord] >> (i % kPerWord * 8 * sizeof(T)));
    }
  }

  /// The element must still be 0.
  VECACT_INLINE void set_bits(int i, Bits<T> bits) {
    if constexpr (sizeof(T) < 4) {
      word[i / kPerWord] |= std::uint32_t{bits} << (i % kPerWord * 8 * sizeof(T));
    } else {
      std::memcpy(&word[i * sizeof(T) / 4], &bits, sizeof(T));
    }
  }

  VECACT_INLINE auto operator[](int i) const {
    if constexpr (std::is_same_v<T, f16>) {
      return F32(__half2float(__ushort_as_half(bits(i))));
    } else if constexpr (std::is_same_v<T, bf16>) {
      return F32(__uint_as_float(i % 2 == 0 ? word[i / 2] << 16 : word[i / 2] & 0xffff0000U));
    } else {
      return Lanes<T>(bit_cast<T>(bits(i)));
    }
  }

  /// Has value(i).value for each element i.
  template <class Value>
  static VECACT_INLINE Pack of(const Value& value) {
    // One instruction narrows two floats.
    constexpr bool kInPairs = sizeof(T) == 2 && sizeof(value(0)) == sizeof(float);
    Pack pack = {};
#pragma unroll
    for (int i = 0; i < kSize; i += kInPairs ? 2 : 1) {
      if constexpr (!kInPairs) {
        pack.set_bits(i, narrow<T>(value(i).value));
      } else if constexpr (std::is_same_v<T, f16>) {
        const __half2_raw pair = __floats2half2_rn(value(i).value, value(i + 1).value);
        pack.word[i / 2] = bit_cast<std::uint32_t>(pair);
      } else {
        const __nv_bfloat162_raw pair = __floats2bfloat162_rn(value(i).value, value(i + 1).value);
        pack.word[i / 2] = bit_cast<std::uint32_t>(pair);
      }
    }
    return pack;
  }

  /// Whether rows from `data` on can be moved in whole accesses.
  static bool is_aligned(const T* data, std::int64_t rows, std::int64_t stride) {
    return skew_of<kPerAccess>(data) == 0 && (rows == 1 || stride % kPerAccess == 0);
  }

  /// `first` is the address of position 0.
  static VECACT_INLINE Pack load(const T* first, WholeSlot /*slot*/) {
    Pack pack = {};
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      const Access unit = reinterpret_cast<const Access*>(first)[i];
      std::memcpy(&pack.word[4 * i], &unit, sizeof(unit));
    }
    return pack;
  }

  /// It need not be aligned. Missing elements become `padding`.
  static VECACT_INLINE Pack load(const T* first, const Slot& slot, Bits<T> padding = 0) {
    const bool is_whole = slot.end - slot.begin == kSize;
    if (is_whole && skew_of<kPerAccess>(first) == 0) return load(first, WholeSlot{});
    if constexpr (sizeof(T) == 2 && kSize >= 8) {
      if (is_whole) return load_unaligned(first);
    }
    return load_each(first, slot, padding);
  }

  static VECACT_INLINE Pack load_unaligned(const T* first) {
    if constexpr (sizeof(T) == 2 && kSize >= 8) {
      return load_in_words(reinterpret_cast<const std::uint16_t*>(first));
    } else {
      return load_each(first, {0, 0, 0, kSize});
    }
  }

  static VECACT_INLINE Pack load_each(const T* first, const Slot& slot, Bits<T> padding = 0) {
    Pack pack = {};
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      const bool exists = slot.begin <= i && i < slot.end;
      pack.set_bits(i, exists ? reinterpret_cast<const Bits<T>*>(first)[i] : padding);
    }
    return pack;
  }

  /// Reads the aligned words inside the slot, and the half words at its ends if there are any.
  static VECACT_INLINE Pack load_in_words(const std::uint16_t* first) {
    const int skew = skew_of<2>(first);
    const auto* words = reinterpret_cast<const std::uint32_t*>(first + skew);
    std::uint32_t before = skew != 0 ? std::uint32_t{first[0]} << 16 : 0;
    Pack pack;
#pragma unroll
    for (int i = 0; i < kSize / 2; ++i) {
      const std::uint32_t next = i + 1 == kSize / 2 && skew != 0 ? first[kSize - 1] : words[i];
      pack.word[i] = __funnelshift_l(before, next, 16 * skew);
      before = next;
    }
    return pack;
  }

  VECACT_INLINE void store(T* first, WholeSlot /*slot*/) const {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      Access unit;
      std::memcpy(&unit, &word[4 * i], sizeof(unit));
      // nvcc would split a plain store into words, to share one of them with another branch.
      __stwb(reinterpret_cast<Access*>(first) + i, unit);
    }
  }

  /// A whole slot must be aligned.
  VECACT_INLINE void store(T* first, const Slot& slot) const {
    if (slot.end - slot.begin == kSize) return store(first, WholeSlot{});
    store_each(first, slot);
  }

  VECACT_INLINE void store_anywhere(T* first, const Slot& slot) const {
    if (skew_of<kPerAccess>(first) == 0 && slot.end - slot.begin == kSize)
      return store(first, WholeSlot{});
    store_each(first, slot);
  }

  VECACT_INLINE void store_each(T* first, const Slot& slot) const {
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (slot.begin <= i && i < slot.end) reinterpret_cast<Bits<T>*>(first)[i] = bits(i);
    }
  }

  std::uint32_t word[(kBytes + 3) / 4];
};

}  // namespace vecact::detail::gpu
