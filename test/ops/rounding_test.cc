// With no scalars, a 16-bit result is the true one, rounded to nearest even.
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "support/backend_fixture.h"

namespace vecact::test {
namespace {

double true_result(const Op& op, const Type& type, double x) {
  if (!std::isfinite(x)) return static_cast<double>(op.truth(type, {x}));
  const double y = op.in_mpfr_to_odd(x);
  const bool is_past_the_tail = std::fabs(x) > 1 && std::fabs(y) < kFloat.smallest_normal();
  return is_past_the_tail ? std::copysign(0, y) : y;
}

/// MPFR is slow, so backends share them.
const Bits& correct_results(const Op& op, const Type& type) {
  static std::map<std::pair<std::string, vecact_type>, Bits> known;
  Bits& y = known[{op.name, type.code}];
  if (!y.empty()) return y;
  for (const std::uint64_t bits : every_16_bit_number()) {
    y.push_back(type.encode(true_result(op, type, type.decode(bits))));
  }
  return y;
}

class Rounding : public BackendTest {};

TEST_P(Rounding, IsCorrectOnEvery16BitInput) {
  const Bits x = every_16_bit_number();
  int checked = 0;
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (variant.type.size != 2 || !op.is_unary() || op.in_mpfr_to_odd == nullptr) return;
    EXPECT_TRUE(same_bits(variant.type, run(op, variant, {x}), correct_results(op, variant.type)));
    ++checked;
  });
  EXPECT_GE(checked, 40);
}

VECACT_ON_BACKENDS(Rounding, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
