// The loop driver of every elementwise op: y = formula(inputs...).
#ifndef VECACT_SRC_CUDA_MAP_CUH_
#define VECACT_SRC_CUDA_MAP_CUH_

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "cuda/geometry.h"
#include "cuda/operands.cuh"

namespace vecact::cuda {

#ifndef VECACT_THREADS
#define VECACT_THREADS 256
#endif
#ifndef VECACT_SLOTS
#define VECACT_SLOTS 2
#endif
inline constexpr int kThreads = VECACT_THREADS;
inline constexpr int kSlotsPerThread = VECACT_SLOTS;

template <class T, class Formula, class... Packs>
VECACT_INLINE Pack<T, Sink<T>::kSize> apply(const Formula& formula, const Packs&... packs) {
  Pack<T, Sink<T>::kSize> result;
#pragma unroll
  for (int i = 0; i < Sink<T>::kSize; i += 2) {
    result.set_pair(i, formula(packs[i]...).value, formula(packs[i + 1]...).value);
  }
  return result;
}

/// Handles kCount slots. The recursion issues all their loads before the first result is needed.
template <int kCount, class T, class Formula, class... Inputs>
VECACT_INLINE void map_slots(const Formula& formula, const Geometry& geometry, std::uint64_t index,
                             const Sink<T>& y, const Inputs&... inputs) {
  const Slot slot = y.locate(geometry, index);
  const auto finish = [&](const auto&... packs) {
    if constexpr (kCount > 1) map_slots<kCount - 1>(formula, geometry, index + kThreads, y, inputs...);
    y.store(slot, apply<T>(formula, packs...));
  };
  finish(inputs.template load<Sink<T>::kSize>(slot)...);
}

template <class Formula, class T, class... Inputs>
__global__ void __launch_bounds__(kThreads) map_kernel(Geometry geometry, Sink<T> y, Inputs... inputs) {
  const std::uint64_t first = std::uint64_t{blockIdx.x} * (kThreads * kSlotsPerThread) + threadIdx.x;
  map_slots<kSlotsPerThread>(Formula(), geometry, first, y, inputs...);
}

/// Launches the kernel on map.stream. With an empty shape it only loads the kernel.
template <class Formula, class T, class... Inputs>
vecact_status launch_map(const MapArgs& map, Inputs... inputs) {
  const auto kernel = map_kernel<Formula, T, Inputs...>;
  cudaError_t error = cudaSuccess;
  if (map.shape.rows == 0) {
    cudaFuncAttributes attributes;
    error = cudaFuncGetAttributes(&attributes, kernel);
  } else {
    const Geometry geometry = make_geometry<T>(map.shape, map.y);
    const std::uint64_t slots = geometry.slots_per_row.value * static_cast<std::uint64_t>(map.shape.rows);
    const std::uint64_t blocks = (slots - 1) / (kThreads * kSlotsPerThread) + 1;
    if (blocks > std::numeric_limits<int>::max()) return VECACT_ERROR_SIZE_OVERFLOW;
    cudaLaunchConfig_t config = {};
    config.gridDim = static_cast<unsigned>(blocks);
    config.blockDim = kThreads;
    config.stream = map.stream;
    error = cudaLaunchKernelEx(&config, kernel, geometry, Sink<T>(map.y), inputs...);
  }
  return error == cudaSuccess ? VECACT_OK : VECACT_ERROR_CUDA;
}

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_MAP_CUH_
