// Keeps the memory busy with the next band while the stages work on this one from the cache.
#pragma once

#include "cpu/fused/plan.h"
#include "cpu/loops/sources.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// A core does not wait for a burst of up to about 32 cache lines. They take as long to arrive as a
/// stage takes for kStretch elements, so each stage calls fetch() that often.
class Lookahead {
 public:
  static constexpr std::int64_t kStretch = 1024;

  void aim_at(const FusedArgs& args, const Window& next) {
    size_ = size_of(args.type);
    count_ = 0;
    for (const Output array : {next.in(args.x, size_), next.in(args.residual, size_),
                               next.in(args.gate, size_), next.in(args.sum, size_)}) {
      const bool is_new =
          array.data != nullptr && std::none_of(arrays_.data(), arrays_.data() + count_,
                                                [&](Output old) { return old.data == array.data; });
      if (is_new) *(arrays_.data() + count_++) = array;
    }
    row_bytes_ = next.shape.cols * size_;
    left_ = std::min(next.shape.rows * row_bytes_, kMostBytes / count_);
    row_ = done_ = 0;
  }

  [[nodiscard]] HWY_INLINE bool has_work() const { return left_ > 0; }

  HWY_INLINE void fetch() {
    if (has_work()) fetch_burst();
  }

 private:
  static constexpr std::int64_t kLine = kCacheLine;
  static constexpr std::int64_t kBurstLines = 32;
  static constexpr std::int64_t kMostBytes = 256 << 10;  // More would evict the band at hand.

  HWY_NOINLINE void fetch_burst() {
    for (std::int64_t room = kBurstLines / count_ * kLine; room > 0 && left_ > 0;) {
      const std::int64_t bytes = std::min(room, row_bytes_ - done_);
      for (const Output* array = arrays_.data(); array != arrays_.data() + count_; ++array) {
        const char* first = static_cast<const char*>(array->data) + row_ * array->stride * size_;
        for (std::int64_t i = 0; i < bytes; i += kLine) prefetch_ahead<1>(first + done_ + i, 0);
      }
      room -= bytes;
      left_ -= bytes;
      done_ += bytes;
      if (done_ == row_bytes_) {
        done_ = 0;
        ++row_;
      }
    }
  }

  std::array<Output, 4> arrays_ = {};
  std::int64_t count_ = 0;
  std::int64_t size_ = 0;
  std::int64_t row_bytes_ = 0;
  // The place that each array has reached, and its bytes to come.
  std::int64_t row_ = 0;
  std::int64_t done_ = 0;
  std::int64_t left_ = 0;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
