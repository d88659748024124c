// The fixture of every test that runs once per backend, and the checks that those tests share.
#pragma once

#include <gflags/gflags.h>
#include <gtest/gtest.h>
#include <vecact/c_api.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/buffer.h"
#include "support/ops.h"

DECLARE_bool(huge);
DECLARE_uint64(sweep_stride);

#define ASSERT_OK(call)                                                \
  do {                                                                 \
    const vecact_status asserted = (call);                             \
    ASSERT_EQ(asserted, VECACT_OK) << vecact_status_message(asserted); \
  } while (false)

// Skips a test for want of a backend, or fails it if VECACT_REQUIRE names that backend.
#define VECACT_SKIP_WITHOUT(backend, reason)                        \
  do {                                                              \
    ASSERT_FALSE(::vecact::test::is_required(backend)) << (reason); \
    GTEST_SKIP() << (reason);                                       \
  } while (false)

// Runs a suite's tests on the given backends.
#define VECACT_ON_BACKENDS(Suite, ...)                                \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return vecact_backend_name(test.param); })
#define VECACT_CPU_BACKENDS \
  VECACT_BACKEND_SCALAR, VECACT_BACKEND_AVX2, VECACT_BACKEND_AVX512, VECACT_BACKEND_NEON
#define VECACT_ALL_BACKENDS VECACT_CPU_BACKENDS, VECACT_BACKEND_CUDA

namespace vecact::test {

/// The elements of each input of an op. An op ignores those that it lacks.
using Inputs = std::vector<Bits>;

/// Whether the variable VECACT_REQUIRE, a list such as "cuda,avx512", has the backend.
bool is_required(vecact_backend backend);

/// Skips if the backend cannot run here, and fails if pinning it would run another.
class BackendTest : public ::testing::TestWithParam<vecact_backend> {
 protected:
  void SetUp() override;

  [[nodiscard]] static vecact_backend backend() { return GetParam(); }
  [[nodiscard]] static vecact_context context(const Variant& variant) {
    return make_context(backend(), variant.accuracy);
  }

  /// Both stop at the first fatal failure.
  static void for_each_variant(const std::function<void(const Variant&)>& body);
  static void for_each_kernel(const std::function<void(const Op&, const Variant&)>& body);

  /// One flat, aligned call.
  static Bits run(const Op& op, const Variant& variant, const Inputs& inputs);
};

/// Zeros, infinities, NaNs, the ends of the type's ranges, and where formulas change their ways.
Bits special_values(const Type& type);

/// In the order of their bits.
Bits every_16_bit_number();

/// `count` values: normal(0, 4), with the special values scattered among them.
Bits mixed_values(const Type& type, std::size_t count);

/// mixed_values for each of three inputs, in three different orders.
Inputs mixed_inputs(const Type& type, std::size_t count);

/// A number that no op gives for the values above: it marks memory that must stay untouched.
inline std::uint64_t canary(const Type& type) { return type.encode(-12345); }

inline std::array<vecact_layout, 2> both_orders(std::int64_t batch, std::int64_t channels,
                                                std::int64_t time) {
  return {{VECACT_LAYOUT_CHANNELS_FIRST(batch, channels, time),
           VECACT_LAYOUT_CHANNELS_LAST(batch, time, channels)}};
}

/// The worst error as a share of the bound, and its inputs.
struct Worst {
  double share = 0;
  Point at = {};

  void update(const Worst& other) {
    if (!(other.share <= share) && !std::isnan(share)) *this = other;
  }
};

Worst worst_error(const Op& op, const Variant& variant, const Inputs& inputs, const Bits& y);

::testing::AssertionResult within_bound(const Worst& worst);

/// Equal bits, except that any NaN matches any other.
::testing::AssertionResult same_bits(const Type& type, const Bits& actual, const Bits& expected);

}  // namespace vecact::test
