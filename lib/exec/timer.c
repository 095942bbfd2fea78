#include "exec/timer.h"

#include "exec/finish.h"

/* The executor whose thread watches this one's timers. */
static uvs_executor_t* keeper_of(uvs_executor_t* executor) {
  return executor->kind == UVS__SERIAL ? &executor->crew->pool.executor
                                       : executor;
}

static uvs__alarms_t* timers_of(uvs_executor_t* executor) {
  if (executor->kind == UVS__LOOP)
    return &uvs__loop_of(executor)->timers;
  if (executor->kind == UVS__WORKER)
    return &uvs__worker_of(executor)->timers;
  return &executor->crew->pool.timers;
}

static void link_timer(uvs__alarms_t* timers, uvs__job_t* job) {
  if (job->flags & UVS__JOB_RIPE)
    uvs__list_append(&timers->ripe, &job->alarm.link);
  else
    uvs__wheel_add(&timers->wheel, &job->alarm);
  uvs__list_append(&job->executor->timers, &job->link);
  timers->count++;
}

/* The rest of unlinking, once the alarm is out. */
static void forget_timer(uvs__alarms_t* timers, uvs__job_t* job) {
  uvs__list_remove(&job->executor->timers, &job->link);
  timers->count--;
}

static void unlink_timer(uvs__alarms_t* timers, uvs__job_t* job) {
  if (job->flags & UVS__JOB_RIPE)
    uvs__list_remove(&timers->ripe, &job->alarm.link);
  else
    uvs__wheel_remove(&timers->wheel, &job->alarm);
  forget_timer(timers, job);
}

bool uvs__timer_refused(const uvs__job_t* job) {
  const uvs__crew_t* crew = job->executor->crew;
  bool closing = uvs__executor_closed(job->executor);

  if (crew == NULL)
    return closing;
  if (!closing && uvs__crew_state(crew) == UVS_STATE_RUNNING)
    return false;
  return (job->flags & UVS__JOB_REPEATS) ||
         !(crew->options.flags & UVS_FINISH_DELAYED) || uvs__crew_aborted(crew);
}

/* Called with the lock held, and releases it. Whoever closes the executor takes
 * that lock afterwards, so the timer is either refused here or found there. */
static void arm_and_unlock(uvs__alarms_t* timers, uvs__job_t* job) {
  uvs_executor_t* keeper = keeper_of(job->executor);
  bool expires = uvs__task_of(job)->expire_ms != 0;
  bool armed = !uvs__timer_refused(job) && uvs__job_move(job, UVS__TIMER);
  bool sooner;

  if (armed)
    link_timer(timers, job);
  sooner = uvs__alarms_unlock(timers);

  if (!armed) {
    uvs__job_end(job, UV_ECANCELED, UVS__CANCELLED);
    return;
  }

  if (sooner)
    keeper->ops->wake(keeper);
  if (uvs__executor_private(keeper))
    uvs__expiry_watch_timers(keeper->crew, expires, sooner);
}

static void set_delay(uvs__job_t* job, uint64_t now, uint64_t delay_ms) {
  job->alarm.deadline = uvs__after_ms(now, delay_ms);
  uvs__job_unflag(job, UVS__JOB_RIPE);
  if (delay_ms == 0)
    job->flags |= UVS__JOB_RIPE;
}

static void arm(uvs__job_t* job) {
  uvs__alarms_t* timers = timers_of(job->executor);

  uvs__lock(&timers->lock);
  arm_and_unlock(timers, job);
}

void uvs__timer_start(uvs__job_t* job, uint64_t delay_ms) {
  set_delay(job, uv_hrtime(), delay_ms);
  arm(job);
}

void uvs__timer_repeat(uvs__job_t* job) {
  uint64_t from = job->alarm.deadline;

  if (job->repeat == UVS_FIXED_DELAY) {
    from = uv_hrtime();
  } else if (job->repeat == UVS_FIXED_RATE_SKIP) {
    uint64_t late_ms = (uv_hrtime() - from) / UVS__MS;

    from = uvs__after_ms(from, late_ms - late_ms % job->period_ms);
  }

  set_delay(job, from, job->period_ms);
  arm(job);
}

void uvs__timer_remove(uvs__job_t* job) {
  uvs__alarms_t* timers = timers_of(job->executor);

  uvs__lock(&timers->lock);
  if (uvs__linked(&job->link))
    unlink_timer(timers, job);
  uvs__alarms_unlock(timers);
}

static int move_claimed(uvs__job_t* job, uint64_t delay_ms) {
  uvs__refs_t* visit = uvs__visit(job->executor);
  uvs__alarms_t* timers = timers_of(job->executor);
  uint64_t now = uv_hrtime();
  bool due = job->alarm.deadline <= now;

  uvs__lock(&timers->lock);
  if (uvs__linked(&job->link))
    unlink_timer(timers, job);
  if (!due)
    set_delay(job, now, delay_ms);
  arm_and_unlock(timers, job);

  uvs__leave(visit);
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

    if (state == UVS__IDLE || state == UVS__HELD || state == UVS__POSTED)
      return UV_EINVAL;
    /* MOVING is either firing or another reschedule: see which. */
    if (state != UVS__MOVING && state != UVS__TIMER)
      return UV_EBUSY;
    uvs__back_off(&steps);
  }

  return move_claimed(job, delay_ms);
}

static uvs__link_t* pop_due(uvs__alarms_t* timers, uint64_t now) {
  uvs__alarm_t* alarm = uvs__wheel_pop(&timers->wheel, now);

  return alarm != NULL ? &alarm->link : uvs__list_pop(&timers->ripe);
}

void uvs__timers_fire(uvs__alarms_t* timers, uint64_t now) {
  uvs__list_t due = {NULL};
  uvs__link_t* link;
  uvs__job_t* job;

  if (uvs__alarms_next(timers) > now || !uvs__trylock(&timers->firing))
    return;

  uvs__lock(&timers->lock);
  while ((link = pop_due(timers, now)) != NULL) {
    job = uvs__job_alarmed(link);
    forget_timer(timers, job);
    if (uvs__job_swap(job, UVS__TIMER, UVS__MOVING))
      uvs__list_append(&due, &job->link);
  }
  uvs__alarms_unlock(timers);

  while ((job = uvs__job_pop(&due)) != NULL) {
    if (uvs__executor_private(job->executor))
      job->flags |= UVS__JOB_SLOT;
    if (uvs__task_of(job)->expire_ms != 0)
      uvs__job_set_expiry(job, job->alarm.deadline);
    uvs__job_requeue(job);
  }
  uvs__unlock(&timers->firing);
}

static void claim_timers(uvs_executor_t* executor,
                         bool all,
                         uvs__list_t* claimed) {
  uvs__alarms_t* timers = timers_of(executor);
  uvs__link_t* link;

  uvs__lock(&timers->lock);
  for (link = executor->timers.head; link != NULL;) {
    uvs__job_t* job = uvs__job_at(link);

    link = uvs__list_next(&executor->timers, link);
    if (!all && !uvs__timer_refused(job))
      continue;

    /* Also one that is being moved: its return is then news to the keeper. */
    unlink_timer(timers, job);
    if (uvs__job_swap(job, UVS__TIMER, UVS__DROPPING))
      uvs__list_append(claimed, &job->link);
  }
  uvs__alarms_unlock(timers);
}

void uvs__timers_claim_refused(uvs_executor_t* executor, uvs__list_t* claimed) {
  claim_timers(executor, false, claimed);
}

void uvs__timers_claim_all(uvs_executor_t* executor, uvs__list_t* claimed) {
  claim_timers(executor, true, claimed);
}
