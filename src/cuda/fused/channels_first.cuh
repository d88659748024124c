// Fused calls with channels first. A block or a cluster takes a whole group, and reads it again
// while it is still in the cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cuda/fused/channels.cuh"
#include "cuda/loops/cluster.cuh"
#include "cuda/loops/team.cuh"

namespace vecact::cuda {

/// Deals rows to threads in bundles. Up to a warp takes neighbouring slots.
template <class T>
class RowBundles {
 public:
  static constexpr int kSize = kSlotSize<T>;
  static constexpr int kCount = 4;

  /// With `follows_y`, slots start at y's vector boundaries, for whole stores. Otherwise they start
  /// at column 0, so that a thread has the same elements wherever the row lies.
  RowBundles(const FusedArgs& args, bool follows_y)
      : follows_y_(follows_y),
        are_alike_(is_like_y(args, args.x) && is_like_y(args, args.residual) &&
                   is_like_y(args, args.sum) && args.y_type == args.type),
        in_row_(1) {
    const bool is_skewed = follows_y && !has_aligned_rows(args.y, sizeof(T), kAccessBytes);
    const std::int64_t slots = divide_up(args.cols + (is_skewed ? kSize - 1 : 0), kSize);
    const int lanes = power_of_two_for(divide_up(slots, kCount), kWarp);
    lane_bits_ = __builtin_ctz(lanes);
    in_row_ = Divisor<std::uint64_t>(round_up(divide_up(slots, kCount), lanes));
  }

  const Divisor<std::uint64_t>& in_row() const { return in_row_; }
  VECACT_INLINE std::int64_t row_at(std::int64_t index) const {
    return static_cast<std::int64_t>(in_row_.quotient(index));
  }

  /// Calls body(stages, bundle) with the whole slots of bundle `index`, which lies in that row, and
  /// then with any partial ones.
  template <class Body>
  VECACT_INLINE void visit(const FusedArgs& args, std::int64_t item, std::int64_t row,
                           std::int64_t index, const Body& body) const {
    const auto within = static_cast<std::int64_t>(in_row_.remainder(index));
    const int lane = static_cast<int>(within) & ((1 << lane_bits_) - 1);
    const int skew = skew_of<kSize>(row_of<T>(args.y, item, row));
    const std::int64_t col = ((within - lane) * kCount + lane) * kSize - (follows_y_ ? skew : 0);
    const int step = kSize << lane_bits_;
    const int left =
        static_cast<int>(args.cols - col < kCount * step ? args.cols - col : kCount * step);
    const int first = col < 0 ? 1 : 0;
    const int end = ::max(left + step - kSize, 0) / kSize >> lane_bits_;
    const ChannelStages<T, 1> stages = {args, item, {0, row, 0, 1}};
    if (first < end) {
      body(stages, Bundle<kSize, kCount>{item, row, col + first * step, 0, step, end - first,
                                         are_alike_ && (follows_y_ || skew == 0)});
    }
#pragma unroll 1
    for (int k = first == 1 ? 0 : end; k * step < left; k = k < end ? end : kCount) {
      const int passed = k * step;
      const int begin = k < first ? static_cast<int>(-col) : 0;
      body(stages,
           PartialSlot<kSize>{item, {row, col + passed, begin, ::min(left - passed, kSize)}});
    }
  }

 private:
  template <class Array>
  static bool is_like_y(const FusedArgs& args, const Array& array) {
    const auto skew = [](const void* data) { return skew_of<kSize>(static_cast<const T*>(data)); };
    return array.data == nullptr ||
           (skew(array.data) == skew(args.y.data) &&
            (args.rows == 1 || (array.row_stride - args.y.row_stride) % kSize == 0) &&
            (args.batch == 1 || (array.batch_stride - args.y.batch_stride) % kSize == 0));
  }

  bool follows_y_;
  bool are_alike_;
  int lane_bits_ = 0;
  Divisor<std::uint64_t> in_row_;
};

inline constexpr int kBundleThreads = 128;

template <class T, class Formula>
__global__ void __launch_bounds__(kBundleThreads, 8)
    first_map_kernel(RowBundles<T> bundles, Divisor<std::uint64_t> rows,
                     const __grid_constant__ FusedArgs args) {
  const std::int64_t index = std::int64_t{blockIdx.x} * kBundleThreads + threadIdx.x;
  const std::int64_t line = bundles.row_at(index);
  const auto item = static_cast<std::int64_t>(rows.quotient(line));
  follow_previous_kernel();
  if (item >= args.batch) return;
  bundles.visit(args, item, static_cast<std::int64_t>(rows.remainder(line)), index,
                [](const auto& stages, const auto& bundle) {
                  stages.template write<Formula>(bundle, nullptr);
                });
}

/// For has_channel_stages without a norm.
template <class T, Tier kTier>
vecact_status map_channels_first(const FusedArgs& args) {
  const RowBundles<T> bundles(args, true);
  const auto threads = args.batch * args.rows * static_cast<std::int64_t>(bundles.in_row().value());
  return with_channel_formula<kTier>(args, [&](auto formula) {
    return launch<first_map_kernel<T, decltype(formula)>>(
        args, {divide_up(threads, kBundleThreads), kBundleThreads}, bundles,
        Divisor<std::uint64_t>(args.rows), args);
  });
}

/// One pass over a group: each block has `share` of its bundles.
template <class T>
struct GroupPass {
  GroupPass(const FusedArgs& given, bool follows_y, std::int64_t size, int blocks)
      : args(given),
        bundles(given, follows_y),
        count(size * static_cast<std::int64_t>(bundles.in_row().value())),
        share(round_up(divide_up(count, blocks), kWarp)) {}

