// What a backend offers the C ABI: kernels whose arguments have already been checked.
#pragma once

#include <vecact/detail/args.h>
#include <vecact/detail/host_and_device.h>
#include <vecact/detail/math/lanes.h>
#include <vecact/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace vecact {

using detail::Args;
using detail::Input;
using detail::Output;
using detail::Scalars;
using detail::Shape;
using detail::Streaming;
using detail::Tier;

/// Snake with parameters for each channel.
struct ChannelArgs : Args {
  const void* a;
  const void* g;
  /// Each may be null.
  const void* scale;
  const void* shift;
  /// From one batch item's scale and shift to the next's. A CPU kernel always gets 0.
  std::int64_t batch_stride;
  std::int64_t channels;
  /// The channels in a row of kPerBlock.
  std::int64_t block;
  std::int64_t rows_per_item;
};

using Taps = std::array<double, VECACT_ANTIALIAS_TAPS>;

/// Those of anti-aliased Snake.
struct Filters {
  Taps up;
  Taps down;
  /// CUDA: taps in device memory, which replace those above unless they are null.
  const void* device_up;
  const void* device_down;
};

/// Anti-aliased Snake. `shape` is that of y.
///
/// A signal is the samples that the state holds, if any, and then `samples` more from x, which have
/// the positions from 0 up. Output i is the result at position i - delay(), or 0 before the signal.
struct AntialiasArgs : Args, Filters {
  /// For each batch item, the state has a row of `channels` parameters for each of the last
  /// kHistory samples, and one that counts them. The first sample of all stands in for earlier
  /// ones.
  static constexpr int kHistory = 2 * VECACT_ANTIALIAS_DELAY;
  static constexpr int kStateRows = kHistory + 1;

  [[nodiscard]] int delay() const { return state != nullptr ? VECACT_ANTIALIAS_DELAY : 0; }

  const void* a;
  const void* g;
  void* state;
  std::int64_t batch;
  std::int64_t channels;
  /// 0 flushes the stream.
  std::int64_t samples;
  std::int64_t outputs;
  /// CUDA: that of a fused call, with an element for each channel.
  vecact_input bias = {};
};

/// Sums, maxima and softmax on matrices of one shape. A CPU kernel always gets one.
struct BatchArgs : Args {
  std::int64_t batch = 1;
  std::int64_t x_batch_stride = 0;
  std::int64_t y_batch_stride = 0;  // Softmax's. Other results are dense.
};

/// A Snake's parameters in a checkpoint, and the arrays for their gradients.
struct TrainedParameters {
  vecact_snake_model model;
  const void* alpha;
  const void* beta;
  void* dalpha;
  void* dbeta;
};

/// a / pi, its reciprocal, and 2 g a^2.
template <class P>
struct BackwardConstants {
  P frequency;
  P period;
  P steepness;
};

/// Snake's backward pass. The batch or the time may be 0.
struct BackwardArgs : Filters {
  TrainedParameters parameters;
  vecact_input x;
  vecact_input dy;
  vecact_output dx;
  bool is_channels_last;
  std::int64_t batch;
  std::int64_t channels;
  std::int64_t time;
  /// As in Args.
  const vecact_context* context;
};

/// The fused stages. The scalars are rounded, and the quantisation's zeros have their defaults.
struct FusedArgs : vecact_stages {
  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE bool quantizes() const {
    return y_type == VECACT_F8E4M3 || y_type == VECACT_I8;
  }

  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE bool is_channels_first() const {
    return order == VECACT_CHANNELS_FIRST;
  }
  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE std::int64_t channels() const {
    return is_channels_first() ? rows : cols;
  }
  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE std::int64_t time() const {
    return is_channels_first() ? cols : rows;
  }
  [[nodiscard]] VECACT_HOST_AND_DEVICE_INLINE bool has_snake() const {
    return snake.a != nullptr || snake.g != nullptr;
  }
  [[nodiscard]] bool takes_whole_channels() const {
    return norm == VECACT_GROUP_NORM || snake.is_antialiased != 0;
  }

  /// As in Args.
  const vecact_context* context;
  /// The activation's UnaryOp or BinaryOp.
  std::size_t kernel_index = 0;
  const Filters* filters = nullptr;
};

/// An op's kernels. core/types.h says which one serves an element type.
enum class Variant : std::uint8_t { f32_precise, f32_fast, f64, f16, bf16 };
inline constexpr std::size_t kVariantCount = 5;

template <class Arguments>
using KernelOf = vecact_status (*)(const Arguments&);
template <class Arguments>
using VariantsOf = std::array<KernelOf<Arguments>, kVariantCount>;

using Kernel = KernelOf<Args>;

/// Instantiates Op::run<element type, tier> for every variant.
template <class Op, Tier kFastTier = Tier::fast>
constexpr auto make_variants() {
  return std::array{&Op::template run<float, Tier::precise>, &Op::template run<float, kFastTier>,
                    &Op::template run<double, Tier::precise>, &Op::template run<f16, Tier::f16>,
                    &Op::template run<bf16, Tier::bf16>};
}

