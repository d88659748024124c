// CUDA kernels of softmax and log_softmax.
//
// The threads that share a row keep it in their registers, so it is read once: part of a warp takes
// a short row, a block a longer one, and from Hopper on a cluster of blocks takes a vocabulary. A
// row that is longer still, or whose output is unaligned, is read a second time.
#include <vecact/detail/exponential.h>
#include <vecact/detail/logarithm.h>

#include <algorithm>
#include <cstdint>

#include "cuda/group.cuh"
#include "cuda/target.cuh"

namespace vecact::cuda {
namespace {

constexpr int kLeastBlock = 128;
constexpr int kMostBlock = 512;
constexpr int kMostCluster = 8;
constexpr int kHeldSlots = 8;

/// `threads` neighbouring threads in each of `blocks` blocks share a row. Each holds `slots`.
struct Sharing {
  int threads;
  int blocks;
  int slots;
};

/// e^x for x <= 2. The hardware's own meets the precise bound of softmax.
template <class V>
VECACT_INLINE V exponential(V x) {
  return detail::exp_of_nonpositive < sizeof(V) == sizeof(double) ? Tier::precise
                                                                  : Tier::fast > (x);
}

/// The sum of e^(x - reference) over part of a row. The reference is within 2 of the maximum.
template <class Lane>
struct Summary {
  using V = Lanes<Lane>;

  /// The factor is shared by many terms, so it undoes the rounding of its argument.
  VECACT_INLINE void rebase(Lane higher) {
    const V old(reference);
    const V difference = old - V(higher);
    const V taken = difference - old;
    const V lost = finite_or_zero((old - (difference - taken)) - (V(higher) + taken));
    const V factor = detail::exp_of_nonpositive<Tier::precise>(difference);
    const double scaled = sum.value() * mul_add(factor, lost, factor).value;
    sum = {};
    sum.add(scaled);
    reference = higher;
  }

  /// `reduce` gives each thread the total of all the threads that it spans.
  template <class Reduce>
  VECACT_INLINE void merge(const Reduce& reduce) {
    rebase(reduce(MaximumOf<Lane>{reference}).largest);
    sum = reduce(sum);
  }

  Lane reference = -detail::Format<Lane>::kLargest;  // Finite, so that -inf gives 0 and not NaN.
  SumOf<Lane> sum;
};

template <class Lane>
VECACT_INLINE void merge_cluster([[maybe_unused]] Summary<Lane>& summary,
                                 [[maybe_unused]] int blocks) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(Summary<Lane>) unsigned char of_block[sizeof(summary)];
  if (threadIdx.x == 0) *reinterpret_cast<Summary<Lane>*>(of_block) = summary;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  const unsigned rank = threadIdx.x & (blocks - 1);
  summary = *static_cast<Summary<Lane>*>(__cluster_map_shared_rank(of_block, rank));
  summary.merge([&](auto total) { return total_in_warp(total, blocks); });
  __cluster_barrier_arrive();
#endif
}

/// A block's shared memory must outlive the other blocks' reading of it.
VECACT_INLINE void leave_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_wait();
#endif
}

