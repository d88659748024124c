// The C ABI of the fused stages.
#include <vecact/c_api.h>
#include <vecact/detail/math/formulas.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/block.h"
#include "core/map_call.h"
#include "core/taps.h"

using namespace vecact;

namespace {

template <class Formula, std::size_t... kIndex>
vecact_status take_scalars(FusedArgs& args, std::index_sequence<kIndex...> /*scalars*/) {
  const CheckedScalars checked = check_scalars<Formula>(args.type, args.scalars[kIndex]...);
  std::copy(checked.values.begin(), checked.values.end(), args.scalars);
  return checked.are_accepted ? VECACT_OK : VECACT_ERROR_BAD_PARAMETER;
}

vecact_status check_activation(FusedArgs& args) {
  const vecact_op_info* op = vecact_describe_op(args.activation);
  const bool is_gated = op != nullptr && op->kind == VECACT_GATED;
  if (!is_gated && (args.gate.data != nullptr || args.gate_bias.data != nullptr)) {
    return VECACT_ERROR_BAD_STAGES;
  }
  const int taken = op != nullptr ? op->scalar_count : 0;
  if (args.scalar_count < 0 || args.scalar_count > taken) return VECACT_ERROR_BAD_STAGES;
  for (int i = args.scalar_count; i < static_cast<int>(std::size(args.scalars)); ++i) {
    if (args.scalars[i] != 0) return VECACT_ERROR_BAD_STAGES;
    if (i < taken) args.scalars[i] = op->scalars[i].default_value;
  }
  switch (args.activation) {
    case 0:
      return VECACT_OK;
#define VECACT_UNARY_OP(name, Formula, scalars, id, ...) \
  case id:                                               \
    args.kernel_index = k##Formula;                      \
    return take_scalars<detail::Formula<Tier::precise>>( \
        args, std::make_index_sequence<VECACT_SCALAR_COUNT(scalars)>());
#define VECACT_GATED_OP VECACT_UNARY_OP
#include <vecact/op_list.h>
    default:
      return VECACT_ERROR_UNKNOWN_OPTION;
  }
}

vecact_status check_norm(const FusedArgs& args) {
  if (static_cast<std::uint32_t>(args.norm) > VECACT_GROUP_NORM) return VECACT_ERROR_UNKNOWN_OPTION;
  const bool has_weights = args.weight.data != nullptr || args.shift.data != nullptr;
  if (has_weights && args.norm == VECACT_NO_NORM) return VECACT_ERROR_BAD_STAGES;
  if (args.groups != 0 && args.norm != VECACT_GROUP_NORM) return VECACT_ERROR_BAD_STAGES;
  const bool is_wider = args.weight_type == VECACT_F32 && size_of(args.type) == 2;
  if (args.weight_type != args.type && !is_wider) return VECACT_ERROR_UNSUPPORTED_TYPE;
  const double offset =
      args.type == VECACT_F64 ? args.weight_offset : double{static_cast<float>(args.weight_offset)};
  return args.eps >= 0 && std::isfinite(args.eps) && std::isfinite(offset)
             ? VECACT_OK
             : VECACT_ERROR_BAD_PARAMETER;
}

vecact_status check_snake(const FusedArgs& args) {
  const vecact_snake_stage& snake = args.snake;
  const bool has_taps = snake.up != nullptr || snake.down != nullptr;
  const bool is_unused =
      (args.has_snake() && args.activation != 0) || (has_taps && snake.is_antialiased == 0);
  return is_unused ? VECACT_ERROR_BAD_STAGES : VECACT_OK;
}

vecact_status check_channels(const FusedArgs& args) {
  const bool is_first = args.is_channels_first();
  const bool is_grouped = args.norm == VECACT_GROUP_NORM;
  const bool is_for_rows =
      (args.norm != VECACT_NO_NORM && !is_grouped) || args.counts != nullptr || args.quantizes();
  const auto has_rows = [](const vecact_input& array) {
    return array.data != nullptr && array.row_stride != 0;
  };
  const bool is_bad = (!is_first && args.order != VECACT_CHANNELS_LAST) ||
                      (is_for_rows && (is_first || args.takes_whole_channels())) ||
                      ((is_first || args.takes_whole_channels()) &&
                       (has_rows(args.bias) || has_rows(args.gate_bias))) ||
                      (is_grouped && (has_rows(args.weight) || has_rows(args.shift))) ||
                      (is_grouped && args.channels() != 0 &&
                       (args.groups < 1 || args.channels() % args.groups != 0));
  return is_bad ? VECACT_ERROR_BAD_CHANNELS : VECACT_OK;
}

/// Also puts the defaults in place of zeros.
vecact_status check_quantization(FusedArgs& args) {
  vecact_quantization& given = args.quantization;
  if (!args.quantizes()) {
    if (!is_type(args.y_type)) return VECACT_ERROR_UNSUPPORTED_TYPE;
    if (given.scales != nullptr) return VECACT_ERROR_BAD_STAGES;
    given = {};
  }
  if (static_cast<std::uint32_t>(given.scaling) > VECACT_STATIC_SCALES)
    return VECACT_ERROR_UNKNOWN_OPTION;
  if (given.group < 0) return VECACT_ERROR_NEGATIVE_SIZE;
  if (given.group == 0 || given.group > args.cols) given.group = args.cols;
  if (given.floor == 0) given.floor = 1e-10;
  return given.floor >= 0x1p-100 && given.floor <= 0x1p100 ? VECACT_OK : VECACT_ERROR_BAD_PARAMETER;
}

/// An array that the call may have, and which outputs may be exactly that array.
struct Role {
  [[nodiscard]] bool is_harmed_by(const Role& other) const {
    const Block& output = other.block;
    if (!other.is_output || output.data() == nullptr) return false;
    const bool may_share = output.data() == may_be[0] || output.data() == may_be[1];
    return !(may_share && block.is_exactly(output)) && block.overlaps(output);
  }

