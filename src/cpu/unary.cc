// CPU kernels of the ops in <vecact/op_list.h>.
#include "cpu/map.h"

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

template <template <Tier> class Formula>
struct Unary {
  template <class T, Tier kTier>
  static vecact_status run(const MapArgs& call) {
    return map<T>(Formula<kTier>(), call);
  }
};

}  // namespace

constexpr UnaryKernels kUnaryKernels = {
#define VECACT_UNARY_OP(name, Formula) make_variants<MapArgs, Unary<detail::Formula>>(),
#include <vecact/op_list.h>
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
