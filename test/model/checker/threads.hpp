/* Switching between threads, their sleep, and the clock. */
#ifndef TEST_MODEL_THREADS_HPP
#define TEST_MODEL_THREADS_HPP

#include <algorithm>

#include "checker/relacy.hpp"

class threads_t {
 public:
  void begin() {
    *this = {};
    awake = 1;
    /* Some faults need a switch at every step, and others a long stall. */
    if (rl::ctx().is_random_sched())
      stride = 1U << (2 * rl::rand(5));
  }

  /* A point at which another thread may run. */
  void step() const {
    if (stride <= 1 || rl::rand(stride) == 0)
      rl::ctx().sched();
  }

  void spawn(void* (*body)(void*), void* arg) {
    MODEL_ASSERT(++spawned < MODEL_THREADS);
    starts[spawned] = {this, body, arg};
    awake++;
    rl::ctx().create_thread(run, &starts[spawned]);
  }

  void sleep(const void* key, uint64_t deadline) {
    sleeper_t& self = sleepers[model_thread()];

    self = {key, deadline};
    retire();
    if (self.key != nullptr)
      rl::ctx().park_current_thread(false, false, false, RL_INFO);
  }

  void wake(const void* key) {
    for (int i = 0; i < MODEL_THREADS; i++) {
      if (sleepers[i].key == key)
        rouse(i);
    }
  }

  void wake_one(const void* key) {
    int waiting[MODEL_THREADS];
    unsigned count = 0;

    for (int i = 0; i < MODEL_THREADS; i++) {
      if (sleepers[i].key == key)
        waiting[count++] = i;
    }
    if (count > 0)
      rouse(waiting[count > 1 ? rl::rand(count) : 0]);
  }

  uint64_t now() {
    return time += TICK_NS;
  }

 private:
  static constexpr uint64_t TICK_NS = 20000;
  /* Deadlines this close come together, so that their threads race. */
  static constexpr uint64_t SLACK_NS = 500000;

  struct sleeper_t {
    const void* key;
    uint64_t deadline;
  };

  struct start_t {
    threads_t* threads;
    void* (*body)(void*);
    void* arg;
  };

  static void* run(void* arg) {
    const start_t* start = static_cast<start_t*>(arg);

    start->body(start->arg);
    start->threads->retire();
    return nullptr;
  }

  void rouse(int thread) {
    sleepers[thread].key = nullptr;
    awake++;
    if (thread != model_thread())
      rl::ctx().unpark_thread(thread, false, RL_INFO);
  }

  /* The caller stops running. If it was the last, the next deadline comes. */
  void retire() {
    uint64_t next = UINT64_MAX;

    if (--awake > 0)
      return;

    for (const sleeper_t& sleeper : sleepers) {
      if (sleeper.key != nullptr)
        next = std::min(next, sleeper.deadline);
    }
    if (next == UINT64_MAX)
      return;

    time = std::max(time, next + SLACK_NS);
    for (int i = 0; i < MODEL_THREADS; i++) {
      if (sleepers[i].key != nullptr && sleepers[i].deadline <= time)
        rouse(i);
    }
  }

  sleeper_t sleepers[MODEL_THREADS];
  start_t starts[MODEL_THREADS];
  int spawned;
  int awake;
  unsigned stride;
  uint64_t time;
};

inline threads_t threads;

#endif
