// The backward passes of both Snakes, against the derivatives of their definitions.
#include <vecact/vecact.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ops/antialias_fixture.h"
#include "support/executors.h"

namespace vecact::test {
namespace {

using Wide = long double;
using Samples = std::vector<Wide>;

struct Gradients {
  Bits dx;  // Among its canaries.
  Bits dalpha;
  Bits dbeta;
};

/// One layer's backward pass.
struct Pass {
  Pass(const Variant& given, bool filtered, std::int64_t batch, std::int64_t channels,
       std::int64_t time)
      : variant(given),
        is_filtered(filtered),
        x(normal_tensor(given.type, batch, channels, time)),
        dy(x) {
    dy.bits = encode_all(given.type, normal_samples(x.bits.size(), 1, 5));
    for (const double each : normal_samples(static_cast<std::size_t>(channels), 1.5, 7))
      alpha.push_back(given.type.parameter().round(each));
  }

  [[nodiscard]] Gradients run(const vecact_context& context, Placement of_x = {Placement::kFirst},
                              std::int64_t dy_gap = 0) const {
    const Type& type = variant.type;
    const auto placed = [&](const auto& values) {
      return Buffer(context.backend, type.parameter(),
                    encode_all(type.parameter(), {values.begin(), values.end()}));
    };
    const Placement of_dy = {of_x.order, dy_gap};
    const vecact_layout layout = of_x.layout(x, of_dy);
    const Buffer xs(context.backend, type, of_x.place(type, x));
    const Buffer dys(context.backend, type, of_dy.place(type, dy));
    const Buffer dx(context.backend, type, of_x.view(x).blank(type));
    const std::array<Buffer, 6> held = {placed(alpha),   placed(beta.empty() ? alpha : beta),
                                        placed(alpha),   placed(alpha),
                                        placed(taps.up), placed(taps.down)};
    const auto& [alphas, betas, dalpha, dbeta, up, down] = held;
    const void* second = beta.empty() ? nullptr : betas.at();
    void* dsecond = beta.empty() ? nullptr : dbeta.at();
    ContextWithScratch pinned(context);
    EXPECT_EQ(is_filtered ? vecact_snake_antialiased_backward(
                                type.code, &layout, model, alphas.at(), second, up.at(), down.at(),
                                xs.at(of_x.offset), dys.at(), dx.at(of_x.offset), dalpha.at(),
                                dsecond, pinned.get())
                          : vecact_snake_backward(type.code, &layout, model, alphas.at(), second,
                                                  xs.at(of_x.offset), dys.at(), dx.at(of_x.offset),
                                                  dalpha.at(), dsecond, pinned.get()),
              VECACT_OK);
    return {dx.read(), dalpha.read(), dbeta.read()};
  }

  [[nodiscard]] Samples signal(const Tensor& tensor, std::int64_t item, std::int64_t c) const {
    Samples values;
    for (std::int64_t t = 0; t < tensor.time; ++t)
      values.push_back(variant.type.decode(tensor.bits[tensor.index(item, c, t)]));
    return values;
  }

