/* A lock for short sections that run no user code. It costs one atomic where a
 * mutex costs two, and needs no set-up: zero is unlocked. Unlocking is a single
 * store, so the next owner may free the lock at once. */
#ifndef UVS_BASE_LOCK_H
#define UVS_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "os/wait.h"

typedef struct {
  _Atomic(bool) held;
} uvs__lock_t;

static inline bool uvs__trylock(uvs__lock_t* lock) {
  /* Acquire pairs with the release in uvs__unlock(). */
  return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void uvs__lock(uvs__lock_t* lock) {
  unsigned steps = 0;

  while (!uvs__trylock(lock)) {
    /* Relaxed: only a hint of when to try again. */
    while (atomic_load_explicit(&lock->held, memory_order_relaxed))
      uvs__back_off(&steps);
  }
}

static inline void uvs__unlock(uvs__lock_t* lock) {
  /* Release pairs with the acquire in uvs__trylock(). */
  atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
