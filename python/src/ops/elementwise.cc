// The ops of <vecact/op_list.h>, cast and isnan.
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ops/arguments.h"
#include "ops/map_over.h"
#include "ops/ops.h"
#include "ops/stages.h"

namespace vecact::python {
namespace {

/// What an op's C function takes beside its arrays.
struct Settings {
  std::array<double, 3> scalars = {};
  const void* bias = nullptr;
  vecact_packing packing = VECACT_HALVES;
};

using Kernel = vecact_status (*)(const Call&, const Block&, const Settings&);

template <auto kRows, auto kBiased, std::size_t... kScalar>
Kernel unary_kernel(std::index_sequence<kScalar...> /*indices*/) {
  return [](const Call& call, const Block& b, const Settings& given) {
    return given.bias == nullptr
               ? kRows(call.c_type(), b.all_rows(), b.cols, given.scalars[kScalar]..., b.x.data,
                       b.x.stride, b.y.data, b.y.stride, call.context())
               : kBiased(call.c_type(), b.all_rows(), b.cols, given.scalars[kScalar]..., b.x.data,
                         b.x.stride, given.bias, b.y.data, b.y.stride, call.context());
  };
}

template <auto kRows, std::size_t... kScalar>
Kernel binary_kernel(std::index_sequence<kScalar...> /*indices*/) {
  return [](const Call& call, const Block& b, [[maybe_unused]] const Settings& given) {
    return kRows(call.c_type(), b.all_rows(), b.cols, given.scalars[kScalar]..., b.x.data,
                 b.x.stride, b.others[0].data, b.others[0].stride, b.y.data, b.y.stride,
                 call.context());
  };
}

template <auto kPacked, std::size_t... kScalar>
Kernel packed_kernel(std::index_sequence<kScalar...> /*indices*/) {
  return [](const Call& call, const Block& b, const Settings& given) {
    return kPacked(call.c_type(), given.packing, b.all_rows(), b.cols / 2,
                   given.scalars[kScalar]..., b.x.data, b.x.stride, b.y.data, b.y.stride,
                   call.context());
  };
}

/// A row of the list.
struct Op : vecact_op_info {
  Op(vecact_op op, Kernel rows) : vecact_op_info(*vecact_describe_op(op)), kernel(rows) {}

  [[nodiscard]] std::string doc() const {
    return std::string("y = ") + definition + (*remark == 0 ? "." : ". ") + remark;
  }

  /// The arrays, and then the scalars.
  [[nodiscard]] std::vector<Parameter> parameters(std::vector<Parameter> all) const {
    for (int i = 0; i < scalar_count; ++i) {
      const double fallback = scalars[i].default_value;
      all.push_back({scalars[i].name, std::isinf(fallback) ? "float | None" : "float"});
      if (!std::isnan(fallback)) all.back().fallback = nb::float_(fallback);
    }
    return all;
  }

  /// None lifts a bound, as in NumPy's clip.
  [[nodiscard]] Settings read_scalars(const Call& call, const nb::handle* arguments) const {
    Settings given;
    for (std::size_t i = 0; i < static_cast<std::size_t>(scalar_count); ++i) {
      const bool is_lifted = arguments[i].is_none() && std::isinf(scalars[i].default_value);
      given.scalars[i] =
          is_lifted ? scalars[i].default_value : to_number(arguments[i], scalars[i].name);
    }
    if (scalar_count != 0 && !accepts(call, given)) refuse(call, given);
    return given;
  }

  [[nodiscard]] bool accepts(const Call& call, const Settings& given) const {
    return kernel(call, Block{}, given) != VECACT_ERROR_BAD_PARAMETER;
  }

  /// Names each scalar whose default would mend the call, or else all of them.
  [[noreturn]] void refuse(const Call& call, const Settings& given) const {
    nb::list all;
    nb::list culprits;
    for (std::size_t i = 0; i < static_cast<std::size_t>(scalar_count); ++i) {
      Settings mended = given;
      mended.scalars[i] = scalars[i].default_value;
      all.append(nb::str("{}={}").format(scalars[i].name, given.scalars[i]));
      if (accepts(call, mended)) culprits.append(all[i]);
    }
    raise_value_error("{}() cannot take {}: {}", name,
                      nb::str(" with ").attr("join")(culprits.empty() ? all : culprits),
                      doc().c_str());
  }

