/* A loop on two threads. TBB's caller is one of its two; ours only waits. */
#include <oneapi/tbb/parallel_for.h>

#include "contestants/pools.hpp"
#include "workloads/table.hpp"

namespace {

constexpr int kLoopThreads = 2;

struct Loop {
  size_t count;
  size_t (*steps)(size_t index);
  std::vector<uint64_t> results = std::vector<uint64_t>(count);

  /* Each step depends on the last, and takes about 2 ns. */
  void run(size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
      uint64_t state = results[i] + i;
      for (size_t left = steps(i); left > 0; left--)
        state = (state ^ state >> 29) * 0x9E3779B97F4A7C15;
      results[i] = state | 1;
    }
  }

  template <class Once>
  [[noreturn]] void time(Once once) {
    once();
    size_t rounds = 0;
    Stopwatch watch;
    for (; watch.elapsed() < kSampleTime; rounds++)
      once();
    Sample sample = watch.mean(rounds * count);
    require(std::count(results.begin(), results.end(), 0) == 0,
            "an item was left out");
    finish(sample);
  }
};

void loop_on(Uvsched& pool, Loop loop) {
  auto range = [](size_t begin, size_t end, void* arg) {
    static_cast<Loop*>(arg)->run(begin, end);
    return 0;
  };
  loop.time([&] {
    uvs_future_t* all;
    check(uvs_parallel_for(&all, pool.executor, loop.count, 0, range, &loop));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    check(uvs_future_status(all));
    uvs_future_release(all);
  });
}

void loop_on_tbb(Loop loop) {
  using Range = tbb::blocked_range<size_t>;
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                            kLoopThreads);
  loop.time([&] {
    tbb::parallel_for(Range(0, loop.count), [&](const Range& range) {
      loop.run(range.begin(), range.end());
    });
  });
}

Case loop_case(const char* name, size_t count, size_t (*steps)(size_t)) {
  auto ours = [=](Uvsched& pool) { loop_on(pool, {count, steps}); };
  return {
      name,
      {enter<Uvsched>(kLoopThreads, ours),
       {Tbb::kName,
        [=] {
          loop_on_tbb({count, steps});
        },
        true}},
      {{.must = {faster(0.9, Tbb::kName)}, .goal = {faster(1.1, Tbb::kName)}}}};
}

} // namespace

Cases workloads::parallel_for() {
  return {loop_case("small", 1'000'000, [](size_t) -> size_t { return 10; }),
          loop_case("uneven", 100, [](size_t i) -> size_t {
            return i % 10 == 7 ? 250'000 : 1000 * (i % 37);
          })};
}
