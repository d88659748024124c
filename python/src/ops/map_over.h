// Running an op on arrays of any strides: whole, in blocks, or in tiles.
#pragma once

#include <algorithm>

#include "ops/blocks.h"
#include "ops/tiles.h"

namespace vecact::python {

/// What an op needs together: single elements of views of one shape, or their last axis.
enum class Unit { element, row };

/// Calls kernel(block) until it has covered the views, with their last axis as the columns.
template <Unit kUnit, class Kernel>
void for_each_unit(Call& call, Views& views, const Kernel& kernel) {
  const Split split = {views[0].dims() - 2, views[0].dims() - 1};
  if (prefers_tiles(call, views, split)) {
    for_each_tile(call, views, kUnit == Unit::row ? 1 : 0, kernel);
  } else {
    for_each_block(call, views, split, kernel);
  }
}

/// A whole op, which may visit its units in any order. Returns its result.
template <Unit kUnit, class Kernel>
nb::object map_over(Call& call, Views& views, const Kernel& kernel) {
  if (std::all_of(views.begin(), views.end(), [](const View& view) { return view.is_dense(); })) {
    const int row_axes = kUnit == Unit::row ? views[0].dims() - 1 : 0;
    Block block = {0, 1, product(views[0].shape, 0, row_axes), product(views[0].shape, row_axes)};
    block.point_at(views, [&](const View& view) {
      return Rows{view.data, kUnit == Unit::row ? view.shape.back() : block.cols};
    });
    call.run([&] { return kernel(block); });
  } else {
    merge_axes(views, views[0].dims() - (kUnit == Unit::row ? 1 : 0));
    for_each_unit<kUnit>(call, views, kernel);
  }
  return call.finish();
}

}  // namespace vecact::python
