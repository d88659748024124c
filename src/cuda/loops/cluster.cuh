// Blocks that share a row, from Hopper on. Earlier GPUs are never given more than one.
#pragma once

#include "cuda/target.cuh"

namespace vecact::cuda {

inline constexpr int kMostCluster = 8;

// A cluster reads its blocks' shared memory between meet_cluster and release_cluster. No block may
// end before leave_cluster, since its memory would go with it. All threads call all three.

/// What was read must have been used by now.
VECACT_INLINE void release_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive_relaxed();
#endif
}

VECACT_INLINE void leave_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_wait();
#endif
}

VECACT_INLINE void meet_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}

/// The same shared variable in another block.
template <class Value>
VECACT_INLINE const Value* in_block_of_cluster(Value* own, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  own = static_cast<Value*>(__cluster_map_shared_rank(own, rank));
#endif
  return own;
}

}  // namespace vecact::cuda
