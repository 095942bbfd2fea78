/* A scheduler's counters. Each private thread has a set of its own, which it
 * writes with plain stores; all other threads share one. A total is the sum
 * over the sets. */
#ifndef UVS_ENGINE_COUNTERS_H
#define UVS_ENGINE_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/levels.h"

typedef enum {
  UVS__ENQUEUED, /* apart from the tasks that the capacity has counted */
  /* The ways in which an accepted task ends. */
  UVS__EXECUTED,
  UVS__CANCELLED,
  UVS__EXPIRED,
  UVS__DISCARDED,
  /* Goes up and down: whatever besides a task keeps the threads from ending. */
  UVS__WORK_REFS,
  UVS__REJECTED,
  UVS__QUEUE_FULL,
  UVS__THREADS_RESTARTED,
  UVS__THREADS_DEGRADED,
  UVS__SLOW_TASKS,
  UVS__DEADLOCKS_SUSPECTED,
  UVS__OVERDUE, /* plus a level */
  UVS__COUNTERS = UVS__OVERDUE + UVS__LEVELS
} uvs__counter_t;

/* The upper half of UVS__WORK_REFS counts the references of engine/flow.h. In
 * one word, no reader misses a step that trades one kind for the other. */
#define UVS__FLOW_REF (INT64_C(1) << 32)

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(uint64_t) counts[UVS__COUNTERS];
} uvs__counter_set_t;

typedef struct {
  uvs__counter_set_t** per_thread;
  /* No thread of this index or above has ever run. Sequentially consistent: it
   * is raised before anything is queued or counted there. */
  _Atomic(int32_t) high_water;
  uvs__counter_set_t shared;
} uvs__counters_t;

/* For zeroed memory. */
static inline void uvs__counters_init(uvs__counters_t* counters,
                                      uvs__counter_set_t** per_thread) {
  counters->per_thread = per_thread;
}

static inline void uvs__counters_add_set(uvs__counters_t* counters,
                                         int index,
                                         uvs__counter_set_t* set) {
  counters->per_thread[index] = set;
}

static inline int32_t uvs__counters_high_water(
    const uvs__counters_t* counters) {
  return atomic_load(&counters->high_water);
}

/* One caller at a time. */
static inline void uvs__counters_raise_high_water(uvs__counters_t* counters) {
  atomic_fetch_add(&counters->high_water, 1);
}

static inline void uvs__counter_add_own(uvs__counter_set_t* set,
                                        uvs__counter_t counter,
                                        int64_t change) {
  _Atomic(uint64_t)* count = &set->counts[counter];
  /* Relaxed: no other thread writes it. */
  uint64_t old = atomic_load_explicit(count, memory_order_relaxed);

  /* Release pairs with uvs__counters_total(): a reader who sees a task's end
   * also sees that it was enqueued. */
  atomic_store_explicit(count, old + (uint64_t) change, memory_order_release);
}

/* Sequentially consistent, against the store that shuts the scheduler down. */
static inline void uvs__counter_add_shared(uvs__counters_t* counters,
                                           uvs__counter_t counter,
                                           int64_t change) {
  atomic_fetch_add(&counters->shared.counts[counter], (uint64_t) change);
}

static inline uint64_t uvs__counters_total(const uvs__counters_t* counters,
                                           uvs__counter_t counter) {
  uint64_t total = atomic_load(&counters->shared.counts[counter]);

  for (int i = 0; i < uvs__counters_high_water(counters); i++)
    total += atomic_load(&counters->per_thread[i]->counts[counter]);
  return total;
}

#endif
