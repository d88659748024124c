// Anti-aliased Snake on whole signals.
#include <glog/logging.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "ops/antialias_fixture.h"
#include "support/executors.h"

DEFINE_int64(antialias_samples, 500, "The length of each signal in the search for the worst error");

namespace vecact::test {
namespace {

using Shape = std::array<std::int64_t, 3>;

class Antialias : public AntialiasTest {
 protected:
  static void check_bits(const Layer& layer, const Tensor& x, const Tensor& y,
                         const Placement& from, const Placement& to) {
    if (HasFatalFailure()) return;
    const Type& type = layer.variant.type;
    const Buffer input(backend(), type, from.place(type, x));
    const Buffer output(backend(), type, to.view(x).blank(type));
    ASSERT_OK(layer.call(from.layout(x, to), input.at(from.offset), output.at(to.offset)));
    ASSERT_TRUE(same_bits(type, output.read(), to.place(type, y)))
        << x.batch << " x " << x.channels << " x " << x.time << " from " << from << " to " << to;
  }
};

TEST_P(Antialias, MeetsItsBoundAtEveryLength) {
  for_each_variant([](const Variant& variant) {
    for (const auto& taps : {std::optional<Taps>(), std::optional(kLopsided)}) {
      const Layer layer = usual_layer(variant, 3, taps);
      for (std::int64_t time = 1; time <= 100; ++time) {
        const Tensor x = normal_tensor(variant.type, 2, 3, time);
        const Tensor y = layer.whole(x);
        ASSERT_TRUE(within_bound(layer.worst_error(x, y)));
        check_bits(layer, x, y, {Placement::kLast}, {Placement::kLast});
      }
    }
  });
}

TEST_P(Antialias, EveryLayoutGivesTheSameBits) {
  // Lengths and widths on both sides of where a kernel changes its ways, or ends a piece.
  const std::vector<Shape> shapes = {{2, 70, 1},   {3, 33, 7},   {1, 64, 32},   {2, 65, 33},
                                     {2, 96, 71},  {1, 40, 376}, {2, 24, 187},  {1, 18, 188},
                                     {1, 17, 190}, {1, 9, 193},  {1, 1, 16380}, {1, 2, 16385},
                                     {40, 2, 64},  {2, 3, 763},  {1, 3, 764},   {1, 5, 769}};
  for_each_variant([&](const Variant& variant) {
    for (const auto& [batch, channels, time] : shapes) {
      const Layer layer = usual_layer(variant, channels, kLopsided);
      const Tensor x = normal_tensor(variant.type, batch, channels, time);
      const Tensor y = layer.whole(x);
      ASSERT_TRUE(within_bound(layer.worst_error(x, y)));
      for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
        check_bits(layer, x, y, {order}, {order});
        check_bits(layer, x, y, {order, 5, 3}, {order});
        check_bits(layer, x, y, {order, 8, 1}, {order, 8, 1});
        check_bits(layer, x, y, {order, 0, 2}, {order, 3, 5});
      }
    }
  });
}

TEST_P(Antialias, TapsMayLiveWhereXLives) {
  for_each_variant([](const Variant& variant) {
    const auto parameters = [&] {
      return ChannelParameters::usual(backend(), variant.type, 40, true);
    };
    const Layer from_host(context(variant), variant, parameters(), kLopsided);
    const Layer beside_x(context(variant), variant, parameters(), kLopsided, backend());
    const Tensor x = normal_tensor(variant.type, 2, 40, 376);
    for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
      check_bits(beside_x, x, from_host.whole(x), {order}, {order});
    }
  });
}

// A CPU transposes these in squares of up to 16, and takes the last three rows apart.
TEST_P(Antialias, ShortRowsOfEveryLengthGiveTheBitsOfColumns) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 19, kLopsided);
    for (std::int64_t time = 1; time <= 242; time += time < 50 || time > 220 ? 1 : 19) {
      const Tensor x = normal_tensor(variant.type, 2, 19, time);
      check_bits(layer, x, layer.whole(x), {Placement::kLast}, {Placement::kLast});
    }
  });
}

// Where AVX2's buffer of pairs fills, in f64 and in f32, and where a piece ends.
TEST_P(Antialias, ARowEndsAnywhereAroundTheEndOfABlock) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 2, kLopsided);
    for (const std::int64_t block : {256, 512, 1024, 16384}) {
      for (std::int64_t time = block - 40; time <= block + 40; time += block == 16384 ? 5 : 1) {
        const Tensor x = normal_tensor(variant.type, 1, 2, time);
        check_bits(layer, x, layer.whole(x), {Placement::kLast}, {Placement::kLast});
      }
    }
  });
}

TEST_P(Antialias, AStrideOfZeroRepeatsARow) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 4);
    const Tensor row = normal_tensor(variant.type, 1, 1, 90);
    const Buffer input(backend(), variant.type, row.bits);
    for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
      Tensor x = normal_tensor(variant.type, 2, 4, 90);
      for (std::size_t i = 0; i < x.bits.size(); ++i)
        x.bits[i] = row.bits[order == Placement::kFirst ? i % 90 : i / 90 % 4];
      const Placement dense = {order};
      vecact_layout layout = dense.layout(x, dense);
      layout.x_stride = 0;
      const Buffer output(backend(), variant.type, dense.view(x).blank(variant.type));
      ASSERT_OK(layer.call(layout, input.at(), output.at()));
      EXPECT_TRUE(
          same_bits(variant.type, output.read(), dense.place(variant.type, layer.whole(x))));
    }
  });
}

