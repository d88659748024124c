#include "backend_fixture.h"

#include <cmath>
#include <ios>
#include <sstream>

DEFINE_bool(huge, false, "Also run on more than 2^31 elements, which takes 4 GB");

namespace vecact::test {

void BackendTest::SetUp() {
  const vecact_context pinned = make_context(backend(), VECACT_PRECISE);
  vecact_backend resolved = VECACT_BACKEND_AUTO;
  const vecact_status status = vecact_resolve_backend(&pinned, &resolved);
  if (status == VECACT_ERROR_BACKEND_UNAVAILABLE) GTEST_SKIP() << vecact_status_message(status);
  ASSERT_OK(status);
  ASSERT_EQ(resolved, backend());
}

void BackendTest::for_each_variant(const std::function<void(const Variant&)>& body) {
  for (const Variant& variant : kVariants) {
    SCOPED_TRACE(variant.name);
    if (!HasFatalFailure()) body(variant);
  }
}

void BackendTest::for_each_kernel(const std::function<void(const Op&, const Variant&)>& body) {
  for (const Op& op : all_ops()) {
    SCOPED_TRACE(op.name);
    for_each_variant([&](const Variant& variant) { body(op, variant); });
  }
}

Bits BackendTest::run(const Op& op, const Variant& variant, const Bits& x) {
  const Buffer input(backend(), variant.type, x);
  const Buffer output(backend(), variant.type, Bits(x.size(), canary(variant.type)));
  const vecact_context pinned = context(variant);
  const auto n = static_cast<std::int64_t>(x.size());
  EXPECT_EQ(op.flat(variant.type.code, n, input.at(), output.at(), &pinned), VECACT_OK);
  return output.read();
}

Bits special_values(const Type& type) {
  const std::uint64_t infinity = type.encode(HUGE_VAL);
  Bits bits = {1, infinity + 1, infinity | (infinity - 1)};  // The least subnormal; NaN's ends.
  for (const double value : {0.0,
                             HUGE_VAL,
                             std::nan(""),
                             type.smallest_normal(),
                             type.largest(),
                             1e-20,
                             1.0,
                             5.25,
                             5.5,
                             6.0,
                             10.1,
                             10.5,
                             13.1,
                             13.3,
                             14.0,
                             18.0,
                             21.1,
                             37.5,
                             87.3,
                             88.5,
                             100.0,
                             708.3,
                             709.9,
                             0x1p22,
                             0x1p24,
                             1e10,
                             1e20}) {
    bits.push_back(type.encode(value));
  }
  for (std::size_t i = 0, positive = bits.size(); i < positive; ++i) {
    bits.push_back(bits[i] | type.encode(-0.0));
  }
  return bits;
}

Bits mixed_values(const Type& type, std::size_t count) {
  Bits bits = encode_all(type, normal_samples(count, 4, count));
  const Bits special = special_values(type);
  for (std::size_t i = 0; i < special.size() && 7 * i + 3 < count; ++i)
    bits[7 * i + 3] = special[i];
  return bits;
}

Worst worst_error(const Specification& specification, const Variant& variant, const Bits& x,
                  const Bits& y) {
  const Type& type = variant.type;
  const Bound bound = specification.bound(variant);
  Worst worst;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double input = type.decode(x[i]);
    const auto share = error_share<long double>(bound, input, type.decode(y.at(i)),
                                                specification.truth(type, input));
    worst.update({static_cast<double>(share), input});
  }
  return worst;
}

::testing::AssertionResult within_bound(const Worst& worst) {
  if (worst.share <= 1) return ::testing::AssertionSuccess();
  std::ostringstream exact;
  exact << std::hexfloat << worst.x;
  return ::testing::AssertionFailure()
         << "the error is " << worst.share << " times the bound at x = " << worst.x << " = "
         << exact.str();
}

::testing::AssertionResult same_bits(const Type& type, const Bits& actual, const Bits& expected) {
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    const double got = type.decode(actual[i]);
    const double wanted = type.decode(expected[i]);
    if (std::isnan(got) && std::isnan(wanted)) continue;
    return ::testing::AssertionFailure() << "element " << i << " is " << got << ", not " << wanted;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace vecact::test
