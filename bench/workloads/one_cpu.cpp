/* The M=1 cases as under taskset, where spinning can only hurt. */
#include <sched.h>

#include "harness/measure.hpp"
#include "workloads/table.hpp"

static void stay_on_this_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &cpus);
  check(sched_setaffinity(0, sizeof(cpus), &cpus));
}

static Case pinned(const char* name, const Cases& cases) {
  Case copy = {
      name, cases.front().entries, {{cases.front().rows.front().unit}}};
  for (Entry& entry : copy.entries) {
    entry.run = [run = entry.run] {
      stay_on_this_cpu();
      run();
    };
  }
  return copy;
}

Cases workloads::one_cpu() {
  return {pinned("post", post()), pinned("offload", offload()),
          pinned("round_trip", round_trip())};
}
