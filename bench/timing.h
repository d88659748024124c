#ifndef VECACT_BENCH_TIMING_H_
#define VECACT_BENCH_TIMING_H_

#include <vector>

#include "options.h"
#include "workload.h"

namespace vecact::bench {

/// Each contender's typical seconds per call. A round measures each once, in a new order, so that a
/// change of clock speed or a noisy neighbour reaches them all alike.
std::vector<double> time_interleaved(const Options& options, vecact_backend backend,
                                     const std::vector<Contender>& contenders);

}  // namespace vecact::bench

#endif  // VECACT_BENCH_TIMING_H_
