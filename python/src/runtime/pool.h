// A thread pool, for callers that bring none.
#pragma once

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>

namespace vecact::python {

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
  /// A caller that finds the pool busy, as its own tasks do, does its own work.
  void run(Job& job, std::int64_t helpers) {
    if (is_busy_.exchange(true)) return job.take_tasks();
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
    is_busy_ = false;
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

  std::atomic<bool> is_busy_ = false;  // For a whole job.
  std::int64_t helpers_ = 0;
  std::mutex mutex_;  // Held to change the rest.
  std::condition_variable has_vacancy_;
  std::condition_variable is_idle_;
  Job* job_ = nullptr;
  std::atomic<std::int64_t> vacancies_ = 0;
  std::atomic<std::int64_t> working_ = 0;
};

}  // namespace vecact::python
