#include "base/monitor.h"

#include "base/time.h"
#include "os/process.h"
#include "os/system.h"
#include "os/thread.h"

/* An hour: uv_cond_timedwait() overflows on the longest timeouts. */
#define LONGEST_WAIT_NS (3600000 * UVS__MS)

UVS__THREAD_LOCAL uint32_t uvs__held_locks;

int uvs__monitor_init(uvs__monitor_t* monitor, uvs__lock_rank_t rank) {
  int err = uv_mutex_init(&monitor->mutex);

  if (err != 0)
    return err;

  err = uv_cond_init(&monitor->changed);
  if (err != 0)
    uv_mutex_destroy(&monitor->mutex);
  monitor->rank = rank;
  return err;
}

void uvs__monitor_destroy(uvs__monitor_t* monitor) {
  uv_cond_destroy(&monitor->changed);
  uv_mutex_destroy(&monitor->mutex);
}

void uvs__monitor_lock(uvs__monitor_t* monitor) {
  uvs__note_locked(monitor->rank);
  uv_mutex_lock(&monitor->mutex);
}

void uvs__monitor_unlock(uvs__monitor_t* monitor) {
  uvs__note_unlocked(monitor->rank);
  uv_mutex_unlock(&monitor->mutex);
}

bool uvs__monitor_wait(uvs__monitor_t* monitor, uint64_t deadline) {
  uint64_t now = deadline != UVS__NEVER ? uvs__now() : 0;
  bool cancellable;

  if (now >= deadline)
    return false;

  cancellable = uvs__thread_allow_cancel(false);
  if (deadline == UVS__NEVER)
    uv_cond_wait(&monitor->changed, &monitor->mutex);
  else
    uv_cond_timedwait(
        &monitor->changed,
        &monitor->mutex,
        uvs__earlier(deadline - now, LONGEST_WAIT_NS) + UVS__WAIT_UNIT_NS - 1);
  uvs__thread_allow_cancel(cancellable);
  return true;
}

void uvs__monitor_signal(uvs__monitor_t* monitor) {
  uv_cond_signal(&monitor->changed);
}

void uvs__monitor_broadcast(uvs__monitor_t* monitor) {
  uv_cond_broadcast(&monitor->changed);
}

void uvs__registry_lock(void) {
  uvs__note_locked(UVS__LOCK_REGISTRY);
  uvs__process_lock();
}

void uvs__registry_unlock(void) {
  uvs__note_unlocked(UVS__LOCK_REGISTRY);
  uvs__process_unlock();
}
