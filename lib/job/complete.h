/* Ending a job, and sending it to the executor of its `done`. The caller owns
 * the job, and has a pin on its executor. */
#ifndef UVS_JOB_COMPLETE_H
#define UVS_JOB_COMPLETE_H

#include "job/refs.h"
#include "trace/hooks.h"

bool uvs__job_untrack_slowly(uvs__job_t* job);

/* For a job that has left its queue: it can no longer expire or be evicted.
 * Returns whether it is past its expiry. */
static inline bool uvs__job_untrack(uvs__job_t* job) {
  return (job->flags & (UVS__JOB_EXPIRES | UVS__JOB_EVICTABLE)) != 0 &&
         uvs__job_untrack_slowly(job);
}

/* Lets go of a job's executor, and counts its end. In that order: the threads
 * must stay for a serial executor that this drains. */
static inline void uvs__job_account(uvs_executor_t* executor,
                                    unsigned flags,
                                    uvs__counter_t counter) {
  uvs__engine_t* engine =
      uvs__executor_private(executor) ? executor->engine : NULL;

  uvs__unref_work(executor, flags);
  if (engine != NULL)
    uvs__engine_count_end(engine, counter, 1);
}

static inline void uvs__job_mark_ended(uvs__job_t* job,
                                       int status,
                                       uvs__counter_t counter) {
  assert(uvs__job_has_owner(job) && job->reply != NULL);
  job->status = status;
  job->origin = job->executor->engine;
  uvs__job_set(job, UVS__ENDED);
  if (!(job->flags & UVS__JOB_WAITER))
    uvs__job_account(job->executor, job->flags, counter);
}

/* Where the job's `done` runs. */
static inline uvs_executor_t* uvs__job_done_executor(const uvs__job_t* job) {
  return (job->flags & UVS__JOB_REPLY_ON_POOL) ? job->reply->engine->pool
                                               : job->reply;
}

/* Sends an ENDED job to its reply executor. */
void uvs__job_reply(uvs__job_t* job);
/* From the `done` of a job with UVS__JOB_REPLY_ON_POOL: has it called once
 * more, on its reply executor. */
void uvs__job_reply_again(uvs__job_t* job);
/* Both steps, for a job whose work has run. */
void uvs__job_complete(uvs__job_t* job, int status);
/* Both steps, for a job that was kept from running, and is in no queue. */
void uvs__job_fail(uvs__job_t* job, int status);
void uvs__jobs_fail(uvs__list_t* jobs, int status);

void uvs__serve_capacity_waiters(uvs__engine_t* engine);

/* Call it after freeing a permit, with no lock held. */
static inline void uvs__permits_freed(uvs__engine_t* engine) {
  if (uvs__capacity_wanted(&engine->capacity))
    uvs__serve_capacity_waiters(engine);
}

#endif
