#include "executors/limited.h"

#include "base/alloc.h"
#include "base/rate.h"
#include "engine/backlog.h"
#include "engine/option.h"
#include "executors/serial.h"
#include "job/timer.h"

typedef struct {
  uvs_executor_t executor;
  int32_t concurrency;
  int32_t queue_capacity;

  uvs__queue_t waiting; /* to start; its lock guards all that follows */
  uvs__queue_t resumed; /* yielded jobs and `done`s, which are no starts */
  uvs__ageing_t ageing;
  bool resumed_next; /* the two queues alternate */
  uint32_t reserved; /* jobs on their way to `waiting` */
  uvs__rate_t rate;
  bool throttled; /* the rate has held back the jobs that are waiting */

  /* Each of these three has a work reference, and keeps it from closing. */
  bool driver_queued;
  bool timer_armed;
  int32_t running; /* runs of the driver */

  int32_t joining; /* of those runs, which wait for a task of this executor */

  bool drained;
  bool closed; /* the driver's last run has begun */
  uint64_t started;
  uint64_t rejected;
  uvs__backlog_source_t metrics;
  uvs__job_t driver;
  uvs_task_t timer; /* for the next start that the rate allows */
} limited_t;

static limited_t* limited_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, limited_t, executor);
}

static uint64_t limited_now(const limited_t* limited) {
  return uvs__engine_now(limited->executor.engine);
}

static limited_t* lock_limited(uvs_executor_t* executor) {
  uvs__queue_lock(&limited_of(executor)->waiting);
  return limited_of(executor);
}

static void unlock_limited(limited_t* limited) {
  uvs__pass_on_permits(limited->executor.engine, &limited->waiting);
  if (limited->metrics.backlog != NULL)
    uvs__backlog_report(&limited->metrics,
                        (uint64_t[UVS__BACKLOG_VALUES]){
                            [UVS__BACKLOG_DEPTH] = limited->waiting.length,
                            [UVS__BACKLOG_ACTIVE] = (uint64_t) limited->running,
                            [UVS__BACKLOG_RUNS] = limited->started,
                            [UVS__BACKLOG_REJECTED] = limited->rejected});
  uvs__queue_unlock(&limited->waiting);
}

/* ---- Deciding what comes next, under the lock ---------------------------- */

static bool is_busy(const limited_t* limited) {
  return limited->driver_queued || limited->timer_armed || limited->running > 0;
}

/* After an abort only posts are left, and nothing must hold them up. */
static bool rate_allows_start(const limited_t* limited) {
  return limited->rate.interval == 0 ||
         uvs__rate_next(&limited->rate) <= limited_now(limited) ||
         uvs__engine_aborted(limited->executor.engine);
}

static unsigned startable_levels(const limited_t* limited) {
  unsigned levels = uvs__queue_levels(&limited->waiting);

  return levels != 0 && rate_allows_start(limited) ? levels : 0;
}

/* The driver waits in the pool at the priority of the best job behind it. True
 * if uvs__pool_notify() must follow, as it must even after a failed removal. */
static bool put_driver(limited_t* limited, unsigned level) {
  uvs__engine_t* engine = limited->executor.engine;

  if (!limited->driver_queued)
    uvs__engine_count(engine, UVS__WORK_REFS, 1);
  else if (level <= limited->driver.level)
    return false;
  else if (!engine->pool->ops->remove(engine->pool, &limited->driver))
    return true;

  limited->driver_queued = true;
  limited->driver.level = (uint8_t) level;
  uvs__job_set_place(&limited->driver, UVS__PLACE_ARRIVING);
  uvs__pool_put(uvs__pool_of(engine), &limited->driver);
  return true;
}

/* True if uvs__pool_notify() must follow. */
static bool put_driver_if_due(limited_t* limited) {
  unsigned levels;

  if (limited->running >= limited->concurrency)
    return false;

  levels = uvs__queue_levels(&limited->resumed) | startable_levels(limited);
  return levels != 0 && put_driver(limited, uvs__levels_top(levels));
}

