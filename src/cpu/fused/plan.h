// What all parts of a fused call have in common, and where each part finds its arrays.
#pragma once

#include "cpu/simd/target.h"

#include <cstddef>
#include <cstdint>

#include "core/map_call.h"

namespace vecact::VECACT_TARGET {

/// A rectangle in one batch item.
struct Window {
  /// Its rows, or else its columns, are its *lines*.
  [[nodiscard]] std::int64_t lines(bool are_rows) const {
    return are_rows ? shape.rows : shape.cols;
  }

  [[nodiscard]] Window part(std::int64_t down, std::int64_t along, Shape size) const {
    return {item, row + down, col + along, size};
  }
  [[nodiscard]] Window some_lines(bool are_rows, std::int64_t first, std::int64_t count) const {
    return are_rows ? part(first, 0, {count, shape.cols}) : part(0, first, {shape.rows, count});
  }

  /// The window's part of an array of elements of `size`, or null if the array is absent.
  template <class Array>
  [[nodiscard]] Output in(const Array& array, std::int64_t size) const {
    return at(array, row * array.row_stride + col, size);
  }

  /// The same for an array with an element for each row.
  [[nodiscard]] Output in_rows_of(const vecact_input& array, std::int64_t size) const {
    return at(array, row, size);
  }

  std::int64_t item;
  std::int64_t row;
  std::int64_t col;
  Shape shape;

 private:
  template <class Array>
  [[nodiscard]] Output at(const Array& array, std::int64_t offset, std::int64_t size) const {
    if (array.data == nullptr) return {};
    char* const start = static_cast<char*>(const_cast<void*>(array.data));
    return {start + (item * array.batch_stride + offset) * size, array.row_stride};
  }
};

inline Input to_read(Output array) { return {array.data, array.stride}; }

/// What a call does about arrays that the caches cannot hold.
struct Traffic {
  Streaming y = Streaming::none;
  Streaming sum = Streaming::none;  // In a pass of its own. The stages then add its terms again.
  bool looks_ahead = false;
};

/// AMD's own prefetchers keep up, except with a lone input in memory. Helping them costs a fifth.
inline bool repays_lookahead(const FusedArgs& args) {
  constexpr std::int64_t kPastL2Bytes = 1 << 20;
  const std::int64_t bytes = args.batch * args.rows * args.cols * size_of(args.type);
  const bool is_lone = args.residual.data == nullptr && args.gate.data == nullptr;
  return is_intel() ? bytes >= kPastL2Bytes : is_lone && bytes >= kPastCachesBytes;
}

inline Traffic traffic_for(const FusedArgs& args, vecact_type result, bool lines_are_rows) {
  const std::int64_t elements = args.batch * args.rows * args.cols;
  const auto is_in_place = [&](const vecact_output& to) {
    return to.data == args.x.data || to.data == args.residual.data || to.data == args.gate.data;
  };
  const bool streams =
      elements * size_of(result) >= kPastCachesBytes && !is_in_place(args.y) && !args.quantizes();
  // Rounding a sum to 16 bits again would cost more than streaming it saves.
  const bool streams_sum = streams && lines_are_rows && size_of(args.type) > 2 &&
                           args.residual.data != nullptr && args.sum.data != nullptr &&
                           !is_in_place(args.sum);
  return {
      streams ? Streaming::in_pieces : Streaming::none,
      streams_sum ? streaming_order() : Streaming::none,
      lines_are_rows && !streams_sum && args.snake.is_antialiased == 0 && repays_lookahead(args)};
}

struct Plan {
  explicit Plan(const FusedArgs& args)
      : is_gated(args.gate.data != nullptr),
        has_activation(args.activation != 0 || args.has_snake()),
        lines_are_rows(args.is_channels_first() || !args.takes_whole_channels()) {
    const bool is_narrow = size_of(args.type) == 2;
    const bool is_wide = is_narrow && !args.quantizes() && size_of(args.y_type) > 2;
    const bool has_open_bias = args.bias.data != nullptr && args.residual.data == nullptr &&
                               args.sum.data == nullptr && args.norm == VECACT_NO_NORM;
    const bool has_biased_kernel = !is_gated && args.snake.is_antialiased == 0;
    const bool meets_bias = has_open_bias || args.gate_bias.data != nullptr;
    activation_adds_bias = has_open_bias && has_activation && has_biased_kernel && !is_wide;
    stored = is_wide ? VECACT_F32 : args.type;
    activated = is_narrow && meets_bias && !has_biased_kernel ? VECACT_F32 : stored;
    const bool is_bias_alone = has_open_bias && !has_activation;
    result = !args.quantizes()                          ? args.y_type
             : is_bias_alone || args.type == VECACT_F64 ? VECACT_F32
                                                        : args.type;
    const vecact_accuracy tier = args.type == VECACT_F32 ? args.context->accuracy : VECACT_PRECISE;
    variant = static_cast<std::size_t>(info_of(activated).variants[static_cast<std::size_t>(tier)]);
    traffic = traffic_for(args, result, lines_are_rows);
  }

  bool is_gated;
  bool has_activation;  // An op, or Snake.
  bool lines_are_rows;  // Whether threads and norms take whole rows, or else whole columns.
  bool activation_adds_bias;
  vecact_type stored;     // Between the norm, the activation and the output.
  vecact_type activated;  // That of the activation's kernel.
  vecact_type result;     // That of y, or of what is quantised.
  std::size_t variant;    // Of the activation's kernel.
  Traffic traffic;
};

}  // namespace vecact::VECACT_TARGET
