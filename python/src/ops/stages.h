// A call of vecact_fused from Python: its inputs and its results.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "ops/arguments.h"
#include "ops/stage_arrays.h"

namespace vecact::python {

class Stages : public vecact_stages {
 public:
  /// `shape` is the result's.
  Stages(Call& call, const Dims& shape)
      : vecact_stages(vecact_no_stages(call.c_type(), 0, 0)), call_(call), shape_(shape) {
    if (shape.size() == 0) raise_value_error("a 0-d x has no rows");
    cols = shape.back();
  }

  /// For stages that know of channels. The results have x's shape and order.
  Stages(Call& call, const Signals& signals) : Stages(call, call.x().shape) {
    channels_ = signals.arrangement_of(call.x());
    order = channels_->is_last ? VECACT_CHANNELS_LAST : VECACT_CHANNELS_FIRST;
  }

  void add_x_and_residual(nb::handle object) {
    add_input(&Stages::x, call_.x(), "x");
    if (!object.is_none())
      add_input(&Stages::residual, keep(call_.input(object, "residual")), "residual");
  }

  /// Keeps the array's memory, which may be a copy's, until the call ends.
  const Array& keep(Array array) { return kept_.emplace_back(std::move(array)); }

  /// It has a value for each column, and broadcasts along the other axes.
  void add_input(vecact_input vecact_stages::*field, const View& view, const char* name) {
    const bool has_columns = view.dims() != 0 && view.shape.back() == cols;
    require_broadcast(view, shape_, name, has_columns);
    const bool repeats_gaps = cols > 1 && view.strides.back() != 1 && view.size() < product(shape_);
    arrays_.add(
        {(repeats_gaps && !channels_ ? call_.copy_of(view) : view).broadcast_to(shape_), field});
  }

  void add_counts(nb::handle object) {
    if (object.is_none()) return;
    const Array& given = keep(call_.operand(object, "counts", Type::i32));
    if (shape_.size() != 3 || given.shape != Dims{shape_[0]}) {
      raise_value_error(
          "counts must be [experts] for a result of [experts, rows, cols], not {} for {}",
          to_tuple(given.shape), to_tuple(shape_));
    }
    counts = static_cast<const std::int32_t*>(static_cast<void*>(call_.dense(given).data));
  }

  /// After the inputs. `out` is None, or has the form of the result.
  void add_outputs(nb::handle spec, nb::handle out) {
    const bool has_sum = arrays_.has(&Stages::residual);
    const auto [for_y, for_sum] = has_sum ? pair_in(out) : std::pair(out, nb::handle());
    if (spec.is_none()) {
      add_output(&Stages::y, for_y, call_.type());
    } else {
      add_codes(spec, pair_in(for_y));
    }
    if (has_sum) add_output(&Stages::sum, for_sum, call_.type());
  }

  /// Returns y, or (codes, scales) if there was a `spec`; and with a residual, the pair of that and
  /// the sum.
  nb::object run() {
    arrays_.run(call_, *this, channels_);
    const nb::list results = call_.finish_all();
    nb::object result = results[0];
    if (y_type != type)
      result =
          nb::make_tuple(result, static_scale_.is_valid() ? static_scale_ : nb::object(results[1]));
    return arrays_.has(&Stages::residual) ? nb::make_tuple(result, results[results.size() - 1])
                                          : result;
  }

 private:
  static void require_broadcast(const View& view, const Dims& shape, const char* name,
                                bool is_sound = true) {
    if (is_sound && broadcast_shapes(view.shape, shape) == shape) return;
    raise_value_error("{} has shape {}, which does not fit {}", name, to_tuple(view.shape),
                      to_tuple(shape));
  }

  static std::pair<nb::handle, nb::handle> pair_in(nb::handle out) {
    if (out.is_none()) return {out, out};
    if (!nb::isinstance<nb::tuple>(out) || nb::len(out) != 2)
      raise_type_error("out must be None or a pair, as the result is");
    return {PyTuple_GET_ITEM(out.ptr(), 0), PyTuple_GET_ITEM(out.ptr(), 1)};
  }

  void add_output(vecact_output vecact_stages::*field, nb::handle out, Type element) {
    const Order axes = channels_ ? call_.x().memory_order() : row_major(shape_.size());
    arrays_.add({call_.add_result(out, element, shape_, axes), nullptr, field, true});
  }

  void add_codes(nb::handle spec, std::pair<nb::handle, nb::handle> out) {
    if (!is_a(spec, nb::module_::import_("vecact").attr("Quantize")))
      refuse_argument(spec, "quantize", "a vecact.Quantize");
    const Type codes = named_type(spec.attr("dtype"));
    if (codes != Type::e4m3 && codes != Type::i8)
      raise_type_error("dtype must be float8_e4m3fn or int8, not {!r}", spec.attr("dtype"));
    y_type = c_type_of(codes);
    add_output(&Stages::y, out.first, codes);

    const nb::object group = spec.attr("group");
    quantization.group =
        group.is_none() ? std::max<std::int64_t>(cols, 1) : to_integer(group, "group");
    if (quantization.group < 1) raise_value_error("group must be at least 1, not {!r}", group);
    quantization.floor = to_number(spec.attr("floor"), "floor");
    if (!(quantization.floor >= 0x1p-100 && quantization.floor <= 0x1p100))
      raise_value_error("floor must be from 2**-100 to 2**100, not {!r}", spec.attr("floor"));
    if (to_flag(spec.attr("power_of_two"), "power_of_two"))
      quantization.scaling = VECACT_POWER_OF_TWO_SCALES;
    Dims scales_shape = shape_;
    scales_shape.back() = cols == 0 ? 0 : (cols - 1) / quantization.group + 1;
    const nb::object scale = spec.attr("scale");
    if (scale.is_none()) {
      arrays_.add(
          {call_.add_result(out.second, Type::f32, scales_shape, row_major(scales_shape.size())),
           nullptr, nullptr, true});
      return;
    }
    if (quantization.scaling != VECACT_DYNAMIC_SCALES || !out.second.is_none())
      raise_value_error(
          "a static scale is used as it is, so it takes neither power_of_two nor an out");
    quantization.scaling = VECACT_STATIC_SCALES;
    static_scale_ = scale;
    View view;
    if (is_scalar(scale)) {
      const double number = to_number(scale, "scale");
      if (!(number >= 0x1p-126 && number <= 0x1p126))
        raise_value_error("scale must be from 2**-126 to 2**126, not {!r}", scale);
      view = call_.temporary(Type::f32, {1});
      call_.device()->convert({view.data, Type::f32, 1}, {nullptr, Type::f64, true, number},
                              call_.context()->stream);
    } else {
      view = keep(call_.operand(scale, "scale", Type::f32));
    }
    require_broadcast(view, scales_shape, "scale");
    arrays_.add({view.broadcast_to(scales_shape)});
  }

  Call& call_;
  Dims shape_;
  StageArrays arrays_;
  std::deque<Array> kept_;
  nb::object static_scale_;
  std::optional<Arrangement> channels_;
};

}  // namespace vecact::python
