// What every kernel does to get launched, and when it starts.
#ifndef VECACT_SRC_CUDA_LAUNCH_CUH_
#define VECACT_SRC_CUDA_LAUNCH_CUH_

#include <cuda_runtime.h>

#include <array>

#include "cuda/runtime.h"
#include "kernel_table.h"

namespace vecact::cuda {

/// Every kernel calls this before it touches memory.
///
/// From Hopper on, a kernel is launched while the one before it still runs, which hides most of the
/// microsecond between them. This waits for that one to finish, and lets the next start likewise.
VECACT_INLINE void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

inline bool is_warm_up(const Args& args) { return args.context == nullptr; }

template <class... Parameters>
vecact_status launch(void (*kernel)(Parameters...), const Args& args, Grid grid,
                     Parameters... parameters) {
  std::array<void*, sizeof...(Parameters)> addresses = {&parameters...};
  return launch_kernel(reinterpret_cast<const void*>(kernel), args.context, grid, addresses.data());
}

/// The f32 kernels wait for memory, not for arithmetic, so the precise one serves both tiers.
template <class Op>
constexpr auto make_gpu_variants() {
  return make_variants<Op, Tier::precise>();
}

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_LAUNCH_CUH_
