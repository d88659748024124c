// Threads that share a row, and may part ways with those of other rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/loops/group.cuh"

namespace vecact::cuda {

/// Neighbouring threads: a power of two of them within a warp, or else a block of whole warps.
class Team {
 public:
  /// The smallest team of `threads` or more, up to `most`.
  static int size_for(std::int64_t threads, int most) {
    if (threads <= kWarp) return power_of_two_for(threads, kWarp);
    return static_cast<int>(std::min<std::int64_t>(round_up(threads, kWarp), most));
  }

  static Grid grid_for(std::int64_t teams, int size) {
    if (size > kWarp) return {teams, size};
    return {divide_up(teams, kBlockOfSmallTeams / size), kBlockOfSmallTeams};
  }

  VECACT_INLINE explicit Team(int threads)
      : size(threads),
        rank(static_cast<int>(threads > kWarp ? threadIdx.x : threadIdx.x & (threads - 1))),
        mask_(size >= kWarp ? ~0U : ((1U << size) - 1) << (threadIdx.x % kWarp - rank)) {}

  /// For steps that all the teams of a warp take together, which need no test of who is there.
  VECACT_INLINE Team in_step() const {
    Team team = *this;
    team.mask_ = ~0U;
    return team;
  }

  /// Among those of grid_for.
  template <class Word>
  VECACT_INLINE Word index() const {
    if (size > kWarp) return blockIdx.x;
    return (Word{blockIdx.x} * kBlockOfSmallTeams + threadIdx.x) >> (__ffs(size) - 1);
  }

  /// Each member then sees what the others have written.
  VECACT_INLINE void wait() const {
    if (size > kWarp) return __syncthreads();
    __syncwarp(mask_);
  }

  /// Gives each member the total of them all. Neighbours are added first, and then neighbouring
  /// totals, so a thread that adds its own terms in pairs can stand for several.
  template <class Total>
  VECACT_INLINE Total total(Total own) const {
    if (__builtin_expect(size < kWarp, false)) return total_of_lanes(own, size);
    own = total_of_lanes(own, kWarp);
    if (size == kWarp) return own;
    __shared__ alignas(Total) unsigned char storage[kWarp * sizeof(Total)];
    auto* of_warp = reinterpret_cast<Total*>(storage);
    __syncthreads();  // The last total may still be read from there.
    if (rank % kWarp == 0) of_warp[rank / kWarp] = own;
    __syncthreads();
    const int warps = size / kWarp;
    const auto of = [&](int warp) { return warp < warps ? of_warp[warp] : Total(); };
    const auto joined = [](Total a, const Total& b) {
      a.add(b);
      return a;
    };
    if (__builtin_expect(warps <= 4, true)) return in_pairs<4>(of, joined);
    const int lanes = 1 << (32 - __clz(warps - 1));
    return total_of_lanes(of(rank & (lanes - 1)), lanes);
  }

  /// The same within each run of `lanes` members, for those that are a multiple of `stride` apart.
  /// Both are powers of two.
  template <class Total>
  VECACT_INLINE Total total_of_lanes(Total own, int lanes, int stride = 1) const {
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) {
      if (distance >= lanes) break;
      if (distance >= stride) own.add(exchanged(own, distance, mask_));
    }
    return own;
  }

  /// The value of the member so many places on, in the same warp.
  VECACT_INLINE float of_lane(float own, int distance) const {
    return __shfl_sync(mask_, own, static_cast<int>(threadIdx.x % kWarp) + distance, kWarp);
  }

  const int size;
  const int rank;

 private:
  static constexpr int kBlockOfSmallTeams = 128;

  unsigned mask_;
};

}  // namespace vecact::cuda
