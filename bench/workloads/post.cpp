/* The cost of a task that needs no answer. */
#include "drivers/flood.hpp"
#include "workloads/table.hpp"

Cases workloads::post() {
  return at_m1_and_m2(
      [](auto& pool) { flood(pool); },
      {{.must = {faster(6, "uv_queue_work")},
        .goal = {faster(10, "uv_queue_work"), faster(2, "plain")}}});
}
