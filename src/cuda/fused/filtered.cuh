// Anti-aliased Snake as the activation of a fused call, whose sum must be written.
#pragma once

#include <cstdint>

#include "cuda/fused/own_kernels.h"
#include "cuda/fused/row.cuh"
#include "cuda/loops/antialias.cuh"

namespace vecact::cuda {

inline constexpr int kFilteredThreads = 128;
inline constexpr int kFilteredRun = 8;

/// For what the op's own kernel cannot read or write. A thread computes each sample under its run.
template <class T, Tier kTier>
__global__ void __launch_bounds__(kFilteredThreads)
    filtered_kernel(FilterSource<Parameter<T>> taps, bool is_wide,
                    StandardizerTable<Parameter<T>> table, const __grid_constant__ FusedArgs args) {
  using P = Parameter<T>;
  using Slice = typename RowOf<T>::Slice;
  const bool is_first = args.is_channels_first();
  const std::int64_t runs = divide_up(args.time(), kFilteredRun);
  const std::int64_t index = std::int64_t{blockIdx.x} * kFilteredThreads + threadIdx.x;
  const std::int64_t item = index / (runs * args.channels());
  const std::int64_t channel = (is_first ? index / runs : index) % args.channels();
  const std::int64_t begin = (is_first ? index : index / args.channels()) % runs * kFilteredRun;
  const auto row = [&](std::int64_t t) { return RowOf<T>{args, item, is_first ? channel : t}; };
  const auto slot = [&](std::int64_t t) { return Slot{0, is_first ? t : channel, 0, 1}; };
  const auto stored = [&](const Slice& y) { return is_wide ? y : y.template rounded<T>(); };
  follow_previous_kernel();
  if (item >= args.batch) return;

  constexpr int kSamples = kFilteredRun + 2 * kFilterReach;
  const std::int64_t start = begin - kFilterReach;
  P samples[kSamples];
#pragma unroll 1
  for (int i = 0; i < kSamples; ++i) {
    const std::int64_t t = start + i < 0             ? 0
                           : start + i < args.time() ? start + i
                                                     : args.time() - 1;
    Slice n = row(t).add(slot(t), true);
    if (args.norm != VECACT_NO_NORM) n = stored(row(t).normalise(n, slot(t), table, {}));
    samples[i] = n[0].value;
  }
  const AntialiasFilter<P> filter = taps.load();
  Pairs<detail::Snake<kTier>, P, kFilteredRun> pairs(
      filter, Lanes<P>(static_cast<const P*>(args.snake.a)[channel]),
      Lanes<P>(static_cast<const P*>(args.snake.g)[channel]),
      [&](int i) { return Lanes<P>(samples[i]); });
  pairs.extend(-EdgeRun<T>::at_most(start, kSamples),
               EdgeRun<T>::at_most(args.time() - start, 2 * kSamples));
#pragma unroll
  for (int i = 0; i < kFilteredRun; ++i) {
    const std::int64_t t = begin + i;
    if (t < args.time()) row(t).store_y(stored(Slice::filled(pairs.output(i).value)), slot(t));
  }
}

template <class T, Tier kTier>
vecact_status launch_any_filtered(const FusedArgs& args) {
  const std::int64_t threads = args.batch * args.channels() * divide_up(args.time(), kFilteredRun);
  return launch<filtered_kernel<T, kTier>>(
      args, {divide_up(threads, kFilteredThreads), kFilteredThreads},
      FilterSource<Parameter<T>>(args.filters != nullptr ? *args.filters : Filters()),
      has_wide_stages(args), StandardizerTable<Parameter<T>>(args), args);
}

inline bool suits_the_filters_own_kernel(const FusedArgs& args) {
  return has_even_rows(args, args.x) && has_even_rows(args, args.y) &&
         args.norm == VECACT_NO_NORM && args.residual.data == nullptr && args.y_type == args.type &&
         args.bias.row_stride == 0;
}

template <class T, Tier kTier>
vecact_status launch_filtered(const FusedArgs& args) {
  if (!is_warm_up(args) && suits_the_filters_own_kernel(args)) {
    return kAntialiasKernels[args.is_channels_first() ? kAlongRows
                                                      : kDownColumns][precise_variant(args)](
        {on_all_rows(args, {args.x.data, args.x.row_stride}), *args.filters, args.snake.a,
         args.snake.g, nullptr, args.batch, args.channels(), args.time(), args.time(), args.bias});
  }
  // Sums that are not rounded to 16 bits get the kernel of f32.
  const bool is_open = has_open_bias(args) && args.norm == VECACT_NO_NORM;
  VECACT_LAUNCH_IF(args, is_open || has_wide_stages(args),
                   launch_any_filtered<T, Tier::precise>(args));
  return launch_any_filtered<T, kTier>(args);
}

}  // namespace vecact::cuda
