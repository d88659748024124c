// The op list as run-time values: how to call each op, what it should give, and within what bound.
#ifndef VECACT_TEST_SUPPORT_OPS_H_
#define VECACT_TEST_SUPPORT_OPS_H_

#include <vecact/c_api.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/bound.h"
#include "support/elements.h"
#include "support/references.h"

namespace vecact::test {

/// The true function and the error allowed around it.
struct Specification {
  reference::Traits traits;
  std::function<double(double)> in_double;
  std::function<long double(double)> in_mpfr;
  std::function<Bound(const Variant&)> bound;

  /// Precise enough to judge any type but f64.
  [[nodiscard]] double truth(double x) const;
  /// Precise enough to judge `type`.
  [[nodiscard]] long double truth(const Type& type, double x) const;
};

struct Op : Specification {
  std::string name;
  std::function<vecact_status(vecact_type, std::int64_t, const void*, void*, const vecact_context*)>
      flat;
  std::function<vecact_status(vecact_type, std::int64_t, std::int64_t, const void*, std::int64_t,
                              void*, std::int64_t, const vecact_context*)>
      rows;
};

/// A bound that allows no error yet.
Bound exact_in(const Type& type);

/// a and g must be numbers of the parameter type.
Specification snake_specification(double a, double g);

/// The rows of <vecact/op_list.h>, then "snake" with alpha = 1.
const std::vector<Op>& all_ops();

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

#endif  // VECACT_TEST_SUPPORT_OPS_H_