  Variant variant;
  bool is_filtered;
  Tensor x;
  Tensor dy;
  vecact_snake_model model = VECACT_SNAKE_PLAIN;
  std::vector<double> alpha;
  std::vector<double> beta;  // Empty if there is none.
  Taps taps = Taps::kaiser();
};

/// Calls term(t, n, weight) for each product that joins sample t to sample n of the doubled rate.
template <class Term>
void for_each_tap(const Pass& pass, bool is_up, const Term& term) {
  const std::int64_t time = pass.x.time;
  const auto inside = [](std::int64_t i, std::int64_t size) {
    return static_cast<std::size_t>(std::clamp<std::int64_t>(i, 0, size - 1));
  };
  for (std::int64_t t = 0; t < time; ++t) {
    if (!pass.is_filtered) term(inside(t, time), inside(t, time), 1);
    for (std::size_t k = 0; pass.is_filtered && k < 12; ++k) {
      const auto j = static_cast<std::int64_t>(k);
      if (is_up) {
        const std::int64_t odd = 1 - j % 2;
        term(inside(t + 2 + odd - j / 2, time), inside(2 * t + odd, 2 * time), 2 * pass.taps.up[k]);
      } else {
        term(inside(t, time), inside(2 * t + j - 5, 2 * time), pass.taps.down[k]);
      }
    }
  }
}

Wide largest_near(const Samples& values, std::size_t t, bool is_filtered) {
  const std::size_t reach = is_filtered ? 5 : 0;
  Wide largest = 0;
  for (std::size_t i = t - std::min(t, reach); i < std::min(t + reach + 1, values.size()); ++i)
    largest = std::max(largest, std::fabs(values[i]));
  return largest;
}

/// A channel's a and g, as the model rounds them, and their derivatives by alpha and beta.
struct Derived {
  Derived(const Pass& pass, std::size_t c) : a(pass.alpha[c]) {
    const Type& type = pass.variant.type.parameter();
    const auto exponential = [&](double of) {
      return type.size == 4 ? double{std::exp(static_cast<float>(of))} : std::exp(of);
    };
    double denominator = pass.beta.empty() ? pass.alpha[c] : pass.beta[c];
    g = denominator;
    if (pass.model == VECACT_SNAKE_GAIN) return;
    if (pass.model == VECACT_SNAKE_LOG_BETA) {
      da = a = exponential(pass.alpha[c]);
      dg = std::exp(Wide{denominator});
      denominator = exponential(denominator);
    }
    if (pass.model != VECACT_SNAKE_PLAIN) denominator = type.round(denominator + type.round(1e-9));
    const bool is_exact = pass.model == VECACT_SNAKE_PLAIN && pass.beta.empty();
    if (is_exact && a == 0) a = 1e-400L;  // The limit.
    g = is_exact ? 1 / a : type.round(1 / denominator);
    dg *= -g * g;
  }

  Wide a;
  Wide g;
  Wide da = 1;
  Wide dg = 1;
};

/// The point is the channel, the time (-1 for alpha, -2 for beta) and the length.
Worst worst_gradient(const Pass& pass, const Gradients& found) {
  const Type& type = pass.variant.type;
  const Wide epsilon = (pass.is_filtered ? 0x1p-18 : 0x1p-20) * (type.size == 8 ? 0x1p-29 : 1);
  Worst worst;
  for (std::int64_t channel = 0; channel < pass.x.channels; ++channel) {
    const auto c = static_cast<std::size_t>(channel);
    const auto compare = [&](const Type& of, std::uint64_t bits, Wide truth, Wide allowed,
                             double t) {
      Bound bound = exact_in(of);
      bound.ulps = of.size == 2 ? 0.5 : 0;
      const Wide error = std::fabs(of.decode(bits) - truth);
      const Wide share = error == 0 ? 0 : error / (allowed + allowed_error<Wide>(bound, 0, truth));
      worst.update({static_cast<double>(share),
                    {static_cast<double>(c), t, static_cast<double>(pass.x.time)}});
    };
    const auto [a, g, da, dg] = Derived(pass, c);
    Wide by_a = 0;
    Wide by_g = 0;
    Wide mass = 0;
    for (std::int64_t item = 0; item < pass.x.batch; ++item) {
      const Samples x = pass.signal(pass.x, item, channel);
      const Samples dy = pass.signal(pass.dy, item, channel);
      Samples u(2 * x.size());
      Samples du(2 * x.size());
      Samples dx(x.size());
      for_each_tap(pass, true, [&](auto t, auto n, Wide tap) { u[n] += tap * x[t]; });
      for_each_tap(pass, false, [&](auto t, auto n, Wide tap) { du[n] += tap * dy[t]; });
      for (std::size_t n = 0; n < u.size(); ++n) {
        const Wide sine = std::sin(a * u[n]);
        const Wide slope = g * std::sin(2 * a * u[n]);
        by_a += du[n] * u[n] * slope;
        by_g += du[n] * sine * sine;
        du[n] *= 1 + a * slope;
      }
      for_each_tap(pass, true, [&](auto t, auto n, Wide tap) { dx[t] += tap * du[n]; });
      for (std::size_t t = 0; t < x.size(); ++t) {
        const Wide size = largest_near(x, t, pass.is_filtered);
        mass += std::fabs(dy[t]) * size * size;
        compare(type, found.dx[pass.x.index(item, channel, 0) + t], dx[t],
                epsilon * largest_near(dy, t, pass.is_filtered) *
                    (1 + std::fabs(g * a) * (1 + std::fabs(a) * size)),
                static_cast<double>(t));
      }
    }
    const Wide of_alpha = epsilon * mass * std::fabs(2 * g * a * da);
    const Wide of_beta = epsilon * mass * std::fabs(a * a * dg);
    if (pass.beta.empty()) {
      compare(type.parameter(), found.dalpha[c], by_a * da + by_g * dg, of_alpha + of_beta, -1);
    } else {
      compare(type.parameter(), found.dalpha[c], by_a * da, of_alpha, -1);
      compare(type.parameter(), found.dbeta[c], by_g * dg, of_beta, -2);
    }
  }
  return worst;
}

class SnakeBackward : public BackendTest {
 protected:
  template <class Body>
  static void for_each_pass(const Body& body) {
    for_each_variant([&](const Variant& variant) {
      for (const bool is_filtered : {false, true}) {
        SCOPED_TRACE(is_filtered ? "anti-aliased" : "plain");
        body(variant, is_filtered);
      }
    });
  }