static void on_rate_timer(uvs_task_t* timer, int status);

/* As a room waiter does, it has a `done` but counts as no task. */
static void start_rate_timer(limited_t* limited, uint64_t due) {
  uvs__job_t* job = uvs__job_of(&limited->timer);

  job->level = UVS__LEVEL_CRITICAL;
  job->flags = UVS__JOB_WAITER;
  job->work = NULL;
  job->executor = limited->executor.engine->pool;
  job->reply = job->executor;
  job->done = on_rate_timer;
  uvs__job_set(job, UVS__SUBMITTING);
  uvs__timer_start(job, uvs__ms_until(due, limited_now(limited)));
}

/* Sees to it that the next job starts once it may. The executor may be freed as
 * soon as it is unlocked, so the caller needs a pin. */
static void schedule_and_unlock(limited_t* limited) {
  uvs__engine_t* engine = limited->executor.engine;
  bool notifies = put_driver_if_due(limited);
  bool arms = !limited->driver_queued && !limited->timer_armed &&
              limited->running < limited->concurrency &&
              uvs__queue_levels(&limited->waiting) != 0;
  uint64_t due = uvs__rate_next(&limited->rate);

  if (arms) {
    limited->timer_armed = true;
    limited->throttled = true;
    uvs__engine_count(engine, UVS__WORK_REFS, 1);
  } else if (limited->drained && !is_busy(limited)) {
    notifies = put_driver(limited, UVS__LEVEL_NORMAL);
  }
  unlock_limited(limited);

  if (arms)
    start_rate_timer(limited, due);
  if (notifies)
    uvs__pool_notify(uvs__pool_of(engine));
}

static void on_rate_timer(uvs_task_t* timer, int status) {
  limited_t* limited = lock_limited(timer->data);

  limited->timer_armed = false;
  /* A pool that has no thread left runs no timers either. */
  if (status == UV_ESRCH)
    limited->rate.due = 0;
  schedule_and_unlock(limited);
}

/* ---- Running ------------------------------------------------------------- */

static uvs__job_t* pop_resumed(limited_t* limited) {
  unsigned levels;
  uvs__job_t* job = NULL;

  uvs__queue_lock(&limited->resumed);
  levels = uvs__queue_levels(&limited->resumed);
  if (levels != 0)
    job = uvs__queue_pop(&limited->resumed, uvs__levels_top(levels));
  uvs__queue_unlock(&limited->resumed);
  return job;
}

static uvs__job_t* pop_limited(limited_t* limited, uint64_t now) {
  unsigned levels = startable_levels(limited);
  uvs__job_t* job = NULL;

  limited->resumed_next = !limited->resumed_next;
  if (levels == 0 || limited->resumed_next)
    job = pop_resumed(limited);
  if (levels == 0 || job != NULL)
    return job;

  job = uvs__queue_pop(
      &limited->waiting,
      uvs__engine_pick_level(
          limited->executor.engine, &limited->ageing, levels, now));
  limited->started += job != NULL;
  if (job != NULL && limited->rate.interval != 0)
    uvs__rate_count(&limited->rate, limited_now(limited), limited->throttled);
  return job;
}

static void free_limited(limited_t* limited) {
  uvs__engine_t* engine = limited->executor.engine;

  /* It may be uvs_current() to an abandoned thread. */
  if (uvs__engine_given_up(engine))
    return;

  uvs__executor_list_remove(&engine->serials, &limited->executor);
  uvs__backlog_close(&limited->metrics);
  uvs__free(limited);
  uvs__release(&engine->refs);
}

static void limited_end_run(uvs__job_t* driver) {
  uvs__engine_t* engine = driver->executor->engine;
  limited_t* limited = lock_limited(driver->executor);

  limited->running--;
  if (limited->closed) {
    unlock_limited(limited);
    free_limited(limited);
  } else {
    schedule_and_unlock(limited);
  }
  uvs__engine_unref_work(engine);
}

