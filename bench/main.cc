// vecact_bench: speed and worst error of each op, beside a copy and beside other libraries.
#include <glog/logging.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "options.h"
#include "report.h"
#include "timing.h"
#include "workload.h"

namespace vecact::bench {
namespace {

enum Outcome { kMeasured = 0, kOutOfBound = 1, kSkipped = 2, kCrashed = 3 };

std::unique_ptr<Workload> make_workload(const Options& options, vecact_backend backend,
                                        const std::string& name, const test::Type& type,
                                        const Shape& shape) {
  if (auto workload = make_channel_workload(options, backend, name, type, shape)) return workload;
  for (const test::Op& op : test::all_ops()) {
    if (op.name == name) return make_map_workload(options, backend, op, type, shape);
  }
  return make_reduction_workload(options, backend, name, type, shape);
}

/// vecact under other conditions, as a yardstick.
struct Baseline {
  std::string label;
  Options options;
  Shape shape;
  std::unique_ptr<Workload> workload = nullptr;
};

std::vector<Baseline> baselines_for(Options options, const Shape& shape) {
  options.peers = false;
  std::vector<Baseline> all;
  if (options.beside_usual)
    all.emplace_back(Baseline{"usual", options, shape}).options.deviation = kUsualDeviation;
  if (options.beside_one_thread)
    all.emplace_back(Baseline{"1 thread", options, shape}).options.threads = 1;
  if (options.beside_shape)
    all.push_back({options.beside_shape->name(), options, *options.beside_shape});
  return all;
}

std::vector<Result> measure(const Options& options, vecact_backend backend, const std::string& op,
                            const test::Type& type, const Shape& shape) {
  const auto workload = make_workload(options, backend, op, type, shape);
  std::vector<Contender> contenders = workload->contenders();
  std::vector<Result> results;
  for (const Contender& each : contenders) {
    results.push_back({each.name, each.role, shape.size(), 0, {}});
    if (each.role != Role::yardstick) results.back().error = workload->measure_error(each);
  }

  std::vector<Baseline> baselines = baselines_for(options, shape);
  for (Baseline& baseline : baselines) {
    baseline.workload = make_workload(baseline.options, backend, op, type, baseline.shape);
    for (const Contender& each : baseline.workload->contenders()) {
      if (each.role != Role::vecact) continue;
      contenders.push_back(each);
      results.push_back(
          {each.name + ", " + baseline.label, Role::yardstick, baseline.shape.size(), 0, {}});
    }
  }

  const std::vector<double> seconds = time_interleaved(options, backend, contenders);
  for (std::size_t i = 0; i < results.size(); ++i) results[i].seconds = seconds[i];
  return results;
}

Outcome run_backend(const Options& options, vecact_backend backend) {
  const vecact_context context = test::make_context(backend, VECACT_PRECISE);
  if (const vecact_status status = vecact_resolve_backend(&context, &backend);
      status != VECACT_OK) {
    Report::skip(options, backend, vecact_status_message(status));
    return kSkipped;
  }
  Outcome outcome = kMeasured;
  Report report(options, backend);
  for (const std::string& op : options.ops) {
    for (const test::Type& type : options.types) {
      for (const Shape& shape : options.shapes) {
        const std::vector<Result> results = measure(options, backend, op, type, shape);
        for (const Result& result : results) {
          if (result.role == Role::vecact && result.error->share_of_bound > 1)
            outcome = kOutOfBound;
        }
        report.add(op, type, shape, results);
      }
    }
  }
  return outcome;
}

// oneDNN can be limited to an instruction set only once in a process.
Outcome run_backend_in_child(const Options& options, vecact_backend backend) {
  std::fflush(stdout);
  const pid_t child = fork();
  PCHECK(child >= 0);
  if (child == 0) std::exit(run_backend(options, backend));  // NOLINT(concurrency-mt-unsafe)
  int status = 0;
  PCHECK(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? static_cast<Outcome>(WEXITSTATUS(status)) : kCrashed;
}

int run(const Options& options) {
  bool measured = false;
  bool failed = false;
  const char* separator = "[";
  for (const vecact_backend backend : options.backends) {
    if (options.json) std::printf("%s\n", separator);
    separator = ",";
    const Outcome outcome = options.backends.size() == 1 ? run_backend(options, backend)
                                                         : run_backend_in_child(options, backend);
    measured |= outcome != kSkipped;
    failed |= outcome != kSkipped && outcome != kMeasured;
  }
  if (options.json) std::printf("\n]\n");
  if (failed)
    std::fprintf(stderr, "vecact_bench: a kernel broke its bound, or a run did not finish\n");
  if (!measured) std::fprintf(stderr, "vecact_bench: no chosen backend can run here\n");
  return measured && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace vecact::bench

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  // For oneDNN, which shares our OpenMP runtime or loads one of its own.
  omp_set_num_threads(1);
  setenv("OMP_NUM_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  try {
    return vecact::bench::run(vecact::bench::parse_options(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vecact_bench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
