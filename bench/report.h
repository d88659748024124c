// Results as a table or as JSON, on standard output.
#ifndef VECACT_BENCH_REPORT_H_
#define VECACT_BENCH_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "options.h"
#include "workload.h"

namespace vecact::bench {

struct Result {
  [[nodiscard]] double nanoseconds_per_element() const {
    return seconds * 1e9 / static_cast<double>(elements);
  }

  std::string contender;
  Role role;
  std::int64_t elements;
  double seconds;
  std::optional<Error> error;  // A copy has none.
};

/// One backend's part of the output. In JSON that is one object.
class Report {
 public:
  Report(const Options& options, vecact_backend backend);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  /// The first result is the one that the others are compared with. Peers go last.
  void add(const std::string& op, const test::Type& type, const Shape& shape,
           std::vector<Result> results);

  static void skip(const Options& options, vecact_backend backend, const char* reason);

 private:
  const Options& options_;
  const char* separator_ = "";
};

}  // namespace vecact::bench

#endif  // VECACT_BENCH_REPORT_H_
