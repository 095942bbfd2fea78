/* The M=1 cases as under taskset, where spinning can only hurt. */
#include "harness/affinity.hpp"
#include "workloads/table.hpp"

static Case pinned(const char* name, const Cases& cases) {
  Entries entries = cases.front().entries;
  std::erase_if(entries,
                [](const Entry& each) { return each.name == "cache_line"; });
  return {name,
          on_one_cpu(entries),
          {{.unit = cases.front().rows.front().unit,
            .must = {faster(0.95, "uv_queue_work")},
            .goal = {faster(1.5, "uv_queue_work")}}}};
}

Cases workloads::one_cpu() {
  return {pinned("post", post()), pinned("offload", offload()),
          pinned("round_trip", round_trip())};
}
