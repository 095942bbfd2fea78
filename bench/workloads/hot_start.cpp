/* How soon a task starts on a pool that has just run one. */
#include "drivers/floors.hpp"
#include "drivers/start.hpp"
#include "workloads/table.hpp"

Cases workloads::hot_start() {
  Cases cases = at_m1_and_m2(start_hot, {{.unit = "ns p50",
                                          .must = {faster(1.5, kBestPeer)},
                                          .goal = {at_most(2, "cache_line")}}});
  for (Case& each : cases)
    each.entries.push_back({"cache_line", time_cache_line});
  return cases;
}
