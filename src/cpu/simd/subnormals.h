// The overloads of <vecact/detail/math/subnormals.h> for Lanes.
#pragma once

#include "cpu/simd/lanes.h"

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {
namespace single {

/// Less `least`, a smaller number's bits wrap round to the largest, so one min serves both ends.
template <class R>
HWY_INLINE R tail_distance(R x, R bound) {
  using V = Lanes<hn::TFromV<R>>;
  const hn::RebindToUnsigned<typename V::Tag> tag;
  const auto least = hn::BitCast(tag, detail::least_input<V>(2).part[0]);
  const auto size = hn::Sub(hn::BitCast(tag, hn::Abs(x)), least);
  const auto most = hn::Sub(hn::BitCast(tag, bound), least);
  return hn::BitCast(typename V::Tag(), hn::Add(hn::Min(size, most), least));
}

#if HWY_TARGET == HWY_AVX3
/// This one gives 0, which gelu_in_pieces needs.
HWY_INLINE hn::Vec512<float> tail_distance(hn::Vec512<float> x, hn::Vec512<float> bound) {
  const __m512i above_least = _mm512_set1_epi32(0x7f000000);
  return clamped_abs_or_zero({_mm512_test_epi32_mask(_mm512_castps_si512(x.raw), above_least)}, x,
                             bound);
}
#endif

/// Whether a lane is below `least` in size, and no zero.
template <class R>
HWY_INLINE bool has_tiny(R x, hn::TFromV<R> least) {
  const hn::DFromV<R> tag;
  const auto size = hn::Abs(x);
  return !hn::AllFalse(tag,
                       hn::And(hn::Lt(hn::Zero(tag), size), hn::Lt(size, hn::Set(tag, least))));
}

}  // namespace single

template <class T, std::size_t kParts>
HWY_INLINE Lanes<T, kParts> tail_distance(Lanes<T, kParts> x, Lanes<T, kParts> bound) {
  for (std::size_t k = 0; k < kParts; ++k) {
    x.part[k] = single::tail_distance(x.part[k], bound.part[k]);
  }
  return x;
}

template <class T, std::size_t kParts>
HWY_INLINE Lanes<T, kParts> flushed(Lanes<T, kParts> x, Lanes<T, kParts> least) {
  for (std::size_t k = 0; k < kParts; ++k) {
    const auto size = hn::Abs(x.part[k]);
    x.part[k] = hn::Xor(x.part[k], hn::IfThenElseZero(hn::Lt(size, least.part[k]), size));
  }
  return x;
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// A product of floats is exact and normal in double. Both ways give the same bits, so the first
/// register may choose for all.
template <std::size_t kParts>
HWY_INLINE Lanes<float, kParts> gentle_product(Lanes<float, kParts> a, Lanes<float, kParts> b,
                                               Lanes<float, kParts> source_of_a,
                                               Lanes<float, kParts> source_of_b) {
  Lanes<float, 2> sources;
  sources.part[0] = source_of_a.part[0];
  sources.part[1] = source_of_b.part[0];
  if (HWY_LIKELY(all_within<64>(sources, Lanes<float, 2>(detail::kLargestUsual))) ||
      !(single::has_tiny(a.part[0], 0x1p-60F) || single::has_tiny(b.part[0], 0x1p-60F))) {
    return a * b;
  }
  const hn::ScalableTag<double> wide;
  const hn::Half<hn::ScalableTag<float>> half;
  for (std::size_t k = 0; k < kParts; ++k) {
    const auto lower = hn::Mul(PromoteLowerTo(wide, a.part[k]), PromoteLowerTo(wide, b.part[k]));
    const auto upper = hn::Mul(PromoteUpperTo(wide, a.part[k]), PromoteUpperTo(wide, b.part[k]));
    a.part[k] = Combine(hn::ScalableTag<float>(), DemoteTo(half, upper), DemoteTo(half, lower));
  }
  return a;
}
#endif

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