TEST_P(Antialias, AnyNumberOfThreadsGivesTheSameBits) {
  const std::vector<Shape> shapes = {{1, 1, 100003}, {5, 13, 1601}, {2, 5003, 11}};
  for_each_variant([&](const Variant& variant) {
    for (const auto& [batch, channels, time] : shapes) {
      Layer layer = usual_layer(variant, channels);
      const Tensor x = normal_tensor(variant.type, batch, channels, time);
      const Tensor y = layer.whole(x);
      ASSERT_TRUE(within_bound(layer.worst_error(x, y, 32)));
      CountingExecutor executor(3);
      layer.context.executor = executor.get();
      for (const std::int64_t order : {Placement::kFirst, Placement::kLast})
        check_bits(layer, x, y, {order}, {order});
      EXPECT_EQ(executor.calls(), backend() == VECACT_BACKEND_CUDA ? 0 : 2);
    }
  });
}

// Errors are largest where the samples are alike in size, and their signs follow those of the taps.
TEST_P(Antialias, MeetsItsBoundForParametersAndSignalsOfAnySize) {
  for_each_variant([](const Variant& variant) {
    const Type& type = variant.type;
    const int top = type.parameter().bias();
    std::mt19937_64 random(4);  // NOLINT(cert-msc51-cpp): a failure must repeat.
    const auto draw = [&](int exponent) {
      const double significand = 1 + std::ldexp(static_cast<double>(random() >> 11), -53);
      return std::ldexp(random() % 2 == 0 ? significand : -significand, exponent);
    };
    Worst worst;
    for (const int x_exponent : {2 - type.bias(), -10, 0, type.bias() - 9}) {
      std::vector<double> a;
      std::vector<double> g;
      for (const int angle_exponent : {-60, -22, -8, -2, -1, 0, 2, 12, 40}) {
        for (const int gain_exponent : {-9, 0, 4}) {
          const int a_exponent = std::min(angle_exponent - x_exponent, top);
          a.push_back(draw(a_exponent));
          g.push_back(draw(std::min(gain_exponent - a_exponent, top - 4)));
        }
      }
      const Layer layer(context(variant), variant, {backend(), type, a, g});
      Tensor x = {1, static_cast<std::int64_t>(a.size()), FLAGS_antialias_samples, {}};
      for (std::int64_t i = 0; i < x.channels * x.time; ++i)
        x.bits.push_back(type.encode(draw(x_exponent)));
      const Worst here = layer.worst_error(x, layer.whole(x));
      ASSERT_TRUE(within_bound(here)) << "x near 2^" << x_exponent;
      if (x_exponent == 0) worst.update(here);
    }
    VLOG(1) << variant.name << ": " << worst.share << " of the bound";
  });
}

TEST_P(Antialias, ANonFiniteSampleReachesOnlyItsNeighbours) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 2);
    for (const std::int64_t time : {30, 150}) {
      const Tensor x = normal_tensor(variant.type, 2, 2, time);
      const Tensor y = layer.whole(x);
      for (std::int64_t at = 0; at < time; at += at < 30 ? 1 : 7) {
        Tensor spoiled = x;
        spoiled.bits[x.index(0, 1, at)] = variant.type.encode(at % 2 == 0 ? NAN : -HUGE_VAL);
        Tensor result = layer.whole(spoiled);
        check_bits(layer, spoiled, result, {Placement::kLast}, {Placement::kLast});
        for (std::int64_t t = std::max<std::int64_t>(at - 5, 0); t < std::min(at + 6, time); ++t) {
          result.bits[x.index(0, 1, t)] = y.bits[x.index(0, 1, t)];
        }
        ASSERT_TRUE(same_bits(variant.type, result.bits, y.bits)) << "at " << at;
      }
    }
  });
}

TEST_P(Antialias, KeepsANanParameter) {
  for_each_variant([](const Variant& variant) {
    const Layer layer(context(variant), variant,
                      {backend(), variant.type, {NAN, NAN, 1}, {1, 0, NAN}});
    EXPECT_TRUE(same_bits(variant.type, layer.whole(normal_tensor(variant.type, 1, 3, 100)).bits,
                          Bits(300, variant.type.encode(NAN))));
  });
}

TEST_P(Antialias, SignalsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  const Variant& variant = kVariants[4];
  // The signal repeats, so its end is that of a short one.
  constexpr std::int64_t kPeriod = 1001;
  for (const std::int64_t channels : {1, 96}) {
    const Layer layer = usual_layer(variant, channels);
    const Tensor period = normal_tensor(variant.type, 1, channels, kPeriod);
    const auto size = static_cast<std::int64_t>(period.bits.size());
    const auto end_of = [&](std::int64_t periods) {
      Buffer x(backend(), variant.type, static_cast<std::size_t>(periods * size));
      const Buffer y(backend(), variant.type, static_cast<std::size_t>(periods * size));
      x.tile(period.bits);
      EXPECT_EQ(layer.call(both_orders(1, channels, periods * kPeriod)[channels == 1 ? 0 : 1],
                           x.at(), y.at()),
                VECACT_OK);
      return y.read((periods - 1) * size, period.bits.size());
    };
    EXPECT_TRUE(same_bits(variant.type, end_of((std::int64_t{1} << 31) / size + 2), end_of(2)));
  }
}

VECACT_ON_BACKENDS(Antialias, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
