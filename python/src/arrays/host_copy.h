// Copies between any strides on a CPU.
#pragma once

#include "arrays/view.h"

namespace vecact::python {

/// The views have one shape and one type, and do not overlap.
void copy_on_host(const View& target, const View& source);

}  // namespace vecact::python
