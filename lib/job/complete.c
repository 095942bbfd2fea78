#include "job/complete.h"

#include "job/expiry.h"

bool uvs__job_untrack_slowly(uvs__job_t* job) {
  bool expired = (job->flags & UVS__JOB_EXPIRES) && uvs__expiry_remove(job);

  if (job->flags & UVS__JOB_EVICTABLE)
    uvs__eviction_remove(&job->executor->engine->eviction, job);
  uvs__job_unflag(job, UVS__JOB_EXPIRES | UVS__JOB_EVICTABLE);
  return expired;
}

/* A scheduler that may give up does not wait for its replies. While its host is
 * open, that takes them over; afterwards they are dropped here. */
static void reply_despite_giving_up(uvs_executor_t* reply, uvs__job_t* job) {
  uvs_executor_t* host = reply->engine->host;
  uvs_executor_t* job_reply = job->reply;
  uvs__engine_t* origin = job->origin;
  unsigned flags = job->flags;

  if (uvs__executor_try_ref(host, UVS__WEAK_REF)) {
    reply->ops->push(reply, job);
    uvs__executor_unref(host, UVS__WEAK_REF);
  } else {
    uvs__job_set(job, UVS__IDLE);
    uvs__unref_reply(job_reply, flags, origin);
  }
}

void uvs__job_reply(uvs__job_t* job) {
  uvs_executor_t* reply = uvs__job_done_executor(job);
  uvs__refs_t* pin = uvs__pin(reply);

  assert(uvs__job_state(job) == UVS__ENDED);
  /* The work is over, and holding its `done` back would help nobody. */
  if (job->level < UVS__LEVEL_NORMAL)
    job->level = UVS__LEVEL_NORMAL;

  if (uvs__executor_private(reply) &&
      reply->engine->config.options.give_up_ms != UVS_OFF)
    reply_despite_giving_up(reply, job);
  else
    reply->ops->push(reply, job);
  uvs__unpin(pin);
}

/* Nothing can refuse these references, as the first reply still has its own. */
void uvs__job_reply_again(uvs__job_t* job) {
  assert(uvs__job_state(job) == UVS__IDLE &&
         (job->flags & UVS__JOB_REPLY_ON_POOL));
  uvs__engine_count(job->reply->engine, UVS__WORK_REFS, 1);
  uvs__executor_force_ref(job->reply, UVS__WEAK_REF);
  if (job->flags & UVS__JOB_FOREIGN_REPLY)
    uvs__executor_force_ref(job->origin->host, UVS__WEAK_REF);
  if (job->flags & UVS__JOB_FLOW_REPLY)
    uvs__flow_ref(job->origin);

  uvs__job_unflag(job, UVS__JOB_REPLY_ON_POOL);
  uvs__job_set(job, UVS__ENDED);
  uvs__job_reply(job);
}

void uvs__job_complete(uvs__job_t* job, int status) {
  uvs__job_mark_ended(job, status, UVS__EXECUTED);
  uvs__job_reply(job);
}

void uvs__job_fail(uvs__job_t* job, int status) {
  uvs__counter_t counter = UVS__CANCELLED;

  if (status == UV_ETIMEDOUT)
    counter = UVS__EXPIRED;
  else if (status == UV_ENOBUFS)
    counter = UVS__DISCARDED;

  uvs__job_untrack(job);
  uvs__trace_drop(job, status);
  uvs__job_mark_ended(job, status, counter);
  uvs__job_reply(job);
}

void uvs__jobs_fail(uvs__list_t* jobs, int status) {
  uvs__job_t* job;

  while ((job = uvs__job_pop(jobs)) != NULL)
    uvs__job_fail(job, status);
}

void uvs__serve_capacity_waiters(uvs__engine_t* engine) {
  uvs__list_t served = {NULL};
  uvs__job_t* job;

  uvs__capacity_serve(&engine->capacity, &served);
  while ((job = uvs__job_pop(&served)) != NULL)
    uvs__job_complete(job, 0);
}
