// The moments of a group norm on doubles, which have no wider type to be summed in. A block takes a
// group in the order of its channels, and repeats its pass as it would on a row.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/fused/moments.cuh"
#include "cuda/fused/row.cuh"

namespace vecact::cuda {

template <class T>
__global__ void __launch_bounds__(kMostTeam)
    double_groups_kernel(std::int64_t size, Divisor<std::uint64_t> time, StandardizerTable<T> table,
                         const __grid_constant__ FusedArgs args) {
  const Team team(static_cast<int>(blockDim.x));
  const std::int64_t item = blockIdx.x / args.groups;
  const std::int64_t first = blockIdx.x % args.groups * size;
  const std::int64_t count = size * static_cast<std::int64_t>(time.value());
  bool is_sum_stored = false;
  const auto for_each_h = [&](const auto& body) {
    for (std::int64_t i = team.rank; i < count; i += team.size) {
      const std::int64_t channel = first + static_cast<std::int64_t>(time.quotient(i));
      const auto t = static_cast<std::int64_t>(time.remainder(i));
      const bool is_first = args.is_channels_first();
      const RowOf<T> row = {args, item, is_first ? channel : t};
      body(row.add({0, is_first ? t : channel, 0, 1}, is_sum_stored));
    }
    is_sum_stored = true;
  };
  const auto moments = [&](const detail::Standardiser<T>& so_far) {
    MomentTotals<T> own;
    for_each_h([&](const auto& h) { own.add(MomentTotals<T>::of(h, 1, true, so_far)); });
    return own;
  };
  const auto largest = [&] {
    LargestSize<T> own;
    for_each_h([&](const auto& h) { own.add(h, 1); });
    return own;
  };
  follow_previous_kernel();
  table.fill(
      item, first, size, team.rank, team.size,
      standardise<T>(team, true, 1 / static_cast<double>(count), args.eps, moments, largest));
}

/// Writes the sum, and fills the table.
inline vecact_status measure_double_groups(const FusedArgs& args) {
  const std::int64_t size = args.channels() / std::max<std::int64_t>(args.groups, 1);
  const int team = Team::size_for(std::max<std::int64_t>(size * args.time(), kWarp), kMostTeam);
  return launch<double_groups_kernel<double>>(args, {args.batch * args.groups, team}, size,
                                              Divisor<std::uint64_t>(args.time()),
                                              StandardizerTable<double>(args), args);
}

}  // namespace vecact::cuda
