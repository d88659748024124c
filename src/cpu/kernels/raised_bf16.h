// Correctly rounded bf16 results of subnormal inputs, without a subnormal number in the formula.
//
// So near 0 a function is a constant or a line through the origin, and the input can be scaled up.
// Both ways round correctly, so the first register may choose for all.
#pragma once

#include "cpu/simd/subnormals.h"

#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

template <class Formula>
struct RaisingTinyInputs {
  template <class V>
  HWY_INLINE V operator()(const V& x) const {
    constexpr float kLeast = 0x1p-125F;
    constexpr float kRaise = 0x1p64F;
    constexpr float kRounder = 0x1p-110F;  // Its ULP is the least bf16.
    if (HWY_LIKELY(!single::has_tiny(x.part[0], kLeast))) return Formula()(x);
    const V a = abs(x);
    const V raised = mul_sub(a + V(kLeast), V(kRaise), V(kLeast * kRaise));
    const V y = Formula()(select_less(a, V(kLeast), with_sign_of(raised, x), x));
    const V lowered = (abs(y) + V(kRounder * kRaise)) * V(1 / kRaise) - V(kRounder);
    // It is under kLeast only if the input was raised, and the function is no constant.
    const V size = at_least(a, abs(y) - V(kRounder * kRaise));
    return select_less(size, V(kLeast), with_sign_of(lowered, y), y);
  }
};

/// The ops with no scalars that have a bf16 formula of their own, but log and relu2, which are no
/// lines.
template <template <Tier> class Formula, Tier kTier, bool kHasScalars>
using WithRaisedBf16 =
    std::conditional_t<kTier == Tier::bf16 && single::kIsX86 && !kHasScalars &&
                           !std::is_same_v<Formula<kTier>, Formula<Tier::precise>> &&
                           !std::is_same_v<Formula<kTier>, detail::Log<kTier>> &&
                           !std::is_same_v<Formula<kTier>, detail::Relu2<kTier>>,
                       RaisingTinyInputs<Formula<kTier>>, Formula<kTier>>;

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
