/* Post, with producers contending for the queue. */
#include "drivers/flood.hpp"
#include "workloads/table.hpp"

Cases workloads::producers() {
  return at_m1_and_m2([](auto& pool) { flood(pool, {.producers = 4}); });
}
