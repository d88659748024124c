// Snake with its constants folded into the parameters, which a channel does once for many elements.
//
// frequency = a / pi and gain = 4 g save four of fifteen operations. A channel with an extreme
// parameter takes detail::Snake. The choice depends on a and g alone, so every layout gives the
// same bits.
#pragma once

#include "cpu/simd/lanes.h"

#include <cstddef>
#include <cstdint>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

inline constexpr float kLoudestUsual = 0x1p10F;

template <class V>
struct Folded {
  using Table = detail::SnakeTable<typename V::Lane, Tier::precise>;

  HWY_INLINE Folded(const V& a, const V& g) : frequency(a * V(Table::kInversePi)), gain(g * V(4)) {}

  /// Which lanes of one part were folded without loss, leave an x under 2^-63 as it is, and give a
  /// usual x a phase that can be rounded.
  [[nodiscard]] HWY_INLINE auto is_sound(std::size_t k) const {
    const auto smallest = hn::Set(typename V::Tag(), std::numeric_limits<typename V::Lane>::min());
    const auto highest = hn::Set(typename V::Tag(), 0x1p22 / kLoudestUsual);
    const auto largest = hn::Set(typename V::Tag(), 0x1p36);
    const auto size = hn::Abs(frequency.part[k]);
    return hn::And(hn::Ge(size, smallest),
                   hn::And(hn::Le(size, highest), hn::Le(hn::Abs(gain.part[k]), largest)));
  }

  [[nodiscard]] HWY_INLINE bool is_all_sound() const {
    auto all = is_sound(0);
    for (std::size_t k = 1; k < V::kLanes / V::kPartLanes; ++k) all = hn::And(all, is_sound(k));
    return hn::AllTrue(typename V::Tag(), all);
  }

  V frequency;
  V gain;
};

#if HWY_TARGET == HWY_AVX3
// vreduce subtracts the nearest integer in one operation, and takes an infinity to 0. A sound
// frequency is neither 0 nor NaN, so the product is NaN only if x is.
//
// An x whose square is subnormal, under 2^-63 in f32, has 0 in the top two bits of its exponent. It
// stays out of both multiplications, where it would take Intel 60 ns.
#define VECACT_SNAKE_OPERATIONS(Lane, suffix, bits)                                                \
  HWY_INLINE auto is_audible(hn::Vec512<Lane> x) {                                                 \
    const __m512i top_of_exponent = _mm512_set1_epi##bits(std::int##bits##_t{3} << ((bits)-3));    \
    return _mm512_test_epi##bits##_mask(_mm512_cast##suffix##_si512(x.raw), top_of_exponent);      \
  }                                                                                                \
  HWY_INLINE hn::Vec512<Lane> reduce(hn::Vec512<Lane> x, hn::Vec512<Lane> frequency) {             \
    return {_mm512_reduce_##suffix(_mm512_maskz_mul_##suffix(is_audible(x), x.raw, frequency.raw), \
                                   _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};                \
  }                                                                                                \
  HWY_INLINE hn::Vec512<Lane> add_product(hn::Vec512<Lane> x, hn::Vec512<Lane> a,                  \
                                          hn::Vec512<Lane> b) {                                    \
    return {_mm512_mask3_fmadd_##suffix(a.raw, b.raw, x.raw, is_audible(x))};                      \
  }
VECACT_SNAKE_OPERATIONS(float, ps, 32)
VECACT_SNAKE_OPERATIONS(double, pd, 64)
#undef VECACT_SNAKE_OPERATIONS
VECACT_EACH_PART(phase_if_audible, reduce)
VECACT_EACH_PART(add_product_if_audible, add_product)
#endif

/// Takes parameters that are folded already, and sound.
template <Tier kTier>
struct FoldedSnake {
  template <class V>
  HWY_INLINE V operator()(const V& x, const V& frequency, const V& gain) const {
    using F = detail::Format<typename V::Lane>;
    const V least(F::kSmallestNormal);
#if HWY_TARGET == HWY_AVX3
    const V phase = phase_if_audible(x, frequency);
    return add_product_if_audible(x, gain, of_square(mul_add(phase, phase, least)));
#else
    if (HWY_LIKELY(all_within<64>(x, V(kLoudestUsual)))) {
      const V phase = detail::unguarded_phase(x, frequency);
      return mul_add(gain, of_square(mul_add(phase, phase, least)), x);
    }
    // Silence adds 0 to x, and a huge x has any sin^2 in [0, 1].
    const V audible = select_less(abs(x), V(F::kRootOfSmallestNormal), V(0), x);
    const V phase = detail::unguarded_phase(audible, frequency);
    const V u = min_number(mul_add(phase, phase, least), V(0.25));
    return select_equal(audible, V(0), x, mul_add(gain, of_square(u), audible));
#endif
  }

 private:
  template <class V>
  static HWY_INLINE V of_square(const V& u) {
    return detail::quarter_sine_squared<kTier>(u, V(0));
  }
};

/// Takes any parameters, as the caller gave them.
template <Tier kTier>
struct GeneralSnake {
  template <class V>
  HWY_INLINE V operator()(const V& x, const V& a, const V& g) const {
    const Folded<V> folded(a, g);
    V y = FoldedSnake<kTier>()(x, folded.frequency, folded.gain);
    if (HWY_UNLIKELY(!folded.is_all_sound())) {
      const V unfolded = detail::Snake<kTier>()(x, a, g);
      for (std::size_t k = 0; k < V::kLanes / V::kPartLanes; ++k) {
        y.part[k] = hn::IfThenElse(folded.is_sound(k), y.part[k], unfolded.part[k]);
      }
    }
    return y;
  }

  template <class V>
  HWY_INLINE V operator()(const V& x, const V& alpha) const {
    return (*this)(x, alpha, detail::snake_gain(alpha));
  }
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
