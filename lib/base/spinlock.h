/* A lock for short sections that run no user code. It costs one atomic where a
 * mutex costs two, and needs no set-up: zero is unlocked. Unlocking is a single
 * store, so the next owner may free the lock at once. */
#ifndef UVS_BASE_SPINLOCK_H
#define UVS_BASE_SPINLOCK_H

#include <stdatomic.h>

#include "base/lock_order.h"
#include "os/wait.h"

typedef struct {
  _Atomic(uint8_t) rank; /* while it is held; otherwise 0 */
} uvs__spinlock_t;

/* Relaxed: for its holder, or as a hint of when to try again. */
static inline uvs__lock_rank_t uvs__spinlock_rank(const uvs__spinlock_t* lock) {
  return atomic_load_explicit(&lock->rank, memory_order_relaxed);
}

/* Each lock is always taken with the same rank. */
static inline void uvs__lock(uvs__spinlock_t* lock, uvs__lock_rank_t rank) {
  unsigned steps = 0;

#ifndef NDEBUG
  uvs__note_locked(rank);
#endif
  /* Acquire pairs with the release in uvs__unlock(). */
  while (atomic_exchange_explicit(
             &lock->rank, (uint8_t) rank, memory_order_acquire) != 0) {
    while (uvs__spinlock_rank(lock) != 0)
      uvs__back_off(&steps);
  }
}

static inline void uvs__unlock(uvs__spinlock_t* lock) {
#ifndef NDEBUG
  uvs__note_unlocked(uvs__spinlock_rank(lock));
#endif
  /* Release pairs with the acquire in uvs__lock(). */
  atomic_store_explicit(&lock->rank, 0, memory_order_release);
}

#endif
