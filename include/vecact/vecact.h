// vecact's C++17 interface: a typed layer over <vecact/c_api.h>, whose rules hold here too.
//
// T is float, double, vecact::f16, vecact::bf16, __half or __nv_bfloat16.
#ifndef VECACT_VECACT_H_
#define VECACT_VECACT_H_

#include <vecact/c_api.h>
#include <vecact/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace vecact {

// ---- Backends ----

/// The backends that can run here: the CPU's from slowest to fastest, then CUDA.
class BackendList {
 public:
  [[nodiscard]] const Backend* begin() const noexcept { return backends_.data(); }
  [[nodiscard]] const Backend* end() const noexcept { return backends_.data() + size_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  friend BackendList backends() noexcept;
  static constexpr std::int32_t kCapacity = 16;
  std::array<Backend, kCapacity> backends_{};
  std::size_t size_ = 0;
};

/// Lists the backends. Looking for a GPU starts the CUDA runtime.
inline BackendList backends() noexcept {
  std::array<vecact_backend, BackendList::kCapacity> found{};
  const std::int32_t count = vecact_list_backends(found.data(), BackendList::kCapacity);
  BackendList list;
  for (; list.size_ < static_cast<std::size_t>(count) && list.size_ < found.size(); ++list.size_) {
    list.backends_[list.size_] = static_cast<Backend>(found[list.size_]);
  }
  return list;
}

/// "auto", "scalar", "avx2", "avx512", "neon" or "cuda".
inline const char* backend_name(Backend backend) noexcept {
  return vecact_backend_name(static_cast<vecact_backend>(backend));
}

/// The backend with this name, in any letter case, whether or not it can run here.
inline Status backend_from_name(const char* name, Backend& backend) noexcept {
  auto found = static_cast<vecact_backend>(backend);
  const vecact_status status = vecact_backend_from_name(name, &found);
  backend = static_cast<Backend>(found);
  return static_cast<Status>(status);
}

/// The backend on which an op with this context runs. It is never Backend::automatic.
inline Status resolve_backend(const Context& context, Backend& backend) noexcept {
  const vecact_context c_context = detail::to_c(context);
  auto found = static_cast<vecact_backend>(backend);
  const vecact_status status = vecact_resolve_backend(&c_context, &found);
  backend = static_cast<Backend>(found);
  return static_cast<Status>(status);
}

/// Optional. Loads every CUDA kernel on the current device, so that no later call blocks on that.
inline Status warm_up(const Context& context = {}) noexcept {
  return detail::call(vecact_warm_up, context);
}

/// The size of the scratch memory that serves every call on this backend; 0 for a CPU's.
inline std::int64_t scratch_bytes(Backend backend) noexcept {
  return vecact_scratch_bytes(static_cast<vecact_backend>(backend));
}

// ---- vec_gelu, vec_add, vec_silu_and_mul and the other ops of <vecact/op_list.h> ----
//
// An op's scalar parameters follow the sizes. Every form takes an optional context last.
//
//   vec_gelu(n, x, y)
//   vec_gelu(rows, cols, x, x_stride, y, y_stride)
//   vec_gelu(rows, cols, x, x_stride, bias, y, y_stride)           gelu(x + bias[col])
//   vec_clamp(n, low, high, x, y)
//   vec_add(n, a, b, y)
//   vec_add(rows, cols, a, a_stride, b, b_stride, y, y_stride)
//   vec_silu_and_mul(n, gate, up, y), and on rows likewise
//   vec_silu_and_mul(packing, rows, cols, x, y)                    [rows, 2 * cols] to [rows, cols]
//   vec_silu_and_mul(packing, rows, cols, x, x_stride, y, y_stride)

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define VECACT_AS_PARAMETER(name) Parameter<T> name,
#define VECACT_AS_WIDENED(name) static_cast<double>(name),
#define VECACT_SCALARS(scalars) VECACT_EACH_SCALAR(VECACT_AS_PARAMETER, scalars)
#define VECACT_WIDENED(scalars) VECACT_EACH_SCALAR(VECACT_AS_WIDENED, scalars)

#define VECACT_DEFINE_UNARY(vec_op, c_op, scalars)                                                \
  template <class T>                                                                              \
  Status vec_op(std::int64_t n, VECACT_SCALARS(scalars) const T* x, T* y,                         \
                const Context& context = {}) noexcept {                                           \
    return detail::call(c_op, context, detail::Element<T>::kType, n,                              \
                        VECACT_WIDENED(scalars) x, y);                                            \
  }                                                                                               \
  template <class T>                                                                              \
  Status vec_op(std::int64_t rows, std::int64_t cols, VECACT_SCALARS(scalars) const T* x,         \
                std::int64_t x_stride, T* y, std::int64_t y_stride,                               \
                const Context& context = {}) noexcept {                                           \
    return detail::call(c_op##_rows, context, detail::Element<T>::kType, rows, cols,              \
                        VECACT_WIDENED(scalars) x, x_stride, y, y_stride);                        \
  }                                                                                               \
  template <class T>                                                                              \
  Status vec_op(std::int64_t rows, std::int64_t cols, VECACT_SCALARS(scalars) const T* x,         \
                std::int64_t x_stride, const T* bias, T* y, std::int64_t y_stride,                \
                const Context& context = {}) noexcept {                                           \
    return detail::call(c_op##_biased, context, detail::Element<T>::kType, rows, cols,            \
                        VECACT_WIDENED(scalars) x, x_stride, bias, y, y_stride);                  \
  }
#define VECACT_DEFINE_BINARY(vec_op, c_op, scalars)                                               \
  template <class T>                                                                              \
  Status vec_op(std::int64_t n, VECACT_SCALARS(scalars) const T* a, const T* b, T* y,             \
                const Context& context = {}) noexcept {                                           \
    return detail::call(c_op, context, detail::Element<T>::kType, n,                              \
                        VECACT_WIDENED(scalars) a, b, y);                                         \
  }                                                                                               \
  template <class T>                                                                              \
  Status vec_op(std::int64_t rows, std::int64_t cols, VECACT_SCALARS(scalars) const T* a,         \
                std::int64_t a_stride, const T* b, std::int64_t b_stride, T* y,                   \
                std::int64_t y_stride, const Context& context = {}) noexcept {                    \
    return detail::call(c_op##_rows, context, detail::Element<T>::kType, rows, cols,              \
                        VECACT_WIDENED(scalars) a, a_stride, b, b_stride, y, y_stride);           \
  }
#define VECACT_DEFINE_GATED(vec_op, c_op, scalars)                                                \
  VECACT_DEFINE_BINARY(vec_op, c_op, scalars)                                                     \
  template <class T>                                                                              \
  Status vec_op(Packing packing, std::int64_t rows, std::int64_t cols,                            \
                VECACT_SCALARS(scalars) const T* x, std::int64_t x_stride, T* y,                  \
                std::int64_t y_stride, const Context& context = {}) noexcept {                    \
    return detail::call(c_op##_packed, context, detail::Element<T>::kType,                        \
                        static_cast<vecact_packing>(packing), rows, cols,                         \
                        VECACT_WIDENED(scalars) x, x_stride, y, y_stride);                        \
  }                                                                                               \
  template <class T>                                                                              \
  Status vec_op(Packing packing, std::int64_t rows, std::int64_t cols,                            \
                VECACT_SCALARS(scalars) const T* x, T* y,                                         \
                const Context& context = {}) noexcept {                                           \
    /* Unsigned, so that a size that overflows reaches the check. */                              \
    const auto x_stride = static_cast<std::int64_t>(2 * static_cast<std::uint64_t>(cols));        \
    return vec_op(packing, rows, cols, VECACT_SCALAR_NAMES(scalars) x, x_stride, y, cols,         \
                  context);                                                                       \
  }
#define VECACT_UNARY_OP(name, Formula) VECACT_DEFINE_UNARY(vec_##name, vecact_##name, (0))
#define VECACT_UNARY_OP_WITH(name, Formula, list) \
  VECACT_DEFINE_UNARY(vec_##name, vecact_##name, list)
#define VECACT_BINARY_OP(name, Formula, list) VECACT_DEFINE_BINARY(vec_##name, vecact_##name, list)
#define VECACT_GATED_OP(name, Formula, list) VECACT_DEFINE_GATED(vec_##name, vecact_##name, list)
#include <vecact/op_list.h>
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#undef VECACT_AS_PARAMETER
#undef VECACT_AS_WIDENED
#undef VECACT_SCALARS
#undef VECACT_WIDENED
#undef VECACT_DEFINE_UNARY
#undef VECACT_DEFINE_BINARY
#undef VECACT_DEFINE_GATED

/// vec_lerp with a t for each element.
template <class T>
Status vec_lerp(std::int64_t n, const T* t, const T* a, const T* b, T* y,
                const Context& context = {}) noexcept {
  return detail::call(vecact_lerp_each, context, detail::Element<T>::kType, n, t, a, b, y);
}

template <class T>
Status vec_lerp(std::int64_t rows, std::int64_t cols, const T* t, std::int64_t t_stride, const T* a,
                std::int64_t a_stride, const T* b, std::int64_t b_stride, T* y,
                std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_lerp_each_rows, context, detail::Element<T>::kType, rows, cols, t,
                      t_stride, a, a_stride, b, b_stride, y, y_stride);
}

// ---- Ops whose output has another type ----

/// y = x, exact or rounded once to nearest even.
template <class X, class Y>
Status vec_cast(std::int64_t n, const X* x, Y* y, const Context& context = {}) noexcept {
  return detail::call(vecact_cast, context, detail::Element<X>::kType, detail::Element<Y>::kType, n,
                      x, y);
}

template <class X, class Y>
Status vec_cast(std::int64_t rows, std::int64_t cols, const X* x, std::int64_t x_stride, Y* y,
                std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_cast_rows, context, detail::Element<X>::kType,
                      detail::Element<Y>::kType, rows, cols, x, x_stride, y, y_stride);
}