  template <class Body>
  VECACT_INLINE void run(std::int64_t item, std::int64_t first_row, unsigned block,
                         const Body& body) const {
    const std::int64_t end = (block + 1) * share < count ? (block + 1) * share : count;
#pragma unroll 1
    for (std::int64_t index = block * share + threadIdx.x; index < end; index += blockDim.x)
      bundles.visit(args, item, first_row + bundles.row_at(index), index, body);
  }

  FusedArgs args;
  RowBundles<T> bundles;
  std::int64_t count;
  std::int64_t share;
};

template <class T>
struct GroupPlan {
  int blocks;  // For each group.
  Divisor<std::uint32_t> groups;
  std::int64_t size;
  StandardTable<float> table;
  GroupPass<T> measuring;
  GroupPass<T> writing;
};

inline constexpr int kMostGroupThreads = 512;

/// With no formula, it fills the table in place of y.
template <class T, class Formula>
__global__ void __launch_bounds__(kMostGroupThreads, 2)
    first_groups_kernel(const __grid_constant__ GroupPlan<T> plan) {
  const unsigned block = blockIdx.x & (plan.blocks - 1);
  const unsigned group = blockIdx.x >> (__ffs(plan.blocks) - 1);
  const std::int64_t item = plan.groups.quotient(group);
  const std::int64_t first_row = plan.groups.remainder(group) * plan.size;
  follow_previous_kernel();

  ThreadSpread own;
  plan.measuring.run(item, first_row, block, [&](const auto& stages, const auto& bundle) {
    stages.add_moments(bundle, &own);
  });
  const Team team = Team(static_cast<int>(blockDim.x)).in_step();
  Spread spread = team.total(Spread(own));
  if (plan.blocks > 1) spread = of_block_in_cluster(spread, threadIdx.x & (plan.blocks - 1));
  __shared__ alignas(16) unsigned char storage[sizeof(detail::Standardiser<float>)];
  auto& found = *reinterpret_cast<detail::Standardiser<float>*>(storage);
  if (threadIdx.x < kWarp) {
    spread = team.total_of_lanes(spread, plan.blocks);
    if (threadIdx.x == 0) found = spread.standardiser(plan.measuring.args.eps);
  }
  __syncthreads();

  if constexpr (std::is_void_v<Formula>) {
    if (block == 0) plan.table.fill(item, first_row, plan.size, team.rank, team.size, found);
  } else {
    plan.writing.run(item, first_row, block, [&](const auto& stages, const auto& bundle) {
      stages.template write<Formula>(bundle, [&](int) { return found; });
    });
  }
  if (plan.blocks > 1) leave_cluster();
}

/// The threads of a group follow from its shape alone.
template <class T, class Formula>
vecact_status launch_first_groups(const FusedArgs& args) {
  const std::int64_t kBundlesInABlock = tune("GB", 512);
  const std::int64_t kUsualThreads = tune("GT", 384);
  constexpr auto kKernel = first_groups_kernel<T, Formula>;
  const std::int64_t size = args.rows / std::max<std::int64_t>(args.groups, 1);
  const std::int64_t bundles = GroupPass<T>(args, false, size, 1).count;
  const int blocks = power_of_two_for(divide_up(bundles, kBundlesInABlock),
                                      features_of<kKernel>() >= kClusters ? kMostCluster : 1);
  const GroupPlan<T> plan = {blocks,
                             Divisor<std::uint32_t>(args.groups),
                             size,
                             StandardTable<float>(args),
                             {args, false, size, blocks},
                             {after_sum(args), true, size, blocks}};
  const std::int64_t share = std::max<std::int64_t>(plan.measuring.share, 1);
  const std::int64_t threads = round_up(divide_up(share, divide_up(share, kUsualThreads)), kWarp);
  return launch<kKernel>(
      args, {args.batch * args.groups * blocks, static_cast<int>(threads), blocks}, plan);
}

}  // namespace vecact::cuda
