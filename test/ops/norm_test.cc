// RMS, layer and group norms against their definitions.
#include <glog/logging.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "ops/fused_fixture.h"

namespace vecact::test {
namespace {

/// A row's z. In long double, the differences from an element near the mean are exact enough for
/// f64.
std::vector<long double> standardised(std::vector<long double> x, vecact_norm norm, double eps) {
  const auto mean_of = [&](const std::function<long double(long double)>& term) {
    long double sum = 0;
    long double lost = 0;
    for (const long double each : x) {
      const long double next = sum + term(each);
      lost += std::fabs(sum) > std::fabs(term(each)) ? (sum - next) + term(each)
                                                     : (term(each) - next) + sum;
      sum = next;
    }
    return (sum + lost) / static_cast<long double>(x.size());
  };
  for (int pass = 0; norm != VECACT_RMS_NORM && pass < 2; ++pass) {
    const long double mean = mean_of([](long double each) { return each; });
    for (long double& each : x) each -= mean;
  }
  const long double spread = std::sqrt(mean_of([](long double each) { return each * each; }) + eps);
  for (long double& each : x) each = spread == 0 ? 0 : each / spread;
  return x;
}

std::vector<double> geometric(double first, double limit, double ratio) {
  std::vector<double> terms = {first};
  while (terms.back() * ratio < limit) terms.push_back(terms.back() * ratio);
  return terms;
}

/// The indices of the elements that are normalised together.
std::vector<std::vector<std::size_t>> groups_of(const FusedCase& given) {
  const vecact_stages& stages = given.stages;
  const bool is_grouped = stages.norm == VECACT_GROUP_NORM;
  std::vector<std::vector<std::size_t>> groups(
      static_cast<std::size_t>(stages.batch * (is_grouped ? stages.groups : stages.rows)));
  for (std::int64_t i = 0; i < stages.batch * stages.rows * stages.cols; ++i) {
    const std::int64_t row = i / stages.cols;
    const std::int64_t channel = given.is_channels_first() ? row % stages.rows : i % stages.cols;
    const std::int64_t group =
        is_grouped ? row / stages.rows * stages.groups + channel * stages.groups / given.channels()
                   : row;
    groups[static_cast<std::size_t>(group)].push_back(static_cast<std::size_t>(i));
  }
  return groups;
}

class Norms : public FusedTest {
 protected:
  /// Of a case whose only stage is its norm, with or without a bias.
  static void expect_within_bound(const FusedCase& given) {
    const Type& type = given.variant.type;
    const Bits y = call(given).y;
    const auto at = [&](const Type& element, const Operand& operand, std::size_t i, double absent) {
      return operand.bits.empty() ? absent
                                  : element.decode(operand.bits[given.index_in(operand, i)]);
    };
    const std::int64_t cols = given.stages.cols;
    Bound bound = exact_in(given.y_type);
    bound.ulps = given.y_type.size == 2 ? 0.5 : 0;
    bound.may_cancel = true;
    double worst = 0;
    for (const std::vector<std::size_t>& group : groups_of(given)) {
      std::vector<long double> x;
      x.reserve(group.size());
      for (const std::size_t i : group) {
        x.push_back(
            type.parameter().round(at(type, given.x, i, 0) + at(type, given.bias, i, -0.0)));
      }
      const std::vector<long double> z = standardised(x, given.stages.norm, given.stages.eps);
      for (std::size_t k = 0; k < group.size(); ++k) {
        const std::size_t i = group[k];
        const long double w = type.parameter().round(at(given.weight_type, given.weight, i, 1) +
                                                     given.stages.weight_offset);
        const long double b = at(given.weight_type, given.shift, i, -0.0);
        const long double truth = z[k] * w + b;
        const double result = given.y_type.decode(y[i]);
        bound.constant = static_cast<double>((type.code == VECACT_F64 ? 0x1p-49 : 0x1p-20) *
                                             ((1 + std::fabs(z[k])) * std::fabs(w) + std::fabs(b)));
        const auto share = static_cast<double>(
            result == truth ? 0 : error_share<long double>(bound, 0, result, truth));
        ASSERT_LE(share, 1) << "element " << i << " of rows of " << cols << " is " << result
                            << ", not " << truth;
        worst = std::max(worst, share);
      }
    }
    VLOG(1) << given.variant.name << " on " << cols << ": " << worst << " of the bound";
  }