  Kernel kernel;
};

template <Unit kUnit>
nb::object run(Call& call, Views& views, Kernel kernel, const Settings& given) {
  return map_over<kUnit>(call, views,
                         [&](const Block& block) { return kernel(call, block, given); });
}

nb::object run_unary(Call& call, Kernel kernel, const Settings& given) {
  Views views = {call.x(), call.output_like_x()};
  return run<Unit::element>(call, views, kernel, given);
}

nb::object run_biased(Call& call, const Array& bias, Kernel kernel, Settings given) {
  if (call.x().dims() == 0 || bias.shape != Dims{call.x().shape.back()}) {
    raise_value_error(
        "bias has shape {}, but must be as long as the last axis of x, whose shape is {}",
        to_tuple(bias.shape), to_tuple(call.x().shape));
  }
  Views views = {call.x(), call.output_like_x()};
  given.bias = call.dense_and_apart(bias).data;
  return run<Unit::row>(call, views, kernel, given);
}

Dims common_shape(const Views& views) {
  Dims shape = views[0].shape;
  for (const View& view : views) {
    if (view.shape == shape) continue;
    const std::optional<Dims> wider = broadcast_shapes(shape, view.shape);
    if (!wider) {
      raise_value_error("the shapes {} and {} do not broadcast", to_tuple(shape),
                        to_tuple(view.shape));
    }
    shape = *wider;
  }
  return shape;
}

/// Broadcasts the inputs against each other, and adds the output.
Views with_output(Call& call, Views views) {
  const Dims shape = common_shape(views);
  for (View& view : views) {
    if (view.shape != shape) view = view.broadcast_to(shape);
  }
  views.push_back(call.output(call.type(), shape, views[0].memory_order()));
  return views;
}

nb::object run_on_inputs(Call& call, const Views& inputs, Kernel kernel, const Settings& given) {
  Views views = with_output(call, inputs);
  return run<Unit::element>(call, views, kernel, given);
}

Dims halved(Dims shape) {
  if (shape.size() == 0 || shape.back() % 2 != 0) {
    raise_value_error("without up, the last axis of x must have an even length; the shape is {}",
                      to_tuple(shape));
  }
  shape.back() /= 2;
  return shape;
}

nb::object run_packed(Call& call, Kernel kernel, const Settings& given) {
  const Dims shape = halved(call.x().shape);
  Views views = {call.x(), call.output(call.type(), shape)};
  return run<Unit::row>(call, views, kernel, given);
}

/// The gate's part of a packed array, and then up's.
std::pair<View, View> unpacked(View gate, vecact_packing packing) {
  gate.shape = halved(gate.shape);
  const std::int64_t step = gate.strides.back();
  if (packing == VECACT_INTERLEAVED) gate.strides.back() *= 2;
  View up = gate;
  up.data = gate.at(packing == VECACT_INTERLEAVED ? step : step * gate.shape.back());
  return {gate, up};
}

/// A gated op with a bias, `quantize` or counts, which `extras` has in that order.
nb::object run_in_stages(Call& call, vecact_op op, const Settings& given, nb::handle up,
                         const nb::handle* extras, nb::handle out) {
  if (!up.is_none() && !extras[0].is_none())
    raise_value_error("bias is packed as x is, so up must be None");
  const Array separate = up.is_none() ? Array() : call.input(up, "up");
  const auto [gate, factor] =
      up.is_none() ? unpacked(call.x(), given.packing) : std::pair<View, View>(call.x(), separate);
  const Dims shape = common_shape({gate, factor});
  Stages stages(call, shape);
  stages.activation = op;
  stages.scalar_count = vecact_describe_op(op)->scalar_count;
  std::copy(given.scalars.begin(), given.scalars.end(), stages.scalars);
  stages.add_input(&Stages::gate, gate.broadcast_to(shape), "x");
  stages.add_input(&Stages::x, factor.broadcast_to(shape), "up");
  if (!extras[0].is_none()) {
    const Array& bias = stages.keep(call.input(extras[0], "bias"));
    if (bias.dims() == 0 || bias.shape.back() != call.x().shape.back())
      raise_value_error("bias has shape {}, but must be as long as the last axis of x",
                        to_tuple(bias.shape));
    const auto [of_gate, of_up] = unpacked(bias, given.packing);
    stages.add_input(&Stages::gate_bias, of_gate, "bias");
    stages.add_input(&Stages::bias, of_up, "bias");
  }
  stages.add_counts(extras[2]);
  stages.add_outputs(extras[1], out);
  return stages.run();
}

/// add or mul with a number is affine with no further rounding.
Settings as_affine(vecact_op op, double number) {
  return op == VECACT_OP_ADD ? Settings{{1, number}} : Settings{{number, -0.0}};
}

nb::object run_with_number(vecact_op op, const nb::handle* arguments, const Options& options) {
  const bool is_first = !is_scalar(arguments[1]);
  Call call(arguments[is_first ? 1 : 0], is_first ? "b" : "a", options);
  const double number = to_number(arguments[is_first ? 0 : 1], is_first ? "a" : "b");
  const Kernel affine =
      unary_kernel<vecact_affine_rows, vecact_affine_biased>(std::make_index_sequence<2>());
  return run_unary(call, affine, as_affine(op, number));
}

constexpr std::int64_t kShortestAffineRow = 256;

/// For a tile whose second input has one element for each row.
vecact_status affine_by_row(const Call& call, vecact_op op, const Block& tile) {
  const auto at = [&](const Rows& rows, std::int64_t row) {
    return static_cast<std::byte*>(rows.data) + row * rows.stride * size_of(call.type());
  };
  std::array<double, kTileElements / kShortestAffineRow> numbers;
  vecact_status status =
      vecact_cast_rows(call.c_type(), VECACT_F64, tile.rows, 1, tile.others[0].data,
                       tile.others[0].stride, numbers.data(), 1, call.context());
  for (std::int64_t row = 0; row < tile.rows && status == VECACT_OK; ++row) {
    const auto scalars = as_affine(op, numbers.at(static_cast<std::size_t>(row))).scalars;
    status = vecact_affine(call.c_type(), tile.cols, scalars[0], scalars[1], at(tile.x, row),
                           at(tile.y, row), call.context());
  }
  return status;
}

/// On a CPU, an operand such as a convolution's bias is a number for each long row.
nb::object add_or_multiply(Call& call, const Op& op, const Array& b) {
  Views views = with_output(call, {call.x(), b});
  if (call.x().device == kCpu && views.back().size() >= kShortestAffineRow) {
    merge_axes(views, views[0].dims());
    if (views[0].strides.back() == 0) std::swap(views[0], views[1]);
    if (views[1].strides.back() == 0 && views[1].shape.back() >= kShortestAffineRow) {
      views[1].shape.back() = 1;
      for_each_tile(call, views, 1,
                    [&](const Block& block) { return affine_by_row(call, op.id, block); });
      return call.finish();
    }
  }
  return run<Unit::element>(call, views, op.kernel, {});
}

vecact_status lerp_each(const Call& call, const Block& block, const Settings& /*given*/) {
  const auto& [b, t] = block.others;
  return vecact_lerp_each_rows(call.c_type(), block.all_rows(), block.cols, t.data, t.stride,
                               block.x.data, block.x.stride, b.data, b.stride, block.y.data,
                               block.y.stride, call.context());
}

void define_unary(nb::module_& module, const Op& op) {
  define(module, op.name, op.doc() + "\n\nbias is first added along the last axis.",
         op.parameters({{"x", "_Array"}}), {{"bias", "_Array | None", nb::none()}},
         [=](const nb::handle* arguments, const Options& options) {
           Call call(arguments[0], "x", options);
           const Settings given = op.read_scalars(call, arguments + 1);
           const nb::handle bias = arguments[1 + op.scalar_count];
           if (bias.is_none()) return run_unary(call, op.kernel, given);
           return run_biased(call, call.input(bias, "bias"), op.kernel, given);
         });
}

void define_binary(nb::module_& module, const Op& op) {
  const bool takes_numbers = op.id == VECACT_OP_ADD || op.id == VECACT_OP_MUL;
  const char* operand = takes_numbers ? "_Array | float" : "_Array";
  std::vector<Parameter> parameters = op.parameters({{"a", operand}, {"b", operand}});
  if (op.id == VECACT_OP_LERP) parameters.back().annotation = "float | _Array";
  define(
      module, op.name, op.doc() + "\n\nThe arrays broadcast.", parameters, {},
      [=](const nb::handle* arguments, const Options& options) {
        if (takes_numbers && (is_scalar(arguments[0]) || is_scalar(arguments[1])))
          return run_with_number(op.id, arguments, options);
        Call call(arguments[0], "a", options);
        const Array b = call.input(arguments[1], "b");
        if (takes_numbers) return add_or_multiply(call, op, b);
        if (op.id == VECACT_OP_LERP && !is_scalar(arguments[2]))
          return run_on_inputs(call, {call.x(), b, call.input(arguments[2], "t")}, lerp_each, {});
        return run_on_inputs(call, {call.x(), b}, op.kernel, op.read_scalars(call, arguments + 2));
      });
}

void define_gated(nb::module_& module, const Op& op, Kernel packed) {
  define(
      module, op.name,
      op.doc() +
          "\n\nx is the gate. Without up, the last axis of x holds both: in halves, or "
          "interleaved with the gate first.\n\nbias is first added to such an x. With `quantize`, "
          "the result is (codes, scales). For [experts, rows, cols], `counts` has each expert's "
          "rows in use; the others are not written.",
      op.parameters({{"x", "_Array"}, {"up", "_Array | None", nb::none()}}),
      {{"interleaved", "bool", nb::bool_(false)},
       {"bias", "_Array | None", nb::none()},
       {"quantize", "Quantize | None", nb::none()},
       {"counts", "_Array | None", nb::none()}},
      [=](const nb::handle* arguments, const Options& options) {
        Call call(arguments[0], "x", options);
        Settings given = op.read_scalars(call, arguments + 2);
        if (to_flag(arguments[2 + op.scalar_count], "interleaved"))
          given.packing = VECACT_INTERLEAVED;
        if (given.packing == VECACT_INTERLEAVED && !arguments[1].is_none())
          raise_value_error("interleaved=True takes up from x, so up must be None");
        const nb::handle* extras = arguments + 3 + op.scalar_count;
        if (!(extras[0].is_none() && extras[1].is_none() && extras[2].is_none()))
          return run_in_stages(call, op.id, given, arguments[1], extras, options.out);
        if (arguments[1].is_none()) return run_packed(call, packed, given);
        return run_on_inputs(call, {call.x(), call.input(arguments[1], "up")}, op.kernel, given);
      },
      "_Array", 3);
}

nb::object cast(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  const Type type = to_float_type(arguments[1], "dtype");
  Views views = {call.x(), call.output(type, call.x().shape, call.x().memory_order())};
  return map_over<Unit::element>(call, views, [&](const Block& b) {
    return vecact_cast_rows(call.c_type(), c_type_of(type), b.all_rows(), b.cols, b.x.data,
                            b.x.stride, b.y.data, b.y.stride, call.context());
  });
}

nb::object find_nans(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  Views views = {call.x(), call.output(Type::boolean, call.x().shape, call.x().memory_order())};
  return map_over<Unit::element>(call, views, [&](const Block& b) {
    return vecact_isnan_rows(call.c_type(), b.all_rows(), b.cols, b.x.data, b.x.stride,
                             static_cast<std::uint8_t*>(b.y.data), b.y.stride, call.context());
  });
}

/// Each name's kind, its scalars with their defaults or None, and its definition.
nb::dict op_list() {
  constexpr std::array kKinds = {"unary", "binary", "gated"};
  nb::dict rows;
  for (vecact_op id = 1; vecact_describe_op(id) != nullptr; ++id) {
    const Op op(id, nullptr);
    nb::dict scalars;
    for (const Parameter& each : op.parameters({})) {
      scalars[each.name] = each.fallback.is_valid() ? each.fallback : nb::none();
    }
    rows[op.name] =
        nb::make_tuple(kKinds.at(static_cast<std::size_t>(op.kind)), scalars, op.definition);
  }
  return rows;
}

}  // namespace

void define_elementwise_ops(nb::module_& module) {
#define VECACT_INDICES(scalars) std::make_index_sequence<VECACT_SCALAR_COUNT(scalars)>()
#define VECACT_UNARY_OP(name, Formula, scalars, id, ...) \
  define_unary(                                          \
      module,                                            \
      {id, unary_kernel<vecact_##name##_rows, vecact_##name##_biased>(VECACT_INDICES(scalars))});
#define VECACT_BINARY_OP(name, Formula, scalars, id, ...) \
  define_binary(module, {id, binary_kernel<vecact_##name##_rows>(VECACT_INDICES(scalars))});
#define VECACT_GATED_OP(name, Formula, scalars, id, ...)                                   \
  define_gated(module, {id, binary_kernel<vecact_##name##_rows>(VECACT_INDICES(scalars))}, \
               packed_kernel<vecact_##name##_packed>(VECACT_INDICES(scalars)));
#include <vecact/op_list.h>

  module.attr("_op_list") = op_list();
  define(module, "cast", "x as another float type, exact or rounded once to nearest even.",
         {{"x", "_Array"}, {"dtype", "object"}}, {}, cast, "Any");
  define(module, "isnan", "An array of bool that is true where x is NaN.", {{"x", "_Array"}}, {},
         find_nans, "Any");
}

}  // namespace vecact::python
