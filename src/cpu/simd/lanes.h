// The vector type of <vecact/detail/math/lanes.h>, on Highway.
#pragma once

#include "cpu/simd/target.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// kParts registers that act as one vector.
///
/// A formula is one long chain of dependent instructions, and a core looks too short a way ahead to
/// overlap enough iterations. Applying each operation to every part interleaves the chains.
template <class T, std::size_t kParts = 1>
struct Lanes {
  using Lane = T;
  using Tag = hn::ScalableTag<T>;
  static constexpr std::size_t kPartLanes = hn::MaxLanes(Tag());
  static constexpr std::size_t kLanes = kParts * kPartLanes;
  static constexpr bool kHasExp2 = false;
  static constexpr bool kHasLookup = HWY_TARGET == HWY_AVX3 && std::is_same_v<T, float>;
  static constexpr bool kHasScale = HWY_TARGET == HWY_AVX3;

  HWY_INLINE Lanes() {}  // NOLINT(modernize-use-equals-default): that would lose the target.
  HWY_INLINE explicit Lanes(T value) {
    for (auto& each : part) each = hn::Set(Tag(), value);
  }

  /// Every part is this register.
  static HWY_INLINE Lanes of(hn::Vec<Tag> values) {
    Lanes result;
    for (auto& each : result.part) each = values;
    return result;
  }

  [[nodiscard]] HWY_INLINE T first() const { return hn::GetLane(part[0]); }

  hn::Vec<Tag> part[kParts];  // NOLINT(modernize-avoid-c-arrays): std::array lacks the target.
};

// The same operations on one register.
namespace single {

inline constexpr bool kIsX86 = HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR;

template <class R>
HWY_INLINE R mul_add(R a, R b, R c) {
#if HWY_TARGET == HWY_SCALAR
  // Highway does not fuse here, and a CPU that needs this backend has no fused instruction. A
  // product of floats is exact in double, which is many times faster than libm's fmaf.
  if constexpr (std::is_same_v<hn::TFromV<R>, float>) {
    return R(static_cast<float>(double{a.raw} * double{b.raw} + double{c.raw}));
  } else {
    return R(std::fma(a.raw, b.raw, c.raw));
  }
#else
  return hn::MulAdd(a, b, c);
#endif
}

template <class R>
HWY_INLINE R mul_sub(R a, R b, R c) {
  return HWY_NATIVE_FMA ? hn::MulSub(a, b, c) : mul_add(a, b, hn::Neg(c));
}

template <class R>
HWY_INLINE R neg_mul_add(R a, R b, R c) {
  return HWY_NATIVE_FMA ? hn::NegMulAdd(a, b, c) : mul_add(hn::Neg(a), b, c);
}

template <class R>
HWY_INLINE R neg_mul_sub(R a, R b, R c) {
  return kIsX86 ? hn::NegMulSub(a, b, c) : neg_mul_add(a, b, hn::Neg(c));
}

// Where either operand is NaN, or both are zeros, x86's min and max return the second.
template <class R>
HWY_INLINE R at_most(R x, R bound) {
  return kIsX86 ? hn::Min(bound, x) : hn::IfThenElse(hn::Lt(bound, x), bound, x);
}

template <class R>
HWY_INLINE R at_least(R x, R bound) {
  return kIsX86 ? hn::Max(bound, x) : hn::IfThenElse(hn::Gt(bound, x), bound, x);
}

// A minimum is negative if either operand is, and a maximum only if both are.
template <class R>
HWY_INLINE R min_of(R x, R bound) {
  return hn::Or(at_most(x, bound), hn::And(bound, hn::SignBit(hn::DFromV<R>())));
}

template <class R>
HWY_INLINE R max_of(R x, R bound) {
  return hn::AndNot(hn::AndNot(bound, hn::SignBit(hn::DFromV<R>())), at_least(x, bound));
}

template <class R>
HWY_INLINE R min_number(R x, R bound) {
  return kIsX86 ? hn::Min(x, bound) : hn::IfThenElse(hn::Lt(x, bound), x, bound);
}

template <class R>
HWY_INLINE R clamped_abs(R x, R bound) {
  return hn::Min(hn::Abs(x), bound);
}

#if HWY_TARGET == HWY_AVX3
// vrangeps does both in one operation. On Sapphire Rapids it waits for the old value of its
// destination, which costs up to 70%, and g++ 12's intrinsic does not clear that register first.
HWY_INLINE hn::Vec512<float> clamped_abs_or_zero(hn::Mask512<float> is_kept, hn::Vec512<float> x,
                                                 hn::Vec512<float> bound) {
  constexpr int kLeastMagnitudeWithoutSign = 0b1010;
#if HWY_COMPILER_GCC_ACTUAL
  __m512 result;
  __asm__("vxorps %x0, %x0, %x0; vrangeps %3, %2, %1, %0%{%4%}"
          : "=&v"(result)
          : "v"(x.raw), "v"(bound.raw), "i"(kLeastMagnitudeWithoutSign), "Yk"(is_kept.raw));
  return {result};
#else
  return {_mm512_maskz_range_ps(is_kept.raw, x.raw, bound.raw, kLeastMagnitudeWithoutSign)};
#endif
}

HWY_INLINE hn::Vec512<float> clamped_abs(hn::Vec512<float> x, hn::Vec512<float> bound) {
  return clamped_abs_or_zero({0xffff}, x, bound);
}
#endif

template <class R>
HWY_INLINE R reciprocal(R x) {
  const R one = hn::Set(hn::DFromV<R>(), 1);
  if constexpr (HWY_TARGET == HWY_AVX3) {
    // A 14-bit estimate and one Newton step take less than a division. The residual of an infinity
    // is NaN; any number will do in its place, since the estimate is 0.
    const R estimate = hn::ApproximateReciprocal(x);
    return mul_add(estimate, min_number(neg_mul_add(x, estimate, one), one), estimate);
  } else {
    return hn::Div(one, x);
  }
}

template <class R>
HWY_INLINE R shift_into_exponent(R x) {
  const hn::DFromV<R> tag;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), x);
  return hn::BitCast(tag, hn::ShiftLeft<detail::Format<hn::TFromV<R>>::kFractionBits>(bits));
}