/// Inputs: x, and a bias or null.
enum UnaryOp : std::size_t {
#define VECACT_UNARY_OP(name, Formula, scalars, ...) k##Formula,
#include <vecact/op_list.h>
  kUnaryOpCount
};

/// Inputs: a and b; gate and up; the two in one array if interleaved; a, b and t for kLerpEach.
enum BinaryOp : std::size_t {
#define VECACT_BINARY_OP(name, Formula, scalars, ...) k##Formula,
#define VECACT_GATED_OP(name, Formula, scalars, ...) k##Formula, k##Formula##Interleaved,
#include <vecact/op_list.h>
  kLerpEach,
  kBinaryOpCount
};

/// Input: x.
enum Conversion : std::uint8_t { kToF32, kToF64, kToF16, kToBf16, kIsNan, kConversionCount };

/// Inputs: x, then a bias or null (the scalars are a and g); alpha.
enum SnakeForm : std::size_t { kUniform, kPerElement, kSnakeFormCount };

/// Channels first, last and blocked. Input: x.
enum ChannelForm : std::size_t { kPerRow, kPerColumn, kPerBlock, kChannelFormCount };

/// Where time runs: channels first and last. Input: x.
enum AntialiasForm : std::size_t { kAlongRows, kDownColumns, kAntialiasFormCount };

/// Plain and anti-aliased.
enum BackwardForm : std::size_t { kThroughSnake, kThroughFilters, kBackwardFormCount };

/// Inputs: x, or a and b. The rows or columns that are reduced may be empty.
enum Reduction : std::size_t { kRowSum, kRowMax, kRowDot, kColumnSum, kColumnMax, kReductionCount };

/// Input: x.
enum SoftmaxForm : std::size_t {
  kRowSoftmax,
  kRowLogSoftmax,
  kColumnSoftmax,
  kColumnLogSoftmax,
  kSoftmaxFormCount
};

enum FusedForm : std::size_t { kFusedStages, kFusedFormCount };

// Each family compiles on its own. A row has its name, its ops, their count and their arguments.
// clang-format off
#define VECACT_FOR_EACH_FAMILY(each)                                 \
  each(Unary, UnaryOp, kUnaryOpCount, Args)                          \
  each(Binary, BinaryOp, kBinaryOpCount, Args)                       \
  each(Conversion, Conversion, kConversionCount, Args)               \
  each(Snake, SnakeForm, kSnakeFormCount, Args)                      \
  each(ChannelSnake, ChannelForm, kChannelFormCount, ChannelArgs)    \
  each(Antialias, AntialiasForm, kAntialiasFormCount, AntialiasArgs) \
  each(Backward, BackwardForm, kBackwardFormCount, BackwardArgs)     \
  each(Reduction, Reduction, kReductionCount, BatchArgs)             \
  each(Softmax, SoftmaxForm, kSoftmaxFormCount, BatchArgs)           \
  each(Fused, FusedForm, kFusedFormCount, FusedArgs)
// clang-format on

#define VECACT_AS_TYPE(Name, Op, count, Arguments) \
  using Name##Kernels = std::array<VariantsOf<Arguments>, (count)>;
VECACT_FOR_EACH_FAMILY(VECACT_AS_TYPE)

struct KernelTable {
  vecact_backend backend;
#define VECACT_AS_MEMBER(Name, Op, ...) \
  const Name##Kernels& of_##Name;       \
  [[nodiscard]] const auto& operator[](Op op) const { return of_##Name[op]; }
  VECACT_FOR_EACH_FAMILY(VECACT_AS_MEMBER)
};

// Declares a backend's tables in its namespace. Only the backends in the build define them.
#define VECACT_AS_EXTERN(Name, ...) extern const Name##Kernels k##Name##Kernels;
#define VECACT_AS_TABLE(Name, ...) k##Name##Kernels,
#define VECACT_DECLARE_KERNELS(name, code)                                                 \
  namespace name {                                                                         \
  VECACT_FOR_EACH_FAMILY(VECACT_AS_EXTERN)                                                 \
  inline constexpr KernelTable kKernels = {code, VECACT_FOR_EACH_FAMILY(VECACT_AS_TABLE)}; \
  }
VECACT_DECLARE_KERNELS(scalar, VECACT_BACKEND_SCALAR)
VECACT_DECLARE_KERNELS(avx2, VECACT_BACKEND_AVX2)
VECACT_DECLARE_KERNELS(avx512, VECACT_BACKEND_AVX512)
VECACT_DECLARE_KERNELS(neon, VECACT_BACKEND_NEON)
VECACT_DECLARE_KERNELS(cuda, VECACT_BACKEND_CUDA)

/// Room for the partial results of CUDA's sums, group norms and backward passes.
inline constexpr std::int64_t kCudaScratchBytes = std::int64_t{8} << 20;

/// Those of one batch item's group norm must fit there.
inline constexpr std::int64_t kMostChannelsOnCuda = 131072;

}  // namespace vecact
