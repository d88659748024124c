// The sum or the maximum of a whole array.
//
// The order of a sum's terms decides its bits, so it follows from the shape and never from the
// strides. A CPU cuts a large array into parts that any layout can give without a copy of it.
#pragma once

#include <vecact/detail/math/totals.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ops/reduce_axis.h"

namespace vecact::python {

inline constexpr std::int64_t kPartElements = 32768;

/// x is dense.
inline vecact_status reduce_flat(const Call& call, Reduction reduction, const View& x, Type type,
                                 void* result) {
  return reduction == Reduction::max
             ? vecact_max(c_type_of(x.type), x.size(), x.data, result, call.context())
             : vecact_sum(c_type_of(x.type), c_type_of(type), x.size(), x.data, result,
                          call.context());
}

/// Each part's result, in row-major order. Long rows are parts, since the library gives them the
/// same bits down a column.
inline View reduce_parts(Call& call, Reduction reduction, const View& x, Type type) {
  constexpr std::int64_t kShortestRow = 256;
  if (x.shape.back() >= kShortestRow && x.shape.back() <= kPartElements) {
    Dims shape = x.shape;
    shape.back() = 1;
    View parts = call.temporary(type, shape);
    parts.strides = dense_strides(shape, x.memory_order());
    reduce_axis(call, reduction, x, x.dims() - 1, parts);
    return call.dense(parts);
  }
  const Tiling tiling(x.shape, kPartElements);
  View parts = call.temporary(type, {tiling.count()});
  const std::int64_t bytes = x.is_dense() ? 0 : room_for(tiling.tile(x, 0));
  tiling.for_each(call, bytes, [&](std::int64_t index, std::byte* room) {
    const View tile = tiling.tile(x, index);
    const View dense = tile.is_dense() ? tile : dense_view(room, tile.type, tile.shape);
    if (!tile.is_dense()) copy_on_host(dense, tile);
    return reduce_flat(call, reduction, dense, type, parts.at(index));
  });
  return parts;
}

/// The library's sum leaves room in its bound for one more rounding, but not for a second sum.
template <class T>
double add_up(const View& parts) {
  CompensatedSum sum;
  for (std::int64_t i = 0; i < parts.size(); ++i) {
    sum.add(static_cast<double>(reinterpret_cast<const T*>(parts.data)[i]));
  }
  return sum.value();
}

/// For terms whose parts may have passed the range of f32.
inline double sum_in_doubles(const Call& call, const View& x) {
  const Tiling tiling(x.shape, kTileElements);
  std::vector<double> room(2 * kTileElements);
  double* wide = room.data() + kTileElements;
  CompensatedSum sum;
  call.run([&] {
    vecact_status status = VECACT_OK;
    for (std::int64_t i = 0; i < tiling.count() && status == VECACT_OK && !std::isnan(sum.sum);
         ++i) {
      const View tile = tiling.tile(x, i);
      copy_on_host(dense_view(room.data(), tile.type, tile.shape), tile);
      double part = 0;
      status =
          vecact_cast(call.c_type(), VECACT_F64, tile.size(), room.data(), wide, call.context());
      if (status == VECACT_OK)
        status = vecact_sum(VECACT_F64, VECACT_F64, tile.size(), wide, &part, call.context());
      sum.add(part);
    }
    return status;
  });
  return sum.value();
}

inline double sum_in_parts(Call& call, const View& x) {
  if (x.type == Type::f64) return add_up<double>(reduce_parts(call, Reduction::sum, x, Type::f64));
  const double sum = add_up<float>(reduce_parts(call, Reduction::sum, x, Type::f32));
  return std::isfinite(sum) ? sum : sum_in_doubles(call, x);
}

/// As few elements and axes as have the same maximum.
inline View for_maximum(View x) {
  for (int axis = 0; axis < x.dims(); ++axis) {
    if (x.strides[axis] == 0) x.shape[axis] = std::min<std::int64_t>(x.shape[axis], 1);
  }
  Views views = {x};
  merge_axes(views, x.dims());
  return views[0];
}

inline void reduce_all(Call& call, Reduction reduction, const View& y) {
  const bool is_sum = reduction == Reduction::sum;
  View x = call.x();
  if (!is_sum) x = for_maximum(x);
  void* result = results_for(call, y, call.x()).data;
  const bool is_large = call.x().device == kCpu && x.size() > kPartElements;
  if (is_large && is_sum) {
    const double sum = sum_in_parts(call, x);
    return check(vecact_cast(VECACT_F64, c_type_of(y.type), 1, &sum, result, call.context()));
  }
  x = is_large && !x.is_dense() ? reduce_parts(call, reduction, x, x.type) : call.dense(x);
  call.run([&] { return reduce_flat(call, reduction, x, y.type, result); });
}

}  // namespace vecact::python
