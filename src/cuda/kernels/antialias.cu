// CUDA kernels of anti-aliased Snake: cutting signals into runs, and dealing those to threads.
#include <vecact/detail/math/snake.h>

#include <algorithm>
#include <cstdint>

#include "cuda/loops/antialias.cuh"
#include "cuda/target.cuh"

namespace vecact::cuda {
namespace {

constexpr int kThreads = 128;

/// What a kernel reads beside x. Its arguments are operands for free, but taps from memory take 24
/// registers.
enum class Reads { nothing, taps, taps_and_bias };

/// Each signal is a head of edge runs, inner runs, and a tail of edge runs.
///
/// Signals go in groups: a warp's worth of rows, or a batch item's columns. A group's edge runs
/// come first and its inner runs follow. The two kinds are then in different warps, and still meet
/// the same memory at about the same time.
template <class T, AntialiasForm kForm>
class Plan {
 public:
  explicit Plan(const AntialiasArgs& args)
      : filters_(args),
        bias_(args.bias),
        x_(args.in[0]),
        y_(args.y),
        a_(static_cast<const P*>(args.a)),
        g_(static_cast<const P*>(args.g)),
        state_(static_cast<P*>(args.state)),
        signals_(args.batch * args.channels),
        samples_(args.samples),
        outputs_(args.outputs),
        delay_(args.delay()),
        channels_(args.channels) {
    const bool are_alike = y_.stride % Inner::kAlignment == 0;
    const int least_head =
        are_alike ? head_of(static_cast<const T*>(y_.data)) : delay_ + Inner::kMargin;
    const int most_head = are_alike ? least_head : least_head + Inner::kAlignment - 1;
    const std::int64_t inner =
        std::max<std::int64_t>(samples_ + delay_ - Inner::kMargin - most_head, 0) / Inner::kLength;
    const std::int64_t tail =
        inner == 0 ? outputs_ : outputs_ - least_head - inner * Inner::kLength;
    const auto group = static_cast<std::int64_t>(group_size());
    head_runs_ = inner == 0 ? 0 : static_cast<int>(divide_up(most_head, Edge::kLength));
    edge_threads_ = group * (head_runs_ + divide_up(tail, Edge::kLength));
    inner_runs_ = Index(inner);
    group_threads_ = Index(edge_threads_ + group * inner);
    threads_ = divide_up(signals_, group) * edge_threads_ + signals_ * inner;
  }

  std::int64_t threads() const { return threads_; }

  template <class Snake, Reads kReads>
  VECACT_INLINE void run(std::uint64_t thread) const {
    const std::uint64_t group = group_threads_.quotient(thread);
    const std::uint64_t index = group_threads_.remainder(thread);
    const bool is_edge = index < static_cast<std::uint64_t>(edge_threads_);
    const auto [member, run] = is_edge ? across_signals(index) : inner_job(index - edge_threads_);
    const std::uint64_t number = group * group_size() + member;
    if (number >= static_cast<std::uint64_t>(signals_)) return;
    const std::uint64_t item = kIsRow ? channels_.quotient(number) : group;
    const std::uint64_t channel = kIsRow ? channels_.remainder(number) : member;

    follow_previous_kernel();
    const AntialiasFilter<P>& filter =
        kReads != Reads::nothing ? filters_.load() : filters_.on_host;
    Signal<T> signal = signal_at(kIsRow ? number : item * outputs_, channel);
    if constexpr (kReads == Reads::taps_and_bias) {
      signal.bias =
          signal.load(static_cast<const T*>(bias_.data) + item * bias_.batch_stride + channel);
      signal.has_bias = true;
    }
    const int head = head_runs_ == 0 ? 0 : head_of(signal.y);
    if (!is_edge) {
      const std::int64_t begin = head + run * Inner::kLength;
      return Inner::template run<Snake>(filter, signal.from(begin - delay_, begin));
    }
    const auto inner = static_cast<std::int64_t>(head_runs_ == 0 ? 0 : inner_runs_.value());
    const std::int64_t begin =
        run < head_runs_ ? run * Edge::kLength
                         : head + inner * Inner::kLength + (run - head_runs_) * Edge::kLength;
    const std::int64_t left = (run < head_runs_ ? head : outputs_) - begin;
    if (left <= 0) return;
    Edge edge = {signal, samples_, nullptr, static_cast<std::int64_t>(channels_.value())};
    if (begin == 0 && state_ != nullptr)
      edge.state = state_ + item * AntialiasArgs::kStateRows * channels_.value() + channel;
    edge.template run<Snake>(filter, begin - delay_, begin, Edge::at_most(left, Edge::kLength));
  }

