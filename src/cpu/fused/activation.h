// The activation and the casts of a fused call. They are the very kernels that a call of their own
// runs, so they need no further loops, and fusing cannot change a bit.
#pragma once

#include "cpu/fused/plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace vecact::VECACT_TARGET {

/// A window's results, from any stage.
struct Values {
  Input array;
  vecact_type type;
};

/// `second` is absent, or has rows too. Kernels are fastest on one long row.
inline Args args_for(Shape shape, Input first, Input second, Output to, Streaming streaming) {
  const bool is_dense = first.stride == shape.cols && to.stride == shape.cols &&
                        (second.data == nullptr || second.stride == shape.cols);
  Args args;  // As in make_args.
  args.shape = is_dense ? Shape{1, shape.rows * shape.cols} : shape;
  args.in = {first, second};
  args.y = to;
  args.streaming = streaming;
  return args;
}

inline Values cast(Values from, Shape shape, vecact_type type, Output to,
                   Streaming streaming = Streaming::none) {
  const auto variant = static_cast<std::size_t>(info_of(from.type).variants[VECACT_PRECISE]);
  kConversionKernels[info_of(type).cast][variant](args_for(shape, from.array, {}, to, streaming));
  return {to_read(to), type};
}

/// `first` and `second` are x and its bias, or gate and up.
inline void run_op(const FusedArgs& args, const Plan& plan, Shape shape, Input first, Input second,
                   Output to, Streaming streaming) {
  Args own = args_for(shape, first, second, to, streaming);
  own.scalars = {args.scalars[0], args.scalars[1], args.scalars[2]};
  (plan.is_gated ? kBinaryKernels[args.kernel_index]
                 : kUnaryKernels[args.kernel_index])[plan.variant](own);
}

/// `bias` is null, or has a parameter for each of the window's channels.
inline void run_snake(const FusedArgs& args, const Plan& plan, const Window& window, Input x,
                      const void* bias, Output to, Streaming streaming) {
  const bool is_first = args.is_channels_first();
  const std::int64_t channels = window.lines(is_first);
  const std::int64_t offset = (is_first ? window.row : window.col) * parameter_size_of(args.type);
  const void* a = static_cast<const char*>(args.snake.a) + offset;
  const void* g = static_cast<const char*>(args.snake.g) + offset;
  const Args own = {window.shape, {x}, to, {}, streaming, false, &kDefaultContext};
  if (args.snake.is_antialiased == 0) {
    kChannelSnakeKernels[is_first ? kPerRow : kPerColumn][plan.variant](
        {own, a, g, nullptr, bias, 0, channels, 1, window.shape.rows});
    return;
  }
  const std::int64_t time = window.lines(!is_first);
  kAntialiasKernels[is_first ? kAlongRows : kDownColumns][plan.variant](
      {own, *args.filters, a, g, nullptr, 1, channels, time, time});
}

}  // namespace vecact::VECACT_TARGET
