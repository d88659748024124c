// One time for each contender, from rounds that ran at different speeds.
#ifndef VECACT_BENCH_ROUNDS_H_
#define VECACT_BENCH_ROUNDS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace vecact::bench {

/// For each contender, its seconds in each round.
using Rounds = std::vector<std::vector<double>>;

/// Of an even number of values, the geometric mean of the middle two.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return std::sqrt(values.at((values.size() - 1) / 2) * values.at(values.size() / 2));
}

/// Each contender's median, once every round is scaled to the usual pace: Tukey's median polish.
///
/// A shared core switches between a fast and a slow state. If each lasts about half the time, plain
/// medians fall into either by chance.
inline std::vector<double> typical_seconds(Rounds seconds) {
  constexpr int kPasses = 4;
  std::vector<double> typical(seconds.size());
  for (int pass = 0;; ++pass) {
    std::transform(seconds.begin(), seconds.end(), typical.begin(), median);
    if (pass == kPasses) return typical;
    for (std::size_t round = 0; round < seconds.front().size(); ++round) {
      std::vector<double> slowdowns(seconds.size());
      for (std::size_t i = 0; i < seconds.size(); ++i)
        slowdowns[i] = seconds[i][round] / typical[i];
      const double slowdown = median(slowdowns);
      for (std::vector<double>& each : seconds) each[round] /= slowdown;
    }
  }
}

}  // namespace vecact::bench

#endif  // VECACT_BENCH_ROUNDS_H_
