// What the C ABI and the kernels ask of the CUDA runtime, declared without CUDA's headers. Only a
// build with VECACT_HAVE_CUDA defines these, and only the cuda backend calls them.
#ifndef VECACT_SRC_CUDA_RUNTIME_H_
#define VECACT_SRC_CUDA_RUNTIME_H_

#include <vecact/c_api.h>

#include <cstdint>
#include <initializer_list>

namespace vecact::cuda {

/// False if there is no GPU or no driver.
bool has_device();

/// Refuses pageable host memory, on which a kernel would fault and take the CUDA context with it.
vecact_status check_pointers(std::initializer_list<const void*> pointers);

/// Each includes the one before.
enum Features : char { kBasic = 1, kClusters, kEarlyLaunch };

/// What the build's code can do on the current device. Any kernel tells.
Features features_of(const void* kernel);

struct Grid {
  std::int64_t blocks;
  int threads;
  int cluster = 1;
};

/// Launches a kernel on the context's stream. With no context, only loads it.
vecact_status launch_kernel(const void* kernel, const vecact_context* context, Grid grid,
                            void** arguments);

/// Loads every kernel on the current device.
vecact_status load_kernels();

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_RUNTIME_H_
