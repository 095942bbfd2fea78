/* Running contestants as under taskset. */
#pragma once

#include <sched.h>

#include "harness/measure.hpp"

inline void stay_on_this_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &cpus);
  check(sched_setaffinity(0, sizeof(cpus), &cpus));
}

inline Entries on_one_cpu(Entries entries) {
  for (Entry& entry : entries) {
    entry.run = [run = entry.run] {
      stay_on_this_cpu();
      run();
    };
  }
  return entries;
}
