/* A server beside a compaction that computes, with a consumer for each CPU.
 * Requests come at a fixed rate, and each counts from when it was due. */
#include <sys/timerfd.h>

#include "contestants/pools.hpp"
#include "workloads/table.hpp"

namespace {

constexpr int64_t kInterval = 500 * kUs;
constexpr int64_t kRequestTime = 200 * kUs;
constexpr int64_t kCycleTime = 2 * kMs;
constexpr size_t kServed = 2000;

enum class Manners { kNone, kPaced, kNice, kNoCompaction };

/* Unlike compute_for(), it takes longer if the thread has to wait for a CPU. */
void use_cpu_for(int64_t time) {
  for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + time;
       now(CLOCK_THREAD_CPUTIME_ID) < end;) {
  }
}

void start_compaction(Manners manners) {
  uvs_options_t options = {};
  options.nice = manners == Manners::kNice ? 19 : 0;
  int cpus = static_cast<int>(uv_available_parallelism());
  Uvsched pool(cpus, options);

  uvs_service_options_t compaction = {};
  compaction.executor = pool.executor;
  compaction.consumers = cpus;
  if (manners == Manners::kPaced)
    compaction.pace.host = uvs_host(pool.sched);
  compaction.cycle = [](uvs_cycle_t*, void*) {
    use_cpu_for(kCycleTime);
    tally::add();
    return 0;
  };

  uvs_service_t* service;
  check(uvs_service_create(&service, &compaction));
  check(uvs_service_start(service));
}

/* The figure is the time for each cycle of the compaction. */
void serve_beside(Manners manners) {
  static std::vector<int64_t> latencies;
  static int64_t due;
  static int arrivals = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  auto on_requests = [](uv_poll_t* handle, int, int) {
    uint64_t count;
    require(read(arrivals, &count, sizeof(count)) > 0, "no request came");
    for (; count > 0; count--, due += kInterval) {
      use_cpu_for(kRequestTime);
      latencies.push_back(now() - due);
    }
    if (latencies.size() >= kServed)
      uv_stop(handle->loop);
  };

  if (manners != Manners::kNoCompaction)
    start_compaction(manners);

  Stopwatch watch;
  itimerspec rate = {{0, kInterval}, {0, kInterval}};
  uv_poll_t poll;
  due = now() + kInterval;
  check(timerfd_settime(arrivals, 0, &rate, nullptr));
  check(uv_poll_init(uv_default_loop(), &poll, arrivals));
  check(uv_poll_start(&poll, UV_READABLE, on_requests));
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);

  Sample sample = percentiles(latencies, 0);
  sample.figure = tally::total() > 0 ? per(watch.elapsed(), tally::total()) : 0;
  finish(sample);
}

} // namespace

Cases workloads::pacing() {
  auto with = [](const char* name, Manners manners) {
    return Entry{name, [=] { serve_beside(manners); }};
  };
  return {{"compaction",
           {with("nice", Manners::kNice), with("unpaced", Manners::kNone),
            with("paced", Manners::kPaced),
            with("no_compaction", Manners::kNoCompaction)},
           {{.unit = "ns p99",
             .field = &Sample::p99,
             .must = {faster(2, "unpaced")}},
            {.unit = "ns per cycle"}}}};
}
