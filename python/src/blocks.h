// Fitting arrays of any strides to the library's rows.
#ifndef VECACT_PYTHON_BLOCKS_H_
#define VECACT_PYTHON_BLOCKS_H_

#include <array>
#include <cstdint>

#include "call.h"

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
  std::array<Rows, 4> operands;

  [[nodiscard]] std::int64_t all_rows() const { return planes * rows; }
};

/// The first axis of the rows, and the first of the columns. Earlier axes number the planes.
struct Split {
  int rows;
  int cols;
};

/// Whether a call for each plane costs less than copying them all together.
bool repays_a_call_each(const Call& call, std::int64_t planes, std::int64_t plane_size);

/// Rewrites each view as planes, rows and columns, or as a dense copy if its layout does not allow
/// that. Returns whether all the planes form one block.
bool fit_to_planes(Call& call, Views& views, Split split);

/// Calls kernel(block) until it has covered the views, and at least once.
template <class Kernel>
void for_each_block(Call& call, Views& views, Split split, const Kernel& kernel) {
  const bool is_one_block = fit_to_planes(call, views, split);
  const Dims& shape = views[0].shape;
  call.run([&] {
    Block block = {0, is_one_block ? shape[0] : 1, shape[1], shape[2], {}};
    vecact_status status = VECACT_OK;
    do {
      Rows* operand = block.operands.data();
      for (const View& view : views) {
        *operand++ = {view.at(block.first_plane * view.strides[0]), view.strides[1]};
      }
      status = kernel(block);
    } while (status == VECACT_OK && !is_one_block && ++block.first_plane < shape[0]);
    return status;
  });
}

/// The usual case, which needs no planning. Returns false if a view is not dense.
template <class Kernel>
bool run_if_dense(const Call& call, const Views& views, bool keeps_rows, const Kernel& kernel) {
  const int row_axes = keeps_rows ? views[0].dims() - 1 : 0;
  Block block = {0, 1, product(views[0].shape, 0, row_axes), product(views[0].shape, row_axes), {}};
  Rows* operand = block.operands.data();
  for (const View& view : views) {
    if (!view.is_dense()) return false;
    *operand++ = {view.data, product(view.shape, row_axes)};
  }
  call.run([&] { return kernel(block); });
  return true;
}

/// For an op that works along the last axis. The others may be visited in any order.
template <class Kernel>
void for_each_row_block(Call& call, Views& views, const Kernel& kernel) {
  if (run_if_dense(call, views, true, kernel)) return;
  merge_axes(views, views[0].dims() - 1);
  for_each_block(call, views, {views[0].dims() - 2, views[0].dims() - 1}, kernel);
}

/// For an op on single elements, whose views have one shape.
template <class Kernel>
void for_each_element_block(Call& call, Views& views, const Kernel& kernel) {
  if (run_if_dense(call, views, false, kernel)) return;
  merge_axes(views, views[0].dims());
  for_each_block(call, views, {views[0].dims() - 2, views[0].dims() - 1}, kernel);
}

}  // namespace vecact::python

#endif  // VECACT_PYTHON_BLOCKS_H_
