/* The whole API at random. In each cycle two schedulers with random options,
 * their hosts and an attached loop serve three producers and their own
 * callbacks. These submit, cancel, reschedule, yield, overflow, move streams,
 * kill threads, queue requests, combine and join futures and control services,
 * until everything is closed in mid-flight. Each kind of work has a file in
 * world/ that checks it, and world/world.c checks the counters.
 *
 * The STRESS_ variables below set the amounts; `test/run soak` raises them. */

#include <inttypes.h>
#include <stdio.h>

#include "stress/world/action.h"
#include "stress/world/flow.h"
#include "stress/world/future.h"
#include "stress/world/oracle.h"
#include "stress/world/request.h"
#include "stress/world/service.h"
#include "stress/world/soak.h"
#include "stress/world/stream.h"
#include "stress/world/task.h"
#include "stress/world/world.h"

enum {
  BURST = 32,
  DEATHS_PER_CYCLE = 4, /* roughly */
  REPORTS = 10
};

typedef struct {
  int index;
  rng_t rng;
  uv_thread_t thread;
  atomic_bool ended;
} producer_t;

/* The pauses let threads go to sleep and retire, and keep the backlog short. */
static void produce_burst(rng_t* rng) {
  for (int i = rng_below(rng, BURST); i >= 0; i--)
    action_start(rng);
  task_cancel_or_reschedule(rng);
  if (one_in(rng, 64))
    uv_sleep((unsigned) rng_below(rng, 3));
}

static void poll_scheduler(rng_t* rng) {
  const model_t* model = &world.models[rng_below(rng, SCHEDULERS)];
  uvs_stats_t stats;

  uvs_sched_stats(model->sched, &stats);
  REQUIRE(stats.enqueued >=
          stats.executed + stats.cancelled + stats.expired + stats.discarded);

  if (world.stopping)
    REQUIRE_OK(one_in(rng, 4) ? uvs_sched_abort(model->sched)
                              : uvs_sched_shutdown(model->sched));
  else if (uvs_sched_prestart(model->sched) != 0)
    REQUIRE(world.stopping);
}

static void produce(void* arg) {
  producer_t* producer = arg;

  become_producer(producer->index);
  while (world.budget > 0) {
    produce_burst(&producer->rng);
    if (one_in(&producer->rng, 32))
      poll_scheduler(&producer->rng);
  }
  producer->ended = true;
}

static void produce_on_host(rng_t* rng, long long until_budget) {
  while (world.budget > until_budget) {
    produce_burst(rng);
    if (!stream_busy())
      stream_start(rng);
    uv_run(fx.loop, UV_RUN_NOWAIT);
  }
}

/* Under UVS_DRAIN a close waits for continuations, and so for their promises.
 */
static void end_what_drains_wait_for(void) {
  for (int i = 0; i < SCHEDULERS; i++) {
    if (world.models[i].options.flags & UVS_DRAIN)
      RUN_UNTIL((future_end_promises(), world.models[i].closed));
  }
}

/* Returns the number of tasks that were accepted. */
static uint64_t run_cycle(uint64_t seed, int attempts, int threads) {
  producer_t producers[PRODUCERS];
  rng_t rng = {seed};
  int stop_at;

  world_start(&rng, threads);
  world.death_odds = 1 + attempts / DEATHS_PER_CYCLE;
  stop_at = rng_below(&rng, 1 + attempts / 4);
  for (int i = 0; i < PRODUCERS; i++)
    producers[i] = (producer_t){.index = i, .rng = rng_split(&rng)};

  become_producer(0);
  if (world.has_services)
    service_start_all(&rng);
  /* Not sooner, or a cycle could push to a service that is not made yet. */
  world.budget = attempts;
  for (int i = 1; i < PRODUCERS; i++)
    producers[i].thread = thread_start(produce, &producers[i]);
  produce_on_host(&producers[0].rng, stop_at);
  world_stop(&rng);
  produce_on_host(&producers[0].rng, 0);

  for (int i = 1; i < PRODUCERS; i++) {
    /* Its push may be waiting for a service that runs on this loop. */
    RUN_UNTIL(producers[i].ended);
    thread_join(producers[i].thread);
  }
  end_what_drains_wait_for();
  world_await_close();
  future_finish();
  flow_finish();
  if (world.has_services)
    service_finish_all();
  world_finish();
  request_release_all();
  task_release_all();
  REQUIRE(!stream_busy());
  return world.accepted;
}

TEST(whole_api) {
  const uint64_t seed = setting("STRESS_SEED", uv_hrtime());
  const uint64_t tasks = setting("STRESS_TASKS", 50000);
  const uint64_t cycles = setting("STRESS_CYCLES", 25);
  const int threads = (int) setting("STRESS_THREADS", 0);
  const uint64_t start = uv_hrtime();
  uint64_t accepted = 0;
  int attempts;
  int descriptors;
  int process_threads;
  size_t heap;

  ck_assert_msg(cycles > 0 && tasks / cycles <= 100000000,
                "a cycle can have at most 10^8 tasks");
  attempts = 1 + (int) (tasks / cycles);
  fprintf(stderr, "STRESS_SEED=%" PRIu64 "\n", seed);

  /* The first cycle pays for what libuv and the C library keep for good. */
  run_cycle(seed, attempts, threads);
  descriptors = count_descriptors();
  process_threads = count_threads();
  heap = heap_in_use();

  for (uint64_t cycle = 1; cycle <= cycles || accepted < tasks; cycle++) {
    accepted += run_cycle(seed + cycle, attempts, threads);
    REQUIRE_EQ(count_descriptors(), descriptors);
    WAIT_UNTIL(count_threads() <= process_threads);
    REQUIRE(heap_in_use() <= heap + HEAP_SLACK);

    if (cycle % (1 + cycles / REPORTS) == 0 ||
        (cycle >= cycles && accepted >= tasks))
      fprintf(stderr,
              "%" PRIu64 " cycles, %" PRIu64 " tasks, %" PRIu64
              " s, %zu KiB of heap, %d descriptors\n",
              cycle,
              accepted,
              ms_since(start) / 1000,
              heap_in_use() / 1024,
              descriptors);
  }
}
