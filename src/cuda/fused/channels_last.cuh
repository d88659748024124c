// Fused calls with channels last. A thread takes a few channels down several rows, so that it loads
// their parameters once. All blocks share a group norm's first pass, through the scratch memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/fused/channels.cuh"

namespace vecact::cuda {

/// Its slots are narrow, so that few registers hold their parameters.
template <class T>
using ColumnBundle = Bundle<4, 16 / sizeof(T)>;

template <class T>
VECACT_INLINE ColumnBundle<T> down_from(std::int64_t item, std::int64_t row, std::int64_t col,
                                        int step_bits, std::int64_t end) {
  constexpr int kMost = ColumnBundle<T>::kCount;
  const std::int64_t count = (end - row + (1 << step_bits) - 1) >> step_bits;
  return {item, row, col, 1 << step_bits, 0, count < kMost ? static_cast<int>(count) : kMost};
}

template <class T, class... Arrays>
bool has_whole_columns(const FusedArgs& args, const Arrays&... more) {
  constexpr int kSize = ColumnBundle<T>::kSize;
  const auto are_aligned = [](const auto&... arrays) {
    return (has_aligned_rows(arrays, sizeof(T), kSize * sizeof(T)) && ...);
  };
  return args.cols % kSize == 0 && are_aligned(args.x, args.residual, args.sum, more...);
}

/// A tile is the rows that neighbouring threads take in turns.
struct TilePlan {
  std::int64_t threads;
  int step_bits;
  Divisor<std::uint64_t> slots;  // In a row.
  Divisor<std::uint64_t> tiles;  // In a batch item.
  StandardizerTable<float> table;
};

inline constexpr int kTileThreads = 128;

template <class T, class Formula, bool kHasNorm>
__global__ void __launch_bounds__(kTileThreads, 6)
    last_map_kernel(const __grid_constant__ TilePlan plan, const __grid_constant__ FusedArgs args) {
  using Column = ColumnBundle<T>;
  // What a norm's first pass read last is still in the cache.
  const unsigned block = kHasNorm ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const std::int64_t index = std::int64_t{block} * kTileThreads + threadIdx.x;
  const std::uint64_t line = plan.slots.quotient(index);
  const std::uint64_t tile = line >> plan.step_bits;
  const auto item = static_cast<std::int64_t>(plan.tiles.quotient(tile));
  const auto row =
      static_cast<std::int64_t>((plan.tiles.remainder(tile) * Column::kCount << plan.step_bits) +
                                line - (tile << plan.step_bits));
  const auto col = static_cast<std::int64_t>(plan.slots.remainder(index)) * Column::kSize;
  follow_previous_kernel();
  if (index >= plan.threads) return;
  const Column bundle = down_from<T>(item, row, col, plan.step_bits, args.rows);
  const auto parameters = [&] {
    return ChannelParameters<T, Column::kSize>(args, item, {0, col, 0, Column::kSize});
  };
  if constexpr (kHasNorm) {
    ChannelStages<T, false>::template write<Formula>(
        args, bundle, parameters, [&](int i) { return plan.table.get(item, col + i); });
  } else {
    ChannelStages<T, true>::template write<Formula>(args, bundle, parameters, nullptr);
  }
}

/// For has_channel_stages and has_whole_columns. With a norm, the table must be filled, and h must
/// be no stage.
template <class T, Tier kTier, bool kHasNorm>
vecact_status map_channels_last(const FusedArgs& args) {
  using Column = ColumnBundle<T>;
  constexpr int kMostStep = 8;
  const int step = power_of_two_for(divide_up(args.rows, Column::kCount), kMostStep);
  const std::int64_t tiles = divide_up(args.rows, step * Column::kCount);
  const std::int64_t slots = args.cols / Column::kSize;
  const TilePlan plan = {args.batch * tiles * step * slots, __builtin_ctz(step),
                         Divisor<std::uint64_t>(slots), Divisor<std::uint64_t>(tiles),
                         StandardizerTable<float>(args)};
  return with_channel_formula<kTier>(args, [&](auto formula) {
    return launch<last_map_kernel<T, decltype(formula), kHasNorm>>(
        args, {divide_up(plan.threads, kTileThreads), kTileThreads}, plan, args);
  });
}

inline constexpr int kPanelThreadBits = 8;
inline constexpr int kPanelThreads = 1 << kPanelThreadBits;

/// A block measures a panel of channels over a chunk of rows. It follows from an item's shape
/// alone.
struct PanelPlan {
  /// With more, a batch would need many launches.
  static constexpr std::int64_t kMostSpreadsInAnItem = 32768;

  explicit PanelPlan(const FusedArgs& args)
      : width_bits(__builtin_ctz(power_of_two_for(divide_up(args.cols, 4), 16))),
        panels(divide_up(args.cols, 4 << width_bits)),
        chunks(1),
        table(args) {
    constexpr std::int64_t kRowsForAThread = 64;
    const std::int64_t most = kMostSpreadsInAnItem / std::max<std::int64_t>(args.cols, 1);
    const std::int64_t unit = kRowsForAThread * (kPanelThreads >> width_bits);
    rows = std::max(round_up(divide_up(args.rows, std::max<std::int64_t>(most, 1)), unit), unit);
    chunks = Divisor<std::uint32_t>(divide_up(args.rows, rows));
    spreads = reinterpret_cast<Spread*>(table.at(args.batch, 0));
  }

