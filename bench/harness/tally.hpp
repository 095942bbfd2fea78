/* Counts the tasks that ran. Each thread has a counter on a cache line of its
 * own, so counting is a plain add and costs the same at any thread count. */
#pragma once

#include <array>
#include <atomic>

#include "harness/measure.hpp"

namespace tally {

struct alignas(2 * kCacheLine) Counter {
  std::atomic<size_t> count;
};

inline std::array<Counter, 16> counters;
inline std::atomic<size_t> counters_taken;
inline constinit thread_local Counter* mine = nullptr;

/* Releases to total(): once counted, a task may be used again. */
inline void add() {
  if (mine == nullptr) [[unlikely]]
    mine = &counters.at(counters_taken++);
  mine->count.store(mine->count.load(std::memory_order_relaxed) + 1,
                    std::memory_order_release);
}

inline size_t total() {
  size_t sum = 0;
  for (const Counter& counter : counters)
    sum += counter.count.load(std::memory_order_acquire);
  return sum;
}

/* Sleeps, to leave the CPUs and the counters' lines to the workers. After a
 * lost task it never returns, and the sample's alarm fails it. */
inline void await(size_t count) {
  while (total() < count)
    sleep_for(20 * kUs);
  require(total() == count, "a task ran twice");
}

} // namespace tally
