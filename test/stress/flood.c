/* Sheer numbers, for the faults that show once in a billion tasks. The host and
 * two plain threads keep one scheduler flooded, so its threads steal, sleep and
 * wake at full speed. Each task carries its own count of what it is owed. */

#include <inttypes.h>
#include <stdio.h>

#include "stress/world/rng.h"
#include "stress/world/soak.h"
#include "support/fixture.h"

enum { IN_FLIGHT = 2048, POSTERS = 2, ROUNDS = 10, STREAK = 256 };

/* The counts are not atomic, so that ThreadSanitizer checks the hand-overs. */
typedef struct {
  uvs_task_t task;
  int runs_left;
  bool cancelled;
  atomic_bool out; /* for a post */
} flood_task_t;

typedef struct {
  _Alignas(64) rng_t rng;
  uvs_executor_t* executor; /* of the current streak */
  uint64_t sent;
  uint64_t quota;
  uint64_t cancelled;
  uv_thread_t thread;
  flood_task_t tasks[IN_FLIGHT];
} source_t;

static source_t host;
static source_t posters[POSTERS];
static uvs_executor_t* serial;

static uvs_executor_t* next_executor(source_t* source) {
  if (source->sent++ % STREAK != 0)
    return source->executor;

  switch (rng_below(&source->rng, 16)) {
    case 0:
      return source->executor = serial;
    case 1:
    case 2:
      return source->executor = uvs_worker(fx.sched, rng_bits(&source->rng));
    default:
      return source->executor = fx.pool;
  }
}

static void on_post(uvs_task_t* task) {
  flood_task_t* self = (flood_task_t*) task;

  REQUIRE_EQ(self->runs_left--, 1);
  /* Release pairs with the poster's load. */
  atomic_store_explicit(&self->out, false, memory_order_release);
}

static void post_quota(void* arg) {
  source_t* poster = arg;

  while (poster->sent < poster->quota) {
    flood_task_t* self = &poster->tasks[poster->sent % IN_FLIGHT];

    if (self->out)
      WAIT_UNTIL(!self->out);
    REQUIRE_EQ(self->runs_left++, 0);
    /* Relaxed: the post publishes it. */
    atomic_store_explicit(&self->out, true, memory_order_relaxed);
    REQUIRE_OK(uvs_post(next_executor(poster), &self->task, on_post));
  }

  for (int i = 0; i < IN_FLIGHT; i++)
    WAIT_UNTIL(!poster->tasks[i].out);
}

static int on_work(uvs_task_t* task) {
  flood_task_t* self = (flood_task_t*) task;

  REQUIRE(self->runs_left > 0);
  return --self->runs_left > 0 ? UVS_YIELD : 0;
}

static void on_done(uvs_task_t* task, int status);

static void submit_next(flood_task_t* self) {
  if (host.sent == host.quota)
    return;

  self->runs_left = 1 + one_in(&host.rng, 64);
  self->cancelled = false;
  REQUIRE_OK(uvs_submit(next_executor(&host), &self->task, on_work, on_done));

  if (one_in(&host.rng, 256)) {
    flood_task_t* victim = &host.tasks[rng_below(&host.rng, IN_FLIGHT)];

    victim->cancelled |= uvs_cancel(&victim->task) != UV_EINVAL;
  }
}

static uint64_t answered;

static void on_done(uvs_task_t* task, int status) {
  flood_task_t* self = (flood_task_t*) task;

  REQUIRE_EQ(status, self->runs_left == 0 ? 0 : UV_ECANCELED);
  REQUIRE(status == 0 || self->cancelled);
  host.cancelled += status != 0;
  answered++;
  submit_next(self);
}

static uint64_t flood(uint64_t share) {
  uint64_t sent = 0;

  for (int i = 0; i < POSTERS; i++) {
    posters[i].quota += share;
    posters[i].thread = thread_start(post_quota, &posters[i]);
  }

  host.quota += share;
  for (int i = 0; i < IN_FLIGHT; i++)
    submit_next(&host.tasks[i]);
  while (answered < host.quota) {
    uint64_t before = answered;

    RUN_UNTIL(answered > before);
  }
  REQUIRE_EQ(answered, host.sent);

  for (int i = 0; i < POSTERS; i++) {
    thread_join(posters[i].thread);
    sent += posters[i].sent;
  }
  return sent + host.sent;
}

TEST(nothing_is_lost_in_a_flood) {
  const uint64_t seed = setting("STRESS_SEED", uv_hrtime());
  const uint64_t tasks = setting("STRESS_TASKS", 300000);
  const uint64_t start = uv_hrtime();
  rng_t rng = {seed};
  size_t heap = 0;

  fprintf(stderr, "STRESS_SEED=%" PRIu64 "\n", seed);
  fixture_start(
      (uvs_options_t){.threads = (int32_t) setting("STRESS_THREADS", 2)});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  host.rng = rng_split(&rng);
  for (int i = 0; i < POSTERS; i++)
    posters[i].rng = rng_split(&rng);

  for (int round = 0; round < ROUNDS; round++) {
    uint64_t sent = flood(tasks / ROUNDS / (POSTERS + 1) + 1);

    WAIT_UNTIL(fixture_stats().executed == sent - host.cancelled);
    REQUIRE_EQ(fixture_stats().enqueued, sent);
    REQUIRE_EQ(fixture_stats().cancelled, host.cancelled);
    REQUIRE_EQ(fixture_stats().queue_depth, 0);

    if (round == 0)
      heap = heap_in_use();
    REQUIRE(heap_in_use() <= heap + HEAP_SLACK);
    fprintf(stderr,
            "%" PRIu64 " tasks, %" PRIu64 " cancelled, %" PRIu64
            " s, %zu KiB of heap\n",
            sent,
            host.cancelled,
            ms_since(start) / 1000,
            heap_in_use() / 1024);
  }

  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  fixture_finish();
}
