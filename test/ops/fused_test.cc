// Fusing changes no bit, a row's bits depend on that row alone, and codes follow their definition.
#include <gflags/gflags.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ops/fused_oracle.h"
#include "ops/fused_random.h"
#include "support/executors.h"

DEFINE_int32(fused_calls, 100, "The number of random fused calls for each type");

namespace vecact::test {
namespace {

class Fusing : public StagesOneByOne {};
class FusingChannels : public StagesOneByOne {
 protected:
  static bool sums_alike_in_either_order(const FusedCase& given) {
    return backend() != VECACT_BACKEND_CUDA || given.stages.norm == VECACT_NO_NORM;
  }
};

TEST_P(Fusing, ChangesNoBit) {
  for_each_variant([](const Variant& variant) {
    for (int seed = 0; seed < FLAGS_fused_calls && !HasFatalFailure(); ++seed) {
      SCOPED_TRACE(seed);
      const FusedCase given = RandomCase(static_cast<std::uint64_t>(seed) * 8 + variant.type.size)
                                  .make(variant, seed % 2 == 0);
      expect_same(given, call(given), one_by_one(given));
    }
  });
}

TEST_P(Fusing, EveryActivationGivesItsOwnBits) {
  for_each_variant([](const Variant& variant) {
    for (vecact_op id = 1; vecact_describe_op(id) != nullptr; ++id) {
      const vecact_op_info& info = *vecact_describe_op(id);
      if (info.kind == VECACT_BINARY) continue;
      SCOPED_TRACE(info.name);
      FusedCase given(variant, 1, 1, 1500);
      const Inputs inputs = mixed_inputs(variant.type, 1500);
      given.x = {inputs[0]};
      if (info.kind == VECACT_GATED) given.gate = {inputs[1]};
      given.activate(id);
      expect_same(given, call(given), one_by_one(given));
    }
  });
}

TEST_P(Fusing, AScalarThatIsNotGivenHasItsDefault) {
  FusedCase given(kVariants[0], 1, 1, 1);
  given.x = {encode_all(kFloat, {-100})};
  given.stages.activation = VECACT_OP_LEAKY_RELU;
  EXPECT_EQ(call(given).y, encode_all(kFloat, {-1}));
}

// Rounding either sum to 16 bits first would break the bound.
TEST_P(Fusing, AGatedOpTakesItsBiasesUnrounded) {
  for_each_kernel([](Op op, const Variant& variant) {
    if (!op.is_gated()) return;
    op.traits.promise = Promise::approximate;  // relu is exact only for a gate of the type.
    const Type& type = variant.type;
    FusedCase given(variant, 1, 1, 3000);
    std::uint64_t seed = 0;
    for (Operand* each : {&given.x, &given.bias, &given.gate, &given.gate_bias}) {
      each->bits = encode_all(type, normal_samples(3000, 3, ++seed));
    }
    vecact_op id = 1;
    while (vecact_describe_op(id)->name != op.name) ++id;
    given.activate(id);
    const Bits y = call(given).y;
    const Bits gate = add(type, given.gate.bits, given.gate_bias.bits);
    const Bits up = add(type, given.x.bits, given.bias.bits);
    Worst worst;
    for (std::size_t i = 0; i < y.size(); ++i) {
      const Point point = {type.parameter().decode(gate[i]), type.parameter().decode(up[i])};
      worst.update({op.expect(variant, point).share(type.decode(y[i])), point});
    }
    EXPECT_TRUE(within_bound(worst));
  });
}

TEST_P(Fusing, ARowsBitsDependOnNeitherItsBatchNorTheThreads) {
  for_each_variant([](const Variant& variant) {
    for (const std::int64_t cols : {5, 128, 4099}) {
      FusedCase one(variant, 1, 1, cols);
      one.x = shared_row(
          encode_all(variant.type, normal_samples(static_cast<std::size_t>(cols), 2, 1)));
      one.stages.norm = cols == 128 ? VECACT_RMS_NORM : VECACT_LAYER_NORM;
      one.y_type = variant.type.parameter();
      const Operand y = shared_row(call(one).y);
      FusedCase many = one;
      many.stages.batch = 3;
      many.stages.rows = 40'000 / cols;
      many.gap = 1;
      CountingExecutor executor(3);
      many.executor = executor.get();
      EXPECT_TRUE(same_bits(many.y_type, call(many).y, many.spread(y)));
      EXPECT_EQ(executor.calls(), backend() == VECACT_BACKEND_CUDA ? 0 : 1);
    }
  });
}

// A GPU deals a large call to its threads in another way, and a CPU cuts it into other pieces.
TEST_P(Fusing, AnItemOfALargeCallHasItsOwnBits) {
  const int calls = FLAGS_fused_calls / (backend() == VECACT_BACKEND_CUDA ? 2 : 16) + 1;
  for_each_variant([&](const Variant& variant) {
    for (int seed = 0; seed < calls && !HasFatalFailure(); ++seed) {
      SCOPED_TRACE(seed);
      FusedCase given = RandomCase(static_cast<std::uint64_t>(seed) * 8 + 3).make(variant, true);
      FusedResults expected = call(given);
      const std::size_t copies = 600'000 / given.size() + 1;
      const auto repeat = [&](Bits& bits) {
        const Bits once = bits;
        for (std::size_t i = 1; i < copies; ++i) bits.insert(bits.end(), once.begin(), once.end());
      };
      for (Operand* each : {&given.x, &given.bias, &given.residual, &given.weight, &given.shift,
                            &given.gate, &given.gate_bias}) {
        if (each->has_items) repeat(each->bits);
      }
      for (Bits* each : {&given.static_scales, &expected.y, &expected.sum, &expected.scales})
        repeat(*each);
      given.stages.batch *= static_cast<std::int64_t>(copies);
      expect_same(given, call(given), expected);
    }
  });
}

TEST_P(Fusing, AnOutputThatPassesTheCachesIsTheSame) {
  for (const bool has_sum : {false, true}) {
    FusedCase one(kVariants[0], 1, 1, 4099);
    one.x = shared_row(encode_all(kFloat, normal_samples(4099, 2, 1)));
    if (has_sum) one.residual = shared_row(encode_all(kFloat, normal_samples(4099, 2, 2)));
    one.writes_sum = has_sum;
    one.stages.norm = VECACT_RMS_NORM;
    const FusedResults row = call(one);
    one.stages.rows = 1030;
    const FusedResults all = call(one);
    EXPECT_TRUE(same_bits(kFloat, all.y, one.spread(shared_row(row.y))));
    EXPECT_TRUE(same_bits(kFloat, all.sum, has_sum ? one.spread(shared_row(row.sum)) : row.sum));
  }
}

TEST_P(Fusing, RowsPastAnExpertsCountAreLeftAlone) {
  FusedCase given(kVariants[4], 4, 100, 256);
  given.x = {encode_all(kBrainFloat, normal_samples(given.size(), 2, 1))};
  given.gate = {encode_all(kBrainFloat, normal_samples(given.size(), 2, 2))};
  given.stages.activation = VECACT_OP_SILU_AND_MUL;
  given.y_type = kE4m3Codes;
  given.stages.quantization.group = 128;
  FusedResults expected = call(given);
  given.counts = {3, 0, 100, 57};
  for (std::ptrdiff_t row = 0; row < 400; ++row) {
    if (row % 100 < given.counts[static_cast<std::size_t>(row / 100)]) continue;
    std::fill_n(expected.y.begin() + 256 * row, 256, kUnwritten);
    std::fill_n(expected.scales.begin() + 2 * row, 2, kUnwritten);
  }
  CountingExecutor executor(3);
  given.executor = executor.get();
  expect_same(given, call(given), expected);
}

TEST_P(Fusing, CodesOfEvery16BitNumberAndAroundEveryMidpoint) {
  Bits every(65536);
  std::iota(every.begin(), every.end(), 0);
  Bits floats = special_values(kFloat);
  for (std::uint64_t bits = 0; bits >> 32 == 0; bits += 1 << 15)
    floats.insert(floats.end(), {bits, bits + 1, bits + (1 << 15) - 1});
  for (const Variant& variant : {kVariants[0], kVariants[3], kVariants[4]}) {
    for (const Type& codes : {kE4m3Codes, kInt8Codes}) {
      const Bits& x = variant.type.size == 2 ? every : floats;
      FusedCase given(variant, 1, 1, static_cast<std::int64_t>(x.size()));
      given.x = {x};
      given.y_type = codes;
      given.stages.quantization.scaling = VECACT_STATIC_SCALES;
      given.static_scales = {kFloat.encode(1)};
      expect_same(given, call(given), one_by_one(given));
    }
  }
}

TEST_P(Fusing, ScalesOfZerosAndOfNumbersThatAreNotFinite) {
  FusedCase given(kVariants[0], 1, 1, 8);
  given.x = {encode_all(kFloat, {0, -0.0, 1, HUGE_VAL, std::nan(""), 1, -896, 3})};
  given.y_type = kE4m3Codes;
  given.stages.quantization.group = 2;
  const double nan = std::nan("");
  expect_same(given, call(given),
              {{0, 0x80, 0x7f, 0x7f, 0x7f, 0x7f, 0xfe, 0x3c},
               {},
               encode_all(kFloat, {1e-10F / 448, nan, nan, 2})});
}

TEST_P(FusingChannels, ChangesNoBitInEitherOrderOnAnyThreads) {
  for_each_variant([](const Variant& variant) {
    for (int seed = 0; seed < FLAGS_fused_calls && !HasFatalFailure(); ++seed) {
      SCOPED_TRACE(seed);
      FusedCase given = RandomCase(static_cast<std::uint64_t>(seed) * 8 + variant.type.size)
                            .make_with_channels(variant, seed % 2 == 0);
      FusedResults expected = one_by_one(given);
      CountingExecutor executor(1 + seed % 3);
      given.executor = executor.get();
      expect_same(given, call(given), expected);
      SCOPED_TRACE("channels first");
      if (!sums_alike_in_either_order(given)) expected = one_by_one(given, true);
      expect_same(given, call(given.with_channels_first()),
                  {given.transposed(expected.y), given.transposed(expected.sum), {}});
    }
  });
}

TEST_P(FusingChannels, AnItemsBitsDependOnNeitherItsBatchNorTheThreads) {
  for (const std::int64_t groups : {1, 3, 24}) {
    FusedCase one(kVariants[0], 1, 3001, 24);
    one.x = {encode_all(kFloat, normal_samples(one.size(), 2, 1)), false};
    one.stages.norm = VECACT_GROUP_NORM;
    one.stages.groups = groups;
    const Operand y = {call(one).y, false};
    const Operand if_first = {call(one.with_channels_first()).y, false};
    FusedCase many = one;
    many.stages.batch = 4;  // Past the L2 cache.
    CountingExecutor executor(5);
    many.executor = executor.get();
    EXPECT_EQ(call(many).y, many.spread(y));
    const FusedCase first = many.with_channels_first();
    EXPECT_EQ(call(first).y, first.spread(if_first));
    EXPECT_EQ(executor.calls(), backend() == VECACT_BACKEND_CUDA ? 0 : 2);
  }
}

TEST_P(FusingChannels, ABatchWhoseMomentsPassTheScratchMemory) {
  FusedCase given(kVariants[4], 1, 2, 40'000);
  given.x = {encode_all(kBrainFloat, normal_samples(given.size(), 2, 1)), false};
  given.stages.norm = VECACT_GROUP_NORM;
  given.stages.groups = 100;
  given.activate(VECACT_OP_RELU);
  const Bits y = call(given).y;
  const Bits x = given.x.bits;
  given.stages.batch = 9;
  given.x = {Bits(given.size() - x.size(), 0)};
  given.x.bits.insert(given.x.bits.end(), x.begin(), x.end());
  Bits expected(given.size() - y.size(), 0);
  expected.insert(expected.end(), y.begin(), y.end());
  const auto without_signs = [](Bits bits) {
    for (std::uint64_t& each : bits) each &= 0x7fff;
    return bits;
  };
  EXPECT_TRUE(same_bits(kBrainFloat, without_signs(call(given).y), without_signs(expected)));
}

TEST_P(FusingChannels, AnOutputThatPassesTheCachesIsTheSame) {
  FusedCase given(kVariants[0], 1, 66'001, 64);
  given.x = shared_row(encode_all(kFloat, normal_samples(64, 2, 1)));
  given.residual = {encode_all(kFloat, normal_samples(given.size(), 2, 2))};
  given.a = given.g = given.x.bits;
  given.writes_sum = true;
  const FusedResults expected = one_by_one(given);
  expect_same(given, call(given), expected);
  EXPECT_TRUE(same_bits(kFloat, call(given.with_channels_first()).y, given.transposed(expected.y)));
}

VECACT_ON_BACKENDS(Fusing, VECACT_ALL_BACKENDS);
VECACT_ON_BACKENDS(FusingChannels, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
