// Softmax, sums and maxima.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "ops/arguments.h"
#include "ops/blocks.h"
#include "ops/ops.h"

namespace vecact::python {
namespace {

enum class Reduction { sum, max };

View with_an_axis(const View& view) {
  return view.dims() == 0 ? View{view.data, view.type, {1}, {1}} : view;
}

int place_in(const Order& order, int axis) {
  return static_cast<int>(std::find(order.begin(), order.end(), axis) - order.begin());
}

/// A GPU takes all the planes in one launch.
bool repays_columns(const Call& call, std::int64_t planes, std::int64_t plane_size) {
  return call.x().device != kCpu || repays_a_call_each(call, planes, plane_size);
}

/// As [before, axis, after], if the library can go down its columns where it lies.
std::optional<View> as_columns(const Call& call, const View& view, int axis) {
  constexpr std::int64_t kFewestColumns = 4;
  std::optional<View> planes = view.size() == 0 ? std::nullopt : as_planes(view, {axis, axis + 1});
  const bool repays = planes && planes->shape[2] >= kFewestColumns &&
                      repays_columns(call, planes->shape[0], product(planes->shape, 1));
  return repays && planes->strides[0] >= 0 && !planes->may_overlap_itself() ? planes : std::nullopt;
}

template <auto kBatched>
nb::object softmax(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  const int axis = to_axis(arguments[1], call.x().dims());
  const Type type = arguments[2].is_none() ? call.type() : to_float_type(arguments[2], "dtype");
  if (type != call.type() && size_of(type) <= size_of(call.type()))
    raise_type_error("dtype must be that of the input or a wider one, not {}", name_of(type));
  const View x = with_an_axis(call.x());
  const View y = with_an_axis(call.output(type, call.x().shape, call.x().memory_order()));
  if (y.strides[axis] != 1) {
    const Order order = y.memory_order();
    const std::optional<View> from = as_columns(call, x.permuted(order), place_in(order, axis));
    const std::optional<View> to = as_columns(call, y.permuted(order), place_in(order, axis));
    if (from && to && (is_same(x, y) || !may_overlap(x, y))) {
      const Dims& shape = to->shape;
      call.run([&] {
        return kBatched(call.c_type(), c_type_of(type), VECACT_EACH_COLUMN, shape[0], shape[1],
                        shape[2], from->data, from->strides[1], from->strides[0], to->data,
                        to->strides[1], to->strides[0], call.context());
      });
      return call.finish();
    }
  }
  const Order order = with_last(x.dims(), axis);
  Views views = {x.permuted(order), y.permuted(order)};
  return map_over<Unit::row>(call, views, [&](const Block& block) {
    return kBatched(call.c_type(), c_type_of(type), VECACT_EACH_ROW, 1, block.all_rows(),
                    block.cols, block.x.data, block.x.stride, 0, block.y.data, block.y.stride, 0,
                    call.context());
  });
}

Type result_type_of(const Call& call, nb::handle dtype) {
  const Type type = dtype.is_none() ? call.type() : to_float_type(dtype, "dtype");
  if (type == call.type() || (type == Type::f32 && size_of(call.type()) == 2)) return type;
  raise_type_error("dtype must be that of the input, or float32 for a 16-bit one, not {}",
                   name_of(type));
}

/// Dense results that overlap no input. They are few, so a stand-in costs little.
View results_for(Call& call, const View& output, const View& x) {
  return output.is_dense() && !may_overlap(output, x) ? output : call.stand_in_for(output);
}

void reduce_all(Call& call, Reduction reduction, const View& y) {
  // The order of a sum's terms decides its bits, so a sum may not follow the layout.
  const Order order =
      reduction == Reduction::max ? call.x().memory_order() : row_major(call.x().dims());
  const View x = call.dense(call.x().permuted(order));
  void* result = results_for(call, y, x).data;
  call.run([&] {
    return reduction == Reduction::max
               ? vecact_max(call.c_type(), x.size(), x.data, result, call.context())
               : vecact_sum(call.c_type(), c_type_of(y.type), x.size(), x.data, result,
                            call.context());
  });
}

/// y is as x, with a length of 1 along the axis.
void reduce_axis(Call& call, Reduction reduction, View x, int axis, View y) {
  // On a GPU, a sum's bits depend on whether its axis is the last.
  if (reduction == Reduction::max || call.x().device == kCpu) {
    const Order order = x.memory_order();
    axis = place_in(order, axis);
    x = x.permuted(order);
    y = y.permuted(order);
  }
  y = results_for(call, y, x);
  const auto reduce = [&](vecact_axis each, const Block& block, void* results) {
    const Rows& from = block.x;
    const std::int64_t step = block.rows * from.stride;
    return reduction == Reduction::max
               ? vecact_max_batched(call.c_type(), each, block.planes, block.rows, block.cols,
                                    from.data, from.stride, step, results, call.context())
               : vecact_sum_batched(call.c_type(), c_type_of(y.type), each, block.planes,
                                    block.rows, block.cols, from.data, from.stride, step, results,
                                    call.context());
  };

  const bool is_last = product(x.shape, axis + 1) == 1;
  if (is_last || !repays_columns(call, product(x.shape, 0, axis), product(x.shape, axis))) {
    const Order order = with_last(x.dims(), axis);
    Views views = {x.permuted(order), y.permuted(order)};
    for_each_block(call, views, {x.dims() - 2, x.dims() - 1}, [&](const Block& block) {
      return reduce(VECACT_EACH_ROW, block, block.y.data);
    });
    return;
  }
  Views views = {x, y};
  for_each_block(call, views, {axis, axis + 1}, [&](const Block& block) {
    return reduce(VECACT_EACH_COLUMN, block, y.at(block.first_plane * block.cols));
  });
}

/// The axes that are in the set, if kIsIn, or else the others.
template <bool kIsIn>
Order select(const Axes& axes, int first, int last) {
  Order order;
  for (int i = first; i < last; ++i) {
    if (axes[static_cast<std::size_t>(i)] == kIsIn) order.push_back(i);
  }
  return order;
}

View with_axis(View view, int axis, std::int64_t size, std::int64_t stride) {
  if (view.dims() == kMaxDims) raise_value_error("axis=() needs an x of fewer than 16 axes");
  view.shape.push_back(size);
  view.strides.push_back(stride);
  for (Dims* dims : {&view.shape, &view.strides})
    std::rotate(dims->begin() + axis, dims->end() - 1, dims->end());
  return view;
}

/// x with one axis in place of the reduced ones, where the last of them was; and that axis.
std::pair<View, int> with_axes_joined(Call& call, const Axes& axes) {
  const View& x = call.x();
  const Order kept = select<false>(axes, 0, x.dims());
  const Order reduced = select<true>(axes, 0, x.dims());
  const int axis = axes.none() ? kept.size() : select<false>(axes, 0, reduced.back()).size();
  const Dims sizes = x.permuted(reduced).shape;
  if (const std::optional<View> joined = x.permuted(reduced).in_three(0, 0))
    return {with_axis(x.permuted(kept), axis, product(sizes), joined->strides[2]), axis};

  Order order = kept;
  for (const int each : reduced) order.push_back(each);
  std::rotate(order.begin() + axis, order.begin() + kept.size(), order.end());
  const Dims shape = with_axis(x.permuted(kept), axis, product(sizes), 0).shape;
  return {dense_view(call.copy_of(x.permuted(order)).data, x.type, shape), axis};
}

template <Reduction kReduction>
nb::object reduce(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "x", options);
  const View& x = call.x();
  const Axes axes = to_axes(arguments[1], x.dims());
  const bool keeps_axes = to_flag(arguments[2], "keepdims");
  const Type type = kReduction == Reduction::sum ? result_type_of(call, arguments[3]) : x.type;
  const Order kept = select<false>(axes, 0, x.dims());
  Dims shape = keeps_axes ? x.shape : x.permuted(kept).shape;
  for (const int axis : select<true>(axes, 0, keeps_axes ? x.dims() : 0)) shape[axis] = 1;
  View y = call.output(type, shape);
  if (keeps_axes) y = y.permuted(kept);

