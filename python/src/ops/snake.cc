// Snake, and anti-aliased Snake whole and streamed.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ops/arguments.h"
#include "ops/map_over.h"
#include "ops/ops.h"
#include "ops/signals.h"
#include "ops/stages.h"

namespace vecact::python {
namespace {

// The places of the arguments that all these ops share, after a stream's state.
enum {
  kX,
  kAlpha,
  kGain,
  kAxis,
  kBeta,
  kModel,
  kScale,
  kShift,
  kBias,
  kResidual,
  kUp = kScale,
  kDown = kShift
};

/// If the channels are last, time is the axis before them. Otherwise it is the last `time_axes`.
Signals signals_of(const View& x, int channel_axis, int time_axes) {
  return {x.shape, channel_axis, x.dims() - (channel_axis == x.dims() - 1 ? 2 : time_axes)};
}

const void* parameter_at(const Call& call, const void* values, std::int64_t index) {
  if (values == nullptr) return nullptr;
  return static_cast<const std::byte*>(values) + index * size_of(parameter_type_of(call));
}

bool has_stages(const nb::handle* arguments) {
  return !arguments[kBias].is_none() || !arguments[kResidual].is_none();
}

nb::object run_in_stages(Call& call, const Signals& signals, const SnakeArguments& given,
                         const nb::handle* arguments, const Options& options, bool is_antialiased) {
  Stages stages(call, signals);
  stages.add_x_and_residual(arguments[kResidual]);
  stages.add_outputs(nb::none(), options.out);
  if (!arguments[kBias].is_none()) {
    (void)call.input(arguments[kBias], "bias");  // Its type must be x's.
    const Values bias(call, arguments[kBias], "bias");
    signals.check_alignment(call, bias);
    stages.bias.data = bias.array(call, {signals.channels()}, call.type());
  }
  const SnakeArguments::Prepared p = given.prepare(call, signals.channels());
  stages.snake = {p.a, p.g, is_antialiased ? 1 : 0, nullptr, nullptr};
  std::array<Taps, 2> room;
  if (is_antialiased) {
    stages.snake.up = read_taps(call, arguments[kUp], "up", room[0]);
    stages.snake.down = read_taps(call, arguments[kDown], "down", room[1]);
  }
  return stages.run();
}

nb::object snake_with_one_alpha(Call& call, double alpha) {
  Views views = {call.x(), call.output_like_x()};
  return map_over<Unit::element>(call, views, [&](const Block& block) {
    return vecact_snake_rows(call.c_type(), block.all_rows(), block.cols, alpha, block.x.data,
                             block.x.stride, block.y.data, block.y.stride, call.context());
  });
}

nb::object snake(const nb::handle* arguments, const Options& options) {
  Call call(arguments[kX], "x", options);
  const SnakeArguments given(call, arguments[kAlpha], arguments[kGain], arguments[kBeta],
                             arguments[kModel]);
  const Values scale(call, arguments[kScale], "scale");
  const Values shift(call, arguments[kShift], "shift");
  const bool is_affine = scale.is_given() || shift.is_given();
  const bool is_staged = has_stages(arguments);
  if (is_affine && is_staged)
    raise_value_error("scale and shift go with neither bias nor residual");
  if (given.alpha.number() && !given.gain.is_given() && !given.beta.is_given() &&
      given.model == VECACT_SNAKE_PLAIN && !is_affine && !is_staged) {
    return snake_with_one_alpha(call, *given.alpha.number());
  }

  const View& x = call.x();
  const bool has_channels = !given.is_uniform() || !scale.is_uniform() || !shift.is_uniform() ||
                            !arguments[kBias].is_none();
  if (has_channels && x.dims() == 0) raise_value_error("a 0-d x has no axis of channels");
  const int axis = has_channels ? to_axis(arguments[kAxis], x.dims()) : Signals::kNoAxis;
  const Signals signals = signals_of(x, axis, has_channels ? x.dims() - 1 - axis : 1);
  for (const Values* each : {&given.alpha, &given.gain, &given.beta, &scale, &shift})
    signals.check_alignment(call, *each);
  if (is_staged) return run_in_stages(call, signals, given, arguments, options, false);
  const View& y = call.output_like_x();
  const SnakeArguments::Prepared p = given.prepare(call, signals.channels());

  // The library takes one stride for both, so one that is shared may need to be repeated.
  const Dims channels = {signals.channels()};
  const bool is_shared = scale.fits(channels) && shift.fits(channels);
  const std::int64_t stride = is_shared ? 0 : signals.channels();
  const auto array_of = [&](const Values& values) -> const std::byte* {
    return is_shared || !values.is_given() ? values.array(call, channels)
                                           : signals.for_each_item(call, values);
  };
  const std::byte* scales = array_of(scale);
  const std::byte* shifts = array_of(shift);

  signals.for_each_part(
      call, x, y, Signals::Needs::element,
      [&](const vecact_layout& layout, Origin origin, const void* from, void* to) {
        const void* a = parameter_at(call, p.a, origin.channel);
        const void* g = parameter_at(call, p.g, origin.channel);
        if (!is_affine)
          return vecact_snake_channels(call.c_type(), &layout, a, g, from, to, call.context());
        const std::int64_t first = origin.item * stride + origin.channel;
        return vecact_snake_channels_affine(
            call.c_type(), &layout, a, g, parameter_at(call, scales, first),
            parameter_at(call, shifts, first), stride, from, to, call.context());
      });
  return call.finish();
}

Signals signals_to_filter(const View& x, nb::handle axis) {
  if (x.dims() == 0) raise_value_error("a 0-d x has no axis of time");
  return signals_of(x, x.dims() == 1 ? Signals::kNoAxis : to_axis(axis, x.dims()), 1);
}

/// A row for each batch item.
Dims state_shape(const Call& call, const Signals& signals) {
  const std::int64_t bytes =
      vecact_snake_antialiased_state_bytes(call.c_type(), 1, signals.channels());
  return {signals.batch(), bytes / size_of(parameter_type_of(call))};
}

enum class Mode { whole, step, flush };

template <Mode kMode>
nb::object antialiased(const nb::handle* arguments, const Options& options) {
  const nb::handle given_state = kMode == Mode::whole ? nb::handle() : *arguments++;
  Call call(arguments[kX], "x", options);
  const Signals signals = signals_to_filter(call.x(), arguments[kAxis]);
  const SnakeArguments given(call, arguments[kAlpha], arguments[kGain], arguments[kBeta],
                             arguments[kModel]);
  for (const Values* each : {&given.alpha, &given.gain, &given.beta})
    signals.check_alignment(call, *each);
  if (kMode == Mode::whole && has_stages(arguments))
    return run_in_stages(call, signals, given, arguments, options, true);
  Array state;
  if (kMode != Mode::whole) {
    state =
        call.writable(given_state, "state", parameter_type_of(call), state_shape(call, signals));
    if (!state.is_dense()) raise_value_error("state must be contiguous");
  }

  Dims shape = call.x().shape;
  if (kMode == Mode::flush) shape[signals.time_axes()[0]] = VECACT_ANTIALIAS_DELAY;
  const View& y = call.output(call.type(), shape, call.x().memory_order());
  if (kMode != Mode::whole && (may_overlap(state, y) || may_overlap(state, call.x())))
    raise_value_error("state overlaps x or out");
  const SnakeArguments::Prepared p = given.prepare(call, signals.channels());
  std::array<Taps, 2> room;
  const void* up = read_taps(call, arguments[kUp], "up", room[0]);
  const void* down = read_taps(call, arguments[kDown], "down", room[1]);
  const vecact_type type = call.c_type();
  signals.for_each_part(
      call, kMode == Mode::flush ? y : call.x(), y,
      kMode == Mode::whole ? Signals::Needs::channel : Signals::Needs::item,
      [&](const vecact_layout& layout, Origin origin, const void* from, void* to) {
        if (kMode == Mode::whole) {
          return vecact_snake_antialiased(type, &layout, parameter_at(call, p.a, origin.channel),
                                          parameter_at(call, p.g, origin.channel), up, down, from,
                                          to, call.context());
        }
        void* rows = state.at(origin.item * state.shape[1]);
        const std::int64_t bytes = layout.batch * state.shape[1] * size_of(state.type);
        return kMode == Mode::step
                   ? vecact_snake_antialiased_step(type, &layout, p.a, p.g, up, down, rows, bytes,
                                                   from, to, call.context())
                   : vecact_snake_antialiased_flush(type, &layout, p.a, p.g, up, down, rows, bytes,
                                                    to, call.context());
      });
  if (kMode != Mode::whole) state.framework->mark_written(state);
  return call.finish();
}

nb::object new_state(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  const Dims shape = state_shape(call, signals_to_filter(call.x(), arguments[1]));
  const View& output = call.output(parameter_type_of(call), shape);
  const View state = output.is_dense() ? output : call.stand_in_for(output);
  call.device()->convert({state.data, state.type, state.size()}, {}, call.context()->stream);
  return call.finish();
}

}  // namespace

void define_snakes(nb::module_& module) {
  const Parameter x = {"x", "_Array"};
  const Parameter alpha = {"alpha", "object"};
  const Parameter axis = {"axis", "int", nb::int_(1)};
  const Parameter model = {"model", "Literal['plain', 'dac', 'log_beta']", nb::str("plain")};
  const auto optional = [](const char* name) { return Parameter{name, "object", nb::none()}; };
  const Parameter gain = optional("gain");
  const std::vector<Parameter> with_taps = {axis, optional("beta"), model, optional("up"),
                                            optional("down")};
  const auto with_stages = [](std::vector<Parameter> keywords) {
    for (const char* name : {"bias", "residual"})
      keywords.push_back({name, "_Array | None", nb::none()});
    return keywords;
  };
  const std::string stages =
      "\n\nThe input may be h = residual + (x + bias), with a bias for each channel.\n"
      "With a residual, the result is (y, h), and `out` has that form too.";

  define(module, "snake",
         "y = x + gain * sin(alpha * x)^2, with the channels along `axis`.\n\n"
         "Each parameter is a number, or has a value for each channel. Without a gain, the model\n"
         "gives it: 1 / beta if 'plain', 1 / (beta + 1e-9) if 'dac', and the same with alpha and\n"
         "beta in log scale if 'log_beta'. beta defaults to alpha.\n\n"
         "x is first replaced by scale * x + shift. These two may also differ by batch item." +
             stages,
         {x, alpha, gain},
         with_stages({axis, optional("beta"), model, optional("scale"), optional("shift")}), snake,
         "_Array", 2);
  define(module, "snake_antialiased",
         "BigVGAN's Activation1d: upsample by 2, snake, low-pass and downsample by 2.\n\n"
         "Time is the last axis, or the one before it if the channels are last. up and down are\n"
         "12 taps each, and default to BigVGAN's." +
             stages,
         {x, alpha, gain}, with_stages(with_taps), antialiased<Mode::whole>, "_Array", 2);
  define(module, "snake_antialiased_state", "The state that starts a stream of chunks like x.", {x},
         {axis}, new_state, "Any");
  define(
      module, "snake_antialiased_step",
      "The next chunk of a stream. Joined up and followed by the flush, the outputs are 5 zeros\n"
      "and then what snake_antialiased gives for the whole signal.",
      {{"state", "_Array"}, x, alpha, gain}, with_taps, antialiased<Mode::step>);
  define(module, "snake_antialiased_flush",
         "The last 5 outputs of a stream, after which the state starts a new one.\n\n"
         "x is any chunk of the stream; its values are not read.",
         {{"state", "_Array"}, x, alpha, gain}, with_taps, antialiased<Mode::flush>);
}

}  // namespace vecact::python