  /// Every norm of one row, which for a group norm is cut into a few channels.
  static void check_row(const Variant& variant, const std::vector<double>& x, double eps) {
    FusedCase given(variant, 1, 1, static_cast<std::int64_t>(x.size()));
    given.x = {encode_all(variant.type, x)};
    given.stages.eps = eps;
    for (const vecact_norm norm : {VECACT_RMS_NORM, VECACT_LAYER_NORM}) {
      given.stages.norm = norm;
      expect_within_bound(given);
    }
    given.stages.norm = VECACT_GROUP_NORM;
    given.stages.groups = 1;
    given.stages.cols = std::gcd(given.stages.cols, std::int64_t{60});
    given.stages.rows = static_cast<std::int64_t>(x.size()) / given.stages.cols;
    expect_within_bound(given);
    expect_within_bound(given.with_channels_first());
  }

  static std::vector<double> samples(std::size_t count, double mean, double deviation) {
    std::vector<double> x = normal_samples(count, deviation, count);
    for (double& each : x) each += mean;
    return x;
  }
};

TEST_P(Norms, EveryShortLengthAndSomeLongOnes) {
  for_each_variant([](const Variant& variant) {
    for (std::size_t cols = 1; cols <= 140; ++cols) check_row(variant, samples(cols, 0.3, 2), 1e-5);
    for (const std::size_t cols : {511U, 4096U, 14337U})
      check_row(variant, samples(cols, 0, 2), 1e-6);
  });
  check_row(kVariants[0], samples(2'000'003, 5, 2), 1e-6);
}

TEST_P(Norms, WeightsOfEitherTypeForEachItemOrRow) {
  for_each_variant([](const Variant& variant) {
    for (int choice = 0; choice < 16; ++choice) {
      FusedCase given(variant, 2, 3, 77);
      const bool has_items = (choice & 1) != 0;
      const bool has_rows = (choice & 2) != 0;
      const std::size_t count = 77U * (has_items ? 2 : 1) * (has_rows ? 3 : 1);
      if ((choice & 4) != 0) given.weight_type = given.y_type = variant.type.parameter();
      given.x = {encode_all(variant.type, samples(given.size(), 1, 2))};
      given.weight = {encode_all(given.weight_type, samples(count, 0, 1)), has_items, has_rows};
      given.stages.norm = VECACT_RMS_NORM;
      given.stages.weight_offset = choice % 3;
      given.gap = choice % 3;
      if ((choice & 8) != 0) {
        given.stages.norm = VECACT_LAYER_NORM;
        given.shift = {encode_all(given.weight_type, samples(count, 0.5, 3)), has_items, has_rows};
        given.bias = shared_row(encode_all(variant.type, samples(77, 0, 1)));
      }
      expect_within_bound(given);
    }
  });
}

TEST_P(Norms, MeansOfAnySizeBesideTheDeviation) {
  for_each_variant([](const Variant& variant) {
    for (const double mean : geometric(0.25, std::min(variant.type.largest() / 2, 1e19), 1.9)) {
      check_row(variant, samples(1000, mean, 1), 0);
      check_row(variant, samples(3, -mean, 1), 1e-5);
    }
  });
}

TEST_P(Norms, RowsOfAnySize) {
  for_each_variant([](const Variant& variant) {
    const double least = variant.type.decode(1);
    const double step = variant.type.code == VECACT_F64 ? 1e7 : 7;
    for (const double size : geometric(least, variant.type.largest() / 16, step)) {
      for (const double eps : {0.0, 1e-6}) check_row(variant, samples(100, size, size), eps);
    }
    const double most = variant.type.largest();
    check_row(variant, {most, -most, most, most / 3}, 1e-6);
  });
}

// Where one element of many is a step away, the deviation is far below what the mean can show.
TEST_P(Norms, ConstantAndNearlyConstantRows) {
  for_each_variant([](const Variant& variant) {
    const Type& type = variant.type;
    for (const double value :
         {0.0, 0.1, 300.0, -12345.6, type.smallest_normal(), type.largest() / 1.1}) {
      std::vector<double> x(8192, type.round(value));
      for (const double eps : {0.0, 1e-6}) check_row(variant, x, eps);
      x[77] = type.decode(type.encode(value) + 1);
      for (const double eps : {0.0, 1e-6}) check_row(variant, x, eps);
    }
  });
}

TEST_P(Norms, FaultsThatEnginesHaveShipped) {
  FusedCase cancels(kVariants[0], 1, 1, 3);
  cancels.x = {encode_all(kFloat, {1e6, 1e6 + 1, 1e6 + 2})};
  cancels.stages.norm = VECACT_LAYER_NORM;
  const Bits y = call(cancels).y;
  EXPECT_NEAR(kFloat.decode(y[0]), -1.2247449, 1e-6);
  EXPECT_EQ(kFloat.decode(y[1]), 0);

  FusedCase overflows(kVariants[3], 1, 1, 8192);
  overflows.x = {Bits(8192, kHalf.encode(300))};
  overflows.stages.norm = VECACT_RMS_NORM;
  EXPECT_EQ(call(overflows).y, Bits(8192, kHalf.encode(1)));
}

TEST_P(Norms, ANanOrAnInfinitySpoilsItsRowAlone) {
  for_each_variant([](const Variant& variant) {
    for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
      for (const vecact_norm norm : {VECACT_RMS_NORM, VECACT_LAYER_NORM}) {
        FusedCase given(variant, 1, 3, 70);
        given.x = {encode_all(variant.type, samples(210, 0, 2))};
        given.stages.norm = norm;
        Bits expected = call(given).y;
        std::fill_n(expected.begin() + 70, 70, variant.type.encode(std::nan("")));
        for (const std::size_t i : {70U, 100U, 139U}) {
          FusedCase spoiled = given;
          spoiled.x.bits[i] = variant.type.encode(bad);
          EXPECT_TRUE(same_bits(variant.type, call(spoiled).y, expected));
        }
      }
    }
  });
}

TEST_P(Norms, AnRmsNormKeepsTheSignOfZero) {
  for_each_variant([](const Variant& variant) {
    FusedCase given(variant, 1, 1, 4);
    given.x = {encode_all(variant.type, {-0.0, 0, 2, 0})};
    given.weight = shared_row(encode_all(variant.type, {1, 1, -0.0, -1}));
    given.stages.norm = VECACT_RMS_NORM;
    EXPECT_EQ(call(given).y, encode_all(variant.type, {-0.0, 0, -0.0, -0.0}));
  });
}

class GroupNorms : public Norms {};

// Each group has a size and a mean of its own, so they settle after different numbers of passes.
TEST_P(GroupNorms, UnlikeGroupsSideBySideWithWeightsForEachItem) {
  for_each_variant([](const Variant& variant) {
    for (const std::int64_t size : {1, 10, 300}) {
      const std::int64_t channels = size == 300 ? 900 : 330;
      FusedCase given(variant, 2, 37, channels);
      std::vector<double> x = samples(given.size(), 0, 1);
      const double most = std::sqrt(variant.type.largest());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::int64_t group = static_cast<std::int64_t>(i) % channels / size;
        const std::array<double, 4> kinds = {x[i] + 200, x[i] * most * 4, x[i], x[i] / most / most};
        x[i] = kinds.at(static_cast<std::size_t>(group % 4));
      }
      given.x = {encode_all(variant.type, x)};
      given.weight_type = variant.type.parameter();
      const auto count = static_cast<std::size_t>(channels);
      given.weight = {encode_all(given.weight_type, samples(2 * count, 1, 1)), true, false};
      given.shift = shared_row(encode_all(given.weight_type, samples(count, 0, 3)));
      given.stages.norm = VECACT_GROUP_NORM;
      given.stages.groups = channels / size;
      expect_within_bound(given);
      expect_within_bound(given.with_channels_first());
    }
  });
}

