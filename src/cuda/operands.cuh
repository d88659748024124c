// How elements move between memory and a thread. 16-bit types widen to float and narrow with one
// rounding to nearest even.
#ifndef VECACT_SRC_CUDA_OPERANDS_CUH_
#define VECACT_SRC_CUDA_OPERANDS_CUH_

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuda/geometry.h"
#include "cuda/lanes.cuh"

namespace vecact::cuda {

/// kSize neighbouring positions of one row, of which [begin, end) exist.
struct Slot {
  std::int64_t row;
  std::int64_t col;  // Of position 0; negative in a row's first slot if the row is unaligned.
  int begin;
  int end;
};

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

/// An input that is read from memory. Its alignment need not match the output's.
template <class T>
struct Source {
  explicit Source(Input input) : data(static_cast<const T*>(input.data)), stride(input.stride) {}

  template <int kSize>
  VECACT_INLINE Pack<T, kSize> load(const Slot& slot) const {
    using Result = Pack<T, kSize>;
    const T* first = data + slot.row * stride + slot.col;
    Result pack = {};
    if (slot.end - slot.begin == kSize && reinterpret_cast<std::uintptr_t>(first) % kAccessBytes == 0) {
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

  const T* data;
  std::int64_t stride;
};

/// One value for all positions of a slot.
template <class P>
struct Repeated {
  VECACT_INLINE Lanes<P> operator[](int /*i*/) const { return Lanes<P>(value); }
  P value;
};

/// An input with one value for all elements.
template <class P>
struct Constant {
  template <int kSize>
  VECACT_INLINE Repeated<P> load(const Slot& /*slot*/) const {
    return {value};
  }
  P value;
};

/// An input with one value for each row, which repeats after `period` rows.
template <class P>
struct RowValue {
  template <int kSize>
  VECACT_INLINE Repeated<P> load(const Slot& slot) const {
    return {values[period.remainder(static_cast<std::uint64_t>(slot.row))]};
  }
  const P* values;
  Divisor period;
};

/// The output, whose addresses define the slots.
template <class T>
struct Sink {
  static constexpr int kSize = kAccessBytes / sizeof(T);

  explicit Sink(Output output) : data(static_cast<T*>(output.data)), stride(output.stride) {}

  /// A slot past the end of its row, or past the last row, is empty.
  VECACT_INLINE Slot locate(const Geometry& geometry, std::uint64_t index) const {
    const std::uint64_t row = geometry.slots_per_row.quotient(index);
    const std::uint64_t in_row = index - row * geometry.slots_per_row.value;
    Slot slot = {static_cast<std::int64_t>(row), 0, 0, 0};
    const auto skew = static_cast<int>(
        reinterpret_cast<std::uintptr_t>(data + slot.row * stride) / sizeof(T) % kSize);
    slot.col = static_cast<std::int64_t>(in_row) * kSize - skew;
    slot.begin = slot.col < 0 ? skew : 0;
    const std::int64_t left = geometry.shape.cols - slot.col;
    slot.end = slot.row >= geometry.shape.rows ? 0 : left < kSize ? static_cast<int>(left) : kSize;
    return slot;
  }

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
