// The Snake family of <vecact/vecact.h>: layouts, parameters, and the anti-aliased form.
#pragma once

#include <vecact/c_api.h>
#include <vecact/types.h>

#include <cstdint>
#include <type_traits>

namespace vecact {

// ---- Snake: y = x + g * sin^2(a * x) ----

/// One alpha: a = alpha and g = 1 / alpha. Where that is infinite, g = 0, so that y = x.
template <class T>
Status vec_snake(std::int64_t n, Parameter<T> alpha, const T* x, T* y,
                 const Context& context = {}) noexcept {
  return detail::call(vecact_snake, context, detail::Element<T>::kType, n,
                      static_cast<double>(alpha), x, y);
}

template <class T>
Status vec_snake(std::int64_t rows, std::int64_t cols, Parameter<T> alpha, const T* x,
                 std::int64_t x_stride, T* y, std::int64_t y_stride,
                 const Context& context = {}) noexcept {
  return detail::call(vecact_snake_rows, context, detail::Element<T>::kType, rows, cols,
                      static_cast<double>(alpha), x, x_stride, y, y_stride);
}

template <class T>
Status vec_snake(std::int64_t rows, std::int64_t cols, Parameter<T> alpha, const T* x,
                 std::int64_t x_stride, const T* bias, T* y, std::int64_t y_stride,
                 const Context& context = {}) noexcept {
  return detail::call(vecact_snake_biased, context, detail::Element<T>::kType, rows, cols,
                      static_cast<double>(alpha), x, x_stride, bias, y, y_stride);
}

/// The same with an alpha for each element. P is deduced so that a literal 0 stays a number.
template <class T, class P, class = std::enable_if_t<std::is_same_v<P, Parameter<T>>>>
Status vec_snake(std::int64_t n, const P* alpha, const T* x, T* y,
                 const Context& context = {}) noexcept {
  return detail::call(vecact_snake_each, context, detail::Element<T>::kType, n, alpha, x, y);
}

template <class T>
Status vec_snake(std::int64_t rows, std::int64_t cols, const Parameter<T>* alpha,
                 std::int64_t alpha_stride, const T* x, std::int64_t x_stride, T* y,
                 std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_snake_each_rows, context, detail::Element<T>::kType, rows, cols, alpha,
                      alpha_stride, x, x_stride, y, y_stride);
}

/// The shape of a tensor with channels. A row runs along the last dimension, or the last two of a
/// blocked layout. The tag is as for Context.
class [[gnu::abi_tag("v2")]] Layout {
 public:
  /// Dense [batch, channels, time].
  static constexpr Layout channels_first(std::int64_t batch, std::int64_t channels,
                                         std::int64_t time) noexcept {
    return Layout(VECACT_LAYOUT_CHANNELS_FIRST(batch, channels, time));
  }

  /// Dense [batch, time, channels].
  static constexpr Layout channels_last(std::int64_t batch, std::int64_t time,
                                        std::int64_t channels) noexcept {
    return Layout(VECACT_LAYOUT_CHANNELS_LAST(batch, time, channels));
  }

  /// Dense [batch, ceil(channels / block), time, block], such as nCw8c. `block` is a power of two
  /// up to 64. The padding after the last channel has the same values in y as in x.
  static constexpr Layout channels_blocked(std::int64_t batch, std::int64_t channels,
                                           std::int64_t time, std::int64_t block) noexcept {
    const std::int64_t row = detail::times(time, block);
    return Layout(VECACT_LAYOUT(VECACT_CHANNELS_BLOCKED(block), batch, channels, time, row));
  }

  /// The same shape in a view with cropped rows. A stride is the distance from one row to the next.
  [[nodiscard]] constexpr Layout with_row_strides(std::int64_t x_stride, std::int64_t y_stride)
      const noexcept {
    Layout cropped = *this;
    cropped.layout_.x_stride = x_stride;
    cropped.layout_.y_stride = y_stride;
    return cropped;
  }

