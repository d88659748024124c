#include "support/ops.h"

#include <algorithm>
#include <cmath>

#include "support/big_float.h"

namespace vecact::test {
namespace {

Bound unary_bound(const reference::Traits& traits, const Variant& variant) {
  Bound bound = exact_in(variant.type);
  if (variant.type.size == 2) {
    bound.ulps = 0.51;
  } else if (variant.accuracy == VECACT_FAST) {
    bound.absolute = 0x1p-16;
  } else {
    bound.ulps = 4;
  }
  if (traits.is_squashing) {
    bound.lowest = traits.at_minus_infinity;
    bound.highest = traits.at_plus_infinity;
  }
  return bound;
}

Bound snake_bound(double a, double g, const Variant& variant) {
  Bound bound = exact_in(variant.type);
  const bool is_16_bit = variant.type.size == 2;
  const double scale = is_16_bit || variant.accuracy == VECACT_FAST ? 0x1p-16 : 2.5 * bound.epsilon;
  bound.ulps = is_16_bit ? 0.5 : 0;
  // Where g * a overflows, this is stricter than the contract.
  bound.per_input = std::min(scale + std::fabs(scale * g * a), kDouble.largest());
  return bound;
}

template <class Reference>
Specification unary_specification() {
  return {Reference::kTraits, [](double x) { return Reference::value(x); },
          [](double x) { return static_cast<long double>(Reference::value(BigFloat(x))); },
          [](const Variant& variant) { return unary_bound(Reference::kTraits, variant); }};
}

Op unit_snake() {
  return {snake_specification(1, 1), "snake",
          [](vecact_type type, std::int64_t n, auto... rest) {
            return vecact_snake(type, n, 1, rest...);
          },
          [](vecact_type type, std::int64_t rows, std::int64_t cols, auto... rest) {
            return vecact_snake_rows(type, rows, cols, 1, rest...);
          }};
}

}  // namespace

Bound exact_in(const Type& type) {
  Bound bound;
  bound.epsilon = std::ldexp(1.0, -type.fraction_bits);
  bound.smallest_normal = type.smallest_normal();
  bound.largest = type.largest();
  bound.negligible = type.parameter().smallest_normal();
  return bound;
}

double Specification::truth(double x) const {
  if (std::isinf(x)) return x < 0 ? traits.at_minus_infinity : traits.at_plus_infinity;
  return std::isnan(x) ? x : in_double(x);
}

long double Specification::truth(const Type& type, double x) const {
  return type.code == VECACT_F64 && std::isfinite(x) ? in_mpfr(x) : truth(x);
}

Specification snake_specification(double a, double g) {
  using reference::Snake;
  return {Snake::kTraits, [=](double x) { return Snake::value(x, a, g); },
          [=](double x) { return static_cast<long double>(Snake::value<BigFloat>(x, a, g)); },
          [=](const Variant& variant) { return snake_bound(a, g, variant); }};
}

const std::vector<Op>& all_ops() {
  static const std::vector<Op> kOps = {
#define VECACT_UNARY_OP(name, Formula) \
  {unary_specification<reference::Formula>(), #name, vecact_##name, vecact_##name##_rows},
#include <vecact/op_list.h>
      unit_snake()};
  return kOps;
}

}  // namespace vecact::test
