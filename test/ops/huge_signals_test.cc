// Fused stages and backward passes on over 2^31 elements, where a periodic input must give a
// periodic result.
#include <vecact/vecact.h>

#include <cstdint>
#include <vector>

#include "support/backend_fixture.h"

namespace vecact::test {
namespace {

class SignalsPast32Bits : public BackendTest {
 protected:
  static constexpr std::int64_t kChannels = 64;
  static constexpr std::int64_t kPeriod = 65536;
  static constexpr std::int64_t kLength = kChannels * 513 * kPeriod;

  struct Operands {
    vecact_layout layout;
    const void* ones;
    const void* x;
    void* y;
    const vecact_context* context;

    [[nodiscard]] vecact_stages stages() const {
      const bool is_first = layout.order == VECACT_CHANNELS_FIRST;
      vecact_stages stages = is_first ? vecact_no_stages(VECACT_BF16, kChannels, layout.time)
                                      : vecact_no_stages(VECACT_BF16, layout.time, kChannels);
      stages.batch = layout.batch;
      stages.order = layout.order;
      stages.x = {x, stages.cols, stages.rows * stages.cols};
      stages.y = {y, stages.cols, stages.rows * stages.cols};
      return stages;
    }
  };

  /// On one long item and on many short ones.
  template <class Call>
  static void expect_periodic(const std::vector<vecact_order>& orders, const Call& call) {
    if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
    ContextWithScratch pinned(context(kVariants[4]));
    const Buffer ones(backend(), kFloat, Bits(kChannels, kFloat.encode(1)));
    Buffer x(backend(), kBrainFloat, kLength);
    Buffer y(backend(), kBrainFloat, kLength);
    x.tile(encode_all(kBrainFloat, normal_samples(kPeriod, 2, 1)));
    for (const std::int64_t batch : {std::int64_t{1}, kLength / kPeriod}) {
      for (const vecact_order order : orders) {
        const auto layouts = both_orders(batch, kChannels, kLength / kChannels / batch);
        const vecact_layout layout = layouts.at(order == VECACT_CHANNELS_FIRST ? 0 : 1);
        y.tile({0});
        ASSERT_OK(call(Operands{layout, ones.at(), x.at(), y.at(), pinned.get()}));
        const Bits second =
            y.read(kPeriod, kPeriod);  // The first and the last have a filter's ends.
        EXPECT_TRUE(second != Bits(kPeriod, 0));
        EXPECT_TRUE(same_bits(kBrainFloat, y.read(kLength - 2 * kPeriod, kPeriod), second))
            << "batch " << batch << ", order " << order;
      }
    }
  }

  static inline const std::vector<vecact_order> kBothOrders = {VECACT_CHANNELS_FIRST,
                                                               VECACT_CHANNELS_LAST};
};

TEST_P(SignalsPast32Bits, ASumAndANorm) {
  expect_periodic({VECACT_CHANNELS_LAST}, [](const Operands& given) {
    vecact_stages stages = given.stages();
    stages.residual = stages.x;
    stages.norm = VECACT_LAYER_NORM;
    return vecact_fused(&stages, given.context);
  });
}

TEST_P(SignalsPast32Bits, AGroupNormAndEitherSnake) {
  for (const int is_antialiased : {0, 1}) {
    expect_periodic(kBothOrders, [=](const Operands& given) {
      vecact_stages stages = given.stages();
      stages.norm = VECACT_GROUP_NORM;
      stages.groups = 2;
      stages.snake = {given.ones, given.ones, is_antialiased, nullptr, nullptr};
      return vecact_fused(&stages, given.context);
    });
  }
}

TEST_P(SignalsPast32Bits, BothBackwardPasses) {
  expect_periodic(kBothOrders, [](const Operands& given) {
    return vecact_snake_backward(VECACT_BF16, &given.layout, VECACT_SNAKE_PLAIN, given.ones,
                                 nullptr, given.x, given.x, given.y, nullptr, nullptr,
                                 given.context);
  });
  expect_periodic(kBothOrders, [](const Operands& given) {
    return vecact_snake_antialiased_backward(VECACT_BF16, &given.layout, VECACT_SNAKE_PLAIN,
                                             given.ones, nullptr, nullptr, nullptr, given.x,
                                             given.x, given.y, nullptr, nullptr, given.context);
  });
}

VECACT_ON_BACKENDS(SignalsPast32Bits, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