  /// The same where a batch item's rows do not simply follow those of the one before, as in a slice
  /// of the channels. 0 means that they do.
  [[nodiscard]] constexpr Layout with_batch_strides(std::int64_t x_stride, std::int64_t y_stride)
      const noexcept {
    Layout cropped = *this;
    cropped.layout_.x_batch_stride = x_stride;
    cropped.layout_.y_batch_stride = y_stride;
    return cropped;
  }

  [[nodiscard]] constexpr const vecact_layout& c_layout() const noexcept { return layout_; }

 private:
  explicit constexpr Layout(const vecact_layout& layout) noexcept : layout_(layout) {}
  vecact_layout layout_;
};

/// An a and a g for each channel, as prepare_snake makes them.
template <class T>
Status vec_snake(const Layout& layout, const Parameter<T>* a, const Parameter<T>* g, const T* x,
                 T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_snake_channels, context, detail::Element<T>::kType, &layout.c_layout(),
                      a, g, x, y);
}

/// The same on fma(scale, x, shift): a convolution's bias, or a folded batch norm. Channel c of
/// batch item b takes element b * batch_stride + c of each; a batch_stride of 0 shares them. Either
/// may be null.
template <class T>
Status vec_snake(const Layout& layout, const Parameter<T>* a, const Parameter<T>* g,
                 const Parameter<T>* scale, const Parameter<T>* shift, std::int64_t batch_stride,
                 const T* x, T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_snake_channels_affine, context, detail::Element<T>::kType,
                      &layout.c_layout(), a, g, scale, shift, batch_stride, x, y);
}

/// How a model derives a and g from the parameters in its checkpoint.
enum class SnakeModel : vecact_snake_model {
  plain = VECACT_SNAKE_PLAIN,        ///< a = alpha, g = 1 / alpha: Ziyin et al., CUTLASS, Kokoro.
  dac = VECACT_SNAKE_DAC,            ///< a = alpha, g = 1 / (alpha + 1e-9): DAC, SNAC.
  log_beta = VECACT_SNAKE_LOG_BETA,  ///< a = e^alpha, g = 1 / (e^beta + 1e-9): BigVGAN, Oobleck.
  gain = VECACT_SNAKE_GAIN,          ///< a = alpha, g = beta: any other.
};

/// Fills a and g on the host, once at model load. Where g would be infinite it is 0.
/// P is float or double. Only the last two models read `beta`.
template <class P>
Status prepare_snake(SnakeModel model, std::int64_t channels, const P* alpha,
                     const Parameter<P>* beta, P* a, P* g) noexcept {
  return static_cast<Status>(vecact_snake_prepare(detail::Element<P>::kType,
                                                  static_cast<vecact_snake_model>(model), channels,
                                                  alpha, beta, a, g));
}

/// The same where the context says, so on CUDA with arrays in device memory.
template <class P>
Status prepare_snake(SnakeModel model, std::int64_t channels, const P* alpha,
                     const Parameter<P>* beta, P* a, P* g, const Context& context) noexcept {
  return detail::call(vecact_snake_prepare_on, context, detail::Element<P>::kType,
                      static_cast<vecact_snake_model>(model), channels, alpha, beta, a, g);
}

/// On the host, for the models that have no beta.
template <class P>
Status prepare_snake(SnakeModel model, std::int64_t channels, const P* alpha, P* a, P* g) noexcept {
  return prepare_snake(model, channels, alpha, nullptr, a, g);
}

// ---- Anti-aliased Snake: BigVGAN's Activation1d ----

/// The length of each filter.
inline constexpr int kAntialiasTaps = VECACT_ANTIALIAS_TAPS;

/// The number of samples by which a stream's output is late.
inline constexpr int kAntialiasDelay = VECACT_ANTIALIAS_DELAY;

/// Along time: upsample by 2, Snake, low-pass and downsample by 2. y must not be x. `up` and `down`
/// are a checkpoint's taps, on the host or the GPU; null is BigVGAN's Kaiser window.
template <class T>
Status vec_snake_antialiased(const Layout& layout, const Parameter<T>* a, const Parameter<T>* g,
                             const Parameter<T>* up, const Parameter<T>* down, const T* x, T* y,
                             const Context& context = {}) noexcept {
  return detail::call(vecact_snake_antialiased, context, detail::Element<T>::kType,
                      &layout.c_layout(), a, g, up, down, x, y);
}