 private:
  using P = Parameter<T>;
  using Inner = InnerRun<T, kForm>;
  using Edge = EdgeRun<T>;
  using Index = Divisor<std::uint64_t>;
  static constexpr bool kIsRow = kForm == kAlongRows;

  /// A signal of a group, and one of its runs.
  struct Job {
    std::uint64_t member;
    std::int64_t run;
  };

  __host__ __device__ std::uint64_t group_size() const {
    return kIsRow ? kWarp : channels_.value();
  }

  VECACT_INLINE Job across_signals(std::uint64_t index) const {
    const std::uint64_t run = kIsRow ? index / kWarp : channels_.quotient(index);
    return {index - run * group_size(), static_cast<std::int64_t>(run)};
  }

  /// Neighbouring threads take neighbouring memory.
  VECACT_INLINE Job inner_job(std::uint64_t index) const {
    if (!kIsRow) return across_signals(index);
    return {inner_runs_.quotient(index), static_cast<std::int64_t>(inner_runs_.remainder(index))};
  }

  VECACT_INLINE Signal<T> signal_at(std::uint64_t row, std::uint64_t channel) const {
    const std::uint64_t col = kIsRow ? 0 : channel;
    return {static_cast<const T*>(x_.data) + row * x_.stride + col,
            static_cast<T*>(y_.data) + row * y_.stride + col,
            kIsRow ? 1 : x_.stride,
            kIsRow ? 1 : y_.stride,
            Lanes<P>(a_[channel]),
            Lanes<P>(g_[channel]),
            Lanes<P>(0),
            false};
  }

  /// The outputs before a signal's first inner run.
  __host__ __device__ int head_of(const T* y) const {
    const int least = delay_ + Inner::kMargin;
    return least + (-(skew_of<Inner::kAlignment>(y) + least) & (Inner::kAlignment - 1));
  }

  FilterSource<P> filters_;
  vecact_input bias_;
  Input x_;
  Output y_;
  const P* a_;
  const P* g_;
  P* state_;
  std::int64_t signals_;
  std::int64_t samples_;
  std::int64_t outputs_;
  int delay_;
  int head_runs_ = 0;  // 0 if there are no inner runs.
  std::int64_t edge_threads_ = 0;
  std::int64_t threads_ = 0;
  Index channels_;
  Index inner_runs_{1};
  Index group_threads_{1};
};

/// Caps the registers, so that enough warps are resident to cover one another's loads.
template <class T, AntialiasForm kForm, Reads kReads>
constexpr int blocks_per_processor() {
  const bool is_light = sizeof(T) == 2 && kForm == kAlongRows;
  if (kReads != Reads::nothing) return sizeof(T) == 8 ? 3 : is_light ? 6 : 5;
  return sizeof(T) == 8 ? 4 : is_light ? 8 : 6;
}

template <class Snake, class T, AntialiasForm kForm, Reads kReads>
__global__ void __launch_bounds__(kThreads, blocks_per_processor<T, kForm, kReads>())
    antialias_kernel(Plan<T, kForm> plan) {
  plan.template run<Snake, kReads>(std::uint64_t{blockIdx.x} * kThreads + threadIdx.x);
}

template <AntialiasForm kForm>
struct Antialias {
  template <class T, Tier kTier>
  static vecact_status run(const AntialiasArgs& args) {
    using Snake = detail::Snake<kTier>;
    // A sum with a bias is not rounded to 16 bits, and so gets the Snake of f32.
    using Precise = detail::Snake<Tier::precise>;
    const Plan<T, kForm> plan(args);
    const Grid grid = {divide_up(plan.threads(), kThreads), kThreads};
    VECACT_LAUNCH_IF(
        args, args.bias.data != nullptr,
        launch<antialias_kernel<Precise, T, kForm, Reads::taps_and_bias>>(args, grid, plan));
    VECACT_LAUNCH_IF(args, args.device_up != nullptr || args.device_down != nullptr,
                     launch<antialias_kernel<Snake, T, kForm, Reads::taps>>(args, grid, plan));
    return launch<antialias_kernel<Snake, T, kForm, Reads::nothing>>(args, grid, plan);
  }
};

}  // namespace

const AntialiasKernels kAntialiasKernels = {make_gpu_variants<Antialias<kAlongRows>>(),
                                            make_gpu_variants<Antialias<kDownColumns>>()};

}  // namespace vecact::cuda