  Block block;
  bool is_needed = false;
  bool is_output = false;
  std::array<const void*, 2> may_be = {};
};

vecact_status check_roles(const Call& call, const FusedArgs& args) {
  const auto block = [&](const auto& array, std::int64_t size) {
    return Block(array, size, args.batch, {args.rows, args.cols});
  };
  const auto parameters = [&](const vecact_input& array, std::int64_t size) {
    return Block(array, size, args.batch,
                 {args.is_channels_first() ? 1 : args.rows, args.channels()});
  };
  const std::int64_t size = size_of(args.type);
  const vecact_quantization& given = args.quantization;
  const Block y = block(args.y, args.quantizes() ? 1 : size_of(args.y_type));
  const Block sum = block(args.sum, size);
  const Block scales(given.scales, sizeof(float), {args.batch, given.batch_stride},
                     {args.rows, given.row_stride},
                     {(args.cols - 1) / given.group + 1, given.group_stride});
  const bool is_gated =
      args.activation != 0 && vecact_describe_op(args.activation)->kind == VECACT_GATED;
  const bool is_filtered = args.snake.is_antialiased != 0;
  const void* in_place = is_filtered ? nullptr : y.data();
  const auto of_snake = [&](const void* data) {
    return Role{parameters({data, 0, 0}, parameter_size_of(args.type)),
                args.has_snake() || is_filtered};
  };
  const auto of_taps = [&](const void* data) {
    return Role{
        Block(data, parameter_size_of(args.type), {1, 0}, {1, 0}, {VECACT_ANTIALIAS_TAPS, 1})};
  };
  // The outputs come first, so that each array meets only outputs that have been checked.
  const std::array<Role, 15> roles = {{
      {y, true, true},
      {sum, false, true},
      {scales, args.quantizes(), given.scaling != VECACT_STATIC_SCALES},
      {block(args.x, size), true, false, {in_place, sum.data()}},
      {block(args.residual, size), false, false, {in_place, sum.data()}},
      {block(args.gate, size), is_gated, false, {y.data()}},
      {parameters(args.bias, size)},
      {parameters(args.gate_bias, size)},
      {parameters(args.weight, size_of(args.weight_type))},
      {parameters(args.shift, size_of(args.weight_type))},
      of_snake(args.snake.a),
      of_snake(args.snake.g),
      of_taps(is_filtered ? args.filters->device_up : nullptr),
      of_taps(is_filtered ? args.filters->device_down : nullptr),
      {Block(args.counts, sizeof(std::int32_t), {1, 0}, {1, 0}, {args.batch, 1})},
  }};
  for (const Role& role : roles) {
    if (role.block.data() == nullptr && !role.is_needed) continue;
    VECACT_RETURN_IF_ERROR(role.block.check(role.is_output));
    const auto clashes = [&](const Role& earlier) { return role.is_harmed_by(earlier); };
    if (std::any_of(roles.data(), &role, clashes)) return VECACT_ERROR_OVERLAP;
    if (args.norm == VECACT_GROUP_NORM && call.meets_scratch(role.block.as_rows()))
      return VECACT_ERROR_OVERLAP;
    VECACT_RETURN_IF_ERROR(call.check_reach(role.block.data()));
  }
  return VECACT_OK;
}

/// A CPU takes many short rows at once only within a batch item, so it makes one item of all if
/// their rows follow evenly.
FusedArgs with_items_joined(const FusedArgs& args) {
  if (args.is_channels_first() || args.takes_whole_channels() || args.counts != nullptr)
    return args;
  FusedArgs joined = args;
  const auto joins = [&](const void* data, auto& array) {
    if (args.rows == 1) array.row_stride = array.batch_stride;
    return data == nullptr || rows_follow_evenly(array, args.rows);
  };
  const auto all_join = [&](auto&... arrays) { return (joins(arrays.data, arrays) && ...); };
  if (!all_join(joined.x, joined.bias, joined.residual, joined.sum, joined.weight, joined.shift,
                joined.gate, joined.gate_bias, joined.y) ||
      !joins(joined.quantization.scales, joined.quantization)) {
    return args;
  }
  joined.rows *= args.batch;
  joined.batch = 1;
  return joined;
}

}  // namespace

