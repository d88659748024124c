// The sum, the maximum or the dot product of whole arrays.
//
// The order of a sum's terms decides its bits, so it follows from the shape and never from the
// strides. A CPU cuts a large array into parts that any layout can give without a copy of it.
#pragma once

#include <vecact/detail/math/totals.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "ops/channel_parameters.h"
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

inline std::optional<View> fit_if_dense(int /*array*/, const View& tile) {
  return tile.is_dense() ? std::optional(tile) : std::nullopt;
}

/// Each part's result, in row-major order. Long rows are parts, since the library gives them the
/// same bits down a column.
inline View reduce_parts(Call& call, Reduction reduction, const View& x, Type type) {
  constexpr std::int64_t kShortestRow = 256;
  if (x.shape.back() >= kShortestRow && x.shape.back() <= kPartElements) {
    Dims shape = x.shape;
    shape.back() = 1;
    View parts = call.temporary(type, shape);
    parts.strides = dense_strides(shape, order_for_reducing(x));
    reduce_axis(call, reduction, x, x.dims() - 1, parts);
    return call.dense(parts);
  }
  const Tiling tiling(x.shape, Tiling::grains(x.shape), kPartElements);
  View parts = call.temporary(type, {tiling.count()});
  run_in_tiles(call, tiling, {x}, 1, fit_if_dense, [&](std::int64_t index, const Arrays& dense) {
    return reduce_flat(call, reduction, dense[0], type, parts.at(index));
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
  const Tiling tiling(x.shape, Tiling::grains(x.shape));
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

/// Of two vectors. It is not finite if a part's is not.
inline double dot_in_parts(Call& call, const View& a, const View& b) {
  const Tiling tiling(a.shape, {1}, kPartElements);
  const View parts = call.temporary(parameter_type_of(call), {tiling.count()});
  run_in_tiles(call, tiling, {a, b}, 2, fit_if_dense, [&](std::int64_t index, const Arrays& dense) {
    return vecact_dot(call.c_type(), c_type_of(parts.type), dense[0].size(), dense[0].data,
                      dense[1].data, parts.at(index), call.context());
  });
  return parts.type == Type::f64 ? add_up<double>(parts) : add_up<float>(parts);
}

/// As few elements and axes as have the same maximum.
inline View for_maximum(const View& x) {
  Views views = {x.without_repeats()};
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
