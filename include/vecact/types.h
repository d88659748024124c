// The C++ interface's vocabulary: element types, statuses, backends and contexts.
#pragma once

#include <vecact/c_api.h>

#include <cstdint>
#include <optional>

// CUDA's 16-bit types, so that pointers to them work without CUDA's headers here.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace vecact {

/// An IEEE binary16 number.
struct f16 {
  std::uint16_t bits;
};

/// A bfloat16 number: the upper half of a float.
struct bf16 {
  std::uint16_t bits;
};

/// An 8-bit float with 4 exponent bits and no infinities: PyTorch's float8_e4m3fn.
struct f8e4m3 {
  std::uint8_t bits;
};

// clang-format off
enum class [[nodiscard]] Status : vecact_status {
  ok = VECACT_OK,
  null_pointer = VECACT_ERROR_NULL_POINTER,
  misaligned_pointer = VECACT_ERROR_MISALIGNED_POINTER,
  negative_size = VECACT_ERROR_NEGATIVE_SIZE,
  size_overflow = VECACT_ERROR_SIZE_OVERFLOW,
  bad_stride = VECACT_ERROR_BAD_STRIDE,
  overlap = VECACT_ERROR_OVERLAP,
  unsupported_type = VECACT_ERROR_UNSUPPORTED_TYPE,
  bad_context = VECACT_ERROR_BAD_CONTEXT,
  bad_layout = VECACT_ERROR_BAD_LAYOUT,
  unknown_model = VECACT_ERROR_UNKNOWN_MODEL,
  unknown_backend = VECACT_ERROR_UNKNOWN_BACKEND,
  backend_unavailable = VECACT_ERROR_BACKEND_UNAVAILABLE,
  backend_variable = VECACT_ERROR_BACKEND_VARIABLE,
  not_device_memory = VECACT_ERROR_NOT_DEVICE_MEMORY,
  cuda_error = VECACT_ERROR_CUDA,
  bad_parameter = VECACT_ERROR_BAD_PARAMETER,
  unknown_option = VECACT_ERROR_UNKNOWN_OPTION,
  no_scratch = VECACT_ERROR_NO_SCRATCH,
  state_too_small = VECACT_ERROR_STATE_TOO_SMALL,
  unsupported_layout = VECACT_ERROR_UNSUPPORTED_LAYOUT,
  stream_without_backend = VECACT_ERROR_STREAM_WITHOUT_BACKEND,
  bad_stages = VECACT_ERROR_BAD_STAGES,
  bad_channels = VECACT_ERROR_BAD_CHANNELS,
};
// clang-format on

/// A sentence that explains a status.
inline const char* message(Status status) noexcept {
  return vecact_status_message(static_cast<vecact_status>(status));
}

enum class Backend : vecact_backend {
  /// The CPU backend that the variable VECACT_BACKEND names, or else this CPU's best.
  automatic = VECACT_BACKEND_AUTO,
  scalar = VECACT_BACKEND_SCALAR,
  avx2 = VECACT_BACKEND_AVX2,
  avx512 = VECACT_BACKEND_AVX512,
  neon = VECACT_BACKEND_NEON,
  cuda = VECACT_BACKEND_CUDA,
};

/// Chooses between the two f32 kernels of an op. The other types have one kernel each. The
/// manual lists the ops that have bounds of their own.
enum class Accuracy : vecact_accuracy {
  precise = VECACT_PRECISE,  ///< Within 4 ULP.
  fast = VECACT_FAST,        ///< Within 2^-16 * max(1, |y|).
};

/// The engine's own threads, lent to a CPU backend. <vecact/openmp.h> makes one from OpenMP.
using Executor = vecact_executor;