  static ::testing::AssertionResult is_right(const Pass& pass) {
    return within_bound(worst_gradient(pass, pass.run(context(pass.variant))));
  }
};

TEST_P(SnakeBackward, EveryLengthAroundTheEndsOfAStretch) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    for (const std::int64_t first : {1, 20, 235, 475}) {
      for (std::int64_t time = first; time < first + 24; ++time) {
        Pass pass(variant, is_filtered, 1, 2, time);
        if (time % 2 == 0 || time < 12) pass.taps = kLopsided;
        ASSERT_TRUE(is_right(pass));
      }
    }
  });
}

TEST_P(SnakeBackward, EveryModelWithAndWithoutBeta) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    Pass pass(variant, is_filtered, 2, 19, 37);
    for (pass.model = 0; pass.model <= VECACT_SNAKE_GAIN; ++pass.model) {
      SCOPED_TRACE(pass.model);
      pass.beta.clear();
      EXPECT_TRUE(pass.model == VECACT_SNAKE_GAIN || is_right(pass));
      pass.beta.assign(pass.alpha.rbegin(), pass.alpha.rend());
      EXPECT_TRUE(is_right(pass));
    }
  });
}

// With one sample in a channel, no error hides in a sum.
TEST_P(SnakeBackward, AlphasOfEverySizeAndZero) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    Pass pass(variant, is_filtered, 1, 6000, 1);
    for (std::size_t c = 0; c < pass.alpha.size(); ++c) {
      const int exponent = c < 2000 ? static_cast<int>(c % 200) - 160 : 0;
      pass.alpha[c] = variant.type.parameter().round(std::ldexp(pass.alpha[c], exponent));
    }
    pass.alpha[0] = 0;
    EXPECT_TRUE(is_right(pass));
  });
}

TEST_P(SnakeBackward, ALongSumOfEqualTermsKeepsItsBound) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    Pass pass(variant, is_filtered, 2, 1, 20000);
    pass.alpha = {0.125};
    std::fill(pass.x.bits.begin(), pass.x.bits.end(), variant.type.encode(1.1));
    pass.dy = pass.x;
    EXPECT_TRUE(is_right(pass));
  });
}

