/* Jobs that wait for a time, or to be resumed. */
#ifndef UVS_JOB_TIMER_H
#define UVS_JOB_TIMER_H

#include "job/enqueue.h"

/* Whether a timer like this one may no longer wait: its executor is closing. */
bool uvs__timer_refused(const uvs__job_t* job);

/* These two take a job from its owner, and end it if it is refused or was
 * cancelled. They need a pin. */
void uvs__timer_start(uvs__job_t* job, uint64_t delay_ms);
void uvs__timer_repeat(uvs__job_t* job);

/* After a run: true if `status` asked for another, and the job has gone. */
static inline bool uvs__job_run_again(uvs__job_t* job, int status) {
  if (status == UVS_YIELD)
    uvs__job_requeue(job);
  else if (status == 0 && (job->flags & UVS__JOB_REPEATS))
    uvs__timer_repeat(job);
  else
    return false;
  return true;
}

/* For the thread that took the job from TIMER. */
void uvs__timer_remove(uvs__job_t* job);

/* Queues the timers that are due. False if another thread is at it. */
bool uvs__timers_fire(uvs__timer_queue_t* timers, uint64_t now);
/* The same for the pool and all the workers, and the time of their next. */
void uvs__timers_fire_private(uvs__engine_t* engine, uint64_t now);
uint64_t uvs__timers_next_private(uvs__engine_t* engine);

/* Move an executor's timers to `dropped`, as DROPPING. */
void uvs__timers_drop_refused(uvs_executor_t* executor, uvs__list_t* dropped);
void uvs__timers_drop_all(uvs_executor_t* executor, uvs__list_t* dropped);

#endif
