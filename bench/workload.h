// One op on one shape: its arrays, everyone who can compute it, and how far off each of them is.
#ifndef VECACT_BENCH_WORKLOAD_H_
#define VECACT_BENCH_WORKLOAD_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "options.h"
#include "support/buffer.h"

namespace vecact::bench {

enum class Role { vecact, copy, peer };

struct Contender {
  std::string name;
  Role role;
  /// The tier whose bound it is held to; a peer is held to the precise one.
  test::Variant variant;
  std::function<void()> run;
};

struct Error {
  double ulps;
  double share_of_bound;
};

class Workload {
 public:
  Workload(const Options& options, vecact_backend backend, const test::Op& op,
           const test::Type& type, const Shape& shape);

  /// vecact's tiers, precise first; a copy of as many bytes; then the peers.
  [[nodiscard]] std::vector<Contender> contenders(bool with_peers) const;

  /// Runs a contender, and compares up to 65,536 results, spread over the array, with the
  /// reference.
  Error measure_error(const Contender& contender);

 private:
  struct Sample {
    double x;
    long double truth;
    std::size_t channel;
  };

  [[nodiscard]] bool is_snake() const { return op_.name == "snake"; }
  [[nodiscard]] test::Specification specification(std::size_t channel) const;
  [[nodiscard]] Contender own_kernel(const test::Variant& variant) const;
  [[nodiscard]] Contender copy(const test::Variant& variant) const;
  void add_peers(std::vector<Contender>& contenders) const;

  vecact_backend backend_;
  const test::Op& op_;
  test::Type type_;
  Shape shape_;
  std::int64_t offset_;
  std::vector<double> a_values_;
  std::vector<double> g_values_;
  test::Buffer a_;
  test::Buffer g_;
  test::Buffer x_;
  test::Buffer y_;
  std::vector<std::int64_t> stretch_starts_;
  std::size_t stretch_length_ = 0;
  std::vector<Sample> samples_;
};

}  // namespace vecact::bench

#endif  // VECACT_BENCH_WORKLOAD_H_
