// The functions of PaddlePaddle's cpu_vec.h, on vecact's precise kernels. T is float or double.
//
//   namespace platform = vecact::paddle;
//   namespace math = vecact::paddle;
//   math::vec_sigmoid<float, platform::avx2>(n, x, y);
//
// Unlike Paddle's, sigmoid and tanh do not clamp their input, a NaN stays a NaN, and vec_identity
// copies. On an error, a bad VECACT_BACKEND included, a function writes nothing; see take_error.
#ifndef VECACT_COMPAT_PADDLE_H_
#define VECACT_COMPAT_PADDLE_H_

#include <vecact/vecact.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <utility>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

// Where Paddle clamps the input of its sigmoid. Nothing here uses them. They are spelled as in
// Paddle's other headers, which define them again.
#ifndef SIGMOID_THRESHOLD_MIN
#define SIGMOID_THRESHOLD_MIN -40.0  // NOLINT(bugprone-macro-parentheses)
#endif
#ifndef SIGMOID_THRESHOLD_MAX
#define SIGMOID_THRESHOLD_MAX 13.0
#endif

namespace vecact::paddle {

/// A hint. avx2 and the avx512 tags select that backend where the CPU has it. Any other case takes
/// the default backend.
enum cpu_isa_t {
  isa_any,
  sse42,
  avx,
  avx2,
  avx512f,
  avx512_core,
  avx512_core_vnni,
  avx512_mic,
  avx512_mic_4ops,
  avx512_bf16,
};

/// Whether this CPU and its operating system have the instruction set.
inline bool MayIUse(cpu_isa_t isa) {
#if defined(__x86_64__)
  // Compilers have dropped Xeon Phi's names. cpuid is slow in a virtual machine, so ask once.
  static const std::pair<unsigned, unsigned> kLeaf7 = [] {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
    __builtin_cpu_init();
    return std::pair(ebx, edx);
  }();
  constexpr unsigned kPhiBits = 0b111U << 26;    // PF, ER and CD
  constexpr unsigned kFourOpsBits = 0b11U << 2;  // 4VNNIW and 4FMAPS
  const bool foundation = __builtin_cpu_supports("avx512f");
  const bool core = foundation && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  const bool phi = foundation && (kLeaf7.first & kPhiBits) == kPhiBits;
  switch (isa) {
    case isa_any:
      return true;
    case sse42:
      return __builtin_cpu_supports("sse4.2");
    case avx:
      return __builtin_cpu_supports("avx");
    case avx2:
      return __builtin_cpu_supports("avx2");
    case avx512f:
      return foundation;
    case avx512_core:
      return core;
    case avx512_core_vnni:
      return core && __builtin_cpu_supports("avx512vnni");
    case avx512_mic:
      return phi;
    case avx512_mic_4ops:
      return phi && (kLeaf7.second & kFourOpsBits) == kFourOpsBits;
    case avx512_bf16:
      return core && __builtin_cpu_supports("avx512bf16");
  }
#endif
  return isa == isa_any;
}

/// The backend that a tag selects on this machine.
template <cpu_isa_t isa>
Backend backend_for() {
  if constexpr (isa < avx2) {
    return Backend::automatic;
  } else {
    static const Backend kBackend = [] {
      Backend found = Backend::automatic;
      resolve_backend({isa == avx2 ? Backend::avx2 : Backend::avx512}, found);
      return found;
    }();
    return kBackend;
  }
}

}  // namespace vecact::paddle

namespace vecact::detail {

inline thread_local Status paddle_error = Status::ok;

inline void keep_paddle_error(Status status) {
  if (status != Status::ok && paddle_error == Status::ok) paddle_error = status;
}

}  // namespace vecact::detail

