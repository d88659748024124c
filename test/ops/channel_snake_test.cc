// Per-channel Snake in blocked layouts, and with a scale and a shift in every layout.
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/executors.h"
#include "support/tensor.h"

namespace vecact::test {
namespace {

using Shape = std::array<std::int64_t, 3>;

struct Affine {
  bool has_scale;
  bool has_shift;
  bool is_per_item;
};

constexpr Affine kPlain = {false, false, false};
constexpr Affine kBias = {false, true, false};
constexpr Affine kScaleAlone = {true, false, true};
constexpr Affine kAdain = {true, true, true};

const std::vector<std::int64_t> kOrders = {
    Placement::kFirst, Placement::kLast, 1, 2, 4, 8, 16, 32, 64};

/// A call's inputs, and its result in the plainest layout.
class Problem {
 public:
  Problem(const vecact_context& context, const Variant& variant, Shape shape, Affine affine,
          bool with_poles)
      : context_(context),
        variant_(variant),
        affine_(affine),
        x_{shape[0], shape[1], shape[2],
           mixed_values(variant.type, static_cast<std::size_t>(shape[0] * shape[1] * shape[2]))},
        y_(x_),
        parameters_(
            ChannelParameters::usual(context.backend, variant.type, x_.channels, with_poles)),
        stride_(affine.is_per_item ? 2 * x_.channels + 1 : 0),
        style_bits_(encode_all(
            parameter(),
            normal_samples(static_cast<std::size_t>(x_.batch * stride_ + 2 * x_.channels), 1, 3))),
        style_(context.backend, parameter(), style_bits_) {
    const Buffer data(context.backend, variant.type, x_.bits);
    EXPECT_EQ(call(both_orders(x_.batch, x_.channels, x_.time)[0], data.at(), data.at(), context),
              VECACT_OK);
    y_.bits = data.read();
  }

  /// Against the reference, on every `step`th element.
  void check_bound(std::size_t step) const {
    Op snake = op_named("snake");
    Worst worst;
    for (std::size_t i = 0; i < x_.bits.size(); i += step) {
      const std::int64_t row = static_cast<std::int64_t>(i) / x_.time;
      const auto c = static_cast<std::size_t>(row % x_.channels);
      const std::size_t entry = static_cast<std::size_t>(row / x_.channels * stride_) + c;
      const double scale = affine_.has_scale ? parameter().decode(style_bits_[entry]) : 1;
      const double shift =
          affine_.has_shift
              ? parameter().decode(style_bits_[entry + static_cast<std::size_t>(x_.channels)])
              : -0.0;
      const double x = variant_.type.decode(x_.bits[i]);
      const double v = parameter().code == VECACT_F64
                           ? std::fma(scale, x, shift)
                           : std::fmaf(static_cast<float>(scale), static_cast<float>(x),
                                       static_cast<float>(shift));
      snake.scalars = {parameters_.a_values[c], parameters_.g_values[c]};
      worst.update({snake.expect(variant_, {v}).share(variant_.type.decode(y_.bits[i])), {v}});
    }
    ASSERT_TRUE(within_bound(worst));
  }

  void check_bits(const Placement& from, const Placement& to, bool in_place,
                  std::int64_t threads = 1) const {
    const Type& type = variant_.type;
    const Buffer input(context_.backend, type, from.place(type, x_));
    const Buffer separate(context_.backend, type, to.view(x_).blank(type));
    const Buffer& output = in_place ? input : separate;
    CountingExecutor executor(threads);
    vecact_context threaded = context_;
    threaded.executor = executor.get();
    ASSERT_OK(call(from.layout(x_, to), input.at(from.offset), output.at(to.offset), threaded));
    ASSERT_TRUE(same_bits(type, output.read(), to.place(type, y_)))
        << x_.batch << " x " << x_.channels << " x " << x_.time << " from " << from << " to " << to;
  }

 private:
  [[nodiscard]] const Type& parameter() const { return variant_.type.parameter(); }

  vecact_status call(const vecact_layout& layout, const void* x, void* y,
                     const vecact_context& context) const {
    return vecact_snake_channels_affine(
        variant_.type.code, &layout, parameters_.a.at(), parameters_.g.at(),
        affine_.has_scale ? style_.at() : nullptr,
        affine_.has_shift ? style_.at(x_.channels) : nullptr, stride_, x, y, &context);
  }