  int width_bits;  // Of the slots in a panel.
  Divisor<std::uint32_t> panels;
  Divisor<std::uint32_t> chunks;
  std::int64_t rows = 0;  // In a chunk.
  StandardizerTable<float> table;
  Spread* spreads = nullptr;  // [batch, channels, chunks], after the table.
};

template <class T, bool kMayAdd>
__global__ void __launch_bounds__(kPanelThreads, kMayAdd ? 2 : 3)
    last_moments_kernel(const __grid_constant__ PanelPlan plan, bool is_aligned,
                        const __grid_constant__ FusedArgs args) {
  constexpr int kSize = ColumnBundle<T>::kSize;
  const unsigned line = plan.panels.quotient(blockIdx.x);
  const std::int64_t item = plan.chunks.quotient(line);
  const std::int64_t chunk = plan.chunks.remainder(line);
  const unsigned width = 1U << plan.width_bits;
  const std::int64_t first_slot = plan.panels.remainder(blockIdx.x) * width;
  const Slot at = slot_in_row<kSize>(0, first_slot + (threadIdx.x & (width - 1)), 0, args.cols);
  const int step_bits = kPanelThreadBits - plan.width_bits;
  const std::int64_t end =
      (chunk + 1) * plan.rows < args.rows ? (chunk + 1) * plan.rows : args.rows;
  follow_previous_kernel();

  ThreadSpread own[kSize];
  const ChannelParameters<T, kSize> loaded(args, item, at);
  const auto parameters = [&] { return loaded; };
  using Stages = ChannelStages<T, kMayAdd>;
  std::int64_t row = chunk * plan.rows + (threadIdx.x >> plan.width_bits);
#pragma unroll 1
  for (; row < end && at.end == kSize; row += ColumnBundle<T>::kCount << step_bits) {
    ColumnBundle<T> bundle = down_from<T>(item, row, at.col, step_bits, end);
    bundle.is_aligned = is_aligned;
    Stages::measure(args, bundle, parameters, own);
  }
#pragma unroll 1
  for (; row < end && !at.is_empty(); row += 1 << step_bits)
    Stages::measure(args, PartialSlot<kSize>{item, {row, at.col, 0, at.end}}, parameters, own);

  __shared__ alignas(Spread) unsigned char storage[kPanelThreads * kSize * sizeof(Spread)];
  auto* all = reinterpret_cast<Spread*>(storage);
#pragma unroll
  for (int i = 0; i < kSize; ++i) all[i * kPanelThreads + threadIdx.x] = Spread(own[i]);
  __syncthreads();
  const std::int64_t col = (first_slot + (threadIdx.x & (width - 1))) * kSize + threadIdx.x / width;
  if (threadIdx.x >= width * kSize || col >= args.cols) return;
  Spread total;
  const Spread* column = all + threadIdx.x / width * kPanelThreads + (threadIdx.x & (width - 1));
  for (unsigned i = 0; i < kPanelThreads; i += width) total.add(column[i]);
  plan.spreads[(item * args.cols + col) * plan.chunks.value() + chunk] = total;
}

/// A warp takes a group, whose `count` spreads follow one another.
template <class Lane>
__global__ void __launch_bounds__(kWarp)
    last_groups_kernel(std::int64_t size, std::int64_t count, double eps, const Spread* spreads,
                       StandardizerTable<Lane> table) {
  constexpr int kInFlight = 8;
  spreads += blockIdx.x * count;
  follow_previous_kernel();
  Spread total;
  for (std::int64_t first = threadIdx.x; first < count; first += kInFlight * kWarp) {
    Spread some[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (first + k * kWarp < count) some[k] = spreads[first + k * kWarp];
    }
    for (const Spread& each : some) total.add(each);
  }
  table.fill(0, blockIdx.x * size, size, static_cast<int>(threadIdx.x), kWarp,
             total.total_in_warp().standardiser(eps));
}

/// Writes the sum, and fills the table.
template <class T, bool kMayAdd>
vecact_status measure_channels_last(const FusedArgs& args) {
  const PanelPlan plan(args);
  const std::int64_t chunks = plan.chunks.value();
  VECACT_RETURN_IF_ERROR((launch<last_moments_kernel<T, kMayAdd>>(
      args, {args.batch * chunks * plan.panels.value(), kPanelThreads}, plan,
      has_whole_columns<T>(args), args)));
  const std::int64_t size = args.cols / std::max<std::int64_t>(args.groups, 1);
  return launch<last_groups_kernel<Parameter<T>>>(
      args, {args.batch * args.groups, kWarp}, size, size * chunks, args.eps,
      static_cast<const Spread*>(plan.spreads), plan.table);
}

}  // namespace vecact::cuda
