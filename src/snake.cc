// The C ABI of Snake.
#include <vecact/c_api.h>

#include <cmath>
#include <cstdint>

#include "call.h"
#include "sized_struct.h"

namespace vecact {
namespace {

template <class P>
P gain_for(P denominator) {
  const P gain = 1 / denominator;
  return std::isfinite(gain) ? gain : 0;
}

template <class P>
void prepare(vecact_snake_model model, std::int64_t channels, const void* alphas, const void* betas,
             void* a, void* g) {
  const auto epsilon = static_cast<P>(model == VECACT_SNAKE_PLAIN ? 0 : 1e-9);
  for (std::int64_t c = 0; c < channels; ++c) {
    P alpha = static_cast<const P*>(alphas)[c];
    P beta = alpha;
    if (model == VECACT_SNAKE_LOG_BETA) {
      alpha = std::exp(alpha);
      beta = std::exp(static_cast<const P*>(betas)[c]);
    }
    static_cast<P*>(a)[c] = alpha;
    static_cast<P*>(g)[c] = gain_for(beta + epsilon);
  }
}

vecact_status run_uniform(vecact_type type, Shape shape, double alpha, Input x, Output y,
                          const vecact_context* context) {
  Call call(type, context);
  VECACT_RETURN_IF_ERROR(call.begin(shape));
  if (is_empty(shape)) return VECACT_OK;
  MapArgs map = {shape, x, y, call.stream()};
  VECACT_RETURN_IF_ERROR(call.check(map));
  join_dense_rows(map);
  const double gain = type == VECACT_F64 ? gain_for(alpha)
                                         : static_cast<double>(gain_for(static_cast<float>(alpha)));
  return call.run((*call.kernels().snake)[kUniform], {map, alpha, gain, {}, nullptr, nullptr, 0});
}

}  // namespace
}  // namespace vecact

[[gnu::flatten]] vecact_status vecact_snake(vecact_type type, int64_t n, double alpha,
                                            const void* x, void* y, const vecact_context* context) {
  return vecact::run_uniform(type, {1, n}, alpha, {x, 0}, {y, 0}, context);
}

vecact_status vecact_snake_rows(vecact_type type, int64_t rows, int64_t cols, double alpha,
                                const void* x, int64_t x_stride, void* y, int64_t y_stride,
                                const vecact_context* context) {
  return vecact::run_uniform(type, {rows, cols}, alpha, {x, x_stride}, {y, y_stride}, context);
}

vecact_status vecact_snake_each(vecact_type type, int64_t n, const void* alpha, const void* x,
                                void* y, const vecact_context* context) {
  return vecact_snake_each_rows(type, 1, n, alpha, 0, x, 0, y, 0, context);
}

vecact_status vecact_snake_each_rows(vecact_type type, int64_t rows, int64_t cols,
                                     const void* alpha, int64_t alpha_stride, const void* x,
                                     int64_t x_stride, void* y, int64_t y_stride,
                                     const vecact_context* context) {
  using namespace vecact;
  const Shape shape = {rows, cols};
  Call call(type, context);
  VECACT_RETURN_IF_ERROR(call.begin(shape));
  if (is_empty(shape)) return VECACT_OK;
  MapArgs map = {shape, {x, x_stride}, {y, y_stride}, call.stream()};
  VECACT_RETURN_IF_ERROR(call.check(map, call.parameters(alpha, shape, alpha_stride)));
  if (alpha_stride == cols) join_dense_rows(map);
  return call.run((*call.kernels().snake)[kPerElement],
                  {map, 0, 0, {alpha, alpha_stride}, nullptr, nullptr, 0});
}

vecact_status vecact_snake_channels(vecact_type type, const vecact_layout* layout, const void* a,
                                    const void* g, const void* x, void* y,
                                    const vecact_context* context) {
  using namespace vecact;
  if (layout == nullptr) return VECACT_ERROR_NULL_POINTER;
  if (!has_usable_size(*layout) || static_cast<uint32_t>(layout->order) > VECACT_CHANNELS_LAST) {
    return VECACT_ERROR_BAD_LAYOUT;
  }
  const bool first = layout->order == VECACT_CHANNELS_FIRST;
  Shape shape =
      first ? Shape{layout->channels, layout->time} : Shape{layout->time, layout->channels};
  Call call(type, context);
  VECACT_RETURN_IF_ERROR(call.begin(shape));
  if (layout->batch < 0) return VECACT_ERROR_NEGATIVE_SIZE;
  if (layout->batch == 0 || is_empty(shape)) return VECACT_OK;
  if (__builtin_mul_overflow(layout->batch, shape.rows, &shape.rows)) {
    return VECACT_ERROR_SIZE_OVERFLOW;
  }
  const MapArgs map = {shape, {x, layout->x_stride}, {y, layout->y_stride}, call.stream()};
  const Shape per_channel = {1, layout->channels};
  VECACT_RETURN_IF_ERROR(
      call.check(map, call.parameters(a, per_channel, 0), call.parameters(g, per_channel, 0)));
  return call.run((*call.kernels().snake)[first ? kPerRow : kPerColumn],
                  {map, 0, 0, {}, a, g, layout->channels});
}

vecact_status vecact_snake_prepare(vecact_type type, vecact_snake_model model, int64_t channels,
                                   const void* alpha, const void* beta, void* a, void* g) {
  using namespace vecact;
  if (type != VECACT_F32 && type != VECACT_F64) return VECACT_ERROR_UNSUPPORTED_TYPE;
  if (static_cast<uint32_t>(model) > VECACT_SNAKE_LOG_BETA) return VECACT_ERROR_UNKNOWN_MODEL;
  const Shape shape = {1, channels};
  VECACT_RETURN_IF_ERROR(check_shape(shape));
  if (is_empty(shape)) return VECACT_OK;

  const auto array = [&](const void* data) {
    return Array{data, shape, 0, type == VECACT_F64 ? 8 : 4};
  };
  for (const void* output : {a, g}) {
    VECACT_RETURN_IF_ERROR(check_output(array(output)));
    for (const void* input : {alpha, model == VECACT_SNAKE_LOG_BETA ? beta : alpha}) {
      VECACT_RETURN_IF_ERROR(check_input_against(array(input), array(output)));
    }
  }
  if (overlap(array(a), array(g))) return VECACT_ERROR_OVERLAP;
  (type == VECACT_F64 ? prepare<double> : prepare<float>)(model, channels, alpha, beta, a, g);
  return VECACT_OK;
}
