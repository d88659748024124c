// One op on one shape: its arrays, everyone who can compute it, and how far off each of them is.
#ifndef VECACT_BENCH_WORKLOAD_H_
#define VECACT_BENCH_WORKLOAD_H_

#include <glog/logging.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "options.h"
#include "support/buffer.h"
#include "support/ops.h"

namespace vecact::bench {

/// A yardstick, such as a copy, computes something else and has no error.
enum class Role { vecact, yardstick, peer };

using Run = std::function<void()>;

/// Unlike a function around a function, this adds no call that a peer is spared.
template <class Call>
Run checked(Call call) {
  return [call] { CHECK_EQ(call(), VECACT_OK); };
}

struct Contender {
  std::string name;
  Role role;
  /// The tier whose bound it is held to; a peer is held to the precise one.
  test::Variant variant;
  Run run;
};

struct Error {
  double ulps;
  double share_of_bound;
};

/// Rows of normal(0, deviation), which the host can tell without reading them.
class InputArray {
 public:
  InputArray(const Options& options, vecact_backend backend, const test::Type& type,
             std::int64_t rows, std::int64_t cols, std::uint64_t seed, bool is_positive = false);

  [[nodiscard]] void* data() const { return buffer_.at(offset_); }
  [[nodiscard]] std::int64_t stride() const { return stride_; }
  [[nodiscard]] double value(std::int64_t row, std::int64_t col) const {
    return pattern_[static_cast<std::size_t>(offset_ + row * stride_ + col) % pattern_.size()];
  }

 private:
  std::int64_t offset_;
  std::int64_t stride_;
  std::vector<double> pattern_;
  test::Buffer buffer_;
};

/// Log-normal around 1, as trained alphas are. `power` is 1 for a and -1 for g.
class SnakeParameter {
 public:
  SnakeParameter(vecact_backend backend, const test::Type& type, std::int64_t count, double power);

  [[nodiscard]] const void* data() const { return buffer_.at(); }
  double operator[](std::int64_t i) const { return values_[static_cast<std::size_t>(i)]; }

 private:
  std::vector<double> values_;
  test::Buffer buffer_;
};

class Workload {
 public:
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// vecact's tiers, precise first; a copy that moves as many bytes; other yardsticks; then the
  /// peers.
  [[nodiscard]] std::vector<Contender> contenders();

  /// Runs a contender, and compares results from all over the array with the reference.
  Error measure_error(const Contender& contender);

 protected:
  /// Neighbouring results, from this index of the output on.
  struct Stretch {
    std::int64_t first;
    std::vector<test::Expectation> expected;
  };

  /// The output has `rows` rows of `cols`.
  Workload(const Options& given_options, vecact_backend given_backend, const test::Type& x_type,
           const test::Type& output_type, std::int64_t rows, std::int64_t cols);

  /// A call of vecact's kernel, with as little else in it as can be.
  [[nodiscard]] virtual Run bind(const vecact_context* context) const = 0;
  [[nodiscard]] virtual std::vector<Stretch> expect(const test::Variant& variant) const = 0;
  [[nodiscard]] virtual std::int64_t bytes_moved() const = 0;
  [[nodiscard]] virtual bool has_fast_tier() const { return true; }
  virtual void add_yardsticks(std::vector<Contender>& /*contenders*/) const {}
  virtual void add_peers(std::vector<Contender>& /*contenders*/) const {}

  [[nodiscard]] void* y() const { return y_.at(options.offset); }

  const Options& options;
  const vecact_backend backend;
  const test::Type type;
  const test::Type y_type;
  const std::int64_t y_stride;

 private:
  [[nodiscard]] Contender own_kernel(const test::Variant& variant);
  [[nodiscard]] Contender copy(const test::Variant& variant) const;

  test::Buffer y_;
  std::deque<test::ContextWithScratch> contexts_;
};

std::unique_ptr<Workload> make_map_workload(const Options& options, vecact_backend backend,
                                            const test::Op& op, const test::Type& type,
                                            const Shape& shape);

/// Null for an op that is none of its own.
std::unique_ptr<Workload> make_channel_workload(const Options& options, vecact_backend backend,
                                                const std::string& name, const test::Type& type,
                                                const Shape& shape);

std::unique_ptr<Workload> make_reduction_workload(const Options& options, vecact_backend backend,
                                                  const std::string& name, const test::Type& type,
                                                  const Shape& shape);

}  // namespace vecact::bench

#endif  // VECACT_BENCH_WORKLOAD_H_
