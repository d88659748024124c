// Two shortcuts for bf16 ops whose results are correctly rounded. Any right way gives the same
// bits, so each step may take its own.
#pragma once

#include "cpu/loops/sinks.h"

#include <cstddef>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Whether the caller has the hardware flush subnormal numbers, which a raised input would escape.
HWY_INLINE bool is_flushing_to_zero() {
  static const volatile float kSubnormal = 0x1p-140F;
  const float x = kSubnormal;
  return x + x == 0;
}

/// Keeps subnormal numbers out of a formula. So near 0 it is a constant or a line through the
/// origin, and its input can be scaled up. The first register decides for all.
template <class Formula>
struct RaisingTinyInputs {
  template <class V>
  HWY_INLINE V operator()(const V& x) const {
    constexpr float kLeast = 0x1p-125F;
    constexpr float kRaise = 0x1p64F;
    if (HWY_LIKELY(!single::has_tiny(x.part[0], kLeast)) || is_flushing_to_zero())
      return Formula()(x);
    const V a = abs(x);
    const V raised = mul_sub(a + V(kLeast), V(kRaise), V(kLeast * kRaise));
    const V y = Formula()(select_less(a, V(kLeast), with_sign_of(raised, x), x));
    // The rounder's ULP is the least bf16, raised, so the sum's low bits are those of the result.
    const V rounder(0x1p-110F * kRaise);
    V lowered = abs(y) + rounder;
    for (auto& part : lowered.part) part = lower_bf16(hn::BitCast(WordTag(), part));
    // Both are small only if the input was raised, and the formula is no constant.
    return select_less(at_least(a, abs(y) - rounder), V(kLeast), with_sign_of(lowered, y), y);
  }
};

/// Without a bias, a searched formula never gives a tie, and rounding takes half the operations.
class SinkWithoutTies : public Sink<bf16> {
 public:
  HWY_INLINE explicit SinkWithoutTies(const Args& args)
      : Sink<bf16>(args), has_ties_(args.in[1].data != nullptr) {}

  template <Stores kStores = Stores::cached, class Tile>
  HWY_INLINE void store(const Tile& tile, const typename Tile::Vector& lanes) const {
    if constexpr (Tile::kIsInPairs) {
      if (!has_ties_) {
        for (std::size_t k = 0; k < Tile::kSize; k += 2) {
          put<kStores>(narrow_to_bf16_pairs_without_ties(lanes.part[k], lanes.part[k + 1]),
                       at(tile, k));
        }
        return;
      }
    }
    Sink<bf16>::store<kStores>(tile, lanes);
  }

 private:
  bool has_ties_;
};

/// What the kernel of a unary op runs. An op that is not named here takes neither shortcut.
template <template <Tier> class Formulas, class T, Tier kTier>
class UnaryParts {
  using Own = Formulas<kTier>;
  template <template <Tier> class... Others>
  static constexpr bool kIsOneOf = kTier == Tier::bf16&& HWY_TARGET != HWY_SCALAR &&
                                   (std::is_same_v<Own, Others<kTier>> || ...);
  static constexpr bool kIsSearched =
      kIsOneOf<detail::Exp, detail::Expm1, detail::Gelu, detail::GeluQuick, detail::GeluTanh,
               detail::Log, detail::Log1p, detail::LogSigmoid, detail::Mish, detail::Sigmoid,
               detail::Silu, detail::Softplus, detail::Tanh>;
  static constexpr bool kIsALine =
      (kIsSearched && !kIsOneOf<detail::Log>) || kIsOneOf<detail::HardSwish>;

 public:
  using Formula = std::conditional_t<kIsALine, RaisingTinyInputs<Own>, Own>;
  using Output = std::conditional_t<kIsSearched, SinkWithoutTies, Sink<T>>;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
