// How one register's worth of stored elements becomes lanes, and back. Widening is exact, and
// narrowing rounds once, to nearest even.
#pragma once

#include "cpu/simd/lanes.h"
#include "cpu/simd/subnormals.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Highway's spelling of an element type.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, f16>, hwy::float16_t,
                                  std::conditional_t<std::is_same_v<T, bf16>, hwy::bfloat16_t, T>>;

template <class T>
HWY_INLINE Stored<T>* as_stored(T* elements) {
  return reinterpret_cast<Stored<T>*>(elements);
}

template <class T>
HWY_INLINE const Stored<T>* as_stored(const T* elements) {
  return reinterpret_cast<const Stored<T>*>(elements);
}

template <class Lane>
using Register = hn::Vec<hn::ScalableTag<Lane>>;

/// As many elements of type S as one register has lanes.
template <class S, class Lane>
using TagOf = hn::Rebind<S, hn::ScalableTag<Lane>>;

/// Unlike Highway's sum of lanes, it has an order that other loops can follow.
template <class R>
HWY_INLINE hn::TFromV<R> sum_by_halves(R x) {
  if constexpr (hn::MaxLanes(hn::DFromV<R>()) == 1) {
    return hn::GetLane(x);
  } else {
    const hn::Half<hn::DFromV<R>> half;
    return sum_by_halves(hn::Add(LowerHalf(half, x), UpperHalf(half, x)));
  }
}

template <class Lane, class R>
HWY_INLINE Register<Lane> widen(R stored) {
  const hn::ScalableTag<Lane> tag;
  if constexpr (std::is_same_v<hn::TFromV<R>, Lane>) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
    __asm__("" : "+v"(stored.raw));  // Otherwise g++ loads it again for every use.
#endif
    return stored;
  } else if constexpr (2 * sizeof(hn::TFromV<R>) == sizeof(Lane)) {
    return hn::PromoteTo(tag, stored);
  } else {
    return hn::PromoteTo(tag, hn::PromoteTo(TagOf<float, Lane>(), stored));
  }
}

/// Cuts a double to 13 bits, the last of them set if any was lost. That is exact in a float, even a
/// subnormal one as small as a bf16, and rounds to a 16-bit type as the double would.
HWY_INLINE Register<double> round_to_odd(Register<double> x) {
  const hn::ScalableTag<std::uint64_t> tag;
  const auto bits = hn::BitCast(tag, x);
  const auto lost = hn::Set(tag, (std::uint64_t{1} << 40) - 1);
  const auto sticky = hn::Add(hn::And(bits, lost), lost);
  return hn::BitCast(hn::ScalableTag<double>(), hn::AndNot(lost, hn::Or(bits, sticky)));
}

HWY_INLINE auto round_to_float(Register<double> x) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(TagOf<float, double>(), static_cast<float>(x.raw));  // Highway's would saturate.
#else
  return hn::DemoteTo(TagOf<float, double>(), x);
#endif
}

/// A uint8_t takes lanes that are 0 or 1, and an int8_t the low byte of each lane's bits.
template <class S, class R, class Lane = hn::TFromV<R>>
HWY_INLINE hn::Vec<TagOf<S, Lane>> narrow(R lanes) {
  const TagOf<S, Lane> tag;
  if constexpr (std::is_same_v<S, Lane>) {
    return lanes;
  } else if constexpr (std::is_same_v<S, std::int8_t>) {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<hn::DFromV<R>>(), lanes);
    return hn::BitCast(tag, hn::TruncateTo(TagOf<std::uint8_t, Lane>(), bits));
  } else if constexpr (sizeof(S) == 1) {
    const auto shifted = hn::Add(lanes, hn::Set(hn::DFromV<R>(), detail::Format<Lane>::kRounder));
    return hn::TruncateTo(tag, hn::BitCast(hn::RebindToUnsigned<hn::DFromV<R>>(), shifted));
  } else if constexpr (std::is_same_v<Lane, float>) {
    return hn::DemoteTo(tag, lanes);
  } else if constexpr (std::is_same_v<S, float>) {
    return round_to_float(lanes);
  } else {
    return hn::DemoteTo(tag, round_to_float(round_to_odd(lanes)));
  }
}

// Only AVX-512 masks an access so that it cannot fault. Elsewhere a partial one is a tree of
// branches, which is too much code to repeat in every kernel.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_SCALAR
#define VECACT_PARTIAL_ACCESS HWY_INLINE
#else
#define VECACT_PARTIAL_ACCESS HWY_NOINLINE
#endif

/// As padding, 1 is no pole and takes no rare branch.
template <class Lane, class S>
VECACT_PARTIAL_ACCESS Register<Lane> load_padded(const S* from, std::size_t count) {
  const hn::ScalableTag<Lane> tag;
  return hn::IfThenElse(hn::FirstN(tag, count),
                        widen<Lane>(hn::LoadN(TagOf<S, Lane>(), from, count)), hn::Set(tag, 1));
}

