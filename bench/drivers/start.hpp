/* The time from a post to the first line of its task, while the caller spins.
 */
#pragma once

#include "contestants/pools.hpp"

alignas(2 * kCacheLine) inline std::atomic<int64_t> started_at;

inline void note_start() {
  started_at.store(now(), std::memory_order_relaxed); /* carries nothing else */
}

/* `post(i)` makes another thread call note_start(). */
template <class Post>
[[noreturn]] void time_starts(size_t most, int64_t idle, Post post) {
  std::vector<int64_t> times(most);
  size_t count = 0;
  Stopwatch watch;
  for (int64_t last = 0; count < most && watch.elapsed() < 2 * kSampleTime;) {
    if (idle > 0)
      sleep_for(idle);
    int64_t previous = last;
    int64_t posted_at = now();
    post(count);
    while (last == previous)
      last = started_at.load(std::memory_order_relaxed);
    times[count++] = last - posted_at;
  }
  /* The kernel books a running thread's CPU time late: let them all sleep. */
  sleep_for(kMs);
  times.resize(count);
  finish(percentiles(times, watch.others_cpu()));
}

template <class Pool>
[[noreturn]] void time_task_starts(Pool& pool, size_t most, int64_t idle) {
  struct alignas(kCacheLine) Job : Pool::Task {
    void run() { note_start(); }
  };
  std::vector<Job> jobs(most);
  time_starts(most, idle, [&](size_t i) { pool.post(&jobs[i]); });
}

inline constexpr auto start_hot = [](auto& pool) {
  time_task_starts(pool, 5000, 0);
};

inline constexpr auto start_cold = [](auto& pool) {
  time_task_starts(pool, 100, kMs);
};