namespace vecact::paddle {

/// On an error, such as a null pointer or arrays that partly overlap, a function leaves its output
/// untouched and returns. This gives the calling thread's first such error, and forgets it.
inline Status take_error() { return std::exchange(detail::paddle_error, Status::ok); }

template <class T, cpu_isa_t isa = isa_any>
void vec_sigmoid(int n, const T* x, T* y) {
  detail::keep_paddle_error(vecact::vec_sigmoid(n, x, y, {backend_for<isa>()}));
}

template <class T, cpu_isa_t isa = isa_any>
void vec_tanh(int n, const T* x, T* y) {
  detail::keep_paddle_error(vecact::vec_tanh(n, x, y, {backend_for<isa>()}));
}

template <class T, cpu_isa_t isa = isa_any>
void vec_relu(int n, const T* x, T* y) {
  detail::keep_paddle_error(vecact::vec_relu(n, x, y, {backend_for<isa>()}));
}

template <class T, cpu_isa_t isa = isa_any>
void vec_exp(int n, const T* x, T* y) {
  detail::keep_paddle_error(vecact::vec_exp(n, x, y, {backend_for<isa>()}));
}

/// y = x
template <class T, cpu_isa_t isa = isa_any>
void vec_identity(int n, const T* x, T* y) {
  detail::keep_paddle_error(vecact::vec_identity(n, x, y, {backend_for<isa>()}));
}

/// y = a * x. Adding -0 changes no number, not even a zero.
template <class T, cpu_isa_t isa = isa_any>
void vec_scal(int n, T a, const T* x, T* y) {
  detail::keep_paddle_error(vec_affine(n, a, -T{0}, x, y, {backend_for<isa>()}));
}

/// x = a * x
template <class T>
void vec_scal(int n, T a, T* x) {
  vec_scal<T, isa_any>(n, a, x, x);
}

/// y = x + a
template <class T, cpu_isa_t isa = isa_any>
void vec_add_bias(int n, T a, const T* x, T* y) {
  detail::keep_paddle_error(vec_affine(n, 1, a, x, y, {backend_for<isa>()}));
}

/// y = a - x
template <class T, cpu_isa_t isa = isa_any>
void vec_bias_sub(int n, T a, const T* x, T* y) {
  detail::keep_paddle_error(vec_affine(n, -1, a, x, y, {backend_for<isa>()}));
}

/// out = x * y + (1 - x) * z
template <class T, cpu_isa_t isa = isa_any>
void vec_cross(int n, const T* x, const T* y, const T* z, T* out) {
  detail::keep_paddle_error(vec_lerp(n, x, z, y, out, {backend_for<isa>()}));
}

/// *s = the sum of x
template <class T, cpu_isa_t isa = isa_any>
void vec_sum(std::size_t n, const T* x, T* s) {
  detail::keep_paddle_error(
      vecact::vec_sum(static_cast<std::int64_t>(n), x, s, {backend_for<isa>()}));
}

/// z = x * y
template <class T, cpu_isa_t isa = isa_any>
void vec_mul(std::size_t n, const T* x, const T* y, T* z) {
  detail::keep_paddle_error(
      vecact::vec_mul(static_cast<std::int64_t>(n), x, y, z, {backend_for<isa>()}));
}

/// *z = the sum of x * y
template <class T, cpu_isa_t isa = isa_any>
void vec_mul_reduce(std::size_t n, const T* x, const T* y, T* z) {
  detail::keep_paddle_error(vec_dot(static_cast<std::int64_t>(n), x, y, z, {backend_for<isa>()}));
}

/// y = max(x, a)
template <class T, cpu_isa_t isa = isa_any>
void vec_clip(std::size_t n, T a, const T* x, T* y) {
  // Under -ffast-math, clang turns an infinity that it can see into garbage.
  const volatile std::uint64_t opaque = std::uint64_t{0x7ff} << 52;
  const std::uint64_t bits = opaque;
  double infinity = 0;
  std::memcpy(&infinity, &bits, sizeof(bits));
  detail::keep_paddle_error(vec_clamp(static_cast<std::int64_t>(n), a, static_cast<T>(infinity), x,
                                      y, {backend_for<isa>()}));
}

/// From "sigmoid", "relu", "tanh", "identity" or "" to the function. Any other name gives an empty
/// function, and Status::unknown_option from take_error.
template <class T, cpu_isa_t isa = isa_any>
class VecActivations {
 public:
  std::function<void(int, const T*, T*)> operator()(const std::string& name) const {
    if (name == "sigmoid") return vec_sigmoid<T, isa>;
    if (name == "relu") return vec_relu<T, isa>;
    if (name == "tanh") return vec_tanh<T, isa>;
    if (name == "identity" || name.empty()) return vec_identity<T, isa>;
    detail::keep_paddle_error(Status::unknown_option);
    return nullptr;
  }
};

}  // namespace vecact::paddle

#endif  // VECACT_COMPAT_PADDLE_H_
