/* The machine's own costs, which other workloads use as yardsticks. */
#pragma once

#include <atomic>
#include <thread>

#include "harness/measure.hpp"

template <class Step>
[[noreturn]] void time_steps(Step step) {
  constexpr size_t kSteps = 200'000;
  Stopwatch watch;
  for (size_t i = 0; i < kSteps; i++)
    step();
  finish(watch.mean(kSteps));
}

inline void time_clock_read() {
  time_steps(uv_hrtime);
}

/* Relaxed throughout: only the flag's own line is to move. */
inline void time_cache_line() {
  alignas(2 * kCacheLine) static std::atomic<bool> away;
  auto pass = [](bool to) {
    while (away.load(std::memory_order_relaxed) == to) {
    }
    away.store(to, std::memory_order_relaxed);
  };
  std::thread([=] {
    for (;;)
      pass(false);
  }).detach();
  /* Time for the kernel to put the two on different CPUs. */
  compute_for(20 * kMs);
  time_steps([=] { pass(true); });
}
