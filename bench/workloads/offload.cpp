/* The cost of a task and its answer, in bulk. */
#include "drivers/offload.hpp"
#include "workloads/table.hpp"

Cases workloads::offload() {
  return at_m1_and_m2(
      [](auto& pool) { keep_in_flight(pool); },
      {{.must = {faster(4.5, "uv_queue_work")},
        .goal = {faster(8, "uv_queue_work"), faster(1, "plain")}}});
}
