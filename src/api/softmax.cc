// The C ABI of softmax and log_softmax.
#include <vecact/c_api.h>

#include <cstdint>

#include "core/block.h"
#include "core/map_call.h"

namespace vecact {
namespace {

vecact_status normalise(SoftmaxForm op, const vecact_context* context, vecact_type type,
                        Shape shape, Output output, Input input) {
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, shape));
  if (is_empty(shape)) return VECACT_OK;
  const Operand x = {input.data, input.stride, size_of(type)};
  const Operand y = {output.data, output.stride, size_of(type)};
  VECACT_RETURN_IF_ERROR(call.check(y.array(shape), x.array(shape)));
  return call.kernel(op)({make_args(call, shape, {}, y, x)});
}

/// In one launch, whatever the strides.
vecact_status widen(vecact_type type, vecact_type y_type, std::int64_t batch, Shape shape,
                    const vecact_input& x, const vecact_output& y, const vecact_context* context) {
  if (batch == 1 || (rows_follow_evenly(x, shape.rows) && rows_follow_evenly(y, shape.rows))) {
    return vecact_cast_rows(type, y_type, batch * shape.rows, shape.cols, x.data, x.row_stride,
                            y.data, y.row_stride, context);
  }
  vecact_stages cast = vecact_no_stages(type, shape.rows, shape.cols);
  cast.batch = batch;
  cast.x = x;
  cast.y_type = y_type;
  cast.y = y;
  return vecact_fused(&cast, context);
}

vecact_status normalise_items(SoftmaxForm each_column, SoftmaxForm each_row, vecact_axis axis,
                              const vecact_context* context, vecact_type type, vecact_type y_type,
                              std::int64_t batch, Shape shape, const vecact_output& y,
                              const vecact_input& x) {
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, y_type, shape));
  if (static_cast<std::uint32_t>(axis) > VECACT_EACH_ROW) return VECACT_ERROR_UNKNOWN_OPTION;
  if (type != y_type && (!is_type(type) || size_of(type) >= size_of(y_type))) {
    return VECACT_ERROR_UNSUPPORTED_TYPE;
  }
  if (batch < 0) return VECACT_ERROR_NEGATIVE_SIZE;
  if (batch == 0 || is_empty(shape)) return VECACT_OK;
  const Block output(y, size_of(y_type), batch, shape);
  VECACT_RETURN_IF_ERROR(output.check(true));
  VECACT_RETURN_IF_ERROR(Block(x, size_of(type), batch, shape).check_against(output));
  const SoftmaxForm op = axis == VECACT_EACH_ROW ? each_row : each_column;
  if (call.is_on_gpu()) {
    VECACT_RETURN_IF_ERROR(call.check_reach(x.data, y.data));
    vecact_input from = x;
    if (type != y_type) {
      VECACT_RETURN_IF_ERROR(widen(type, y_type, batch, shape, x, y, context));
      from = {y.data, y.row_stride, y.batch_stride};
    }
    return call.kernel(op)(
        {make_args(call, shape, {}, Operand{y.data, y.row_stride, size_of(y_type)},
                   Input{from.data, from.row_stride}),
         batch, from.batch_stride, y.batch_stride});
  }
  if (op == each_row && rows_follow_evenly(x, shape.rows) && rows_follow_evenly(y, shape.rows)) {
    shape.rows *= batch;
    batch = 1;
  }
  return for_each_item(
      call.context(), batch, shape, [&](std::int64_t item, const vecact_context& own) {
        Input from = {item_of(x, item, size_of(type)), x.row_stride};
        const Output to = {item_of(y, item, size_of(y_type)), y.row_stride};
        if (type != y_type) {
          VECACT_RETURN_IF_ERROR(vecact_cast_rows(type, y_type, shape.rows, shape.cols, from.data,
                                                  from.stride, to.data, to.stride, &own));
          from = {to.data, to.stride};
        }
        return normalise(op, &own, y_type, shape, to, from);
      });
}

}  // namespace
}  // namespace vecact

using namespace vecact;

vecact_status vecact_softmax(vecact_type type, int64_t n, const void* x, void* y,
                             const vecact_context* context) {
  return vecact_softmax_rows(type, 1, n, x, 0, y, 0, context);
}

vecact_status vecact_softmax_rows(vecact_type type, int64_t rows, int64_t cols, const void* x,
                                  int64_t x_stride, void* y, int64_t y_stride,
                                  const vecact_context* context) {
  return normalise(kRowSoftmax, context, type, {rows, cols}, {y, y_stride}, {x, x_stride});
}

vecact_status vecact_softmax_batched(vecact_type type, vecact_type y_type, vecact_axis axis,
                                     int64_t batch, int64_t rows, int64_t cols, const void* x,
                                     int64_t x_stride, int64_t x_batch_stride, void* y,
                                     int64_t y_stride, int64_t y_batch_stride,
                                     const vecact_context* context) {
  return normalise_items(kColumnSoftmax, kRowSoftmax, axis, context, type, y_type, batch,
                         {rows, cols}, {y, y_stride, y_batch_stride},
                         {x, x_stride, x_batch_stride});
}

vecact_status vecact_log_softmax(vecact_type type, int64_t n, const void* x, void* y,
                                 const vecact_context* context) {
  return vecact_log_softmax_rows(type, 1, n, x, 0, y, 0, context);
}

vecact_status vecact_log_softmax_rows(vecact_type type, int64_t rows, int64_t cols, const void* x,
                                      int64_t x_stride, void* y, int64_t y_stride,
                                      const vecact_context* context) {
  return normalise(kRowLogSoftmax, context, type, {rows, cols}, {y, y_stride}, {x, x_stride});
}

vecact_status vecact_log_softmax_batched(vecact_type type, vecact_type y_type, vecact_axis axis,
                                         int64_t batch, int64_t rows, int64_t cols, const void* x,
                                         int64_t x_stride, int64_t x_batch_stride, void* y,
                                         int64_t y_stride, int64_t y_batch_stride,
                                         const vecact_context* context) {
  return normalise_items(kColumnLogSoftmax, kRowLogSoftmax, axis, context, type, y_type, batch,
                         {rows, cols}, {y, y_stride, y_batch_stride},
                         {x, x_stride, x_batch_stride});
}