TEST_P(SnakeBackward, BitsDoNotDependOnTheOrderStridesOrThreads) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    for (const std::int64_t time : {3, 242, 1300}) {
      Pass pass(variant, is_filtered, 2, 41, time);
      pass.model = VECACT_SNAKE_LOG_BETA;
      pass.beta.assign(pass.alpha.rbegin(), pass.alpha.rend());
      const Gradients expected = pass.run(context(variant));
      Tensor dx = pass.x;
      std::copy_n(expected.dx.begin(), dx.bits.size(), dx.bits.begin());
      CountingExecutor threads(3);
      vecact_context threaded = context(variant);
      threaded.executor = threads.get();
      for (const Placement placement :
           {Placement{Placement::kFirst, 3, 1}, Placement{Placement::kLast, 5, 2}}) {
        const Gradients found = pass.run(threaded, placement, 7);
        EXPECT_TRUE(same_bits(variant.type, found.dx, placement.place(variant.type, dx)));
        EXPECT_EQ(found.dalpha, expected.dalpha);
        EXPECT_EQ(found.dbeta, expected.dbeta);
      }
      EXPECT_EQ(threads.calls(), time == 1300 && backend() != VECACT_BACKEND_CUDA ? 2 : 0);
    }
  });
}

// On a GPU, their sums pass the scratch memory.
TEST_P(SnakeBackward, VeryManyChannels) {
  const Pass pass(kVariants[0], false, 1, 120'000, 1);
  const Gradients found = pass.run(context(pass.variant), {Placement::kLast});
  EXPECT_TRUE(within_bound(worst_gradient(pass, found)));
}

TEST_P(SnakeBackward, ANanStaysInItsChannel) {
  for_each_pass([](const Variant& variant, bool is_filtered) {
    Pass pass(variant, is_filtered, 1, 3, 30);
    const Gradients clean = pass.run(context(variant));
    pass.x.bits[29] = variant.type.encode(NAN);
    pass.alpha[2] = NAN;
    const Gradients found = pass.run(context(variant));
    for (const std::size_t c : {0U, 2U}) {
      EXPECT_TRUE(std::isnan(variant.type.parameter().decode(found.dalpha[c])));
      EXPECT_TRUE(std::isnan(variant.type.decode(found.dx[30 * c + 29])));
    }
    EXPECT_EQ(found.dalpha[1], clean.dalpha[1]);
    EXPECT_TRUE(std::equal(&found.dx[30], &found.dx[60], &clean.dx[30]));
    EXPECT_TRUE(std::equal(found.dx.data(), &found.dx[24], clean.dx.data()));
  });
}

VECACT_ON_BACKENDS(SnakeBackward, VECACT_ALL_BACKENDS);

TEST(SnakeBackwardInCpp, WorksInPlaceAndOnNothing) {
  const std::array<float, 2> x = {3, -2};
  std::array<float, 2> gradient = {1, 0.5F};
  const float alpha = 0;
  float dalpha = -1;
  const TrainedSnake<float> snake = {SnakeModel::plain, &alpha, nullptr, &dalpha, nullptr};
  ASSERT_EQ(vec_snake_backward(Layout::channels_first(1, 1, 2), snake, x.data(), gradient.data(),
                               gradient.data()),
            Status::ok);
  EXPECT_EQ(dalpha, 9 + 0.5F * 4);
  EXPECT_EQ(gradient, (std::array<float, 2>{1, 0.5F}));
  ASSERT_EQ(vec_snake_antialiased_backward<float>(Layout::channels_first(0, 1, 2), snake, nullptr,
                                                  nullptr, nullptr, nullptr, nullptr),
            Status::ok);
  EXPECT_EQ(dalpha, 0);
}

}  // namespace
}  // namespace vecact::test
