// Fused calls with any choice of stages, sizes and values.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "ops/fused_fixture.h"

namespace vecact::test {

class RandomCase {
 public:
  explicit RandomCase(std::uint64_t seed) : random_(seed) {}

  /// The stages of rows. If `is_usual`, sizes and types are a model's, for which a GPU has kernels
  /// of their own.
  FusedCase make(const Variant& variant, bool is_usual) {
    std::int64_t cols = below(10) == 0 ? 4000 + below(is_usual ? 24000 : 14000)
                                       : 1 + below(below(2) == 0 ? 70 : 1100);
    if (is_usual) cols = (cols + 7) / 8 * 8;
    FusedCase given(variant, 1 + below(2), 1 + below(cols > 2000 ? 2 : 5), cols);
    vecact_stages& stages = given.stages;
    const Type& type = variant.type;
    given.gap = below(2) * (is_usual && below(4) != 0 ? 8 : below(9));
    given.is_in_place = below(3) == 0;
    given.writes_sum = below(3) == 0;
    given.x = operand(given, type, true);
    if (below(is_usual ? 4 : 2) == 0) given.bias = operand(given, type);
    if (below(2) == 0) given.residual = operand(given, type, given.is_in_place);
    stages.norm = static_cast<vecact_norm>(below(3));
    if (stages.norm != VECACT_NO_NORM) choose_norm_parameters(given);
    if (below(is_usual ? 2 : 4) != 0) choose_activation(given);
    if (is_usual && !given.gate.bits.empty() && below(2) == 0) {
      given.activate(VECACT_OP_SILU_AND_MUL);
      std::fill_n(stages.scalars, 3, 0);
    }
    const std::array types = {type,  type,        type,       kFloat,     kDouble,
                              kHalf, kBrainFloat, kE4m3Codes, kE4m3Codes, kInt8Codes};
    given.y_type = types.at(static_cast<std::size_t>(below(types.size())));
    if (is_usual && given.y_type.size != 1) given.y_type = type;
    if (given.y_type.size == 1) choose_scales(given, is_usual);
    return given;
  }

  /// Those that know of channels, which are last.
  FusedCase make_with_channels(const Variant& variant, bool is_usual) {
    const std::int64_t groups = 1 + below(below(2) == 0 ? 3 : 40);
    std::int64_t channels = groups * (1 + below(below(4) == 0 ? 700 / groups : 4));
    if (is_usual) channels *= 4 / std::gcd(channels, std::int64_t{4});
    std::int64_t time = 1 + below(below(3) == 0 ? 40'000 / channels : 30);
    if (is_usual && below(2) == 0) time = (time + 7) / 8 * 8;
    FusedCase given(variant, 1 + below(2), time, channels);
    vecact_stages& stages = given.stages;
    const Type& type = variant.type;
    given.gap = below(2) * (is_usual ? 8 : below(9));
    given.writes_sum = below(3) == 0;
    given.x = operand(given, type, true);
    if (below(2) == 0) given.bias = channel_operand(given, type);
    if (below(2) == 0) given.residual = operand(given, type, true);
    if (below(2) == 0) {
      stages.norm = VECACT_GROUP_NORM;
      stages.groups = groups;
      stages.eps = 1e-5;
      if (below(2) == 0) given.weight_type = type.parameter();
      if (below(4) != 0) given.weight = channel_operand(given, given.weight_type);
      if (below(2) == 0) given.shift = channel_operand(given, given.weight_type);
    }
    if (const std::int64_t choice = below(6); choice < 3) {
      choose_snake(given, choice == 0);
    } else if (choice < 5 && is_usual) {
      given.activate(VECACT_OP_SILU);
    } else if (choice < 5) {
      choose_activation(given);
      if (!given.gate_bias.bits.empty()) given.gate_bias = channel_operand(given, type);
    }
    given.is_in_place = stages.snake.is_antialiased == 0 && below(3) == 0;
    const std::array types = {type, type, type, type, kFloat, kDouble, kHalf, kBrainFloat};
    if (!is_usual) given.y_type = types.at(static_cast<std::size_t>(below(types.size())));
    return given;
  }

 private:
  void choose_norm_parameters(FusedCase& given) {
    given.stages.eps = 1e-5;
    if (below(2) == 0) given.weight_type = given.variant.type.parameter();
    if (below(4) != 0) given.weight = operand(given, given.weight_type);
    if (below(2) == 0) given.shift = operand(given, given.weight_type);
    if (!given.weight.bits.empty()) given.stages.weight_offset = static_cast<double>(below(2));
  }

  void choose_scales(FusedCase& given, bool is_usual) {
    vecact_stages& stages = given.stages;
    stages.quantization.group =
        std::array<std::int64_t, 5>{0, 0, 128, is_usual ? 16 << below(6) : 1 + below(40),
                                    1 + below(2 * stages.cols)}
            .at(static_cast<std::size_t>(below(5)));
    stages.quantization.scaling = static_cast<vecact_scaling>(below(3));
    stages.quantization.floor = below(4) == 0 ? 3 : 0;
    if (stages.quantization.scaling == VECACT_STATIC_SCALES) {
      given.static_scales = samples(kFloat, stages.batch * stages.rows * given.groups(), 0.05);
    }
  }

  std::int64_t below(std::int64_t n) { return static_cast<std::int64_t>(random_() >> 1) % n; }

  Operand operand(const FusedCase& given, const Type& type, bool is_whole = false) {
    Operand result = {{}, is_whole || below(2) == 0, is_whole || below(2) == 0};
    const std::int64_t count = (result.has_items ? given.stages.batch : 1) *
                               (result.has_rows ? given.stages.rows : 1) * given.stages.cols;
    result.bits = samples(type, count, 2);
    if (below(8) == 0) {
      const Bits special = special_values(type);
      result.bits[static_cast<std::size_t>(below(count))] =
          special[static_cast<std::size_t>(below(static_cast<std::int64_t>(special.size())))];
    }
    return result;
  }

  Bits samples(const Type& type, std::int64_t count, double deviation) {
    return encode_all(type, normal_samples(static_cast<std::size_t>(count), deviation, random_()));
  }

  Operand channel_operand(const FusedCase& given, const Type& type) {
    const bool has_items = below(2) == 0;
    return {samples(type, (has_items ? given.stages.batch : 1) * given.channels(), 2), has_items,
            false};
  }

  void choose_snake(FusedCase& given, bool is_antialiased) {
    const Type& type = given.variant.type.parameter();
    given.a = samples(type, given.channels(), 2);
    given.g = samples(type, given.channels(), 2);
    if (below(3) == 0) given.a[0] = 0;
    given.stages.snake.is_antialiased = is_antialiased ? 1 : 0;
    if (is_antialiased && below(2) == 0) given.up = samples(type, VECACT_ANTIALIAS_TAPS, 0.2);
    if (is_antialiased && below(2) == 0) given.down = samples(type, VECACT_ANTIALIAS_TAPS, 0.2);
  }

  void choose_activation(FusedCase& given) {
    const vecact_op_info* info = nullptr;
    const vecact_op_kind kind = below(2) == 0 ? VECACT_UNARY : VECACT_GATED;
    while (info == nullptr || info->kind != kind)
      info = vecact_describe_op(static_cast<vecact_op>(below(100)));
    given.activate(info->id);
    if (kind != VECACT_GATED) return;
    given.gate = operand(given, given.variant.type);
    if (below(3) == 0) given.gate_bias = operand(given, given.variant.type);
  }

  std::mt19937_64 random_;
};

}  // namespace vecact::test
