// CUDA kernels of the ops in <vecact/op_list.h>.
#include <vecact/detail/formulas.h>

#include "cuda/map.cuh"

namespace vecact::cuda {
namespace {

template <template <Tier> class Formula>
struct Unary {
  template <class T, Tier kTier>
  static vecact_status run(const MapArgs& call) {
    return map<T>(Formula<kTier>(), call);
  }
};

}  // namespace

const UnaryKernels kUnaryKernels = {
#define VECACT_UNARY_OP(name, Formula) make_variants<MapArgs, Unary<detail::Formula>>(),
#include <vecact/op_list.h>
};

}  // namespace vecact::cuda
