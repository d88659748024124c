// CPU kernels of the unary ops in <vecact/op_list.h>.
#include "cpu/kernels/rounded_bf16.h"
#include "cpu/loops/map.h"

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace {

template <template <Tier> class Formula, std::size_t kScalars>
struct Unary {
  template <class T, Tier kTier>
  static vecact_status run(const Args& args) {
    using Own = UnaryParts<Formula, T, kTier>;
    return map<typename Own::Output>(typename Own::Formula(), args,
                                     std::make_index_sequence<kScalars>(), BiasedSource<T>(args));
  }
};

}  // namespace

constexpr UnaryKernels kUnaryKernels = {
#define VECACT_UNARY_OP(name, Formula, scalars, ...) \
  make_variants<Unary<detail::Formula, VECACT_SCALAR_COUNT(scalars)>>(),
#include <vecact/op_list.h>
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
