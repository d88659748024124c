// The arrays of a fused call, of any rank and strides, fitted to the library's three axes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ops/signals.h"

namespace vecact::python {

class StageArrays {
 public:
  /// With neither field it is the scales.
  struct Operand {
    View view;
    vecact_input vecact_stages::*input = nullptr;
    vecact_output vecact_stages::*output = nullptr;
    bool is_written = false;
  };

  /// All have the result's rank. The inputs come first.
  void add(const Operand& operand) {
    const auto is_written = [](const Operand& each) { return each.is_written; };
    operands_.insert(operand.is_written
                         ? operands_.end()
                         : std::find_if(operands_.begin(), operands_.end(), is_written),
                     operand);
  }

  [[nodiscard]] bool has(vecact_input vecact_stages::*input) const {
    return std::any_of(operands_.begin(), operands_.end(),
                       [&](const Operand& each) { return each.input == input; });
  }

  /// `channels` is for stages that know of them.
  void run(Call& call, vecact_stages stages, const std::optional<Arrangement>& channels) {
    if (operands_[0].view.size() == 0) {
      stages.cols = 0;
      return call.run([&] { return vecact_fused(&stages, call.context()); });
    }
    for (Operand& each : operands_) {
      if (channels) each.view = each.view.permuted(channels->order);
    }
    const Split split = channels ? channels->split : split_with_fewest_copies();
    if (misfits(split) != 0 && call.x().device == kCpu && stages.counts == nullptr &&
        !has_overlap(stages)) {
      return run_in_parts(call, stages, split, channels);
    }
    Arrays fitted;
    for (const Operand& each : operands_) {
      const std::optional<View> three = in_three(each, each.view, split);
      fitted.push_back(
          three ? *three : *in_three(each, dense_one(call, each, stages.counts != nullptr), split));
    }
    point_at(stages, fitted);
    call.run([&] { return vecact_fused(&stages, call.context()); });
  }

 private:
  /// The view as [batch, rows, cols], if the library can take it so.
  static std::optional<View> in_three(const Operand& operand, const View& view, Split split) {
    std::optional<View> three = view.in_three(split.rows, split.cols);
    if (!three) return three;
    const auto is_reversed = [](std::int64_t stride) { return stride < 0; };
    if (std::any_of(three->strides.begin(), three->strides.end(), is_reversed)) return std::nullopt;
    const bool is_scales = operand.input == nullptr && operand.output == nullptr;
    const bool has_neighbours = is_scales || three->shape[2] == 1 || three->strides[2] == 1;
    return has_neighbours && !three->without_repeats().may_overlap_itself() ? three : std::nullopt;
  }

  [[nodiscard]] std::int64_t misfits(Split split) const {
    return std::count_if(operands_.begin(), operands_.end(),
                         [&](const Operand& each) { return !in_three(each, each.view, split); });
  }

  [[nodiscard]] Split split_with_fewest_copies() const {
    const int last = operands_[0].view.dims() - 1;
    int split = std::min(1, last);
    for (int other = 2; other < last; ++other) {
      if (misfits({other, last}) < misfits({split, last})) split = other;
    }
    return {split, last};
  }

  /// Whether the library lets this output be exactly this input.
  static bool may_replace(const Operand& output, const Operand& input,
                          const vecact_stages& stages) {
    const bool is_y = output.output == &vecact_stages::y;
    if (is_y ? stages.snake.is_antialiased != 0 : output.output == nullptr) return false;
    return input.input == &vecact_stages::x || input.input == &vecact_stages::residual ||
           (is_y && input.input == &vecact_stages::gate);
  }

  /// Whether one part could spoil another's arrays, or be refused after others were written.
  [[nodiscard]] bool has_overlap(const vecact_stages& stages) const {
    for (const Operand& written : operands_) {
      for (const Operand& other : operands_) {
        if (!written.is_written || &other == &written) continue;
        const bool is_in_place =
            may_replace(written, other, stages) && is_same(other.view, written.view);
        if (!is_in_place && may_overlap(other.view, written.view)) return true;
      }
    }
    return false;
  }