/// Where and how an op runs. Later releases may add members at the end; the tag then changes, so
/// that code built against two releases never shares an inline function. Include this header
/// rather than declaring the struct yourself.
struct [[gnu::abi_tag("v3")]] Context {
  Backend backend = Backend::automatic;
  Accuracy accuracy = Accuracy::precise;
  /// A cudaStream_t. Null is CUDA's legacy default stream. The library refuses any other with
  /// Backend::automatic, which means a CPU.
  CUstream_st* stream = nullptr;
  /// CUDA: do not ask the driver whether an array is in pageable host memory.
  bool skip_pointer_check = false;
  /// With no parallel_for, a call runs on the calling thread.
  Executor executor = {};
  /// CUDA: device memory of scratch_bytes(Backend::cuda), for sums, maxima, group norms and
  /// backward passes. It needs no initial contents. Calls on one stream may share it.
  void* scratch = nullptr;
  std::int64_t scratch_bytes = 0;
  /// CUDA: launch a kernel while the one before it still runs. Without that, a captured graph has
  /// none but ordinary edges.
  bool early_launch = true;
};

/// How one tensor holds both inputs of a gated op.
enum class Packing : vecact_packing {
  halves = VECACT_HALVES,            ///< gate[j] = x[j], up[j] = x[cols + j]
  interleaved = VECACT_INTERLEAVED,  ///< gate[j] = x[2 * j], up[j] = x[2 * j + 1]
};

/// The axis of a matrix that a reduction removes, numbered as NumPy does.
enum class Axis : vecact_axis {
  each_column = VECACT_EACH_COLUMN,  ///< `cols` results
  each_row = VECACT_EACH_ROW,        ///< `rows` results
};

/// Of an array of [batch, rows, cols]. By default the rows are dense, and the batch items follow
/// one another. An input's may be 0, which repeats a row or an item.
struct Strides {
  std::optional<std::int64_t> row = {};
  std::optional<std::int64_t> batch = {};
};

namespace detail {

/// Unsigned, so that a size that overflows reaches the library's checks.
constexpr std::int64_t times(std::int64_t a, std::int64_t b) noexcept {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

/// With the defaults filled in.
struct KnownStrides {
  constexpr KnownStrides(Strides given, std::int64_t rows, std::int64_t cols) noexcept
      : row(given.row.value_or(cols)), batch(given.batch.value_or(times(rows, row))) {}

  std::int64_t row;
  std::int64_t batch;
};

template <vecact_type kCode, class P>
struct ElementTraits {
  static constexpr vecact_type kType = kCode;
  using Parameter = P;
};

// Only these types are elements.
template <class T>
struct Element {};
template <>
struct Element<float> : ElementTraits<VECACT_F32, float> {};
template <>
struct Element<double> : ElementTraits<VECACT_F64, double> {};
template <>
struct Element<f16> : ElementTraits<VECACT_F16, float> {};
template <>
struct Element<bf16> : ElementTraits<VECACT_BF16, float> {};
template <>
struct Element<__half> : Element<f16> {};
template <>
struct Element<__nv_bfloat16> : Element<bf16> {};

inline vecact_context to_c(const Context& context) noexcept {
  std::uint32_t flags = 0;
  if (context.skip_pointer_check) flags |= VECACT_SKIP_POINTER_CHECK;
  if (!context.early_launch) flags |= VECACT_NO_EARLY_LAUNCH;
  return {sizeof(vecact_context),
          static_cast<vecact_backend>(context.backend),
          static_cast<vecact_accuracy>(context.accuracy),
          flags,
          context.stream,
          context.executor,
          context.scratch,
          context.scratch_bytes};
}

/// Calls a C function that takes the context last.
template <class Function, class... Arguments>
Status call(Function function, const Context& context, Arguments... arguments) noexcept {
  const vecact_context c_context = to_c(context);
  return static_cast<Status>(function(arguments..., &c_context));
}

}  // namespace detail

/// The type of an op's parameters for elements of type T: double for double, and otherwise float.
template <class T>
using Parameter = typename detail::Element<T>::Parameter;

}  // namespace vecact
