// Sums and maxima along one axis.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/map_over.h"

namespace vecact::python {

enum class Reduction { sum, max };

/// Dense results that overlap no input. They are few, so a stand-in costs little.
inline View results_for(Call& call, const View& output, const View& x) {
  return output.is_dense() && !may_overlap(output, x) ? output : call.stand_in_for(output);
}

inline vecact_status reduce_block(const Call& call, Reduction reduction, vecact_axis each,
                                  const Block& block, Type type, void* results) {
  const Rows& from = block.x;
  const std::int64_t step = block.rows * from.stride;
  return reduction == Reduction::max
             ? vecact_max_batched(call.c_type(), each, block.planes, block.rows, block.cols,
                                  from.data, from.stride, step, results, call.context())
             : vecact_sum_batched(call.c_type(), c_type_of(type), each, block.planes, block.rows,
                                  block.cols, from.data, from.stride, step, results,
                                  call.context());
}

/// Broadcast axes come first, so that the library meets them as rows that repeat.
inline Order order_for_reducing(const View& x) {
  Order order = x.memory_order();
  std::stable_partition(order.begin(), order.end(), [&](int axis) { return x.strides[axis] == 0; });
  return order;
}

inline void reduce_each_line(Call& call, Reduction reduction, View x, int axis, View y) {
  // On a GPU, a sum's bits depend on whether its axis is the last.
  if (reduction == Reduction::max || call.x().device == kCpu) {
    const Order order = order_for_reducing(x);
    axis = place_in(order, axis);
    x = x.permuted(order);
    y = y.permuted(order);
  }
  y = results_for(call, y, x);
  Views views = {x, y};
  const Split split = {axis, axis + 1};
  if (product(x.shape, axis + 1) != 1 && !prefers_tiles(call, views, split) &&
      repays_columns(call, product(x.shape, 0, axis), product(x.shape, axis))) {
    return for_each_block(call, views, split, [&](const Block& block) {
      return reduce_block(call, reduction, VECACT_EACH_COLUMN, block, y.type,
                          y.at(block.first_plane * block.cols));
    });
  }
  const Order order = with_last(x.dims(), axis);
  views = {x.permuted(order), y.permuted(order)};
  for_each_unit<Unit::row>(call, views, [&](const Block& block) {
    return reduce_block(call, reduction, VECACT_EACH_ROW, block, y.type, block.y.data);
  });
}

/// y is as x, with a length of 1 along the axis. A CPU takes a line that repeats only once.
inline void reduce_axis(Call& call, Reduction reduction, const View& x, int axis, const View& y) {
  if (call.x().device != kCpu || x.size() == 0)
    return reduce_each_line(call, reduction, x, axis, y);
  View distinct = x.without_repeats();
  if (reduction == Reduction::sum) distinct.shape[axis] = x.shape[axis];
  Dims shape = distinct.shape;
  shape[axis] = 1;
  if (distinct.shape[axis] == 1 && x.type == y.type && !may_overlap(x, y)) {
    call.copy(y, distinct.broadcast_to(y.shape));
  } else if (shape == y.shape) {
    reduce_each_line(call, reduction, distinct, axis, y);
  } else {
    View results = call.temporary(y.type, shape);
    results.strides = dense_strides(shape, order_for_reducing(distinct));
    reduce_each_line(call, reduction, distinct, axis, results);
    call.copy(y, results.broadcast_to(y.shape));
  }
}

}  // namespace vecact::python
