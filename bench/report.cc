#include "report.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "support/processor.h"

namespace vecact::bench {
namespace {

void print_json_field(const char* name, double value) {
  // JSON has no infinity, which is the error of a wrong NaN.
  std::printf(", \"%s\": %.6g", name, std::min(value, 1e300));
}

}  // namespace

Report::Report(const Options& options, vecact_backend backend) : options_(options) {
  const char* name = vecact_backend_name(backend);
  const std::string processor = test::processor_name(backend);
  if (options.json) {
    std::printf(R"({"backend": "%s", "processor": "%s", "results": [)", name, processor.c_str());
    return;
  }
  std::printf("vecact %s, backend %s, on %s\n", vecact_version(), name, processor.c_str());
  std::printf(
      "Inputs are normal(0, %g). 'time' is relative to a group's first row. 'of bound' is the\n"
      "worst error over what the tier allows (for peers, the precise tier): up to 1 passes.\n\n",
      options.deviation);
  std::printf("%-22s %-5s %-13s %-25s %10s %7s %10s %9s\n", "op", "type", "shape", "contender",
              "ns/element", "time", "worst ULP", "of bound");
}

Report::~Report() { std::printf(options_.json ? "\n]}" : "\n"); }

void Report::add(const std::string& op, const test::Type& type, const Shape& shape,
                 std::vector<Result> results) {
  const auto peers =
      std::stable_partition(results.begin(), results.end(),
                            [](const Result& result) { return result.role != Role::peer; });
  std::sort(peers, results.end(),
            [](const Result& a, const Result& b) { return a.seconds < b.seconds; });
  if (options_.brief && peers != results.end()) results.erase(peers + 1, results.end());

  for (const Result& result : results) {
    const double nanoseconds = result.nanoseconds_per_element();
    if (options_.json) {
      std::printf("%s\n  ", separator_);
      std::printf(R"({"op": "%s", "type": "%s", "shape": "%s", "contender": "%s")", op.c_str(),
                  type.name, shape.name().c_str(), result.contender.c_str());
      print_json_field("ns_per_element", nanoseconds);
      if (result.error) {
        print_json_field("worst_ulp", result.error->ulps);
        print_json_field("share_of_bound", result.error->share_of_bound);
      }
      std::printf("}");
      separator_ = ",";
      continue;
    }
    const bool leads = &result == &results.front();
    std::printf("%-22s %-5s %-13s %-25s %#10.3g %6.2fx", leads ? op.c_str() : "",
                leads ? type.name : "", leads ? shape.name().c_str() : "", result.contender.c_str(),
                nanoseconds, nanoseconds / results.front().nanoseconds_per_element());
    if (result.error)
      std::printf(" %10.3g %9.3g", result.error->ulps, result.error->share_of_bound);
    std::printf("\n");
  }
  std::fflush(stdout);
}

void Report::skip(const Options& options, vecact_backend backend, const char* reason) {
  std::printf(options.json ? R"({"backend": "%s", "skipped": "%s"})" : "backend %s skipped: %s\n\n",
              vecact_backend_name(backend), reason);
}

}  // namespace vecact::bench
