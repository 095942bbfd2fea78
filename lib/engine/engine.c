#include "engine/engine.h"

#include "base/alloc.h"

int uvs__engine_init(uvs__engine_t* engine,
                     uvs_executor_t* pool,
                     uvs_executor_t* host,
                     void (*destroy)(uvs__refs_t* refs)) {
  const uvs_options_t* options = &engine->config.options;
  size_t slots = uvs__config_most_slots(&engine->config);
  /* The table of workers follows that of the counters in one block. */
  uvs__counter_set_t** sets = uvs__malloc(2 * slots * sizeof(void*));
  int err;

  if (sets == NULL)
    return UV_ENOMEM;

  err = uvs__lifecycle_init(&engine->lifecycle);
  if (err != 0)
    goto fail_lifecycle;
  /* The pool's priority queue, and each thread's local queue and mailbox. */
  err = uvs__capacity_init(
      &engine->capacity, options->queue_capacity, 1 + 2 * slots);
  if (err != 0)
    goto fail_capacity;

  engine->pool = pool;
  engine->host = host;
  engine->workers = (uvs_executor_t**) (void*) (sets + slots);
  uvs__clock_init(&engine->clock, options->flags & UVS_MANUAL_CLOCK);
  uvs__counters_init(&engine->counters, sets);
  uvs__refs_init(&engine->refs, destroy);
  return 0;

fail_capacity:
  uvs__lifecycle_destroy(&engine->lifecycle);
fail_lifecycle:
  uvs__free(sets);
  return err;
}

void uvs__engine_destroy(uvs__engine_t* engine) {
  uvs__cache_clear(&engine->tasks_to_lend);
  uvs__capacity_destroy(&engine->capacity);
  uvs__lifecycle_destroy(&engine->lifecycle);
  uvs__free(engine->counters.per_thread);
}

void uvs__engine_set_worker(uvs__engine_t* engine,
                            int index,
                            uvs_executor_t* worker) {
  engine->workers[index] = worker;
}

void uvs__engine_note_expiring_timer(uvs__engine_t* engine) {
  atomic_store(&engine->has_expiring_timers, true);
}

void uvs__engine_collect(uvs__engine_t* engine,
                         uvs__collect_cb collect,
                         uvs__list_t* jobs) {
  collect(engine->pool, jobs);
  for (int i = 0; i < uvs__engine_high_water(engine); i++)
    collect(engine->workers[i], jobs);
  uvs__executor_list_collect(&engine->serials, collect, jobs);
  collect(engine->host, jobs);
}

void uvs__engine_wake_workers(uvs__engine_t* engine) {
  for (int i = 0; i < uvs__engine_high_water(engine); i++)
    engine->workers[i]->ops->wake(engine->workers[i]);
}

uint64_t uvs__engine_total(const uvs__engine_t* engine,
                           uvs__counter_t counter) {
  uint64_t total = uvs__counters_total(&engine->counters, counter);

  return counter == UVS__ENQUEUED
             ? total + uvs__capacity_taken(&engine->capacity)
             : total;
}
