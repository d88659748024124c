// A slot's elements while the stages of a fused call work on them, and the stages' arithmetic.
// Every kernel of fused calls goes through this, so they all give the same bits.
#pragma once

#include <cuda_fp8.h>
#include <vecact/detail/math/formulas.h>
#include <vecact/detail/math/norm.h>

#include <cstdint>
#include <utility>

#include "cuda/target.cuh"

namespace vecact::cuda {

template <class Lane, int kSize>
struct Values {
  using V = Lanes<Lane>;

  /// One value serves all elements.
  VECACT_INLINE V operator[](int i) const { return V(lane[i % kSize]); }

  /// Has value(i) for each element i.
  template <class Value>
  static VECACT_INLINE Values of(const Value& value) {
    Values values;
#pragma unroll
    for (int i = 0; i < kSize; ++i) values.lane[i] = value(i).value;
    return values;
  }

  static VECACT_INLINE Values filled(Lane value) {
    return of([=](int) { return V(value); });
  }

  template <class T>
  static VECACT_INLINE Values widened(const Pack<T, kSize>& pack) {
    return of([&](int i) { return pack[i]; });
  }

  template <class T>
  VECACT_INLINE Pack<T, kSize> narrowed() const {
    return Pack<T, kSize>::of([&](int i) { return (*this)[i]; });
  }

  /// The nearest numbers of type T.
  template <class T>
  VECACT_INLINE Values rounded() const {
    return widened(narrowed<T>());
  }

  VECACT_INLINE Values operator+(const Values& other) const {
    return of([&](int i) { return (*this)[i] + other[i]; });
  }

  Lane lane[kSize];
};

template <class Lane, class V = Lanes<Lane>>
VECACT_INLINE V normalised(V h, const detail::Standardiser<Lane>& standard, V weight, V shift) {
  const V d = mul_sub(h, V(standard.scale), V(standard.pivot));
  return mul_add(mul_add(d, V(standard.gain), V(standard.offset)), weight, shift);
}

/// An op of the list, chosen at run time.
template <class Lane>
struct Activation {
  explicit Activation(const FusedArgs& args)
      : op(args.activation),
        scalars{static_cast<Lane>(args.scalars[0]), static_cast<Lane>(args.scalars[1]),
                static_cast<Lane>(args.scalars[2])} {}

  /// An op of one input has no use for `gate`.
  template <Tier kTier, class Slice>
  VECACT_INLINE Slice apply(const Slice& gate, const Slice& n) const {
    switch (op) {
#define VECACT_APPLY_TO(Formula, scalars, id, ...)  \
  case id:                                          \
    return apply_to<detail::Formula<kTier>, Slice>( \
        std::make_index_sequence<VECACT_SCALAR_COUNT(scalars)>(), __VA_ARGS__);
#define VECACT_UNARY_OP(name, Formula, scalars, id, ...) VECACT_APPLY_TO(Formula, scalars, id, n)
#define VECACT_GATED_OP(name, Formula, scalars, id, ...) \
  VECACT_APPLY_TO(Formula, scalars, id, gate, n)
#include <vecact/op_list.h>
#undef VECACT_APPLY_TO
    }
    return n;
  }

  template <class Formula, class Slice, std::size_t... kScalar, class... Inputs>
  VECACT_INLINE Slice apply_to(std::index_sequence<kScalar...> /*scalars*/,
                               const Inputs&... inputs) const {
    return Slice::of(
        [&](int i) { return Formula()(inputs[i]..., Lanes<Lane>(scalars[kScalar])...); });
  }

  vecact_op op;
  Lane scalars[3];
};

/// max|x|, and NaN if there is one.
template <class Lane>
struct LargestSize {
  VECACT_INLINE void add(const LargestSize& other) {
    value = larger_or_nan(Lanes<Lane>(value), Lanes<Lane>(other.value)).value;
  }

  /// Of the first `count` elements.
  template <int kSize>
  VECACT_INLINE void add(const Values<Lane, kSize>& values, int count = kSize) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) add({i < count ? ::fabs(values.lane[i]) : 0});
  }

  Lane value = 0;
};

/// The bytes of y * inverse, in fp8 or in int8. Both conversions saturate, and int8's takes NaN to
/// 0.
template <vecact_type kCodes, class Lane, int kSize>
VECACT_INLINE Pack<std::uint8_t, kSize> encode(const Values<Lane, kSize>& y, float inverse) {
  const auto scaled = [&](int i) { return __fmul_rn(static_cast<float>(y.lane[i]), inverse); };
  Pack<std::uint8_t, kSize> codes = {};
#pragma unroll
  for (int i = kSize - 2; i >= 0; i -= 2) {
    std::uint32_t& word = codes.word[i / 4];
    if constexpr (kCodes == VECACT_I8) {
      asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %0;"
          : "+r"(word)
          : "r"(__float2int_rn(scaled(i + 1))), "r"(__float2int_rn(scaled(i))));
    } else {
      word = word << 16 |
             __nv_cvt_float2_to_fp8x2({scaled(i), scaled(i + 1)}, __NV_SATFINITE, __NV_E4M3);
    }
  }
  return codes;
}

}  // namespace vecact::cuda
