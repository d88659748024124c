// Each family of ops adds its functions to the module.
#pragma once

#include "runtime/define.h"

namespace vecact::python {

void define_elementwise_ops(nb::module_& module);
void define_fused_ops(nb::module_& module);
void define_reductions(nb::module_& module);
void define_snakes(nb::module_& module);
void define_snake_backward(nb::module_& module);
void define_softmaxes(nb::module_& module);

}  // namespace vecact::python
