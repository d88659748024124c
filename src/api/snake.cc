// The C ABI of Snake in all its forms.
#include <vecact/c_api.h>

#include <algorithm>
#include <cstdint>

#include "core/layout.h"
#include "core/map_call.h"
#include "core/packed_rows.h"
#include "core/snake_models.h"
#include "core/taps.h"

using namespace vecact;

// ---- One alpha, or one for each element ----

namespace {

/// a and g.
CheckedScalars from_alpha(vecact_type type, double alpha) {
  const double gain = type == VECACT_F64 ? gain_for(alpha)
                                         : static_cast<double>(gain_for(static_cast<float>(alpha)));
  return check_scalars<void>(type, alpha, gain);
}

}  // namespace

[[gnu::flatten]] vecact_status vecact_snake(vecact_type type, int64_t n, double alpha,
                                            const void* x, void* y, const vecact_context* context) {
  return run_flat(kUniform, context, type, n, from_alpha(type, alpha), y, x);
}

vecact_status vecact_snake_rows(vecact_type type, int64_t rows, int64_t cols, double alpha,
                                const void* x, int64_t x_stride, void* y, int64_t y_stride,
                                const vecact_context* context) {
  return run_map(kUniform, context, type, {rows, cols}, from_alpha(type, alpha), {y, y_stride},
                 Input{x, x_stride});
}

vecact_status vecact_snake_biased(vecact_type type, int64_t rows, int64_t cols, double alpha,
                                  const void* x, int64_t x_stride, const void* bias, void* y,
                                  int64_t y_stride, const vecact_context* context) {
  return run_map(kUniform, context, type, {rows, cols}, from_alpha(type, alpha), {y, y_stride},
                 Input{x, x_stride}, Input{bias, 0});
}

vecact_status vecact_snake_each(vecact_type type, int64_t n, const void* alpha, const void* x,
                                void* y, const vecact_context* context) {
  return vecact_snake_each_rows(type, 1, n, alpha, 0, x, 0, y, 0, context);
}

vecact_status vecact_snake_each_rows(vecact_type type, int64_t rows, int64_t cols,
                                     const void* alpha, int64_t alpha_stride, const void* x,
                                     int64_t x_stride, void* y, int64_t y_stride,
                                     const vecact_context* context) {
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, {rows, cols}));
  return finish_map(call, kPerElement, {rows, cols}, {}, Operand{y, y_stride, size_of(type)},
                    Operand{x, x_stride, size_of(type)},
                    Operand{alpha, alpha_stride, parameter_size_of(type)});
}

// ---- Parameters for each channel ----

namespace {

Operands operands_of(vecact_type type, const Args& args) {
  return {{{args.y.data, args.y.stride, size_of(type)},
           {args.in[0].data, args.in[0].stride, size_of(type)}}};
}

/// Runs a CPU kernel on the window `own`, which starts at (top, col). It takes parts whose first
/// row has the first channel of their parameters, and whose batch items share a scale and a shift.
void run_window(const Call& call, vecact_type type, ChannelForm form, const ChannelArgs& args,
                std::int64_t top, std::int64_t col, const Args& own) {
  Shape shape = own.shape;
  const auto advance = [&](const void*& parameters, std::int64_t count) {
    if (parameters == nullptr) return;
    parameters = static_cast<const char*>(parameters) + count * parameter_size_of(type);
  };
  for (std::int64_t row = top, end = top + shape.rows; row < end; row += shape.rows) {
    const std::int64_t item = row / args.rows_per_item;
    const std::int64_t inner = row % args.rows_per_item;
    const bool stops_with_item = args.batch_stride != 0 || (inner != 0 && form != kPerColumn);
    shape.rows = stops_with_item ? std::min(end - row, args.rows_per_item - inner) : end - row;

    const std::int64_t channel = form == kPerColumn ? col : inner * args.block;
    ChannelArgs part = args;
    static_cast<Args&>(part) = window(own, operands_of(type, own), row - top, 0, shape);
    advance(part.a, channel);
    advance(part.g, channel);
    advance(part.scale, item * args.batch_stride + channel);
    advance(part.shift, item * args.batch_stride + channel);
    part.batch_stride = 0;
    part.channels -= channel;
    part.rows_per_item -= inner;
    call.kernel(form)(part);
  }
}

/// Out of line, so that no other call has its room on the stack.
[[gnu::noinline]] void run_packed(const Call& call, vecact_type type, ChannelForm form,
                                  const ChannelArgs& args, std::int64_t top, std::int64_t col,
                                  const Args& own) {
  PackedRows(own, operands_of(type, own)).for_each([&](std::int64_t row, const Args& piece) {
    run_window(call, type, form, args, top + row, col, piece);
  });
}

vecact_status run_channels(const Call& call, vecact_type type, ChannelForm form,
                           const ChannelArgs& args) {
  const int64_t tasks = count_tasks(*args.context, args.shape);
  const bool packs = form != kPerBlock && repays_packing(args.shape) && !is_dense(args);
  if (call.is_on_gpu() || (tasks == 1 && args.batch_stride == 0 && !packs))
    return call.kernel(form)(args);
  for_each_window(*args.context, tasks, args.shape, [&](int64_t row, int64_t col, Shape part) {
    const Args own = window(args, operands_of(type, args), row, col, part);
    (packs ? run_packed : run_window)(call, type, form, args, row, col, own);
  });
  return VECACT_OK;
}

}  // namespace

