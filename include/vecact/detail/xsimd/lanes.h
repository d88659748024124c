// The vector type of <vecact/detail/math/lanes.h> for an xsimd::batch<float, Arch>.
//
// It is built on the compiler's own vectors. xsimd's releases differ in which operand min and max
// return for a NaN and in where fma really fuses, and the formulas depend on both.
#pragma once

#include <vecact/detail/math/lanes.h>
#include <vecact/detail/math/subnormals.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <xsimd/xsimd.hpp>

namespace vecact::detail::batch {

template <class T, std::size_t kBytes>
struct VectorOf {
  using Type [[gnu::vector_size(kBytes)]] = T;
};

/// Whether the architecture has a fused multiply-add.
template <class Arch>
inline constexpr bool kFuses =
#if defined(__x86_64__)
    std::is_base_of_v<xsimd::avx512f, Arch> || std::is_base_of_v<xsimd::fma3<xsimd::avx2>, Arch> ||
    std::is_base_of_v<xsimd::fma3<xsimd::avx>, Arch> ||
    std::is_base_of_v<xsimd::fma3<xsimd::sse4_2>, Arch>;
#elif defined(__aarch64__)
    sizeof(xsimd::batch<float, Arch>) == 16;
#else
    false;
#endif

template <class Arch>
struct Lanes {
  using Lane = float;
  using Batch = xsimd::batch<float, Arch>;
  static constexpr std::size_t kSize = Batch::size;
  using Floats = typename VectorOf<float, 4 * kSize>::Type;
  using Words = typename VectorOf<std::uint32_t, 4 * kSize>::Type;
  using Integers = typename VectorOf<std::int32_t, 4 * kSize>::Type;
  static constexpr bool kHasExp2 = false;
  static constexpr bool kHasLookup = false;
  static constexpr bool kHasScale = false;

  VECACT_INLINE explicit Lanes(float x) : value(x - Floats{}) {}
  VECACT_INLINE explicit Lanes(const Batch& x) : value(reinterpret_cast<Floats>(x.data)) {}

  static VECACT_INLINE Lanes of(Floats x) {
    Lanes result(0);
    result.value = x;
    return result;
  }

  /// Hides where x came from, so that no flag of the program's can fuse or regroup what made it.
  static VECACT_INLINE Lanes rounded(Floats x) {
#if defined(__x86_64__)
    __asm__("" : "+v"(x));
#elif defined(__aarch64__)
    __asm__("" : "+w"(x));
#else
    __asm__("" : "+m"(x));
#endif
    return of(x);
  }

  static VECACT_INLINE Lanes of_bits(Words bits) { return of(reinterpret_cast<Floats>(bits)); }
  [[nodiscard]] VECACT_INLINE Words bits() const { return reinterpret_cast<Words>(value); }
  [[nodiscard]] VECACT_INLINE Batch batch() const {
    return reinterpret_cast<typename Batch::register_type>(value);
  }

