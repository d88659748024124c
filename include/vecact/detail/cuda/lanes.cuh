// The vector type of <vecact/detail/math/lanes.h> for a CUDA thread: one lane.
//
// Arithmetic goes through the _rn intrinsics, which the compiler never contracts or approximates.
#pragma once

#include <vecact/detail/math/lanes.h>

#include <cfloat>

namespace vecact::detail::gpu {

template <class T>
struct Lanes {
  using Lane = T;
  static constexpr bool kHasExp2 = true;
  static constexpr bool kHasLookup = false;
  static constexpr bool kHasScale = false;

  VECACT_INLINE explicit Lanes(T x) : value(x) {}

  T value;
};

using F32 = Lanes<float>;
using F64 = Lanes<double>;

VECACT_INLINE F32 operator+(F32 a, F32 b) { return F32(__fadd_rn(a.value, b.value)); }
VECACT_INLINE F32 operator-(F32 a, F32 b) { return F32(__fsub_rn(a.value, b.value)); }
VECACT_INLINE F32 operator*(F32 a, F32 b) { return F32(__fmul_rn(a.value, b.value)); }
VECACT_INLINE F32 operator/(F32 a, F32 b) { return F32(__fdiv_rn(a.value, b.value)); }
VECACT_INLINE F32 mul_add(F32 a, F32 b, F32 c) { return F32(__fmaf_rn(a.value, b.value, c.value)); }

VECACT_INLINE F64 operator+(F64 a, F64 b) { return F64(__dadd_rn(a.value, b.value)); }
VECACT_INLINE F64 operator-(F64 a, F64 b) { return F64(__dsub_rn(a.value, b.value)); }
VECACT_INLINE F64 operator*(F64 a, F64 b) { return F64(__dmul_rn(a.value, b.value)); }
VECACT_INLINE F64 operator/(F64 a, F64 b) { return F64(__ddiv_rn(a.value, b.value)); }
VECACT_INLINE F64 mul_add(F64 a, F64 b, F64 c) { return F64(__fma_rn(a.value, b.value, c.value)); }

template <class T>
VECACT_INLINE Lanes<T> operator-(Lanes<T> x) {
  return Lanes<T>(-x.value);
}

template <class T>
VECACT_INLINE Lanes<T> mul_sub(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return mul_add(a, b, -c);
}

template <class T>
VECACT_INLINE Lanes<T> neg_mul_add(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return mul_add(-a, b, c);
}

template <class T>
VECACT_INLINE Lanes<T> neg_mul_sub(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return mul_add(-a, b, -c);
}

template <class T>
VECACT_INLINE Lanes<T> abs(Lanes<T> x) {
  return Lanes<T>(::fabs(x.value));
}

template <class T>
VECACT_INLINE Lanes<T> min_number(Lanes<T> x, Lanes<T> bound) {
  return Lanes<T>(::fmin(x.value, bound.value));
}

template <class T>
VECACT_INLINE Lanes<T> clamped_abs(Lanes<T> x, Lanes<T> bound) {
  return min_number(abs(x), bound);
}

template <class T>
VECACT_INLINE Lanes<T> select_less(Lanes<T> a, Lanes<T> b, Lanes<T> x, Lanes<T> y) {
  return Lanes<T>(a.value < b.value ? x.value : y.value);
}

template <class T>
VECACT_INLINE Lanes<T> select_equal(Lanes<T> a, Lanes<T> b, Lanes<T> x, Lanes<T> y) {
  return Lanes<T>(a.value == b.value ? x.value : y.value);
}

template <class T>
VECACT_INLINE Lanes<T> select_nan(Lanes<T> a, Lanes<T> x, Lanes<T> y) {
  return Lanes<T>(::isnan(a.value) ? x.value : y.value);
}

template <class T>
VECACT_INLINE Lanes<T> with_sign_of(Lanes<T> magnitude, Lanes<T> x) {
  return Lanes<T>(::copysign(magnitude.value, x.value));
}

template <class T>
VECACT_INLINE Lanes<T> at_most(Lanes<T> x, Lanes<T> bound) {
  return bound.value < x.value ? bound : x;
}

template <class T>
VECACT_INLINE Lanes<T> at_least(Lanes<T> x, Lanes<T> bound) {
  return bound.value > x.value ? bound : x;
}

// A GPU's min and max put -0 below +0.
template <class T>
VECACT_INLINE Lanes<T> min_of(Lanes<T> x, Lanes<T> bound) {
  return select_nan(x, x, min_number(x, bound));
}

template <class T>
VECACT_INLINE Lanes<T> max_of(Lanes<T> x, Lanes<T> bound) {
  return select_nan(x, x, Lanes<T>(::fmax(x.value, bound.value)));
}

/// max_of, and NaN where either is.
template <class T>
VECACT_INLINE Lanes<T> larger_or_nan(Lanes<T> a, Lanes<T> b) {
  return select_nan(b, b, max_of(a, b));
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800  // Has a min and a max that keep NaN.
VECACT_INLINE F32 at_most(F32 x, F32 bound) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(x.value) : "f"(bound.value));
  return x;
}

