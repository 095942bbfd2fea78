/* Post, with enough work in a task that the scheduler should not matter. */
#include "drivers/flood.hpp"
#include "workloads/table.hpp"

template <class Pool>
struct Busy : NoOp<Pool> {
  void run() {
    compute_for(10 * kUs);
    tally::add();
  }
};

Cases workloads::busy_tasks() {
  return at_m1_and_m2([](auto& pool) { flood<Busy>(pool, {.tasks = 6000}); });
}