  vecact_context context_;
  Variant variant_;
  Affine affine_;
  Tensor x_;
  Tensor y_;
  ChannelParameters parameters_;
  std::int64_t stride_;
  Bits style_bits_;  // Each item's scales, then its shifts, as one linear layer gives them.
  Buffer style_;
};

class ChannelSnake : public BackendTest {};

TEST_P(ChannelSnake, EveryLayoutMeetsTheBoundWithTheSameBits) {
  const std::vector<Shape> shapes = {{2, 1, 1},   {3, 5, 1},  {2, 3, 700},  {2, 24, 86},
                                     {2, 64, 16}, {3, 17, 9}, {1, 131, 40}, {2, 2100, 2},
                                     {2, 96, 31}, {1, 32, 7}};
  for_each_variant([&](const Variant& variant) {
    for (const Affine& affine : {kPlain, kBias, kScaleAlone, kAdain}) {
      for (const Shape& shape : shapes) {
        const bool with_poles = shape[1] == 17 || shape[1] == 32;
        const Problem problem(context(variant), variant, shape, affine, with_poles);
        problem.check_bound(variant.type.code == VECACT_F64 ? 7 : 1);
        for (const std::int64_t order : kOrders) {
          problem.check_bits({order}, {order}, false);
          problem.check_bits({order, 5, 3}, {order, 5, 3}, true);
          problem.check_bits({order, 0, 2}, {order, 8, 1}, false);
          if (HasFatalFailure()) return;
        }
      }
    }
  });
}

// A CPU stretches the parameters over such rows, and packs those that have gaps.
TEST_P(ChannelSnake, ShortRowsOfEveryLength) {
  for_each_variant([&](const Variant& variant) {
    for (std::int64_t time = 1; time <= 32; ++time) {
      for (const Shape& shape : {Shape{2, 2200 / time, time}, Shape{40, 1 + time % 3, time}}) {
        const Problem problem(context(variant), variant, shape, time % 2 == 0 ? kPlain : kAdain,
                              time % 5 == 0);
        problem.check_bound(13);
        problem.check_bits({Placement::kLast}, {Placement::kLast}, false);
        problem.check_bits({Placement::kFirst, 2, 1}, {Placement::kFirst}, false);
        if (HasFatalFailure()) return;
      }
    }
  });
}

// Tasks start in the middle of a batch item, or share its rows. A GPU has other kernels at this
// size.
TEST_P(ChannelSnake, LargeCallsAndThreadsGiveTheSameBits) {
  const std::vector<Shape> shapes = {{5, 13, 8101}, {2, 24, 11000}, {3, 5003, 36}, {7, 5003, 3}};
  for (const Variant& variant : {kVariants[0], kVariants[2], kVariants[4]}) {
    for (const Shape& shape : shapes) {
      const Problem problem(context(variant), variant, shape, shape[0] == 2 ? kPlain : kAdain,
                            false);
      problem.check_bound(101);
      for (const std::int64_t order :
           {Placement::kFirst, Placement::kLast, std::int64_t{4}, std::int64_t{32}}) {
        problem.check_bits({order}, {order}, false, 3);
        problem.check_bits({order, 3, 1}, {order, 3, 1}, true, 4);
        if (HasFatalFailure()) return;
      }
    }
  }
}

// The sum is a hair above a midpoint, which a fused multiply-add in double rounds onto it.
TEST_P(ChannelSnake, RoundsTheScaleAndShiftOnce) {
  constexpr std::int64_t kChannels = 17;
  const auto all = [](double value, std::size_t count) {
    return Bits(count, kFloat.encode(value));
  };
  const Buffer scale(backend(), kFloat, all(1 + 0x1p-12, kChannels));
  const Buffer shift(backend(), kFloat, all(0x1p-70, kChannels));
  const Buffer zeros(backend(), kFloat, all(0, kChannels));
  const vecact_context pinned = context(kVariants[0]);
  for (const vecact_layout& layout : both_orders(1, kChannels, 8)) {
    const Buffer data(backend(), kFloat, all(1 + 0x1p-12, 8 * kChannels));
    ASSERT_OK(vecact_snake_channels_affine(VECACT_F32, &layout, scale.at(), zeros.at(), scale.at(),
                                           shift.at(), 0, data.at(), data.at(), &pinned));
    EXPECT_TRUE(same_bits(kFloat, data.read(), all(1 + 0x1p-11 + 0x1p-23, 8 * kChannels)));
  }
}

TEST_P(ChannelSnake, KeepsANanScaleOrShiftWhateverItsPayload) {
  const Variant& variant = kVariants[4];
  const auto parameters = ChannelParameters::usual(backend(), variant.type, 1);
  const Buffer nan(backend(), kFloat, Bits{0x7fffffff});
  const vecact_layout layout = VECACT_LAYOUT_CHANNELS_FIRST(1, 1, 1000);
  const vecact_context pinned = context(variant);
  for (const bool is_scale : {false, true}) {
    const Buffer data(backend(), variant.type, normal_tensor(variant.type, 1, 1, 1000).bits);
    ASSERT_OK(vecact_snake_channels_affine(
        VECACT_BF16, &layout, parameters.a.at(), parameters.g.at(), is_scale ? nan.at() : nullptr,
        is_scale ? nullptr : nan.at(), 0, data.at(), data.at(), &pinned));
    EXPECT_TRUE(same_bits(variant.type, data.read(), Bits(1000, variant.type.encode(NAN))));
  }
}

TEST_P(ChannelSnake, KeepsANanAOrGWhateverItsPayload) {
  constexpr std::int64_t kChannels = 40;
  constexpr std::int64_t kTime = 300;
  constexpr std::size_t kSize = kChannels * kTime;
  for_each_variant([](const Variant& variant) {
    const Type& type = variant.type;
    const Type& parameter = type.parameter();
    const Buffer nans(backend(), parameter, Bits(kSize, parameter.encode(-0.0) - 1));
    const Buffer ones(backend(), parameter, Bits(kChannels, parameter.encode(1)));
    const Buffer x(backend(), type, normal_tensor(type, 1, kChannels, kTime).bits);
    const vecact_context pinned = context(variant);
    const auto expect_nans = [&](const auto& call) {
      const Buffer y(backend(), type, Bits(kSize, canary(type)));
      ASSERT_OK(call(y.at()));
      EXPECT_TRUE(same_bits(type, y.read(), Bits(kSize, type.encode(NAN))));
    };
    expect_nans([&](void* y) {
      return vecact_snake_each(type.code, kSize, nans.at(), x.at(), y, &pinned);
    });
    for (const vecact_layout& layout : both_orders(1, kChannels, kTime)) {
      for (const bool is_gain : {false, true}) {
        const void* a = is_gain ? ones.at() : nans.at();
        const void* g = is_gain ? nans.at() : ones.at();
        expect_nans([&](void* y) {
          return vecact_snake_channels(type.code, &layout, a, g, x.at(), y, &pinned);
        });
        expect_nans([&](void* y) {
          return vecact_snake_antialiased(type.code, &layout, a, g, nullptr, nullptr, x.at(), y,
                                          &pinned);
        });
      }
    }
  });
}

TEST_P(ChannelSnake, BlocksAndItemsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  constexpr std::int64_t kChannels = 16;
  constexpr std::int64_t kTime = 4099;
  constexpr std::int64_t kItem = kChannels * kTime;
  constexpr std::int64_t kBatch = 33000;
  const Variant& variant = kVariants[4];
  const auto parameters = ChannelParameters::usual(backend(), variant.type, kChannels);
  const Buffer shifts(backend(), kFloat, normal_tensor(kFloat, kBatch, kChannels, 1).bits);
  const Tensor item = normal_tensor(variant.type, 1, kChannels, kTime);
  const vecact_context pinned = context(variant);
  for (const std::int64_t order : {Placement::kFirst, Placement::kLast, std::int64_t{8}}) {
    const auto run = [&](std::int64_t batch) {
      Buffer data(backend(), variant.type, static_cast<std::size_t>(batch * kItem));
      data.tile(item.bits);
      vecact_layout layout = Placement{order}.layout(item, {order});
      layout.batch = batch;
      EXPECT_EQ(
          vecact_snake_channels_affine(VECACT_BF16, &layout, parameters.a.at(), parameters.g.at(),
                                       nullptr, shifts.at((kBatch - batch) * kChannels), kChannels,
                                       data.at(), data.at(), &pinned),
          VECACT_OK);
      return data.read((batch - 1) * kItem, kItem);
    };
    EXPECT_TRUE(same_bits(variant.type, run(kBatch), run(1))) << order;
  }
}

VECACT_ON_BACKENDS(ChannelSnake, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
