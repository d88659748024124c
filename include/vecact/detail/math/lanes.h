// What the primitives and formulas in this directory ask of a vector type, and the few helpers
// that they all share. Nothing in vecact::detail is a stable interface.
//
// A vector type V holds one or more lanes of V::Lane, float or double. V(c) broadcasts a lane.
// These functions are found through V's namespace. None is ever contracted with another.
//
//   + - * /  -x  abs(x)
//   mul_add(a, b, c)         a * b + c
//   mul_sub(a, b, c)         a * b - c
//   neg_mul_add(a, b, c)     c - a * b
//   neg_mul_sub(a, b, c)     -a * b - c
//   min_of(x, bound)         min(x, bound) with -0 below +0, and NaN where x is NaN
//   max_of(x, bound)         max(x, bound), likewise
//   at_most(x, bound)        a cheaper min_of, which may keep a zero x where the bound is -0
//   at_least(x, bound)       a cheaper max_of, which may keep a zero x where the bound is +0
//   min_number(x, bound)     min(x, bound), and bound where x is NaN
//   clamped_abs(x, bound)    min(|x|, bound), and either of them where x is NaN
//   select_less(a, b, x, y)  x where a < b, and y elsewhere
//   select_equal(a, b, x, y) x where a == b, and y elsewhere
//   select_nan(a, x, y)      x where a is NaN, and y elsewhere
//   with_sign_of(a, x)       a, whose sign bit is clear or that of x, with that of x
//   divide(n, d)             n / d within 0.51 ULP, for finite n and d in [2^-26, inf]; 0 will do
//                            if d > 2^126
//   reciprocal(x)            1 / x within 1 ULP, for x in [1, inf]; a subnormal result may be 0
//   shift_into_exponent(x)   x's bits, moved left by the width of the fraction field
//   all_less(x, bound)       a bool; false will always do, and only costs time
//   all_positive_normal(x)   likewise
//   all_within<k>(x, end)    likewise, for end / 2^k <= |x| < end; k is a power of two, and
//                            `end` the same in every lane
//   exponent_near(x)         k, where x = 2^k * m with m in [0.75, 1.5), for a positive normal x
//   fraction_near(x)         m; for any other x, some number in that range
//
// Three flags say what else the hardware does in one instruction.
//
//   V::kHasExp2
//     native_exp2(x)         2^x within 2^-22, and 0 below the normal range
//     native_log2(x)         log2(x) within 2^-22 * max(1, |log2(x)|), for any x
//     native_sine_squared(x) sin^2(x) within 2^-18 * |x|, and in [0, 1] for any x
//   V::kHasLookup
//     lookup(table, x)       the one of 32 floats that the low 5 bits of x select
//     eighth_of_binade(x)    x's bits, less all but the first 3 of the fraction field
//   V::kHasScale
//     above_floor(x)         x - floor(x) rounded down, and 0 where x is infinite
//     scale_or_zero(x, n)    x * 2^floor(n), and 0 where n <= 7/8 - bias
//     scale_up(x, n)         x * 2^floor(n), rounded toward +inf
//     mul_add_up(a, b, c)    a * b + c, rounded toward +inf
//     exponent_near and fraction_near take any x, as split_number describes.
//
// A zero result has the sign of the true one. A sum is -0 only if both terms are, so x + -0 and
// x - +0 are the forms that keep either zero in x.
#pragma once

#include <vecact/types.h>

#include <array>
#include <cstddef>
#include <limits>

#if defined(__CUDACC__)
#define VECACT_INLINE __device__ __forceinline__
#else
#define VECACT_INLINE inline __attribute__((always_inline))
#endif
#define VECACT_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)

