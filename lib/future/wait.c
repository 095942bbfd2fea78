/* Blocking a thread until a future has settled. */
#include "base/monitor.h"
#include "executors/current.h"
#include "future/future.h"
#include "job/blocked.h"

typedef struct {
  uvs__watcher_t watcher;
  uvs__monitor_t monitor;
  bool notified;
} waiter_t;

static void wake_waiter(uvs__watcher_t* watcher, uvs__worklist_t* worklist) {
  waiter_t* waiter = UVS__CONTAINER_OF(watcher, waiter_t, watcher);

  (void) worklist;
  uvs__monitor_lock(&waiter->monitor);
  waiter->notified = true;
  uvs__monitor_broadcast(&waiter->monitor);
  uvs__monitor_unlock(&waiter->monitor);
}

static int wait_until_notified(waiter_t* waiter,
                               uint64_t deadline,
                               bool cancellable) {
  int err = 0;

  uvs__monitor_lock(&waiter->monitor);
  while (!waiter->notified && err == 0) {
    if (cancellable && uvs_current_cancelled())
      err = UV_ECANCELED;
    else if (!uvs__monitor_wait(&waiter->monitor, deadline))
      err = UV_ETIMEDOUT;
  }
  uvs__monitor_unlock(&waiter->monitor);
  return err;
}

static int block_on(uvs_future_t* future,
                    waiter_t* waiter,
                    uint64_t deadline,
                    bool cancellable) {
  int err;

  if (!uvs__future_watch(future, &waiter->watcher))
    return 0;

  err = wait_until_notified(waiter, deadline, cancellable);
  if (err == 0 || uvs__future_unwatch(future, &waiter->watcher))
    return err;

  /* It settled just now, and the settler is about to touch the waiter. */
  return wait_until_notified(waiter, UVS__NEVER, false);
}

int uvs__future_block(uvs_future_t* future,
                      uint64_t deadline,
                      bool cancellable) {
  waiter_t waiter = {.watcher.notify = wake_waiter};
  uvs__blocked_t blocked;
  int err = uvs__monitor_init(&waiter.monitor, UVS__LOCK_SLEEPER);

  if (err != 0)
    return err;

  if (cancellable)
    uvs__blocked_add(&blocked, &waiter.monitor);
  err = block_on(future, &waiter, deadline, cancellable);
  if (cancellable)
    uvs__blocked_remove(&blocked);
  uvs__monitor_destroy(&waiter.monitor);
  return err;
}

int uvs_future_wait(uvs_future_t* future, uint64_t timeout_ms) {
  if (future == NULL || uvs__on_loop_thread())
    return UV_EINVAL;
  if (!uvs__future_pending(future))
    return 0;
  return uvs__future_block(
      future, uvs__after_ms(uvs__now(), timeout_ms), false);
}
