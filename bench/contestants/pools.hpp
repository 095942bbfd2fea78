/* Enters the thread pools in a workload. A workload is a template over the
 * pool, so the harness puts no indirect call between it and the library.
 *
 * A job derives from Pool::Task, and a pool has:
 *   post(job)    job->run() on one of its threads
 *   submit(job)  the same, then job->done() on the default loop
 *   defer(job)   optional: a cheaper post from inside one of its own tasks
 *   reclaim()    optional: needed before this thread's jobs are posted again
 */
#pragma once

#include <latch>

#include "contestants/asio.hpp"
#include "contestants/glib.hpp"
#include "contestants/plain.hpp"
#include "contestants/tbb.hpp"
#include "contestants/uv_pool.hpp"
#include "contestants/uvsched.hpp"
#include "harness/tally.hpp"

template <class Pool>
struct alignas(kCacheLine) NoOp : Pool::Task {
  void run() { tally::add(); }
};

/* Some pools start their threads on first use: make all of them meet. */
template <class Pool>
void warm_up(Pool& pool, int threads) {
  static std::latch running(threads);
  struct Job : Pool::Task {
    void run() { running.arrive_and_wait(); }
  };
  static std::vector<Job> jobs(static_cast<size_t>(threads));
  for (Job& job : jobs)
    pool.post(&job);
  running.wait();
}

template <class Pool, class Body>
Entry enter(int threads, Body body) {
  auto run = [=] {
    Pool pool(threads);
    warm_up(pool, threads);
    body(pool);
  };
  return {Pool::kName, run, !std::is_same_v<Pool, Uvsched>};
}

template <class Body>
Entries everyone(int threads, Body body) {
  return {enter<Uvsched>(threads, body), enter<UvPool>(threads, body),
          enter<Plain>(threads, body),   enter<Glib>(threads, body),
          enter<Asio>(threads, body),    enter<Tbb>(threads, body)};
}

/* uvsched under another name or with other options. */
template <class Body>
Entry uvsched_as(const char* name,
                 int threads,
                 Body body,
                 const uvs_options_t& options = {}) {
  auto run = [=] {
    Uvsched pool(threads, options);
    warm_up(pool, threads);
    body(pool);
  };
  return {name, run};
}

/* Everyone, with one thread and with two. */
template <class Body>
Cases at_m1_and_m2(Body body, const std::vector<Row>& rows = {Row{}}) {
  return {{"m1", everyone(1, body), rows}, {"m2", everyone(2, body), rows}};
}
