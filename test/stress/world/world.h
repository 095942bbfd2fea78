/* One cycle's schedulers and executors, with what the oracle knows of them. */
#ifndef TEST_STRESS_WORLD_H
#define TEST_STRESS_WORLD_H

#include "stress/world/rng.h"
#include "support/kinds.h"

enum {
  SCHEDULERS = 2,
  PRODUCERS = 3, /* the main thread and two plain ones */
  PRIORITIES = 4,
  /* The pool, the host, a serial and a limited executor, and two workers. */
  TARGETS_EACH = 6,
  TARGETS = SCHEDULERS * TARGETS_EACH + 1
};

typedef struct {
  uvs_sched_t* sched;
  uvs_options_t options;
  atomic_bool closed;

  /* What uvs_sched_stats() must say in the end. */
  atomic_ullong enqueued, executed, cancelled, expired, discarded;
  atomic_ullong rejected, deaths;
  /* Continuations, timeouts or services have added tasks that the test cannot
   * count, so the counts of tasks above are lower bounds. */
  atomic_bool has_internal_tasks;
  atomic_bool has_joined;
} model_t;

/* An executor that work can be sent to. */
typedef struct {
  uvs_executor_t* executor;
  model_t* model;     /* NULL for the attached loop */
  int kind;           /* ON_POOL and so on */
  int index;          /* of a worker */
  bool bounded;       /* by a queue_capacity of its own */
  uv_thread_t thread; /* of a loop */
  atomic_int users;   /* the last one closes it, if it can be closed */
  atomic_bool closed;
  atomic_bool occupied;

  /* Not atomic, so that ThreadSanitizer checks that its turns are ordered. The
   * latest number that started here, and that came back from each target. */
  uint64_t started[PRODUCERS][PRIORITIES];
  uint64_t returned[TARGETS][PRODUCERS][PRIORITIES];
} target_t;

typedef struct {
  model_t models[SCHEDULERS];
  target_t targets[TARGETS];
  int target_count;
  int death_odds;
  bool has_futures;
  bool has_services;
  atomic_llong budget;  /* attempts that are left */
  atomic_bool stopping; /* set before anything is shut down or closed */
  atomic_ullong accepted;
  atomic_llong unfinished;
} world_t;

extern world_t world;

/* These four are for the main thread, which runs fx.loop. `threads` is for
 * each scheduler; 0 picks a few. */
void world_start(rng_t* rng, int threads);
void world_stop(rng_t* rng);
/* Once the producers have ended: waits until every executor has closed. */
void world_await_close(void);
/* Waits for the last callbacks, and checks the counters. */
void world_finish(void);

/* Any open target, which stays open until target_release(). */
target_t* target_pick(rng_t* rng);
/* The same for a given one. False if it is closing. */
bool target_acquire(target_t* target);
void target_release(target_t* target);
target_t* target_of(const uvs_executor_t* executor);
/* Where the `done` of a task goes that this thread submits to `target`. */
target_t* default_reply(target_t* target);

static inline bool is_private(const target_t* target) {
  return target->kind < PRIVATE_KINDS;
}

/* Whether its jobs may have lost their thread. */
static inline bool may_be_degraded(const target_t* target) {
  return is_private(target) && target->model->deaths > 0 &&
         target->model->options.restart_policy != UVS_RESTART_ALWAYS;
}

static inline bool may_discard(const target_t* target) {
  return is_private(target) &&
         (target->model->options.on_full != NULL ||
          target->model->options.full_policy >= UVS_FULL_DISCARD);
}

static inline bool close_waits_for_timers(const target_t* target) {
  return target->model != NULL &&
         (target->model->options.flags & (UVS_FINISH_DELAYED | UVS_DRAIN));
}

static inline void expect_internal_tasks(const target_t* target) {
  if (is_private(target))
    target->model->has_internal_tasks = true;
}

#endif
