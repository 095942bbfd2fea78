/* A scheduler's counters. Each private thread has a ledger of its own, which it
 * writes with plain stores; all other threads share one. A total is the sum
 * over the ledgers. */
#ifndef UVS_BASE_LEDGER_H
#define UVS_BASE_LEDGER_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/levels.h"

typedef enum {
  UVS__ENQUEUED,
  /* The ways in which an accepted task ends. */
  UVS__EXECUTED,
  UVS__CANCELLED,
  UVS__EXPIRED,
  UVS__DISCARDED,
  /* Goes up and down: whatever besides a task keeps the threads from ending. */
  UVS__HOLDS,
  UVS__REJECTED,
  UVS__QUEUE_FULL,
  UVS__THREADS_RESTARTED,
  UVS__THREADS_DEGRADED,
  UVS__SLOW_TASKS,
  UVS__DEADLOCKS_SUSPECTED,
  UVS__OVERDUE, /* plus a level */
  UVS__COUNTERS = UVS__OVERDUE + UVS__LEVELS
} uvs__counter_t;

typedef struct {
  _Atomic(uint64_t) counts[UVS__COUNTERS];
} uvs__ledger_t;

static inline void uvs__ledger_add_own(uvs__ledger_t* ledger,
                                       uvs__counter_t counter,
                                       int64_t change) {
  _Atomic(uint64_t)* count = &ledger->counts[counter];
  /* Relaxed: nobody else writes it. */
  uint64_t old = atomic_load_explicit(count, memory_order_relaxed);

  /* Release pairs with uvs__ledger_read(): a reader who sees a task's end also
   * sees that it was enqueued. */
  atomic_store_explicit(count, old + (uint64_t) change, memory_order_release);
}

/* Sequentially consistent, against the store that shuts the scheduler down. */
static inline void uvs__ledger_add_shared(uvs__ledger_t* ledger,
                                          uvs__counter_t counter,
                                          int64_t change) {
  atomic_fetch_add(&ledger->counts[counter], (uint64_t) change);
}

static inline uint64_t uvs__ledger_read(const uvs__ledger_t* ledger,
                                        uvs__counter_t counter) {
  return atomic_load(&ledger->counts[counter]);
}

#endif
