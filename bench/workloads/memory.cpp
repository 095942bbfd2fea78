/* What uvsched allocates for a task, a thread and a serial executor. */
#include "contestants/pools.hpp"
#include "harness/heap.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kCount = 50'000; /* within the default bound */

struct Job : NoOp<Uvsched> {
  void done() {}
};

/* Posts, submissions and timers, through to their answers. */
void exercise(Uvsched& pool, std::vector<Job>& jobs) {
  for (Job& job : jobs)
    pool.post(&job);
  tally::await(kCount);
  for (Job& job : jobs)
    pool.submit(&job);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  auto done = [](uvs_task_t*, int status) {
    check(status);
    tally::add();
  };
  for (Job& job : jobs)
    check(uvs_schedule(pool.executor, &job, nullptr, done, 1));
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  tally::await(3 * kCount);
}

void count_allocations(Uvsched& pool) {
  heap::start_counting();
  std::vector<Job> jobs(kCount);
  require(heap::allocations() > 0, "allocations are not being counted");
  /* A loop allocates its table of watchers on its first run. */
  uv_run(uv_default_loop(), UV_RUN_NOWAIT);
  int64_t before = heap::allocations();
  exercise(pool, jobs);
  finish({per(heap::allocations() - before, 3 * kCount)});
}

/* With one thread, which so bears all of the scheduler's own memory too. */
void weigh_thread() {
  std::vector<Job> jobs(kCount);
  int64_t before = heap::bytes();
  Uvsched pool(1);
  exercise(pool, jobs);
  finish({per(heap::bytes() - before, 1024)});
}

void weigh_serial(Uvsched& pool) {
  std::vector<uvs_executor_t*> serials(100'000);
  int64_t before = heap::bytes();
  for (uvs_executor_t*& serial : serials)
    check(uvs_serial_create(&serial, pool.sched));
  finish({per(heap::bytes() - before, serials.size())});
}

Case counted(const char* name,
             const Entry& entry,
             const char* unit,
             double most) {
  return {.name = name,
          .entries = {entry},
          .rows = {{.unit = unit, .must = {limit(most)}}},
          .timed = false};
}

} // namespace

Cases workloads::memory() {
  return {
      counted("task", enter<Uvsched>(2, count_allocations), "allocations", 0),
      counted("thread", {"uvsched", weigh_thread}, "KiB", 256),
      counted("serial", enter<Uvsched>(2, weigh_serial), "bytes", 256)};
}
