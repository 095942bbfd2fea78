#include "job/expiry.h"

static uvs_executor_t* expiry_loop_of(const uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;

  return executor->engine != NULL ? executor->engine->host : executor;
}

static uint64_t expire_ns(uvs__job_t* job) {
  return uvs__task_of(job)->expire_ms * UVS__MS;
}

void uvs__expiry_set(uvs__job_t* job, uint64_t since) {
  job->alarm.deadline = since + expire_ns(job);
  job->flags |= UVS__JOB_EXPIRES;
}

void uvs__expiry_add(uvs__job_t* job) {
  uvs_executor_t* loop = expiry_loop_of(job);
  uvs__locked_wheel_t* expiry = loop->ops->loop->expiry(loop);

  uvs__locked_wheel_lock(expiry);
  uvs__locked_wheel_add(expiry, &job->alarm, false);
  if (uvs__locked_wheel_unlock(expiry))
    loop->ops->notify(loop);
}

bool uvs__expiry_remove(uvs__job_t* job) {
  uvs_executor_t* loop = expiry_loop_of(job);
  uvs__locked_wheel_t* expiry = loop->ops->loop->expiry(loop);
  bool expired;

  uvs__locked_wheel_lock(expiry);
  if (uvs__linked(&job->alarm.link))
    uvs__locked_wheel_remove(expiry, &job->alarm, false);
  uvs__locked_wheel_unlock(expiry);

  expired = uvs__engine_now(job->executor->engine) >= job->alarm.deadline;
  /* A repeat counts its period from when it was due. */
  job->alarm.deadline -= expire_ns(job);
  return expired;
}

/* A thread that wins a job from us must take our lock before it can end that
 * job, so the job's memory is valid here. */
void uvs__expiry_take_due(uvs__locked_wheel_t* expiry,
                          uint64_t now,
                          uvs__list_t* expired) {
  uvs__link_t* link;

  uvs__locked_wheel_lock(expiry);
  while ((link = uvs__locked_wheel_pop(expiry, now)) != NULL) {
    if (uvs__job_swap(uvs__job_at_alarm(link), UVS__QUEUED, UVS__DROPPING))
      uvs__list_append(expired, link);
  }
  uvs__locked_wheel_unlock(expiry);
}

void uvs__expiry_note_timer(uvs__engine_t* engine, bool expires, bool sooner) {
  bool watching = uvs__host_fires_timers(engine);

  if (!watching && expires)
    uvs__engine_note_expiring_timer(engine);
  if (watching ? sooner : expires)
    engine->host->ops->notify(engine->host);
}
