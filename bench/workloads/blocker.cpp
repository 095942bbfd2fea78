/* Whether tasks find the free thread while the other one is stuck. */
#include "contestants/pools.hpp"
#include "workloads/table.hpp"

template <class Pool>
static void time_behind_blocker(Pool& pool) {
  constexpr size_t kRounds = 31;
  constexpr size_t kBurst = 8;
  struct Blocker : Pool::Task {
    std::atomic<bool> started;
    std::atomic<bool> ended;

    void run() {
      started = true;
      sleep_for(2 * kMs);
      ended = true;
    }
  };

  std::vector<Blocker> blockers(kRounds);
  std::vector<NoOp<Pool>> jobs(kRounds * kBurst);
  std::vector<int64_t> times;
  size_t posted = 0;
  Stopwatch watch;
  for (Blocker& blocker : blockers) {
    pool.post(&blocker);
    while (!blocker.started)
      std::this_thread::yield();
    int64_t begin = now();
    for (size_t i = 0; i < kBurst; i++)
      pool.post(&jobs[posted++]);
    while (tally::total() < posted)
      std::this_thread::yield();
    times.push_back(now() - begin);
    while (!blocker.ended)
      sleep_for(100 * kUs);
  }
  tally::await(jobs.size());
  finish(percentiles(times, watch.others_cpu()));
}

Cases workloads::blocker() {
  return {{"m2",
           everyone(2, [](auto& pool) { time_behind_blocker(pool); }),
           {{.unit = "ns p50",
             .must = {at_most(2, "uv_queue_work")},
             .goal = {at_most(1, "uv_queue_work")}}}}};
}
