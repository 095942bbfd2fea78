#include "job/cancel.h"

#include "job/blocked.h"
#include "job/expiry.h"
#include "job/timer.h"
#include "uvsched/work.h"

/* For a job that the caller turned from QUEUED to DROPPING. It can be out of
 * reach only while a thread is between marking it QUEUED and pushing it, or is
 * carrying it from one of the pool's queues to another. */
static void remove_from_queue(uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  unsigned steps = 0;

  while (uvs__job_place(job) != UVS__PLACE_NONE &&
         !executor->ops->remove(executor, job))
    uvs__back_off(&steps);
}

static void fail_removed(uvs__job_t* job, int status) {
  uvs_executor_t* executor = job->executor;

  executor->ops->wake(executor);
  if (uvs__executor_private(executor))
    uvs__permits_freed(executor->engine);
  uvs__job_fail(job, status);
}

void uvs__expire_jobs(uvs__locked_wheel_t* expiry, uint64_t now) {
  uvs__list_t expired = {NULL};

  if (uvs__locked_wheel_next(expiry) > now)
    return;

  uvs__expiry_take_due(expiry, now, &expired);
  while (!uvs__list_empty(&expired)) {
    uvs__job_t* job = uvs__job_at_alarm(uvs__list_pop(&expired));

    remove_from_queue(job);
    fail_removed(job, UV_ETIMEDOUT);
  }
}

/* The capacity's lock covers the taking too. From then on a consumer may unlink
 * the job and free its permit, which no other thread must collect. */
int uvs__evict_job(uvs__engine_t* engine, unsigned level) {
  uvs__job_t* job;
  int err;

  uvs__capacity_lock(&engine->capacity);
  err = uvs__eviction_take(&engine->eviction, level, &job);
  if (err == 0) {
    remove_from_queue(job);
    uvs__force_permit(engine);
  }
  uvs__capacity_unlock(&engine->capacity);

  if (err == 0)
    fail_removed(job, UV_ENOBUFS);
  return err;
}

static void cancel_waiting(uvs__job_t* job, uint8_t was) {
  uvs__refs_t* pin = uvs__pin(job->executor);

  if (was == UVS__QUEUED) {
    remove_from_queue(job);
    fail_removed(job, UV_ECANCELED);
  } else {
    if (was == UVS__TIMER)
      uvs__timer_remove(job);
    else
      uvs__capacity_remove_waiter(&job->executor->engine->capacity, job);
    uvs__job_fail(job, UV_ECANCELED);
  }
  uvs__unpin(pin);
}

int uvs_cancel(uvs_task_t* task) {
  uvs__job_t* job;

  if (task == NULL)
    return UV_EINVAL;

  job = uvs__job_of(task);
  for (;;) {
    uint8_t state = uvs__job_state(job);

    switch (state) {
      case UVS__IDLE:
      case UVS__SUBMITTING:
      case UVS__POSTED:
        return UV_EINVAL;
      case UVS__QUEUED:
      case UVS__TIMER:
      case UVS__WAITER:
        if (!uvs__job_swap(job, state, UVS__DROPPING))
          break;
        cancel_waiting(job, state);
        return 0;
      case UVS__MOVING:
      case UVS__RUNNING:
        if (!uvs__job_swap(job, state, state | UVS__CANCEL_REQUESTED))
          break;
        if (state == UVS__MOVING)
          return 0;
        uvs__blocked_wake_cancelled();
        return UV_EBUSY;
      default:
        return UV_EBUSY;
    }
  }
}

/* The thread is asked first: a post or an abandoned task has no job left. */
int uvs_cancelled(const uvs_task_t* task) {
  return task != NULL &&
         (uvs__engine_aborted(uvs__self.engine) || uvs__task_cancelled(task));
}

int uvs_current_cancelled(void) {
  return uvs__thread_cancelled(&uvs__self);
}
