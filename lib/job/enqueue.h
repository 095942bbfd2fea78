/* Putting a job in its executor's queue. The caller owns the job, and has a pin
 * on that executor. */
#ifndef UVS_JOB_ENQUEUE_H
#define UVS_JOB_ENQUEUE_H

#include "job/complete.h"

/* For a job that has just become POSTED or QUEUED. */
void uvs__job_enqueue(uvs__job_t* job);

/* Queues a RUNNING or MOVING job whatever the bound, taking a permit if it is
 * flagged so; or ends it, if it was cancelled. */
void uvs__job_requeue(uvs__job_t* job);

/* Takes a permit, even one past the bound. */
void uvs__force_permit(uvs__engine_t* engine);

/* Cancels every QUEUED job of the scheduler's executors and its host. */
void uvs__cancel_all_queued(uvs__engine_t* engine);

/* After each push of a job that has a `done`: an abort that came meanwhile may
 * have emptied the queue just before it. `engine` may be NULL. */
static inline void uvs__recheck_abort(uvs__engine_t* engine) {
  if (uvs__engine_aborted(engine))
    uvs__cancel_all_queued(engine);
}

#endif
