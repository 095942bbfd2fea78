/* The price of the histograms. In a post two threads share it; in a hop one
 * thread pays all of it. */
#include "drivers/flood.hpp"
#include "drivers/floors.hpp"
#include "drivers/hop.hpp"
#include "workloads/table.hpp"

template <class Body>
static Case on_and_off(const char* name, Body body) {
  uvs_options_t options = {};
  options.flags = UVS_TIMINGS;
  return {name,
          {uvsched_as("uvsched", 1, body, options),
           uvsched_as("timings_off", 1, body),
           {"clock_read", time_clock_read}},
          {{.must = {at_most(4, "clock_read", "timings_off")},
            .goal = {at_most(1, "clock_read", "timings_off")}}}};
}

Cases workloads::timings() {
  return {on_and_off("post", [](Uvsched& pool) { flood(pool); }),
          on_and_off("hop", hop_by_post)};
}
