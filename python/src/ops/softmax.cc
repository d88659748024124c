// softmax and log_softmax.
#include <cstdint>
#include <optional>

#include "ops/arguments.h"
#include "ops/map_over.h"
#include "ops/ops.h"

namespace vecact::python {
namespace {

View with_an_axis(const View& view) {
  return view.dims() == 0 ? View{view.data, view.type, {1}, {1}} : view;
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

}  // namespace

void define_softmaxes(nb::module_& module) {
  const Parameter x = {"x", "_Array"};
  const Parameter last_axis = {"axis", "int", nb::int_(-1)};
  const Parameter dtype = {"dtype", "object", nb::none()};
  define(module, "softmax", "y = e^x / sum(e^x) along an axis. dtype may be wider than x's.",
         {x, last_axis}, {dtype}, softmax<vecact_softmax_batched>, "_Array", 1);
  define(module, "log_softmax", "y = x - log(sum(e^x)) along an axis. dtype may be wider than x's.",
         {x, last_axis}, {dtype}, softmax<vecact_log_softmax_batched>, "_Array", 1);
}

}  // namespace vecact::python
