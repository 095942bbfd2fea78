#include "runtime/runtime.h"

#include "base/alloc.h"
#include "runtime/thread.h"

/* The timings follow the rest in one block. */
static int allocate_per_thread(uvs__runtime_t* runtime) {
  const uvs_options_t* options = &runtime->engine.config.options;
  size_t count = (size_t) options->max_threads;
  bool timed = (options->flags & UVS_TIMINGS) != 0;

  runtime->per_thread =
      uvs__calloc_aligned(count * (sizeof(uvs__per_thread_t) +
                                   (timed ? sizeof(uvs__timings_t) : 0)));
  if (runtime->per_thread == NULL)
    return UV_ENOMEM;

  if (timed)
    runtime->timings = (uvs__timings_t*) (void*) (runtime->per_thread + count);
  return 0;
}

int uvs__runtime_init(uvs__runtime_t* runtime,
                      void (*destroy)(uvs__refs_t* refs)) {
  uvs__engine_t* engine = &runtime->engine;
  int err = allocate_per_thread(runtime);

  if (err != 0)
    return err;

  err = uvs__engine_init(
      engine, &runtime->pool.executor, &runtime->host.executor, destroy);
  if (err != 0)
    goto fail_engine;
  err = uvs__threads_init(&runtime->threads, engine, uvs__thread_main);
  if (err != 0)
    goto fail_threads;

  uvs__idle_init(&runtime->threads.idle);
  uvs__pool_init(&runtime->pool, &runtime->threads);
  uvs__loop_init(&runtime->host, engine, UVS__HOST_LOOP);
  uvs__host_check_init(&runtime->host_check, &engine->config, &engine->clock);
  for (int i = 0; i < engine->config.options.max_threads; i++) {
    uvs__per_thread_t* each = &runtime->per_thread[i];

    uvs__worker_init(&each->worker, &runtime->threads.all[i]);
    uvs__dispatcher_init(
        &each->dispatcher,
        &each->worker,
        runtime->timings != NULL ? &runtime->timings[i] : NULL);
  }
  return 0;

fail_threads:
  uvs__engine_destroy(engine);
fail_engine:
  uvs__free_aligned(runtime->per_thread);
  return err;
}

void uvs__runtime_destroy(uvs__runtime_t* runtime) {
  uvs__loop_destroy(&runtime->host);
  uvs__threads_destroy(&runtime->threads);
  uvs__engine_destroy(&runtime->engine);
  uvs__free_aligned(runtime->per_thread);
}
