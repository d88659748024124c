// The bounds of the elementwise ops.
#include <algorithm>
#include <cmath>

#include "support/ops.h"

namespace vecact::test {
namespace {

double as_parameter(const Type& type, double value) {
  if (type.code == VECACT_F64) return value;
  const volatile auto rounded = static_cast<float>(value);  // g++ 12 drops a vectorised round trip.
  return rounded;
}

Scalars as_parameters(const Type& type, Scalars scalars) {
  for (double& scalar : scalars) scalar = as_parameter(type, scalar);
  return scalars;
}

/// The one input of the op's reference.
double biased(const Type& type, const Point& point) {
  return as_parameter(type, point[0] + point[1]);
}

/// `x` and `given` are as the op's reference takes them.
template <class Real>
Real true_value(const Op& op, const Type& type, const Point& x, const Scalars& given) {
  const Promise promise = op.traits.promise;
  const auto rounded = [&](double value) {
    const Type& to = op.output(type);
    return to.code == VECACT_F32 ? as_parameter(to, value) : to.round(value);
  };
  if (op.traits.vanishes && x[0] == -HUGE_VAL) return -0.0;
  if (promise == Promise::affine) {
    if (type.code == VECACT_F64) return std::fma(given[0], x[0], given[1]);
    return rounded(std::fmaf(static_cast<float>(given[0]), static_cast<float>(x[0]),
                             static_cast<float>(given[1])));
  }
  // A sum or a product in double rounds to a narrower type as the exact one does.
  const bool is_limit = std::isinf(x[0]) && !op.is_gated() && promise != Promise::lerp;
  if (promise == Promise::exact || is_limit) return rounded(op.in_double(x, given));
  return type.code == VECACT_F64 ? static_cast<Real>(op.in_mpfr(x, given)) : op.in_double(x, given);
}

Expectation expect_gated(const Op& op, const Variant& variant, const Point& point) {
  const Type& type = variant.type;
  const long double activation = op.truth(type, point);
  const long double factor = op.factor(point[1], as_parameters(type, op.scalars));
  const long double size = std::fabs(activation);
  const Bound own = op.bound(variant);
  Expectation expected = {exact_in(type), 0, activation * factor};

  long double allowed = size < own.negligible ? own.negligible : 0;
  if (type.size == 2) {
    expected.bound.ulps = 0.51;
    allowed = own.negligible;
  } else {
    expected.bound.ulps = 1;
    allowed = std::max(allowed, allowed_error<long double>(own, 0, activation));
  }
  // An activation's limit is exact, unless the gate is clamped first.
  const bool is_limit = std::isinf(point[0]) && (activation == 0 || std::isinf(activation));
  if (is_limit || op.traits.promise == Promise::exact) allowed = 0;
  if (std::isinf(factor)) {
    // An activation that may be 0, or of either sign, may give NaN or either infinity.
    expected.bound.takes_any_non_finite = size <= allowed && allowed > 0;
  } else {
    expected.bound.constant = static_cast<double>(std::fabs(factor) * allowed);
  }
  return expected;
}

}  // namespace

double Expectation::share(double result) const {
  return static_cast<double>(error_share<long double>(bound, x, result, truth));
}

Bound exact_in(const Type& type) {
  Bound bound;
  bound.epsilon = std::ldexp(1.0, -type.fraction_bits);
  bound.smallest_normal = type.smallest_normal();
  bound.largest = type.largest();
  bound.negligible = type.parameter().smallest_normal();
  return bound;
}

Bound Op::bound(const Variant& variant) const {
  const Type& type = output(variant.type);
  const bool is_16_bit = type.size == 2;
  const bool is_fast = !is_16_bit && variant.accuracy == VECACT_FAST;
  Bound bound = exact_in(type);
  switch (traits.promise) {
    case Promise::exact:
    case Promise::affine:
      if (!is_gated()) bound.negligible = 0;
      break;
    case Promise::lerp:
      bound.per_input = type.code == VECACT_F64 ? 0x1p-50 : 0x1p-21;
      bound.ulps = is_16_bit ? 0.5 : 0;
      break;
    case Promise::snake: {
      const double scale = is_16_bit || is_fast ? 0x1p-16 : 2.5 * bound.epsilon;
      bound.ulps = is_16_bit ? 0.5 : 0;
      bound.may_cancel = true;
      // Where g * a overflows, this is stricter than the manual.
      bound.per_input =
          std::min(scale + std::fabs(scale * scalars[1] * scalars[0]), kDouble.largest());
      break;
    }
    case Promise::relative_when_fast:
    case Promise::approximate:
      if (is_fast) {
        (traits.promise == Promise::approximate ? bound.absolute : bound.relative) = 0x1p-16;
      } else {
        bound.ulps = is_16_bit ? 0.51 : 4;
      }
      break;
  }
  if (traits.is_squashing) {
    bound.lowest = in_double({-HUGE_VAL}, scalars);
    bound.highest = in_double({HUGE_VAL}, scalars);
  }
  return bound;
}

long double Op::truth(const Type& type, const Point& point) const {
  return true_value<long double>(*this, type, is_biased ? Point{biased(type, point)} : point,
                                 as_parameters(type, scalars));
}

void Op::f32_truths(const std::vector<float>& x, std::vector<double>& truths) const {
  const Scalars given = as_parameters(kFloat, scalars);
  truths.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    truths[i] = true_value<double>(*this, kFloat, {x[i]}, given);
}

Expectation Op::expect(const Variant& variant, const Point& point) const {
  if (is_gated()) return expect_gated(*this, variant, point);
  const Type& type = variant.type;
  Expectation expected = {bound(variant), is_biased ? biased(type, point) : point[0],
                          truth(type, point)};
  if (traits.promise == Promise::lerp) {
    const double t = inputs == 3 ? point[2] : as_parameter(type, scalars[0]);
    const auto [low, high] = std::minmax(point[0], point[1]);
    const bool is_inside = t >= 0 && t <= 1;
    expected.x = std::max(std::fabs(low), std::fabs(high));
    expected.bound.per_input *= t == 0 || t == 1 || low == high ? 0 : std::max(1.0, std::fabs(t));
    expected.bound.may_cancel = !is_inside || (low < 0 && high > 0);
    if (is_inside) {
      expected.bound.lowest = low;
      expected.bound.highest = high;
    }
    // With an infinite input, which of two infinite terms meet depends on how the sum is written.
    expected.bound.takes_any_non_finite =
        (std::isinf(expected.x) && !(t > 0 && t < 1)) || std::isinf(t);
  }
  return expected;
}

}  // namespace vecact::test
