/* The host keeps 1024 tasks in flight, submitting each again from its answer.
 */
#pragma once

#include "contestants/pools.hpp"

template <class Pool>
[[noreturn]] void keep_in_flight(Pool& pool) {
  constexpr size_t kInFlight = 1024;
  static struct alignas(kCacheLine) {
    Pool* pool;
    int64_t end;
    size_t submitted = kInFlight;
    size_t answered = 0;
    bool draining = false;
  } host = {&pool, now() + kSampleTime};

  struct Job : NoOp<Pool> {
    void done() {
      if (host.answered++ % kInFlight == 0)
        host.draining = now() > host.end;
      if (!host.draining) {
        host.submitted++;
        host.pool->submit(this);
      } else if (host.answered == host.submitted) {
        uv_stop(uv_default_loop());
      }
    }
  };

  std::vector<Job> jobs(kInFlight);
  Stopwatch watch;
  for (Job& job : jobs)
    pool.submit(&job);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  Sample sample = watch.mean(host.answered);
  require(host.answered == host.submitted && host.answered == tally::total(),
          "a task or an answer is missing");
  finish(sample);
}
