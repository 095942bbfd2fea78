/* A future beside the bare task, and a continuation beside Asio's defer. */
#include "drivers/hop.hpp"
#include "harness/heap.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kFutures = 50'000; /* within the default bound */

/* Each continuation adds the next one to its own future. */
int continue_chain(uvs_future_t* self, uvs_future_t*, void* chain) {
  if (static_cast<Chain*>(chain)->hop())
    check(uvs_future_then(nullptr, self, nullptr, continue_chain, chain));
  return 0;
}

void hop_by_continuation(Uvsched& pool) {
  Chain chain;
  uvs_future_t* first;
  auto start = [](uvs_future_t* self, void* arg) {
    return continue_chain(self, nullptr, arg);
  };
  check(uvs_future_run(&first, pool.executor, start, &chain));
  chain.time();
}

int count_call(uvs_future_t*, void*) {
  tally::add();
  return 0;
}

void run_futures(Uvsched& pool) {
  for (size_t i = 0; i < kFutures; i++) {
    uvs_future_t* future;
    check(uvs_future_run(&future, pool.executor, count_call, nullptr));
    uvs_future_release(future);
  }
}

/* Rounds of `submit_round`, each until the host has had all its answers. */
template <class Round>
[[noreturn]] void time_rounds(Round submit_round) {
  Stopwatch watch;
  size_t count = 0;
  while (watch.elapsed() < kSampleTime) {
    submit_round();
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    tally::await(count += kFutures);
  }
  finish(watch.mean(count));
}

void time_futures(Uvsched& pool) {
  time_rounds([&] { run_futures(pool); });
}

void time_tasks(Uvsched& pool) {
  struct Job : NoOp<Uvsched> {
    void done() {}
  };
  std::vector<Job> jobs(kFutures);
  time_rounds([&] {
    for (Job& job : jobs)
      pool.submit(&job);
  });
}

/* One of each of the six kinds, through to its outcome. */
void make_each_kind(Uvsched& pool) {
  auto last = [](uvs_future_t* self, uvs_future_t*, void* arg) {
    return count_call(self, arg);
  };
  uvs_executor_t* host = uvs_host(pool.sched);
  uvs_promise_t* promise;
  uvs_future_t* made[6];
  check(uvs_promise_create(&promise, &made[0]));
  check(uvs_future_run(&made[1], pool.executor, count_call, nullptr));
  check(uvs_future_all(&made[2], made, 2));
  check(uvs_future_any(&made[3], &made[2], 1));
  check(uvs_future_timeout(&made[4], made[3], host, 10'000));
  check(uvs_future_then(&made[5], made[4], host, last, nullptr));
  check(uvs_promise_settle(promise, 0, nullptr, nullptr));
  uvs_promise_release(promise);
  for (uvs_future_t* future : made)
    uvs_future_release(future);
}

void count_future_allocations(Uvsched& pool) {
  /* A loop allocates its table of watchers on its first run. */
  make_each_kind(pool);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  heap::start_counting();
  int64_t before = heap::allocations();
  for (size_t i = 0; i < kFutures; i++)
    make_each_kind(pool);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  tally::await(2 * (kFutures + 1));
  require(heap::allocations() > before, "allocations are not being counted");
  finish({per(heap::allocations() - before, 6 * kFutures)});
}

} // namespace

Cases workloads::futures() {
  return {
      {"then",
       {enter<Uvsched>(1, hop_by_continuation),
        uvsched_as("bare task", 1, hop_by_post), enter<Asio>(1, hop_by_post)},
       {{.must = {faster(0.5, Asio::kName)},
         .goal = {faster(1, Asio::kName)}}}},
      {"run",
       {enter<Uvsched>(1, time_futures),
        uvsched_as("bare task", 1, time_tasks)},
       {{.must = {faster(0.33, "bare task")},
         .goal = {faster(0.5, "bare task")}}}},
      {.name = "allocations",
       .entries = {enter<Uvsched>(1, count_future_allocations)},
       .rows = {{.unit = "allocations", .must = {limit(1)}}},
       .timed = false}};
}
