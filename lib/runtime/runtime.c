#include "runtime/runtime.h"

#include "base/alloc.h"
#include "runtime/thread.h"

static int add_slot(uvs__threads_t* threads) {
  bool timed = (threads->engine->config.options.flags & UVS_TIMINGS) != 0;
  uvs__per_thread_t* each =
      uvs__calloc_aligned(sizeof(*each) + (timed ? sizeof(uvs__timings_t) : 0));

  if (each == NULL)
    return UV_ENOMEM;

  uvs__threads_add_slot(threads, &each->thread);
  uvs__worker_init(&each->worker, &each->thread);
  uvs__dispatcher_init(
      &each->dispatcher, &each->worker, timed ? each->timings : NULL);
  return 0;
}

int uvs__runtime_init(uvs__runtime_t* runtime,
                      void (*destroy)(uvs__refs_t* refs)) {
  uvs__engine_t* engine = &runtime->engine;
  int err = uvs__engine_init(
      engine, &runtime->pool.executor, &runtime->host.executor, destroy);

  if (err != 0)
    return err;

  err = uvs__threads_init(&runtime->threads, engine, uvs__thread_main);
  if (err != 0) {
    uvs__engine_destroy(engine);
    return err;
  }

  uvs__idle_init(&runtime->threads.idle);
  uvs__pool_init(&runtime->pool, &runtime->threads);
  uvs__loop_init(&runtime->host, engine, UVS__HOST_LOOP);
  uvs__host_check_init(&runtime->host_check, &engine->config, &engine->clock);
  for (int i = 0; err == 0 && i < engine->config.options.max_threads; i++)
    err = add_slot(&runtime->threads);
  if (err != 0)
    uvs__runtime_destroy(runtime);
  return err;
}

void uvs__runtime_destroy(uvs__runtime_t* runtime) {
  for (int i = 0; i < runtime->threads.table.slots; i++) {
    uvs__per_thread_t* each = uvs__per_thread_of(runtime->threads.all[i]);

    if (each->last_loop != NULL)
      uvs__private_loop_close(each->last_loop);
    uvs__parker_destroy(&each->thread.parker);
    uvs__free_aligned(each);
  }
  uvs__loop_destroy(&runtime->host);
  uvs__threads_destroy(&runtime->threads);
  uvs__engine_destroy(&runtime->engine);
}

int uvs__runtime_begin_join(void) {
  uvs__threads_t* threads = uvs__thread_self()->threads;
  int err = 0;

  uvs__threads_lock(threads);
  if (uvs__threads_joining(threads) == UVS__MOST_JOINS)
    err = UV_EAGAIN;
  else if (threads->table.slots == uvs__threads_limit(threads))
    err = add_slot(threads);
  if (err != 0) {
    uvs__threads_unlock(threads);
    return err;
  }

  err = uvs__threads_begin_join(threads);
  if (err == 0)
    uvs__pool_recheck(uvs__pool_of(threads->engine));
  return err;
}

void uvs__runtime_end_join(void) {
  uvs__threads_end_join(uvs__thread_self()->threads);
}