/// y = 1 where x is NaN, and 0 elsewhere.
template <class T>
Status vec_isnan(std::int64_t n, const T* x, std::uint8_t* y,
                 const Context& context = {}) noexcept {
  return detail::call(vecact_isnan, context, detail::Element<T>::kType, n, x, y);
}

template <class T>
Status vec_isnan(std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
                 std::uint8_t* y, std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_isnan_rows, context, detail::Element<T>::kType, rows, cols, x,
                      x_stride, y, y_stride);
}

// ---- Sums and maxima ----
//
// The result lives where x lives. R is T, or float for a 16-bit T. On CUDA these need the
// context's scratch memory.

template <class T, class R>
Status vec_sum(std::int64_t n, const T* x, R* result, const Context& context = {}) noexcept {
  return detail::call(vecact_sum, context, detail::Element<T>::kType, detail::Element<R>::kType, n,
                      x, result);
}

template <class T, class R>
Status vec_sum(Axis axis, std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
               R* results, const Context& context = {}) noexcept {
  return detail::call(vecact_sum_axis, context, detail::Element<T>::kType,
                      detail::Element<R>::kType, static_cast<vecact_axis>(axis), rows, cols, x,
                      x_stride, results);
}

template <class T, class R>
Status vec_dot(std::int64_t n, const T* a, const T* b, R* result,
               const Context& context = {}) noexcept {
  return detail::call(vecact_dot, context, detail::Element<T>::kType, detail::Element<R>::kType, n,
                      a, b, result);
}

