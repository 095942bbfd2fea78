#include "job/timer.h"

#include "job/expiry.h"

static uvs__timer_queue_t* timers_of(uvs_executor_t* executor) {
  return executor->ops->timers(executor);
}

static uint64_t timer_now(const uvs__job_t* job) {
  return uvs__engine_now(job->executor->engine);
}

/* When a delay that is set now begins. Futures and services are never early. */
static uint64_t delay_start(const uvs__job_t* job) {
  const uvs__engine_t* engine = job->executor->engine;
  uvs_executor_t* here;
  uint64_t cached;

  if (engine == NULL || !(engine->config.options.flags & UVS_COARSE_TIMERS) ||
      (job->flags & UVS__JOB_DEFERRED))
    return timer_now(job);

  here = uvs__self.worker != NULL ? uvs__self.worker : engine->host;
  cached = here->ops->cached_time(here);
  return cached != 0 ? uvs__clock_at(&engine->clock, cached) : timer_now(job);
}

/* The executor's own list lets a serial executor find its timers among those of
 * the pool. A thread that took the job may have unlinked it already. */
static inline void unlink_timer(uvs__timer_queue_t* timers, uvs__job_t* job) {
  if (!uvs__linked(&job->link))
    return;

  uvs__timer_queue_remove(timers, job);
  uvs__list_remove(&job->executor->timers, &job->link);
}

/* A service's job and a future's both end at a shutdown. They are told apart
 * by the work, which only a service's has. */
static bool continues_a_flow(const uvs__job_t* job) {
  return !(job->flags & UVS__JOB_REPEATS) &&
         (!(job->flags & UVS__JOB_ENDS_AT_SHUTDOWN) || job->work == NULL);
}

bool uvs__timer_refused(const uvs__job_t* job) {
  const uvs__engine_t* engine = job->executor->engine;
  bool closing = uvs__executor_closed(job->executor);

  if (engine == NULL)
    return closing;
  if (!closing && uvs__engine_running(engine))
    return false;
  /* A limited executor's, on which accepted tasks depend. */
  if (job->flags & UVS__JOB_WAITER)
    return uvs__engine_aborted(engine);
  if (!closing && uvs__engine_drains(engine) && continues_a_flow(job))
    return uvs__engine_aborted(engine);
  return (job->flags & (UVS__JOB_REPEATS | UVS__JOB_ENDS_AT_SHUTDOWN)) ||
         !(engine->config.options.flags & UVS_FINISH_DELAYED) ||
         uvs__engine_aborted(engine);
}

/* Whoever closes the executor takes the lock afterwards, so the timer is either
 * refused here or found there. */
static UVS__ALWAYS_INLINE void arm_and_unlock(uvs__timer_queue_t* timers,
                                              uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  bool is_private = uvs__executor_private(executor);
  /* Once the timer is armed, a serial executor may be freed at any moment. */
  uvs_executor_t* to_notify = (executor->traits & UVS__EXECUTOR_HAS_LOOP)
                                  ? executor
                                  : executor->engine->pool;
  bool expires = uvs__task_of(job)->expire_ms != 0;
  bool armed = !uvs__timer_refused(job) && uvs__job_move(job, UVS__TIMER);
  bool sooner;

  if (armed) {
    uvs__timer_queue_add(timers, job);
    uvs__list_append(&executor->timers, &job->link);
  }
  sooner = uvs__timer_queue_unlock(timers);

  if (!armed) {
    uvs__job_fail(job, UV_ECANCELED);
    return;
  }

  if (sooner)
    to_notify->ops->notify(to_notify);
  if (is_private)
    uvs__expiry_note_timer(to_notify->engine, expires, sooner);
}

static void set_delay(uvs__job_t* job, uint64_t now, uint64_t delay_ms) {
  job->alarm.deadline = uvs__after_ms(now, delay_ms);
  uvs__job_unflag(job, UVS__JOB_UNDELAYED);
  if (delay_ms == 0)
    job->flags |= UVS__JOB_UNDELAYED;
}

static inline void arm_timer(uvs__job_t* job,
                             uint64_t from,
                             uint64_t delay_ms) {
  uvs__timer_queue_t* timers = timers_of(job->executor);

  set_delay(job, from, delay_ms);
  uvs__trace_schedule(job, job->alarm.deadline);
  uvs__timer_queue_lock(timers);
  arm_and_unlock(timers, job);
}

void uvs__timer_start(uvs__job_t* job, uint64_t delay_ms) {
  arm_timer(job, delay_ms != UVS_FOREVER ? delay_start(job) : 0, delay_ms);
}

void uvs__timer_repeat(uvs__job_t* job) {
  uint64_t from = job->alarm.deadline;

  if (job->flags & UVS__JOB_FIXED_DELAY) {
    from = timer_now(job);
  } else if (job->flags & UVS__JOB_SKIPS_MISSED) {
    uint64_t late_ms = (timer_now(job) - from) / UVS__MS;

    from = uvs__after_ms(from, late_ms - late_ms % job->period_ms);
  }
  arm_timer(job, from, job->period_ms);
}

