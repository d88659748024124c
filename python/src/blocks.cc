#include "blocks.h"

#include <algorithm>
#include <optional>

namespace vecact::python {
namespace {

/// An axis of one element has no stride of its own, so it takes the one that suits.
std::optional<View> as_planes(const View& view, Split split) {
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

bool is_one_block(const View& planes) {
  return planes.strides[0] == planes.shape[1] * planes.strides[1];
}

/// The planes of a dense view, or of an empty one.
View dense_planes(const View& view, Split split) {
  const Dims shape = {product(view.shape, 0, split.rows),
                      product(view.shape, std::max(split.rows, 0), split.cols),
                      product(view.shape, split.cols)};
  return {view.data, view.type, shape, {shape[1] * shape[2], shape[2], 1}};
}

}  // namespace

bool repays_a_call_each(const Call& call, std::int64_t planes, std::int64_t plane_size) {
  return planes <= 2 || plane_size >= (call.x().device == kCpu ? 128 : 1 << 19);
}

bool fit_to_planes(Call& call, Views& views, Split split) {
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

  if (call.keeps_rows_together() ||
      !repays_a_call_each(call, views[0].shape[0], product(views[0].shape, 1))) {
    for (View& view : views) {
      if (is_one_block(view)) continue;
      make_dense(view);
      view = dense_planes(view, {1, 2});
    }
    return true;
  }
  // The library sees one plane at a time, so it would miss an overlap between two.
  const auto is_at_risk = [&](const View& input) {
    return !is_same(input, views.back()) && may_overlap(input, views.back());
  };
  if (std::any_of(views.begin(), views.end() - 1, is_at_risk)) make_dense(views.back());
  return false;
}

}  // namespace vecact::python
