/* Clocks, checks and the end of a sample. Times are in nanoseconds. */
#pragma once

#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "harness/workload.hpp"

inline constexpr int64_t kUs = 1000;
inline constexpr int64_t kMs = 1000 * kUs;
inline constexpr size_t kCacheLine = 64;

/* About how long a sample runs when its length is not part of the workload. */
inline constexpr int64_t kSampleTime = 60 * kMs;

[[noreturn]] inline void fail(const char* why) {
  fprintf(stderr, "sample failed: %s\n", why);
  _exit(EXIT_FAILURE);
}

inline void require(bool holds, const char* otherwise) {
  if (!holds) [[unlikely]]
    fail(otherwise);
}

inline void check(int status) {
  if (status != 0) [[unlikely]]
    fail(uv_strerror(status));
}

/* Leaves without unwinding, so no pool has to be stopped and no task is freed
 * under a thread that is still returning from it. */
[[noreturn]] inline void finish(const Sample& sample) {
  printf("figure %g cpu %g p99 %g least %g\n", sample.figure, sample.cpu,
         sample.p99, sample.least);
  fflush(stdout);
  _exit(EXIT_SUCCESS);
}

inline int64_t now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * kMs + time.tv_nsec;
}

inline void sleep_for(int64_t time) {
  usleep(static_cast<useconds_t>(time / kUs));
}

inline void compute_for(int64_t time) {
  for (int64_t end = now() + time; now() < end;) {
  }
}

inline double per(int64_t total, size_t count) {
  return static_cast<double>(total) / static_cast<double>(count);
}

class Stopwatch {
 public:
  int64_t elapsed() const { return now() - wall_; }
  int64_t cpu() const { return now(CLOCK_PROCESS_CPUTIME_ID) - cpu_; }

  /* Without this thread, for workloads in which it spins. */
  int64_t others_cpu() const {
    return cpu() - (now(CLOCK_THREAD_CPUTIME_ID) - own_cpu_);
  }

  Sample mean(size_t count) const {
    return {per(elapsed(), count), per(cpu(), count)};
  }

 private:
  int64_t cpu_ = now(CLOCK_PROCESS_CPUTIME_ID);
  int64_t own_cpu_ = now(CLOCK_THREAD_CPUTIME_ID);
  int64_t wall_ = now();
};

inline Sample percentiles(std::vector<int64_t> times, int64_t cpu) {
  require(!times.empty(), "nothing was timed");
  std::sort(times.begin(), times.end());
  auto at = [&](size_t percent) {
    return static_cast<double>(times[(times.size() - 1) * percent / 100]);
  };
  return {at(50), per(cpu, times.size()), at(99), at(0)};
}
