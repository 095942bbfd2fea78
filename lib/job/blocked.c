#include "job/blocked.h"

/* Under the registry's mutex. */
static uvs__list_t blocked_tasks;
static uint32_t blocked_generation;

/* Only ever exchanged, with acquire and release. So of a canceller and a task
 * that blocks, the later one sees what the earlier one did. */
static _Atomic(size_t) blocked_count;

static size_t count_blocked(size_t change) {
  return atomic_fetch_add_explicit(
      &blocked_count, change, memory_order_acq_rel);
}

/* A forked child has none of its parent's threads. */
static void lock_blocked(void) {
  uvs__registry_lock();
  if (blocked_generation != uvs__process_generation)
    blocked_tasks = (uvs__list_t){NULL};
  blocked_generation = uvs__process_generation;
}

void uvs__blocked_add(uvs__blocked_t* blocked, uvs__monitor_t* monitor) {
  *blocked = (uvs__blocked_t){.monitor = monitor, .thread = uvs__self};
  lock_blocked();
  count_blocked(1);
  uvs__list_append(&blocked_tasks, &blocked->link);
  uvs__registry_unlock();
}

void uvs__blocked_remove(uvs__blocked_t* blocked) {
  lock_blocked();
  count_blocked(SIZE_MAX);
  if (uvs__linked(&blocked->link))
    uvs__list_remove(&blocked_tasks, &blocked->link);
  uvs__registry_unlock();
}

void uvs__blocked_wake_cancelled(void) {
  if (count_blocked(0) == 0)
    return;

  lock_blocked();
  for (uvs__link_t* link = blocked_tasks.head; link != NULL;) {
    uvs__blocked_t* blocked = UVS__CONTAINER_OF(link, uvs__blocked_t, link);

    link = uvs__list_next(&blocked_tasks, link);
    if (uvs__thread_cancelled(&blocked->thread)) {
      uvs__list_remove(&blocked_tasks, &blocked->link);
      uvs__monitor_lock(blocked->monitor);
      uvs__monitor_broadcast(blocked->monitor);
      uvs__monitor_unlock(blocked->monitor);
    }
  }
  uvs__registry_unlock();
}
