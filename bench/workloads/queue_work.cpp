/* The drop-in for uv_queue_work, beside the original. */
#include "drivers/offload.hpp"
#include "workloads/table.hpp"

namespace {

struct DropIn {
  using Task = uv_work_t;

  template <class Job>
  void submit(Job* job) {
    check(uvs_queue_work(executor, host, job, UvPool::work<Job>,
                         UvPool::done<Job>));
  }

  uvs_executor_t* executor;
  uv_loop_t* host = uv_default_loop();
};

Case beside_libuv(int threads) {
  auto ours = [](Uvsched& pool) {
    DropIn drop_in = {pool.executor};
    keep_in_flight(drop_in);
  };
  return {with_threads(threads),
          {enter<Uvsched>(threads, ours),
           enter<UvPool>(threads, keep_in_flight<UvPool>)}};
}

} // namespace

Cases workloads::queue_work() {
  return {beside_libuv(1), beside_libuv(2)};
}
