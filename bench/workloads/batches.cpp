/* Tasks that are handed over 64 at a time. `plain` takes them one by one. */
#include <array>

#include "drivers/flood.hpp"
#include "drivers/offload.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kBatch = 64;

/* Holds tasks back until it has a batch. */
class Batched : public Uvsched {
 public:
  using Uvsched::Uvsched;

  template <class Job>
  void post(Job* job) {
    if (fills_batch(job))
      check_all(uvs_post_many(executor, tasks_.data(), kBatch, run<Job>));
  }

  template <class Job>
  void submit(Job* job) {
    if (fills_batch(job))
      check_all(uvs_submit_many(executor, tasks_.data(), kBatch, work<Job>,
                                done<Job>));
  }

 private:
  bool fills_batch(Task* task) {
    tasks_[count_++ % kBatch] = task;
    return count_ % kBatch == 0;
  }

  static void check_all(ssize_t accepted) {
    require(accepted == kBatch, "a batch was refused");
  }

  alignas(kCacheLine) std::array<Task*, kBatch> tasks_ = {};
  size_t count_ = 0;
};

template <class Body>
Case beside_plain(const std::string& name, int threads, Body body) {
  auto ours = [=] {
    Batched pool(threads);
    warm_up<Uvsched>(pool, threads);
    body(pool);
  };
  return {
      name + "_" + with_threads(threads),
      {{Uvsched::kName, ours}, enter<Plain>(threads, body)},
      {{.must = {faster(1, Plain::kName)}, .goal = {faster(2, Plain::kName)}}}};
}

} // namespace

Cases workloads::batches() {
  auto posts = [](auto& pool) { flood(pool, {.tasks = 8000 * kBatch}); };
  auto offloads = [](auto& pool) { keep_in_flight(pool); };
  return {beside_plain("post", 1, posts), beside_plain("post", 2, posts),
          beside_plain("offload", 1, offloads),
          beside_plain("offload", 2, offloads)};
}