VECACT_INLINE F32 at_least(F32 x, F32 bound) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(x.value) : "f"(bound.value));
  return x;
}

VECACT_INLINE F32 min_of(F32 x, F32 bound) { return at_most(x, bound); }
VECACT_INLINE F32 max_of(F32 x, F32 bound) { return at_least(x, bound); }
VECACT_INLINE F32 larger_or_nan(F32 a, F32 b) { return at_least(a, b); }
#endif

VECACT_INLINE F32 reciprocal(F32 x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x.value));
  return x;
}

// An IEEE division branches on its operands' range, which keeps a thread's lanes from overlapping.
VECACT_INLINE F32 divide(F32 numerator, F32 denominator) {
  const F32 inverse = reciprocal(denominator);
  const F32 estimate = numerator * inverse;
  // The excess for an infinite denominator is NaN. Any number will do, since `inverse` is 0.
  const F32 excess = min_number(mul_sub(estimate, denominator, numerator), F32(FLT_MAX));
  return neg_mul_add(excess, inverse, estimate);
}

VECACT_INLINE F64 divide(F64 numerator, F64 denominator) { return numerator / denominator; }

VECACT_INLINE F32 native_exp2(F32 x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x.value));
  return x;
}

VECACT_INLINE F32 native_log2(F32 x) {
  asm("lg2.approx.f32 %0, %0;" : "+f"(x.value));
  return x;
}

VECACT_INLINE F32 native_sine_squared(F32 x) {
  asm("sin.approx.ftz.f32 %0, %0; mul.rn.sat.f32 %0, %0, %0;" : "+f"(x.value));
  return x;
}

// A branch would keep a thread's elements from overlapping.
template <class T>
VECACT_INLINE bool all_less(Lanes<T> /*x*/, Lanes<T> /*bound*/) {
  return false;
}

template <class T>
VECACT_INLINE bool all_positive_normal(Lanes<T> /*x*/) {
  return false;
}

template <int kBinades, class T>
VECACT_INLINE bool all_within(Lanes<T> /*x*/, Lanes<T> /*end*/) {
  return false;
}

VECACT_INLINE F32 shift_into_exponent(F32 x) {
  return F32(__uint_as_float(__float_as_uint(x.value) << Format<float>::kFractionBits));
}

VECACT_INLINE F64 shift_into_exponent(F64 x) {
  const auto low = static_cast<unsigned>(__double2loint(x.value));
  return F64(__hiloint2double(static_cast<int>(low << (Format<double>::kFractionBits - 32)), 0));
}

// Less the bits of 0.75, a number's upper word has its exponent, with no bias, above the fraction.
inline constexpr int kThreeQuartersF32 = 0x3f400000;
inline constexpr int kThreeQuartersF64 = 0x3fe80000;

VECACT_INLINE int past(int word, int base) {
  return static_cast<int>(static_cast<unsigned>(word) - static_cast<unsigned>(base));
}

VECACT_INLINE F32 exponent_near(F32 x) {
  return F32(static_cast<float>(past(__float_as_int(x.value), kThreeQuartersF32) >> 23));
}

VECACT_INLINE F32 fraction_near(F32 x) {
  const int field = past(__float_as_int(x.value), kThreeQuartersF32) & 0x7fffff;
  return F32(__int_as_float(field + kThreeQuartersF32));
}

VECACT_INLINE F64 exponent_near(F64 x) {
  return F64(past(__double2hiint(x.value), kThreeQuartersF64) >> 20);
}

VECACT_INLINE F64 fraction_near(F64 x) {
  const int field = past(__double2hiint(x.value), kThreeQuartersF64) & 0xfffff;
  return F64(__hiloint2double(field + kThreeQuartersF64, __double2loint(x.value)));
}

}  // namespace vecact::detail::gpu
