/* What the owner of a job can do with it: queue it, or end it. All of these
 * need a visit to the job's executor. */
#ifndef UVS_EXEC_FINISH_H
#define UVS_EXEC_FINISH_H

#include "base/ledger.h"
#include "exec/hold.h"

/* Queues a job that has just become POSTED or QUEUED. */
void uvs__job_publish(uvs__job_t* job);

/* Marks a job that is about to be QUEUED, if its task can expire. It has been
 * waiting since `since`. */
void uvs__job_set_expiry(uvs__job_t* job, uint64_t since);

/* Queues a RUNNING or MOVING job whatever the bound, taking a slot if it is
 * flagged so; or ends it if it was cancelled. */
void uvs__job_requeue(uvs__job_t* job);

bool uvs__job_unwatch_slowly(uvs__job_t* job);

/* For a job that has left its queue: it can no longer expire or be evicted.
 * Returns whether it is past its expiry. */
static inline bool uvs__job_unwatch(uvs__job_t* job) {
  return (job->flags & (UVS__JOB_EXPIRES | UVS__JOB_EVICTABLE)) != 0 &&
         uvs__job_unwatch_slowly(job);
}

/* After a run: true if `status` asked for another, and the job has gone. */
static inline bool uvs__job_carry_on(uvs__job_t* job, int status) {
  if (status == UVS_YIELD)
    uvs__job_requeue(job);
  else if (status == 0 && (job->flags & UVS__JOB_REPEATS))
    uvs__timer_repeat(job);
  else
    return false;
  return true;
}

/* The counter for a job that was kept from running. */
static inline uvs__counter_t uvs__counter_for(int status) {
  if (status == UV_ETIMEDOUT)
    return UVS__EXPIRED;
  return status == UV_ENOBUFS ? UVS__DISCARDED : UVS__CANCELLED;
}

/* Lets go of a job's executor, and counts its end. In that order: the crew
 * stays for a serial executor that this drains. */
static inline void uvs__job_account(uvs_executor_t* executor,
                                    unsigned flags,
                                    uvs__counter_t counter) {
  uvs__crew_t* crew = uvs__executor_private(executor) ? executor->crew : NULL;

  uvs__unhold(executor, flags & UVS__JOB_LOCAL);
  if (crew != NULL)
    uvs__crew_settle(crew, counter, 1);
}

/* Makes the job ENDED. */
static inline void uvs__job_conclude(uvs__job_t* job,
                                     int status,
                                     uvs__counter_t counter) {
  job->status = status;
  job->origin = job->executor->crew;
  uvs__job_set(job, UVS__ENDED);
  if (!(job->flags & UVS__JOB_WAITER))
    uvs__job_account(job->executor, job->flags, counter);
}

/* Sends an ENDED job to its reply executor. */
void uvs__job_reply(uvs__job_t* job);
/* Both. */
void uvs__job_end(uvs__job_t* job, int status, uvs__counter_t counter);

#endif
