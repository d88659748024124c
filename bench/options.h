// The command line, checked and parsed.
#ifndef VECACT_BENCH_OPTIONS_H_
#define VECACT_BENCH_OPTIONS_H_

#include <vecact/c_api.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/elements.h"

namespace vecact::bench {

struct Shape {
  std::int64_t batch;
  std::int64_t channels;
  std::int64_t time;
  bool channels_last;

  [[nodiscard]] std::int64_t size() const { return batch * channels * time; }
  [[nodiscard]] std::int64_t cols() const { return channels_last ? channels : time; }
  [[nodiscard]] std::int64_t rows() const { return size() / cols(); }
  /// As the --shape flag spells it.
  [[nodiscard]] std::string name() const;
};

struct Options {
  std::vector<std::string> ops;
  std::vector<test::Type> types;
  std::vector<vecact_backend> backends;
  std::vector<Shape> shapes;
  double deviation;
  std::int64_t offset;
  std::int64_t input_offset;
  std::int64_t row_gap;
  /// Without one, gate and up are two arrays.
  std::optional<vecact_packing> packing;
  int threads;
  double seconds;
  int rounds;
  bool peers;
  bool brief;
  bool json;
};

/// Throws std::invalid_argument with a message for the user.
Options parse_options(int argc, char** argv);

}  // namespace vecact::bench

#endif  // VECACT_BENCH_OPTIONS_H_
