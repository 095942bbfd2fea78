#include "queue/capacity.h"

#include "base/alloc.h"
#include "base/time.h"

#define UNBOUNDED (INT64_C(1) << 62)

int uvs__capacity_init(uvs__capacity_t* capacity,
                       int32_t size,
                       size_t most_queues) {
  int err;

  capacity->queues = uvs__malloc(most_queues * sizeof(uvs__queue_t*));
  if (capacity->queues == NULL)
    return UV_ENOMEM;

  err = uvs__monitor_init(&capacity->monitor, UVS__LOCK_CAPACITY);
  if (err != 0)
    uvs__free(capacity->queues);

  capacity->size = size == UVS_OFF ? UNBOUNDED : size;
  atomic_init(&capacity->limit, capacity->size);
  return err;
}

void uvs__capacity_destroy(uvs__capacity_t* capacity) {
  uvs__monitor_destroy(&capacity->monitor);
  uvs__free(capacity->queues);
}

void uvs__capacity_lock(uvs__capacity_t* capacity) {
  uvs__monitor_lock(&capacity->monitor);
}

void uvs__capacity_unlock(uvs__capacity_t* capacity) {
  uvs__monitor_unlock(&capacity->monitor);
}

void uvs__capacity_add_queue(uvs__capacity_t* capacity, uvs__queue_t* queue) {
  uvs__capacity_lock(capacity);
  capacity->queues[capacity->queue_count++] = queue;
  uvs__capacity_unlock(capacity);
}

uint64_t uvs__capacity_taken(const uvs__capacity_t* capacity) {
  return atomic_load(&capacity->taken) & ~UVS__CAPACITY_CLOSED;
}

bool uvs__capacity_all_exited(const uvs__capacity_t* capacity) {
  return uvs__striped_read(&capacity->producer_exits) ==
         uvs__capacity_taken(capacity);
}

/* It needs the mutex, so that no other thread takes the permits that are in
 * transit here for missing. */
static void collect_permits(uvs__capacity_t* capacity) {
  int64_t permits = 0;

  for (size_t i = 0; i < capacity->queue_count; i++) {
    uvs__queue_lock(capacity->queues[i]);
    permits += uvs__queue_take_permits(capacity->queues[i], INT64_MAX);
    uvs__queue_unlock(capacity->queues[i]);
  }
  atomic_fetch_add(&capacity->limit, permits);
}

static int64_t permits_in_use(uvs__capacity_t* capacity) {
  /* Read first, so that a racing producer cannot push it past the bound. */
  int64_t taken = (int64_t) uvs__capacity_taken(capacity);

  collect_permits(capacity);
  taken += capacity->size - atomic_load(&capacity->limit);
  return taken > 0 ? taken : 0;
}

uint64_t uvs__capacity_depth(uvs__capacity_t* capacity) {
  int64_t depth;

  uvs__capacity_lock(capacity);
  depth = permits_in_use(capacity);
  uvs__capacity_unlock(capacity);
  return (uint64_t) depth;
}

int uvs__capacity_take(uvs__capacity_t* capacity, bool despite_close) {
  int err = uvs__capacity_try_take(capacity, despite_close);

  if (err != UV_EAGAIN)
    return err;

  uvs__capacity_lock(capacity);
  collect_permits(capacity);
  err = uvs__capacity_try_take(capacity, despite_close);
  uvs__capacity_unlock(capacity);
  return err;
}

int uvs__capacity_wait(uvs__capacity_t* capacity) {
  int err;

  uvs__capacity_lock(capacity);
  do {
    atomic_store(&capacity->wanted, true);
    collect_permits(capacity);
    err = uvs__capacity_try_take(capacity, false);
  } while (err == UV_EAGAIN &&
           uvs__monitor_wait(&capacity->monitor, UVS__NEVER));
  uvs__capacity_unlock(capacity);
  /* The next finds a permit too, or asks again. Waking all of them at once
   * would mostly be in vain, and keep the threads from making room. */
  uvs__monitor_signal(&capacity->monitor);
  return err;
}

/* A waiter that another thread has taken is only unlinked. */
static void take_waiters(uvs__capacity_t* capacity, uvs__list_t* taken) {
  uvs__job_t* job;

  while ((job = uvs__job_pop(&capacity->waiters)) != NULL) {
    if (uvs__job_swap(job, UVS__WAITER, UVS__DROPPING))
      uvs__list_append(taken, &job->link);
  }
}

void uvs__capacity_serve(uvs__capacity_t* capacity, uvs__list_t* served) {
  uvs__capacity_lock(capacity);
  if (!uvs__list_empty(&capacity->waiters) &&
      permits_in_use(capacity) <= capacity->size / 2)
    take_waiters(capacity, served);
  /* A producer that still finds no permit asks again. */
  atomic_store(&capacity->wanted, !uvs__list_empty(&capacity->waiters));
  uvs__capacity_unlock(capacity);
  uvs__monitor_signal(&capacity->monitor);
}

int uvs__capacity_add_waiter(uvs__capacity_t* capacity, uvs__job_t* job) {
  bool closed;

  uvs__capacity_lock(capacity);
  closed = (atomic_load(&capacity->taken) & UVS__CAPACITY_CLOSED) != 0;
  if (!closed) {
    uvs__list_append(&capacity->waiters, &job->link);
    uvs__job_set(job, UVS__WAITER);
    atomic_store(&capacity->wanted, true);
  }
  uvs__capacity_unlock(capacity);
  return closed ? UV_ESHUTDOWN : 0;
}

void uvs__capacity_remove_waiter(uvs__capacity_t* capacity, uvs__job_t* job) {
  uvs__capacity_lock(capacity);
  if (uvs__linked(&job->link))
    uvs__list_remove(&capacity->waiters, &job->link);
  uvs__capacity_unlock(capacity);
}

void uvs__capacity_close(uvs__capacity_t* capacity) {
  atomic_fetch_or(&capacity->taken, UVS__CAPACITY_CLOSED);
}

void uvs__capacity_drop_waiters(uvs__capacity_t* capacity,
                                uvs__list_t* dropped) {
  uvs__capacity_lock(capacity);
  take_waiters(capacity, dropped);
  uvs__capacity_unlock(capacity);
  uvs__monitor_broadcast(&capacity->monitor);
}
