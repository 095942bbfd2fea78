#include "exec/serial.h"

#include "base/alloc.h"
#include "exec/idle.h"

_Static_assert(sizeof(uvs__serial_t) <= 248, "256 bytes, with malloc's header");

static uvs__serial_t* serial_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__serial_t, executor);
}

/* The runner waits in the pool at the priority of the best job behind it. */
static void send_runner(uvs__serial_t* serial) {
  unsigned levels = uvs__queue_levels(&serial->queue);

  serial->runner.level =
      (uint8_t) (levels != 0 ? uvs__levels_top(levels) : UVS__LEVEL_NORMAL);
  uvs__job_set_place(&serial->runner, UVS__PLACE_ARRIVING);
  uvs__pool_put(serial->executor.crew, &serial->runner);
}

bool uvs__serial_put(uvs__serial_t* serial, uvs__job_t* job) {
  uvs__crew_t* crew = serial->executor.crew;
  uvs_executor_t* pool = &crew->pool.executor;
  bool notify = true;

  uvs__lock(&serial->queue.lock);
  if (job->flags & UVS__JOB_YIELDED) {
    serial->yielded = (uint8_t) UVS__LEVEL_BIT(job->level);
    uvs__queue_prepend(&serial->queue, job);
  } else {
    uvs__queue_append(&serial->queue, job);
  }

  if (!serial->scheduled) {
    serial->scheduled = true;
    uvs__crew_count(crew, UVS__HOLDS, 1);
    send_runner(serial);
  } else if (job->level <= serial->runner.level) {
    notify = false;
  } else if (pool->ops->remove(pool, &serial->runner)) {
    send_runner(serial);
  }
  uvs__unlock(&serial->queue.lock);
  return notify;
}

static void serial_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__crew_t* crew = executor->crew;

  if (uvs__serial_put(serial_of(executor), job))
    uvs__pool_notify(crew);
}

/* There are too many serial executors for the room to collect from each. */
static void pass_on_slots(uvs__serial_t* serial) {
  if (serial->queue.freed != 0)
    uvs__room_give(serial->executor.crew, serial->queue.freed);
  serial->queue.freed = 0;
}

static void lock_and_pass_on_slots(uvs__serial_t* serial) {
  uvs__lock(&serial->queue.lock);
  pass_on_slots(serial);
  uvs__unlock(&serial->queue.lock);
}

static bool serial_remove(uvs_executor_t* executor, uvs__job_t* job) {
  bool found = uvs__queue_remove(&serial_of(executor)->queue, NULL, job);

  lock_and_pass_on_slots(serial_of(executor));
  return found;
}

static void serial_claim(uvs_executor_t* executor, uvs__list_t* claimed) {
  uvs__queue_claim(&serial_of(executor)->queue, NULL, claimed);
  lock_and_pass_on_slots(serial_of(executor));
}

/* With no inbox, removing a job hides no other. */
static void serial_wake(uvs_executor_t* executor) {
  (void) executor;
}

static void free_serial(uvs__serial_t* serial) {
  uvs__crew_t* crew = serial->executor.crew;

  /* It may be uvs_current() to an abandoned thread. */
  if (uvs__crew_doom(crew) == UVS__GIVEN_UP)
    return;

  uvs__lock(&crew->serials_lock);
  uvs__list_remove(&crew->serials, &serial->sibling);
  uvs__unlock(&crew->serials_lock);
  uvs__free(serial);
  uvs__release(&crew->refs);
}

void uvs__serial_end_turn(uvs__stage_t* stage) {
  uvs__serial_t* serial = stage->serial;
  uvs__crew_t* crew = serial->executor.crew;
  bool again = false;

  stage->serial = NULL;
  if (serial->closed) {
    free_serial(serial);
  } else {
    uvs__lock(&serial->queue.lock);
    again = serial->drained || uvs__queue_levels(&serial->queue) != 0;
    serial->scheduled = again;
    if (again)
      send_runner(serial);
    uvs__unlock(&serial->queue.lock);
  }

  if (!again)
    uvs__crew_exit(crew);
  else if (uvs__crew_worker(crew) == NULL)
    uvs__pool_notify(crew);
}

