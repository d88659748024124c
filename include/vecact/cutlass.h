// vecact's activations as CUTLASS epilogue functors, and a ready Hopper GEMM with bias and Snake.
// Header-only, for CUTLASS 4.
#pragma once

#include <vecact/cuda.h>
#include <vecact/detail/cuda/hopper_only.cuh>

// clang-format off
#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>
#include <cutlass/array.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/numeric_types.h>
// clang-format on

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace vecact::detail {

// With these, the whole C++ interface takes CUTLASS's 16-bit types.
template <>
struct Element<cutlass::half_t> : Element<f16> {};
template <>
struct Element<cutlass::bfloat16_t> : Element<bf16> {};

template <class T, int kCount, bool kIsRegisterSized>
struct gpu::Contents<cutlass::Array<T, kCount, kIsRegisterSized>> {
  using Number = T;
  using Numbers = cutlass::Array<T, kCount, kIsRegisterSized>;
  static constexpr int kSize = kCount;
  static VECACT_INLINE T at(const Numbers& x, int i) { return x[i]; }
  static VECACT_INLINE void put(Numbers& x, int i, T number) { x[i] = number; }
};

// CUTLASS passes an op's scalars in a struct, which must be one type for numbers and for arrays.
#define VECACT_AS_FIELD(name, value) float name = static_cast<float>(value);
#define VECACT_ANY_OP(name, Formula, scalars, ...)            \
  struct Formula##Arguments {                                 \
    VECACT_EACH_SCALAR_WITH_DEFAULT(VECACT_AS_FIELD, scalars) \
  };
#include <vecact/op_list.h>
#undef VECACT_AS_FIELD

/// CUTLASS looks for the name Arguments, so an op with no scalars must lack it.
template <class Scalars, bool = std::is_empty_v<Scalars>>
struct WithArguments {
  using Arguments = Scalars;
};
template <class Scalars>
struct WithArguments<Scalars, true> {};

/// Each functor has one template parameter, as CUTLASS wants: a number, or an Array of them.
template <Tier kTierOfFloat>
struct EpilogueFunctors {
#define VECACT_FROM_FIELD(name) , arguments.name
#define VECACT_DEFINE_EPILOGUE(Name, scalars, Inputs, inputs)                             \
  template <class T>                                                                      \
  struct Name : WithArguments<Name##Arguments> {                                          \
    VECACT_INLINE T operator()(VECACT_UNWRAP Inputs,                                      \
                               [[maybe_unused]] const Name##Arguments& arguments) const { \
      return gpu::Functor<detail::Name, kTierOfFloat>()(                                  \
          VECACT_UNWRAP inputs VECACT_EACH_SCALAR(VECACT_FROM_FIELD, scalars));           \
    }                                                                                     \
    VECACT_INLINE T operator()(VECACT_UNWRAP Inputs) const {                              \
      return gpu::Functor<detail::Name, kTierOfFloat>()(VECACT_UNWRAP inputs);            \
    }                                                                                     \
  };
#define VECACT_UNARY_OP(name, Formula, scalars, ...) \
  VECACT_DEFINE_EPILOGUE(Formula, scalars, (const T& x), (x))
#define VECACT_BINARY_OP(name, Formula, scalars, ...) \
  VECACT_DEFINE_EPILOGUE(Formula, scalars, (const T& a, const T& b), (a, b))
#define VECACT_GATED_OP VECACT_BINARY_OP
#include <vecact/op_list.h>
#undef VECACT_DEFINE_EPILOGUE
#undef VECACT_FROM_FIELD

  template <class T>
  struct Snake : gpu::Functor<detail::Snake, kTierOfFloat> {};
  template <class T>
  struct SnakeBeta : gpu::Functor<gpu::SnakeBeta, kTierOfFloat> {};
};

}  // namespace vecact::detail

namespace vecact::epilogue {

/// With<Accuracy::fast>::Gelu and so on.
template <Accuracy kAccuracy>
using With = detail::EpilogueFunctors<detail::kTierOf<kAccuracy>>;

/// For<cutlass::half_t>::Gelu and so on: the quickest functors on float whose results are
/// within 0.51 ULP once they are rounded to Output.
template <class Output>
using For = detail::EpilogueFunctors<detail::gpu::kOwnTier<Output>>;

// Gelu<T>, LeakyRelu<T> and the other functors of <vecact/cuda.h>, precise. T is float, half_t,
// bfloat16_t or an Array of them. An op's scalars are the members of its Arguments, and start at
// the defaults in <vecact/op_list.h>. One that has none starts as NaN, which makes every result
// NaN.
#define VECACT_DEFINE_PRECISE(Name) \
  template <class T>                \
  struct Name : With<Accuracy::precise>::Name<T> {};
#define VECACT_ANY_OP(name, Formula, scalars, ...) VECACT_DEFINE_PRECISE(Formula)
#include <vecact/op_list.h>

/// In Sm90EVT<Sm90Compute<Snake, ...>, ...> its children are x and alpha, or x, a and g.
VECACT_DEFINE_PRECISE(Snake)

/// Its children are x, and alpha and beta in log scale.
VECACT_DEFINE_PRECISE(SnakeBeta)
#undef VECACT_DEFINE_PRECISE

/// Which of a GEMM's dimensions has the channels.
enum class Channels { along_m, along_n };

/// The epilogue tree of snake(accumulator + bias), with a float bias, a and g for each channel.
template <class Output, class TileShape, Channels kChannels = Channels::along_n>
class BiasSnake {
  template <template <class> class Function, class Result>
  using Compute =
      cutlass::epilogue::fusion::Sm90Compute<Function, Result, float,
                                             cutlass::FloatRoundStyle::round_to_nearest>;
  template <class... Nodes>
  using Tree = cutlass::epilogue::fusion::Sm90EVT<Nodes...>;
  using PerChannel = std::conditional_t<
      kChannels == Channels::along_n,
      cutlass::epilogue::fusion::Sm90RowBroadcast<0, TileShape, float, float,
                                                  cute::Stride<cute::_0, cute::_1, cute::_0>, 1>,
      cutlass::epilogue::fusion::Sm90ColBroadcast<0, TileShape, float, float,
                                                  cute::Stride<cute::_1, cute::_0, cute::_0>, 1>>;
  using Biased =
      Tree<Compute<cutlass::plus, float>, cutlass::epilogue::fusion::Sm90AccFetch, PerChannel>;

