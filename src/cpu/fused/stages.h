// The stages of a fused call, from h to y. Each hands a piece to the next through a buffer in L1.
#pragma once

#include "cpu/fused/activation.h"
#include "cpu/fused/lookahead.h"
#include "cpu/fused/norm.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// For windows whose sum is written, and whose norm is loaded.
template <class T>
class Stages {
 public:
  using Lane = Parameter<T>;
  static constexpr std::int64_t kPiece = 8192 / sizeof(Lane);
  static_assert(Lookahead::kStretch <= kPiece);

  Stages(const FusedArgs& args, const Plan& plan, const Norm<T>& norm, Lookahead& ahead)
      : args_(args),
        plan_(plan),
        norm_(norm),
        ahead_(ahead),
        is_h_stored_(args.sum.data != nullptr ||
                     (args.residual.data == nullptr &&
                      (args.bias.data == nullptr || plan.activation_adds_bias))) {}

  /// Whether the results are h, as it lies in memory.
  [[nodiscard]] bool has_nothing_to_do() const {
    return is_h_stored_ && args_.norm == VECACT_NO_NORM && !plan_.has_activation &&
           plan_.result == args_.type;
  }

  /// Writes the plan's result.
  HWY_NOINLINE void compute(const Window& window, Output to) const {
    const Shape most = piece_for(window.shape);
    const std::int64_t size = size_of(plan_.result);
    for (std::int64_t row = 0; row < window.shape.rows; row += most.rows) {
      for (std::int64_t col = 0; col < window.shape.cols; col += most.cols) {
        const Shape shape = {std::min(most.rows, window.shape.rows - row),
                             std::min(most.cols, window.shape.cols - col)};
        compute_piece(window.part(row, col, shape),
                      {static_cast<char*>(to.data) + (row * to.stride + col) * size, to.stride});
      }
    }
  }

 private:
  using Buffer = std::array<Lane, kPiece>;

  [[nodiscard]] bool has_first_stage() const {
    return args_.norm != VECACT_NO_NORM || !is_h_stored_;
  }

  /// What the sum or the norm gives. An open bias is not rounded.
  [[nodiscard]] vecact_type first_type() const {
    if (args_.norm != VECACT_NO_NORM) return plan_.stored;
    return is_h_stored_ || args_.residual.data != nullptr ? args_.type
                                                          : detail::Element<Lane>::kType;
  }

  [[nodiscard]] bool activation_writes_result() const {
    return plan_.activated == plan_.stored && plan_.stored == plan_.result;
  }

  [[nodiscard]] Shape piece_for(Shape shape) const {
    const bool is_one_stage =
        plan_.has_activation
            ? !has_first_stage() && plan_.activated == args_.type && activation_writes_result()
            : !has_first_stage() || first_type() == plan_.result;
    const bool needs_side_buffer = plan_.activation_adds_bias || args_.gate_bias.data != nullptr;
    if (is_one_stage && !needs_side_buffer && !plan_.traffic.looks_ahead) return shape;
    if (args_.snake.is_antialiased != 0) {
      constexpr std::int64_t kHalos = 2 * VECACT_ANTIALIAS_DELAY;
      constexpr std::int64_t kColumns = kCacheLine / sizeof(Lane);
      if (!args_.is_channels_first()) return {kPiece / kColumns - kHalos, kColumns};
      if (shape.cols > kPiece) return {1, kPiece - kHalos};
    }
    const std::int64_t most = plan_.traffic.looks_ahead ? Lookahead::kStretch : kPiece;
    const std::int64_t cols = std::min(shape.cols, most);
    // A kernel takes one bias for all its rows, or Snake's one for each of its channels.
    const bool is_bias_by_row =
        args_.is_channels_first() ? !args_.has_snake() : args_.bias.row_stride != 0;
    if (plan_.activation_adds_bias && is_bias_by_row) return {1, cols};
    const std::int64_t rows = most / cols;
    return {rows > kInterleave ? rows / kInterleave * kInterleave : rows, cols};
  }

  /// With the times before and after it that the filters of anti-aliased Snake read.
  [[nodiscard]] Window with_halos(const Window& piece) const {
    if (args_.snake.is_antialiased == 0) return piece;
    const bool runs_down = !args_.is_channels_first();
    const std::int64_t first = runs_down ? piece.row : piece.col;
    const std::int64_t left =
        (runs_down ? args_.rows : args_.cols) - first - piece.lines(runs_down);
    const std::int64_t before = std::min<std::int64_t>(first, VECACT_ANTIALIAS_DELAY);
    const std::int64_t after = std::min<std::int64_t>(left, VECACT_ANTIALIAS_DELAY);
    return piece.some_lines(runs_down, -before, before + piece.lines(runs_down) + after);
  }

