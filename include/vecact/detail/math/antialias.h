// The two filters of anti-aliased Snake (BigVGAN's Activation1d; Lee et al. 2023).
//
// Upsampling puts two samples between each two of x. Pair i lies between x[i - 1] and x[i], and
// both its samples come from the same six, x[i - 3] to x[i + 2]. After Snake, y[t] comes from the
// six pairs t - 2 to t + 3.
//
// In a signal of n samples, only the late sample of pair 0 and the early one of pair n exist. Those
// two stand in for all that are further out.
#pragma once

#include <vecact/detail/host_and_device.h>
#include <vecact/detail/math/lanes.h>

#include <cstddef>

namespace vecact::detail {

/// The samples of x under a pair, and the pairs under a sample of y.
inline constexpr int kFilterWindow = 6;

/// A run of outputs needs this many more pairs than it has outputs, and twice as many more samples.
inline constexpr int kFilterReach = kFilterWindow - 1;

/// The last sample under pair i is x[i + kPairLead].
inline constexpr int kPairLead = 2;

template <class V>
struct SamplePair {
  V early;
  V late;
};

/// The order of every sum is fixed here, so that all of a backend's kernels give the same bits.
template <class P>
class AntialiasFilter {
 public:
  /// Runs on the host. No copy may stay out of line, where backends would share it.
  template <class Taps>
  [[gnu::always_inline]] AntialiasFilter(const Taps& up, const Taps& down) {
    set_up(up.data());
    set_down(down.data());
  }

  template <class Tap>
  VECACT_HOST_AND_DEVICE_INLINE void set_up(const Tap* up) {
    for (std::size_t k = 0; k < kFilterWindow; ++k)
      up_[k] = {2 * static_cast<P>(up[10 - 2 * k]), 2 * static_cast<P>(up[11 - 2 * k])};
  }

  template <class Tap>
  VECACT_HOST_AND_DEVICE_INLINE void set_down(const Tap* down) {
    for (std::size_t k = 0; k < kFilterWindow; ++k)
      down_[k] = {static_cast<P>(down[2 * k]), static_cast<P>(down[2 * k + 1])};
  }

  /// The filters of the backward pass. The transpose of each has the form of the other.
  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE AntialiasFilter transposed() const {
    AntialiasFilter result = *this;
    for (std::size_t k = 0; k < kFilterWindow; ++k) {
      result.up_[k] = down_[kFilterReach - k];
      result.down_[k] = up_[kFilterReach - k];
    }
    return result;
  }

  /// x(k) is sample k of the window. Its ends come first, while the sums and their roundings are
  /// small.
  template <class Window>
  [[nodiscard]] VECACT_INLINE auto upsample(const Window& x) const {
    using V = decltype(x(0));
    const V first = x(0);
    SamplePair<V> sum = {first * V(up_[0].early), first * V(up_[0].late)};
    for (int i = 1; i < kFilterWindow; ++i) {
      const int k = inwards(i);
      const V sample = x(k);
      sum = {mul_add(sample, V(up_[k].early), sum.early),
             mul_add(sample, V(up_[k].late), sum.late)};
    }
    return sum;
  }

  /// Downsampling starts a sum with pair 0 of its window,
  template <class V>
  [[nodiscard]] VECACT_INLINE V start_sum(const SamplePair<V>& pair) const {
    return mul_add(pair.late, V(down_[0].late), pair.early * V(down_[0].early));
  }

  /// and adds each further pair in the order of time.
  template <class V>
  [[nodiscard]] VECACT_INLINE V add_pair(int k, const SamplePair<V>& pair, const V& sum) const {
    return mul_add(pair.late, V(down_[k].late), mul_add(pair.early, V(down_[k].early), sum));
  }

 private:
  static VECACT_INLINE int inwards(int i) { return i % 2 == 0 ? i / 2 : kFilterReach - i / 2; }

  // NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
  SamplePair<P> up_[kFilterWindow];
  SamplePair<P> down_[kFilterWindow];
  // NOLINTEND(modernize-avoid-c-arrays)
};

}  // namespace vecact::detail
