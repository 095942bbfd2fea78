#include "exec/finish.h"

#include "exec/drop.h"

void uvs__job_set_expiry(uvs__job_t* job, uint64_t since) {
  job->alarm.deadline = since + uvs__task_of(job)->expire_ms * UVS__MS;
  job->flags |= UVS__JOB_EXPIRES;
}

bool uvs__job_unwatch_slowly(uvs__job_t* job) {
  bool late = false;

  if (job->flags & UVS__JOB_EVICTABLE)
    uvs__victims_remove(job);

  if (job->flags & UVS__JOB_EXPIRES) {
    uvs__expiry_remove(job);
    late = uv_hrtime() > job->alarm.deadline;
    /* A repeat counts its period from when it was due. */
    job->alarm.deadline -= uvs__task_of(job)->expire_ms * UVS__MS;
  }

  uvs__job_unflag(job, UVS__JOB_EXPIRES | UVS__JOB_EVICTABLE);
  return late;
}

void uvs__job_publish(uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  uvs__crew_t* crew = job->reply != NULL ? executor->crew : NULL;

  if (job->flags & UVS__JOB_EVICTABLE)
    uvs__victims_add(job);
  if (job->flags & UVS__JOB_EXPIRES)
    uvs__expiry_add(job);
  executor->ops->push(executor, job);

  /* An abort that came meanwhile may have swept the queue before the push. */
  if (uvs__crew_aborted(crew))
    uvs__drop_all_queued(crew);
}

void uvs__job_requeue(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;

  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  if (uvs__crew_aborted(crew) || !uvs__job_move(job, UVS__QUEUED)) {
    uvs__job_unflag(job, UVS__JOB_SLOT | UVS__JOB_YIELDED | UVS__JOB_EXPIRES);
    uvs__job_end(job, UV_ECANCELED, UVS__CANCELLED);
    return;
  }

  if (job->flags & UVS__JOB_SLOT)
    uvs__room_force(crew);
  uvs__job_publish(job);
}

/* A crew that gives up does not wait for its replies. Its host inherits them
 * while it is open, and running one only releases its holds. */
static void reply_to_impatient(uvs_executor_t* reply, uvs__job_t* job) {
  uvs_executor_t* host = &reply->crew->host.executor;

  if (uvs__hold_count(host)) {
    reply->ops->push(reply, job);
    uvs__hold_uncount(host);
  } else {
    uvs__stage_t nowhere = {0};

    uvs__stage_run(&nowhere, job);
  }
}

void uvs__job_reply(uvs__job_t* job) {
  uvs_executor_t* reply = job->reply;
  uvs__refs_t* visit = uvs__visit(reply);

  /* The work is over, and holding its `done` back would help nobody. */
  if (job->level < UVS__LEVEL_NORMAL)
    job->level = UVS__LEVEL_NORMAL;

  if (uvs__executor_private(reply) &&
      reply->crew->options.give_up_ms != UVS_OFF)
    reply_to_impatient(reply, job);
  else
    reply->ops->push(reply, job);
  uvs__leave(visit);
}

void uvs__job_end(uvs__job_t* job, int status, uvs__counter_t counter) {
  uvs__job_conclude(job, status, counter);
  uvs__job_reply(job);
}
