// What the C ABI asks of the CUDA runtime, declared without CUDA's headers. Only a
// build with VECACT_HAVE_CUDA defines these, and only the cuda backend calls them.
#pragma once

#include <vecact/c_api.h>

#include <initializer_list>

namespace vecact {
struct PrepareArgs;
}

namespace vecact::cuda {

/// False if there is no GPU or no driver.
bool has_device();

/// Refuses pageable host memory.
vecact_status check_pointers(std::initializer_list<const void*> pointers,
                             const vecact_context& context);

/// Whether only a GPU can read it.
bool is_device_memory(const void* pointer, const vecact_context& context);

vecact_status prepare_snake(const PrepareArgs& args);

/// Loads every kernel on the current device.
vecact_status load_kernels();

}  // namespace vecact::cuda