 public:
  using Fusion = Tree<Compute<For<Output>::template Snake, Output>, Biased, PerChannel, PerChannel>;

  /// a and g are as prepare_snake makes them. `bias` may be null.
  static typename Fusion::Arguments arguments(const float* bias, const float* a, const float* g) {
    return {{{}, {bias}, {}}, {a}, {g}, {}};
  }
};

/// A Hopper GEMM, y = epilogue(x * w^T), that accumulates in float. x is [m, k], w is [n, k] and y
/// is [m, n], all dense with 16-byte rows. Compile it for sm_90a: without that, or on another
/// GPU, `run` gives kErrorArchMismatch, and Gemm neither can_implement nor launches.
///
/// A tile with 64 rows takes the ping-pong schedule, and a taller one the cooperative schedule.
template <class Element, class Fusion, class TileShape,
          class ClusterShape = cute::Shape<cute::_1, cute::_1, cute::_1>>
class HopperGemm {
  static constexpr int kAlignment = 16 / sizeof(Element);
  static constexpr bool kIsPingPong = cute::size<0>(TileShape{}) == 64;
  using Rows = cutlass::layout::RowMajor;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, TileShape, ClusterShape,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, Rows, kAlignment,
      Element, Rows, kAlignment,
      std::conditional_t<kIsPingPong, cutlass::epilogue::TmaWarpSpecialized,
                         cutlass::epilogue::TmaWarpSpecializedCooperative>,
      Fusion>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, Rows, kAlignment, Element,
      cutlass::layout::ColumnMajor, kAlignment, float, TileShape, ClusterShape,
      cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(
          sizeof(typename Epilogue::SharedStorage))>,
      std::conditional_t<kIsPingPong, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                         cutlass::gemm::KernelTmaWarpSpecializedCooperative>>::CollectiveOp;
  using Kernel = detail::gpu::HopperOnly<
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

 public:
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

  /// Launches on the stream. An empty y succeeds; k must be positive.
  static cutlass::Status run(int m, int n, int k, const Element* x, const Element* w,
                             const typename Fusion::Arguments& fusion, Element* y,
                             cudaStream_t stream = nullptr) {
    if (m < 0 || n < 0 || k <= 0) return cutlass::Status::kErrorInvalidProblem;
    if (m == 0 || n == 0) return cutlass::Status::kSuccess;
    for (const Element* array : {x, w, static_cast<const Element*>(y)}) {
      if (array == nullptr) return cutlass::Status::kErrorInvalidProblem;
      if (reinterpret_cast<std::uintptr_t>(array) % 16 != 0)
        return cutlass::Status::kErrorMisalignedOperand;
    }
    if (n % kAlignment != 0 || k % kAlignment != 0) return cutlass::Status::kErrorMisalignedOperand;
    const auto rows_of = [](std::int64_t cols) {
      return cute::make_stride(cols, cute::_1{}, std::int64_t{0});
    };
    const typename Gemm::Arguments arguments = {cutlass::gemm::GemmUniversalMode::kGemm,
                                                {m, n, k},
                                                {x, rows_of(k), w, rows_of(k)},
                                                {fusion, nullptr, rows_of(n), y, rows_of(n)}};
    const cutlass::Status status = Gemm::can_implement(arguments);
    if (status == cutlass::Status::kSuccess) return Gemm().run(arguments, nullptr, stream);
    return Kernel::runs_here() ? status : cutlass::Status::kErrorArchMismatch;
  }
};

/// y = snake(x * w^T + bias): a convolution, channels last, with its activation.
template <class Element, class TileShape = cute::Shape<cute::_128, cute::_128, cute::_64>,
          class ClusterShape = cute::Shape<cute::_1, cute::_1, cute::_1>>
struct BiasSnakeGemm {
  static cutlass::Status run(int m, int n, int k, const Element* x, const Element* w,
                             const float* bias, const float* a, const float* g, Element* y,
                             cudaStream_t stream = nullptr) {
    using Epilogue = BiasSnake<Element, TileShape>;
    // CUTLASS would read a null array as zeros.
    if (m != 0 && n != 0 && (a == nullptr || g == nullptr))
      return cutlass::Status::kErrorInvalidProblem;
    return HopperGemm<Element, typename Epilogue::Fusion, TileShape, ClusterShape>::run(
        m, n, k, x, w, Epilogue::arguments(bias, a, g), y, stream);
  }
};

}  // namespace vecact::epilogue