  Floats value;
};

inline constexpr std::uint32_t kSignBit = 0x80000000;
inline constexpr std::uint32_t kThreeQuarters = 0x3f400000;

template <class A>
VECACT_INLINE Lanes<A> operator+(Lanes<A> a, Lanes<A> b) {
  return Lanes<A>::rounded(a.value + b.value);
}

template <class A>
VECACT_INLINE Lanes<A> operator-(Lanes<A> a, Lanes<A> b) {
  return Lanes<A>::rounded(a.value - b.value);
}

template <class A>
VECACT_INLINE Lanes<A> operator*(Lanes<A> a, Lanes<A> b) {
  return Lanes<A>::rounded(a.value * b.value);
}

template <class A>
VECACT_INLINE Lanes<A> operator/(Lanes<A> a, Lanes<A> b) {
  return Lanes<A>::of(a.value / b.value);
}

template <class A>
VECACT_INLINE Lanes<A> operator-(Lanes<A> x) {
  return Lanes<A>::of(-x.value);
}

template <class A>
VECACT_INLINE Lanes<A> mul_add(Lanes<A> a, Lanes<A> b, Lanes<A> c) {
  using V = Lanes<A>;
  if constexpr (!kFuses<A>) {
    // As in the scalar backend: a product of floats is exact in double.
    using Doubles = typename VectorOf<double, 8 * V::kSize>::Type;
    const Doubles sum =
        __builtin_convertvector(a.value, Doubles) * __builtin_convertvector(b.value, Doubles) +
        __builtin_convertvector(c.value, Doubles);
    return V::rounded(__builtin_convertvector(sum, typename V::Floats));
#if defined(__x86_64__)
  } else if constexpr (V::kSize == 16) {
    return V::of(_mm512_fmadd_ps(a.value, b.value, c.value));
  } else if constexpr (V::kSize == 8) {
    return V::of(_mm256_fmadd_ps(a.value, b.value, c.value));
  } else {
    return V::of(_mm_fmadd_ps(a.value, b.value, c.value));
#elif defined(__aarch64__)
  } else {
    return V::of(vfmaq_f32(c.value, a.value, b.value));
#endif
  }
}

template <class A>
VECACT_INLINE Lanes<A> exact_mul_add(Lanes<A> a, Lanes<A> b, Lanes<A> c) {
  if constexpr (kFuses<A>) return mul_add(a, b, c);
  for (std::size_t i = 0; i < a.kSize; ++i)
    c.value[i] = std::fma(a.value[i], b.value[i], c.value[i]);
  return c;
}

template <class A>
VECACT_INLINE Lanes<A> mul_sub(Lanes<A> a, Lanes<A> b, Lanes<A> c) {
  return mul_add(a, b, -c);
}

template <class A>
VECACT_INLINE Lanes<A> neg_mul_add(Lanes<A> a, Lanes<A> b, Lanes<A> c) {
  return mul_add(-a, b, c);
}

template <class A>
VECACT_INLINE Lanes<A> neg_mul_sub(Lanes<A> a, Lanes<A> b, Lanes<A> c) {
  return mul_add(-a, b, -c);
}

template <class A>
VECACT_INLINE Lanes<A> select_equal(Lanes<A> a, Lanes<A> b, Lanes<A> x, Lanes<A> y) {
  return Lanes<A>::of(a.value == b.value ? x.value : y.value);
}

template <class A>
VECACT_INLINE Lanes<A> select_less(Lanes<A> a, Lanes<A> b, Lanes<A> x, Lanes<A> y) {
  return Lanes<A>::of(a.value < b.value ? x.value : y.value);
}

template <class A>
VECACT_INLINE Lanes<A> select_nan(Lanes<A> a, Lanes<A> x, Lanes<A> y) {
  return Lanes<A>::of(a.value != a.value ? x.value : y.value);  // NOLINT(misc-redundant-expression)
}

/// a where it is less than b, or greater, and b elsewhere. x86 has one instruction for each.
template <bool kIsLess, class A>
VECACT_INLINE Lanes<A> extreme_or_second(Lanes<A> a, Lanes<A> b) {
  using V = Lanes<A>;
#if defined(__x86_64__)
  if constexpr (V::kSize == 16) {
    // With a mask, since g++ 12 warns about the undefined vector in its own unmasked intrinsics.
    return V::of(kIsLess ? _mm512_maskz_min_ps(0xffff, a.value, b.value)
                         : _mm512_maskz_max_ps(0xffff, a.value, b.value));
  } else if constexpr (V::kSize == 8) {
    return V::of(kIsLess ? _mm256_min_ps(a.value, b.value) : _mm256_max_ps(a.value, b.value));
  } else {
    return V::of(kIsLess ? _mm_min_ps(a.value, b.value) : _mm_max_ps(a.value, b.value));
  }
#else
  return V(kIsLess ? select_less(a, b, a, b) : select_less(b, a, a, b));
#endif
}

template <class A>
VECACT_INLINE Lanes<A> at_most(Lanes<A> x, Lanes<A> bound) {
  return extreme_or_second<true>(bound, x);
}

template <class A>
VECACT_INLINE Lanes<A> at_least(Lanes<A> x, Lanes<A> bound) {
  return extreme_or_second<false>(bound, x);
}

template <class A>
VECACT_INLINE Lanes<A> min_of(Lanes<A> x, Lanes<A> bound) {
  return Lanes<A>::of_bits(at_most(x, bound).bits() | (bound.bits() & kSignBit));
}

template <class A>
VECACT_INLINE Lanes<A> max_of(Lanes<A> x, Lanes<A> bound) {
  return Lanes<A>::of_bits(at_least(x, bound).bits() & (bound.bits() | ~kSignBit));
}

template <class A>
VECACT_INLINE Lanes<A> min_number(Lanes<A> x, Lanes<A> bound) {
  return extreme_or_second<true>(x, bound);
}

template <class A>
VECACT_INLINE Lanes<A> abs(Lanes<A> x) {
  return Lanes<A>::of_bits(x.bits() & ~kSignBit);
}

template <class A>
VECACT_INLINE Lanes<A> clamped_abs(Lanes<A> x, Lanes<A> bound) {
  return min_number(abs(x), bound);
}

template <class A>
VECACT_INLINE Lanes<A> with_sign_of(Lanes<A> magnitude, Lanes<A> x) {
  return Lanes<A>::of_bits(magnitude.bits() | (x.bits() & kSignBit));
}

template <class A>
VECACT_INLINE Lanes<A> divide(Lanes<A> n, Lanes<A> d) {
  return n / d;
}

template <class A>
VECACT_INLINE Lanes<A> quick_divide(Lanes<A> n, Lanes<A> d) {
  return n / d;
}

template <class A>
VECACT_INLINE Lanes<A> reciprocal(Lanes<A> x) {
  return Lanes<A>(1) / x;
}

template <class A>
VECACT_INLINE Lanes<A> shift_into_exponent(Lanes<A> x) {
  return Lanes<A>::of_bits(x.bits() << Format<float>::kFractionBits);
}

template <class A>
VECACT_INLINE bool all_less(Lanes<A> x, Lanes<A> bound) {
  return xsimd::all(x.batch() < bound.batch());
}

template <class A>
VECACT_INLINE bool all_positive_normal(Lanes<A> x) {
  using Batch = typename Lanes<A>::Batch;
  return xsimd::all((x.batch() >= Batch(Format<float>::kSmallestNormal)) &
                    (x.batch() <= Batch(Format<float>::kLargest)));
}

template <int kBinades, class A>
VECACT_INLINE bool all_within(Lanes<A> x, Lanes<A> end) {
  const auto start = Lanes<A>::of_bits(end.bits() - (kBinades << Format<float>::kFractionBits));
  return xsimd::all((abs(x).batch() >= start.batch()) & (abs(x).batch() < end.batch()));
}

/// As in the library: less `least`, a smaller number's bits wrap round to the largest.
template <class A>
VECACT_INLINE Lanes<A> tail_distance(Lanes<A> x, Lanes<A> bound) {
  const auto least = least_input<Lanes<A>>(2).bits();
  const auto size = abs(x).bits() - least;
  const auto most = bound.bits() - least;
  return Lanes<A>::of_bits((size < most ? size : most) + least);
}

// Less the bits of 0.75, a number has its exponent, with no bias, above the fraction.
template <class A>
VECACT_INLINE Lanes<A> exponent_near(Lanes<A> x) {
  using V = Lanes<A>;
  const auto past = reinterpret_cast<typename V::Integers>(x.bits() - kThreeQuarters);
  return V::of(__builtin_convertvector(past >> Format<float>::kFractionBits, typename V::Floats));
}

template <class A>
VECACT_INLINE Lanes<A> fraction_near(Lanes<A> x) {
  constexpr std::uint32_t kField = (1U << Format<float>::kFractionBits) - 1;
  return Lanes<A>::of_bits(((x.bits() - kThreeQuarters) & kField) + kThreeQuarters);
}

}  // namespace vecact::detail::batch
