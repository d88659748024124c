// How elements move between memory and a thread. 16-bit types widen to float and narrow with one
// rounding to nearest even.
#ifndef VECACT_SRC_CUDA_OPERANDS_CUH_
#define VECACT_SRC_CUDA_OPERANDS_CUH_

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuda/geometry.cuh"
#include "cuda/lanes.cuh"

namespace vecact::cuda {

/// A slot's elements, in 32-bit registers: two 16-bit elements share one.
template <class T, int kSize>
struct Pack {
  static constexpr int kWords = kSize * sizeof(T) / 4;
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

  VECACT_INLINE Bits bits(int i) const {
    if constexpr (sizeof(T) == 8) {
      return Bits{word[2 * i + 1]} << 32 | word[2 * i];
    } else {
      return sizeof(T) == 4 ? word[i] : static_cast<Bits>(word[i / 2] >> (i % 2 * 16));
    }
  }

  /// The element must still be 0.
  VECACT_INLINE void set_bits(int i, Bits bits) {
    if constexpr (sizeof(T) == 2) {
      word[i / 2] |= std::uint32_t{bits} << (i % 2 * 16);
    } else {
      std::memcpy(&word[i * sizeof(T) / 4], &bits, sizeof(T));
    }
  }

  VECACT_INLINE Lanes<Parameter<T>> operator[](int i) const {
    if constexpr (std::is_same_v<T, f16>) {
      return F32(__half2float(__ushort_as_half(bits(i))));
    } else if constexpr (std::is_same_v<T, bf16>) {
      return F32(__uint_as_float(i % 2 == 0 ? word[i / 2] << 16 : word[i / 2] & 0xffff0000U));
    } else if constexpr (std::is_same_v<T, float>) {
      return F32(__uint_as_float(word[i]));
    } else {
      return F64(__longlong_as_double(static_cast<long long>(bits(i))));
    }
  }

  /// Sets elements i and i + 1, since one instruction narrows two.
  VECACT_INLINE void set_pair(int i, Parameter<T> first, Parameter<T> second) {
    const auto put = [&](auto pair) { std::memcpy(&word[i * sizeof(T) / 4], &pair, sizeof(pair)); };
    if constexpr (std::is_same_v<T, f16>) {
      put(static_cast<__half2_raw>(__floats2half2_rn(first, second)));
    } else if constexpr (std::is_same_v<T, bf16>) {
      put(static_cast<__nv_bfloat162_raw>(__floats2bfloat162_rn(first, second)));
    } else if constexpr (std::is_same_v<T, float>) {
      put(float2{first, second});
    } else {
      put(double2{first, second});
    }
  }

  std::uint32_t word[kWords];
};

/// `first` is the address of position 0. Its alignment need not match the output's.
template <int kSize, class T>
VECACT_INLINE Pack<T, kSize> load_pack(const T* first, const Slot& slot) {
  using Result = Pack<T, kSize>;
  Result pack = {};
  if (slot.end - slot.begin == kSize && skew_of(first) == 0) {
#pragma unroll
    for (int i = 0; i < Result::kWords / 4; ++i) {
      const uint4 words = reinterpret_cast<const uint4*>(first)[i];
      std::memcpy(&pack.word[4 * i], &words, kAccessBytes);
    }
  } else {
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (slot.begin <= i && i < slot.end) {
        pack.set_bits(i, reinterpret_cast<const typename Result::Bits*>(first)[i]);
      }
    }
  }
  return pack;
}

/// An input that is read from memory.
template <class T>
struct Source {
  explicit Source(Input input) : data(static_cast<const T*>(input.data)), stride(input.stride) {}

  template <int kSize>
  VECACT_INLINE Pack<T, kSize> load(const Slot& slot) const {
    return load_pack<kSize>(data + slot.row * stride + slot.col, slot);
  }

  const T* data;
  std::int64_t stride;
};

/// An input with one value for each column: a Source whose stride is known to be 0.
template <class P>
struct ColumnValue {
  template <int kSize>
  VECACT_INLINE Pack<P, kSize> load(const Slot& slot) const {
    return load_pack<kSize>(values + slot.col, slot);
  }
  const P* values;
};

/// The output. A whole slot of it is aligned.
template <class T>
struct Sink {
  static constexpr int kSize = kSlotSize<T>;

  explicit Sink(Output output) : data(static_cast<T*>(output.data)), stride(output.stride) {}

  VECACT_INLINE void store(const Slot& slot, const Pack<T, kSize>& pack) const {
    T* first = data + slot.row * stride + slot.col;
    if (slot.end - slot.begin == kSize) {
      *reinterpret_cast<uint4*>(first) = {pack.word[0], pack.word[1], pack.word[2], pack.word[3]};
    } else {
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        if (slot.begin <= i && i < slot.end) {
          reinterpret_cast<typename Pack<T, kSize>::Bits*>(first)[i] = pack.bits(i);
        }
      }
    }
  }

  T* data;
  std::int64_t stride;
};

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_OPERANDS_CUH_
