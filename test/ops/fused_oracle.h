// What a fused call must give: the bits of its stages, called one by one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "ops/fused_fixture.h"
#include "support/codes.h"

namespace vecact::test {

class StagesOneByOne : public FusedTest {
 protected:
  /// What has been computed so far, and a bias that no stage has taken yet.
  struct Progress {
    Variant variant;
    Bits values;
    Operand bias;
  };

  static Variant variant_of(const Type& type, const Variant& given) {
    return type.code == given.type.code ? given : Variant{type.name, type, VECACT_PRECISE};
  }

  /// In the type of the parameters, whose sums a double rounds alike.
  static Bits add(const Type& type, const Bits& x, const Bits& bias) {
    Bits sums;
    for (std::size_t i = 0; i < x.size(); ++i)
      sums.push_back(type.parameter().encode(type.decode(x[i]) + type.decode(bias[i])));
    return sums;
  }

  static void convert(Progress& so_far, const Type& type, const FusedCase& given) {
    Type from = so_far.variant.type;
    if (!so_far.bias.bits.empty()) {
      so_far.values = add(from, so_far.values, given.spread(so_far.bias));
      from = from.parameter();
    }
    for (std::uint64_t& each : so_far.values) each = type.encode(from.decode(each));
    so_far = {variant_of(type, given.variant), so_far.values, {}};
  }

  static FusedCase next_stage(const Progress& so_far, const FusedCase& given) {
    FusedCase stage(so_far.variant, given.stages.batch, given.stages.rows, given.stages.cols);
    stage.x = {so_far.values};
    stage.bias = so_far.bias;
    return stage;
  }

  static void add_residual(Progress& so_far, const FusedCase& given) {
    const Type& type = given.variant.type;
    convert(so_far, type.parameter(), given);
    const Bits residual = given.residual.bits.empty() ? Bits(given.size(), type.encode(-0.0))
                                                      : given.spread(given.residual);
    for (std::size_t i = 0; i < given.size(); ++i) {
      so_far.values[i] = type.parameter().encode(type.decode(residual[i]) +
                                                 type.parameter().decode(so_far.values[i]));
    }
    convert(so_far, type, given);
  }

  static void normalise(Progress& so_far, const Type& stored, const FusedCase& given,
                        bool is_first) {
    FusedCase stage = next_stage(so_far, given);
    stage.stages.norm = given.stages.norm;
    stage.stages.groups = given.stages.groups;
    stage.stages.eps = given.stages.eps;
    stage.stages.weight_offset = given.stages.weight_offset;
    stage.weight_type = given.weight_type;
    stage.weight = given.weight;
    stage.shift = given.shift;
    stage.y_type = stored;
    const FusedCase first = is_first ? stage.with_channels_first() : stage;
    const Bits n = call(first).y;
    so_far = {variant_of(stored, given.variant), is_first ? first.transposed(n) : n, {}};
  }

  /// Through the op's own function, unless it has no form with these biases.
  static void activate(Progress& so_far, const Type& stored, const FusedCase& given) {
    const std::string name = vecact_describe_op(given.stages.activation)->name;
    Progress gate = {given.variant, given.gate.bits.empty() ? Bits() : given.spread(given.gate),
                     given.gate_bias};
    if (stored.code != given.variant.type.code) {
      convert(so_far, stored, given);
      convert(gate, stored, given);
    }
    Bits y;
    if (gate.values.empty()) {
      y = run(op_named(so_far.bias.bits.empty() ? name : name + "_biased"), so_far.variant,
              {so_far.values, so_far.bias.bits.empty() ? Bits() : given.spread(so_far.bias)});
    } else if (so_far.bias.bits.empty() && gate.bias.bits.empty()) {
      y = run(op_named(name), so_far.variant, {gate.values, so_far.values});
    } else {
      FusedCase stage = next_stage(so_far, given);
      stage.activate(given.stages.activation);
      stage.gate = given.gate;
      stage.gate_bias = given.gate_bias;
      y = call(stage).y;
    }
    so_far = {so_far.variant, y, {}};
  }