template <class T>
Status vec_max(std::int64_t n, const T* x, T* result, const Context& context = {}) noexcept {
  return detail::call(vecact_max, context, detail::Element<T>::kType, n, x, result);
}

template <class T>
Status vec_max(Axis axis, std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
               T* results, const Context& context = {}) noexcept {
  return detail::call(vecact_max_axis, context, detail::Element<T>::kType,
                      static_cast<vecact_axis>(axis), rows, cols, x, x_stride, results);
}

// ---- Softmax, over one row or each of several ----

/// y = e^x / sum(e^x).
template <class T>
Status vec_softmax(std::int64_t n, const T* x, T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_softmax, context, detail::Element<T>::kType, n, x, y);
}

template <class T>
Status vec_softmax(std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride, T* y,
                   std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_softmax_rows, context, detail::Element<T>::kType, rows, cols, x,
                      x_stride, y, y_stride);
}

/// y = x - log(sum(e^x)).
template <class T>
Status vec_log_softmax(std::int64_t n, const T* x, T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_log_softmax, context, detail::Element<T>::kType, n, x, y);
}

template <class T>
Status vec_log_softmax(std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
                       T* y, std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_log_softmax_rows, context, detail::Element<T>::kType, rows, cols, x,
                      x_stride, y, y_stride);
}

// ---- Snake: y = x + g * sin^2(a * x) ----

/// One alpha: a = alpha and g = 1 / alpha. Where that is not finite, g = 0, so that y = x.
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

/// The shape of a tensor with channels. A row runs along the last dimension.
class Layout {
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

  /// The same shape in a view that is cropped along its last dimension. A stride is the distance
  /// from one row to the next, across batch items too.
  [[nodiscard]] constexpr Layout with_row_strides(std::int64_t x_stride,
                                                  std::int64_t y_stride) const noexcept {
    Layout cropped = *this;
    cropped.layout_.x_stride = x_stride;
    cropped.layout_.y_stride = y_stride;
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

/// How a model derives a and g from the parameters in its checkpoint.
enum class SnakeModel : vecact_snake_model {
  plain = VECACT_SNAKE_PLAIN,        ///< a = alpha, g = 1 / alpha: Ziyin et al., CUTLASS, Kokoro.
  dac = VECACT_SNAKE_DAC,            ///< a = alpha, g = 1 / (alpha + 1e-9): DAC, SNAC.
  log_beta = VECACT_SNAKE_LOG_BETA,  ///< a = e^alpha, g = 1 / (e^beta + 1e-9): BigVGAN, Oobleck.
};

/// Fills a and g on the host, once at model load. Where g would not be finite it is 0.
/// P is float or double. Only SnakeModel::log_beta reads `beta`.
template <class P>
Status prepare_snake(SnakeModel model, std::int64_t channels, const P* alpha,
                     const Parameter<P>* beta, P* a, P* g) noexcept {
  return static_cast<Status>(vecact_snake_prepare(detail::Element<P>::kType,
                                                  static_cast<vecact_snake_model>(model), channels,
                                                  alpha, beta, a, g));
}

/// The same for the models that have no beta.
template <class P>
Status prepare_snake(SnakeModel model, std::int64_t channels, const P* alpha, P* a, P* g) noexcept {
  return prepare_snake(model, channels, alpha, nullptr, a, g);
}

}  // namespace vecact

#endif  // VECACT_VECACT_H_