template <class T>
Status vec_snake_antialiased(const Layout& layout, const Parameter<T>* a, const Parameter<T>* g,
                             const T* x, T* y, const Context& context = {}) noexcept {
  return vec_snake_antialiased(layout, a, g, nullptr, nullptr, x, y, context);
}

/// What a stream remembers, in the caller's memory, where x lives. All zero bytes start a stream.
struct AntialiasState {
  void* data;
  std::int64_t bytes;
};

/// -1 if a size is out of range. Each batch item has an equal, consecutive share of the bytes.
template <class T>
std::int64_t antialias_state_bytes(std::int64_t batch, std::int64_t channels) noexcept {
  return vecact_snake_antialiased_state_bytes(detail::Element<T>::kType, batch, channels);
}

/// Takes a stream's next samples, and writes as many. Joined up and followed by the flush, the
/// outputs are kAntialiasDelay zeros and then the very bits of vec_snake_antialiased.
template <class T>
Status vec_snake_antialiased_step(const Layout& layout, const Parameter<T>* a,
                                  const Parameter<T>* g, const Parameter<T>* up,
                                  const Parameter<T>* down, AntialiasState state, const T* x, T* y,
                                  const Context& context = {}) noexcept {
  return detail::call(vecact_snake_antialiased_step, context, detail::Element<T>::kType,
                      &layout.c_layout(), a, g, up, down, state.data, state.bytes, x, y);
}

template <class T>
Status vec_snake_antialiased_step(const Layout& layout, const Parameter<T>* a,
                                  const Parameter<T>* g, AntialiasState state, const T* x, T* y,
                                  const Context& context = {}) noexcept {
  return vec_snake_antialiased_step(layout, a, g, nullptr, nullptr, state, x, y, context);
}

/// Writes a stream's last outputs, and zeroes the state. The layout's time is kAntialiasDelay.
template <class T>
Status vec_snake_antialiased_flush(const Layout& layout, const Parameter<T>* a,
                                   const Parameter<T>* g, const Parameter<T>* up,
                                   const Parameter<T>* down, AntialiasState state, T* y,
                                   const Context& context = {}) noexcept {
  return detail::call(vecact_snake_antialiased_flush, context, detail::Element<T>::kType,
                      &layout.c_layout(), a, g, up, down, state.data, state.bytes, y);
}

template <class T>
Status vec_snake_antialiased_flush(const Layout& layout, const Parameter<T>* a,
                                   const Parameter<T>* g, AntialiasState state, T* y,
                                   const Context& context = {}) noexcept {
  return vec_snake_antialiased_flush(layout, a, g, nullptr, nullptr, state, y, context);
}

// ---- Training ----

/// A checkpoint's parameters, and where their gradients go. A null beta is alpha, whose gradient
/// then has both shares. A null gradient is not written.
template <class P>
struct TrainedSnake {
  SnakeModel model;
  const P* alpha;
  const P* beta;
  P* dalpha;
  P* dbeta;
};

/// The gradients, from the forward pass's x and the gradient dy of its result. dx has x's strides
/// and dy has y's.
template <class T>
Status vec_snake_backward(const Layout& layout, const TrainedSnake<Parameter<T>>& snake, const T* x,
                          const T* dy, T* dx, const Context& context = {}) noexcept {
  return detail::call(vecact_snake_backward, context, detail::Element<T>::kType, &layout.c_layout(),
                      static_cast<vecact_snake_model>(snake.model), snake.alpha, snake.beta, x, dy,
                      dx, snake.dalpha, snake.dbeta);
}

template <class T>
Status vec_snake_antialiased_backward(const Layout& layout, const TrainedSnake<Parameter<T>>& snake,
                                      const Parameter<T>* up, const Parameter<T>* down, const T* x,
                                      const T* dy, T* dx, const Context& context = {}) noexcept {
  return detail::call(vecact_snake_antialiased_backward, context, detail::Element<T>::kType,
                      &layout.c_layout(), static_cast<vecact_snake_model>(snake.model), snake.alpha,
                      snake.beta, up, down, x, dy, dx, snake.dalpha, snake.dbeta);
}

}  // namespace vecact