static void call_close_cb(uvs_executor_t* executor, uvs__stage_t* stage) {
  if (executor->close_cb == NULL)
    return;

  if (stage->private_thread)
    uvs__self.running = executor;
  uvs__stage_enter(stage, "(close callback)");
  executor->close_cb(executor->close_arg, 0);
  uvs__stage_leave(stage);
  if (stage->private_thread)
    uvs__self.running = NULL;
}

static uvs__job_t* next_in_line(uvs__serial_t* serial, uint64_t now) {
  unsigned levels = uvs__queue_levels(&serial->queue);
  uvs__job_t* job;

  if (levels == 0)
    return NULL;
  if (levels & serial->yielded)
    levels = serial->yielded;
  serial->yielded = 0;

  job =
      uvs__queue_pop(&serial->queue,
                     uvs__crew_pick_level(
                         serial->executor.crew, &serial->ageing, levels, now));
  pass_on_slots(serial);
  return job;
}

static void run_serial(uvs__job_t* runner, uvs__stage_t* stage) {
  uvs__serial_t* serial = serial_of(runner->executor);
  uvs__job_t* job;

  uvs__lock(&serial->queue.lock);
  job = next_in_line(serial, stage->now);
  serial->closed = serial->drained;
  uvs__unlock(&serial->queue.lock);
  uvs__room_notify(serial->executor.crew);

  stage->serial = serial;
  if (job != NULL)
    uvs__stage_run(stage, job);
  else if (serial->closed)
    call_close_cb(&serial->executor, stage);
  uvs__serial_end_turn(stage);
}

/* No job holds it, so nobody else can schedule it any more. */
static void serial_drained(uvs_executor_t* executor) {
  uvs__serial_t* serial = serial_of(executor);
  uvs__crew_t* crew = executor->crew;
  bool scheduled;

  uvs__lock(&serial->queue.lock);
  serial->drained = true;
  scheduled = serial->scheduled;
  uvs__unlock(&serial->queue.lock);

  if (scheduled)
    return;

  if (uvs__crew_enter_unless_ended(crew)) {
    send_runner(serial);
    uvs__pool_notify(crew);
    return;
  }

  if (executor->close_cb != NULL)
    executor->close_cb(executor->close_arg, 0);
  free_serial(serial);
}

void uvs__serial_init(uvs__serial_t* serial, uvs__crew_t* crew) {
  static const uvs__executor_ops_t ops = {.push = serial_push,
                                          .remove = serial_remove,
                                          .claim = serial_claim,
                                          .wake = serial_wake,
                                          .drained = serial_drained};

  serial->executor.ops = &ops;
  serial->executor.crew = crew;
  serial->executor.kind = UVS__SERIAL;
  serial->executor.id = uvs__executor_new_id();
  serial->executor.counts_holds = true;
  serial->queue.place = UVS__PLACE_OWN;
  atomic_init(&serial->runner.state, UVS__CHORE);
  serial->runner.chore = run_serial;
  serial->runner.executor = &serial->executor;
}

int uvs__serial_create(uvs_executor_t** executor, uvs__crew_t* crew) {
  uvs__serial_t* serial;

  if (!uvs__crew_accepts(crew))
    return UV_ESHUTDOWN;

  serial = uvs__calloc(1, sizeof(*serial));
  if (serial == NULL)
    return UV_ENOMEM;

  uvs__serial_init(serial, crew);
  uvs__retain(&crew->refs);
  uvs__lock(&crew->serials_lock);
  uvs__list_append(&crew->serials, &serial->sibling);
  uvs__unlock(&crew->serials_lock);
  *executor = &serial->executor;
  return 0;
}
