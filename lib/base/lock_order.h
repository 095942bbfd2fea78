/* The order in which locks nest. A thread may take a lock only if it comes
 * after all those that it holds. Debug builds check that on every acquisition.
 */
#ifndef UVS_BASE_LOCK_ORDER_H
#define UVS_BASE_LOCK_ORDER_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#include "os/compiler.h"

typedef enum {
  /* Mutexes. */
  UVS__LOCK_SERVICE = 1,
  UVS__LOCK_THREAD_TABLE,
  UVS__LOCK_CAPACITY,
  UVS__LOCK_REGISTRY,
  UVS__LOCK_LIFECYCLE,
  UVS__LOCK_SLEEPER, /* the mutex of a condition that one thread waits on */

  /* Spinlocks. */
  UVS__LOCK_EXECUTOR_LIST,
  UVS__LOCK_WHEEL,
  UVS__LOCK_MAILBOX,
  UVS__LOCK_SERIAL,
  UVS__LOCK_POOL_QUEUE,
  UVS__LOCK_CACHE_SHARD,
  UVS__LOCK_LEAF /* nothing is taken under one of these */
} uvs__lock_rank_t;

/* A bit for each rank that this thread holds. Release builds keep only those of
 * the mutexes. */
extern UVS__THREAD_LOCAL uint32_t uvs__held_locks;

static inline void uvs__note_locked(uvs__lock_rank_t rank) {
  assert(uvs__held_locks >> rank == 0);
  uvs__held_locks |= 1U << rank;
}

static inline void uvs__note_unlocked(uvs__lock_rank_t rank) {
  assert(uvs__held_locks & 1U << rank);
  uvs__held_locks &= ~(1U << rank);
}

static inline bool uvs__holds_no_lock(void) {
  return uvs__held_locks == 0;
}

/* Others burn a CPU while they wait for a spinlock, so none is held across a
 * system call that can take long, nor across the user's allocator. */
UVS__MAYBE_UNUSED static inline bool uvs__holds_no_spinlock(void) {
  return uvs__held_locks >> UVS__LOCK_EXECUTOR_LIST == 0;
}

#endif
