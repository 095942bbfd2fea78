/* The engine is what all the executors of one scheduler share. Each part has
 * the one file that writes it, and the fields here are constant. */
#ifndef UVS_ENGINE_ENGINE_H
#define UVS_ENGINE_ENGINE_H

#include "base/clock.h"
#include "engine/config.h"
#include "engine/counters.h"
#include "engine/executor.h"
#include "engine/lifecycle.h"
#include "engine/self.h"
#include "queue/capacity.h"
#include "queue/eviction.h"

struct uvs__engine_s {
  uvs_executor_t* pool;
  uvs_executor_t* host;
  uvs_executor_t** workers; /* one for each slot */
  uvs__clock_t clock;
  uvs__config_t config;

  uvs__lifecycle_t lifecycle;
  uvs__counters_t counters;
  uvs__capacity_t capacity;
  _Alignas(UVS__CACHE_LINE) uvs__eviction_t eviction;
  _Alignas(UVS__CACHE_LINE) uvs__executor_list_t serials; /* and limited */
  uvs__list_t backlogs;                       /* engine/backlog.c writes it */
  _Alignas(UVS__CACHE_LINE) uvs__refs_t refs; /* for the scheduler's memory */
  uvs__throttle_t full_reports;
  /* See job/expiry.h. Sequentially consistent, as a wheel's `next` is. */
  _Alignas(UVS__CACHE_LINE) _Atomic(bool) has_expiring_timers;
  uvs__cache_t tasks_to_lend; /* for uvs_call() */
};

/* For zeroed memory with its `config` filled in. It leaves the caller one
 * reference. The executors are initialised afterwards. */
int uvs__engine_init(uvs__engine_t* engine,
                     uvs_executor_t* pool,
                     uvs_executor_t* host,
                     void (*destroy)(uvs__refs_t* refs));
void uvs__engine_destroy(uvs__engine_t* engine);
void uvs__engine_set_worker(uvs__engine_t* engine,
                            int index,
                            uvs_executor_t* worker);
void uvs__engine_note_expiring_timer(uvs__engine_t* engine);

/* Calls `collect` for the pool, the workers, the serial executors and the host.
 */
void uvs__engine_collect(uvs__engine_t* engine,
                         uvs__collect_cb collect,
                         uvs__list_t* jobs);
void uvs__engine_wake_workers(uvs__engine_t* engine);
uint64_t uvs__engine_total(const uvs__engine_t* engine, uvs__counter_t counter);

static inline uint32_t uvs__engine_status(const uvs__engine_t* engine) {
  return atomic_load(&engine->lifecycle.status);
}

static inline int32_t uvs__engine_state(const uvs__engine_t* engine) {
  return (int32_t) (uvs__engine_status(engine) & UVS__STATE_MASK);
}

static inline bool uvs__engine_running(const uvs__engine_t* engine) {
  return uvs__engine_status(engine) == UVS_STATE_RUNNING;
}

/* `engine` may be NULL, here and in the next five: it then has real time. */
static inline const uvs__clock_t* uvs__engine_clock(
    const uvs__engine_t* engine) {
  return engine != NULL ? &engine->clock : NULL;
}

static inline uint64_t uvs__engine_now(const uvs__engine_t* engine) {
  return uvs__clock_now(uvs__engine_clock(engine));
}

static inline uint64_t uvs__engine_time_at(const uvs__engine_t* engine,
                                           uint64_t real_now) {
  return uvs__clock_at(uvs__engine_clock(engine), real_now);
}

static inline bool uvs__engine_aborted(const uvs__engine_t* engine) {
  return engine != NULL && (uvs__engine_status(engine) & UVS__ABORTED);
}

static inline bool uvs__engine_inherited(const uvs__engine_t* engine) {
  return engine != NULL && uvs__config_inherited(&engine->config);
}

static inline bool uvs__engine_is_mine(const uvs__engine_t* engine) {
  return engine != NULL && uvs__self.engine == engine;
}

static inline bool uvs__engine_given_up(const uvs__engine_t* engine) {
  return (uvs__engine_status(engine) & UVS__GIVEN_UP) != 0;
}

/* The number of thread slots that are worth looking at. */
static inline int32_t uvs__engine_high_water(const uvs__engine_t* engine) {
  return uvs__counters_high_water(&engine->counters);
}

/* Whether it takes new work from the calling thread. */
static inline bool uvs__engine_accepts(uvs__engine_t* engine) {
  uint32_t status = uvs__engine_status(engine);

  if (status == UVS_STATE_RUNNING)
    return true;
  if (status != UVS_STATE_SHUTDOWN)
    return false;
  if (uvs__self.engine != engine)
    return uvs__self.flow == engine;

  /* A libuv callback may run on a thread that has called itself finished. */
  return uvs__self.running != NULL ||
         uvs__lifecycle_set_finished(
             engine, uvs__self.participant, UVS_STATE_RUNNING);
}

static inline void uvs__engine_count(uvs__engine_t* engine,
                                     uvs__counter_t counter,
                                     int64_t change) {
  if (uvs__self.engine == engine)
    uvs__counter_add_own(uvs__self.counters, counter, change);
  else
    uvs__counter_add_shared(&engine->counters, counter, change);
}

/* For a count that may let a closing scheduler's threads end. Those threads
 * check for that whenever they are about to sleep. Any other thread checks
 * here, and so needs a pin. */
static inline void uvs__engine_count_end(uvs__engine_t* engine,
                                         uvs__counter_t counter,
                                         int64_t change) {
  uvs__engine_count(engine, counter, change);
  if (uvs__self.engine != engine && !uvs__engine_running(engine))
    uvs__lifecycle_advance(engine);
}

static inline void uvs__engine_unref_work(uvs__engine_t* engine) {
  uvs__engine_count_end(engine, UVS__WORK_REFS, -1);
}

/* Takes a work reference, which keeps the threads from ending. */
static inline int uvs__engine_ref_work(uvs__engine_t* engine) {
  uvs__engine_count(engine, UVS__WORK_REFS, 1);
  if (uvs__engine_accepts(engine))
    return 0;

  uvs__engine_unref_work(engine);
  return UV_ESHUTDOWN;
}

/* uvs__levels_pick(), counting the picks that go to an overdue level. With
 * UVS_TIMINGS, the tasks' own waits are counted instead. */
static inline unsigned uvs__engine_pick_level(uvs__engine_t* engine,
                                              uvs__ageing_t* ageing,
                                              unsigned levels,
                                              uint64_t real_now) {
  uint64_t now = uvs__engine_time_at(engine, real_now);
  unsigned level =
      uvs__levels_pick(ageing, &engine->config.max_wait, levels, now);

  if (level != uvs__levels_top(levels) &&
      !(engine->config.options.flags & UVS_TIMINGS))
    uvs__engine_count(engine, UVS__OVERDUE + level, 1);
  return level;
}

#endif
