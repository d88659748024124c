// Fused calls with channels first. A block or a cluster takes a whole group, and reads it again
// while it is still in the cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cuda/fused/channels.cuh"
#include "cuda/loops/cluster.cuh"

namespace vecact::cuda {

/// Deals rows to threads. A row is cut into spans, in each of which up to a warp of *lanes* take
/// neighbouring slots, step by step.
template <class T>
class Spans {
 public:
  static constexpr int kSize = kSlotSize<T>;
  static constexpr int kCount = 4;

  /// With `follows_y`, slots start at y's vector boundaries, for whole stores. Otherwise they start
  /// at column 0, so that a thread has the same elements wherever the row lies.
  Spans(const FusedArgs& args, bool follows_y, int most_bundles)
      : follows_y_(follows_y),
        are_alike_(is_like_y(args, args.x) && is_like_y(args, args.residual) &&
                   is_like_y(args, args.sum) && args.y_type == args.type),
        threads_in_row_(1) {
    const bool is_skewed = follows_y && !has_aligned_rows(args.y, sizeof(T), kAccessBytes);
    const std::int64_t slots = divide_up(args.cols + (is_skewed ? kSize - 1 : 0), kSize);
    const int lanes = power_of_two_for(divide_up(slots, kCount), kWarp);
    const std::int64_t bundles = std::max<std::int64_t>(divide_up(slots, lanes * kCount), 1);
    const std::int64_t spans = divide_up(bundles, most_bundles);
    lane_bits_ = __builtin_ctz(lanes);
    length_ = static_cast<int>(divide_up(bundles, spans)) * kCount * lanes * kSize;
    threads_in_row_ = Divisor<std::uint64_t>(spans * lanes);
  }

  std::int64_t threads_in_row() const { return static_cast<std::int64_t>(threads_in_row_.value()); }
  VECACT_INLINE std::int64_t row_at(std::int64_t thread) const {
    return static_cast<std::int64_t>(threads_in_row_.quotient(thread));
  }

  /// Calls body(bundle) for the whole slots of a thread, and then for any partial ones.
  template <bool kIsLastUse, class Body>
  VECACT_INLINE void visit(const FusedArgs& args, std::int64_t item, std::int64_t row,
                           std::int64_t thread, const Body& body) const {
    const auto within = static_cast<std::int64_t>(threads_in_row_.remainder(thread));
    const int lane = static_cast<int>(within) & ((1 << lane_bits_) - 1);
    const int skew = skew_of<kSize>(row_of<T>(args.y, item, row));
    const std::int64_t col =
        (within >> lane_bits_) * length_ + lane * kSize - (follows_y_ ? skew : 0);
    const int step = kSize << lane_bits_;
    const int left = static_cast<int>(args.cols - col < length_ ? args.cols - col : length_);
    const int first = col < 0 ? 1 : 0;
    const int end = ::max(left + step - kSize, 0) / kSize >> lane_bits_;
    const bool is_aligned = are_alike_ && (follows_y_ || skew == 0);
#pragma unroll 1
    for (int k = first; k < end; k += kCount) {
      body(Bundle<kSize, kCount, kIsLastUse>{item, row, col + k * step, 0, step, end - k,
                                             is_aligned});
    }
#pragma unroll 1
    for (int k = first == 1 ? 0 : end; k * step < left; k = k < end ? end : length_ / step) {
      const int begin = k < first ? static_cast<int>(-col) : 0;
      body(PartialSlot<kSize>{item, {row, col + k * step, begin, ::min(left - k * step, kSize)}});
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
  int length_ = 0;  // Of a span.
  Divisor<std::uint64_t> threads_in_row_;
};

inline constexpr int kSpanThreads = 128;

template <class T, class Formula>
__global__ void __launch_bounds__(kSpanThreads, 6)
    first_map_kernel(Spans<T> spans, Divisor<std::uint64_t> rows,
                     const __grid_constant__ FusedArgs args) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * kSpanThreads + threadIdx.x;
  const std::int64_t line = spans.row_at(thread);
  const auto item = static_cast<std::int64_t>(rows.quotient(line));
  const auto row = static_cast<std::int64_t>(rows.remainder(line));
  const auto parameters = [&] { return ChannelParameters<T, 1>(args, item, {0, row, 0, 1}); };
  follow_previous_kernel();
  if (item >= args.batch) return;
  spans.template visit<false>(args, item, row, thread, [&](const auto& bundle) {
    ChannelStages<T, true>::template write<Formula>(args, bundle, parameters, nullptr);
  });
}

/// For has_channel_stages without a norm.
template <class T, Tier kTier>
vecact_status map_channels_first(const FusedArgs& args) {
  const Spans<T> spans(args, true, 1);
  const Grid grid = {divide_up(args.batch * args.rows * spans.threads_in_row(), kSpanThreads),
                     kSpanThreads};
  return with_channel_formula<kTier>(args, [&](auto formula) {
    return launch<first_map_kernel<T, decltype(formula)>>(args, grid, spans,
                                                          Divisor<std::uint64_t>(args.rows), args);
  });
}

/// More would share a thread's costs better, but the rows between two passes would leave the cache.
inline constexpr int kBundlesInASpan = 4;

/// One pass over a group of `size` rows, of whose `count` threads each block stands for `share`.
template <class T>
struct GroupPass {
  GroupPass(const FusedArgs& args, bool follows_y, std::int64_t size, int blocks)
      : spans(args, follows_y, kBundlesInASpan),
        count(size * spans.threads_in_row()),
        share(round_up(divide_up(count, blocks), kWarp)) {}