vecact_status vecact_snake_channels_affine(vecact_type type, const vecact_layout* layout,
                                           const void* a, const void* g, const void* scale,
                                           const void* shift, int64_t batch_stride, const void* x,
                                           void* y, const vecact_context* context) {
  Call call;
  CheckedLayout checked;
  VECACT_RETURN_IF_ERROR(checked.begin(call, context, type, layout));
  const Shape shape = checked.shape;
  if (is_empty(shape)) return VECACT_OK;

  const Operand output = {y, checked.y_stride, size_of(type)};
  const Operand input = {x, checked.x_stride, size_of(type)};
  const auto parameters = [&](const void* data, int64_t rows, int64_t stride) {
    return Array{data, {rows, checked.channels}, stride, parameter_size_of(type)};
  };
  Array written;
  VECACT_RETURN_IF_ERROR(checked.check_y(call, size_of(type), y, written));
  VECACT_RETURN_IF_ERROR(checked.check_x(call, size_of(type), x, y));
  VECACT_RETURN_IF_ERROR(call.check(written, parameters(a, 1, 0), parameters(g, 1, 0)));
  for (const void* data : {scale, shift}) {
    if (data == nullptr) continue;
    VECACT_RETURN_IF_ERROR(call.check(written, parameters(data, checked.batch, batch_stride)));
  }
  if (checked.batch == 1 || (scale == nullptr && shift == nullptr)) batch_stride = 0;
  ChannelArgs args = {make_args(call, shape, {}, output, input),
                      a,
                      g,
                      scale,
                      shift,
                      batch_stride,
                      checked.channels,
                      checked.block,
                      checked.rows_per_item};
  args.streaming = streaming_for(shape, output, input);
  const ChannelForm form = checked.order == VECACT_CHANNELS_LAST ? kPerColumn
                           : checked.block == 1                  ? kPerRow
                                                                 : kPerBlock;
  if (checked.is_even()) return run_channels(call, type, form, args);
  return checked.for_each_item(call, size_of(type), x, y, [&](int64_t item, const Args& own) {
    ChannelArgs one = args;
    static_cast<Args&>(one) = own;
    for (const void** data : {&one.scale, &one.shift}) {
      if (*data != nullptr)
        *data = item_of(vecact_input{*data, 0, batch_stride}, item, parameter_size_of(type));
    }
    one.batch_stride = 0;
    return run_channels(call, type, form, one);
  });
}

vecact_status vecact_snake_channels(vecact_type type, const vecact_layout* layout, const void* a,
                                    const void* g, const void* x, void* y,
                                    const vecact_context* context) {
  return vecact_snake_channels_affine(type, layout, a, g, nullptr, nullptr, 0, x, y, context);
}

// ---- Anti-aliased, whole and streamed ----

