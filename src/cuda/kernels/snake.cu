// CUDA kernels of Snake with one alpha, and with one for each element.
#include <vecact/detail/math/snake.h>

#include "core/snake_models.h"
#include "cuda/runtime.h"
#include "cuda/target.cuh"

namespace vecact::cuda {
namespace {

struct Uniform {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    return map_with<T, detail::Snake<kTier>>(args, std::make_index_sequence<2>(),
                                             BiasedSource<T>(args));
  }
};

struct PerElement {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    return map<T, detail::Snake<kTier>>(args, Source<T>(args.in[0]),
                                        Source<Parameter<T>>(args.in[1]));
  }
};

__global__ void prepare_kernel(PrepareArgs args) {
  const std::int64_t channel = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  follow_previous_kernel();
  if (channel < args.channels) args.fill(channel);
}

}  // namespace

vecact_status prepare_snake(const PrepareArgs& args) {
  return launch<prepare_kernel>(args, {divide_up(args.channels, kThreads), kThreads}, args);
}

const SnakeKernels kSnakeKernels = {make_gpu_variants<Uniform>(), make_gpu_variants<PerElement>()};

}  // namespace vecact::cuda
