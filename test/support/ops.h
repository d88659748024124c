// The elementwise ops as run-time values: how to call each, what it should give, and within what
// bound.
#pragma once

#include <vecact/c_api.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/bound.h"
#include "support/elements.h"
#include "support/references.h"

namespace vecact::test {

/// The arguments of a call. With one row, it goes to the op's flat function.
struct Arrays {
  vecact_type type;
  std::int64_t rows;
  std::int64_t cols;
  std::array<const void*, 3> in;
  std::array<std::int64_t, 3> in_stride;
  void* y;
  std::int64_t y_stride;
  const vecact_context* context;
};

/// One element of each input.
using Point = std::array<double, 3>;

struct Expectation {
  /// The error of `result` as a share of the bound: up to 1 passes.
  [[nodiscard]] double share(double result) const;

  Bound bound;
  double x;  // As Bound takes it.
  long double truth;
};

struct Op {
  [[nodiscard]] vecact_status call(const Arrays& arrays) const { return entry(arrays, scalars); }

  /// Dense arrays of n elements, with x for every input.
  vecact_status flat(vecact_type type, std::int64_t n, const void* x, void* y,
                     const vecact_context* context) const {
    return call({type, 1, n, {x, x, x}, {}, y, 0, context});
  }

  [[nodiscard]] Op with(const Scalars& others) const;
  /// With each of its usual scalars. If there are several, each has a name of its own: softcap_30.
  [[nodiscard]] std::vector<Op> usual_forms() const;
  [[nodiscard]] const Type& output(const Type& input) const {
    return output_type != nullptr ? *output_type : input;
  }
  [[nodiscard]] bool is_unary() const { return inputs == 1 && output_type == nullptr; }
  /// A logarithm.
  [[nodiscard]] bool needs_positive_input() const { return std::isnan(in_double({-5}, scalars)); }
  [[nodiscard]] bool is_gated() const { return factor != nullptr; }

  [[nodiscard]] Expectation expect(const Variant& variant, const Point& point) const;

  /// The parts of `expect`, for the f32 sweep. With a gated op they describe its activation.
  [[nodiscard]] Bound bound(const Variant& variant) const;
  [[nodiscard]] long double truth(const Type& type, const Point& point) const;
  /// `truth` of a unary op at each x, with less work for each.
  void f32_truths(const std::vector<float>& x, std::vector<double>& truths) const;

  std::string name;
  std::size_t inputs = 1;
  /// The second input is a bias: one row, whatever its stride.
  bool is_biased = false;
  const Type* output_type = nullptr;
  reference::Traits traits;

  Scalars scalars = {};
  std::vector<Scalars> usual_scalars;
  std::vector<Scalars> unusual_scalars;

  std::function<vecact_status(const Arrays&, const Scalars&)> entry;
  /// Gated ops: takes gate and up from in[0].
  vecact_status (*packed)(vecact_packing, const Arrays&, const Scalars&) = nullptr;

  double (*in_double)(const Point&, const Scalars&) = nullptr;
  long double (*in_mpfr)(const Point&, const Scalars&) = nullptr;
  /// Only for an op of one input and no scalars.
  double (*in_mpfr_to_odd)(double x) = nullptr;
  long double (*factor)(long double up, const Scalars&) = nullptr;
};

/// A bound that allows no error yet.
Bound exact_in(const Type& type);

/// Every form of every row of <vecact/op_list.h>; "snake" with alpha = 1; lerp_each, the casts and
/// isnan.
const std::vector<Op>& all_ops();

const Op& op_named(const std::string& name);

inline vecact_context make_context(vecact_backend backend, vecact_accuracy accuracy) {
  vecact_context context = VECACT_CONTEXT_INIT;
  context.backend = backend;
  context.accuracy = accuracy;
  return context;
}

/// Whether a backend can run here.
inline bool is_usable(vecact_backend backend) {
  const vecact_context context = make_context(backend, VECACT_PRECISE);
  return vecact_resolve_backend(&context, &backend) == VECACT_OK;
}

}  // namespace vecact::test
