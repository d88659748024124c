// Each elementwise op's definition, in double or BigFloat. Nothing here is shared with a kernel.
//
// A struct has the name of the op's formula in <vecact/op_list.h>, and says by its base which bound
// applies. `value` takes the arrays' elements and then the scalars.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <vector>

namespace vecact::test {

using Scalars = std::array<double, 3>;

/// Which of the manual's bounds applies.
enum class Promise { approximate, relative_when_fast, exact, affine, lerp, snake };

}  // namespace vecact::test

namespace vecact::test::reference {

using std::acos;
using std::erfc;
using std::exp;
using std::expm1;
using std::fabs;
using std::log;
using std::log1p;
using std::sin;
using std::sqrt;
using std::tanh;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What an op promises besides its value.
struct Traits {
  Promise promise = Promise::approximate;
  /// Whether the limit at -inf is -0, where the definition multiplies an infinity by 0.
  bool vanishes = false;
  /// Whether it stays between its limits and, in 16 bits, never decreases.
  bool is_squashing = false;
};

struct Approximate {
  static constexpr Traits kTraits = {};
  /// The scalars that are tested on every input, and those that are tested on samples.
  static std::vector<Scalars> usual() { return {{}}; }
  static std::vector<Scalars> unusual() { return {}; }
};

template <Promise kPromise, bool kVanishes = false, bool kIsSquashing = false>
struct Promising : Approximate {
  static constexpr Traits kTraits = {kPromise, kVanishes, kIsSquashing};
};
using Exact = Promising<Promise::exact>;
using Vanishing = Promising<Promise::approximate, true>;
using Squashing = Promising<Promise::approximate, false, true>;

/// a < b, with -0 below +0.
template <class Real>
bool is_below(const Real& a, const Real& b) {
  return a < b || (a == b && 1 / a < 1 / b);
}

/// Keeps a NaN in x.
template <class Real>
Real between(const Real& x, const Real& low, const Real& high) {
  return is_below(x, low) ? low : is_below(high, x) ? high : x;
}

// clang-format off
#define VECACT_VALUE template <class Real> static Real value

struct Sigmoid : Squashing {
  VECACT_VALUE(const Real& x) { return 1 / (1 + exp(-x)); }
};

struct Gelu : Vanishing {
  VECACT_VALUE(const Real& x) { return x * (erfc(-x / sqrt(Real(2))) / 2); }
};

struct GeluTanh : Vanishing {
  VECACT_VALUE(const Real& x) {
    static const Real kScale = sqrt(2 / acos(Real(-1)));
    const Real u = kScale * (x + Real(44715) / 1000000 * x * x * x);
    return x / (1 + exp(-2 * u));  // (1 + tanh u) / 2, without its cancellation.
  }
};

struct GeluQuick : Vanishing {
  VECACT_VALUE(const Real& x) { return x / (1 + exp(Real(-1702) / 1000 * x)); }
};

struct Silu : Vanishing {
  VECACT_VALUE(const Real& x) { return x / (1 + exp(-x)); }
};

struct Tanh : Squashing {
  VECACT_VALUE(const Real& x) { return tanh(x); }
};

struct Softcap : Approximate {
  static std::vector<Scalars> usual() { return {{30}, {50}}; }
  static std::vector<Scalars> unusual() { return {{1}, {-7.9}, {0.0155}, {2e-38}, {1e20}, {8e37}}; }
  VECACT_VALUE(const Real& x, const Real& cap) { return cap * tanh(x / cap); }
};

struct Softplus : Approximate {
  VECACT_VALUE(const Real& x) { return x < 0 ? log1p(exp(x)) : x + log1p(exp(-x)); }
};

struct SoftplusBeta : Approximate {
  static std::vector<Scalars> usual() { return {{2}}; }
  static std::vector<Scalars> unusual() { return {{1}, {0.5}, {0.7}, {10}, {99.9}, {0x1p-16}, {1.9e-5}, {0x1p16}}; }
  VECACT_VALUE(const Real& x, const Real& beta) {
    return (x < 0 ? Real(0) : x) + log1p(exp(-fabs(beta * x))) / beta;
  }
};

struct LogSigmoid : Approximate {
  VECACT_VALUE(const Real& x) { return -Softplus::value<Real>(-x); }
};

struct Mish : Vanishing {
  VECACT_VALUE(const Real& x) { return x * tanh(Softplus::value(x)); }
};

struct Elu : Approximate {
  static std::vector<Scalars> usual() { return {{1}}; }
  static std::vector<Scalars> unusual() { return {{1.6732632423543772}, {0}, {-0.3}, {1e30}, {1e-30}}; }
  VECACT_VALUE(const Real& x, const Real& alpha) { return x < 0 ? alpha * expm1(x) : x; }
};

struct Relu : Exact {
  VECACT_VALUE(const Real& x) { return between<Real>(x, 0, kInfinity); }
};

struct Relu2 : Approximate {
  VECACT_VALUE(const Real& x) { return x < 0 ? 0 : x * x; }
};

struct LeakyRelu : Approximate {
  static std::vector<Scalars> usual() { return {{0.01}}; }
  static std::vector<Scalars> unusual() { return {{0}, {0.2}, {1}, {3.7}, {-0.5}, {1e30}}; }
  VECACT_VALUE(const Real& x, const Real& slope) {
    return x < 0 ? (0 < fabs(slope) ? slope * x : -slope) : x;
  }
};

struct Clamp : Exact {
  static std::vector<Scalars> usual() { return {{-0.7, 6}}; }
  static std::vector<Scalars> unusual() {
    return {{0, 6}, {-0.0, 0}, {-6, -0.0}, {2, 2}, {-kInfinity, 0.1}, {1e-40, kInfinity}, {-1e30, -1e5}};
  }
  VECACT_VALUE(const Real& x, const Real& low, const Real& high) { return between(x, low, high); }
};

struct HardSigmoid : Squashing {
  VECACT_VALUE(const Real& x) { return between<Real>((x + 3) / 6, 0, 1); }
};

struct HardSigmoidAffine : Approximate {
  static std::vector<Scalars> usual() { return {{0.2, 0.5}}; }
  static std::vector<Scalars> unusual() { return {{1.0 / 6, 0.5}, {-0.5, 0.6}, {1, -0.0}, {1e30, -3}, {1e-30, 0}}; }
  VECACT_VALUE(const Real& x, const Real& slope, const Real& offset) {
    return between<Real>(slope * x + offset, 0, 1);
  }
};

struct HardSwish : Vanishing {
  VECACT_VALUE(const Real& x) { return x * between<Real>(x + 3, 0, 6) / 6; }
};

struct Identity : Exact {
  VECACT_VALUE(const Real& x) { return x; }
};

struct Exp : Promising<Promise::relative_when_fast> {
  VECACT_VALUE(const Real& x) { return exp(x); }
};

struct Expm1 : Approximate {
  VECACT_VALUE(const Real& x) { return expm1(x); }
};

struct Log : Approximate {
  VECACT_VALUE(const Real& x) { return log(x); }
};

struct Log1p : Approximate {
  VECACT_VALUE(const Real& x) { return log1p(x); }
};

struct Abs : Exact {
  VECACT_VALUE(const Real& x) { return fabs(x); }
};

struct Neg : Exact {
  VECACT_VALUE(const Real& x) { return -x; }
};

struct IsNan : Exact {
  VECACT_VALUE(const Real& x) { return -1 < fabs(x) ? 0 : 1; }
};

struct Affine : Promising<Promise::affine> {
  static std::vector<Scalars> usual() { return {{0.37, -1.9}}; }
  static std::vector<Scalars> unusual() {
    return {{0, 1}, {-1, 0}, {1e30, 1e-30}, {kInfinity, 1}, {1, std::nan("0x7ffffffffffff")}};
  }
  VECACT_VALUE(const Real& x, const Real& scale, const Real& shift) { return scale * x + shift; }
};

struct Add : Exact {
  VECACT_VALUE(const Real& a, const Real& b) { return a + b; }
};

struct Mul : Exact {
  VECACT_VALUE(const Real& a, const Real& b) { return a * b; }
};

struct Lerp : Promising<Promise::lerp> {
  static std::vector<Scalars> usual() { return {{0.3}}; }
  static std::vector<Scalars> unusual() { return {{0}, {1}, {0.5}, {0.7}, {-1e-3}, {10}, {-3e9}}; }
  VECACT_VALUE(const Real& a, const Real& b, const Real& t) {
    const bool is_finite = fabs(a) < kInfinity && fabs(b) < kInfinity && fabs(t) < kInfinity;
    if (is_finite && t == 1) return b;
    if (is_finite && (t == 0 || a == b)) return a;
    return (1 - t) * a + t * b;
  }
};

/// `value` is the activation of the gate, and `factor` what multiplies it.
template <class Activation>
struct Gated : Activation {
  static long double factor(long double up, const Scalars& /*scalars*/) { return up; }
};
using SiluAndMul = Gated<Silu>;
using GeluAndMul = Gated<Gelu>;
using GeluTanhAndMul = Gated<GeluTanh>;
using ReluAndMul = Gated<Relu>;
using SigmoidAndMul = Gated<Sigmoid>;

struct ClampedSwiglu : Vanishing {
  static std::vector<Scalars> usual() { return {{1.702, 7, 1}}; }
  static std::vector<Scalars> unusual() {
    return {{1, kInfinity, 0}, {0x1p-16, 1e9, -0.3}, {0x1p16, 10, 1}, {0.37, 0, 2}};
  }
  VECACT_VALUE(const Real& gate, const Real& alpha, const Real& limit, const Real& /*beta*/) {
    const Real g = between<Real>(gate, -kInfinity, limit);
    return g / (1 + exp(-alpha * g));
  }
  static long double factor(long double up, const Scalars& scalars) {
    return between<long double>(up, -scalars[1], scalars[1]) + scalars[2];
  }
};

struct SiluAndMulClamped : Vanishing {
  static std::vector<Scalars> usual() { return {{7}}; }
  static std::vector<Scalars> unusual() { return {{kInfinity}, {0}, {0.3}, {10}, {1e30}}; }
  VECACT_VALUE(const Real& gate, const Real& limit) { return between<Real>(Silu::value(gate), -kInfinity, limit); }
  static long double factor(long double up, const Scalars& scalars) {
    return between<long double>(up, -scalars[0], scalars[0]);
  }
};

struct Snake : Promising<Promise::snake> {
  static std::vector<Scalars> usual() { return {{1, 1}}; }
  VECACT_VALUE(const Real& x, const Real& a, const Real& g) {
    const Real sine = sin(a * (fabs(x) < kInfinity ? x : 0));
    return x - (0 - g * sine * sine);  // Near 0 the result has the sign of x.
  }
};

#undef VECACT_VALUE
// clang-format on

}  // namespace vecact::test::reference
