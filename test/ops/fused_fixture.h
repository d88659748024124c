// A fused call on values, which the fixture lays out with gaps that must stay untouched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "support/backend_fixture.h"

namespace vecact::test {

/// An input's elements, without the repeats of an axis that it lacks. It is absent if it has none.
struct Operand {
  Bits bits = {};
  bool has_items = true;
  bool has_rows = true;
};

inline Operand shared_row(Bits bits) { return {std::move(bits), false, false}; }

struct FusedCase {
  FusedCase(const Variant& kind, std::int64_t batch, std::int64_t rows, std::int64_t cols)
      : variant(kind),
        weight_type(kind.type),
        y_type(kind.type),
        stages(vecact_no_stages(kind.type.code, rows, cols)) {
    stages.batch = batch;
  }

  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(stages.batch * stages.rows * stages.cols);
  }

  [[nodiscard]] bool is_channels_first() const { return stages.order == VECACT_CHANNELS_FIRST; }
  [[nodiscard]] std::int64_t channels() const {
    return is_channels_first() ? stages.rows : stages.cols;
  }

  /// The elements of [batch, rows, cols] as [batch, cols, rows].
  [[nodiscard]] Bits transposed(const Bits& bits) const {
    const auto cols = static_cast<std::size_t>(stages.cols);
    const auto rows = static_cast<std::size_t>(stages.rows);
    Bits result(bits.size());
    for (std::size_t i = 0; i < bits.size(); ++i)
      result[(i / cols / rows * cols + i % cols) * rows + i / cols % rows] = bits[i];
    return result;
  }

  /// The same values with channels first. No bias, weight or shift may have rows.
  [[nodiscard]] FusedCase with_channels_first() const {
    FusedCase first = *this;
    first.stages.order = VECACT_CHANNELS_FIRST;
    std::swap(first.stages.rows, first.stages.cols);
    for (Operand* each : {&first.x, &first.residual, &first.gate}) {
      if (!each->bits.empty()) *each = {transposed(spread(*each))};
    }
    return first;
  }

  /// With the op's usual scalars.
  void activate(vecact_op id) {
    const vecact_op_info& info = *vecact_describe_op(id);
    stages.activation = id;
    stages.scalar_count = info.scalar_count;
    std::copy_n(op_named(info.name).scalars.begin(), info.scalar_count, stages.scalars);
  }

  /// The index in an operand of element i of the call.
  [[nodiscard]] std::size_t index_in(const Operand& operand, std::size_t i) const {
    const auto cols = static_cast<std::size_t>(stages.cols);
    const auto rows = static_cast<std::size_t>(stages.rows);
    const std::size_t item = operand.has_items ? i / cols / rows : 0;
    if (is_channels_first() && !operand.has_rows) return item * rows + i / cols % rows;
    return (operand.has_rows ? item * rows + i / cols % rows : item) * cols + i % cols;
  }

