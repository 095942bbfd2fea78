/* The cost of a timeout that never fires, as most do not. */
#include "drivers/churn.hpp"
#include "workloads/table.hpp"

static Case pending(const char* name,
                    size_t count,
                    uint32_t flags,
                    double must) {
  return {
      name,
      every_timer([=](auto&& timers) { churn(timers, count); }, flags),
      {{.must = {faster(must, "uv_timer")}, .goal = {faster(10, "uv_timer")}}}};
}

Cases workloads::timers() {
  return {pending("100k", 100'000, 0, 3), pending("1m", 1'000'000, 0, 3),
          pending("coarse_100k", 100'000, UVS_COARSE_TIMERS, 5),
          pending("coarse_1m", 1'000'000, UVS_COARSE_TIMERS, 5)};
}
