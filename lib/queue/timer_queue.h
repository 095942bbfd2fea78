/* Where TIMER jobs wait. Each worker and each loop has one; the pool shares its
 * own with the serial executors. A job enters and leaves TIMER with the lock
 * held, or else the thread that took it comes for the lock next. */
#ifndef UVS_QUEUE_TIMER_QUEUE_H
#define UVS_QUEUE_TIMER_QUEUE_H

#include "base/locked_wheel.h"
#include "queue/job.h"

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(bool) firing;
  uint64_t count; /* of the jobs that wait for a time */
  uvs__locked_wheel_t wheel;
} uvs__timer_queue_t;

static inline void uvs__timer_queue_init(uvs__timer_queue_t* timers,
                                         uint64_t now) {
  uvs__locked_wheel_init(&timers->wheel, now);
}

static inline uint64_t uvs__timer_queue_next(const uvs__timer_queue_t* timers) {
  return uvs__locked_wheel_next(&timers->wheel);
}

static inline void uvs__timer_queue_lock(uvs__timer_queue_t* timers) {
  uvs__locked_wheel_lock(&timers->wheel);
}

/* True if the next timer is sooner than before. */
static inline bool uvs__timer_queue_unlock(uvs__timer_queue_t* timers) {
  return uvs__locked_wheel_unlock(&timers->wheel);
}

/* One thread at a time moves due timers to their queues, which keeps them in
 * order. No thread waits for that: false means that another is at it. */
static inline bool uvs__timer_queue_begin_firing(uvs__timer_queue_t* timers) {
  /* Acquire pairs with the release below. */
  return !atomic_exchange_explicit(&timers->firing, true, memory_order_acquire);
}

static inline void uvs__timer_queue_end_firing(uvs__timer_queue_t* timers) {
  atomic_store_explicit(&timers->firing, false, memory_order_release);
}

/* The rest need the lock. */

/* A deferred job with no deadline waits to be resumed, and is in no wheel. */
static inline bool uvs__job_waits_for_time(const uvs__job_t* job) {
  return !(job->flags & UVS__JOB_DEFERRED) || job->alarm.deadline != UVS__NEVER;
}

static inline void uvs__timer_queue_add(uvs__timer_queue_t* timers,
                                        uvs__job_t* job) {
  if (!uvs__job_waits_for_time(job))
    return;

  uvs__locked_wheel_add(
      &timers->wheel, &job->alarm, job->flags & UVS__JOB_UNDELAYED);
  timers->count++;
}

static inline void uvs__timer_queue_remove(uvs__timer_queue_t* timers,
                                           uvs__job_t* job) {
  if (!uvs__job_waits_for_time(job))
    return;

  uvs__locked_wheel_remove(
      &timers->wheel, &job->alarm, job->flags & UVS__JOB_UNDELAYED);
  timers->count--;
}

/* Removes the next job that is due, if any. */
static inline uvs__job_t* uvs__timer_queue_pop(uvs__timer_queue_t* timers,
                                               uint64_t now) {
  uvs__link_t* link = uvs__locked_wheel_pop(&timers->wheel, now);

  if (link == NULL)
    return NULL;

  timers->count--;
  return uvs__job_at_alarm(link);
}

#endif
