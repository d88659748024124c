// The C ABI of the ops in <vecact/op_list.h>.
#include <vecact/c_api.h>

#include <cstdint>

#include "call.h"

namespace vecact {
namespace {

vecact_status run_rows(UnaryOp op, vecact_type type, Shape shape, Input x, Output y,
                       const vecact_context* context) {
  Call call(type, context);
  VECACT_RETURN_IF_ERROR(call.begin(shape));
  if (is_empty(shape)) return VECACT_OK;
  MapArgs map = {shape, x, y, call.stream()};
  VECACT_RETURN_IF_ERROR(call.check(map));
  join_dense_rows(map);
  return call.run((*call.kernels().unary)[op], map);
}

// A copy of run_rows with the row logic folded away: on short arrays the checks are the cost.
[[gnu::flatten, gnu::noinline]] vecact_status run_flat(vecact_type type, std::int64_t n,
                                                       const void* x, void* y,
                                                       const vecact_context* context, UnaryOp op) {
  return run_rows(op, type, {1, n}, {x, 0}, {y, 0}, context);
}

}  // namespace
}  // namespace vecact

#define VECACT_UNARY_OP(name, Formula)                                                            \
  vecact_status vecact_##name(vecact_type type, int64_t n, const void* x, void* y,                \
                              const vecact_context* context) {                                    \
    return vecact::run_flat(type, n, x, y, context, vecact::k##Formula);                          \
  }                                                                                               \
  vecact_status vecact_##name##_rows(vecact_type type, int64_t rows, int64_t cols, const void* x, \
                                     int64_t x_stride, void* y, int64_t y_stride,                 \
                                     const vecact_context* context) {                             \
    return vecact::run_rows(vecact::k##Formula, type, {rows, cols}, {x, x_stride}, {y, y_stride}, \
                            context);                                                             \
  }
#include <vecact/op_list.h>
