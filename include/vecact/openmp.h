// An executor that runs vecact's tasks on OpenMP's threads. Compile and link with -fopenmp.
//
//   vecact::Context context;
//   context.executor = vecact::openmp_executor();
#ifndef VECACT_OPENMP_H_
#define VECACT_OPENMP_H_

#ifndef _OPENMP
#error "<vecact/openmp.h> needs OpenMP: compile with -fopenmp, or link OpenMP::OpenMP_CXX"
#endif

#include <omp.h>
#include <pthread.h>
#include <vecact/types.h>

#include <algorithm>
#include <cstdint>

namespace vecact {
namespace detail {

/// GNU OpenMP's pool hangs in the child of a fork, whose threads are gone. Releasing the pool first
/// lets both processes start a new one. LLVM's runtime, which this macro marks, looks after itself.
inline void release_openmp_pool_before_fork() {
#ifndef KMP_VERSION_MAJOR
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
}

/// `pool` is the number of threads. The team always has that size, since GNU OpenMP ends the
/// threads that a smaller one leaves out.
inline void openmp_parallel_for(void* pool, std::int64_t tasks,
                                void (*task)(void* work, std::int64_t index), void* work) {
  const auto threads = static_cast<int>(reinterpret_cast<std::intptr_t>(pool));
#pragma omp parallel for num_threads(threads) schedule(static)
  for (std::int64_t index = 0; index < tasks; ++index) task(work, index);
}

}  // namespace detail

/// With no number, or 0, this takes OpenMP's default, up to the cores that the process may use.
/// Inside a parallel region of the engine's, a call stays on its thread unless nesting is on.
///
/// With GNU OpenMP, every later fork first ends the forking thread's pool, so that both processes
/// can go on using OpenMP. The workers' threadprivate data goes with it.
inline Executor openmp_executor(int threads = 0) {
  detail::release_openmp_pool_before_fork();
  if (threads == 0) threads = std::min(omp_get_max_threads(), omp_get_num_procs());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed.
  return {detail::openmp_parallel_for, reinterpret_cast<void*>(std::intptr_t{threads}), threads};
}

}  // namespace vecact

#endif  // VECACT_OPENMP_H_
