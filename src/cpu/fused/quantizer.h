// The last stage of a fused call that writes codes: finding each group's scale.
#pragma once

#include "cpu/fused/codes.h"
#include "cpu/fused/stages.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// max|y|, or NaN if there is one. The bits of sizes are in their order, with NaN above them all.
template <class Y>
HWY_INLINE float largest_of(const Y* y, std::int64_t count) {
  using Bits = hwy::SignedFromSize<sizeof(Y)>;
  const hn::ScalableTag<Stored<Y>> stored;
  const hn::ScalableTag<Bits> tag;
  constexpr std::int64_t kLanes = hn::MaxLanes(tag);
  const auto* from = as_stored(y);
  const auto without_sign = hn::Set(tag, hwy::LimitsMax<Bits>());
  auto largest = hn::Zero(tag);
  std::int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const auto first = hn::And(hn::BitCast(tag, hn::LoadU(stored, from + i)), without_sign);
    const auto next = hn::And(hn::BitCast(tag, hn::LoadU(stored, from + i + kLanes)), without_sign);
    largest = hn::Max(largest, hn::Max(first, next));
  }
  for (; i < count; i += kLanes) {
    const auto rest = hn::LoadN(stored, from + i, static_cast<std::size_t>(count - i));
    largest = hn::Max(largest, hn::And(hn::BitCast(tag, rest), without_sign));
  }
  const auto size = hwy::BitCastScalar<Stored<Y>>(hn::ReduceMax(tag, largest));
  return hn::GetLane(widen<float>(hn::Set(TagOf<Stored<Y>, float>(), size)));
}

/// Y is the type of the plan's result.
template <class T, class Y>
class Quantizer {
 public:
  Quantizer(const FusedArgs& args, const Stages<T>& stages, Lookahead& ahead)
      : args_(args),
        stages_(stages),
        ahead_(ahead),
        is_dynamic_(args.quantization.scaling != VECACT_STATIC_SCALES) {}

  /// Of whole rows.
  HWY_NOINLINE void run(const Window& window) {
    const std::int64_t cols = args_.cols;
    const std::int64_t group = args_.quantization.group;
    const std::int64_t at_once =
        std::clamp<std::int64_t>(Stages<T>::kPiece / group, 1, kMostGroups);
    for (std::int64_t row = 0; row < window.shape.rows; ++row) {
      for (std::int64_t col = 0, index = 0; col < cols;) {
        const std::int64_t length = std::min(group, cols - col);
        const std::int64_t count = cols - col >= at_once * length ? at_once : (cols - col) / length;
        const Window groups = window.part(row, col, {1, count * length});
        length <= kRoom ? encode_groups(groups, index, {count, length})
                        : encode_long_group(groups, index);
        col += count * length;
        index += count;
      }
    }
  }

 private:
  /// A group of up to this size waits for its scale in a buffer. A longer one is computed twice.
  static constexpr std::int64_t kRoom = 32768 / sizeof(Y);
  static constexpr std::int64_t kMostGroups = 64;

  /// They are in the buffer unless they are in memory already.
  HWY_INLINE const Y* results(const Window& window) {
    if (stages_.has_nothing_to_do()) return static_cast<const Y*>(h_in<T>(args_, window).x.data);
    stages_.compute(window, {buffer_.data(), window.shape.cols});
    return buffer_.data();
  }

  /// Writes a dynamic scale, or reads a static one, and gives its reciprocal.
  [[nodiscard]] HWY_INLINE float settle_scale(const Window& window, std::int64_t index,
                                              float largest) const {
    const vecact_quantization& given = args_.quantization;
    float& scale = given.scales[window.item * given.batch_stride + window.row * given.row_stride +
                                index * given.group_stride];
    if (is_dynamic_) {
      scale = detail::dynamic_scale(largest, static_cast<float>(given.floor), args_.y_type,
                                    given.scaling);
    }
    return 1 / scale;
  }

  HWY_INLINE void encode(const Window& window, Shape groups, const Y* y, const float* inverses) {
    auto* const codes = static_cast<std::uint8_t*>(window.in(args_.y, 1).data);
    if (!ahead_.has_work()) return encode_rows(args_.y_type, groups, y, inverses, codes);
    const std::int64_t cols = std::min(groups.cols, Lookahead::kStretch);
    const std::int64_t rows = Lookahead::kStretch / cols;
    for (std::int64_t row = 0; row < groups.rows; row += rows) {
      for (std::int64_t col = 0; col < groups.cols; col += cols) {
        const Shape part = {std::min(rows, groups.rows - row), std::min(cols, groups.cols - col)};
        const std::int64_t first = row * groups.cols + col;
        ahead_.fetch();
        encode_rows(args_.y_type, part, y + first, inverses + row, codes + first);
      }
    }
  }

  HWY_INLINE void encode_groups(const Window& window, std::int64_t first, Shape groups) {
    std::array<float, kMostGroups> inverses;
    const Y* y = results(window);
    for (std::int64_t i = 0; i < groups.rows; ++i) {
      const float largest = is_dynamic_ ? largest_of(y + i * groups.cols, groups.cols) : 0;
      inverses[static_cast<std::size_t>(i)] = settle_scale(window, first + i, largest);
    }
    encode(window, groups, y, inverses.data());
  }

  HWY_NOINLINE void encode_long_group(const Window& window, std::int64_t index) {
    const std::int64_t length = window.shape.cols;
    MaximumOf<float> largest;
    for (std::int64_t col = 0; is_dynamic_ && col < length; col += kRoom) {
      const Window part = window.some_lines(false, col, std::min(kRoom, length - col));
      largest.add(largest_of(results(part), part.shape.cols));
    }
    const float inverse = settle_scale(window, index, largest.largest);
    for (std::int64_t col = 0; col < length; col += kRoom) {
      const Window part = window.some_lines(false, col, std::min(kRoom, length - col));
      encode(part, part.shape, results(part), &inverse);
    }
  }

  alignas(kCacheLine) std::array<Y, kRoom> buffer_;
  const FusedArgs& args_;
  const Stages<T>& stages_;
  Lookahead& ahead_;
  bool is_dynamic_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
