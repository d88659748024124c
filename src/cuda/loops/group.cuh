// Reductions over the threads that share a row.
#pragma once

#include <cstdint>

#include <vecact/detail/math/totals.h>
#include "cuda/target.cuh"

namespace vecact::cuda {

/// The least power of two that reaches `count`, up to `most`.
inline int power_of_two_for(std::int64_t count, int most) {
  int power = 1;
  while (power < count && power < most) power *= 2;
  return power;
}

/// term(kFirst) to term(kFirst + kCount - 1), combined in pairs.
template <int kCount, int kFirst = 0, class Term, class Combine>
VECACT_INLINE auto in_pairs(const Term& term, const Combine& combine) {
  if constexpr (kCount == 1) {
    return term(kFirst);
  } else {
    const auto left = in_pairs<kCount / 2, kFirst>(term, combine);
    return combine(left, in_pairs<kCount / 2, kFirst + kCount / 2>(term, combine));
  }
}

/// That of the lane whose index differs by the bit `distance`. The lanes of `mask` must call it.
template <class Value>
VECACT_INLINE Value exchanged(const Value& own, int distance, unsigned mask) {
  struct Words {
    std::uint32_t word[sizeof(Value) / 4];
  };
  Words other = bit_cast<Words>(own);
  for (std::uint32_t& word : other.word) word = __shfl_xor_sync(mask, word, distance);
  return bit_cast<Value>(other);
}

/// Gives each of `size` neighbouring lanes the total of them all. The whole warp must call it.
template <class Total>
VECACT_INLINE Total total_in_warp(Total total, int size) {
  for (int distance = size / 2; distance > 0; distance /= 2)
    total.add(exchanged(total, distance, ~0U));
  return total;
}

/// The same for any power of two up to the block's size. The whole block must call it, with a
/// barrier between two calls for one type of Total.
template <class Total>
VECACT_INLINE Total total_in_group(Total total, int size) {
  if (size <= kWarp) return total_in_warp(total, size);
  __shared__ alignas(Total) unsigned char storage[kWarp * sizeof(Total)];
  auto* of_warp = reinterpret_cast<Total*>(storage);
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned warps = size / kWarp;
  total = total_in_warp(total, kWarp);
  if (threadIdx.x % kWarp == 0) of_warp[warp] = total;
  __syncthreads();
  return total_in_warp(of_warp[(warp & ~(warps - 1)) + (threadIdx.x & (warps - 1))], warps);
}

}  // namespace vecact::cuda