vecact_status vecact_fused(const vecact_stages* stages, const vecact_context* context) {
  if (stages == nullptr) return VECACT_ERROR_NULL_POINTER;
  if (stages->struct_size != sizeof(vecact_stages)) return VECACT_ERROR_BAD_STAGES;
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, stages->type, {stages->rows, stages->cols}));
  if (stages->batch < 0) return VECACT_ERROR_NEGATIVE_SIZE;
  FusedArgs args = {*stages, &call.context()};
  VECACT_RETURN_IF_ERROR(check_norm(args));
  if (args.weight_offset == 0) args.weight_offset = -0.0;  // It changes no weight, not even a zero.
  VECACT_RETURN_IF_ERROR(check_activation(args));
  VECACT_RETURN_IF_ERROR(check_snake(args));
  VECACT_RETURN_IF_ERROR(check_quantization(args));
  VECACT_RETURN_IF_ERROR(check_channels(args));
  if (args.batch == 0 || args.rows == 0 || args.cols == 0) return VECACT_OK;
  if (args.weight_offset != 0 && args.weight.data == nullptr) return VECACT_ERROR_BAD_STAGES;
  Filters filters;
  if (args.snake.is_antialiased != 0) {
    VECACT_RETURN_IF_ERROR(read_filters(call, args.type, args.snake.up, args.snake.down, filters));
    args.filters = &filters;
  }
  if (args.norm == VECACT_GROUP_NORM && call.is_on_gpu()) {
    if (args.channels() > kMostChannelsOnCuda) return VECACT_ERROR_BAD_CHANNELS;
    VECACT_RETURN_IF_ERROR(call.check_scratch());
  }
  VECACT_RETURN_IF_ERROR(check_roles(call, args));
  if (args.counts != nullptr && !call.is_on_gpu()) {
    const auto is_outside = [&](std::int32_t count) { return count < 0 || count > args.rows; };
    if (std::any_of(args.counts, args.counts + args.batch, is_outside))
      return VECACT_ERROR_BAD_PARAMETER;
  }
  if (args.batch > 1 && !call.is_on_gpu()) args = with_items_joined(args);
  return call.kernel(kFusedStages)(args);
}
