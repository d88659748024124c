// The C ABI of sums and maxima.
#include <vecact/c_api.h>

#include <cstdint>

#include "core/block.h"
#include "core/map_call.h"

namespace vecact {
namespace {

template <class... Arrays>
vecact_status check_scratch(const Call& call, const Arrays&... arrays) {
  VECACT_RETURN_IF_ERROR(call.check_scratch(sizeof(double)));
  return (call.meets_scratch(arrays) || ...) ? VECACT_ERROR_OVERLAP : VECACT_OK;
}

template <class... Inputs>
vecact_status reduce(Reduction op, const vecact_context* context, vecact_type type,
                     vecact_type result_type, Shape shape, void* results, Inputs... inputs) {
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, shape));
  const bool widens = size_of(type) == 2 && result_type == VECACT_F32;
  if (result_type != type && !widens) return VECACT_ERROR_UNSUPPORTED_TYPE;

  const std::int64_t count = op == kColumnSum || op == kColumnMax ? shape.cols : shape.rows;
  if (count == 0) return VECACT_OK;
  const Array y = {results, {1, count}, 0, size_of(result_type)};
  if (is_empty(shape)) {
    VECACT_RETURN_IF_ERROR(call.check(y));
    ((inputs = {}), ...);
  } else {
    const auto array = [&](Input x) { return Array{x.data, shape, x.stride, size_of(type)}; };
    VECACT_RETURN_IF_ERROR(call.check(y, array(inputs)...));
    VECACT_RETURN_IF_ERROR(check_scratch(call, y, array(inputs)...));
  }
  BatchArgs args = {make_args(call, shape, {}, Operand{results, 0, y.element_size}, inputs...)};
  args.has_float_results = widens;
  return call.kernel(op)(args);
}

vecact_status reduce_axis(Reduction each_column, Reduction each_row, vecact_axis axis,
                          const vecact_context* context, vecact_type type, vecact_type result_type,
                          Shape shape, void* results, Input x) {
  if (static_cast<std::uint32_t>(axis) > VECACT_EACH_ROW) return VECACT_ERROR_UNKNOWN_OPTION;
  return reduce(axis == VECACT_EACH_ROW ? each_row : each_column, context, type, result_type, shape,
                results, x);
}

vecact_status reduce_items(Reduction each_column, Reduction each_row, vecact_axis axis,
                           const vecact_context* context, vecact_type type, vecact_type result_type,
                           std::int64_t batch, Shape shape, void* results, const vecact_input& x) {
  const auto reduce_item = [&](std::int64_t item, Shape size, const vecact_context* own) {
    const std::int64_t count = axis == VECACT_EACH_ROW ? size.rows : size.cols;
    const void* from = is_empty(size) ? nullptr : item_of(x, item, size_of(type));
    return reduce_axis(each_column, each_row, axis, own, type, result_type, size,
                       item_of(vecact_output{results, 0, count}, item, size_of(result_type)),
                       {from, x.row_stride});
  };
  // An item without elements checks the axis, the context and the types.
  VECACT_RETURN_IF_ERROR(
      reduce_axis(each_column, each_row, axis, context, type, result_type, {}, nullptr, {}));
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, shape));
  if (batch < 0) return VECACT_ERROR_NEGATIVE_SIZE;
  const std::int64_t count = axis == VECACT_EACH_ROW ? shape.rows : shape.cols;
  if (batch == 0 || count == 0) return VECACT_OK;
  const Block y(results, size_of(result_type), {batch, count}, {1, 0}, {count, 1});
  VECACT_RETURN_IF_ERROR(y.check(true));
  if (is_empty(shape))
    return reduce(each_row, context, type, result_type, {batch * count, 0}, results, Input{});
  const Block input(x, size_of(type), batch, shape);
  VECACT_RETURN_IF_ERROR(input.check(false));
  if (input.overlaps(y)) return VECACT_ERROR_OVERLAP;
  VECACT_RETURN_IF_ERROR(check_scratch(call, y.as_rows(), input.as_rows()));
  if (call.is_on_gpu()) {
    VECACT_RETURN_IF_ERROR(call.check_reach(x.data, results));
    BatchArgs args = {make_args(call, shape, {}, Operand{results, 0, size_of(result_type)},
                                Input{x.data, x.row_stride}),
                      batch, x.batch_stride};
    args.has_float_results = result_type != type;
    return call.kernel(axis == VECACT_EACH_ROW ? each_row : each_column)(args);
  }
  if (axis == VECACT_EACH_ROW && rows_follow_evenly(x, shape.rows)) {
    return reduce_item(0, {batch * shape.rows, shape.cols}, context);
  }
  return for_each_item(
      call.context(), batch, shape,
      [&](std::int64_t item, const vecact_context& own) { return reduce_item(item, shape, &own); });
}

}  // namespace
}  // namespace vecact

using namespace vecact;

vecact_status vecact_sum(vecact_type type, vecact_type result_type, int64_t n, const void* x,
                         void* result, const vecact_context* context) {
  return reduce(kRowSum, context, type, result_type, {1, n}, result, Input{x, 0});
}

vecact_status vecact_dot(vecact_type type, vecact_type result_type, int64_t n, const void* a,
                         const void* b, void* result, const vecact_context* context) {
  return reduce(kRowDot, context, type, result_type, {1, n}, result, Input{a, 0}, Input{b, 0});
}

vecact_status vecact_max(vecact_type type, int64_t n, const void* x, void* result,
                         const vecact_context* context) {
  return reduce(kRowMax, context, type, type, {1, n}, result, Input{x, 0});
}

vecact_status vecact_sum_axis(vecact_type type, vecact_type result_type, vecact_axis axis,
                              int64_t rows, int64_t cols, const void* x, int64_t x_stride,
                              void* results, const vecact_context* context) {
  return reduce_axis(kColumnSum, kRowSum, axis, context, type, result_type, {rows, cols}, results,
                     {x, x_stride});
}

vecact_status vecact_max_axis(vecact_type type, vecact_axis axis, int64_t rows, int64_t cols,
                              const void* x, int64_t x_stride, void* results,
                              const vecact_context* context) {
  return reduce_axis(kColumnMax, kRowMax, axis, context, type, type, {rows, cols}, results,
                     {x, x_stride});
}

vecact_status vecact_sum_batched(vecact_type type, vecact_type result_type, vecact_axis axis,
                                 int64_t batch, int64_t rows, int64_t cols, const void* x,
                                 int64_t x_stride, int64_t x_batch_stride, void* results,
                                 const vecact_context* context) {
  return reduce_items(kColumnSum, kRowSum, axis, context, type, result_type, batch, {rows, cols},
                      results, {x, x_stride, x_batch_stride});
}

vecact_status vecact_max_batched(vecact_type type, vecact_axis axis, int64_t batch, int64_t rows,
                                 int64_t cols, const void* x, int64_t x_stride,
                                 int64_t x_batch_stride, void* results,
                                 const vecact_context* context) {
  return reduce_items(kColumnMax, kRowMax, axis, context, type, type, batch, {rows, cols}, results,
                      {x, x_stride, x_batch_stride});
}
