#include "metrics/stats.h"

#include "job/timer.h"
#include "watch/sample.h"

static uint64_t count_timers(uvs__timer_queue_t* timers) {
  uint64_t count;

  uvs__timer_queue_lock(timers);
  count = timers->count;
  uvs__timer_queue_unlock(timers);
  return count;
}

static bool runs_a_task(const uvs__thread_t* thread) {
  return uvs__slot_state(thread) == UVS__SLOT_LIVE &&
         uvs__runner_in_user_code(&thread->runner) &&
         uvs__runner_label(&thread->runner) != uvs__loop_label;
}

uvs_stats_t uvs__stats_read(uvs__runtime_t* runtime) {
  uvs__engine_t* engine = &runtime->engine;
  uvs_stats_t stats = {.state = UVS_STATE_TERMINATED};

  if (uvs__engine_inherited(engine))
    return stats;

  /* While every thread is stuck, due timers would count as timers, though they
   * are tasks that wait to start. */
  uvs__retain(&engine->refs);
  uvs__timers_fire_private(engine, uvs__clock_now(&engine->clock));

  stats.state = uvs__engine_state(engine);
  stats.threads = uvs__threads_live(&runtime->threads);
  stats.peak_threads = uvs__threads_peak(&runtime->threads);
  stats.queue_depth = uvs__capacity_depth(&engine->capacity);
  stats.timers = count_timers(&runtime->pool.timers);
  for (int i = 0; i < uvs__engine_high_water(engine); i++) {
    uvs__thread_t* thread = runtime->threads.all[i];

    stats.active_threads += runs_a_task(thread);
    stats.timers += count_timers(&uvs__per_thread_of(thread)->worker.timers);
  }
  if (stats.active_threads > stats.threads)
    stats.active_threads = stats.threads;

  /* Each end before its beginning, so that it never seems to run ahead. */
  stats.executed = uvs__engine_total(engine, UVS__EXECUTED);
  stats.cancelled = uvs__engine_total(engine, UVS__CANCELLED);
  stats.expired = uvs__engine_total(engine, UVS__EXPIRED);
  stats.discarded = uvs__engine_total(engine, UVS__DISCARDED);
  stats.enqueued = uvs__engine_total(engine, UVS__ENQUEUED);
  stats.rejected = uvs__engine_total(engine, UVS__REJECTED);
  stats.queue_full = uvs__engine_total(engine, UVS__QUEUE_FULL);
  stats.slow_tasks = uvs__engine_total(engine, UVS__SLOW_TASKS);
  stats.deadlocks_suspected =
      uvs__engine_total(engine, UVS__DEADLOCKS_SUSPECTED);
  stats.threads_restarted = uvs__engine_total(engine, UVS__THREADS_RESTARTED);
  stats.threads_degraded = uvs__engine_total(engine, UVS__THREADS_DEGRADED);
  uvs__release(&engine->refs);
  return stats;
}
