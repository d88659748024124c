// A CPU formula takes a rare branch if a step has an unusual number. No result may show which way
// its step went.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/backend_fixture.h"
#include "support/flush_to_zero.h"

namespace vecact::test {
namespace {

/// In rising order, so that a step's values are all usual or all unusual.
Bits of_every_size(const Type& type) {
  std::vector<double> values = normal_samples(1000, 4, 1);
  const int least = 1 - type.bias() - type.fraction_bits;
  const std::vector<double> noise = normal_samples(4, 1, 2);
  for (int exponent = least; exponent <= type.bias(); ++exponent) {
    if (exponent > least + 70 && std::abs(exponent) > 130 && exponent % 16 != 0) continue;
    for (const double each : noise) values.push_back(std::ldexp(each, exponent));
    values.insert(values.end(), {std::ldexp(1.0, exponent), std::ldexp(-1.5, exponent)});
  }
  std::sort(values.begin(), values.end(),
            [](double a, double b) { return std::fabs(a) < std::fabs(b); });
  return encode_all(type, values);
}

/// None of these is in the first register of a step, which some formulas let speak for all.
std::size_t place_of(std::size_t index) { return index / 8 * 32 + 17 + index % 8 * 2; }

class Neighbours : public BackendTest {
 protected:
  static Bits run_among(const Op& op, const Variant& variant, const Inputs& inputs,
                        std::uint64_t neighbour) {
    const std::size_t count = inputs[0].size();
    Inputs spread(inputs.size(), Bits(4 * count + 128, neighbour));
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      for (std::size_t i = 0; i < count; ++i) spread[k][place_of(i)] = inputs[k][i];
    }
    const Bits all = run(op, variant, spread);
    Bits y(count);
    for (std::size_t i = 0; i < count; ++i) y[i] = all[place_of(i)];
    return y;
  }

  static void check(const Op& op, const Variant& variant, const Inputs& inputs) {
    const Type& type = op.output(variant.type);
    const Bits among_usual = run_among(op, variant, inputs, variant.type.encode(0.75));
    EXPECT_TRUE(same_bits(type, run_among(op, variant, inputs, 1), among_usual));
    EXPECT_TRUE(same_bits(type, run(op, variant, inputs), among_usual));
  }
};

TEST_P(Neighbours, ChangeNoBit) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    const bool takes_all = variant.type.size == 2 && op.is_unary();
    const Bits x = takes_all ? every_16_bit_number() : of_every_size(variant.type);
    check(op, variant, {x, x, x});
    if (op.inputs > 1) check(op, variant, {x, Bits(x.rbegin(), x.rend()), x});
    const Bits few = of_every_size(variant.type);
    for (const Scalars& scalars : op.unusual_scalars)
      check(op.with(scalars), variant, {few, few, few});
  });
}

TEST_P(Neighbours, ChangeNoBitUnderFlushToZero) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    const Bits x = of_every_size(variant.type);
    const std::uint64_t usual = floating_point_mode();
    set_floating_point_mode(usual | kFlushToZero);
    check(op, variant, {x, x, x});
    set_floating_point_mode(usual);
  });
}

VECACT_ON_BACKENDS(Neighbours, VECACT_CPU_BACKENDS);

}  // namespace
}  // namespace vecact::test
