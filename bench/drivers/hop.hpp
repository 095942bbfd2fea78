/* One task runs again and again until the main thread ends it. */
#pragma once

#include "contestants/pools.hpp"

/* Each hop is made by the one before, so a lost hop hangs the sample. */
class Chain {
 public:
  /* From the task: count a hop, and say whether to make another. */
  bool hop() {
    hops_++;
    if (!ending_.load(std::memory_order_relaxed))
      return true;
    ended_.count_down();
    return false;
  }

  [[noreturn]] void time() {
    sleep_for(kSampleTime);
    ending_ = true;
    ended_.wait();
    finish(watch_.mean(hops_));
  }

 private:
  size_t hops_ = 0;
  std::atomic<bool> ending_ = false;
  std::latch ended_{1};
  Stopwatch watch_;
};

inline constexpr auto hop_by_post = []<class Pool>(Pool& pool) {
  struct alignas(kCacheLine) Job : Pool::Task {
    Pool* owner;
    Chain chain;

    void run() {
      if (!chain.hop())
        return;
      if constexpr (requires(Pool & with) { with.defer(this); })
        owner->defer(this);
      else
        owner->post(this);
    }
  };
  Job job{{}, &pool, {}};
  pool.post(&job);
  job.chain.time();
};

inline void hop_by_yield(Uvsched& pool) {
  Chain chain;
  alignas(kCacheLine) uvs_task_t task;
  auto work = [](uvs_task_t* self) {
    return static_cast<Chain*>(self->data)->hop() ? UVS_YIELD : 0;
  };
  uvs_task_init(&task, &chain);
  check(uvs_submit(pool.executor, &task, work, [](uvs_task_t*, int) {}));
  chain.time();
}
