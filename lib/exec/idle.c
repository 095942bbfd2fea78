#include "exec/idle.h"

#include "exec/slot.h"

static void count_as_woken(uvs__pool_t* pool) {
  atomic_fetch_add(&pool->searching, 1);
  atomic_fetch_sub(&pool->sleeping, 1);
}

bool uvs__idle_rouse(uvs__worker_t* worker) {
  if (!uvs__bell_armed(&worker->bell) || !uvs__bell_claim(&worker->bell))
    return false;

  /* Before the slow send, so that other producers need not wake a second. */
  count_as_woken(&worker->executor.crew->pool);
  uvs__bell_send(&worker->bell);
  return true;
}

/* The lowest index first, so that extra threads go idle and retire. */
static bool rouse_any(uvs__crew_t* crew) {
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    if (uvs__idle_rouse(&crew->workers[i]))
      return true;
  }
  return false;
}

void uvs__pool_call_for_help(uvs__crew_t* crew) {
  if (!rouse_any(crew) && atomic_load(&crew->short_handed))
    uvs__slots_reinforce(crew);
}

bool uvs__idle_timers_unwatched(uvs__crew_t* crew) {
  return uvs__alarms_next(&crew->pool.timers) <
         atomic_load(&crew->pool.watched_until);
}

void uvs__pool_review(uvs__crew_t* crew) {
  if (uvs__pool_has_work(crew) || uvs__idle_timers_unwatched(crew))
    uvs__pool_notify(crew);
}

void uvs__idle_search(uvs__worker_t* worker) {
  if (!worker->searching)
    atomic_fetch_add(&worker->executor.crew->pool.searching, 1);
  worker->searching = true;
}

void uvs__idle_stop_searching(uvs__worker_t* worker, bool for_long) {
  uvs__crew_t* crew = worker->executor.crew;

  worker->searching = false;
  if (atomic_fetch_sub(&crew->pool.searching, 1) > 1)
    return;
  if (atomic_load(&crew->pool.sleeping) <= 0 &&
      !atomic_load(&crew->short_handed))
    return;

  /* Each wake-up runs the loop, which is no reason to start a thread. */
  if (for_long || uvs__pool_has_work(crew))
    uvs__pool_review(crew);
  else if (uvs__idle_timers_unwatched(crew))
    rouse_any(crew);
}

uint64_t uvs__idle_begin_sleep(uvs__worker_t* worker) {
  uvs__pool_t* pool = &worker->executor.crew->pool;
  uint64_t watched;
  uint64_t next;

  atomic_fetch_add(&pool->sleeping, 1);
  uvs__bell_arm(&worker->bell);
  if (worker->searching)
    atomic_fetch_sub(&pool->searching, 1);

  next = uvs__alarms_next(&pool->timers);
  watched = atomic_load(&pool->watched_until);
  while (next < watched) {
    if (atomic_compare_exchange_weak(&pool->watched_until, &watched, next))
      return next;
  }
  return UVS__NEVER;
}

void uvs__idle_end_sleep(uvs__worker_t* worker, uint64_t watched_until) {
  uvs__pool_t* pool = &worker->executor.crew->pool;

  if (uvs__bell_disarm(&worker->bell))
    count_as_woken(pool);
  worker->searching = true;

  /* It fails if another thread has taken on an earlier time. */
  if (watched_until != UVS__NEVER)
    atomic_compare_exchange_strong(
        &pool->watched_until, &watched_until, UVS__NEVER);
}
