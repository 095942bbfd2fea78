/* A task that gives way and goes on. uv_queue_work sits this out: a pool
 * thread may not call it. */
#include "drivers/hop.hpp"
#include "workloads/table.hpp"

static Case hops(const std::string& how, int threads, const Entry& ours) {
  Row row = {.must = {faster(threads == 1 ? 1.3 : 1, kBestPeer)},
             .goal = {faster(3, kBestPeer)}};
  return {how + "_" + with_threads(threads),
          {ours, enter<Plain>(threads, hop_by_post),
           enter<Glib>(threads, hop_by_post), enter<Asio>(threads, hop_by_post),
           enter<Tbb>(threads, hop_by_post)},
          {row}};
}

Cases workloads::hop() {
  Cases cases;
  for (int threads : {1, 2}) {
    cases.push_back(
        hops("yield", threads, enter<Uvsched>(threads, hop_by_yield)));
    cases.push_back(
        hops("post", threads, enter<Uvsched>(threads, hop_by_post)));
  }
  return cases;
}
