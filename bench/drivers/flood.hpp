/* Outside threads post as fast as they can; timed until every task has run. */
#pragma once

#include <barrier>
#include <optional>
#include <thread>

#include "contestants/pools.hpp"

struct Flood {
  size_t tasks = 500'000; /* in a round; each has memory of its own */
  size_t rounds = 4;      /* at most: none starts after kSampleTime */
  size_t producers = 1;
};

/* `post(i)` posts task i of a round. */
template <class Pool, class Post>
[[noreturn]] void flood_with(Pool& pool, const Flood& flood, Post post) {
  const size_t share = flood.tasks / flood.producers;
  std::optional<Stopwatch> watch;
  size_t posted = 0;
  size_t rounds = 0;

  std::barrier round(static_cast<ptrdiff_t>(flood.producers), [&]() noexcept {
    if (!watch)
      watch.emplace();
    else if (++rounds == flood.rounds || watch->elapsed() > kSampleTime)
      finish(watch->mean(posted));
    posted += share * flood.producers;
  });
  std::barrier all_ran(static_cast<ptrdiff_t>(flood.producers),
                       [&]() noexcept { tally::await(posted); });

  auto produce = [&](size_t first) {
    for (;;) {
      round.arrive_and_wait();
      for (size_t i = first, end = first + share; i < end; i++)
        post(i);
      all_ran.arrive_and_wait();
      if constexpr (requires { pool.reclaim(); })
        pool.reclaim();
    }
  };
  for (size_t i = 0; i < flood.producers; i++)
    std::thread(produce, i * share).detach();
  for (;;)
    pause();
}

template <template <class> class Job = NoOp, class Pool>
[[noreturn]] void flood(Pool& pool, const Flood& shape = {}) {
  std::vector<Job<Pool>> jobs(shape.tasks);
  flood_with(pool, shape,
             [&pool, first = jobs.data()](size_t i) { pool.post(first + i); });
}
