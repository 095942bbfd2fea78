/* Accepting a SUBMITTING job that has its references. All of these need a pin
 * on its executor. */
#ifndef UVS_SUBMIT_ADMIT_H
#define UVS_SUBMIT_ADMIT_H

#include "job/enqueue.h"

/* For a private executor, the job must have been counted as enqueued, and have
 * a permit. */
static inline void uvs__admit(uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;

  assert(uvs__job_state(job) == UVS__SUBMITTING);
  uvs__trace_submit(job);
  if (uvs__executor_private(executor))
    job->flags |= UVS__JOB_PERMIT;

  if (job->reply != NULL) {
    if (uvs__task_of(job)->expire_ms != 0)
      job->flags |= UVS__JOB_EXPIRES;
    if (uvs__executor_private(executor) && executor->engine->config.may_evict &&
        !(job->flags & UVS__JOB_UNBOUNDED) && uvs__eviction_prepare(job))
      job->flags |= UVS__JOB_EVICTABLE;
  }

  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  uvs__job_set(job, job->reply != NULL ? UVS__QUEUED : UVS__POSTED);
  uvs__job_enqueue(job);
}

/* The same for a job that has neither yet, whatever the bound. */
static inline void uvs__admit_by_force(uvs__job_t* job) {
  uvs__engine_count(job->executor->engine, UVS__ENQUEUED, 1);
  uvs__force_permit(job->executor->engine);
  uvs__admit(job);
}

/* The same for a job whose producer has tried for a permit, with this result.
 * The permit serves as the pin. */
static inline int uvs__admit_with_permit(uvs__job_t* job, int err) {
  uvs__engine_t* engine = job->executor->engine;

  if (err != 0)
    return err;

  uvs__admit(job);
  uvs__capacity_exit(&engine->capacity, 1);
  return 0;
}

/* The work reference keeps an abort from ending the threads meanwhile. */
static inline int uvs__take_permit_for_flow(uvs__engine_t* engine) {
  int err = uvs__engine_ref_work(engine);

  if (err != 0)
    return err;

  err = uvs__capacity_take(&engine->capacity, true);
  uvs__engine_unref_work(engine);
  return err;
}

/* A thread's own work goes on during a shutdown, and so does a flow. */
static inline int uvs__take_permit(uvs__engine_t* engine) {
  if (uvs__self.flow == engine)
    return uvs__take_permit_for_flow(engine);
  return uvs__capacity_take(
      &engine->capacity,
      uvs__self.engine == engine && uvs__engine_accepts(engine));
}

#endif
