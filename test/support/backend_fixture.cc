#include "support/backend_fixture.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ios>
#include <numeric>
#include <sstream>

DEFINE_bool(huge, false, "Also run on more than 2^31 elements, which takes 7 GB");

namespace vecact::test {

bool is_required(vecact_backend backend) {
  const char* names = std::getenv("VECACT_REQUIRE");  // NOLINT(concurrency-mt-unsafe): only setenv.
  std::istringstream list(names != nullptr ? names : "");
  bool is_listed = false;
  for (std::string name; std::getline(list, name, ',');) {
    vecact_backend listed = VECACT_BACKEND_AUTO;
    EXPECT_EQ(vecact_backend_from_name(name.c_str(), &listed), VECACT_OK)
        << "VECACT_REQUIRE names the unknown backend '" << name << "'";
    is_listed |= listed == backend;
  }
  return is_listed;
}

void BackendTest::SetUp() {
  const vecact_context pinned = make_context(backend(), VECACT_PRECISE);
  vecact_backend resolved = VECACT_BACKEND_AUTO;
  const vecact_status status = vecact_resolve_backend(&pinned, &resolved);
  if (status == VECACT_ERROR_BACKEND_UNAVAILABLE) {
    VECACT_SKIP_WITHOUT(backend(), vecact_status_message(status));
  }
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

Bits BackendTest::run(const Op& op, const Variant& variant, const Inputs& inputs) {
  const std::size_t n = inputs.front().size();
  const Type& y_type = op.output(variant.type);
  const Buffer output(backend(), y_type, Bits(n, canary(y_type)));
  const vecact_context pinned = context(variant);
  Arrays arrays = {
      variant.type.code, 1, static_cast<std::int64_t>(n), {}, {}, output.at(), 0, &pinned};
  std::vector<Buffer> buffers;
  for (std::size_t i = 0; i < op.inputs; ++i) {
    arrays.in[i] = buffers.emplace_back(backend(), variant.type, inputs.at(i)).at();
  }
  EXPECT_EQ(op.call(arrays), VECACT_OK);
  return output.read();
}

Bits special_values(const Type& type) {
  const std::uint64_t infinity = type.encode(HUGE_VAL);
  Bits bits = {1, infinity + 1, infinity | (infinity - 1)};  // The least subnormal; NaN's ends.
  std::vector<double> values = {0, HUGE_VAL, std::nan(""), type.smallest_normal(), type.largest()};
  values.insert(values.end(), {1e-20, 0.75,  1.0,   3.0,   5.25,   5.5,    6.0,  8.83, 10.1, 10.5,
                               13.1,  13.3,  14.0,  18.0,  21.1,   30.0,   37.5, 87.3, 88.5, 91.8,
                               100.0, 708.3, 709.9, 714.9, 0x1p22, 0x1p24, 1e10, 1e20});
  // Where exp overflows and leaves the normal range, and the neighbours.
  for (const double edge : {type.largest(), type.smallest_normal()}) {
    const std::uint64_t nearest = type.encode(std::fabs(std::log(edge)));
    bits.insert(bits.end(), {nearest - 1, nearest, nearest + 1});
  }
  for (const double value : values) {
    bits.push_back(type.encode(value));
  }
  for (std::size_t i = 0, positive = bits.size(); i < positive; ++i) {
    bits.push_back(bits[i] | type.encode(-0.0));
  }
  return bits;
}

Bits every_16_bit_number() {
  Bits x(65536);
  std::iota(x.begin(), x.end(), 0);
  return x;
}

Bits mixed_values(const Type& type, std::size_t count) {
  Bits bits = encode_all(type, normal_samples(count, 4, count));
  const Bits special = special_values(type);
  for (std::size_t i = 0; i < special.size() && 7 * i + 3 < count; ++i)
    bits[7 * i + 3] = special[i];
  return bits;
}

Inputs mixed_inputs(const Type& type, std::size_t count) {
  Inputs inputs(3, mixed_values(type, count));
  std::rotate(inputs[1].begin(), inputs[1].begin() + static_cast<std::ptrdiff_t>(count / 11),
              inputs[1].end());
  std::reverse(inputs[2].begin(), inputs[2].end());
  return inputs;
}

Worst worst_error(const Op& op, const Variant& variant, const Inputs& inputs, const Bits& y) {
  Worst worst;
  for (std::size_t i = 0; i < inputs.front().size(); ++i) {
    Point point = {};
    for (std::size_t k = 0; k < op.inputs; ++k) point[k] = variant.type.decode(inputs.at(k)[i]);
    worst.update({op.expect(variant, point).share(op.output(variant.type).decode(y.at(i))), point});
  }
  return worst;
}

::testing::AssertionResult within_bound(const Worst& worst) {
  if (worst.share <= 1) return ::testing::AssertionSuccess();
  std::ostringstream inputs;
  for (const double x : worst.at)
    inputs << " " << std::defaultfloat << x << " = " << std::hexfloat << x << ";";
  return ::testing::AssertionFailure()
         << "the error is " << worst.share << " times the bound at" << inputs.str();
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
