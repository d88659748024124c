// The other tests are only as good as their references and their comparison.
#include <gtest/gtest.h>

#include <cmath>

#include "backend_fixture.h"

namespace vecact::test {
namespace {

const Op& sigmoid() { return all_ops().front(); }

double share(const Variant& variant, double x, double y) {
  const Type& type = variant.type;
  return worst_error(sigmoid(), variant, {type.encode(x)}, {type.encode(y)}).share;
}

TEST(Harness, MeasuresUlps) {
  EXPECT_EQ(share(kVariants[0], 0, 0.5), 0);
  EXPECT_EQ(share(kVariants[0], 0, 0.5 + 4 * 0x1p-24), 1);
  EXPECT_EQ(share(kVariants[0], 0, 0.5 + 5 * 0x1p-24), 1.25);
  EXPECT_EQ(share(kVariants[1], 0, 0.5 + 0x1p-15), 2);
  EXPECT_EQ(share(kVariants[2], 0, 0.5 + 5 * 0x1p-53), 1.25);
  EXPECT_DOUBLE_EQ(share(kVariants[3], 0, 0.5 + 0x1p-11), 1 / 0.51);
}

TEST(Harness, FailsWrongSpecialValues) {
  for (const Variant& variant : kVariants) {
    EXPECT_GT(share(variant, 1, NAN), 1);
    EXPECT_GT(share(variant, NAN, 0.5), 1);
    EXPECT_GT(share(variant, 1, HUGE_VAL), 1);
    EXPECT_GT(share(variant, -HUGE_VAL, 1e-7), 1);
    EXPECT_GT(share(variant, -30, -1e-7), 1) << "outside [0, 1]";
    EXPECT_EQ(share(variant, NAN, NAN), 0);
  }
}

TEST(Harness, ReferencesGiveKnownValues) {
  EXPECT_NEAR(reference::Sigmoid::value(-18.0), 1.523e-8, 1e-11);
  EXPECT_NEAR(reference::Gelu::value(-6.0), -5.91953e-9, 1e-14);
  EXPECT_NEAR(reference::GeluTanh::value(1.0), 0.8411919906, 1e-10);
  EXPECT_NEAR(reference::Snake::value(M_PI / 4, 2.0, 3.0), M_PI / 4 + 3, 1e-15);
}

TEST(Harness, DoubleReferencesAgreeWithMpfr) {
  for (const Op& op : all_ops()) {
    for (const double x : normal_samples(300, 5, 1)) {
      const auto precise = static_cast<double>(op.truth(kDouble, x));
      EXPECT_NEAR(op.truth(x), precise, 1e-12 * std::fabs(precise)) << op.name << " at " << x;
    }
  }
}

TEST(Harness, EncodesAndDecodes) {
  EXPECT_EQ(kHalf.decode(0x7bff), 65504);
  EXPECT_EQ(kHalf.encode(65520), 0x7c00U);
  EXPECT_EQ(kHalf.encode(1 + 0x1p-11), 0x3c00U);
  EXPECT_EQ(kHalf.encode(1 + 0x1p-11 + 0x1p-30), 0x3c01U);
  EXPECT_EQ(kFloat.round(0.1), double{0.1F});
  EXPECT_EQ(kDouble.round(-0x1p-1074), -0x1p-1074);
  for (const Type& type : {kHalf, kBrainFloat}) {
    for (std::uint64_t bits = 0; bits < 65536; ++bits) {
      ASSERT_TRUE(same_bits(type, {type.encode(type.decode(bits))}, {bits}));
    }
  }
}

}  // namespace
}  // namespace vecact::test