template <class R>
HWY_INLINE R select_equal(R a, R b, R x, R y) {
  return hn::IfThenElse(hn::Eq(a, b), x, y);
}

template <class R>
HWY_INLINE R select_less(R a, R b, R x, R y) {
  return hn::IfThenElse(hn::Lt(a, b), x, y);
}

template <class R>
HWY_INLINE R select_nan(R a, R x, R y) {
  return hn::IfThenElse(hn::IsNaN(a), x, y);
}

#if HWY_TARGET == HWY_AVX3
inline constexpr int kDownward = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
inline constexpr int kUpward = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;

// g++ 12 warns about the undefined vector in its own unmasked intrinsics.
template <class Lane>
inline constexpr auto kEveryLane = static_cast<decltype(hn::Mask512<Lane>::raw)>(-1);

#if HWY_COMPILER_GCC_ACTUAL
// The destination is cleared first, as in clamped_abs.
#define VECACT_GET_MANTISSA(suffix, x)                                      \
  __extension__({                                                           \
    decltype(x) fraction;                                                   \
    __asm__("vxorps %x0, %x0, %x0; vgetmant" #suffix " %2, %1, %0"          \
            : "=&v"(fraction)                                               \
            : "v"(x), "i"(_MM_MANT_SIGN_nan << 2 | _MM_MANT_NORM_p75_1p5)); \
    fraction;                                                               \
  })
#else
#define VECACT_GET_MANTISSA(suffix, x) \
  _mm512_getmant_##suffix(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan)
#endif

