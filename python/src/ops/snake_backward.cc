// The backward pass of both Snakes, for vecact.torch alone.
#include <array>
#include <cstdint>

#include "ops/channel_parameters.h"
#include "ops/ops.h"

namespace vecact::python {
namespace {

nb::object snake_backward(const nb::handle* arguments, const Options& options) {
  const auto next = [&] { return *arguments++; };
  Call call(next(), "x", options);
  const Array gradient = call.input(next(), "gradient");
  const Dims& shape = call.x().shape;
  if (shape.size() != 3 || gradient.shape != shape)
    raise_value_error("x and its gradient must both be [batch, channels, time]");
  const Values alphas(call, next(), "alpha");
  const Values betas(call, next(), "beta");
  const int model = to_choice(next(), "model", {"plain", "dac", "log_beta", "gain"});
  const bool is_last = to_flag(next(), "is_last");
  const bool is_filtered = to_flag(next(), "is_filtered");
  std::array<Taps, 2> room;
  const void* up = read_taps(call, next(), "up", room[0]);
  const void* down = read_taps(call, next(), "down", room[1]);

  const Order order = is_last ? Order{0, 2, 1} : Order{0, 1, 2};
  const vecact_layout layout = VECACT_LAYOUT(is_last ? VECACT_CHANNELS_LAST : VECACT_CHANNELS_FIRST,
                                             shape[0], shape[1], shape[2], shape[order[2]]);
  const void* alpha = alphas.array(call, {shape[1]});
  const void* beta = betas.array(call, {shape[1]});
  const void* x = call.dense(call.x().permuted(order)).data;
  const void* dy = call.dense(gradient.permuted(order)).data;
  void* dx = call.add_result(nb::none(), call.type(), shape, order).data;
  const View sums = call.add_result(nb::none(), parameter_type_of(call),
                                    {betas.is_given() ? 2 : 1, shape[1]}, row_major(2));
  void* dbeta = betas.is_given() ? sums.at(shape[1]) : nullptr;
  call.add_scratch();
  call.run([&] {
    return is_filtered ? vecact_snake_antialiased_backward(call.c_type(), &layout, model, alpha,
                                                           beta, up, down, x, dy, dx, sums.data,
                                                           dbeta, call.context())
                       : vecact_snake_backward(call.c_type(), &layout, model, alpha, beta, x, dy,
                                               dx, sums.data, dbeta, call.context());
  });
  return nb::tuple(call.finish_all());
}

}  // namespace

void define_snake_backward(nb::module_& module) {
  const auto any = [](const char* name) { return Parameter{name, "object"}; };
  define(module, "_snake_backward", "x's gradient, and a row of them for alpha and for any beta.",
         {{"x", "_Array"},
          {"gradient", "_Array"},
          any("alpha"),
          any("beta"),
          any("model"),
          any("is_last"),
          any("is_filtered"),
          any("up"),
          any("down")},
         {}, snake_backward, "Any");
}

}  // namespace vecact::python
