#include "cuda/runtime.h"

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <limits>

#include "arrays.h"
#include "kernel_table.h"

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

vecact_status check_pointers(std::initializer_list<const void*> pointers) {
  for (const void* pointer : pointers) {
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) return VECACT_ERROR_CUDA;
    if (attributes.type == cudaMemoryTypeUnregistered) return VECACT_ERROR_NOT_DEVICE_MEMORY;
  }
  return VECACT_OK;
}

Features features_of(const void* kernel) {
  static std::array<std::atomic<Features>, 64> known{};
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess) return kBasic;
  const auto index = static_cast<std::size_t>(device);
  if (index < known.size()) {
    const Features features = known[index].load(std::memory_order_relaxed);
    if (features >= kBasic) return features;
  }
  cudaFuncAttributes attributes;
  int driver = 0;
  if (cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess ||
      cudaDriverGetVersion(&driver) != cudaSuccess) {
    return kBasic;
  }
  // Code from older PTX would not wait for the kernel before it, even on a Hopper. Older drivers
  // cannot capture an early launch in a graph.
  const Features features = attributes.ptxVersion < 90 ? kBasic
                            : driver < 12030           ? kClusters
                                                       : kEarlyLaunch;
  if (index < known.size()) known[index].store(features, std::memory_order_relaxed);
  return features;
}

vecact_status launch_kernel(const void* kernel, const vecact_context* context, Grid grid,
                            void** arguments) {
  if (context == nullptr) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess ? VECACT_OK
                                                                     : VECACT_ERROR_CUDA;
  }
  if (grid.blocks > std::numeric_limits<int>::max()) return VECACT_ERROR_SIZE_OVERFLOW;
  std::array<cudaLaunchAttribute, 2> attributes = {};
  unsigned count = 0;
  if (features_of(kernel) >= kEarlyLaunch) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }

  cudaLaunchConfig_t config = {};
  config.gridDim = static_cast<unsigned>(grid.blocks);
  config.blockDim = static_cast<unsigned>(grid.threads);
  config.stream = context->stream;
  config.attrs = attributes.data();
  config.numAttrs = count;
  return cudaLaunchKernelExC(&config, kernel, arguments) == cudaSuccess ? VECACT_OK
                                                                        : VECACT_ERROR_CUDA;
}

vecact_status load_kernels() {
  VECACT_RETURN_IF_ERROR(load_family(kUnaryKernels));
  VECACT_RETURN_IF_ERROR(load_family(kBinaryKernels));
  VECACT_RETURN_IF_ERROR(load_family(kConversionKernels));
  VECACT_RETURN_IF_ERROR(load_family(kSnakeKernels));
  VECACT_RETURN_IF_ERROR(load_family(kChannelSnakeKernels));
  VECACT_RETURN_IF_ERROR(load_family(kAntialiasKernels));
  VECACT_RETURN_IF_ERROR(load_family(kReductionKernels));
  return load_family(kSoftmaxKernels);
}

}  // namespace vecact::cuda
