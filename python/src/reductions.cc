// Softmax, sums and maxima.
#include <cstdint>

#include "arguments.h"
#include "blocks.h"
#include "define.h"

namespace vecact::python {
namespace {

enum class Reduction { sum, max };

View with_an_axis(const View& view) {
  return view.dims() == 0 ? View{view.data, view.type, {1}, {1}} : view;
}

template <auto kRows>
nb::object softmax(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  call.keep_rows_together();
  const View x = with_an_axis(call.x());
  const Order order = with_last(x.dims(), to_axis(arguments[1], call.x().dims()));
  Views views = {x.permuted(order), with_an_axis(call.output_like_x()).permuted(order)};
  for_each_row_block(call, views, [&](const Block& block) {
    const Rows& from = block.operands[0];
    const Rows& to = block.operands[1];
    return kRows(call.type(), block.all_rows(), block.cols, from.data, from.stride, to.data,
                 to.stride, call.context());
  });
  return call.finish();
}

vecact_type result_type_of(const Call& call, nb::handle dtype) {
  const vecact_type type = dtype.is_none() ? call.type() : to_float_type(dtype, "dtype");
  if (type == call.type() || (type == VECACT_F32 && size_of(call.type()) == 2)) return type;
  raise_type_error(
      std::string("dtype must be that of the input, or float32 for a 16-bit one, not ") +
      name_of(type));
}

/// Dense results that overlap no input. They are few, so a stand-in costs little.
View results_for(Call& call, const View& output, const View& x) {
  return output.is_dense() && !may_overlap(output, x) ? output : call.stand_in_for(output);
}

void reduce_all(Call& call, Reduction reduction, vecact_type type) {
  // The order of a sum's terms decides its bits, so a sum may not follow the layout.
  const Order order =
      reduction == Reduction::max ? call.x().memory_order() : row_major(call.x().dims());
  const View x = call.dense(call.x().permuted(order));
  void* result = call.output(type, {}, {}).data;
  call.run([&] {
    return reduction == Reduction::max
               ? vecact_max(x.type, x.size(), x.data, result, call.context())
               : vecact_sum(x.type, type, x.size(), x.data, result, call.context());
  });
}

/// y is as x, with a length of 1 along the axis.
void reduce_axis(Call& call, Reduction reduction, View x, int axis, View y) {
  if (reduction == Reduction::max) {
    const Order order = x.memory_order();
    axis = static_cast<int>(std::find(order.begin(), order.end(), axis) - order.begin());
    x = x.permuted(order);
    y = y.permuted(order);
  }
  y = results_for(call, y, x);
  const auto reduce = [&](vecact_axis each, std::int64_t rows, std::int64_t cols, const Rows& from,
                          void* results) {
    return reduction == Reduction::max
               ? vecact_max_axis(x.type, each, rows, cols, from.data, from.stride, results,
                                 call.context())
               : vecact_sum_axis(x.type, y.type, each, rows, cols, from.data, from.stride, results,
                                 call.context());
  };

  const bool is_last = product(x.shape, axis + 1) == 1;
  if (is_last || !repays_a_call_each(call, product(x.shape, 0, axis), product(x.shape, axis))) {
    if (reduction == Reduction::sum) call.keep_rows_together();
    const Order order = with_last(x.dims(), axis);
    Views views = {x.permuted(order), y.permuted(order)};
    for_each_block(call, views, {x.dims() - 2, x.dims() - 1}, [&](const Block& block) {
      return reduce(VECACT_EACH_ROW, block.all_rows(), block.cols, block.operands[0],
                    block.operands[1].data);
    });
    return;
  }
  Views views = {x, y};
  for_each_block(call, views, {axis, axis + 1}, [&](const Block& block) {
    vecact_status status = VECACT_OK;
    for (std::int64_t i = 0; i < block.planes && status == VECACT_OK; ++i) {
      const std::int64_t plane = block.first_plane + i;
      const Rows from = {views[0].at(plane * views[0].strides[0]), block.operands[0].stride};
      status = reduce(VECACT_EACH_COLUMN, block.rows, block.cols, from, y.at(plane * block.cols));
    }
    return status;
  });
}

template <Reduction kReduction>
nb::object reduce(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  const View& x = call.x();
  const vecact_type type =
      kReduction == Reduction::sum ? result_type_of(call, arguments[2]) : x.type;
  const int axis = arguments[1].is_none() ? -1 : to_axis(arguments[1], x.dims());
  call.add_scratch();
  if (axis < 0 || x.dims() <= 1) {
    reduce_all(call, kReduction, type);
    return call.finish();
  }
  Dims shape;
  for (int i = 0; i < x.dims(); ++i) {
    if (i != axis) shape.push_back(x.shape[i]);
  }
  View y = call.output(type, shape, row_major(shape.size()));
  for (Dims* dims : {&y.shape, &y.strides}) {
    dims->push_back(1);
    std::rotate(dims->begin() + axis, dims->end() - 1, dims->end());
  }
  reduce_axis(call, kReduction, x, axis, y);
  return call.finish();
}

nb::object dot(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "a", options);
  const Array second = call.input(arguments[1], "b");
  if (second.shape != call.x().shape) {
    raise_value_error("a has shape " + to_string(call.x().shape) + ", but b has " +
                      to_string(second.shape));
  }
  const View& result = call.output(result_type_of(call, arguments[2]), {}, {});
  const View a = call.dense(call.x());
  const View b = call.dense(second);
  call.add_scratch();
  call.run([&] {
    return vecact_dot(a.type, result.type, a.size(), a.data, b.data, result.data, call.context());
  });
  return call.finish();
}

}  // namespace

void define_reductions(nb::module_& module) {
  const Parameter x = {"x", "_Array"};
  const Parameter last_axis = {"axis", "int", nb::int_(-1)};
  const Parameter any_axis = {"axis", "int | None", nb::none()};
  const Parameter dtype = {"dtype", "object", nb::none()};
  define(module, "softmax", "y = e^x / sum(e^x) along an axis.", {x, last_axis}, {},
         softmax<vecact_softmax_rows>);
  define(module, "log_softmax", "y = x - log(sum(e^x)) along an axis.", {x, last_axis}, {},
         softmax<vecact_log_softmax_rows>);
  define(module, "sum",
         "The sum along an axis, or of everything. For a 16-bit x, dtype may be float32.",
         {x, any_axis}, {dtype}, reduce<Reduction::sum>);
  define(module, "max",
         "The maximum along an axis, or of everything: NaN if there is one, and -inf if empty.",
         {x, any_axis}, {}, reduce<Reduction::max>);
  define(module, "dot",
         "The sum of a * b over every axis. For 16-bit inputs, dtype may be float32.",
         {{"a", "_Array"}, {"b", "_Array"}}, {dtype}, dot);
}

}  // namespace vecact::python
