#include "exec/drop.h"

#include "exec/finish.h"

/* The job can be out of reach only while a thread is between marking it QUEUED
 * and pushing it, or is carrying it from one lane to another. */
void uvs__drop_fetch(uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  unsigned steps = 0;

  while (uvs__job_place(job) != UVS__PLACE_LOOSE &&
         !executor->ops->remove(executor, job))
    uvs__back_off(&steps);
}

void uvs__drop_fetched(uvs__job_t* job, int status) {
  uvs_executor_t* executor = job->executor;

  uvs__job_unwatch(job);
  executor->ops->wake(executor);
  if (uvs__executor_private(executor))
    uvs__room_notify(executor->crew);
  uvs__job_end(job, status, uvs__counter_for(status));
}

void uvs__drop_claimed(uvs__list_t* claimed, int status) {
  uvs__job_t* job;

  while ((job = uvs__job_pop(claimed)) != NULL) {
    uvs__job_unwatch(job);
    uvs__job_end(job, status, uvs__counter_for(status));
  }
}

static void claim_queued(uvs_executor_t* executor, uvs__list_t* claimed) {
  executor->ops->claim(executor, claimed);
}

/* No room is announced: shutdown has sent away all who waited for it. */
void uvs__drop_all_queued(uvs__crew_t* crew) {
  uvs__list_t claimed = {NULL};

  uvs__crew_each_executor(crew, claim_queued, &claimed);
  uvs__crew_wake_all(crew);
  uvs__drop_claimed(&claimed, UV_ECANCELED);
}

static void cancel_claimed(uvs__job_t* job, uint8_t was) {
  uvs__refs_t* visit = uvs__visit(job->executor);

  if (was == UVS__QUEUED) {
    uvs__drop_fetch(job);
    uvs__drop_fetched(job, UV_ECANCELED);
  } else {
    if (was == UVS__TIMER)
      uvs__timer_remove(job);
    else
      uvs__room_remove_waiter(job);
    uvs__job_end(job, UV_ECANCELED, UVS__CANCELLED);
  }
  uvs__leave(visit);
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
      case UVS__HELD:
      case UVS__POSTED:
        return UV_EINVAL;
      case UVS__QUEUED:
      case UVS__TIMER:
      case UVS__WAITER:
        if (!uvs__job_swap(job, state, UVS__DROPPING))
          break;
        cancel_claimed(job, state);
        return 0;
      case UVS__MOVING:
      case UVS__RUNNING:
        if (!uvs__job_swap(job, state, state | UVS__ASKED))
          break;
        return state == UVS__MOVING ? 0 : UV_EBUSY;
      default:
        return UV_EBUSY;
    }
  }
}

int uvs_cancelled(const uvs_task_t* task) {
  const uvs__job_t* job;
  uint8_t state;

  if (task == NULL)
    return 0;

  /* The thread is asked first: a post or an abandoned task has no job left. */
  if (uvs__self.worker != NULL &&
      uvs__crew_aborted(uvs__self.worker->executor.crew))
    return 1;

  job = (const void*) task->private_;
  state = uvs__job_state(job);
  return (state & UVS__ASKED) != 0 ||
         (state == UVS__RUNNING && uvs__crew_aborted(job->executor->crew));
}
