// The scalar arithmetic of RMS, layer and group norms (Zhang and Sennrich 2019; Ba, Kiros and
// Hinton 2016; Wu and He 2018), on a CPU and on a GPU.
//
// A pass over a row sums d = x * scale - pivot and d^2. The usual row needs one pass, with a scale
// of 1 and a pivot of 0. If the mean of d is not small beside its deviation, the variance would
// cancel, so the pivot moves there and the pass repeats. If the squares leave the range, the scale
// becomes a power of two that brings them back.
#pragma once

#include <vecact/detail/host_and_device.h>
#include <vecact/detail/math/lanes.h>

#include <cmath>
#include <cstdint>

namespace vecact::detail {

/// The sums of d and of d^2.
struct Moments {
  double first;
  double second;
};

/// z = (x * scale - pivot) * gain + offset. The offset has what the pivot lacks of the mean.
template <class Lane>
struct Standardiser {
  Lane scale = 1;
  Lane pivot = 0;
  Lane gain = 1;
  Lane offset = -Lane{0};
};

/// The passes over one row or group. Each has the scale and the pivot of the result so far.
template <class Lane>
struct StandardSearch {
  /// Takes a pass over 1 / weight elements, and returns whether it was the last. largest() gives
  /// max|x|, or NaN if there is one.
  template <class Largest>
  VECACT_HOST_AND_DEVICE_INLINE bool take(Moments sums, double weight, bool centres, double eps,
                                          const Largest& largest) {
    using F = Format<Lane>;
    // Squares that underflow lose nothing beside this.
    constexpr double kLeastVariance = F::kSmallestNormal / F::kEpsilon * 128;
    constexpr int kMostMoves = 3;  // Each gains the pivot 20 bits, or all that it can hold.
    const double mean = centres ? sums.first * weight : 0;
    const double variance = sums.second * weight - mean * mean;
    const bool is_in_range =
        sums.second <= F::kLargest && sums.second * weight + eps >= kLeastVariance;
    if (!is_in_range && !is_scaled) {
      const double size = largest();
      if (!(size <= F::kLargest)) {
        result = {1, 0, F::kNan, F::kNan};
        return true;
      }
      int exponent = 0;
      ::frexp(size < F::kSmallestNormal ? F::kSmallestNormal : size, &exponent);
      result.scale =
          static_cast<Lane>(::ldexp(1.0, exponent < F::kBias - 1 ? -exponent : 1 - F::kBias));
      result.pivot = 0;
      is_scaled = true;
      moves = 0;
      return false;
    }
    const auto moved = static_cast<Lane>(result.pivot + mean);
    if (4 * mean * mean > variance && moved != result.pivot && moves++ < kMostMoves) {
      result.pivot = moved;
      return false;
    }
    // A constant row may have no spread at all. Its d is 0, and any finite gain will do.
    const double spread = (variance > 0 ? variance : 0) + eps * result.scale * result.scale;
#ifdef __CUDA_ARCH__
    const double gain = ::rsqrt(spread);
#else
    const double gain = 1 / ::sqrt(spread);
#endif
    result.gain = gain < F::kLargest ? static_cast<Lane>(gain) : F::kLargest;
    result.offset = static_cast<Lane>(-mean * result.gain);
    return true;
  }

  Standardiser<Lane> result;
  std::uint8_t moves = 0;
  bool is_scaled = false;
};

}  // namespace vecact::detail
