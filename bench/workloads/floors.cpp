/* What no scheduler on this machine can beat. */
#include <semaphore.h>

#include "drivers/floors.hpp"
#include "drivers/start.hpp"
#include "workloads/table.hpp"

static void time_kernel_wake() {
  static sem_t wake;
  sem_init(&wake, 0, 0);
  std::thread([] {
    while (sem_wait(&wake) == 0)
      note_start();
  }).detach();
  time_starts(100, kMs, [](size_t) { sem_post(&wake); });
}

static void time_atomic() {
  static std::atomic<uint64_t> count;
  time_steps([] { count++; });
}

Cases workloads::floors() {
  return {{"cache_line", {{"machine", time_cache_line}}},
          {"kernel_wake", {{"machine", time_kernel_wake}}, {{"ns p50"}}},
          {"clock_read", {{"machine", time_clock_read}}},
          {"atomic_add", {{"machine", time_atomic}}}};
}
