// The loop driver of every elementwise op: y = formula(inputs...).
#ifndef VECACT_SRC_CUDA_MAP_CUH_
#define VECACT_SRC_CUDA_MAP_CUH_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "arrays.h"
#include "cuda/geometry.cuh"
#include "cuda/launch.cuh"
#include "cuda/operands.cuh"

namespace vecact::cuda {

/// Issues the loads of two slots before the first result is needed.
template <class Formula, int kSize, class AnySlot, class Y, class... Inputs>
VECACT_INLINE void map_two(const AnySlot& first, const AnySlot& second, bool has_second,
                           const Sink<Y>& y, const Inputs&... inputs) {
  static_assert(kSlotsPerThread == 2);
  const auto load = [&](const AnySlot& slot) {
    return [](const auto... packs) {
      return [=](int i) { return Formula()(packs[i]...); };
    }(inputs.template load<kSize>(slot)...);
  };
  follow_previous_kernel();
  const auto of_first = load(first);
  const auto of_second = load(second);
  y.template store<kSize>(first, of_first);
  if (has_second) y.template store<kSize>(second, of_second);
}

template <class Formula, class Geometry, class Y, class... Inputs>
__global__ void __launch_bounds__(kThreads)
    map_kernel(Geometry geometry, Sink<Y> y, Inputs... inputs) {
  const std::uint64_t first =
      std::uint64_t{blockIdx.x} * (kThreads * kSlotsPerThread) + threadIdx.x;
  map_two<Formula, Geometry::kSize>(geometry.locate(first), geometry.locate(first + kThreads), true,
                                    y, inputs...);
}

template <class Formula, int kSize, class Y, class... Inputs>
__global__ void __launch_bounds__(kThreads)
    map_aligned_kernel(Aligned<kSize> geometry, Sink<Y> y, Inputs... inputs) {
  const std::uint32_t first = blockIdx.x * kThreads * geometry.slots_per_thread() + threadIdx.x;
  if (first >= geometry.slots()) return;
  // A thread with one slot reads it twice, which costs less than a branch between the loads.
  const bool has_second = geometry.slots_per_thread() > 1 && first + kThreads < geometry.slots();
  map_two<Formula, kSize>(geometry.locate(first),
                          geometry.locate(has_second ? first + kThreads : first), has_second, y,
                          inputs...);
}

/// Launches y = formula(inputs...) in Flat or Rows.
template <class Geometry, class Y, class Formula, class... Inputs>
vecact_status map_in(const Args& args, Inputs... inputs) {
  const Geometry geometry(args);
  const Grid grid = {divide_up(geometry.slots(), kThreads * kSlotsPerThread), kThreads};
  return launch(map_kernel<Formula, Geometry, Y, Inputs...>, args, grid, geometry, Sink<Y>(args.y),
                inputs...);
}

/// Runs one of two launches. A warm-up runs both.
template <class First, class Second>
vecact_status launch_either(const Args& args, bool take_first, First first, Second second) {
  if (is_warm_up(args)) VECACT_RETURN_IF_ERROR(first());
  return take_first && !is_warm_up(args) ? first() : second();
}

/// Launches y = formula(inputs...) if the call is aligned, and runs `otherwise` if not.
template <class Y, class Formula, int kSize, class Otherwise, class... Inputs>
vecact_status map_if_aligned(const Args& args, Otherwise otherwise, Inputs... inputs) {
  const Sink<Y> y(args.y);
  const auto aligned = [&] {
    const Aligned<kSize> geometry(args);
    const Grid grid = {divide_up(geometry.slots(), kThreads * geometry.slots_per_thread()),
                       kThreads};
    return launch(map_aligned_kernel<Formula, kSize, Y, Inputs...>, args, grid, geometry, y,
                  inputs...);
  };
  const std::int64_t rows = args.shape.rows;
  const bool is_aligned =
      (y.template is_aligned<kSize>(rows) && ... && inputs.template is_aligned<kSize>(rows));
  return launch_either(args, is_aligned && Aligned<kSize>::can_take(args.shape), aligned,
                       otherwise);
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

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_MAP_CUH_
