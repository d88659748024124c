// Norms and quantisation.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "ops/ops.h"
#include "ops/stages.h"

namespace vecact::python {
namespace {

const vecact_op_info* op_named(const std::string& name) {
  for (vecact_op id = 1; vecact_describe_op(id) != nullptr; ++id) {
    if (name == vecact_describe_op(id)->name) return vecact_describe_op(id);
  }
  return nullptr;
}

/// With a gate, "gelu" means gelu_and_mul, and None means silu_and_mul.
void add_activation(const Call& call, Stages& stages, nb::handle activation, nb::handle gate) {
  if (activation.is_none() && gate.is_none()) return;
  const std::string name = activation.is_none() ? "silu" : to_text(activation, "activation");
  const vecact_op_info* op = gate.is_none() ? nullptr : op_named(name + "_and_mul");
  if (op == nullptr) op = op_named(name);
  if (op == nullptr || op->kind != (gate.is_none() ? VECACT_UNARY : VECACT_GATED)) {
    raise_value_error("activation={!r} is no {}", activation,
                      gate.is_none() ? "op of one input" : "gated op");
  }
  stages.activation = op->id;
  for (int i = 0; i < op->scalar_count; ++i) {
    if (std::isnan(op->scalars[i].default_value))
      raise_value_error("activation={!r} has no default for its {}", activation,
                        op->scalars[i].name);
  }
  if (!gate.is_none())
    stages.add_input(&Stages::gate, stages.keep(call.input(gate, "gate")), "gate");
}

/// Unless both have x's type, they go to the library in the type of its parameters.
void add_weights(Call& call, Stages& stages, nb::handle weight, nb::handle bias) {
  struct Given {
    const char* name;
    vecact_input vecact_stages::*field;
    Array array;
  };
  InlineVector<Given, 2> all;
  for (const auto& [object, name, field] :
       {std::tuple(weight, "weight", &Stages::weight), {bias, "bias", &Stages::shift}}) {
    if (object.is_none()) continue;
    all.push_back({name, field, call.array_from(object, name)});
    call.check_place(all.back().array, name);
    if (!is_float(all.back().array.type)) refuse_type(all.back().array, name, "a float type");
  }
  const bool are_as_x = std::all_of(
      all.begin(), all.end(), [&](const Given& each) { return each.array.type == call.type(); });
  const Type type = are_as_x ? call.type() : parameter_type_of(call);
  stages.weight_type = c_type_of(type);
  for (const Given& each : all) {
    View view = stages.keep(each.array);
    if (view.type != type) {
      const Source from = {call.dense(view).data, view.type, false};
      view = call.temporary(type, view.shape);
      call.device()->convert({view.data, type, view.size()}, from, call.context()->stream);
    }
    stages.add_input(each.field, view, each.name);
  }
}

double to_eps(nb::handle object) {
  const double eps = to_number(object, "eps");
  if (eps >= 0 && !std::isinf(eps)) return eps;
  raise_value_error("eps must be finite and not negative, not {!r}", object);
}

/// `rest` is the residual, the activation and then `quantize`.
nb::object normalise(Call& call, Stages& stages, nb::handle eps, const nb::handle* rest,
                     nb::handle gate, const Options& options) {
  stages.eps = to_eps(eps);
  stages.add_x_and_residual(rest[0]);
  add_activation(call, stages, rest[1], gate);
  stages.add_outputs(rest[2], options.out);
  return stages.run();
}

nb::object rms_norm(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  Stages stages(call, call.x().shape);
  stages.norm = VECACT_RMS_NORM;
  add_weights(call, stages, arguments[1], nb::none());
  stages.weight_offset = to_number(arguments[3], "weight_offset");
  if (stages.weight_offset != 0 && arguments[1].is_none())
    raise_value_error("weight_offset needs a weight");
  return normalise(call, stages, arguments[2], arguments + 4, arguments[7], options);
}

nb::object layer_norm(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  Stages stages(call, call.x().shape);
  stages.norm = VECACT_LAYER_NORM;
  add_weights(call, stages, arguments[1], arguments[2]);
  return normalise(call, stages, arguments[3], arguments + 4, nb::none(), options);
}

nb::object group_norm(const nb::handle* arguments, const Options& options) {
  enum {
    kX,
    kGroups,
    kWeight,
    kBias,
    kEps,
    kAxis,
    kResidual,
    kActivation,
    kAlpha,
    kGain,
    kBeta,
    kModel
  };
  Call call(arguments[kX], "x", options);
  const int axis = to_axis(arguments[kAxis], call.x().dims());
  if (call.x().dims() == 0) raise_value_error("a 0-d x has no axis of channels");
  const Signals signals(call.x().shape, axis, std::min(axis, 1));
  const std::int64_t channels = signals.channels();
  Stages stages(call, signals);
  stages.norm = VECACT_GROUP_NORM;
  stages.eps = to_eps(arguments[kEps]);
  stages.groups = to_integer(arguments[kGroups], "groups");
  if (stages.groups < 1 || channels % stages.groups != 0)
    raise_value_error("groups={!r} does not divide the {} channels", arguments[kGroups], channels);
  stages.add_x_and_residual(arguments[kResidual]);
  stages.add_outputs(nb::none(), options.out);
  call.add_scratch();

  const Values weight(call, arguments[kWeight], "weight");
  const Values bias(call, arguments[kBias], "bias");
  stages.weight_type = c_type_of(parameter_type_of(call));
  for (const auto& [values, field] : {std::pair(&weight, &stages.weight), {&bias, &stages.shift}}) {
    signals.check_alignment(call, *values);
    *field = values->fits({channels})
                 ? vecact_input{values->array(call, {channels}), 0, 0}
                 : vecact_input{signals.for_each_item(call, *values), 0, channels};
  }
  if (!arguments[kActivation].equal(nb::str("snake"))) {
    const auto is_none = [](nb::handle each) { return each.is_none(); };
    if (!std::all_of(arguments + kAlpha, arguments + kModel, is_none) ||
        !arguments[kModel].equal(nb::str("plain")))
      raise_value_error("alpha, gain, beta and model need activation='snake'");
    add_activation(call, stages, arguments[kActivation], nb::none());
    return stages.run();
  }
  const SnakeArguments snake(call, arguments[kAlpha], arguments[kGain], arguments[kBeta],
                             arguments[kModel]);
  for (const Values* each : {&snake.alpha, &snake.gain, &snake.beta})
    signals.check_alignment(call, *each);
  const SnakeArguments::Prepared prepared = snake.prepare(call, channels);
  stages.snake.a = prepared.a;
  stages.snake.g = prepared.g;
  return stages.run();
}

nb::object quantize(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  if (arguments[1].is_none()) refuse_argument(arguments[1], "spec", "a vecact.Quantize");
  Stages stages(call, call.x().shape);
  stages.add_x_and_residual(nb::none());
  stages.add_outputs(arguments[1], options.out);
  return stages.run();
}

}  // namespace

void define_fused_ops(nb::module_& module) {
  const auto optional = [](const char* name) {
    return Parameter{name, "_Array | None", nb::none()};
  };
  const Parameter x = {"x", "_Array"};
  const Parameter activation = {"activation", "str | None", nb::none()};
  const Parameter spec = {"quantize", "Quantize | None", nb::none()};
  const std::string stages =
      "\n\nh is residual + x, and the norm is along its last axis. The other arrays broadcast "
      "along the\n"
      "rest. `activation` is an op's name. With `quantize`, y is the pair (codes, scales); with a\n"
      "residual, the result is (y, h). `out` has the result's form, with None for any part.";
  define(module, "rms_norm",
         "y = activation(h / sqrt(mean(h^2) + eps) * (weight_offset + weight)), or silu(gate) "
         "times\nthe norm." +
             stages,
         {x, optional("weight")},
         {{"eps", "float", nb::float_(1e-6)},
          {"weight_offset", "float", nb::int_(0)},
          optional("residual"),
          activation,
          spec,
          optional("gate")},
         rms_norm);
  define(module, "layer_norm",
         "y = activation((h - mean(h)) / sqrt(variance(h) + eps) * weight + bias)." + stages,
         {x, optional("weight"), optional("bias")},
         {{"eps", "float", nb::float_(1e-5)}, optional("residual"), activation, spec}, layer_norm);
  const auto any = [](const char* name) { return Parameter{name, "object", nb::none()}; };
  define(
      module, "group_norm",
      "layer_norm over each group of channels and all their times.\n\n"
      "The channels are along `axis`. The first axis, unless it is that one, is the batch. weight\n"
      "and bias have a value for each channel, and may also differ by batch item, as in AdaIN.\n"
      "`activation` is an op's name, or 'snake' with the parameters of that op. With a residual,\n"
      "the input is h = residual + x, and the result is (y, h).",
      {x, {"groups", "int"}, any("weight"), any("bias")},
      {{"eps", "float", nb::float_(1e-5)},
       {"axis", "int", nb::int_(1)},
       optional("residual"),
       activation,
       any("alpha"),
       any("gain"),
       any("beta"),
       {"model", "Literal['plain', 'dac', 'log_beta']", nb::str("plain")}},
      group_norm);
  define(module, "quantize",
         "The pair (codes, scales), with a scale for each group along the last axis.",
         {x, {"spec", "Quantize"}}, {}, quantize, "Any");
}

}  // namespace vecact::python
