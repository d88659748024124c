// Blocks that share a row, from Hopper on. Earlier GPUs are never given more than one.
#pragma once

#include "cuda/target.cuh"

namespace vecact::cuda {

inline constexpr int kMostCluster = 8;

/// The value that the first thread of block `rank` gave. The whole cluster must call this, and then
/// leave_cluster. Each block then also sees what the others have written.
template <class Value>
VECACT_INLINE Value of_block_in_cluster(Value own, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(Value) unsigned char storage[sizeof(Value)];
  if (threadIdx.x == 0) *reinterpret_cast<Value*>(storage) = own;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  own = *static_cast<Value*>(__cluster_map_shared_rank(storage, rank));
  __cluster_barrier_arrive();
#endif
  return own;
}

/// A block's shared memory must outlive the other blocks' reading of it.
VECACT_INLINE void leave_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_wait();
#endif
}

}  // namespace vecact::cuda
