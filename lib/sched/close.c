#include "sched/close.h"

#include "job/shutdown.h"
#include "runtime/thread.h"
#include "sched/instances.h"
#include "watch/alerts.h"

enum { STRAGGLER_MS = 1000, JOIN_RETRY_MS = 1 };

static void report_straggler(uvs__thread_t* thread, bool abandoned) {
  uvs__engine_t* engine = thread->threads->engine;
  uvs__watchdog_t* watchdog = &uvs__sched_of(engine)->watchdog;

  uvs__alert_straggler(&watchdog->drafts,
                       thread,
                       uvs__engine_now(engine) - engine->lifecycle.aborted_at,
                       abandoned);
  uvs__watchdog_flush(watchdog);
}

static void report_stragglers(uvs__threads_t* threads) {
  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    uvs__thread_t* thread = threads->all[i];

    if (uvs__runner_in_user_code(&thread->runner) &&
        !uvs__usage_blocked_in_poll(&thread->usage))
      report_straggler(thread, false);
  }
}

static void report_abandoned(uvs__thread_t* thread) {
  report_straggler(thread, true);
}

/* An abort with no close never gives up. */
static uint64_t give_up_deadline(const uvs__close_t* close) {
  return close->begun ? close->give_up_at : UVS__NEVER;
}

static void set_close_timer(uvs_sched_t* sched) {
  uvs__close_t* close = &sched->close;
  uint64_t next =
      uvs__earlier(uvs__earlier(close->abort_at, close->stragglers_at),
                   give_up_deadline(close));

  next = uvs__clock_wake_time(&uvs__engine_of(sched)->clock, next);
  uvs__loop_timer_set(&close->timer, uvs__earlier(next, close->join_at));
}

int uvs__close_status(uvs_sched_t* sched) {
  return uvs__engine_given_up(uvs__engine_of(sched)) ? UV_ETIMEDOUT : 0;
}

static void on_host_closed(void* arg, int status) {
  uvs_sched_t* sched = arg;
  uvs_close_cb cb = sched->close.cb;
  void* cb_arg = sched->close.arg;

  status = uvs__close_status(sched);
  uvs__watchdog_stop(&sched->watchdog);
  uvs__loop_timer_set(&sched->close.timer, UVS__NEVER);
  uvs__instances_remove(sched);
  uvs__release(&uvs__engine_of(sched)->refs);
  if (cb != NULL)
    cb(cb_arg, status);
}

/* The host closes last, once it has run every `done` that it is owed. It waits
 * for nothing here: a thread may still be in the user's thread-local
 * destructors, a call whose task has ended may not have returned yet, and an
 * abandoned thread may be about to send its stack. */
static void try_to_close_host(uvs_sched_t* sched) {
  uvs__engine_t* engine = uvs__engine_of(sched);

  sched->close.join_at = UVS__NEVER;
  if (!uvs__watchdog_flush(&sched->watchdog) &&
      uvs__capacity_all_exited(&engine->capacity) &&
      uvs__threads_try_join(&sched->runtime.threads))
    uvs__executor_close(engine->host, on_host_closed, sched);
  else
    sched->close.join_at = uvs__after_ms(uvs__now(), JOIN_RETRY_MS);
}

bool uvs__close_join_threads(uvs_sched_t* sched, uint64_t deadline) {
  unsigned steps = 0;

  while (!uvs__threads_try_join(&sched->runtime.threads)) {
    if (uvs__now() >= deadline)
      return false;
    uvs__back_off(&steps);
  }
  return true;
}

static void on_close_timer(uvs__loop_timer_t* timer) {
  uvs_sched_t* sched = UVS__CONTAINER_OF(timer, uvs_sched_t, close.timer);
  uvs__engine_t* engine = uvs__engine_of(sched);
  uvs__close_t* close = &sched->close;
  uint64_t now = uvs__engine_now(engine);

  if (uvs__engine_inherited(engine))
    return;

  if (close->abort_at <= now) {
    close->abort_at = UVS__NEVER;
    uvs__close_abort(sched);
  }

  if (close->stragglers_at <= now) {
    close->stragglers_at = UVS__NEVER;
    report_stragglers(&sched->runtime.threads);
  }

  /* It comes round again, as the others may yet get stuck in a hook. */
  if (give_up_deadline(close) <= now) {
    close->give_up_at =
        uvs__after_ms(now, (uint64_t) engine->config.options.give_up_ms);
    if (uvs__engine_state(engine) != UVS_STATE_TERMINATED)
      uvs__threads_abandon(&sched->runtime.threads, report_abandoned);
  }

  if (close->join_at <= uvs__now())
    try_to_close_host(sched);
  set_close_timer(sched);
}

