// The loop driver of every elementwise op: y = formula(inputs...).
#ifndef VECACT_DETAIL_CUDA_MAP_CUH_
#define VECACT_DETAIL_CUDA_MAP_CUH_

#include <vecact/detail/arrays.h>
#include <vecact/detail/cuda/geometry.cuh>
#include <vecact/detail/cuda/launch.cuh>
#include <vecact/detail/cuda/operands.cuh>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace vecact::detail::gpu {

// Of 128 to 512 threads by 1 to 4 slots, these are the best overall on an H100 and on an H200.
inline constexpr int kThreads = 128;
inline constexpr int kSlotsPerThread = 2;
inline constexpr int kAlignedThreads = kThreads * kSlotsPerThread;

/// Up to this many elements, a call is as slow as its longest thread.
inline constexpr std::int64_t kSmallCall = 1 << 19;

/// Loads a slot of each input, and returns the function that gives result i.
template <class Formula, int kSize, class AnySlot, class... Inputs>
VECACT_INLINE auto load_slot(const AnySlot& slot, const Inputs&... inputs) {
  return [](const auto... packs) {
    return [=](int i) { return Formula()(packs[i]...); };
  }(inputs.template load<kSize>(slot)...);
}

template <class Formula, class Geometry, class Y, class... Inputs>
__global__ void __launch_bounds__(kThreads)
    map_kernel(Geometry geometry, Sink<Y> y, Inputs... inputs) {
  static_assert(kSlotsPerThread == 2);
  constexpr int kSize = Geometry::kSize;
  const std::uint64_t index =
      std::uint64_t{blockIdx.x} * (kThreads * kSlotsPerThread) + threadIdx.x;
  const Slot first = geometry.locate(index);
  const Slot second = geometry.locate(index + kThreads);
  follow_previous_kernel();
  const auto of_first = load_slot<Formula, kSize>(first, inputs...);
  const auto of_second = load_slot<Formula, kSize>(second, inputs...);
  y.template store<kSize>(first, of_first);
  y.template store<kSize>(second, of_second);
}

template <class Formula, int kSize, class Y, class... Inputs>
__global__ void __launch_bounds__(kAlignedThreads)
    map_aligned_kernel(Aligned<kSize> geometry, Sink<Y> y, Inputs... inputs) {
  const std::uint32_t index = blockIdx.x * kAlignedThreads + threadIdx.x;
  if (index >= geometry.slots()) return;
  const WholeSlot slot = geometry.locate(index);
  follow_previous_kernel();
  y.template store<kSize>(slot, load_slot<Formula, kSize>(slot, inputs...));
}

/// Launches y = formula(inputs...) in Flat or Rows.
template <class Geometry, class Y, class Formula, class... Inputs>
vecact_status map_in(const Args& args, Inputs... inputs) {
  const Geometry geometry(args);
  const Grid grid = {divide_up(geometry.slots(), kThreads * kSlotsPerThread), kThreads};
  return launch<map_kernel<Formula, Geometry, Y, Inputs...>>(args, grid, geometry, Sink<Y>(args.y),
                                                             inputs...);
}

/// Runs one of two launches. A warm-up runs both.
template <class First, class Second>
vecact_status launch_either(const Args& args, bool take_first, First first, Second second) {
  if (is_warm_up(args)) VECACT_RETURN_IF_ERROR(first());
  return take_first && !is_warm_up(args) ? first() : second();
}

/// Launches y = formula(inputs...) if it is `wanted` and aligned, and runs `otherwise` if not.
template <class Y, class Formula, int kSize, class Otherwise, class... Inputs>
vecact_status try_aligned(const Args& args, bool wanted, Otherwise otherwise, Inputs... inputs) {
  const Sink<Y> y(args.y);
  const auto aligned = [&] {
    const Aligned<kSize> geometry(args);
    const Grid grid = {divide_up(geometry.slots(), kAlignedThreads), kAlignedThreads};
    return launch<map_aligned_kernel<Formula, kSize, Y, Inputs...>>(args, grid, geometry, y,
                                                                    inputs...);
  };
  const std::int64_t rows = args.shape.rows;
  const bool is_aligned =
      (y.template is_aligned<kSize>(rows) && ... && inputs.template is_aligned<kSize>(rows));
  return launch_either(args, wanted && is_aligned && Aligned<kSize>::can_take(args.shape), aligned,
                       otherwise);
}

/// The same, with at most 4 elements for each thread of a small call.
template <class Y, class Formula, int kSize, class Otherwise, class... Inputs>
vecact_status map_if_aligned(const Args& args, Otherwise otherwise, Inputs... inputs) {
  const bool is_small = args.shape.rows * args.shape.cols <= kSmallCall;
  if constexpr ((std::is_same_v<Inputs, InterleavedSource<Y>> || ...)) {
    // In the aligned kernel ptxas may put off a slot's second load, which costs a large call 8%.
    return try_aligned<Y, Formula, std::min(kSize, 4)>(args, is_small, otherwise, inputs...);
  } else if constexpr (kSize > 4) {
    const auto large = [&] {
      return try_aligned<Y, Formula, kSize>(args, true, otherwise, inputs...);
    };
    return try_aligned<Y, Formula, 4>(args, is_small, large, inputs...);
  } else {
    return try_aligned<Y, Formula, kSize>(args, true, otherwise, inputs...);
  }
}

/// A whole call, in the geometry that suits it.
template <class Y, class Formula, int kSize = kSlotSize<Y>, class... Inputs>
vecact_status map(const Args& args, Inputs... inputs) {
  const auto as_rows = [&] { return map_in<Rows<Y, kSize>, Y, Formula>(args, inputs...); };
  return map_if_aligned<Y, Formula, kSize>(args, as_rows, inputs...);
}

/// The same for y = formula(inputs..., scalars...), with the call's scalars that kIndex lists.
template <class Y, class Formula, std::size_t... kIndex, class... Inputs>
vecact_status map_with(const Args& args, std::index_sequence<kIndex...> /*scalars*/,
                       Inputs... inputs) {
  using P = Parameter<Y>;
  return map<Y, Formula>(args, inputs..., Constant<P>{{}, static_cast<P>(args.scalars[kIndex])}...);
}

}  // namespace vecact::detail::gpu

#endif  // VECACT_DETAIL_CUDA_MAP_CUH_
