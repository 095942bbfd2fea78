/* The executor that any of a scheduler's threads may serve.
 *
 * Jobs of normal priority come from outside through one inbox. A thread gathers
 * all of them into its local queue, and what its tasks submit goes straight
 * there. Any thread may steal from a local queue, so nothing waits behind a
 * stuck thread. Jobs of other priorities share one queue and leave it one at a
 * time, which keeps priority strict. The jobs that a join waits for go there
 * too, so that joins end before others begin.
 *
 * If no thread is left and none can be started, tasks and timers end with
 * UV_ESRCH. Posts and `done`s cannot fail, so the host loop runs them. */
#ifndef UVS_EXECUTORS_POOL_H
#define UVS_EXECUTORS_POOL_H

#include "threads/idle.h"
#include "threads/table.h"

typedef struct {
  uvs_executor_t executor;
  uvs__threads_t* threads;
  _Alignas(UVS__CACHE_LINE) uvs__inbox_t inbox;
  _Alignas(UVS__CACHE_LINE) uvs__queue_t priority_queue;
  uvs__timer_queue_t timers;
} uvs__pool_t;

/* For zeroed memory. */
void uvs__pool_init(uvs__pool_t* pool, uvs__threads_t* threads);

static inline uvs__pool_t* uvs__pool_of(const uvs__engine_t* engine) {
  return UVS__CONTAINER_OF(engine->pool, uvs__pool_t, executor);
}

/* Queues a job. uvs__pool_notify() must follow, unless the calling thread is
 * one of the pool's and about to look for work. */
void uvs__pool_put(uvs__pool_t* pool, uvs__job_t* job);
bool uvs__pool_has_work(const uvs__pool_t* pool);

/* With the calling thread's local queue locked. The job goes behind those from
 * outside, which it could otherwise starve. */
static inline void uvs__pool_put_local(uvs__pool_t* pool, uvs__job_t* job) {
  if (!uvs__inbox_empty(&pool->inbox))
    uvs__queue_gather(uvs__self.local_queue, &pool->inbox);
  uvs__queue_append(uvs__self.local_queue, job);
}

static inline bool uvs__pool_timers_unwatched(const uvs__pool_t* pool) {
  return uvs__idle_unwatched(pool->threads,
                             uvs__timer_queue_next(&pool->timers));
}

/* Whether new work needs its producer to wake or start a thread. */
static inline bool uvs__pool_needs_thread(const uvs__pool_t* pool) {
  return (uvs__idle_sleeping(pool->threads) > 0 ||
          uvs__threads_can_grow(pool->threads)) &&
         uvs__idle_searching(pool->threads) <= 0;
}

/* Call the next three with no lock held but a service's. */

/* Wakes or starts a thread, to look at the pool by `deadline`. */
void uvs__pool_find_thread(uvs__pool_t* pool, uint64_t deadline);

/* There is work in the pool. */
static inline void uvs__pool_notify(uvs__pool_t* pool) {
  if (uvs__pool_needs_thread(pool))
    uvs__pool_find_thread(pool, 0);
}

/* There may be work, or timers that no thread watches. */
void uvs__pool_recheck(uvs__pool_t* pool);

/* The two operations that a serial executor shares with the pool. */
uvs__timer_queue_t* uvs__pool_timers(uvs_executor_t* executor);
int uvs__pool_ensure_thread(uvs_executor_t* executor);

/* Splits `jobs`, whose thread is gone: those that can fail go to `failed`, and
 * the rest stay. */
void uvs__split_orphans(uvs__list_t* jobs, uvs__list_t* failed);

/* For the pool's threads. */

void uvs__pool_hand_on(uvs__pool_t* pool, bool for_long);

/* Before any of the user's code, so that a thread that gets stuck swallows no
 * wake-up. `for_long`: it is about to run a task, rather than just its loop. */
static inline void uvs__pool_become_busy(uvs__pool_t* pool,
                                         uvs__thread_t* thread,
                                         bool for_long) {
  if (thread->idle.searching) {
    if (uvs__idle_stop_searching(thread))
      uvs__pool_hand_on(pool, for_long);
  } else if ((uvs__queue_levels(&thread->local_queue) |
              uvs__queue_levels(&pool->priority_queue)) != 0) {
    /* It queued these for itself, and told nobody. */
    uvs__pool_notify(pool);
  }
}

/* The levels with work. Other threads' queues are looked at only if that could
 * beat `elsewhere`, the levels at which the thread has other work. */
unsigned uvs__pool_levels(const uvs__pool_t* pool,
                          const uvs__thread_t* thread,
                          unsigned elsewhere);
/* These two may find nothing. */
uvs__job_t* uvs__pool_pop_priority(uvs__pool_t* pool, unsigned level);

static inline uvs__job_t* uvs__pool_pop_local(uvs__pool_t* pool,
                                              uvs__thread_t* thread,
                                              uvs__spin_t* spin) {
  uvs__queue_t* local = &thread->local_queue;
  uvs__job_t* job;

  uvs__queue_lock(local);
  if (local->length == 0)
    uvs__spin_note_batch(spin, uvs__queue_gather(local, &pool->inbox));
  job = uvs__queue_pop(local, UVS__LEVEL_NORMAL);
  uvs__queue_unlock(local);
  return job;
}

/* If this job of the pool's waits to start in the calling thread's local queue,
 * puts it ahead of all of normal priority. */
void uvs__pool_promote(uvs__pool_t* pool, uvs__job_t* job);

/* Takes the oldest jobs of the first thread after `previous` that has any,
 * and returns that thread's index; or -1. A `patient` thief leaves a lone job
 * to a thread that is getting through its jobs quickly. */
int uvs__pool_steal(uvs__pool_t* pool,
                    uvs__thread_t* thread,
                    int previous,
                    bool patient);

#endif
