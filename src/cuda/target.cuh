// What every file of CUDA kernels includes. Its loop driver is in the public headers, since
// programs run their own functors through it.
#pragma once

#include <vecact/detail/cuda/map.cuh>

#include "core/kernel_table.h"

namespace vecact::cuda {

using namespace detail::gpu;
using detail::bit_cast;

inline constexpr int kWarp = 32;

/// The f32 kernels wait for memory, not for arithmetic, so the precise one serves both tiers.
template <class Op>
constexpr auto make_gpu_variants() {
  return make_variants<Op, Tier::precise>();
}

}  // namespace vecact::cuda
