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

bool runs_hopper_code(const void* kernel) {
  enum Answer : char { kUnknown, kNo, kYes };
  static std::array<std::atomic<Answer>, 64> answers{};
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess) return false;
  const auto index = static_cast<std::size_t>(device);
  Answer answer =
      index < answers.size() ? answers[index].load(std::memory_order_relaxed) : kUnknown;
  if (answer == kUnknown) {
    // Code from older PTX would not wait for the kernel before it. Older drivers cannot capture an
    // early launch in a graph.
    cudaFuncAttributes attributes;
    int driver = 0;
    if (cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess ||
        cudaDriverGetVersion(&driver) != cudaSuccess) {
      return false;
    }
    answer = attributes.ptxVersion >= 90 && driver >= 12030 ? kYes : kNo;
    if (index < answers.size()) answers[index].store(answer, std::memory_order_relaxed);
  }
  return answer == kYes;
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
  attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  attributes[1].id = cudaLaunchAttributeClusterDimension;
  attributes[1].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};

  cudaLaunchConfig_t config = {};
  config.gridDim = static_cast<unsigned>(grid.blocks);
  config.blockDim = static_cast<unsigned>(grid.threads);
  config.stream = context->stream;
  config.attrs = attributes.data();
  if (runs_hopper_code(kernel)) config.numAttrs = grid.cluster > 1 ? 2 : 1;
  return cudaLaunchKernelExC(&config, kernel, arguments) == cudaSuccess ? VECACT_OK
                                                                        : VECACT_ERROR_CUDA;
}

vecact_status load_kernels() {
  VECACT_RETURN_IF_ERROR(load_family(kUnaryKernels));
  VECACT_RETURN_IF_ERROR(load_family(kBinaryKernels));
  VECACT_RETURN_IF_ERROR(load_family(kConversionKernels));
  VECACT_RETURN_IF_ERROR(load_family(kSnakeKernels));
  VECACT_RETURN_IF_ERROR(load_family(kReductionKernels));
  return load_family(kSoftmaxKernels);
}

}  // namespace vecact::cuda
