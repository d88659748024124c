// vecact._core, whose public names the package re-exports. write_stubs.py has the private ones'
// types.
#include <array>
#include <cstddef>
#include <cstdint>

#include "ops/ops.h"
#include "runtime/guard.h"
#include "runtime/threads.h"

namespace vecact::python {
namespace {

nb::list backends() {
  std::array<vecact_backend, 8> found = {};
  // Starting CUDA takes a while.
  const std::int32_t count =
      without_gil([&] { return vecact_list_backends(found.data(), found.size()); });
  nb::list names;
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    names.append(vecact_backend_name(found.at(i)));
  }
  return names;
}

}  // namespace
}  // namespace vecact::python

NB_MODULE(_core, module) {
  using namespace vecact::python;
  watch_for_forks();
  module.attr("_version") = vecact_version();
  module.attr("_for_pytorch") = nb::dict();
  module.attr("_signatures") = nb::dict();
  module.def("_are_unchanged", are_unchanged);
  module.def("backends", backends, nb::sig("def backends() -> list[str]"),
             "The backends that can run here: the CPU's from slowest to fastest, then cuda.");
  define_elementwise_ops(module);
  define_fused_ops(module);
  define_softmaxes(module);
  define_reductions(module);
  define_snakes(module);
  define_snake_backward(module);
}
