#include "cuda/runtime.h"

#include <cuda_runtime_api.h>

#include "arrays.h"
#include "kernel_table.h"

namespace vecact::cuda {
namespace {

// Empty arguments ask a table's entry to load its kernels; see is_warm_up.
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

vecact_status check_pointers(std::initializer_list<const void*> pointers) {
  for (const void* pointer : pointers) {
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) return VECACT_ERROR_CUDA;
    if (attributes.type == cudaMemoryTypeUnregistered) return VECACT_ERROR_NOT_DEVICE_MEMORY;
  }
  return VECACT_OK;
}

vecact_status load_kernels() {
  VECACT_RETURN_IF_ERROR(load_family(kUnaryKernels));
  return load_family(kSnakeKernels);
}

}  // namespace vecact::cuda
