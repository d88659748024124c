// Each op against its reference. sweep_test.cc covers the f32 inputs.
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "backend_fixture.h"

DEFINE_uint64(f64_samples, 20000, "The number of f64 inputs where an op curves most");

namespace vecact::test {
namespace {

class Accuracy : public BackendTest {
 protected:
  static void check(const Op& op, const Variant& variant, const Bits& x, const Bits& y) {
    const Worst worst = worst_error(op, variant, x, y);
    EXPECT_TRUE(within_bound(worst));
    VLOG(1) << vecact_backend_name(backend()) << " " << op.name << " " << variant.name << ": "
            << worst.share << " of the bound at " << worst.x;
  }
};

TEST_P(Accuracy, SpecialValues) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    const Bits x = special_values(variant.type);
    check(op, variant, x, run(op, variant, x));
  });
}

void expect_never_decreasing(const Type& type, const Bits& y) {
  const std::uint64_t sign = type.encode(-0.0);
  for (std::uint64_t bits = 0; bits < type.encode(HUGE_VAL); ++bits) {
    ASSERT_LE(type.decode(y[bits]), type.decode(y[bits + 1])) << "after " << type.decode(bits);
    ASSERT_GE(type.decode(y[sign + bits]), type.decode(y[sign + bits + 1]))
        << "before " << -type.decode(bits);
  }
}

TEST_P(Accuracy, Every16BitInput) {
  Bits x(65536);
  std::iota(x.begin(), x.end(), 0);
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (variant.type.size != 2) return;
    const Bits y = run(op, variant, x);
    check(op, variant, x, y);
    if (op.traits.is_squashing) expect_never_decreasing(variant.type, y);
  });
}

TEST_P(Accuracy, DoublesOfEveryBinade) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): a failure must repeat.
  Bits x;
  for (std::uint64_t sign_and_exponent = 0; sign_and_exponent < 4096; ++sign_and_exponent) {
    x.push_back(sign_and_exponent << 52 | random() >> 12);
  }
  // Most of the work happens between 2^-12 and 2^10.
  for (std::uint64_t i = 0; i < FLAGS_f64_samples; ++i) {
    x.push_back((i % 2) << 63 | (1011 + i / 2 % 22) << 52 | random() >> 12);
  }
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (variant.type.code == VECACT_F64) check(op, variant, x, run(op, variant, x));
  });
}

TEST_P(Accuracy, OnlyF32HasAFastTier) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    if (variant.accuracy == VECACT_FAST) return;
    const Bits x = mixed_values(variant.type, 500);
    const Bits fast = run(op, {"", variant.type, VECACT_FAST}, x);
    const bool same = same_bits(variant.type, fast, run(op, variant, x));
    EXPECT_EQ(same, variant.type.code != VECACT_F32);
  });
}

VECACT_ON_BACKENDS(Accuracy, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
