// The C ABI of Snake's backward pass.
#include <vecact/c_api.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"
#include "core/snake_models.h"
#include "core/taps.h"

using namespace vecact;

namespace {

/// The arrays with an element for each channel, and any taps on a GPU. The first two are written.
using SmallArrays = std::array<Array, 6>;
constexpr std::size_t kWritten = 2;

SmallArrays small_arrays(vecact_type type, const BackwardArgs& args) {
  const auto array = [&](const void* data) {
    return Array{data, {1, args.channels}, 0, parameter_size_of(type)};
  };
  const TrainedParameters& given = args.parameters;
  return {array(given.dalpha),
          array(given.dbeta),
          array(given.alpha),
          array(given.beta),
          taps_at(type, args.device_up),
          taps_at(type, args.device_down)};
}

bool any_meets(const SmallArrays& arrays, std::size_t count, const Array& other) {
  return std::any_of(arrays.begin(), arrays.begin() + count, [&](const Array& each) {
    return each.data != nullptr && overlap(each, other);
  });
}

vecact_status check_parameters(const Call& call, const TrainedParameters& given,
                               const SmallArrays& arrays) {
  const bool needs_beta = given.dbeta != nullptr || given.model == VECACT_SNAKE_GAIN;
  if (given.alpha == nullptr || (given.beta == nullptr && needs_beta))
    return VECACT_ERROR_NULL_POINTER;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].data == nullptr) continue;
    VECACT_RETURN_IF_ERROR(check_input(arrays[i]));
    if (any_meets(arrays, std::min(i, kWritten), arrays[i]) || call.meets_scratch(arrays[i]))
      return VECACT_ERROR_OVERLAP;
    VECACT_RETURN_IF_ERROR(call.check_reach(arrays[i].data));
  }
  return VECACT_OK;
}

vecact_status check_signals(const Call& call, BackwardForm form, vecact_type type, Shape item,
                            const SmallArrays& arrays, const BackwardArgs& args) {
  const Block dx(args.dx, size_of(type), args.batch, item);
  VECACT_RETURN_IF_ERROR(dx.check(true));
  if (any_meets(arrays, arrays.size(), dx.as_rows()) || call.meets_scratch(dx.as_rows()))
    return VECACT_ERROR_OVERLAP;
  for (const vecact_input& array : {args.x, args.dy}) {
    const Block input(array, size_of(type), args.batch, item);
    VECACT_RETURN_IF_ERROR(input.check_against(dx));
    if ((form == kThroughFilters && input.is_exactly(dx)) ||
        any_meets(arrays, kWritten, input.as_rows()) || call.meets_scratch(input.as_rows())) {
      return VECACT_ERROR_OVERLAP;
    }
  }
  return call.check_reach(args.x.data, args.dy.data, args.dx.data);
}

vecact_status run_backward(BackwardForm form, vecact_type type, const vecact_layout* given,
                           const TrainedParameters& parameters, const void* up, const void* down,
                           const void* x, const void* dy, void* dx, const vecact_context* context) {
  Call call;
  CheckedLayout layout;
  VECACT_RETURN_IF_ERROR(layout.begin(call, context, type, given));
  if (layout.block != 1) return VECACT_ERROR_UNSUPPORTED_LAYOUT;
  if (!is_model(parameters.model)) return VECACT_ERROR_UNKNOWN_MODEL;
  if (layout.channels == 0) return VECACT_OK;

  const vecact_input of_x = layout.strided(x, layout.x_stride, layout.x_batch_stride);
  BackwardArgs args = {{},
                       parameters,
                       of_x,
                       layout.strided(dy, layout.y_stride, layout.y_batch_stride),
                       {dx, of_x.row_stride, of_x.batch_stride},
                       layout.order == VECACT_CHANNELS_LAST,
                       layout.batch,
                       layout.channels,
                       layout.time,
                       &call.context()};
  VECACT_RETURN_IF_ERROR(read_filters(call, type, up, down, args));
  VECACT_RETURN_IF_ERROR(call.check_scratch());
  const SmallArrays arrays = small_arrays(type, args);
  VECACT_RETURN_IF_ERROR(check_parameters(call, parameters, arrays));
  if (!is_empty(layout.shape)) {
    VECACT_RETURN_IF_ERROR(
        check_signals(call, form, type, {layout.rows_per_item, layout.shape.cols}, arrays, args));
  }
  return call.kernel(form)(args);
}

}  // namespace

vecact_status vecact_snake_backward(vecact_type type, const vecact_layout* layout,
                                    vecact_snake_model model, const void* alpha, const void* beta,
                                    const void* x, const void* dy, void* dx, void* dalpha,
                                    void* dbeta, const vecact_context* context) {
  return run_backward(kThroughSnake, type, layout, {model, alpha, beta, dalpha, dbeta}, nullptr,
                      nullptr, x, dy, dx, context);
}

vecact_status vecact_snake_antialiased_backward(vecact_type type, const vecact_layout* layout,
                                                vecact_snake_model model, const void* alpha,
                                                const void* beta, const void* up, const void* down,
                                                const void* x, const void* dy, void* dx,
                                                void* dalpha, void* dbeta,
                                                const vecact_context* context) {
  return run_backward(kThroughFilters, type, layout, {model, alpha, beta, dalpha, dbeta}, up, down,
                      x, dy, dx, context);
}