void uvs__close_check_time(uvs_sched_t* sched) {
  on_close_timer(&sched->close.timer);
}

static void on_aborted(uvs__job_t* job, uvs__runner_t* runner) {
  uvs__engine_t* engine = job->executor->engine;
  uvs__close_t* close = &uvs__sched_of(engine)->close;
  uint64_t aborted_at = engine->lifecycle.aborted_at;

  (void) runner;
  close->stragglers_at = uvs__after_ms(aborted_at, STRAGGLER_MS);
  close->give_up_at =
      uvs__after_ms(aborted_at, (uint64_t) engine->config.options.give_up_ms);
  set_close_timer(uvs__sched_of(engine));
}

static void on_terminated(uvs__job_t* job, uvs__runner_t* runner) {
  uvs_sched_t* sched = uvs__sched_of(job->executor->engine);

  (void) runner;
  try_to_close_host(sched);
  set_close_timer(sched);
}

void uvs__close_init(uvs_sched_t* sched) {
  uvs__close_t* close = &sched->close;

  uvs__job_init_internal(
      &close->on_aborted, uvs__engine_of(sched)->host, on_aborted);
  uvs__job_init_internal(
      &close->on_terminated, uvs__engine_of(sched)->host, on_terminated);
  close->abort_at = UVS__NEVER;
  close->stragglers_at = UVS__NEVER;
  close->give_up_at = UVS__NEVER;
  close->join_at = UVS__NEVER;
}

void uvs__close_abort(uvs_sched_t* sched) {
  uvs__engine_abort(uvs__engine_of(sched), &sched->close.on_aborted);
}

bool uvs__close_swap_closer(uvs_sched_t* sched,
                            uvs__closer_t from,
                            uvs__closer_t to) {
  return atomic_compare_exchange_strong(&sched->close.closer, &from, to);
}

int uvs__close_open_host(uvs_sched_t* sched, uv_loop_t* host) {
  int err = uvs__loop_open(&sched->runtime.host, host, false);

  if (err != 0)
    return err;

  uvs__watchdog_start(&sched->watchdog, host);
  uvs__loop_timer_init(&sched->close.timer, host, on_close_timer);
  return 0;
}

void uvs__close_begin(uvs_sched_t* sched,
                      uint64_t grace_ms,
                      uvs_close_cb cb,
                      void* arg) {
  uvs__close_t* close = &sched->close;

  assert(uvs__loop_owned_here(&sched->runtime.host) && !close->begun);
  close->begun = true;
  close->cb = cb;
  close->arg = arg;
  uvs__loop_keep_alive(&sched->runtime.host, true);

  if (grace_ms == 0) {
    uvs__close_abort(sched);
  } else {
    close->abort_at =
        uvs__after_ms(uvs__engine_now(uvs__engine_of(sched)), grace_ms);
    uvs__engine_shut_down(uvs__engine_of(sched));
  }

  set_close_timer(sched);
  uvs__lifecycle_when_terminated(uvs__engine_of(sched), &close->on_terminated);
}

int uvs_sched_close(uvs_sched_t* sched,
                    uint64_t grace_ms,
                    uvs_close_cb cb,
                    void* arg) {
  int err = uvs__sched_check_closable(sched);

  if (err == 0)
    err = uvs__loop_take_over(&sched->runtime.host);
  if (err != 0)
    return err;
  if (!uvs__close_swap_closer(sched, UVS__NOT_CLOSING, UVS__CLOSING))
    return UV_EALREADY;

  uvs__close_begin(sched, grace_ms, cb, arg);
  return 0;
}
