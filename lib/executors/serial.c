#include "executors/serial.h"

#include "base/alloc.h"
#include "job/complete.h"

_Static_assert(sizeof(uvs__serial_t) <= 248, "256 bytes, with malloc's header");

static uvs__serial_t* serial_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__serial_t, executor);
}

/* The driver waits in the pool at the priority of the best job behind it. */
static void queue_driver(uvs__serial_t* serial) {
  unsigned levels = uvs__queue_levels(&serial->queue);

  serial->driver.level =
      (uint8_t) (levels != 0 ? uvs__levels_top(levels) : UVS__LEVEL_NORMAL);
  uvs__job_set_place(&serial->driver, UVS__PLACE_ARRIVING);
  uvs__pool_put(uvs__pool_of(serial->executor.engine), &serial->driver);
}

bool uvs__serial_put(uvs__serial_t* serial, uvs__job_t* job) {
  uvs__engine_t* engine = serial->executor.engine;
  bool notify = true;

  uvs__queue_lock(&serial->queue);
  if (job->flags & UVS__JOB_YIELDED) {
    serial->yielded = (uint8_t) UVS__LEVEL_BIT(job->level);
    uvs__queue_prepend(&serial->queue, job);
  } else {
    uvs__queue_append(&serial->queue, job);
  }

  if (!serial->scheduled) {
    serial->scheduled = true;
    uvs__engine_count(engine, UVS__WORK_REFS, 1);
    queue_driver(serial);
  } else if (job->level <= serial->driver.level) {
    notify = false;
  } else if (engine->pool->ops->remove(engine->pool, &serial->driver)) {
    queue_driver(serial);
  }
  uvs__queue_unlock(&serial->queue);
  return notify;
}

static void serial_push(uvs_executor_t* executor, uvs__job_t* job) {
  /* Read now, as the executor may be freed once the job is in. */
  uvs__pool_t* pool = uvs__pool_of(executor->engine);

  if (uvs__serial_put(serial_of(executor), job))
    uvs__pool_notify(pool);
}

void uvs__pass_on_permits(uvs__engine_t* engine, uvs__queue_t* locked) {
  int64_t permits = uvs__queue_take_permits(locked, INT64_MAX);

  if (permits != 0)
    uvs__queue_add_permits(uvs__self.engine == engine
                               ? uvs__self.local_queue
                               : &uvs__pool_of(engine)->priority_queue,
                           permits);
}

static void lock_and_pass_on_permits(uvs__serial_t* serial) {
  uvs__queue_lock(&serial->queue);
  uvs__pass_on_permits(serial->executor.engine, &serial->queue);
  uvs__queue_unlock(&serial->queue);
}

static bool serial_remove(uvs_executor_t* executor, uvs__job_t* job) {
  bool found = uvs__queue_remove(&serial_of(executor)->queue, NULL, job);

  lock_and_pass_on_permits(serial_of(executor));
  return found;
}

static void serial_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  uvs__queue_drop_all(&serial_of(executor)->queue, NULL, dropped);
  lock_and_pass_on_permits(serial_of(executor));
}

/* With no inbox, removing a job hides no other; and the pool has its timers. */
static void serial_wake(uvs_executor_t* executor) {
  (void) executor;
}

static void free_serial(uvs__serial_t* serial) {
  uvs__engine_t* engine = serial->executor.engine;

  /* It may be uvs_current() to an abandoned thread. */
  if (uvs__engine_given_up(engine))
    return;

  uvs__executor_list_remove(&engine->serials, &serial->executor);
  uvs__free(serial);
  uvs__release(&engine->refs);
}

static void serial_end_run(uvs__job_t* driver) {
  uvs__serial_t* serial = serial_of(driver->executor);
  uvs__engine_t* engine = serial->executor.engine;
  bool again = false;

  if (serial->closed) {
    free_serial(serial);
  } else {
    uvs__queue_lock(&serial->queue);
    again = serial->drained || uvs__queue_levels(&serial->queue) != 0;
    serial->scheduled = again;
    if (again)
      queue_driver(serial);
    uvs__queue_unlock(&serial->queue);
  }

  if (!again)
    uvs__engine_unref_work(engine);
  else if (uvs__self.engine != engine)
    uvs__pool_notify(uvs__pool_of(engine));
}

static uvs__job_t* next_in_line(uvs__serial_t* serial, uint64_t now) {
  unsigned levels = uvs__queue_levels(&serial->queue);
  uvs__job_t* job;

  if (levels == 0)
    return NULL;
  if (levels & serial->yielded)
    levels = serial->yielded;
  serial->yielded = 0;

  job = uvs__queue_pop(
      &serial->queue,
      uvs__engine_pick_level(
          serial->executor.engine, &serial->ageing, levels, now));
  uvs__pass_on_permits(serial->executor.engine, &serial->queue);
  return job;
}

static void run_driver(uvs__job_t* driver, uvs__runner_t* runner) {
  uvs__serial_t* serial = serial_of(driver->executor);
  uvs__job_t* job;

  uvs__queue_lock(&serial->queue);
  job = next_in_line(serial, runner->now);
  serial->closed = serial->drained;
  uvs__queue_unlock(&serial->queue);
  uvs__permits_freed(serial->executor.engine);

  if (job != NULL)
    uvs__runner_run(runner, job);
  else if (serial->closed)
    uvs__runner_call_close_cb(runner, &serial->executor);
  serial_end_run(driver);
}

/* No job refers to it, so no other thread can schedule it any more. */
static void serial_drained(uvs_executor_t* executor) {
  uvs__serial_t* serial = serial_of(executor);
  uvs__engine_t* engine = executor->engine;
  bool scheduled;

  uvs__queue_lock(&serial->queue);
  serial->drained = true;
  scheduled = serial->scheduled;
  uvs__queue_unlock(&serial->queue);

  if (scheduled)
    return;

  if (uvs__lifecycle_try_ref(engine)) {
    queue_driver(serial);
    uvs__pool_notify(uvs__pool_of(engine));
    return;
  }

  if (executor->close_cb != NULL)
    executor->close_cb(executor->close_arg, 0);
  free_serial(serial);
}

void uvs__serial_init(uvs__serial_t* serial, uvs__engine_t* engine) {
  static const uvs__executor_ops_t ops = {
      .push = serial_push,
      .remove = serial_remove,
      .drop_all = serial_drop_all,
      .wake = serial_wake,
      .notify = serial_wake,
      .timers = uvs__pool_timers,
      .drained = serial_drained,
      .ensure_thread = uvs__pool_ensure_thread,
      .end_run = serial_end_run};

  uvs__executor_init(&serial->executor,
                     &ops,
                     engine,
                     UVS__EXECUTOR_PRIVATE | UVS__EXECUTOR_COUNTS_REFS |
                         UVS__EXECUTOR_USER_CLOSES);
  uvs__queue_init(&serial->queue, UVS__PLACE_SERIAL);
  uvs__job_init_internal(&serial->driver, &serial->executor, run_driver);
}

int uvs__serial_create(uvs_executor_t** executor, uvs__engine_t* engine) {
  uvs__serial_t* serial;

  if (uvs__engine_inherited(engine) || !uvs__engine_accepts(engine))
    return UV_ESHUTDOWN;

  serial = uvs__calloc(1, sizeof(*serial));
  if (serial == NULL)
    return UV_ENOMEM;

  uvs__serial_init(serial, engine);
  uvs__retain(&engine->refs);
  uvs__executor_list_add(&engine->serials, &serial->executor);
  *executor = &serial->executor;
  return 0;
}
