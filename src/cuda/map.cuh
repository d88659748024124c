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

/// Handles kCount slots. The recursion issues all their loads before the first result is needed.
template <int kCount, class Formula, class Geometry, class Y, class... Inputs>
VECACT_INLINE void map_slots(const Formula& formula, const Geometry& geometry, std::uint64_t index,
                             const Sink<Y>& y, const Inputs&... inputs) {
  const Slot slot = geometry.locate(index);
  if constexpr (kCount == Geometry::kSlotsPerThread) follow_previous_kernel();
  const auto finish = [&](const auto&... packs) {
    if constexpr (kCount > 1)
      map_slots<kCount - 1>(formula, geometry, index + kThreads, y, inputs...);
    y.template store<Geometry::kSize>(slot, [&](int i) { return formula(packs[i]...); });
  };
  finish(inputs.template load<Geometry::kSize>(slot)...);
}

template <class Formula, class Geometry, class Y, class... Inputs>
__global__ void __launch_bounds__(kThreads)
    map_kernel(Geometry geometry, Sink<Y> y, Inputs... inputs) {
  const std::uint64_t first =
      std::uint64_t{blockIdx.x} * (kThreads * Geometry::kSlotsPerThread) + threadIdx.x;
  map_slots<Geometry::kSlotsPerThread>(Formula(), geometry, first, y, inputs...);
}

/// Launches y = formula(inputs...) in one geometry.
template <class Geometry, class Y, class Formula, class... Inputs>
vecact_status map_in(const Args& args, Inputs... inputs) {
  const Geometry geometry(args);
  const Grid grid = {divide_up(geometry.slots(), kThreads * Geometry::kSlotsPerThread), kThreads};
  return launch(map_kernel<Formula, Geometry, Y, Inputs...>, args, grid, geometry, Sink<Y>(args.y),
                inputs...);
}

/// Runs one of two launches. A warm-up runs both.
template <class First, class Second>
vecact_status launch_either(const Args& args, bool take_first, First first, Second second) {
  if (is_warm_up(args)) VECACT_RETURN_IF_ERROR(first());
  return take_first && !is_warm_up(args) ? first() : second();
}

/// A small call with a thread for each element, and any other through `large`.
template <class Y, class Formula, class Large, class... Inputs>
vecact_status map_if_small(const Args& args, Large large, Inputs... inputs) {
  const auto small = [&] { return map_in<Singles, Y, Formula>(args, inputs...); };
  return launch_either(args, Singles::suits(args.shape), small, large);
}

// The Flat geometry has no instructions to spare for a bias that is not there.
template <class Input>
std::pair<Input, bool> for_flat(const Input& input) {
  return {input, true};
}
template <class T>
std::pair<Source<T>, bool> for_flat(const BiasedSource<T>& input) {
  return {input.x, input.bias.values == nullptr};
}

/// A whole call, in the geometry that suits it. Slots of 2 elements are for doubles, whose
/// arithmetic hides the index calculations of Rows.
template <class Y, class Formula, int kSize = kSlotSize<Y>, class X, class... More>
vecact_status map(const Args& args, X x, More... more) {
  const auto as_rows = [&] { return map_in<Rows<Y, kSize>, Y, Formula>(args, x, more...); };
  if constexpr (kSize == 2) {
    return as_rows();
  } else {
    const auto plain = for_flat(x);
    const auto as_flat = [&] {
      return map_in<Flat<Y, kSize>, Y, Formula>(args, plain.first, more...);
    };
    const auto large = [&] {
      return launch_either(args, args.shape.rows == 1 && plain.second, as_flat, as_rows);
    };
    return map_if_small<Y, Formula>(args, large, x, more...);
  }
}

/// The same for y = formula(inputs..., scalars...), with the call's scalars that kIndex lists.
template <class Y, class Formula, std::size_t... kIndex, class... Inputs>
vecact_status map_with(const Args& args, std::index_sequence<kIndex...> /*scalars*/,
                       Inputs... inputs) {
  using P = Parameter<Y>;
  return map<Y, Formula>(args, inputs..., Constant<P>{static_cast<P>(args.scalars[kIndex])}...);
}

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_MAP_CUH_