namespace {

enum class Mode { whole, step, flush };

struct Parameters {
  const void* a;
  const void* g;
  const void* up;
  const void* down;
};

/// Taps that are null are left out.
vecact_status check_apart_from(const Call& call, vecact_type type, std::int64_t channels,
                               Parameters parameters, const Array& written) {
  for (const void* taps : {parameters.up, parameters.down}) {
    if (taps != nullptr) VECACT_RETURN_IF_ERROR(call.check_apart(written, taps_at(type, taps)));
  }
  for (const void* data : {parameters.a, parameters.g}) {
    VECACT_RETURN_IF_ERROR(
        call.check_apart(written, {data, {1, channels}, 0, parameter_size_of(type)}));
  }
  return VECACT_OK;
}

vecact_status launch_antialiased(const Call& call, vecact_type type, const CheckedLayout& layout,
                                 const AntialiasArgs& args, const void* x) {
  const auto kernel = call.kernel(layout.order == VECACT_CHANNELS_LAST ? kDownColumns : kAlongRows);
  if (layout.is_even()) return kernel(args);
  const std::int64_t share = vecact_snake_antialiased_state_bytes(type, 1, layout.channels);
  return layout.for_each_item(call, size_of(type), x, args.y.data,
                              [&](int64_t item, const Args& own) {
                                AntialiasArgs one = args;
                                static_cast<Args&>(one) = own;
                                if (one.state != nullptr)
                                  one.state = static_cast<char*>(one.state) + item * share;
                                one.batch = 1;
                                return kernel(one);
                              });
}

vecact_status run_antialiased(Mode mode, vecact_type type, const vecact_layout* layout,
                              Parameters parameters, void* state, std::int64_t state_bytes,
                              const void* x, void* y, const vecact_context* context) {
  Call call;
  CheckedLayout checked;
  VECACT_RETURN_IF_ERROR(checked.begin(call, context, type, layout));
  if (checked.block != 1 || (mode == Mode::flush && checked.time != VECACT_ANTIALIAS_DELAY)) {
    return VECACT_ERROR_UNSUPPORTED_LAYOUT;
  }
  const Shape shape = checked.shape;
  if (is_empty(shape)) return VECACT_OK;

  const Operand output = {y, checked.y_stride, size_of(type)};
  // A flush reads no x.
  const Operand input = mode == Mode::flush ? output : Operand{x, checked.x_stride, size_of(type)};
  const std::int64_t parameter_size = parameter_size_of(type);
  Filters filters;
  VECACT_RETURN_IF_ERROR(read_filters(call, type, parameters.up, parameters.down, filters));
  const auto check_apart_from_parameters = [&](const Array& written) {
    return check_apart_from(call, type, checked.channels,
                            {parameters.a, parameters.g, filters.device_up, filters.device_down},
                            written);
  };
  Array written;
  VECACT_RETURN_IF_ERROR(checked.check_y(call, size_of(type), y, written));
  if (mode != Mode::flush) {
    VECACT_RETURN_IF_ERROR(checked.check_x(call, size_of(type), x, y));
    if (x == y) return VECACT_ERROR_OVERLAP;
  }
  VECACT_RETURN_IF_ERROR(check_apart_from_parameters(written));
  if (mode != Mode::whole) {
    const std::int64_t bytes =
        vecact_snake_antialiased_state_bytes(type, checked.batch, checked.channels);
    if (bytes < 0) return VECACT_ERROR_SIZE_OVERFLOW;
    const Array memory = {state, {1, bytes / parameter_size}, 0, parameter_size};
    if (state != nullptr && state_bytes < bytes) return VECACT_ERROR_STATE_TOO_SMALL;
    VECACT_RETURN_IF_ERROR(call.check_apart(written, memory));
    VECACT_RETURN_IF_ERROR(check_apart_from_parameters(memory));
    if (mode == Mode::step && overlap(checked.rows_of_x(size_of(type), x), memory))
      return VECACT_ERROR_OVERLAP;
  }

  const AntialiasArgs args = {make_args(call, shape, {}, output, input),
                              filters,
                              parameters.a,
                              parameters.g,
                              state,
                              checked.batch,
                              checked.channels,
                              mode == Mode::flush ? 0 : checked.time,
                              checked.time};
  return launch_antialiased(call, type, checked, args, mode == Mode::flush ? nullptr : x);
}

}  // namespace

vecact_status vecact_snake_antialiased(vecact_type type, const vecact_layout* layout, const void* a,
                                       const void* g, const void* up, const void* down,
                                       const void* x, void* y, const vecact_context* context) {
  return run_antialiased(Mode::whole, type, layout, {a, g, up, down}, nullptr, 0, x, y, context);
}

int64_t vecact_snake_antialiased_state_bytes(vecact_type type, int64_t batch, int64_t channels) {
  if (!is_type(type) || batch < 0 || channels < 0) return -1;
  int64_t bytes = AntialiasArgs::kStateRows * parameter_size_of(type);
  const bool overflows = __builtin_mul_overflow(bytes, channels, &bytes) ||
                         __builtin_mul_overflow(bytes, batch, &bytes);
  return overflows ? -1 : bytes;
}

vecact_status vecact_snake_antialiased_step(vecact_type type, const vecact_layout* layout,
                                            const void* a, const void* g, const void* up,
                                            const void* down, void* state, int64_t state_bytes,
                                            const void* x, void* y, const vecact_context* context) {
  return run_antialiased(Mode::step, type, layout, {a, g, up, down}, state, state_bytes, x, y,
                         context);
}

vecact_status vecact_snake_antialiased_flush(vecact_type type, const vecact_layout* layout,
                                             const void* a, const void* g, const void* up,
                                             const void* down, void* state, int64_t state_bytes,
                                             void* y, const vecact_context* context) {
  return run_antialiased(Mode::flush, type, layout, {a, g, up, down}, state, state_bytes, nullptr,
                         y, context);
}