namespace vecact::detail {

// A program's own variable called `divide` or `lookup` would otherwise stop the search for these.
void mul_add(), mul_sub(), neg_mul_add(), neg_mul_sub(), min_of(), max_of(), at_most(), at_least(),
    min_number(), clamped_abs(), select_less(), select_equal(), select_nan(), with_sign_of(),
    divide(), reciprocal(), shift_into_exponent(), all_less(), all_positive_normal(),
    exponent_near(), fraction_near(), lookup(), eighth_of_binade(), above_floor(), scale_up(),
    scale_or_zero(), mul_add_up();
template <int>
void all_within();

/// The bound that a formula must meet. All but `precise` compute in float lanes.
///
/// `coarse` has a relative error of 2^-17.6, tails included, and serves as a step of other
/// formulas. With no scalars, `f16` and `bf16` give a float that rounds as the true result would.
enum class Tier { precise, fast, coarse, f16, bf16 };

template <Tier kTier>
inline constexpr bool kIs16Bit = kTier == Tier::f16 || kTier == Tier::bf16;

/// For a result that is not the last before the rounding to 16 bits.
template <Tier kTier>
inline constexpr Tier kUnrounded = kIs16Bit<kTier> ? Tier::coarse : kTier;

/// Vector types of one kind give the same bits, so they can share the constants that round well.
enum class Hardware { plain, avx512, gpu };

template <class V>
inline constexpr Hardware kHardwareOf = V::kHasExp2    ? Hardware::gpu
                                        : V::kHasScale ? Hardware::avx512
                                                       : Hardware::plain;

template <Accuracy kAccuracy>
inline constexpr Tier kTierOf = kAccuracy == Accuracy::fast ? Tier::fast : Tier::precise;

/// Constants, since device code cannot call numeric_limits.
template <class Lane>
struct Limits {
  static constexpr Lane kSmallestNormal = std::numeric_limits<Lane>::min();
  static constexpr Lane kEpsilon = std::numeric_limits<Lane>::epsilon();
  static constexpr Lane kLargest = std::numeric_limits<Lane>::max();
  static constexpr Lane kInfinity = std::numeric_limits<Lane>::infinity();
  static constexpr Lane kNan = std::numeric_limits<Lane>::quiet_NaN();
};

template <class Lane>
struct Format;

template <>
struct Format<float> : Limits<float> {
  static constexpr int kBias = 127;
  static constexpr int kFractionBits = 23;
  // Added to a number below 2^22, this rounds it to an integer and leaves that in the low bits.
  static constexpr float kRounder = 0x1.8p23f;
  static constexpr float kRootOfSmallestNormal = 0x1p-63f;
};

template <>
struct Format<double> : Limits<double> {
  static constexpr int kBias = 1023;
  static constexpr int kFractionBits = 52;
  static constexpr double kRounder = 0x1.8p52;
  static constexpr double kRootOfSmallestNormal = 0x1p-511;
};

/// mul_add where its single rounding is the result. A type that emulates mul_add with two
/// roundings overloads this.
template <class V>
VECACT_INLINE V exact_mul_add(V a, V b, V c) {
  return mul_add(a, b, c);
}

/// n * reciprocal(d). A type whose reciprocal is a division overloads this.
template <class V>
VECACT_INLINE V quick_divide(V n, V d) {
  return n * reciprocal(d);
}

/// `divide` where d and 1 / d are normal, and the remainder is normal or 0. An overload may be 0.57
/// ULP off.
template <class V>
VECACT_INLINE V plain_divide(V n, V d) {
  return divide(n, d);
}

/// a * b, and +0 where either is a zero.
template <class V>
VECACT_INLINE V mul_to_plus_zero(V a, V b) {
  return mul_add(a, b, V(0));
}

/// A polynomial, from its constant term up.
template <class V, class... Higher>
VECACT_INLINE V horner([[maybe_unused]] V x, typename V::Lane constant, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return V(constant);
  } else {
    return mul_add(horner(x, higher...), x, V(constant));
  }
}

/// The polynomial in x that `piece` selects from rows of 32 coefficients, the constant terms first.
template <std::size_t kTerm = 0, class Rows, class V>
VECACT_INLINE V piecewise_horner(const Rows& rows, V piece, V x) {
  const V coefficient = lookup(rows[kTerm], piece);
  if constexpr (kTerm + 1 == std::tuple_size_v<Rows>) {
    return coefficient;
  } else {
    return mul_add(piecewise_horner<kTerm + 1>(rows, piece, x), x, coefficient);
  }
}

/// z = z * z + k for each k in turn. A step costs what one of Horner's does, and doubles the
/// degree.
template <class V, class... Constants>
VECACT_INLINE V square_and_add(V z, Constants... constants) {
  ((z = mul_add(z, z, V(constants))), ...);
  return z;
}

}  // namespace vecact::detail
