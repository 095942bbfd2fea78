#include "sched/advance.h"

#include "job/cancel.h"
#include "job/timer.h"
#include "sched/close.h"

/* The watchdog and the close belong to the host's thread. */
static void on_advanced(uvs__job_t* job, uvs__runner_t* runner) {
  uvs_sched_t* sched = uvs__sched_of(job->executor->engine);

  (void) runner;
  /* Before the clock is read, so that no later advance goes unseen. */
  atomic_store(&sched->advance.queued, false);
  uvs__watchdog_check_time(&sched->watchdog);
  uvs__close_check_time(sched);
}

void uvs__advance_init(uvs_sched_t* sched) {
  uvs__job_init_internal(
      &sched->advance.on_advanced, uvs__engine_of(sched)->host, on_advanced);
}

/* Another thread that is firing them may have read the clock before it moved.
 */
static void fire_timers_of(uvs_executor_t* executor, uint64_t now) {
  unsigned steps = 0;

  while (!uvs__timers_fire(executor->ops->timers(executor), now))
    uvs__back_off(&steps);
}

/* A parked thread may be due to retire. One that polls is left alone if it can
 * be, as the watchdog would take its waking for progress. */
static void wake_sleepers(uvs__threads_t* threads, uint64_t now) {
  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    uvs__thread_t* thread = threads->all[i];

    if (uvs__parker_sleep(&thread->parker) != UVS__POLLING ||
        atomic_load(&thread->idle.wakes_at) <= now)
      uvs__idle_wake(thread);
  }
}

static void serve_deadlines(uvs_sched_t* sched) {
  uvs__runtime_t* runtime = &sched->runtime;
  uvs__engine_t* engine = &runtime->engine;
  uint64_t now = uvs__engine_now(engine);

  if (uvs__host_check_due(&runtime->host_check) <= now)
    uvs__host_check_run(&runtime->host_check);

  fire_timers_of(engine->pool, now);
  for (int i = 0; i < uvs__engine_high_water(engine); i++)
    fire_timers_of(engine->workers[i], now);
  fire_timers_of(engine->host, now);
  uvs__expire_jobs(&runtime->host.expiry, now);

  wake_sleepers(&runtime->threads, now);
  if (!atomic_exchange(&sched->advance.queued, true))
    engine->host->ops->push(engine->host, &sched->advance.on_advanced);
}

int uvs_sched_advance(uvs_sched_t* sched, uint64_t ms) {
  int err = uvs__sched_check(sched);
  uvs__engine_t* engine;

  if (err != 0)
    return err;

  engine = uvs__engine_of(sched);
  /* What comes due may close the scheduler. */
  uvs__retain(&engine->refs);
  if (!uvs__clock_advance(&engine->clock, ms)) {
    err = UV_EINVAL;
  } else if (uvs__executor_try_ref(engine->host, UVS__WEAK_REF)) {
    /* The host closes last, so without it nothing waits for a time. */
    serve_deadlines(sched);
    uvs__executor_unref(engine->host, UVS__WEAK_REF);
  }
  uvs__release(&engine->refs);
  return err;
}

uint64_t uvs_sched_now(uvs_sched_t* sched) {
  return uvs__engine_now(sched != NULL ? uvs__engine_of(sched) : NULL) /
         UVS__MS;
}
