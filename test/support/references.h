// Each op's definition, for finite x, in double or BigFloat. Nothing here is shared with a kernel.
// A struct has the name of the op's formula in <vecact/op_list.h>.
#ifndef VECACT_TEST_SUPPORT_REFERENCES_H_
#define VECACT_TEST_SUPPORT_REFERENCES_H_

#include <cmath>
#include <limits>

namespace vecact::test::reference {

using std::acos;
using std::erfc;
using std::exp;
using std::sin;
using std::sqrt;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What an op promises besides its error bound.
struct Traits {
  double at_minus_infinity;
  double at_plus_infinity;
  /// Whether it stays between those two limits and, in 16 bits, never decreases.
  bool is_squashing;
};

struct Sigmoid {
  static constexpr Traits kTraits = {0, 1, true};
  template <class Real>
  static Real value(const Real& x) {
    return 1 / (1 + exp(-x));
  }
};

struct Gelu {
  static constexpr Traits kTraits = {0, kInfinity, false};
  template <class Real>
  static Real value(const Real& x) {
    return x * (erfc(-x / sqrt(Real(2))) / 2);
  }
};

struct GeluTanh {
  static constexpr Traits kTraits = {0, kInfinity, false};
  template <class Real>
  static Real value(const Real& x) {
    static const Real kScale = sqrt(2 / acos(Real(-1)));
    const Real u = kScale * (x + Real(44715) / 1000000 * x * x * x);
    return x / (1 + exp(-2 * u));  // (1 + tanh u) / 2, without its cancellation.
  }
};

struct Snake {
  static constexpr Traits kTraits = {-kInfinity, kInfinity, false};
  template <class Real>
  static Real value(const Real& x, const Real& a, const Real& g) {
    const Real sine = sin(a * x);
    return x + g * sine * sine;
  }
};

}  // namespace vecact::test::reference

#endif  // VECACT_TEST_SUPPORT_REFERENCES_H_
