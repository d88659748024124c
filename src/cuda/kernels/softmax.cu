// CUDA kernels of softmax and log_softmax.
//
// The threads that share a row keep it in their registers, so it is read once: part of a warp takes
// a short row, a block a longer one, and from Hopper on a cluster of blocks takes a vocabulary. A
// row that is longer still, or whose output is unaligned and not staged, is read a second time. The
// length alone decides how a row is shared, and a column is shared as a row would be, so it gets
// the same bits.
#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cuda/loops/cluster.cuh"
#include "cuda/loops/lines.cuh"
#include "cuda/loops/softmax_summary.cuh"
#include "cuda/loops/staged_rows.cuh"

namespace vecact::cuda {
namespace {

constexpr int kHeldSlots = 8;
constexpr int kShortLines = 4;  // Of a thread.

template <class T, class Summary, class Line>
__global__ void __launch_bounds__(kMostSharingBlock, 2) softmax_kernel(Lines<T> lines, int slots) {
  constexpr int kSize = kSlotSize<T>;
  const Line line(lines);
  const int spacing = lines.threads * lines.blocks;
  const std::int64_t round = std::int64_t{spacing} * slots;
  const Bits<T> padding = narrow<T>(-detail::Format<float>::kInfinity);
  follow_previous_kernel();
  line.arrive();

  Summary summary;
  Held<T, kSize, kHeldSlots> held;
  held.count = slots;
  std::int64_t first = line.rank;
  do {
    if (line.waits_for_each_load())
      held.for_each([&](int k) { line.prefetch(line.slot(first + k * spacing)); });
    held.for_each(
        [&](int k) { held.packs[k] = line.load(line.slot(first + k * spacing), padding); });
    summary.take(held, first == line.rank);
    first += round;
  } while (!Line::kIsStaged && first * kSize < line.length);

  summary.merge([&](auto total) { return line.total(total, lines.threads); });
  if (!Line::kIsStaged && lines.blocks > 1) {
    __shared__ alignas(Summary) unsigned char storage[sizeof(Summary)];
    auto* of_block = reinterpret_cast<Summary*>(storage);
    if (threadIdx.x == 0) *of_block = summary;
    meet_cluster();
    summary = *in_block_of_cluster(of_block, threadIdx.x & (lines.blocks - 1));
    summary.merge([&](auto total) { return total_in_warp(total, lines.blocks); });
    release_cluster();
  }

  const auto formula = summary.formula();
  const auto finish = [&](const Slot& slot, const Pack<T, kSize>& pack) {
    line.store(slot, pack.of([&](int i) { return formula(pack[i]); }));
  };
  const int skew = line.skew();
  if (Line::kIsStaged || (skew == 0 && line.length <= round * kSize)) {
    held.for_each([&](int k) { finish(line.slot(line.rank + k * spacing), held.packs[k]); });
  } else {
    for (std::int64_t index = line.rank; index * kSize < skew + line.length; index += 2 * spacing) {
      const Slot pair[] = {line.slot(index, skew), line.slot(index + spacing, skew)};
      const Pack<T, kSize> packs[] = {line.load(pair[0]), line.load(pair[1])};
      finish(pair[0], packs[0]);
      finish(pair[1], packs[1]);
    }
  }
  line.leave();
  if (lines.blocks > 1) leave_cluster();
}

/// A thread takes whole lines, of up to kLength.
template <class T, class Summary, int kLength, bool kIsStaged>
__global__ void __launch_bounds__(kStagingBlock)
    short_softmax_kernel(Lines<T> lines, bool are_rows) {
  using P = Parameter<T>;
  const Stretch<T, kShortLines * kLength / kSlotSize<T>> stretch(lines,
                                                                 kShortLines * kStagingBlock);
  const std::int64_t x_step = kIsStaged || are_rows ? 1 : lines.x.stride;
  const std::int64_t y_step = kIsStaged || are_rows ? 1 : lines.y.stride;
  LineBase<T> own[kShortLines];
  Held<P, kLength, 1> held[kShortLines];
  follow_previous_kernel();
  if constexpr (kIsStaged) stretch.read();
#pragma unroll
  for (int k = 0; k < kShortLines; ++k) {
    const int in_block = k * kStagingBlock + static_cast<int>(threadIdx.x);
    if constexpr (kIsStaged) {
      stretch.place(own[k], in_block);
    } else {
      own[k].place(lines, std::uint64_t{blockIdx.x} * kShortLines * kStagingBlock + in_block,
                   are_rows);
    }
    held[k] = {1, {Pack<P, kLength>::of([&](int i) {
                 return i < static_cast<int>(own[k].length)
                            ? Pack<T, 1>::load(own[k].x + i * x_step, WholeSlot{})[0]
                            : Lanes<P>(-detail::Format<P>::kInfinity);
               })}};
  }
  if constexpr (kIsStaged) __syncthreads();  // y takes the place of x.
#pragma unroll
  for (int k = 0; k < kShortLines; ++k) {
    Summary summary;
    summary.take(held[k], true);
    const auto formula = summary.formula();
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      const Bits<T> y = narrow<T>(formula(held[k].packs[0][i]).value);
      if (i < static_cast<int>(own[k].length))
        *reinterpret_cast<Bits<T>*>(own[k].y + i * y_step) = y;
    }
  }
  if constexpr (kIsStaged) stretch.write();
}

template <class T, class Summary, int kLength>
vecact_status launch_short(const BatchArgs& args, const Lines<T>& lines, bool are_rows) {
  const Grid grid = {divide_up(lines.count, kShortLines * kStagingBlock), kStagingBlock};
  VECACT_LAUNCH_IF(
      args, are_rows && lines.are_dense_rows(),
      launch<short_softmax_kernel<T, Summary, kLength, true>>(args, grid, lines, true));
  return launch<short_softmax_kernel<T, Summary, kLength, false>>(args, grid, lines, are_rows);
}

template <template <class> class Summary, template <class> class Line>
struct Softmax {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BatchArgs& args) {
    using Own = Summary<Parameter<T>>;
    constexpr auto kKernel = softmax_kernel<T, Own, Line<T>>;
    Lines<T> lines = Line<T>::all_of(args);
    constexpr bool kAreRows = std::is_same_v<Line<T>, RowLine<T>>;
    VECACT_LAUNCH_IF(args, lines.length <= 4, launch_short<T, Own, 4>(args, lines, kAreRows));
    VECACT_LAUNCH_IF(args, lines.length <= 8, launch_short<T, Own, 8>(args, lines, kAreRows));
    const std::int64_t slots = divide_up(lines.length, kSlotSize<T>);
    // Few slots for each thread finish a small call sooner, and many keep a large one's memory
    // busy, above all if its rows are staged.
    const bool is_even = lines.length % kSlotSize<T> == 0;
    const int wanted = slots <= kWarp && is_even ? kHeldSlots / 2 : kHeldSlots;
    lines.threads = power_of_two_for(divide_up(slots, wanted), kMostSharingBlock);
    lines.blocks = power_of_two_for(divide_up(slots, lines.threads * wanted),
                                    features_of<kKernel>() >= kClusters ? kMostCluster : 1);
    const std::int64_t held = divide_up(slots, lines.threads * lines.blocks);
    const int block = std::max(lines.threads, Line<T>::kLeastBlock);
    const Grid grid = {divide_up(lines.count, block / lines.threads) * lines.blocks, block,
                       lines.blocks};
    const auto count = static_cast<int>(std::min<std::int64_t>(held, kHeldSlots));
    if constexpr (kAreRows) {
      using Staged = StagedRowLine<T, kHeldSlots>;
      VECACT_LAUNCH_IF(args, Staged::suits(lines),
                       launch<softmax_kernel<T, Own, Staged>>(args, grid, lines, count));
    }
    return launch<kKernel>(args, grid, lines, count);
  }
};

}  // namespace

const SoftmaxKernels kSoftmaxKernels = {
    make_gpu_variants<Softmax<SoftmaxSummary, RowLine>>(),
    make_gpu_variants<Softmax<LogSoftmaxSummary, RowLine>>(),
    make_gpu_variants<Softmax<SoftmaxSummary, ColumnLine>>(),
    make_gpu_variants<Softmax<LogSoftmaxSummary, ColumnLine>>()};

}  // namespace vecact::cuda
