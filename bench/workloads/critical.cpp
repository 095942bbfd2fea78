/* How soon a critical task starts while low ones keep every thread busy. */
#include "drivers/start.hpp"
#include "workloads/table.hpp"

namespace {

std::atomic<bool> draining;

struct Low : NoOp<Uvsched> {
  void run() {
    if (!draining)
      compute_for(10 * kUs);
    tally::add();
  }
};

struct Critical : uvs_task_t {
  std::atomic<int64_t> started_at;

  void run() { started_at = now(); }
};

void time_critical_starts(Uvsched& pool) {
  constexpr size_t kProbes = 100;
  constexpr size_t kWaiting = 65'000; /* the default bound, less some room */
  std::vector<Low> lows(3 * kWaiting);
  std::vector<Critical> probes(kProbes);
  std::vector<int64_t> times;
  size_t posted = 0;

  Stopwatch watch;
  for (Critical& probe : probes) {
    for (size_t full = tally::total() + kWaiting; posted < full; posted++) {
      Low& low = lows.at(posted);
      low.priority = UVS_PRIORITY_LOW;
      pool.post(&low);
    }
    probe.priority = UVS_PRIORITY_CRITICAL;
    int64_t posted_at = now();
    pool.post(&probe);
    do /* Spinning here would take a CPU from the workers. */
      sleep_for(kMs);
    while (probe.started_at == 0);
    times.push_back(probe.started_at - posted_at);
  }
  Sample sample = percentiles(times, watch.others_cpu());
  draining = true;
  tally::await(posted);
  finish(sample);
}

Case behind_lows(int threads) {
  return {with_threads(threads),
          {enter<Uvsched>(threads, time_critical_starts),
           uvsched_as("cold_start", threads, start_cold)},
          {{.unit = "ns p50", .must = {at_most(3, "cold_start")}}}};
}

} // namespace

Cases workloads::critical() {
  return {behind_lows(1), behind_lows(2)};
}
