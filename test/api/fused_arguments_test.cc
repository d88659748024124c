// Bad stages give a status and leave all memory untouched.
#include <cmath>
#include <cstdint>
#include <functional>

#include "api/request.h"

namespace vecact::test {
namespace {

using Stages = vecact_stages;

/// Every stage, on [2, 2, 4].
Stages all_stages(const Request& r) {
  Stages s = vecact_no_stages(r.type, 2, 4);
  s.batch = 2;
  s.x = {r.x, 4, 8};
  s.residual = {plus_bytes(r.x, 16 * r.size), 4, 8};
  s.gate = {plus_bytes(r.x, 32 * r.size), 4, 8};
  s.bias = s.gate_bias = {r.parameters, 0, 0};
  s.sum = {r.y, 4, 8};
  s.norm = VECACT_LAYER_NORM;
  s.weight = {r.scale, 0, 4};
  s.shift = {r.shift, 4, 0};
  s.activation = VECACT_OP_SILU_AND_MUL;
  s.y_type = VECACT_I8;
  s.y = {r.state, 4, 8};
  s.quantization = {VECACT_DYNAMIC_SCALES, 2, 0, static_cast<float*>(r.g), 4, 1, 2};
  return s;
}

Entries with_stages(const std::function<void(Stages&)>& change) {
  return {[=](const Request& r) {
    Stages stages = all_stages(r);
    change(stages);
    return vecact_fused(&stages, &r.context);
  }};
}

/// On zeros, these stages write zeros.
void without_codes(Stages& s) {
  s.y_type = s.type;
  s.quantization = {};
}

std::uint64_t zero_bits(const Type& /*type*/) { return 0; }

#define EXPECT_STAGES(status, ...) \
  expect(VECACT_ERROR_##status, with_stages([&](Stages& s) { __VA_ARGS__; }))
#define EXPECT_VALID(...) \
  expect_over(zero_bits, VECACT_OK, with_stages([&](Stages& s) { without_codes(s), __VA_ARGS__; }))

TEST_P(Arguments, StagesThatMakeNoSense) {
  EXPECT_STAGES(BAD_STAGES, s.struct_size -= 8);
  EXPECT_STAGES(BAD_STAGES, s.norm = VECACT_NO_NORM);
  EXPECT_STAGES(BAD_STAGES, s.weight.data = nullptr, s.weight_offset = 1);
  EXPECT_STAGES(BAD_STAGES, s.activation = VECACT_OP_SILU);
  EXPECT_STAGES(BAD_STAGES, s.activation = 0, s.gate.data = nullptr);
  EXPECT_STAGES(BAD_STAGES, s.y_type = VECACT_F32);
  EXPECT_STAGES(BAD_STAGES, s.scalar_count = 1);
  EXPECT_STAGES(BAD_STAGES, s.activation = VECACT_OP_SILU_AND_MUL_CLAMPED, s.scalars[0] = 3);
  EXPECT_STAGES(UNKNOWN_OPTION, s.norm = 4);
  EXPECT_STAGES(UNKNOWN_OPTION, s.quantization.scaling = -1);
  for (const vecact_op op : {int{VECACT_OP_ADD}, -1, 1000}) {
    EXPECT_STAGES(UNKNOWN_OPTION, s.activation = op, s.gate = s.gate_bias = {});
  }
  EXPECT_STAGES(UNSUPPORTED_TYPE, s.type = VECACT_F8E4M3);
  EXPECT_STAGES(UNSUPPORTED_TYPE, s.y_type = 6);
  EXPECT_STAGES(UNSUPPORTED_TYPE, s.weight_type = s.type == VECACT_F64 ? VECACT_F32 : VECACT_F64);
  EXPECT_EQ(vecact_fused(nullptr, nullptr), VECACT_ERROR_NULL_POINTER);
}

TEST_P(Arguments, StagesScalars) {
  for (const double bad : {-1e-9, HUGE_VAL, std::nan("")}) {
    EXPECT_STAGES(BAD_PARAMETER, s.eps = bad);
    EXPECT_STAGES(BAD_PARAMETER, s.quantization.floor = bad);
  }
  EXPECT_STAGES(BAD_PARAMETER, s.weight_offset = HUGE_VAL);
  EXPECT_STAGES(BAD_PARAMETER, s.activation = VECACT_OP_SILU_AND_MUL_CLAMPED, s.scalar_count = 1,
                s.scalars[0] = -1);
  if (backend() == VECACT_BACKEND_CUDA) return;
  for (const std::array<std::int32_t, 2>& counts : {std::array{2, 3}, std::array{-1, 0}}) {
    EXPECT_STAGES(BAD_PARAMETER, s.counts = counts.data());
  }
}

TEST_P(Arguments, StagesArrays) {
  EXPECT_STAGES(NULL_POINTER, s.x.data = nullptr);
  EXPECT_STAGES(NULL_POINTER, s.y = {});
  EXPECT_STAGES(NULL_POINTER, s.gate.data = nullptr);
  EXPECT_STAGES(NULL_POINTER, s.quantization.scales = nullptr);
  EXPECT_STAGES(NEGATIVE_SIZE, s.batch = -1);
  EXPECT_STAGES(NEGATIVE_SIZE, s.quantization.group = -1);
  EXPECT_STAGES(SIZE_OVERFLOW, s.batch = kHuge);
  EXPECT_STAGES(BAD_STRIDE, s.y.batch_stride = 0);
  EXPECT_STAGES(BAD_STRIDE, s.sum.batch_stride = 7);
  EXPECT_STAGES(BAD_STRIDE, s.quantization.group_stride = 2);
  for (const auto input : {&Stages::x, &Stages::bias, &Stages::residual, &Stages::weight,
                           &Stages::shift, &Stages::gate, &Stages::gate_bias}) {
    EXPECT_STAGES(MISALIGNED_POINTER,
                  (s.*input).data = static_cast<const char*>((s.*input).data) + 1);
    EXPECT_STAGES(BAD_STRIDE, (s.*input).row_stride = 3);
    EXPECT_STAGES(BAD_STRIDE, (s.*input).batch_stride = -8);
    EXPECT_STAGES(SIZE_OVERFLOW, (s.*input).batch_stride = kHuge);
    EXPECT_STAGES(OVERLAP, (s.*input).data = plus_bytes(s.sum.data, 8));
    EXPECT_STAGES(OVERLAP, (s.*input).data = s.quantization.scales);
    EXPECT_STAGES(OVERLAP, (s.*input) = {s.y.data, 4, 8});
  }
  EXPECT_STAGES(OVERLAP, s.counts = static_cast<const std::int32_t*>(s.y.data));
  EXPECT_STAGES(OVERLAP, without_codes(s), s.y = s.sum);
  EXPECT_STAGES(OVERLAP, s.gate = {s.sum.data, 4, 8});
  EXPECT_STAGES(OVERLAP, without_codes(s), s.weight = {s.y.data, 4, 8});
  expect(VECACT_OK, with_stages([](Stages& s) {
           s.rows = 0, s.x = s.weight = {}, s.y = {}, s.weight_offset = 1;
         }));
}

TEST_P(Arguments, StagesThatShareMemory) {
  EXPECT_VALID(s.x = {s.y.data, 4, 8}, s.residual = {s.sum.data, 4, 8});
  EXPECT_VALID(s.gate = {s.y.data, 4, 8}, s.x = {s.sum.data, 4, 8});
  // Two heads of q, and beside them two of k, in each token's row.
  EXPECT_VALID(s.y.batch_stride = 16, s.x = {plus_bytes(s.y.data, 8 * (s.type == VECACT_F64   ? 8
                                                                       : s.type == VECACT_F32 ? 4
                                                                                              : 2)),
                                             4, 16});
  // The halves of each row, in items with gaps between them.
  const auto second_half = [](const Stages& s) {
    return plus_bytes(s.y.data, s.type == VECACT_F64 ? 32 : s.type == VECACT_F32 ? 16 : 8);
  };
  EXPECT_VALID(s.y = {s.y.data, 8, 24}, s.x = {second_half(s), 8, 24});
  EXPECT_STAGES(OVERLAP, without_codes(s), s.y = {s.y.data, 8, 24}, s.x = {second_half(s), 4, 24});
  // Rows outermost.
  EXPECT_VALID(s.y.row_stride = 8, s.y.batch_stride = 4);
}

TEST_P(Arguments, StagesWithChannels) {
  const auto grouped = [](Stages& s) {
    without_codes(s);
    s.norm = VECACT_GROUP_NORM;
    s.groups = 2;
    s.shift.row_stride = 0;
  };
  const auto with_snake = [&](Stages& s) {
    grouped(s);
    s.activation = 0;
    s.gate = s.gate_bias = {};
    s.snake.a = s.snake.g = s.bias.data;
  };
  EXPECT_STAGES(BAD_STAGES, s.groups = 2);
  EXPECT_STAGES(BAD_STAGES, s.snake.a = s.snake.g = s.bias.data);
  EXPECT_STAGES(BAD_STAGES, with_snake(s), s.snake.up = s.bias.data);
  EXPECT_STAGES(BAD_CHANNELS, s.order = VECACT_CHANNELS_FIRST);
  EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.order = VECACT_CHANNELS_BLOCKED(4));
  EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.shift.row_stride = 4);
  EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.order = VECACT_CHANNELS_FIRST, s.bias.row_stride = 4);
  EXPECT_STAGES(BAD_CHANNELS, s.norm = VECACT_GROUP_NORM, s.groups = 2, s.shift.row_stride = 0);
  for (const std::int64_t groups : {-2, 0, 3, 8})
    EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.groups = groups);
  EXPECT_STAGES(NULL_POINTER, with_snake(s), s.snake.g = nullptr);
  EXPECT_STAGES(NULL_POINTER, with_snake(s), s.snake = {nullptr, nullptr, 1, nullptr, nullptr});
  EXPECT_STAGES(OVERLAP, with_snake(s), s.snake.a = s.sum.data);
  EXPECT_STAGES(OVERLAP, with_snake(s), s.snake.is_antialiased = 1, s.x = {s.y.data, 4, 8});
  EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.bias.row_stride = 4);
  EXPECT_VALID(with_snake(s), s.snake.is_antialiased = 1, s.x = {s.sum.data, 4, 8});
  if (backend() != VECACT_BACKEND_CUDA) return;
  EXPECT_STAGES(BAD_CHANNELS, grouped(s), s.cols = 131'074);
  const Entries with_groups = with_stages(grouped);
  expect(VECACT_ERROR_NO_SCRATCH, with_groups, [](Request& r) { r.context.scratch = nullptr; });
  expect(VECACT_ERROR_OVERLAP, with_groups, [](Request& r) { r.scale = r.context.scratch; });
}

#undef EXPECT_STAGES
#undef EXPECT_VALID

}  // namespace
}  // namespace vecact::test