  /// Where there are counts, the rows that the call leaves must keep what they had.
  View dense_one(Call& call, const Operand& operand, bool has_counts) const {
    if (!operand.is_written) return call.copy_of(operand.view);
    const auto meets = [&](const Operand& other) {
      return &other != &operand && other.is_written && may_overlap(other.view, operand.view);
    };
    if (std::any_of(operands_.begin(), operands_.end(), meets))
      raise_value_error("one array of out overlaps another");
    View stand_in = call.stand_in_for(operand.view);
    if (has_counts) call.copy(stand_in, operand.view);
    return stand_in;
  }

  void point_at(vecact_stages& stages, const Arrays& fitted) const {
    stages.batch = fitted[0].shape[0];
    stages.rows = fitted[0].shape[1];
    stages.cols = fitted[0].shape[2];
    const View* three = fitted.begin();
    for (const Operand& operand : operands_) {
      const Dims& strides = three->strides;
      if (operand.input != nullptr) {
        stages.*operand.input = {three->data, strides[1], strides[0]};
      } else if (operand.output != nullptr) {
        stages.*operand.output = {three->data, strides[1], strides[0]};
      } else {
        stages.quantization.scales = static_cast<float*>(static_cast<void*>(three->data));
        stages.quantization.group_stride = strides[2];
        stages.quantization.row_stride = strides[1];
        stages.quantization.batch_stride = strides[0];
      }
      ++three;
    }
  }

  /// Moves the arrays that have a value for each channel.
  static void start_at(const Call& call, vecact_stages& stages, Origin origin) {
    const std::int64_t parameter = size_of(parameter_type_of(call));
    const auto advance = [](const void*& data, std::int64_t bytes) {
      if (data != nullptr) data = static_cast<const std::byte*>(data) + bytes;
    };
    advance(stages.snake.a, origin.channel * parameter);
    advance(stages.snake.g, origin.channel * parameter);
    advance(stages.bias.data, origin.channel * size_of(call.type()));
    for (vecact_input* each : {&stages.weight, &stages.shift})
      advance(each->data, (origin.item * each->batch_stride + origin.channel) * parameter);
  }

  /// A tile has whole rows, or whole groups of channels.
  void run_in_parts(const Call& call, const vecact_stages& stages, Split split,
                    const std::optional<Arrangement>& channels) const {
    Arrays arrays;
    for (const Operand& each : operands_) arrays.push_back(each.view);
    const View& first = arrays[0];
    const bool has_groups = stages.norm == VECACT_GROUP_NORM;
    const std::int64_t group =
        has_groups ? first.shape[channels->channel_axis()] / stages.groups : 1;
    const bool needs_all_times = has_groups || stages.snake.is_antialiased != 0;
    const Tiling tiling = channels ? channels->tiling(first, group, needs_all_times)
                                   : tiling_of_rows(first.shape, arrays, 1);
    const auto inputs = std::count_if(operands_.begin(), operands_.end(),
                                      [](const Operand& each) { return !each.is_written; });
    const auto fit = [&](int i, const View& tile) {
      return in_three(operands_[static_cast<std::size_t>(i)], tile, split);
    };
    run_in_tiles(call, tiling, arrays, static_cast<int>(inputs), fit,
                 [&](std::int64_t index, const Arrays& fitted) {
                   vecact_stages part = stages;
                   if (channels)
                     start_at(call, part, channels->origin(first.shape, tiling.corner(index)));
                   point_at(part, fitted);
                   if (has_groups)
                     part.groups = (channels->is_last ? part.cols : part.rows) / group;
                   return vecact_fused(&part, call.context());
                 });
  }

  std::vector<Operand> operands_;
};

}  // namespace vecact::python
