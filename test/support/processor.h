// The hardware behind a figure.
#ifndef VECACT_TEST_SUPPORT_PROCESSOR_H_
#define VECACT_TEST_SUPPORT_PROCESSOR_H_

#include <vecact/c_api.h>

#include <string>

namespace vecact::test {

/// The model of the CPU or the GPU that a backend runs on.
std::string processor_name(vecact_backend backend);

}  // namespace vecact::test

#endif  // VECACT_TEST_SUPPORT_PROCESSOR_H_