  /// Calls body(bundle, parameters).
  template <bool kIsLastUse, class Body>
  VECACT_INLINE void run(const FusedArgs& args, std::int64_t item, std::int64_t first_row,
                         unsigned block, const Body& body) const {
    const std::int64_t end = (block + 1) * share < count ? (block + 1) * share : count;
#pragma unroll 1
    for (std::int64_t thread = block * share + threadIdx.x; thread < end; thread += blockDim.x) {
      const std::int64_t row = first_row + spans.row_at(thread);
      const ChannelParameters<T, 1> loaded(args, item, {0, row, 0, 1});
      spans.template visit<kIsLastUse>(args, item, row, thread, [&](const auto& bundle) {
        body(bundle, [&] { return loaded; });
      });
    }
  }

  Spans<T> spans;
  std::int64_t count;
  std::int64_t share;
};

template <class T>
struct GroupPlan {
  int blocks;  // For each group.
  Divisor<std::uint32_t> groups;
  std::int64_t size;
  StandardizerTable<float> table;
  GroupPass<T> measuring;
  GroupPass<T> writing;
};

inline constexpr int kMostGroupThreads = 256;

/// The whole cluster must call it, and then leave_cluster if it has several blocks.
VECACT_INLINE detail::Standardiser<float> standardise_group(const ThreadSpread& own, int blocks,
                                                            double eps) {
  struct Shared {
    Spread of_warp[kMostGroupThreads / kWarp];
    detail::Standardiser<float> found;
  };
  __shared__ alignas(Shared) unsigned char storage[sizeof(Shared)];
  auto* shared = reinterpret_cast<Shared*>(storage);
  const Spread of_warp = Spread(own).total_in_warp();
  if (threadIdx.x % kWarp == 0) shared->of_warp[threadIdx.x / kWarp] = of_warp;
  blocks > 1 ? meet_cluster() : __syncthreads();
  if (threadIdx.x < kWarp) {
    const unsigned block = threadIdx.x & (blocks - 1);
    const Shared* other = blocks > 1 ? in_block_of_cluster(shared, block) : shared;
    Spread total;
    for (unsigned warp = threadIdx.x / blocks; warp < blockDim.x / kWarp; warp += kWarp / blocks)
      total.add(other->of_warp[warp]);
    const detail::Standardiser<float> found = total.total_in_warp().standardiser(eps);
    if (threadIdx.x == 0) shared->found = found;
  }
  __syncthreads();
  if (blocks > 1) release_cluster();
  return shared->found;
}

/// With no formula, it writes any sum, and fills the table in place of y.
template <class T, class Formula>
__global__ void __launch_bounds__(kMostGroupThreads, std::is_void_v<Formula> ? 2 : 4)
    first_groups_kernel(const __grid_constant__ GroupPlan<T> plan,
                        const __grid_constant__ FusedArgs args) {
  using Stages = ChannelStages<T, std::is_void_v<Formula>>;
  const unsigned block = blockIdx.x & (plan.blocks - 1);
  const unsigned group = blockIdx.x >> (__ffs(plan.blocks) - 1);
  const std::int64_t item = plan.groups.quotient(group);
  const std::int64_t first_row = plan.groups.remainder(group) * plan.size;
  follow_previous_kernel();

  ThreadSpread own[1];
  plan.measuring.template run<false>(args, item, first_row, block,
                                     [&](const auto& bundle, const auto& parameters) {
                                       Stages::measure(args, bundle, parameters, own);
                                     });
  const detail::Standardiser<float> standard = standardise_group(own[0], plan.blocks, args.eps);
  if constexpr (std::is_void_v<Formula>) {
    if (block == 0) plan.table.fill(item, first_row, plan.size, threadIdx.x, blockDim.x, standard);
  } else {
    plan.writing.template run<true>(
        args, item, first_row, block, [&](const auto& bundle, const auto& parameters) {
          Stages::template write<Formula>(args, bundle, parameters, [&](int) { return standard; });
        });
  }
  if (plan.blocks > 1) leave_cluster();
}

/// The threads of a group follow from its shape alone.
template <class T, class Formula>
vecact_status launch_first_groups(const FusedArgs& args) {
  constexpr auto kKernel = first_groups_kernel<T, Formula>;
  const std::int64_t size = args.rows / std::max<std::int64_t>(args.groups, 1);
  const int blocks =
      power_of_two_for(divide_up(GroupPass<T>(args, false, size, 1).count, kMostGroupThreads),
                       features_of<kKernel>() >= kClusters ? kMostCluster : 1);
  const GroupPlan<T> plan = {blocks,
                             Divisor<std::uint32_t>(args.groups),
                             size,
                             StandardizerTable<float>(args),
                             {args, false, size, blocks},
                             {args, true, size, blocks}};
  const std::int64_t share = std::max<std::int64_t>(plan.measuring.share, 1);
  const std::int64_t threads =
      round_up(divide_up(share, divide_up(share, kMostGroupThreads)), kWarp);
  return launch<kKernel>(
      args, {args.batch * args.groups * blocks, static_cast<int>(threads), blocks}, plan, args);
}

}  // namespace vecact::cuda
