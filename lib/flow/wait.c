/* Blocking a plain thread until a future has settled. */
#include "os/wait.h"
#include "base/time.h"
#include "exec/executor.h"
#include "flow/future.h"
#include "os/thread.h"

typedef struct {
  uvs__watcher_t watcher;
  uv_mutex_t mutex;
  uv_cond_t cond;
  bool notified;
} waiter_t;

static void wake_waiter(uvs__watcher_t* watcher, uvs__agenda_t* agenda) {
  waiter_t* waiter = UVS__CONTAINER_OF(watcher, waiter_t, watcher);

  (void) agenda;
  uv_mutex_lock(&waiter->mutex);
  waiter->notified = true;
  uv_cond_signal(&waiter->cond);
  uv_mutex_unlock(&waiter->mutex);
}

static bool await_signal(waiter_t* waiter, uint64_t deadline) {
  bool notified;

  uv_mutex_lock(&waiter->mutex);
  do
    notified = waiter->notified;
  while (!notified &&
         uvs__wait_signalled(&waiter->cond, &waiter->mutex, deadline));
  uv_mutex_unlock(&waiter->mutex);
  return notified;
}

static int block_on(uvs_future_t* future, waiter_t* waiter, uint64_t deadline) {
  if (!uvs__future_watch(future, &waiter->watcher) ||
      await_signal(waiter, deadline))
    return 0;
  if (uvs__future_unwatch(future, &waiter->watcher))
    return UV_ETIMEDOUT;

  /* It settled just now, and the settler is about to touch the waiter. */
  await_signal(waiter, UVS__NEVER);
  return 0;
}

int uvs_future_wait(uvs_future_t* future, uint64_t timeout_ms) {
  waiter_t waiter = {.watcher.notify = wake_waiter};
  bool cancellable;
  int err;

  if (future == NULL || uvs__on_loop_thread())
    return UV_EINVAL;
  if (!uvs__future_pending(future))
    return 0;

  err = uv_mutex_init(&waiter.mutex);
  if (err != 0)
    return err;

  err = uv_cond_init(&waiter.cond);
  if (err == 0) {
    /* The future points into this stack. */
    cancellable = uvs__thread_allow_cancel(false);
    err = block_on(future, &waiter, uvs__after_ms(uv_hrtime(), timeout_ms));
    uvs__thread_allow_cancel(cancellable);
    uv_cond_destroy(&waiter.cond);
  }

  uv_mutex_destroy(&waiter.mutex);
  return err;
}
