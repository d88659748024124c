// Prints the steps of each 16-bit formula, so that the search runs the very code of the kernels.
//
// A line is an operation and its operands, which are numbers of earlier lines or constants.
#include <vecact/detail/math/formulas.h>

#include <array>
#include <iostream>
#include <tuple>

namespace vecact::trace {

using detail::Hardware;
using detail::Tier;

template <Hardware kHardware>
struct Step {
  using Lane = float;
  static constexpr bool kHasExp2 = kHardware == Hardware::gpu;
  static constexpr bool kHasLookup = kHardware == Hardware::avx512;
  static constexpr bool kHasScale = kHardware == Hardware::avx512;

  explicit Step(float constant) { std::cout << "constant " << constant << '\n'; }

  template <class... Operands>
  explicit Step(const char* operation, const Operands&... operands) {
    std::cout << operation;
    ((std::cout << ' ' << operands.line), ...);
    std::cout << '\n';
  }

  static inline int lines = 0;
  int line = lines++;
};

#define VECACT_TRACE(function, operation)                                       \
  template <Hardware kHardware, class... More>                                  \
  Step<kHardware> function(const Step<kHardware>& first, const More&... more) { \
    return Step<kHardware>(operation, first, more...);                          \
  }
#define VECACT_TRACE_AS_NAMED(function) VECACT_TRACE(function, #function)
VECACT_TRACE_AS_NAMED(abs)
VECACT_TRACE_AS_NAMED(above_floor)
VECACT_TRACE_AS_NAMED(at_least)
VECACT_TRACE_AS_NAMED(at_most)
VECACT_TRACE_AS_NAMED(clamped_abs)
VECACT_TRACE_AS_NAMED(divide)
VECACT_TRACE_AS_NAMED(eighth_of_binade)
VECACT_TRACE_AS_NAMED(exponent_near)
VECACT_TRACE_AS_NAMED(fraction_near)
VECACT_TRACE_AS_NAMED(mul_add)
VECACT_TRACE_AS_NAMED(mul_add_up)
VECACT_TRACE_AS_NAMED(mul_sub)
VECACT_TRACE_AS_NAMED(native_exp2)
VECACT_TRACE_AS_NAMED(native_log2)
VECACT_TRACE_AS_NAMED(neg_mul_add)
VECACT_TRACE_AS_NAMED(reciprocal)
VECACT_TRACE_AS_NAMED(scale_up)
VECACT_TRACE_AS_NAMED(scale_or_zero)
VECACT_TRACE_AS_NAMED(select_less)
VECACT_TRACE_AS_NAMED(shift_into_exponent)
VECACT_TRACE_AS_NAMED(with_sign_of)
VECACT_TRACE(min_number, "at_most")

template <Hardware kHardware>
Step<kHardware> operator+(const Step<kHardware>& a, const Step<kHardware>& b) {
  return Step<kHardware>("add", a, b);
}

template <Hardware kHardware>
Step<kHardware> operator-(const Step<kHardware>& a, const Step<kHardware>& b) {
  return Step<kHardware>("sub", a, b);
}

template <Hardware kHardware>
Step<kHardware> operator*(const Step<kHardware>& a, const Step<kHardware>& b) {
  return Step<kHardware>("mul", a, b);
}

template <Hardware kHardware>
Step<kHardware> quick_divide(const Step<kHardware>& n, const Step<kHardware>& d) {
  return kHardware == Hardware::gpu ? n * reciprocal(d) : divide(n, d);
}

template <Hardware kHardware>
bool all_positive_normal(const Step<kHardware>& /*x*/) {
  return false;
}

template <Hardware kHardware>
Step<kHardware> lookup(const std::array<float, 32>& table, const Step<kHardware>& index) {
  const auto with = [&](auto... entries) {
    return Step<kHardware>("lookup", index, Step<kHardware>(entries)...);
  };
  return std::apply(with, table);
}

template <class Formula, Hardware kHardware>
void print(const char* name, const char* tier, const char* hardware) {
  std::cout << "# " << name << ' ' << tier << ' ' << hardware << '\n';
  Step<kHardware>::lines = 0;
  Step<kHardware>("result", Formula()(Step<kHardware>("input")));
}

template <class Formula>
void print_on_each_hardware(const char* name, const char* tier) {
  print<Formula, Hardware::plain>(name, tier, "plain");
  print<Formula, Hardware::avx512>(name, tier, "avx512");
  print<Formula, Hardware::gpu>(name, tier, "gpu");
}

}  // namespace vecact::trace

#define VECACT_PRINT(Formula)                                                  \
  print_on_each_hardware<vecact::detail::Formula<Tier::f16>>(#Formula, "f16"); \
  print_on_each_hardware<vecact::detail::Formula<Tier::bf16>>(#Formula, "bf16")

int main() {
  using vecact::trace::print_on_each_hardware, vecact::trace::Tier;
  std::cout << std::hexfloat;
  VECACT_PRINT(Exp);
  VECACT_PRINT(Expm1);
  VECACT_PRINT(Gelu);
  VECACT_PRINT(GeluQuick);
  VECACT_PRINT(GeluTanh);
  VECACT_PRINT(Log);
  VECACT_PRINT(Log1p);
  VECACT_PRINT(Mish);
  VECACT_PRINT(Sigmoid);
  VECACT_PRINT(Silu);
  VECACT_PRINT(Softplus);
  VECACT_PRINT(Tanh);
}