static void run_limited_driver(uvs__job_t* driver, uvs__runner_t* runner) {
  limited_t* limited = lock_limited(driver->executor);
  uvs__job_t* job = NULL;
  bool closes;

  limited->driver_queued = false;
  closes = limited->drained && !is_busy(limited);
  limited->closed = closes;
  if (limited->running < limited->concurrency)
    job = pop_limited(limited, runner->now);
  limited->running++;
  schedule_and_unlock(limited);
  uvs__permits_freed(limited->executor.engine);

  if (job != NULL)
    uvs__runner_run(runner, job);
  else if (closes)
    uvs__runner_call_close_cb(runner, &limited->executor);
  limited_end_run(driver);
}

/* ---- The executor's operations ------------------------------------------- */

static int limited_reserve(uvs_executor_t* executor) {
  limited_t* limited = lock_limited(executor);
  bool full = limited->waiting.length + limited->reserved >=
              (uint32_t) limited->queue_capacity;

  limited->reserved += !full;
  limited->rejected += full;
  unlock_limited(limited);
  return full ? UV_EAGAIN : 0;
}

static void limited_unreserve(uvs_executor_t* executor) {
  limited_t* limited = lock_limited(executor);

  limited->reserved--;
  unlock_limited(limited);
}

static void limited_push(uvs_executor_t* executor, uvs__job_t* job) {
  limited_t* limited = lock_limited(executor);

  if ((job->flags & UVS__JOB_YIELDED) || uvs__job_state(job) == UVS__ENDED) {
    uvs__queue_lock(&limited->resumed);
    uvs__queue_append(&limited->resumed, job);
    uvs__queue_unlock(&limited->resumed);
  } else {
    limited->reserved -= (job->flags & UVS__JOB_RESERVED) != 0;
    uvs__job_unflag(job, UVS__JOB_RESERVED);
    if (uvs__queue_levels(&limited->waiting) == 0)
      limited->throttled = false;
    uvs__queue_append(&limited->waiting, job);
  }
  schedule_and_unlock(limited);
}

static bool limited_remove(uvs_executor_t* executor, uvs__job_t* job) {
  limited_t* limited = limited_of(executor);
  bool found = uvs__queue_remove(&limited->waiting, NULL, job) ||
               uvs__queue_remove(&limited->resumed, NULL, job);

  unlock_limited(lock_limited(executor));
  return found;
}

static void limited_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  limited_t* limited = limited_of(executor);

  uvs__queue_drop_all(&limited->waiting, NULL, dropped);
  uvs__queue_drop_all(&limited->resumed, NULL, dropped);

  /* For the posts that the rate held back. The caller wakes the pool. */
  put_driver_if_due(lock_limited(executor));
  unlock_limited(limited);
}

/* A timer that no job waits for would only hold up a close. */
static void limited_wake(uvs_executor_t* executor) {
  limited_t* limited = limited_of(executor);

  if (uvs__queue_levels(&limited->waiting) == 0)
    uvs_cancel(&limited->timer);
}

/* No job refers to it. So if it is not busy, no other thread can make it so. */
static void limited_drained(uvs_executor_t* executor) {
  uvs__engine_t* engine = executor->engine;
  limited_t* limited = lock_limited(executor);
  bool busy = is_busy(limited);

  limited->drained = true;
  unlock_limited(limited);
  if (busy)
    return;

  if (uvs__lifecycle_try_ref(engine)) {
    schedule_and_unlock(lock_limited(executor));
    uvs__engine_unref_work(engine);
    return;
  }

  if (executor->close_cb != NULL)
    executor->close_cb(executor->close_arg, 0);
  free_limited(limited);
}

int32_t uvs__limited_concurrency(uvs_executor_t* executor) {
  return limited_of(executor)->concurrency;
}