  /// Through Snake's own functions. The anti-aliased one has no bias, so it takes the sums in f32.
  static void snake(Progress& so_far, const Type& stored, const FusedCase& given) {
    const Type& wide = stored.parameter();
    const bool is_antialiased = given.stages.snake.is_antialiased != 0;
    if (stored.code != given.variant.type.code || (is_antialiased && !so_far.bias.bits.empty()))
      convert(so_far, wide, given);
    const Type type = so_far.variant.type;
    Bits shifts;
    for (const std::uint64_t each : so_far.bias.bits)
      shifts.push_back(wide.encode(type.decode(each)));
    std::deque<Buffer> arrays;
    const auto parameters = [&](const Bits& bits) {
      return bits.empty() ? nullptr : arrays.emplace_back(backend(), wide, bits).at();
    };
    const vecact_stages& sizes = given.stages;
    const vecact_layout layout = VECACT_LAYOUT_CHANNELS_LAST(sizes.batch, sizes.rows, sizes.cols);
    const Buffer x(backend(), type, so_far.values);
    const Buffer y(backend(), type, given.size());
    const vecact_context pinned = context(so_far.variant);
    const void* a = parameters(given.a);
    const void* g = parameters(given.g);
    ASSERT_OK(is_antialiased
                  ? vecact_snake_antialiased(type.code, &layout, a, g, parameters(given.up),
                                             parameters(given.down), x.at(), y.at(), &pinned)
                  : vecact_snake_channels_affine(
                        type.code, &layout, a, g, nullptr, parameters(shifts),
                        so_far.bias.has_items ? sizes.cols : 0, x.at(), y.at(), &pinned));
    so_far = {so_far.variant, y.read(), {}};
    convert(so_far, stored, given);
  }

  static FusedResults quantised(const Bits& floats, const FusedCase& given) {
    const vecact_quantization& how = given.stages.quantization;
    const auto cols = static_cast<std::size_t>(given.stages.cols);
    const std::size_t group = how.group == 0 ? cols : static_cast<std::size_t>(how.group);
    FusedResults results;
    for (std::size_t first = 0; first < floats.size(); first = results.y.size()) {
      std::vector<float> y;
      for (std::size_t i = 0; i < std::min(group, cols - first % cols); ++i)
        y.push_back(static_cast<float>(kFloat.decode(floats[first + i])));
      const auto scale =
          how.scaling == VECACT_STATIC_SCALES
              ? static_cast<float>(kFloat.decode(given.static_scales[results.scales.size()]))
              : scale_of(given.y_type.code, how, y);
      results.scales.push_back(kFloat.encode(scale));
      for (const float each : y) results.y.push_back(code_of(given.y_type.code, each, scale));
    }
    return results;
  }

  static FusedResults one_by_one(const FusedCase& given, bool norms_channels_first = false) {
    const Type& type = given.variant.type;
    const Type& stored = type.size == 2 && given.y_type.size > 2 ? kFloat : type;
    Progress so_far = {given.variant, given.spread(given.x), given.bias};
    if (!given.residual.bits.empty() || given.writes_sum) add_residual(so_far, given);
    const Bits sum = given.writes_sum ? so_far.values : Bits();
    if (given.stages.norm != VECACT_NO_NORM) normalise(so_far, stored, given, norms_channels_first);
    if (given.stages.activation != 0) activate(so_far, stored, given);
    if (!given.a.empty()) snake(so_far, stored, given);
    convert(so_far, given.y_type.size == 1 ? kFloat : given.y_type, given);
    FusedResults results = given.y_type.size == 1 ? quantised(so_far.values, given)
                                                  : FusedResults{so_far.values, {}, {}};
    results.sum = sum;
    return results;
  }

  static void expect_same(const FusedCase& given, const FusedResults& actual,
                          const FusedResults& expected) {
    ASSERT_TRUE(same_bits(given.variant.type, actual.sum, expected.sum));
    ASSERT_TRUE(same_bits(kFloat, actual.scales, expected.scales));
    if (given.y_type.size != 1) {
      ASSERT_TRUE(same_bits(given.y_type, actual.y, expected.y));
      return;
    }
    const auto [got, wanted] = std::mismatch(actual.y.begin(), actual.y.end(), expected.y.begin());
    ASSERT_TRUE(got == actual.y.end())
        << "code " << got - actual.y.begin() << " is " << *got << ", not " << *wanted;
  }
};

}  // namespace vecact::test