// A GPU sums about the first element, and shares such a group among blocks.
TEST_P(GroupNorms, ALargeGroupThatStartsWithAnOutlier) {
  for (const Variant& variant : {kVariants[0], kVariants[4]}) {
    for (const std::int64_t time : {16384, 30001}) {
      FusedCase given(variant, 1, time, 12);
      std::vector<double> x = samples(given.size(), 100, 1);
      x[0] = -3e4;
      given.x = {encode_all(variant.type, x)};
      given.stages.norm = VECACT_GROUP_NORM;
      given.stages.groups = 2;
      expect_within_bound(given);
      expect_within_bound(given.with_channels_first());
    }
  }
}

TEST_P(GroupNorms, ANanOrAnInfinitySpoilsItsGroupAlone) {
  for_each_variant([](const Variant& variant) {
    for (const double bad : {std::nan(""), -HUGE_VAL}) {
      FusedCase given(variant, 2, 50, 21);
      given.x = {encode_all(variant.type, samples(given.size(), 0, 2))};
      given.stages.norm = VECACT_GROUP_NORM;
      given.stages.groups = 7;
      for (FusedCase each : {given, given.with_channels_first()}) {
        Bits expected = call(each).y;
        const std::vector<std::size_t> spoiled = groups_of(each)[2];
        for (const std::size_t i : spoiled) expected[i] = variant.type.encode(std::nan(""));
        for (const std::size_t i : {spoiled[100], spoiled[0]}) {
          each.x.bits[i] = variant.type.encode(bad);
          EXPECT_TRUE(same_bits(variant.type, call(each).y, expected));
        }
      }
    }
  });
}

VECACT_ON_BACKENDS(Norms, VECACT_ALL_BACKENDS);
VECACT_ON_BACKENDS(GroupNorms, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
