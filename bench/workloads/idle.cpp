/* Whether private threads sleep through, with the watchdog ticking. */
#include <sys/resource.h>

#include "contestants/pools.hpp"
#include "workloads/table.hpp"

static long switches(int who) {
  rusage usage;
  check(getrusage(who, &usage));
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void count_wakes(Uvsched& /* pool */) {
  uv_timer_t timer;
  check(uv_timer_init(uv_default_loop(), &timer));
  auto switches_after = [&](uint64_t ms) {
    check(uv_timer_start(
        &timer, [](uv_timer_t*) {}, ms, 0));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return switches(RUSAGE_SELF) - switches(RUSAGE_THREAD);
  };
  long asleep = switches_after(200);
  finish({static_cast<double>(switches_after(10'000) - asleep)});
}

Cases workloads::idle() {
  return {{.name = "m2",
           .entries = {enter<Uvsched>(2, count_wakes)},
           .rows = {{.unit = "wakes", .must = {limit(0)}}},
           .timed = false}};
}