template <class T, bool kIsLog>
__global__ void __launch_bounds__(kMostBlock, 2)
    softmax_kernel(Shape shape, Sharing sharing, Sink<T> y, Source<T> x) {
  using Lane = Parameter<T>;
  using V = Lanes<Lane>;
  constexpr int kSize = kSlotSize<T>;
  const int spacing = sharing.threads * sharing.blocks;
  const std::uint64_t thread = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const auto row = static_cast<std::int64_t>(thread >> (__ffs(spacing) - 1));
  const int lane = static_cast<int>(thread) & (spacing - 1);
  const std::int64_t cols = row < shape.rows ? shape.cols : 0;
  const std::int64_t round = std::int64_t{spacing} * sharing.slots;
  const Bits<T> padding = narrow<T>(-detail::Format<float>::kInfinity);
  const auto for_each_held = [&](const auto& body) {
#pragma unroll
    for (int k = 0; k < kHeldSlots; ++k) {
      if (k < sharing.slots) body(k);
    }
  };
  follow_previous_kernel();

  Summary<Lane> summary;
  Pack<T, kSize> held[kHeldSlots];
  std::int64_t first = lane;
  do {
    for_each_held([&](int k) {
      held[k] =
          x.template load<kSize>(slot_in_row<kSize>(row, first + k * spacing, 0, cols), padding);
    });
    V maximum(summary.reference);
    for_each_held([&](int k) {
      const auto larger = [](V a, V b) { return V(::fmax(a.value, b.value)); };
      maximum = larger(maximum, in_pairs<kSize>([&](int i) { return held[k][i]; }, larger));
    });
    // Rebasing on every rise would pile up its errors on a rising row.
    if (first == lane) {
      summary.reference = maximum.value;
    } else if (maximum.value > summary.reference + 1) {
      summary.rebase(maximum.value);
    }
    V sum(0);
    for_each_held([&](int k) {
      const auto term = [&](int i) { return exponential(held[k][i] - V(summary.reference)); };
      sum = sum + in_pairs<kSize>(term, [](V a, V b) { return a + b; });
    });
    summary.sum.add(sum.value);
    first += round;
  } while (first * kSize < cols);

  summary.merge([&](auto total) { return total_in_group(total, sharing.threads); });
  if (sharing.blocks > 1) merge_cluster(summary, sharing.blocks);

  const V sum(static_cast<Lane>(summary.sum.value()));
  const V total = kIsLog ? detail::Log<Tier::precise>()(sum) : V(1) / sum;
  const auto finish = [&](const Slot& slot, const Pack<T, kSize>& pack) {
    y.template store<kSize>(slot, [&](int i) {
      const V shifted = pack[i] - V(summary.reference);
      return kIsLog ? shifted - total : exponential(shifted) * total;
    });
  };
  const int skew = cols == 0 ? 0 : skew_of<kSize>(y.data + row * y.stride);
  if (skew == 0 && cols <= round * kSize) {
    for_each_held(
        [&](int k) { finish(slot_in_row<kSize>(row, lane + k * spacing, 0, cols), held[k]); });
  } else {
    for (std::int64_t index = lane; index * kSize < skew + cols; index += 2 * spacing) {
      const Slot slots[] = {slot_in_row<kSize>(row, index, skew, cols),
                            slot_in_row<kSize>(row, index + spacing, skew, cols)};
      const Pack<T, kSize> packs[] = {x.template load<kSize>(slots[0]),
                                      x.template load<kSize>(slots[1])};
      finish(slots[0], packs[0]);
      finish(slots[1], packs[1]);
    }
  }
  if (sharing.blocks > 1) leave_cluster();
}

Sharing share(std::int64_t rows, std::int64_t slots, bool has_clusters) {
  // With too little work to fill a GPU, more threads finish sooner.
  constexpr std::int64_t kEnoughThreads = 65536;
  const std::int64_t wanted =
      std::clamp<std::int64_t>(rows * slots / kEnoughThreads, 1, kHeldSlots);
  const int threads = power_of_two_for(divide_up(slots, wanted), kMostBlock);
  const std::int64_t block_slots = threads * std::max<std::int64_t>(wanted, 2);
  const int blocks =
      has_clusters ? power_of_two_for(divide_up(slots, block_slots), kMostCluster) : 1;
  const std::int64_t held = std::min<std::int64_t>(divide_up(slots, threads * blocks), kHeldSlots);
  return {threads, blocks, static_cast<int>(held)};
}

template <bool kIsLog>
struct Softmax {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const Args& args) {
    constexpr auto kKernel = softmax_kernel<T, kIsLog>;
    const Sharing sharing = share(args.shape.rows, divide_up(args.shape.cols, kSlotSize<T>),
                                  features_of<kKernel>() >= kClusters);
    const int block = std::max(sharing.threads, kLeastBlock);
    const Grid grid = {divide_up(args.shape.rows, block / sharing.threads) * sharing.blocks, block,
                       sharing.blocks};
    return launch<kKernel>(args, grid, args.shape, sharing, Sink<T>(args.y), Source<T>(args.in[0]));
  }
};

}  // namespace

const SoftmaxKernels kSoftmaxKernels = {make_gpu_variants<Softmax<false>>(),
                                        make_gpu_variants<Softmax<true>>()};

}  // namespace vecact::cuda