bool uvs__limited_begin_join(uvs_executor_t* executor) {
  limited_t* limited = lock_limited(executor);
  bool may = limited->joining < limited->concurrency - 1;

  limited->joining += may;
  unlock_limited(limited);
  return may;
}

void uvs__limited_end_join(uvs_executor_t* executor) {
  limited_t* limited = lock_limited(executor);

  limited->joining--;
  unlock_limited(limited);
}

/* ---- Making one ---------------------------------------------------------- */

static bool resolve_limits(uvs_limit_options_t* options,
                           const uvs__reporter_t* reporter) {
  const uvs__number_option_t numbers[] = {
      {UVS__OPTION(options, concurrency), 0, INT32_MAX, INT32_MAX},
      {UVS__OPTION(options, per_second), 0, INT32_MAX, 0},
      {UVS__OPTION(options, burst), 0, INT32_MAX, 1},
      {UVS__OPTION(options, queue_capacity), 0, INT32_MAX, 0},
  };

  if (options->name != NULL && options->name[0] == '\0') {
    uvs__report(reporter,
                uvs__bad_option,
                "name is empty; use some text, or NULL for no metrics");
    return false;
  }
  return uvs__resolve_numbers(reporter, numbers, UVS__ARRAY_SIZE(numbers)) &&
         uvs__reserved_is_zero(
             reporter, options->reserved, UVS__ARRAY_SIZE(options->reserved));
}

static void init_limited(limited_t* limited,
                         uvs__engine_t* engine,
                         const uvs_limit_options_t* options) {
  static const uvs__executor_ops_t ops = {
      .push = limited_push,
      .remove = limited_remove,
      .drop_all = limited_drop_all,
      .wake = limited_wake,
      .notify = limited_wake,
      .timers = uvs__pool_timers,
      .drained = limited_drained,
      .ensure_thread = uvs__pool_ensure_thread,
      .end_run = limited_end_run,
      .reserve = limited_reserve,
      .unreserve = limited_unreserve};

  uvs__executor_init(
      &limited->executor,
      &ops,
      engine,
      UVS__EXECUTOR_PRIVATE | UVS__EXECUTOR_COUNTS_REFS |
          UVS__EXECUTOR_USER_CLOSES | UVS__EXECUTOR_LIMITED |
          (options->queue_capacity != 0 ? UVS__EXECUTOR_BOUNDED : 0));
  limited->concurrency = options->concurrency;
  limited->queue_capacity = options->queue_capacity;
  limited->rate =
      uvs__rate_of((uint64_t) options->per_second, (uint64_t) options->burst);
  /* Two places, so that a job tells which queue has it and the locks nest. */
  uvs__queue_init(&limited->waiting, UVS__PLACE_MAILBOX);
  uvs__queue_init(&limited->resumed, UVS__PLACE_SERIAL);
  uvs__job_init_internal(
      &limited->driver, &limited->executor, run_limited_driver);
  limited->timer.data = &limited->executor;
  limited->timer.label = "(rate limit)";
}

int uvs__limited_create(uvs_executor_t** executor,
                        uvs__engine_t* engine,
                        const uvs_limit_options_t* given) {
  uvs_limit_options_t options =
      given != NULL ? *given : (uvs_limit_options_t){0};
  limited_t* limited;

  if (uvs__engine_inherited(engine) || !uvs__engine_accepts(engine))
    return UV_ESHUTDOWN;
  if (!resolve_limits(&options, &engine->config.reporter))
    return UV_EINVAL;

  limited = uvs__calloc(1, sizeof(*limited));
  if (limited == NULL)
    return UV_ENOMEM;
  if (options.name != NULL &&
      uvs__backlog_open(
          &limited->metrics, engine, UVS__OF_EXECUTOR, options.name) != 0) {
    uvs__free(limited);
    return UV_ENOMEM;
  }

  init_limited(limited, engine, &options);
  uvs__retain(&engine->refs);
  uvs__executor_list_add(&engine->serials, &limited->executor);
  *executor = &limited->executor;
  return 0;
}