template <class S, class R>
VECACT_PARTIAL_ACCESS void store_first(R lanes, S* to, std::size_t count) {
  hn::StoreN(narrow<S>(lanes), TagOf<S, hn::TFromV<R>>(), to, count);
}
#undef VECACT_PARTIAL_ACCESS

/// Whether `count` lanes are best served by a whole access.
template <class Lane>
HWY_INLINE bool is_whole(std::size_t count) {
  return HWY_TARGET == HWY_SCALAR || (HWY_TARGET != HWY_AVX3 && count == Lanes<Lane>::kLanes);
}

/// `count` is at least 1, and at most the number of lanes.
template <class Lane, class S>
HWY_INLINE Register<Lane> load_some(const S* from, std::size_t count) {
  if (HWY_LIKELY(is_whole<Lane>(count))) return widen<Lane>(hn::LoadU(TagOf<S, Lane>(), from));
  return load_padded<Lane>(from, count);
}

template <class S, class R, class Lane = hn::TFromV<R>>
HWY_INLINE void store_some(R lanes, S* to, std::size_t count) {
  if (HWY_LIKELY(is_whole<Lane>(count))) return hn::StoreU(narrow<S>(lanes), TagOf<S, Lane>(), to);
  store_first(lanes, to, count);
}

// A word of two bf16 widens to an even and an odd lane in one operation each, with no shuffle. The
// scalar target has no use for these.
using WordTag = hn::ScalableTag<std::uint32_t>;

template <class S>
HWY_INLINE hn::Vec<WordTag> load_words(const S* from) {
  return hn::BitCast(WordTag(), hn::LoadU(hn::ScalableTag<S>(), from));
}

HWY_INLINE Register<float> lower_bf16(hn::Vec<WordTag> words) {
  return hn::BitCast(hn::ScalableTag<float>(), hn::ShiftLeft<16>(words));
}

HWY_INLINE Register<float> upper_bf16(hn::Vec<WordTag> words) {
  return hn::BitCast(hn::ScalableTag<float>(), hn::And(words, hn::Set(WordTag(), 0xffff0000)));
}

#if HWY_TARGET == HWY_AVX3
// One masked shuffle both swaps a word's halves and merges them into the other register.
HWY_INLINE __m512i merge_swapped(__m512i kept, __mmask64 taken, __m512i swapped) {
  const __m512i swap = _mm512_set4_epi32(0x0d0c0f0e, 0x09080b0a, 0x05040706, 0x01000302);
  return _mm512_mask_shuffle_epi8(kept, taken, swapped, swap);
}
inline constexpr __mmask64 kLowerHalves = 0x3333333333333333;
#endif

/// Each word has the upper half of that of `even`, and above it the upper half of that of `odd`.
template <class R>
HWY_INLINE auto upper_halves(R even, R odd) {
  const hn::Repartition<std::uint16_t, hn::DFromV<R>> tag;
#if HWY_TARGET == HWY_AVX3
  return hn::Vec<decltype(tag)>{
      merge_swapped(hn::BitCast(tag, odd).raw, kLowerHalves, hn::BitCast(tag, even).raw)};
#else
  return hn::OddEven(hn::BitCast(tag, odd),
                     hn::BitCast(tag, hn::ShiftRight<16>(hn::BitCast(WordTag(), even))));
#endif
}

/// Narrows both registers at once, in 16-bit lanes. A NaN's lower half must be 0, as it is when the
/// NaN comes from a bf16 or from arithmetic.
template <class R>
HWY_INLINE auto narrow_to_bf16_pairs(R even, R odd) {
  const hn::Repartition<std::uint16_t, hn::DFromV<R>> tag;
  const auto one = hn::Set(tag, 1);
  const auto upper = upper_halves(even, odd);
  // An odd upper half tips a tie over.
#if HWY_TARGET == HWY_AVX3
  const decltype(one) lower = {
      merge_swapped(hn::BitCast(tag, even).raw, ~kLowerHalves, hn::BitCast(tag, odd).raw)};
  return hn::MaskedAddOr(upper, hn::Gt(hn::OrAnd(lower, upper, one), hn::Set(tag, 0x8000)), upper,
                         one);
#else
  const auto lower = hn::OddEven(hn::BitCast(tag, hn::ShiftLeft<16>(hn::BitCast(WordTag(), odd))),
                                 hn::BitCast(tag, even));
  return hn::Add(upper, hn::ShiftRight<15>(hn::SaturatedSub(hn::OrAnd(lower, upper, one), one)));
#endif
}

/// The same if no lane is halfway between two bf16.
template <class R>
HWY_INLINE auto narrow_to_bf16_pairs_without_ties(R even, R odd) {
  const auto half = hn::Set(WordTag(), 0x8000);
  return upper_halves(hn::Add(hn::BitCast(WordTag(), even), half),
                      hn::Add(hn::BitCast(WordTag(), odd), half));
}

/// The same for two registers that follow one another.
template <class R>
HWY_INLINE auto narrow_to_bf16_in_order(R first, R second) {
  const hn::DFromV<R> tag;
  return narrow_to_bf16_pairs(ConcatEven(tag, second, first), ConcatOdd(tag, second, first));
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
