/* From a submission to its answer, with nothing else in flight. */
#include "contestants/pools.hpp"
#include "drivers/floors.hpp"
#include "workloads/table.hpp"

template <class Pool>
static void time_round_trips(Pool& pool) {
  constexpr size_t kMost = 50'000;
  alignas(kCacheLine) static std::vector<int64_t> times(kMost);
  static struct alignas(kCacheLine) {
    Pool* pool;
    int64_t last = now();
    int64_t end = last + kSampleTime;
    size_t count = 0;
  } host = {&pool};

  struct Job : NoOp<Pool> {
    void done() {
      int64_t time = now();
      times[host.count++] = time - std::exchange(host.last, time);
      if (host.count < kMost && time < host.end)
        host.pool->submit(this);
      else
        uv_stop(uv_default_loop());
    }
  } job{};

  Stopwatch watch;
  pool.submit(&job);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  require(host.count == tally::total(), "a task or an answer is missing");
  times.resize(host.count);
  finish(percentiles(times, watch.cpu()));
}

Cases workloads::round_trip() {
  /* `cache_line` is one way, so the goal is twice its round trip. */
  Cases cases = at_m1_and_m2([](auto& pool) { time_round_trips(pool); },
                             {{.unit = "ns p50",
                               .must = {faster(30, "uv_queue_work")},
                               .goal = {at_most(4, "cache_line")}}});
  for (Case& each : cases)
    each.entries.push_back({"cache_line", time_cache_line});
  return cases;
}
