#include "threads.h"

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "libtorch.h"

namespace vecact::python {
namespace {

using Task = void (*)(void* work, std::int64_t index);

struct Job {
  void take_tasks() {
    for (std::int64_t index = next++; index < tasks; index = next++) task(work, index);
  }

  Task task;
  void* work;
  std::int64_t tasks;
  std::atomic<std::int64_t> next = 0;
  std::fenv_t mode = {};  // The caller's flush-to-zero, which each helper takes on.
};

/// Waking a sleeping thread takes longer than the smallest task.
template <class Condition>
void spin_briefly_until(const Condition& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// Its helpers start on demand and last as long as the process.
class Pool {
 public:
  /// A caller that finds the pool busy does its own work.
  void run(Job& job, std::int64_t helpers) {
    const std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn) return job.take_tasks();
    grow_to(helpers);
    std::fegetenv(&job.mode);
    std::unique_lock lock(mutex_);
    job_ = &job;
    vacancies_ = helpers;
    lock.unlock();
    for (std::int64_t i = 0; i < helpers; ++i) has_vacancy_.notify_one();

    job.take_tasks();
    const auto is_done = [&] { return working_ == 0; };
    spin_briefly_until(is_done);
    lock.lock();
    vacancies_ = 0;
    is_idle_.wait(lock, is_done);
  }

 private:
  void grow_to(std::int64_t helpers) {
    try {
      for (; helpers_ < helpers; ++helpers_) std::thread([this] { help(); }).detach();
    } catch (const std::system_error&) {
      // The system allows no more, and those that there are will take all the tasks.
    }
  }

  [[noreturn]] void help() {
    const auto is_wanted = [&] { return vacancies_ > 0; };
    for (;;) {
      spin_briefly_until(is_wanted);
      std::unique_lock lock(mutex_);
      has_vacancy_.wait(lock, is_wanted);
      --vacancies_;
      ++working_;
      Job& job = *job_;
      lock.unlock();
      std::fesetenv(&job.mode);
      job.take_tasks();
      lock.lock();
      if (--working_ == 0) is_idle_.notify_one();
    }
  }

  std::mutex turn_;  // Held for a whole job.
  std::int64_t helpers_ = 0;
  std::mutex mutex_;  // Held to change the rest.
  std::condition_variable has_vacancy_;
  std::condition_variable is_idle_;
  Job* job_ = nullptr;
  std::atomic<std::int64_t> vacancies_ = 0;
  std::atomic<std::int64_t> working_ = 0;
};

// A forked child has none of its parent's threads, so it abandons both pools.
Pool* own_pool = nullptr;
bool is_forked = false;

std::int64_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::thread::hardware_concurrency();
}

void on_own_threads(void* /*pool*/, std::int64_t tasks, Task task, void* work) {
  Job job = {task, work, tasks};
  own_pool->run(job, std::min(tasks, usable_cores()) - 1);
}

/// From PyTorch's stable C interface; null before 2.10.
struct PyTorchPool {
  using Range = void (*)(std::int64_t begin, std::int64_t end, void* context);
  using ParallelFor = std::int32_t(std::int64_t begin, std::int64_t end, std::int64_t grain,
                                   Range range, void* context);
  using CountThreads = std::int32_t(std::uint32_t* threads);
  ParallelFor* parallel_for = find_in_libtorch<ParallelFor>("torch_parallel_for");
  CountThreads* count_threads = find_in_libtorch<CountThreads>("torch_get_num_threads");
};

void on_pytorch_threads(void* pool, std::int64_t tasks, Task task, void* work) {
  Job job = {task, work, tasks};
  const auto range = [](std::int64_t begin, std::int64_t end, void* context) {
    const Job& shared = *static_cast<const Job*>(context);
    for (std::int64_t index = begin; index < end; ++index) shared.task(shared.work, index);
  };
  if (static_cast<PyTorchPool*>(pool)->parallel_for(0, tasks, 1, range, &job) != 0)
    job.take_tasks();  // It fails only before it starts.
}

}  // namespace

void watch_for_forks() {
  own_pool = new Pool;
  pthread_atfork(nullptr, nullptr, [] {
    own_pool = new Pool;
    is_forked = true;
  });
}

vecact_executor own_threads(std::int64_t threads) { return {on_own_threads, nullptr, threads}; }

vecact_executor pytorch_threads() {
  static PyTorchPool pool;
  std::uint32_t threads = 1;
  if (is_forked || pool.parallel_for == nullptr || pool.count_threads == nullptr ||
      pool.count_threads(&threads) != 0) {
    const nanobind::object count = nanobind::module_::import_("torch").attr("get_num_threads")();
    return own_threads(nanobind::cast<std::int64_t>(count));
  }
  return {on_pytorch_threads, &pool, threads};
}

}  // namespace vecact::python
