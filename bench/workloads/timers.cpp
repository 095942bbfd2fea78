/* The cost of a timeout that never fires, as most do not. */
#include "drivers/churn.hpp"
#include "workloads/table.hpp"

static Case pending(const char* name, size_t count) {
  return {
      name,
      every_timer([=](auto&& timers) { churn(timers, count); }),
      {{.must = {faster(3, "uv_timer")}, .goal = {faster(10, "uv_timer")}}}};
}

Cases workloads::timers() {
  return {pending("100k", 100'000), pending("1m", 1'000'000)};
}
