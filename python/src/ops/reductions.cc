// Sums, maxima and dot products.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "ops/arguments.h"
#include "ops/ops.h"
#include "ops/reduce_all.h"

namespace vecact::python {
namespace {

Type result_type_of(const Call& call, nb::handle dtype) {
  const Type type = dtype.is_none() ? call.type() : to_float_type(dtype, "dtype");
  if (type == call.type() || (type == Type::f32 && size_of(call.type()) == 2)) return type;
  raise_type_error("dtype must be that of the input, or float32 for a 16-bit one, not {}",
                   name_of(type));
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

/// For axes that are no neighbours in memory. y has the others.
void reduce_in_tiles(Call& call, Reduction reduction, const Axes& axes, const View& y) {
  Order order = select<false>(axes, 0, call.x().dims());
  View results = results_for(call, y, call.x());
  for (const int axis : select<true>(axes, 0, call.x().dims())) {
    order.push_back(axis);
    results = with_axis(results, results.dims(), 1, 1);
  }
  Views views = {call.x().permuted(order), results};
  for_each_tile(call, views, static_cast<int>(axes.count()), [&](const Block& block) {
    return reduce_block(call, reduction, VECACT_EACH_ROW, block, y.type, block.y.data);
  });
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
  } else if (call.x().device == kCpu && x.size() != 0 &&
             !x.permuted(select<true>(axes, 0, x.dims())).in_three(0, 0)) {
    reduce_in_tiles(call, kReduction, axes, y);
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
  if (call.x().device == kCpu && second.size() > kPartElements) {
    const double sum = dot_in_parts(call, call.x(), second);
    if (std::isfinite(sum)) {
      check(vecact_cast(VECACT_F64, c_type_of(result.type), 1, &sum, result.data, call.context()));
      return call.finish();
    }
  }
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
  const Parameter any_axis = {"axis", "int | tuple[int, ...] | None", nb::none()};
  const Parameter keepdims = {"keepdims", "bool", nb::bool_(false)};
  const Parameter dtype = {"dtype", "object", nb::none()};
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
