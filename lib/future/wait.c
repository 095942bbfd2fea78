/* Blocking a plain thread until a future has settled. */
#include "base/monitor.h"
#include "executors/current.h"
#include "future/future.h"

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

static bool wait_until_notified(waiter_t* waiter, uint64_t deadline) {
  bool notified;

  uvs__monitor_lock(&waiter->monitor);
  do
    notified = waiter->notified;
  while (!notified && uvs__monitor_wait(&waiter->monitor, deadline));
  uvs__monitor_unlock(&waiter->monitor);
  return notified;
}

static int block_on(uvs_future_t* future, waiter_t* waiter, uint64_t deadline) {
  if (!uvs__future_watch(future, &waiter->watcher) ||
      wait_until_notified(waiter, deadline))
    return 0;
  if (uvs__future_unwatch(future, &waiter->watcher))
    return UV_ETIMEDOUT;

  /* It settled just now, and the settler is about to touch the waiter. */
  wait_until_notified(waiter, UVS__NEVER);
  return 0;
}

int uvs_future_wait(uvs_future_t* future, uint64_t timeout_ms) {
  waiter_t waiter = {.watcher.notify = wake_waiter};
  int err;

  if (future == NULL || uvs__on_loop_thread())
    return UV_EINVAL;
  if (!uvs__future_pending(future))
    return 0;

  err = uvs__monitor_init(&waiter.monitor, UVS__LOCK_SLEEPER);
  if (err != 0)
    return err;

  err = block_on(future, &waiter, uvs__after_ms(uvs__now(), timeout_ms));
  uvs__monitor_destroy(&waiter.monitor);
  return err;
}
