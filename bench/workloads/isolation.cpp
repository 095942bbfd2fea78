/* A stat each millisecond, while other code floods libuv's global pool. */
#include "contestants/pools.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kStats = 150;
std::vector<int64_t> times;

/* Sleeping jobs, so that what is timed is the queue and not a fight for CPUs.
 * Each is queued again when it ends. */
void load(uv_work_t* job, int status = 0) {
  check(status);
  check(uv_queue_work(
      uv_default_loop(), job, [](uv_work_t*) { sleep_for(20 * kMs); }, load));
}

template <class Task>
struct Stat : Task {
  int64_t begin;

  void run() {
    uv_fs_t request;
    check(uv_fs_stat(nullptr, &request, "/", nullptr));
    uv_fs_req_cleanup(&request);
  }

  void done() {
    times.push_back(now() - begin);
    if (times.size() == kStats)
      uv_stop(uv_default_loop());
  }
};

/* libuv's own asynchronous stat, in the shape of a pool. */
struct UvFs {
  using Task = uv_fs_t;

  void submit(Stat<Task>* stat) {
    check(uv_fs_stat(uv_default_loop(), stat, "/", [](Task* request) {
      check(static_cast<int>(request->result));
      uv_fs_req_cleanup(request);
      static_cast<Stat<Task>*>(request)->done();
    }));
  }
};

template <class Pool>
void time_stats(Pool& pool, size_t jobs_in_global_pool) {
  static std::vector<Stat<typename Pool::Task>> stats(kStats);
  static size_t sent = 0;
  auto send = [](uv_timer_t* timer) {
    stats[sent].begin = now();
    static_cast<Pool*>(timer->data)->submit(&stats[sent]);
    if (++sent == kStats)
      uv_timer_stop(timer);
  };

  check(uv_os_setenv("UV_THREADPOOL_SIZE", "4"));
  std::vector<uv_work_t> jobs(jobs_in_global_pool);
  for (uv_work_t& job : jobs)
    load(&job);

  uv_timer_t timer;
  timer.data = &pool;
  check(uv_timer_init(uv_default_loop(), &timer));
  check(uv_timer_start(&timer, send, 1, 1));
  Stopwatch watch;
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  require(times.size() == kStats, "an answer is missing");
  finish(percentiles(times, watch.cpu()));
}

} // namespace

Cases workloads::isolation() {
  auto loaded = [](auto&& pool) { time_stats(pool, 64); };
  auto unloaded = [](Uvsched& pool) { time_stats(pool, 0); };
  return {{"m2",
           {enter<Uvsched>(2, loaded),
            {"uv_fs_stat", [=] { loaded(UvFs()); }, true},
            enter<Plain>(2, loaded),
            enter<Glib>(2, loaded),
            enter<Asio>(2, loaded),
            enter<Tbb>(2, loaded),
            uvsched_as("unloaded", 2, unloaded)},
           {{.unit = "ns p50", .must = {at_most(2, "unloaded")}},
            {.unit = "ns p99",
             .field = &Sample::p99,
             .goal = {at_most(2, "unloaded")}}}}};
}
