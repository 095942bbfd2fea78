/* Post through a tight bound, at which the producer waits. No peer has a
 * bound, so each gets a semaphore. */
#include <semaphore.h>

#include "drivers/flood.hpp"
#include "workloads/table.hpp"

constexpr int kBound = 16;
constexpr Flood kShape = {.tasks = 10'000, .rounds = 100};

template <class Pool>
static void flood_through_semaphore(Pool& pool) {
  static sem_t room;
  struct Job : NoOp<Pool> {
    void run() {
      sem_post(&room);
      tally::add();
    }
  };
  sem_init(&room, 0, kBound);
  std::vector<Job> jobs(kShape.tasks);
  flood_with(pool, kShape, [&](size_t i) {
    sem_wait(&room);
    pool.post(&jobs[i]);
  });
}

static Case bounded_at(int threads) {
  uvs_options_t options = {};
  options.queue_capacity = kBound;
  Entries entries =
      everyone(threads, [](auto& pool) { flood_through_semaphore(pool); });
  entries.front() = uvsched_as(
      "uvsched", threads, [](Uvsched& pool) { flood(pool, kShape); }, options);
  return {with_threads(threads), entries};
}

Cases workloads::bounded() {
  return {bounded_at(1), bounded_at(2)};
}
