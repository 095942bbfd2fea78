/* The price of the flight recorder. In a post two threads share it; in a hop
 * one thread pays all of it. */
#include "drivers/flood.hpp"
#include "drivers/floors.hpp"
#include "drivers/hop.hpp"
#include "workloads/table.hpp"

template <class Body>
static Case traced_and_not(const char* name, Body body) {
  auto traced = [=](Uvsched& pool) {
    check(uvs_trace_start(0));
    body(pool);
  };
  return {name,
          {uvsched_as("uvsched", 1, traced),
           uvsched_as("tracing_off", 1, body),
           {"clock_read", time_clock_read}},
          {{.must = {at_most(3, "clock_read", "tracing_off")},
            .goal = {at_most(2, "clock_read", "tracing_off")}}}};
}

Cases workloads::tracing() {
  return {traced_and_not("post", [](Uvsched& pool) { flood(pool); }),
          traced_and_not("hop", hop_by_post)};
}
