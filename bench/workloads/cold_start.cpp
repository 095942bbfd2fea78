/* How soon a task starts on a sleeping pool, and the CPU time that takes. */
#include "drivers/start.hpp"
#include "workloads/table.hpp"

Cases workloads::cold_start() {
  return at_m1_and_m2(start_cold, {{.unit = "ns p50",
                                    .must = {faster(0.87, "uv_queue_work")},
                                    .goal = {faster(1, "uv_queue_work")}},
                                   {.unit = "ns CPU",
                                    .field = &Sample::cpu,
                                    .must = {faster(0.8, "uv_queue_work")},
                                    .goal = {faster(1, "uv_queue_work")}}});
}
