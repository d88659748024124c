// CUDA kernels of Snake's backward pass: dealing a channel's runs to threads, and adding their
// sums.
//
// A channel has a number of *lanes* that its batch and time alone decide. Each lane takes runs in
// turn, and the lanes are added in pairs. Channels first and last put different lanes in a block,
// and give the same bits.
#include <algorithm>
#include <cstdint>

#include "core/chain_rule.h"
#include "cuda/loops/bundle.cuh"
#include "cuda/loops/snake_backward.cuh"
#include "cuda/loops/team.cuh"

namespace vecact::cuda {
namespace {

constexpr int kBlock = 256;
constexpr int kLanesDownColumns = kBlock / kWarp;
constexpr int kSumsForAThread = 8;
constexpr int kMostLanes = kBlock * kSumsForAThread * kLanesDownColumns;

/// The channels whose constants and sums fit in the scratch memory.
template <class P>
struct Channels {
  TrainedParameters parameters;
  std::int64_t first;
  std::int64_t count;
  int parts;  // The blocks of a channel.
  GradientSums<P>* sums;
  BackwardConstants<P>* constants;
};

template <class P>
VECACT_INLINE GradientSums<P> joined(GradientSums<P> a, const GradientSums<P>& b) {
  a.add(b);
  return a;
}

template <class P>
__global__ void constants_kernel(const __grid_constant__ Channels<P> channels) {
  const std::int64_t c = std::int64_t{blockIdx.x} * kBlock + threadIdx.x;
  follow_previous_kernel();
  if (c < channels.count)
    channels.constants[c] = ChainRule<P>(channels.parameters, channels.first + c).constants();
}

template <class P>
__global__ void gradients_kernel(int threads, const __grid_constant__ Channels<P> channels) {
  const Team team(threads);
  const auto c = team.index<std::int64_t>();
  follow_previous_kernel();
  if (c >= channels.count) return;
  const auto of_part = [&](int i) {
    const int part = team.rank * kSumsForAThread + i;
    return part < channels.parts ? channels.sums[c * channels.parts + part] : GradientSums<P>();
  };
  const GradientSums<P> sums = team.total(in_pairs<kSumsForAThread>(of_part, joined<P>));
  if (team.rank != 0) return;
  ChainRule<P>(channels.parameters, channels.first + c)
      .write_gradients(sums.of_x_w.value(), sums.of_s_squared.value());
}

struct Signals {
  vecact_input x;
  vecact_input dy;
  vecact_output dx;
  std::int64_t time;
  std::int64_t runs;  // Of a channel.
  Divisor<std::uint64_t> runs_in_an_item;
  int lanes;
};

template <class T, AntialiasForm kForm, class Pass, class P = Parameter<T>>
__global__ void __launch_bounds__(kBlock, Pass::kBlocksPerProcessor)
    backward_kernel(const __grid_constant__ Signals signals, const __grid_constant__ Pass given,
                    const __grid_constant__ Channels<P> channels) {
  constexpr bool kIsRow = kForm == kAlongRows;
  // Neighbouring blocks take neighbouring memory.
  const auto panels = static_cast<unsigned>(divide_up(channels.count, kWarp));
  const unsigned part = kIsRow ? blockIdx.x % channels.parts : blockIdx.x / panels;
  const std::int64_t c =
      kIsRow ? blockIdx.x / channels.parts : blockIdx.x % panels * kWarp + threadIdx.x % kWarp;
  const unsigned lane =
      kIsRow ? part * blockDim.x + threadIdx.x : part * kLanesDownColumns + threadIdx.x / kWarp;
  follow_previous_kernel();

  GradientSums<P> sums;
  if (c < channels.count) {
    const Pass pass = given.loaded();
    const BackwardConstants<P> constants = channels.constants[c];
#pragma unroll 1
    for (std::int64_t run = lane; run < signals.runs; run += signals.lanes) {
      const auto item = static_cast<std::int64_t>(signals.runs_in_an_item.quotient(run));
      const auto t =
          static_cast<std::int64_t>(signals.runs_in_an_item.remainder(run)) * Pass::kLength;
      const auto run_of = [&](const auto& array, auto* type) {
        using Element = std::remove_pointer_t<decltype(type)>;
        constexpr int kFar = 4 * Pass::kLength;
        const std::int64_t channel = channels.first + c;
        return RunOf<Element, kForm>{
            row_of<Element>(array, item, kIsRow ? channel : t) + (kIsRow ? t : channel),
            array.row_stride, EdgeRun<T>::at_most(t, kFar),
            EdgeRun<T>::at_most(signals.time - t, kFar)};
      };
      constexpr const T* kIn = nullptr;
      constexpr T* kOut = nullptr;
      pass(run_of(signals.x, kIn), run_of(signals.dy, kIn), run_of(signals.dx, kOut), constants,
           sums);
    }
  }

  if constexpr (kIsRow) {
    sums = Team(static_cast<int>(blockDim.x)).in_step().total(sums);
  } else {
    __shared__ alignas(GradientSums<P>) unsigned char storage[kBlock * sizeof(sums)];
    auto* all = reinterpret_cast<GradientSums<P>*>(storage);
    all[threadIdx.x] = sums;
    __syncthreads();
    sums = in_pairs<kLanesDownColumns>([&](int i) { return all[i * kWarp + threadIdx.x % kWarp]; },
                                       joined<P>);
  }
  if (threadIdx.x < (kIsRow ? 1 : kWarp) && c < channels.count)
    channels.sums[c * channels.parts + part] = sums;
}

template <class T, AntialiasForm kForm, class Pass>
vecact_status run_backward(const BackwardArgs& args) {
  using P = Parameter<T>;
  const std::int64_t in_an_item = divide_up(args.time, Pass::kLength);
  const std::int64_t runs = args.batch * in_an_item;
  const int lanes = std::max(power_of_two_for(runs / Pass::kRunsForALane, kMostLanes), kWarp);
  const Signals signals = {
      args.x, args.dy, args.dx, args.time, runs, Divisor<std::uint64_t>(in_an_item), lanes};
  const int threads = kForm == kAlongRows ? std::min(lanes, kBlock) : kBlock;
  const int parts = lanes / (kForm == kAlongRows ? threads : kLanesDownColumns);
  const std::int64_t most =
      kCudaScratchBytes / (parts * sizeof(GradientSums<P>) + sizeof(BackwardConstants<P>));
  auto* sums = static_cast<GradientSums<P>*>(is_warm_up(args) ? nullptr : args.context->scratch);
  std::int64_t first = 0;
  do {
    const std::int64_t count = std::min(most, args.channels - first);
    const Channels<P> channels = {
        args.parameters, first, count,
        parts,           sums,  reinterpret_cast<BackwardConstants<P>*>(sums + count * parts)};
    VECACT_RETURN_IF_ERROR(
        launch<constants_kernel<P>>(args, {divide_up(count, kBlock), kBlock}, channels));
    const Grid grid = {parts * (kForm == kAlongRows ? count : divide_up(count, kWarp)), threads};
    VECACT_RETURN_IF_ERROR(
        (launch<backward_kernel<T, kForm, Pass>>(args, grid, signals, Pass(args), channels)));
    const int team = std::max(parts / kSumsForAThread, 1);
    VECACT_RETURN_IF_ERROR(
        launch<gradients_kernel<P>>(args, Team::grid_for(count, team), team, channels));
    first += most;
  } while (first < args.channels);
  return VECACT_OK;
}

template <template <class> class Pass>
struct Backward {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BackwardArgs& args) {
    VECACT_LAUNCH_IF(args, args.is_channels_last,
                     run_backward<T, kDownColumns, Pass<Parameter<T>>>(args));
    return run_backward<T, kAlongRows, Pass<Parameter<T>>>(args);
  }
};

}  // namespace

const BackwardKernels kBackwardKernels = {make_gpu_variants<Backward<ThroughSnake>>(),
                                          make_gpu_variants<Backward<ThroughFilters>>()};

}  // namespace vecact::cuda