  /// With every repeat.
  [[nodiscard]] Bits spread(const Operand& operand) const {
    Bits all(size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = operand.bits[index_in(operand, i)];
    return all;
  }

  [[nodiscard]] std::int64_t groups() const {
    return stages.quantization.group == 0 ? 1 : (stages.cols - 1) / stages.quantization.group + 1;
  }

  Variant variant;
  Type weight_type;
  Type y_type;
  /// Its sizes and options. The fixture fills in the arrays.
  vecact_stages stages;
  Operand x, bias, residual, weight, shift, gate, gate_bias;
  /// Snake's parameters. The taps are on the host.
  Bits a, g, up, down;
  bool writes_sum = false;
  /// The sum goes over the residual, and y over x if it has that type.
  bool is_in_place = false;
  Bits static_scales;
  std::vector<std::int32_t> counts;
  /// Elements before each array, each row and each batch item.
  std::int64_t gap = 0;
  vecact_executor executor = {};
};

inline constexpr Type kE4m3Codes = {"fp8", VECACT_F8E4M3, 1, 0};
inline constexpr Type kInt8Codes = {"int8", VECACT_I8, 1, 0};
inline constexpr std::uint64_t kUnwritten = 0x5a;

struct FusedResults {
  Bits y, sum, scales;
};

class FusedTest : public BackendTest {
 protected:
  static FusedResults call(const FusedCase& given) {
    vecact_stages stages = given.stages;
    const Type& type = given.variant.type;
    std::deque<Placed> arrays;
    const auto place = [&](const Type& element, const Operand& operand) -> Placed& {
      return arrays.emplace_back(given, element, operand,
                                 operand.has_rows ? stages.cols : given.channels());
    };
    const auto input = [&](const Type& element, const Operand& operand) {
      return operand.bits.empty() ? vecact_input{} : place(element, operand).as<vecact_input>();
    };
    const Operand blank = {Bits(given.size(), kUnwritten)};
    Placed& x = place(type, given.x);
    Placed* residual = given.residual.bits.empty() ? nullptr : &place(type, given.residual);
    Placed& y =
        given.is_in_place && given.y_type.code == type.code ? x : place(given.y_type, blank);
    Placed* sum = !given.writes_sum                          ? nullptr
                  : given.is_in_place && residual != nullptr ? residual
                                                             : &place(type, blank);
    stages.x = x.as<vecact_input>();
    stages.y = y.as<vecact_output>();
    if (residual != nullptr) stages.residual = residual->as<vecact_input>();
    if (sum != nullptr) stages.sum = sum->as<vecact_output>();
    stages.bias = input(type, given.bias);
    stages.weight = input(given.weight_type, given.weight);
    stages.shift = input(given.weight_type, given.shift);
    stages.gate = input(type, given.gate);
    stages.gate_bias = input(type, given.gate_bias);
    stages.snake.a = input(type.parameter(), shared_row(given.a)).data;
    stages.snake.g = input(type.parameter(), shared_row(given.g)).data;
    std::deque<Buffer> taps;
    const auto on_host = [&](const Bits& bits) {
      return bits.empty() ? nullptr
                          : taps.emplace_back(VECACT_BACKEND_SCALAR, type.parameter(), bits).at();
    };
    stages.snake.up = on_host(given.up);
    stages.snake.down = on_host(given.down);
    stages.weight_type = given.weight_type.code;
    stages.y_type = given.y_type.code;

    Placed* scales = nullptr;
    if (given.y_type.size == 1) {
      const Bits unset(static_cast<std::size_t>(stages.batch * stages.rows * given.groups()),
                       kUnwritten);
      scales = &arrays.emplace_back(
          given, kFloat, Operand{given.static_scales.empty() ? unset : given.static_scales},
          given.groups());
      stages.quantization.scales = static_cast<float*>(scales->as<vecact_output>().data);
      stages.quantization.group_stride = 1;
      stages.quantization.row_stride = scales->row_stride;
      stages.quantization.batch_stride = scales->batch_stride;
    }
    std::optional<Buffer> counts;
    if (!given.counts.empty()) {
      counts.emplace(backend(), kFloat, Bits(given.counts.begin(), given.counts.end()));
      stages.counts = static_cast<const std::int32_t*>(counts->at());
    }
    vecact_context pinned = context(given.variant);
    pinned.executor = given.executor;
    std::optional<ContextWithScratch> with_scratch;
    if (stages.norm == VECACT_GROUP_NORM) pinned = *with_scratch.emplace(pinned).get();
    EXPECT_EQ(vecact_fused(&stages, &pinned), VECACT_OK);
    return {y.read(), sum != nullptr ? sum->read() : Bits(),
            scales != nullptr ? scales->read() : Bits()};
  }

 private:
  /// Its last element touches a page that faults.
  struct Placed {
    Placed(const FusedCase& given, const Type& type, const Operand& operand, std::int64_t length)
        : gap(given.gap),
          cols(length),
          rows(operand.has_rows ? given.stages.rows : 1),
          count(static_cast<std::int64_t>(operand.bits.size())),
          row_stride(operand.has_rows ? cols + gap : 0),
          batch_stride(operand.has_items ? rows * (cols + gap) + gap : 0),
          buffer(backend(), type, padded(operand.bits), Buffer::Guard::after) {}

    [[nodiscard]] std::size_t offset(std::int64_t i) const {
      return static_cast<std::size_t>(gap + i / cols / rows * batch_stride +
                                      i / cols % rows * row_stride + i % cols);
    }

    [[nodiscard]] Bits padded(const Bits& bits) const {
      Bits memory(offset(count - 1) + 1, kUnwritten);
      for (std::int64_t i = 0; i < count; ++i)
        memory[offset(i)] = bits[static_cast<std::size_t>(i)];
      return memory;
    }

    template <class Array>
    [[nodiscard]] Array as() const {
      return {buffer.at(gap), row_stride, batch_stride};
    }

    [[nodiscard]] Bits read() const {
      const Bits memory = buffer.read();
      Bits bits;
      for (std::int64_t i = 0; i < count; ++i) bits.push_back(memory[offset(i)]);
      EXPECT_TRUE(memory == padded(bits)) << "a gap was written";
      return bits;
    }

    std::int64_t gap, cols, rows, count, row_stride, batch_stride;
    Buffer buffer;
  };
};

}  // namespace vecact::test