void uvs__timer_remove(uvs__job_t* job) {
  uvs__timer_queue_t* timers = timers_of(job->executor);

  uvs__timer_queue_lock(timers);
  unlink_timer(timers, job);
  uvs__timer_queue_unlock(timers);
}

static void queue_due_timer(uvs__job_t* job) {
  if (uvs__executor_private(job->executor))
    job->flags |= UVS__JOB_PERMIT;
  if (uvs__task_of(job)->expire_ms != 0)
    uvs__expiry_set(job, job->alarm.deadline);
  uvs__job_requeue(job);
}

static int move_timer(uvs__job_t* job, uint64_t delay_ms) {
  uvs__refs_t* pin = uvs__pin(job->executor);
  uvs__timer_queue_t* timers = timers_of(job->executor);
  uint64_t now = delay_start(job);
  bool due = job->alarm.deadline <= now;

  if (!due)
    uvs__trace_schedule(job, uvs__after_ms(now, delay_ms));
  uvs__timer_queue_lock(timers);
  unlink_timer(timers, job);
  if (!due)
    set_delay(job, now, delay_ms);

  /* A deferred job has no order to keep among the timers. */
  if (delay_ms == 0 && (job->flags & UVS__JOB_DEFERRED)) {
    uvs__timer_queue_unlock(timers);
    queue_due_timer(job);
  } else {
    arm_and_unlock(timers, job);
  }

  uvs__unpin(pin);
  return due ? UV_EBUSY : 0;
}

int uvs_reschedule(uvs_task_t* task, uint64_t delay_ms) {
  unsigned steps = 0;
  uvs__job_t* job;

  if (task == NULL)
    return UV_EINVAL;

  job = uvs__job_of(task);
  while (!uvs__job_swap(job, UVS__TIMER, UVS__MOVING)) {
    uint8_t state = uvs__job_state(job);

    if (state == UVS__IDLE || state == UVS__SUBMITTING || state == UVS__POSTED)
      return UV_EINVAL;
    /* MOVING is either firing or another reschedule: see which. */
    if (state != UVS__MOVING && state != UVS__TIMER)
      return UV_EBUSY;
    uvs__back_off(&steps);
  }

  return move_timer(job, delay_ms);
}

bool uvs__timers_fire(uvs__timer_queue_t* timers, uint64_t now) {
  uvs__list_t due = {NULL};
  uvs__job_t* job;

  if (uvs__timer_queue_next(timers) > now)
    return true;
  if (!uvs__timer_queue_begin_firing(timers))
    return false;

  uvs__timer_queue_lock(timers);
  while ((job = uvs__timer_queue_pop(timers, now)) != NULL) {
    uvs__list_remove(&job->executor->timers, &job->link);
    if (uvs__job_swap(job, UVS__TIMER, UVS__MOVING))
      uvs__list_append(&due, &job->link);
  }
  uvs__timer_queue_unlock(timers);

  while ((job = uvs__job_pop(&due)) != NULL)
    queue_due_timer(job);
  uvs__timer_queue_end_firing(timers);
  return true;
}

void uvs__timers_fire_private(uvs__engine_t* engine, uint64_t now) {
  uvs__timers_fire(timers_of(engine->pool), now);
  for (int i = 0; i < uvs__engine_high_water(engine); i++)
    uvs__timers_fire(timers_of(engine->workers[i]), now);
}

uint64_t uvs__timers_next_private(uvs__engine_t* engine) {
  uint64_t next = uvs__timer_queue_next(timers_of(engine->pool));

  for (int i = 0; i < uvs__engine_high_water(engine); i++)
    next = uvs__earlier(next,
                        uvs__timer_queue_next(timers_of(engine->workers[i])));
  return next;
}

static void drop_timers(uvs_executor_t* executor,
                        bool all,
                        uvs__list_t* dropped) {
  uvs__timer_queue_t* timers = timers_of(executor);
  uvs__link_t* link;

  uvs__timer_queue_lock(timers);
  for (link = executor->timers.head; link != NULL;) {
    uvs__job_t* job = uvs__job_at(link);

    link = uvs__list_next(&executor->timers, link);
    if (!all && !uvs__timer_refused(job))
      continue;

    /* Also one that is being moved, so that arming it again wakes a thread. */
    unlink_timer(timers, job);
    if (uvs__job_swap(job, UVS__TIMER, UVS__DROPPING))
      uvs__list_append(dropped, &job->link);
  }
  uvs__timer_queue_unlock(timers);
}

void uvs__timers_drop_refused(uvs_executor_t* executor, uvs__list_t* dropped) {
  drop_timers(executor, false, dropped);
}

void uvs__timers_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  drop_timers(executor, true, dropped);
}
