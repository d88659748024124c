#include "timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <random>
#include <string>

#include "rounds.h"

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::bench {
namespace {

/// Keeps every measurement and prints nothing. A benchmark's name is its contender's index.
struct Collector : benchmark::BenchmarkReporter {
  explicit Collector(std::size_t contenders) : seconds(contenders), iterations(contenders) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::size_t index = std::stoul(run.run_name.function_name);
      seconds.at(index).push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
      iterations.at(index) = run.iterations;
    }
  }

  Rounds seconds;
  std::vector<benchmark::IterationCount> iterations;
};

void time_on_host(benchmark::State& state, const std::function<void()>& run) {
  run();  // Leaves the caches as this contender leaves them.
  for ([[maybe_unused]] auto iteration : state) run();
}

#if VECACT_HAVE_CUDA
// Events around a batch, with a call already in flight, so that the GPU never waits for the host
// unless a launch really takes longer than its kernel.
void time_on_device(benchmark::State& state, const std::function<void()>& run) {
  constexpr int kBatch = 16;
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) CHECK_CUDA(cudaEventCreate(&event));
  while (state.KeepRunningBatch(kBatch)) {
    run();
    CHECK_CUDA(cudaEventRecord(events[0]));
    for (int i = 0; i < kBatch; ++i) run();
    CHECK_CUDA(cudaEventRecord(events[1]));
    CHECK_CUDA(cudaEventSynchronize(events[1]));
    float milliseconds = 0;
    CHECK_CUDA(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    state.SetIterationTime(milliseconds / 1e3);
  }
  for (cudaEvent_t event : events) CHECK_CUDA(cudaEventDestroy(event));
}
#endif

Collector run_registered(std::size_t contenders) {
  Collector collector(contenders);
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();
  return collector;
}

}  // namespace

std::vector<double> time_interleaved(const Options& options,
                                     [[maybe_unused]] vecact_backend backend,
                                     const std::vector<Contender>& contenders) {
  const auto add = [&](std::size_t i) {
    const std::string name = std::to_string(i);
#if VECACT_HAVE_CUDA
    if (backend == VECACT_BACKEND_CUDA) {
      return benchmark::RegisterBenchmark(name.c_str(), time_on_device, contenders[i].run)
          ->UseManualTime();
    }
#endif
    return benchmark::RegisterBenchmark(name.c_str(), time_on_host, contenders[i].run)
        ->UseRealTime();
  };
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);

  for (const std::size_t i : order) add(i)->MinTime(options.seconds);
  const Collector trial = run_registered(order.size());

  std::mt19937 shuffler(1);
  for (int round = 0; round < options.rounds; ++round) {
    std::shuffle(order.begin(), order.end(), shuffler);
    for (const std::size_t i : order) add(i)->Iterations(trial.iterations[i]);
  }
  return typical_seconds(run_registered(order.size()).seconds);
}

}  // namespace vecact::bench
