#include "cuda/runtime.h"

#include <cuda_runtime_api.h>
#include <vecact/detail/arrays.h>
#include <vecact/detail/cuda/pointer_check.h>
#include <vecact/detail/cuda/runtime.h>

#include "core/kernel_table.h"
#include "core/snake_models.h"

namespace vecact::cuda {
namespace {

// Arguments with no context ask a table's entry to load its kernels.
template <class Family>
vecact_status load_family(const Family& family) {
  for (const auto& variants : family) {
    for (const auto kernel : variants) VECACT_RETURN_IF_ERROR(kernel({}));
  }
  return VECACT_OK;
}

}  // namespace

bool has_device() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

vecact_status check_pointers(std::initializer_list<const void*> pointers,
                             const vecact_context& context) {
  return detail::gpu::check_pointers(pointers, detail::gpu::stream_of(context));
}

bool is_device_memory(const void* pointer, const vecact_context& context) {
  cudaPointerAttributes attributes;
  // If CUDA has failed, so will the launch, and the host must not follow the pointer first.
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) return true;
  return attributes.type == cudaMemoryTypeDevice ||
         (attributes.type == cudaMemoryTypeUnregistered &&
          detail::gpu::is_graph_memory(pointer, detail::gpu::stream_of(context)));
}

vecact_status load_kernels() {
#define VECACT_LOAD(Name, ...) VECACT_RETURN_IF_ERROR(load_family(k##Name##Kernels));
  VECACT_FOR_EACH_FAMILY(VECACT_LOAD)
  return prepare_snake({});
}

}  // namespace vecact::cuda
