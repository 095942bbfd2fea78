/* The executor that is pinned to one thread slot, and so to one private loop.
 *
 * If the slot is degraded, its tasks and timers end with UV_ESRCH. Posts and
 * `done`s cannot fail, so they go, in order, to a serial executor. */
#ifndef UVS_EXECUTORS_WORKER_H
#define UVS_EXECUTORS_WORKER_H

#include "executors/serial.h"

typedef struct {
  uvs_executor_t executor;
  uvs__thread_t* thread;
  uvs__timer_queue_t timers;
  uvs__serial_t orphans;
} uvs__worker_t;

/* For zeroed memory. */
void uvs__worker_init(uvs__worker_t* worker, uvs__thread_t* thread);

static inline uvs__worker_t* uvs__worker_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__worker_t, executor);
}

static inline bool uvs__worker_may_retire(const uvs__worker_t* worker) {
  return (worker->executor.traits & UVS__EXECUTOR_COUNTS_REFS) != 0;
}

#endif
