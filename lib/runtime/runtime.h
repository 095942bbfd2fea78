/* All that runs a scheduler's jobs, put together. The fields here are constant;
 * each part has the one file that writes it. */
#ifndef UVS_RUNTIME_RUNTIME_H
#define UVS_RUNTIME_RUNTIME_H

#include "executors/loop.h"
#include "runtime/dispatch.h"
#include "watch/host_check.h"

typedef struct {
  uvs__worker_t worker;
  _Alignas(UVS__CACHE_LINE) uvs__dispatcher_t dispatcher;
} uvs__per_thread_t;

typedef struct {
  uvs__engine_t engine;
  uvs__threads_t threads;
  uvs__pool_t pool;
  uvs__loop_t host;
  uvs__host_check_t host_check;
  uvs__per_thread_t* per_thread; /* max_threads of them */
  uvs__timings_t* timings;       /* as many, or NULL */
} uvs__runtime_t;

/* For zeroed memory with `engine.config` filled in. It starts no thread, opens
 * no host, and leaves the caller one reference. */
int uvs__runtime_init(uvs__runtime_t* runtime,
                      void (*destroy)(uvs__refs_t* refs));
void uvs__runtime_destroy(uvs__runtime_t* runtime);

#endif
