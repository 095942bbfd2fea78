#include "job/enqueue.h"

#include "job/expiry.h"

void uvs__job_enqueue(uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  uvs__engine_t* engine = job->reply != NULL ? executor->engine : NULL;

  if (job->flags & UVS__JOB_EVICTABLE)
    uvs__eviction_add(&executor->engine->eviction, job);
  if (job->flags & UVS__JOB_EXPIRES)
    uvs__expiry_add(job);
  executor->ops->push(executor, job);
  uvs__recheck_abort(engine);
}

void uvs__force_permit(uvs__engine_t* engine) {
  uvs__queue_t* local = uvs__self.local_queue;

  if (uvs__self.engine != engine) {
    uvs__capacity_force(&engine->capacity, NULL);
    return;
  }

  uvs__queue_lock(local);
  uvs__capacity_force(&engine->capacity, local);
  uvs__queue_unlock(local);
}

void uvs__job_requeue(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;

  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  if (uvs__engine_aborted(engine) || !uvs__job_move(job, UVS__QUEUED)) {
    uvs__job_unflag(job, UVS__JOB_PERMIT | UVS__JOB_YIELDED | UVS__JOB_EXPIRES);
    uvs__job_fail(job, UV_ECANCELED);
    return;
  }

  if (job->flags & UVS__JOB_PERMIT)
    uvs__force_permit(engine);
  uvs__job_enqueue(job);
}

static void drop_queued(uvs_executor_t* executor, uvs__list_t* dropped) {
  executor->ops->drop_all(executor, dropped);
}

/* The freed permits are not announced: a shutdown leaves nobody waiting. */
void uvs__cancel_all_queued(uvs__engine_t* engine) {
  uvs__list_t dropped = {NULL};

  uvs__engine_collect(engine, drop_queued, &dropped);
  uvs__engine_wake_workers(engine);
  engine->pool->ops->wake(engine->pool);
  engine->host->ops->wake(engine->host);
  uvs__jobs_fail(&dropped, UV_ECANCELED);
}
