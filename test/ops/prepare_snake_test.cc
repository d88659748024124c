#include <gtest/gtest.h>
#include <vecact/vecact.h>

#include <array>
#include <cmath>
#include <limits>

#include "support/backend_fixture.h"

namespace vecact {
namespace {

template <class P>
class PrepareSnake : public ::testing::Test {};
using Parameters = ::testing::Types<float, double>;
TYPED_TEST_SUITE(PrepareSnake, Parameters, );

TYPED_TEST(PrepareSnake, PlainTakesTheReciprocal) {
  using Values = std::array<TypeParam, 4>;
  const Values alpha = {2, -0.25, 0, std::numeric_limits<TypeParam>::denorm_min()};
  Values a{};
  Values g{};
  ASSERT_EQ(prepare_snake(SnakeModel::plain, 4, alpha.data(), a.data(), g.data()), Status::ok);
  EXPECT_EQ(a, alpha);
  EXPECT_EQ(g, (Values{0.5, -4, 0, 0}));
}

TYPED_TEST(PrepareSnake, DacAddsItsEpsilonInTheParametersType) {
  using Values = std::array<TypeParam, 3>;
  const auto epsilon = static_cast<TypeParam>(1e-9);
  const Values alpha = {2, 0, -epsilon};
  Values a{};
  Values g{};
  ASSERT_EQ(prepare_snake(SnakeModel::dac, 3, alpha.data(), a.data(), g.data()), Status::ok);
  EXPECT_EQ(a, alpha);
  EXPECT_EQ(g, (Values{1 / (2 + epsilon), 1 / epsilon, 0}));
  EXPECT_EQ(g[0] == 0.5, sizeof(TypeParam) == 4) << "a float absorbs the epsilon";
}

TYPED_TEST(PrepareSnake, LogBetaExponentiatesAndWorksInPlace) {
  std::array<TypeParam, 2> alpha = {1, 0};
  std::array<TypeParam, 2> beta = {-1, -1000};
  ASSERT_EQ(
      prepare_snake(SnakeModel::log_beta, 2, alpha.data(), beta.data(), alpha.data(), beta.data()),
      Status::ok);
  EXPECT_NEAR(alpha[0], M_E, 3e-7);
  EXPECT_EQ(alpha[1], 1);
  EXPECT_NEAR(beta[0], M_E, 5e-7);
  EXPECT_NEAR(beta[1], 1e9, 100);
}

TYPED_TEST(PrepareSnake, ANanGivesANanGain) {
  const TypeParam nan = std::numeric_limits<TypeParam>::quiet_NaN();
  const TypeParam one = 1;
  TypeParam a = 0;
  TypeParam g = 0;
  for (const SnakeModel model : {SnakeModel::plain, SnakeModel::dac}) {
    ASSERT_EQ(prepare_snake(model, 1, &nan, &a, &g), Status::ok);
    EXPECT_TRUE(std::isnan(a) && std::isnan(g));
  }
  ASSERT_EQ(prepare_snake(SnakeModel::log_beta, 1, &one, &nan, &a, &g), Status::ok);
  EXPECT_TRUE(std::isnan(g));
  ASSERT_EQ(prepare_snake(SnakeModel::log_beta, 1, &nan, &one, &a, &g), Status::ok);
  EXPECT_TRUE(std::isnan(a));
}

TYPED_TEST(PrepareSnake, RefusesBadArgumentsAndWritesNothing) {
  std::array<TypeParam, 8> memory = {1, 2, 3, 4, 5, 6, 7, 8};
  const auto before = memory;
  TypeParam* const alpha = memory.data();
  TypeParam* const a = alpha + 3;
  TypeParam* const g = alpha + 6;
  TypeParam* const null = nullptr;
  EXPECT_EQ(prepare_snake(SnakeModel::log_beta, 2, alpha, a, g), Status::null_pointer);
  EXPECT_EQ(prepare_snake(SnakeModel::dac, 2, alpha, a, null), Status::null_pointer);
  EXPECT_EQ(prepare_snake(SnakeModel::dac, -1, alpha, a, g), Status::negative_size);
  EXPECT_EQ(prepare_snake(SnakeModel::dac, 2, alpha, a, a), Status::overlap);
  EXPECT_EQ(prepare_snake(SnakeModel::dac, 2, alpha, alpha + 1, g), Status::overlap);
  EXPECT_EQ(prepare_snake(static_cast<SnakeModel>(4), 2, alpha, a, g), Status::unknown_model);
  EXPECT_EQ(vecact_snake_prepare(VECACT_F16, VECACT_SNAKE_DAC, 2, alpha, nullptr, a, g),
            VECACT_ERROR_UNSUPPORTED_TYPE);
  EXPECT_EQ(prepare_snake(SnakeModel::dac, 0, null, null, null), Status::ok);
  EXPECT_EQ(memory, before);
}

}  // namespace

namespace test {
namespace {

class PreparingSnake : public BackendTest {};

// In double, a GPU's exponential may be a step from the host's.
TEST_P(PreparingSnake, InPlaceWhereTheArraysLiveGivesTheHostsValues) {
  constexpr std::int64_t kChannels = 300;
  const vecact_context pinned = context(kVariants[0]);
  for (const Type& type : {kFloat, kDouble}) {
    for (vecact_snake_model model = 0; model <= VECACT_SNAKE_GAIN; ++model) {
      const Bits given = mixed_values(type, 2 * kChannels);
      const Buffer here(backend(), type, given);
      const Buffer host(VECACT_BACKEND_SCALAR, type, given);
      ASSERT_OK(vecact_snake_prepare_on(type.code, model, kChannels, here.at(), here.at(kChannels),
                                        here.at(), here.at(kChannels), &pinned));
      ASSERT_OK(vecact_snake_prepare(type.code, model, kChannels, host.at(), host.at(kChannels),
                                     host.at(), host.at(kChannels)));
      Bits found = here.read();
      const Bits expected = host.read();
      for (std::size_t i = 0; model == VECACT_SNAKE_LOG_BETA && i < found.size(); ++i) {
        if (found[i] + 2 - expected[i] <= 4) found[i] = expected[i];
      }
      EXPECT_TRUE(same_bits(type, found, expected)) << "model " << model;
    }
  }
}

VECACT_ON_BACKENDS(PreparingSnake, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace test
}  // namespace vecact
