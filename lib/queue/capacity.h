/* The bound on tasks that wait to start. Each such task has a permit.
 *
 * The free permits are `limit - taken`, plus those of every queue. A producer
 * raises `taken`; a job that leaves a queue leaves its permit there, under a
 * lock that is held anyway. So the two sides share no cache line. The queues'
 * counts are never negative, so a permit seen in `limit` is really there; and
 * before a producer is told that there is none, they are collected into
 * `limit`. That makes the bound exact.
 *
 * `taken` also has the bit that a shutdown closes. A producer that got a permit
 * still needs the scheduler's memory after its job may have ended. So it counts
 * its exit, and the scheduler closes only once exits and permits are equal. */
#ifndef UVS_QUEUE_CAPACITY_H
#define UVS_QUEUE_CAPACITY_H

#include "base/monitor.h"
#include "base/striped.h"
#include "queue/queue.h"

#define UVS__CAPACITY_CLOSED (UINT64_C(1) << 63)

typedef struct {
  /* Both are sequentially consistent; on the producer's path that costs nothing
   * beyond the exchange that it needs anyway. */
  _Alignas(UVS__CACHE_LINE) _Atomic(uint64_t) taken;
  _Atomic(int64_t) limit;
  uvs__striped_t producer_exits;

  /* A producer or a job waits for permits. It is set before collecting them,
   * and read after freeing one: the queue's lock orders the two. */
  _Alignas(UVS__CACHE_LINE) _Atomic(bool) wanted;

  _Alignas(UVS__CACHE_LINE) uvs__monitor_t monitor; /* for the rest */
  int64_t size;
  uvs__list_t waiters;
  uvs__queue_t** queues; /* those to collect from */
  size_t queue_count;
} uvs__capacity_t;

/* For zeroed memory. `size` may be UVS_OFF. */
int uvs__capacity_init(uvs__capacity_t* capacity,
                       int32_t size,
                       size_t most_queues);
void uvs__capacity_destroy(uvs__capacity_t* capacity);
/* Before any job with a permit enters that queue. */
void uvs__capacity_add_queue(uvs__capacity_t* capacity, uvs__queue_t* queue);

/* These take a permit, after which uvs__capacity_exit() must follow.
 * UV_EAGAIN: there is none. UV_ESHUTDOWN: it is closed, and the caller does not
 * say that it may go on `despite_close`. */

/* It does not collect, so UV_EAGAIN is not final. */
static inline int uvs__capacity_try_take(uvs__capacity_t* capacity,
                                         bool despite_close) {
  uint64_t taken = atomic_load(&capacity->taken);

  do {
    if ((taken & UVS__CAPACITY_CLOSED) && !despite_close)
      return UV_ESHUTDOWN;
    if ((int64_t) (taken & ~UVS__CAPACITY_CLOSED) >=
        atomic_load(&capacity->limit))
      return UV_EAGAIN;
  } while (!atomic_compare_exchange_weak(&capacity->taken, &taken, taken + 1));
  return 0;
}

/* The same for up to `most`. It returns how many, and none if it is closed. */
static inline size_t uvs__capacity_try_take_many(uvs__capacity_t* capacity,
                                                 size_t most) {
  uint64_t taken = atomic_load(&capacity->taken);
  int64_t count;

  do {
    if (taken & UVS__CAPACITY_CLOSED)
      return 0;
    count = atomic_load(&capacity->limit) - (int64_t) taken;
    if (count <= 0)
      return 0;
    if (count > (int64_t) most)
      count = (int64_t) most;
  } while (!atomic_compare_exchange_weak(
      &capacity->taken, &taken, taken + (uint64_t) count));
  return (size_t) count;
}

int uvs__capacity_take(uvs__capacity_t* capacity, bool despite_close);
/* It blocks while there is none. */
int uvs__capacity_wait(uvs__capacity_t* capacity);

/* The producer's last access to the scheduler. */
static inline void uvs__capacity_exit(uvs__capacity_t* capacity,
                                      size_t permits) {
  uvs__striped_add(&capacity->producer_exits, &uvs__prefetch_hints, permits);
}

/* Takes a permit even past the bound, and needs no exit. One from `locked` (may
 * be NULL) spares the caller the producers' cache line. */
static inline void uvs__capacity_force(uvs__capacity_t* capacity,
                                       uvs__queue_t* locked) {
  if (locked == NULL || uvs__queue_take_permits(locked, 1) == 0)
    atomic_fetch_sub(&capacity->limit, 1);
}

/* Between these two, no permit is collected. */
void uvs__capacity_lock(uvs__capacity_t* capacity);
void uvs__capacity_unlock(uvs__capacity_t* capacity);

/* Whether a thread that has freed permits must call uvs__capacity_serve(). */
static inline bool uvs__capacity_wanted(const uvs__capacity_t* capacity) {
  return atomic_load(&capacity->wanted);
}

/* Wakes blocked producers. If half of the permits are free, it moves the
 * waiting jobs to `served`, as DROPPING. */
void uvs__capacity_serve(uvs__capacity_t* capacity, uvs__list_t* served);

/* Makes the job a WAITER. UV_ESHUTDOWN leaves it with the caller. */
int uvs__capacity_add_waiter(uvs__capacity_t* capacity, uvs__job_t* job);
/* For the thread that took the job from WAITER. */
void uvs__capacity_remove_waiter(uvs__capacity_t* capacity, uvs__job_t* job);

void uvs__capacity_close(uvs__capacity_t* capacity);
/* After that: wakes blocked producers, and moves every waiter to `dropped`. */
void uvs__capacity_drop_waiters(uvs__capacity_t* capacity,
                                uvs__list_t* dropped);

/* How many permits were ever taken, apart from those that were forced. */
uint64_t uvs__capacity_taken(const uvs__capacity_t* capacity);
/* How many are in use. */
uint64_t uvs__capacity_depth(uvs__capacity_t* capacity);
/* Final once the scheduler's threads have ended. */
bool uvs__capacity_all_exited(const uvs__capacity_t* capacity);

#endif
