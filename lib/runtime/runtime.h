/* All that runs a scheduler's jobs, put together. The fields here are constant;
 * each part has the one file that writes it. */
#ifndef UVS_RUNTIME_RUNTIME_H
#define UVS_RUNTIME_RUNTIME_H

#include "executors/loop.h"
#include "runtime/dispatch.h"
#include "watch/host_check.h"

/* All that belongs to one slot, in one block. */
typedef struct {
  uvs__thread_t thread;
  uvs__worker_t worker;
  uvs__private_loop_t* last_loop; /* a degraded slot's, left by its thread */
  _Alignas(UVS__CACHE_LINE) uvs__dispatcher_t dispatcher;
  uvs__timings_t timings[]; /* one with UVS_TIMINGS */
} uvs__per_thread_t;

static inline uvs__per_thread_t* uvs__per_thread_of(uvs__thread_t* thread) {
  return UVS__CONTAINER_OF(thread, uvs__per_thread_t, thread);
}

typedef struct {
  uvs__engine_t engine;
  uvs__threads_t threads;
  uvs__pool_t pool;
  uvs__loop_t host;
  uvs__host_check_t host_check;
} uvs__runtime_t;

/* For zeroed memory with `engine.config` filled in. It starts no thread, opens
 * no host, and leaves the caller one reference. */
int uvs__runtime_init(uvs__runtime_t* runtime,
                      void (*destroy)(uvs__refs_t* refs));
void uvs__runtime_destroy(uvs__runtime_t* runtime);

/* Around a wait of the calling thread, which is in a task: lets another thread
 * serve the pool meanwhile. UV_EAGAIN: too many wait. Also UV_ENOMEM, and the
 * errors of starting a thread. */
int uvs__runtime_begin_join(void);
void uvs__runtime_end_join(void);

#endif
