// The loop driver of every elementwise op: y = formula(inputs...).
#ifndef VECACT_SRC_CUDA_MAP_CUH_
#define VECACT_SRC_CUDA_MAP_CUH_

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "cuda/geometry.cuh"
#include "cuda/operands.cuh"

namespace vecact::cuda {

// The best overall of 128 to 512 threads by 1 to 4 slots, on an H100 and on an H200.
inline constexpr int kThreads = 128;
inline constexpr int kSlotsPerThread = 2;

template <class T, class Formula, class... Packs>
VECACT_INLINE Pack<T, kSlotSize<T>> apply(const Formula& formula, const Packs&... packs) {
  Pack<T, kSlotSize<T>> result;
#pragma unroll
  for (int i = 0; i < kSlotSize<T>; i += 2) {
    result.set_pair(i, formula(packs[i]...).value, formula(packs[i + 1]...).value);
  }
  return result;
}

/// Handles kCount slots. The recursion issues all their loads before the first result is needed.
template <int kCount, class Formula, class Geometry, class T, class... Inputs>
VECACT_INLINE void map_slots(const Formula& formula, const Geometry& geometry, std::uint64_t index,
                             const Sink<T>& y, const Inputs&... inputs) {
  const Slot slot = geometry.locate(index);
  const auto finish = [&](const auto&... packs) {
    if constexpr (kCount > 1)
      map_slots<kCount - 1>(formula, geometry, index + kThreads, y, inputs...);
    y.store(slot, apply<T>(formula, packs...));
  };
  finish(inputs.template load<kSlotSize<T>>(slot)...);
}

template <class Formula, class Geometry, class T, class... Inputs>
__global__ void __launch_bounds__(kThreads)
    map_kernel(Formula formula, Geometry geometry, Sink<T> y, Inputs... inputs) {
  const std::uint64_t first =
      std::uint64_t{blockIdx.x} * (kThreads * kSlotsPerThread) + threadIdx.x;
  map_slots<kSlotsPerThread>(formula, geometry, first, y, inputs...);
}

/// The C ABI passes no empty shape on. Here one means "load your kernels, but launch nothing".
inline bool is_warm_up(const MapArgs& call) { return call.shape.rows == 0; }

/// Launches y = formula(x, parameters...) on the call's stream. Geometry is Flat or Rows.
template <template <class> class Geometry, class T, class Formula, class... Parameters>
vecact_status launch(Formula formula, const MapArgs& call, Parameters... parameters) {
  const auto kernel = map_kernel<Formula, Geometry<T>, T, Source<T>, Parameters...>;
  cudaError_t error = cudaSuccess;
  if (is_warm_up(call)) {
    cudaFuncAttributes attributes;
    error = cudaFuncGetAttributes(&attributes, kernel);
  } else {
    const Geometry<T> geometry(call);
    const std::int64_t blocks = (geometry.slots() - 1) / (kThreads * kSlotsPerThread) + 1;
    if (blocks > std::numeric_limits<int>::max()) return VECACT_ERROR_SIZE_OVERFLOW;
    cudaLaunchConfig_t config = {};
    config.gridDim = static_cast<unsigned>(blocks);
    config.blockDim = kThreads;
    config.stream = call.stream;
    error = cudaLaunchKernelEx(&config, kernel, formula, geometry, Sink<T>(call.y),
                               Source<T>(call.x), parameters...);
  }
  return error == cudaSuccess ? VECACT_OK : VECACT_ERROR_CUDA;
}

/// Runs one of two launches. A warm-up runs both.
template <class First, class Second>
vecact_status launch_either(const MapArgs& call, bool take_first, First first, Second second) {
  if (is_warm_up(call) && first() != VECACT_OK) return VECACT_ERROR_CUDA;
  return take_first && !is_warm_up(call) ? first() : second();
}

/// A whole call, in the geometry that suits it.
template <class T, class Formula, class... Parameters>
vecact_status map(Formula formula, const MapArgs& call, Parameters... parameters) {
  return launch_either(
      call, call.shape.rows == 1, [&] { return launch<Flat, T>(formula, call, parameters...); },
      [&] { return launch<Rows, T>(formula, call, parameters...); });
}

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_MAP_CUH_