  call.add_scratch();
  if (kept.size() == 0) {
    reduce_all(call, kReduction, y);
  } else {
    const auto [joined, axis] = with_axes_joined(call, axes);
    reduce_axis(call, kReduction, joined, axis, with_axis(y, axis, 1, 1));
  }
  return call.finish();
}

nb::object dot(const nb::handle* arguments, const Options& options) {
  Call call(arguments[0], "a", options);
  const Array second = call.input(arguments[1], "b");
  if (second.shape != call.x().shape)
    raise_value_error("a has shape {}, but b has {}", to_tuple(call.x().shape),
                      to_tuple(second.shape));
  if (second.dims() > 1) {
    raise_value_error(
        "dot takes vectors, but a and b have shape {}; flatten them for the sum of all products",
        to_tuple(second.shape));
  }
  const View& result = call.output(result_type_of(call, arguments[2]), {});
  const View a = call.dense(call.x());
  const View b = call.dense(second);
  call.add_scratch();
  call.run([&] {
    return vecact_dot(call.c_type(), c_type_of(result.type), a.size(), a.data, b.data, result.data,
                      call.context());
  });
  return call.finish();
}

}  // namespace

void define_reductions(nb::module_& module) {
  const Parameter x = {"x", "_Array"};
  const Parameter last_axis = {"axis", "int", nb::int_(-1)};
  const Parameter any_axis = {"axis", "int | tuple[int, ...] | None", nb::none()};
  const Parameter keepdims = {"keepdims", "bool", nb::bool_(false)};
  const Parameter dtype = {"dtype", "object", nb::none()};
  define(module, "softmax", "y = e^x / sum(e^x) along an axis. dtype may be wider than x's.",
         {x, last_axis}, {dtype}, softmax<vecact_softmax_batched>, "_Array", 1);
  define(module, "log_softmax", "y = x - log(sum(e^x)) along an axis. dtype may be wider than x's.",
         {x, last_axis}, {dtype}, softmax<vecact_log_softmax_batched>, "_Array", 1);
  define(module, "sum",
         "The sum along some axes, or of everything. For a 16-bit x, dtype may be float32.",
         {x, any_axis}, {keepdims, dtype}, reduce<Reduction::sum>);
  define(module, "max",
         "The maximum along some axes, or of everything: NaN if there is one, and -inf if empty.",
         {x, any_axis}, {keepdims}, reduce<Reduction::max>);
  define(module, "dot",
         "The sum of a * b, for two vectors. For 16-bit inputs, dtype may be float32.",
         {{"a", "_Array"}, {"b", "_Array"}}, {dtype}, dot);
}

}  // namespace vecact::python