// The mask of scale_or_zero spares a subnormal result, which takes a hundred cycles.
#define VECACT_SCALE_OPERATIONS(Lane, suffix)                                             \
  HWY_INLINE hn::Vec512<Lane> above_floor(hn::Vec512<Lane> x) {                           \
    return {_mm512_reduce_##suffix(x.raw, kDownward)};                                    \
  }                                                                                       \
  HWY_INLINE hn::Vec512<Lane> scale_up(hn::Vec512<Lane> x, hn::Vec512<Lane> n) {          \
    return {_mm512_maskz_scalef_round_##suffix(kEveryLane<Lane>, x.raw, n.raw, kUpward)}; \
  }                                                                                       \
  HWY_INLINE hn::Vec512<Lane> scale_or_zero(hn::Vec512<Lane> x, hn::Vec512<Lane> n) {     \
    const auto least = _mm512_set1_##suffix(0.875F - detail::Format<Lane>::kBias);        \
    const auto is_kept = _mm512_cmp_##suffix##_mask(n.raw, least, _CMP_NLE_UQ);           \
    return {_mm512_maskz_scalef_##suffix(is_kept, x.raw, n.raw)};                         \
  }                                                                                       \
  HWY_INLINE hn::Vec512<Lane> mul_add_up(hn::Vec512<Lane> a, hn::Vec512<Lane> b,          \
                                         hn::Vec512<Lane> c) {                            \
    return {_mm512_fmadd_round_##suffix(a.raw, b.raw, c.raw, kUpward)};                   \
  }                                                                                       \
  HWY_INLINE hn::Vec512<Lane> fraction_near(hn::Vec512<Lane> x) {                         \
    return {VECACT_GET_MANTISSA(suffix, x.raw)};                                          \
  }                                                                                       \
  HWY_INLINE hn::Vec512<Lane> floor_log2(hn::Vec512<Lane> x) {                            \
    return {_mm512_maskz_getexp_##suffix(kEveryLane<Lane>, x.raw)};                       \
  }
VECACT_SCALE_OPERATIONS(float, ps)
VECACT_SCALE_OPERATIONS(double, pd)
#undef VECACT_SCALE_OPERATIONS
#undef VECACT_GET_MANTISSA

template <class R>
HWY_INLINE R exponent_near(R x) {
  return hn::Sub(floor_log2(x), floor_log2(fraction_near(x)));
}
#else
/// The bits of x / 0.75, near enough: above its fraction field stands the exponent, with no bias.
template <class R>
HWY_INLINE auto bits_past_three_quarters(R x) {
  const hn::RebindToSigned<hn::DFromV<R>> bits;
  return hn::Sub(hn::BitCast(bits, x), hn::BitCast(bits, hn::Set(hn::DFromV<R>(), 0.75)));
}

template <class R>
HWY_INLINE R exponent_near(R x) {
  constexpr int kShift = detail::Format<hn::TFromV<R>>::kFractionBits;
  return hn::ConvertTo(hn::DFromV<R>(), hn::ShiftRight<kShift>(bits_past_three_quarters(x)));
}

template <class R>
HWY_INLINE R fraction_near(R x) {
  const hn::DFromV<R> tag;
  const hn::RebindToSigned<decltype(tag)> bits;
  const auto field = hn::Set(bits, hwy::MantissaMask<hn::TFromV<R>>());
  return hn::BitCast(tag, hn::Add(hn::And(bits_past_three_quarters(x), field),
                                  hn::BitCast(bits, hn::Set(tag, 0.75))));
}
#endif

}  // namespace single

// Defines `name` on Lanes as `operation` on each part.
#define VECACT_EACH_PART(name, operation)                                                \
  template <class T, std::size_t kParts, class... More>                                  \
  HWY_INLINE Lanes<T, kParts> name(const Lanes<T, kParts>& first, const More&... more) { \
    Lanes<T, kParts> result;                                                             \
    for (std::size_t k = 0; k < kParts; ++k) {                                           \
      result.part[k] = operation(first.part[k], more.part[k]...);                        \
    }                                                                                    \
    return result;                                                                       \
  }
VECACT_EACH_PART(add, hn::Add)
VECACT_EACH_PART(sub, hn::Sub)
VECACT_EACH_PART(mul, hn::Mul)
VECACT_EACH_PART(divide, hn::Div)
VECACT_EACH_PART(abs, hn::Abs)
VECACT_EACH_PART(negate, hn::Neg)
VECACT_EACH_PART(with_sign_of, hn::CopySignToAbs)
VECACT_EACH_PART(mul_add, single::mul_add)
VECACT_EACH_PART(mul_sub, single::mul_sub)
VECACT_EACH_PART(neg_mul_add, single::neg_mul_add)
VECACT_EACH_PART(neg_mul_sub, single::neg_mul_sub)
VECACT_EACH_PART(min_of, single::min_of)
VECACT_EACH_PART(max_of, single::max_of)
VECACT_EACH_PART(at_most, single::at_most)
VECACT_EACH_PART(at_least, single::at_least)
VECACT_EACH_PART(min_number, single::min_number)
VECACT_EACH_PART(clamped_abs, single::clamped_abs)
VECACT_EACH_PART(reciprocal, single::reciprocal)
VECACT_EACH_PART(shift_into_exponent, single::shift_into_exponent)
VECACT_EACH_PART(select_less, single::select_less)
VECACT_EACH_PART(select_equal, single::select_equal)
VECACT_EACH_PART(select_nan, single::select_nan)
VECACT_EACH_PART(exponent_near, single::exponent_near)
VECACT_EACH_PART(fraction_near, single::fraction_near)

template <class T, std::size_t kParts>
HWY_INLINE bool all_less(const Lanes<T, kParts>& x, const Lanes<T, kParts>& bound) {
  auto all = hn::Lt(x.part[0], bound.part[0]);
  for (std::size_t k = 1; k < kParts; ++k) all = hn::And(all, hn::Lt(x.part[k], bound.part[k]));
  return hn::AllTrue(typename Lanes<T>::Tag(), all);
}

template <class T, std::size_t kParts>
HWY_INLINE bool all_positive_normal(const Lanes<T, kParts>& x) {
  // Adding the least normal number's bits takes an infinity or a NaN round to the negative
  // integers, and leaves a subnormal or a negative number below twice those bits.
  const hn::RebindToSigned<typename Lanes<T>::Tag> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  const auto least =
      hn::BitCast(bits, hn::Set(typename Lanes<T>::Tag(), detail::Format<T>::kSmallestNormal));
  auto lowest = hn::Set(tag, hwy::LimitsMax<hn::TFromD<decltype(tag)>>());
  for (const auto& each : x.part) {
    lowest = hn::Min(lowest, hn::BitCast(tag, hn::Add(hn::BitCast(bits, each), least)));
  }
  return hn::AllFalse(tag, hn::Lt(lowest, hn::BitCast(tag, hn::Add(least, least))));
}

/// Less the window's start, a number in it has only low bits, apart from its sign.
template <int kBinades, class T, std::size_t kParts>
HWY_INLINE bool all_within(const Lanes<T, kParts>& x, const Lanes<T, kParts>& end) {
  const hn::RebindToUnsigned<typename Lanes<T>::Tag> tag;
  using Bits = hn::TFromD<decltype(tag)>;
  constexpr Bits kSpan = Bits{kBinades} << detail::Format<T>::kFractionBits;
  const auto start = hn::Sub(hn::BitCast(tag, end.part[0]), hn::Set(tag, kSpan));
  auto any = hn::Sub(hn::BitCast(tag, x.part[0]), start);
  for (std::size_t k = 1; k < kParts; ++k) {
    any = hn::Or(any, hn::Sub(hn::BitCast(tag, x.part[k]), start));
  }
  const auto high = hn::Set(tag, hwy::SignMask<T>() - kSpan);
#if HWY_TARGET == HWY_AVX3
  return _mm512_test_epi32_mask(any.raw, high.raw) == 0;
#elif HWY_TARGET == HWY_AVX2
  return _mm256_testz_si256(any.raw, high.raw) != 0;
#else
  return hn::AllTrue(tag, hn::Eq(hn::And(any, high), hn::Zero(tag)));
#endif
}

template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> quick_divide(Lanes<float, kParts> n, Lanes<float, kParts> d) {
  return divide(n, d);
}

#if HWY_TARGET == HWY_SCALAR
template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> exact_mul_add(Lanes<float, kParts> a, Lanes<float, kParts> b,
                                              Lanes<float, kParts> c) {
  for (std::size_t k = 0; k < kParts; ++k) {
    c.part[k].raw = std::fma(a.part[k].raw, b.part[k].raw, c.part[k].raw);
  }
  return c;
}
#endif

#if HWY_TARGET == HWY_AVX3
VECACT_EACH_PART(above_floor, single::above_floor)
VECACT_EACH_PART(scale_up, single::scale_up)
VECACT_EACH_PART(scale_or_zero, single::scale_or_zero)
VECACT_EACH_PART(mul_add_up, single::mul_add_up)

/// Beside many other operations, an estimate and one step take less than a division.
template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> plain_divide(Lanes<float, kParts> n, Lanes<float, kParts> d) {
  Lanes<float, kParts> inverse;
  for (std::size_t k = 0; k < kParts; ++k) inverse.part[k] = hn::ApproximateReciprocal(d.part[k]);
  const Lanes<float, kParts> estimate = mul(n, inverse);
  return neg_mul_add(mul_sub(estimate, d, n), inverse, estimate);
}

template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> eighth_of_binade(Lanes<float, kParts> x) {
  constexpr int kFirst = detail::Format<float>::kFractionBits - 3;
  const hn::ScalableTag<std::uint32_t> bits;
  for (auto& each : x.part) {
    each = hn::BitCast(Lanes<float>::Tag(), hn::ShiftRight<kFirst>(hn::BitCast(bits, each)));
  }
  return x;
}

template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> lookup(const std::array<float, 32>& table,
                                       const Lanes<float, kParts>& index) {
  const __m512 low = _mm512_loadu_ps(table.data());
  const __m512 high = _mm512_loadu_ps(table.data() + 16);
  Lanes<float, kParts> result;
  for (std::size_t k = 0; k < kParts; ++k) {
    result.part[k].raw = _mm512_permutex2var_ps(low, _mm512_castps_si512(index.part[k].raw), high);
  }
  return result;
}
#endif

#define VECACT_OPERATOR(symbol, name)                                      \
  template <class T, std::size_t kParts>                                   \
  HWY_INLINE Lanes<T, kParts> operator symbol(const Lanes<T, kParts>& a,   \
                                              const Lanes<T, kParts>& b) { \
    return name(a, b);                                                     \
  }
VECACT_OPERATOR(+, add)
VECACT_OPERATOR(-, sub)
VECACT_OPERATOR(*, mul)
VECACT_OPERATOR(/, divide)
#undef VECACT_OPERATOR

template <class T, std::size_t kParts>
HWY_INLINE Lanes<T, kParts> operator-(const Lanes<T, kParts>& x) {
  return negate(x);
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
