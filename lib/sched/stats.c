#include "sched/sched.h"

static uint64_t count_timers(uvs__alarms_t* timers) {
  uint64_t count;

  uvs__lock(&timers->lock);
  count = timers->count;
  uvs__unlock(&timers->lock);
  return count;
}

static void read_threads(uvs__crew_t* crew, uvs_stats_t* stats) {
  uv_mutex_lock(&crew->mutex);
  stats->state = uvs__crew_state(crew);
  stats->threads = atomic_load(&crew->live);
  stats->peak_threads = crew->peak;
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    const uvs__worker_t* worker = &crew->workers[i];

    stats->active_threads +=
        uvs__worker_life(worker) == UVS__LIVE &&
        uvs__stage_beat(&worker->stage) % 2 == 1 &&
        uvs__stage_label(&worker->stage) != uvs__loop_label;
  }
  uv_mutex_unlock(&crew->mutex);
}

void uvs_sched_stats(uvs_sched_t* sched, uvs_stats_t* stats) {
  uvs__crew_t* crew;

  if (stats == NULL)
    return;
  *stats = (uvs_stats_t){0};
  if (sched == NULL)
    return;

  crew = &sched->crew;
  read_threads(crew, stats);
  stats->queue_depth = uvs__room_depth(crew);
  stats->timers = count_timers(&crew->pool.timers);
  for (int i = 0; i < uvs__crew_span(crew); i++)
    stats->timers += count_timers(&crew->workers[i].timers);

  /* Each end before its beginning, so that it never seems to run ahead. */
  stats->executed = uvs__crew_total(crew, UVS__EXECUTED);
  stats->cancelled = uvs__crew_total(crew, UVS__CANCELLED);
  stats->expired = uvs__crew_total(crew, UVS__EXPIRED);
  stats->discarded = uvs__crew_total(crew, UVS__DISCARDED);
  stats->enqueued = uvs__crew_total(crew, UVS__ENQUEUED);
  stats->rejected = uvs__crew_total(crew, UVS__REJECTED);
  stats->queue_full = uvs__crew_total(crew, UVS__QUEUE_FULL);
  stats->slow_tasks = uvs__crew_total(crew, UVS__SLOW_TASKS);
  stats->deadlocks_suspected = uvs__crew_total(crew, UVS__DEADLOCKS_SUSPECTED);
  stats->threads_restarted = uvs__crew_total(crew, UVS__THREADS_RESTARTED);
  stats->threads_degraded = uvs__crew_total(crew, UVS__THREADS_DEGRADED);
}
