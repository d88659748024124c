#include "timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::bench {
namespace {

/// Keeps every measurement and prints nothing. A benchmark's name is its contender's index.
class Collector : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::size_t contenders) : seconds_(contenders) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      seconds_.at(std::stoul(run.run_name.function_name))
          .push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }

  std::vector<double> medians() {
    std::vector<double> result;
    for (std::vector<double>& seconds : seconds_) {
      std::sort(seconds.begin(), seconds.end());
      result.push_back(seconds.at(seconds.size() / 2));
    }
    return result;
  }

 private:
  std::vector<std::vector<double>> seconds_;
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

// Google Benchmark has no function for this, only a flag.
void enable_interleaving() {
  static std::string program = "vecact_bench";
  static std::string flag = "--benchmark_enable_random_interleaving=true";
  std::array<char*, 2> arguments = {program.data(), flag.data()};
  int count = arguments.size();
  benchmark::Initialize(&count, arguments.data());
}

}  // namespace

std::vector<double> time_interleaved(const Options& options, vecact_backend backend,
                                     const std::vector<Contender>& contenders) {
  enable_interleaving();
  auto* time = time_on_host;
#if VECACT_HAVE_CUDA
  if (backend == VECACT_BACKEND_CUDA) time = time_on_device;
#endif
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    auto* entry = benchmark::RegisterBenchmark(std::to_string(i).c_str(), time, contenders[i].run);
    entry->MinTime(options.seconds)->Repetitions(options.rounds);
    backend == VECACT_BACKEND_CUDA ? entry->UseManualTime() : entry->UseRealTime();
  }
  Collector collector(contenders.size());
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  return collector.medians();
}

}  // namespace vecact::bench
