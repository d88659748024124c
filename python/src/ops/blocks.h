// Fitting arrays of any strides to the library's rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "ops/call.h"

namespace vecact::python {

/// An operand's rows, which continue evenly from one plane of a block to the next.
struct Rows {
  void* data;
  std::int64_t stride;
};

/// What one call of the library can take. The sizes are those of the first operand.
struct Block {
  std::int64_t first_plane;
  std::int64_t planes;
  std::int64_t rows;  // In each plane.
  std::int64_t cols;
  Rows x = {};
  std::array<Rows, 2> others = {};  // The further inputs.
  Rows y = {};

  [[nodiscard]] std::int64_t all_rows() const { return planes * rows; }

  template <class Several, class RowsOf>
  void point_at(const Several& views, const RowsOf& rows_of) {
    x = rows_of(views[0]);
    std::transform(views.begin() + 1, views.end() - 1, others.begin(), rows_of);
    y = rows_of(views.back());
  }
};

/// The first axis of the rows, and the first of the columns. Earlier axes number the planes.
struct Split {
  int rows;
  int cols;
};

/// An axis of one element has no stride of its own, so it takes the one that suits.
inline std::optional<View> as_planes(const View& view, Split split) {
  std::optional<View> planes = view.in_three(split.rows, split.cols);
  if (!planes) return std::nullopt;
  const Dims& shape = planes->shape;
  Dims& strides = planes->strides;
  const auto steps_over_a_row = [&](std::int64_t stride) {
    return stride == 0 || stride >= shape[2];
  };
  if (shape[1] == 1) {
    strides[1] = shape[0] != 1 && steps_over_a_row(strides[0]) ? strides[0] : shape[2];
  }
  if (shape[0] == 1) strides[0] = shape[1] * strides[1];
  if ((shape[2] != 1 && strides[2] != 1) || !steps_over_a_row(strides[1])) return std::nullopt;
  return planes;
}

inline bool is_one_block(const View& planes) {
  return planes.strides[0] == planes.shape[1] * planes.strides[1];
}

/// The planes of a dense view, or of an empty one.
inline View dense_planes(const View& view, Split split) {
  const Dims shape = {product(view.shape, 0, split.rows),
                      product(view.shape, std::max(split.rows, 0), split.cols),
                      product(view.shape, split.cols)};
  return {view.data, view.type, shape, {shape[1] * shape[2], shape[2], 1}};
}

/// Whether a call for each plane costs less than copying them all together.
inline bool repays_a_call_each(const Call& call, std::int64_t planes, std::int64_t plane_size) {
  return planes <= 2 || plane_size >= (call.x().device == kCpu ? 128 : 1 << 19);
}

/// A GPU takes all the planes in one launch.
inline bool repays_columns(const Call& call, std::int64_t planes, std::int64_t plane_size) {
  return call.x().device != kCpu || repays_a_call_each(call, planes, plane_size);
}

/// If the library sees one part at a time, it misses an overlap between two.
inline bool is_output_at_risk(const Views& views) {
  return std::any_of(views.begin(), views.end() - 1, [&](const View& input) {
    return !is_same(input, views.back()) && may_overlap(input, views.back());
  });
}

/// Rewrites each view as planes, rows and columns, or as a dense copy if its layout does not allow
/// that. Returns whether all the planes form one block.
inline bool fit_to_planes(Call& call, Views& views, Split split) {
  const auto make_dense = [&](View& view) {
    view = &view == &views.back() ? call.stand_in_for(view) : call.dense(view);
  };
  for (View& view : views) {
    if (view.is_dense()) {
      view = dense_planes(view, split);
    } else if (const std::optional<View> planes = as_planes(view, split)) {
      view = *planes;
    } else {
      make_dense(view);
      view = dense_planes(view, split);
    }
  }
  if (std::all_of(views.begin(), views.end(), is_one_block)) return true;

  if (!repays_a_call_each(call, views[0].shape[0], product(views[0].shape, 1))) {
    for (View& view : views) {
      if (is_one_block(view)) continue;
      make_dense(view);
      view = dense_planes(view, {1, 2});
    }
    return true;
  }
  if (is_output_at_risk(views)) make_dense(views.back());
  return false;
}

/// Calls kernel(block) until it has covered the views, and at least once.
template <class Kernel>
void for_each_block(Call& call, Views& views, Split split, const Kernel& kernel) {
  const bool is_whole = fit_to_planes(call, views, split);
  const Dims& shape = views[0].shape;
  call.run([&] {
    Block block = {0, is_whole ? shape[0] : 1, shape[1], shape[2]};
    vecact_status status = VECACT_OK;
    do {
      block.point_at(views, [&](const View& view) {
        return Rows{view.at(block.first_plane * view.strides[0]), view.strides[1]};
      });
      status = kernel(block);
    } while (status == VECACT_OK && !is_whole && ++block.first_plane < shape[0]);
    return status;
  });
}

}  // namespace vecact::python
