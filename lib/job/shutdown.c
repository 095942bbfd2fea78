#include "job/shutdown.h"

#include "job/blocked.h"
#include "job/timer.h"
#include "uvsched/executor.h"

static void cancel_timers_and_waiters(uvs__engine_t* engine) {
  uvs__list_t dropped = {NULL};

  uvs__capacity_drop_waiters(&engine->capacity, &dropped);
  uvs__engine_collect(engine, uvs__timers_drop_refused, &dropped);
  uvs__jobs_fail(&dropped, UV_ECANCELED);
  uvs__engine_wake_workers(engine);
  uvs__lifecycle_advance(engine);
}

void uvs__engine_shut_down(uvs__engine_t* engine) {
  if (uvs__lifecycle_shut_down(engine))
    cancel_timers_and_waiters(engine);
}

void uvs__engine_abort(uvs__engine_t* engine, uvs__job_t* on_abort) {
  if (!uvs__lifecycle_abort(engine))
    return;

  on_abort->executor->ops->push(on_abort->executor, on_abort);
  /* The waiters go first, as the emptied queue would otherwise serve them. */
  cancel_timers_and_waiters(engine);
  uvs__cancel_all_queued(engine);
  uvs__blocked_wake_cancelled();
}

int uvs__executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg) {
  uvs__list_t dropped = {NULL};
  uvs__refs_t* pin;
  bool first;

  if (!uvs__executor_try_ref(executor, UVS__WEAK_REF))
    return UV_EALREADY;

  pin = uvs__pin(executor);
  first = uvs__executor_mark_closed(executor, cb, arg);
  if (first) {
    uvs__timers_drop_refused(executor, &dropped);
    uvs__jobs_fail(&dropped, UV_ECANCELED);
    executor->ops->notify(executor);
  }

  uvs__executor_unref(executor, UVS__WEAK_REF);
  uvs__unpin(pin);
  return first ? 0 : UV_EALREADY;
}

int uvs_executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg) {
  if (executor == NULL || !(executor->traits & UVS__EXECUTOR_USER_CLOSES))
    return UV_EINVAL;
  if (uvs__engine_inherited(executor->engine))
    return UV_ESHUTDOWN;
  return uvs__executor_close(executor, cb, arg);
}