  /// The stages before the activation. They write to `to` unless they have nothing to do.
  HWY_INLINE Values begin(const Window& window, Output to, Streaming streaming) const {
    const vecact_type type = first_type();
    if (!has_first_stage()) return {h_in<T>(args_, window).x, type};
    ahead_.fetch();
    // NOLINTNEXTLINE(bugprone-branch-clone): the two differ for a 16-bit T.
    type == args_.type ? begin_as<T>(window, to, streaming) : begin_as<Lane>(window, to, streaming);
    return {to_read(to), type};
  }

  template <class Y>
  HWY_INLINE void begin_as(const Window& window, Output to, Streaming streaming) const {
    if (args_.norm != VECACT_NO_NORM) return norm_.template apply<Y>(window, to, streaming);
    write_window<Y>(h_in<T>(args_, window), window.shape, to, streaming);
  }

  /// `side` has room for a gate or a bias.
  HWY_INLINE void activate(const Window& window, Input n, Lane* side, Output to,
                           Streaming streaming) const {
    const Shape shape = window.shape;
    ahead_.fetch();
    if (plan_.is_gated) {
      const UnroundedSum<T> gate = sum_in<T>(args_, window, args_.gate, args_.gate_bias, {});
      const bool is_ready = gate.bias.data == nullptr && plan_.activated == args_.type;
      if (!is_ready) write_window<Lane>(gate, shape, {side, shape.cols});
      return run_op(args_, plan_, shape, is_ready ? gate.x : Input{side, shape.cols}, n, to,
                    streaming);
    }
    const void* bias = plan_.activation_adds_bias ? h_in<T>(args_, window).bias.data : nullptr;
    if (args_.has_snake()) {
      if (bias != nullptr && sizeof(T) == 2) {
        const Shape channels = {1, window.lines(args_.is_channels_first())};
        bias = cast({{bias, 0}, args_.type}, channels, VECACT_F32, {side, 0}).array.data;
      }
      return run_snake(args_, plan_, window, n, bias, to, streaming);
    }
    if (bias != nullptr && args_.is_channels_first()) {
      std::fill_n(reinterpret_cast<T*>(side), shape.cols, *static_cast<const T*>(bias));
      bias = side;
    }
    run_op(args_, plan_, shape, n, {bias, 0}, to, streaming);
  }

  HWY_INLINE void compute_piece(const Window& piece, Output to) const {
    if (!plan_.has_activation && has_first_stage() && first_type() == plan_.result) {
      begin(piece, to, plan_.traffic.y);
      return;
    }
    alignas(kCacheLine) std::array<Buffer, 3> buffers;
    const Window wide = with_halos(piece);
    Output used = {buffers[0].data(), wide.shape.cols};
    Output spare = {buffers[1].data(), wide.shape.cols};
    const auto convert = [&](Values from, vecact_type type) {
      if (from.type == type) return from;
      std::swap(used, spare);
      return cast(from, wide.shape, type, used);
    };
    Values values = begin(wide, used, Streaming::none);
    if (plan_.has_activation) {
      values = convert(values, plan_.activated);
      const bool has_halos =
          wide.shape.rows != piece.shape.rows || wide.shape.cols != piece.shape.cols;
      if (activation_writes_result() && !has_halos) {
        return activate(piece, values.array, buffers[2].data(), to, plan_.traffic.y);
      }
      std::swap(used, spare);
      activate(wide, values.array, buffers[2].data(), used, Streaming::none);
      values = {to_read(used), plan_.activated};
      if (plan_.stored != plan_.result) values = convert(values, plan_.stored);
      const std::int64_t halo = (piece.row - wide.row) * wide.shape.cols + piece.col - wide.col;
      values.array.data = static_cast<const char*>(values.array.data) + halo * size_of(values.type);
    }
    cast(values, piece.shape, plan_.result, to, plan_.traffic.y);
  }

  const FusedArgs& args_;
  const Plan& plan_;
  const Norm<T>& norm_;
  Lookahead& ahead_;
  bool is_h_stored_;  // As x or as the sum.
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
