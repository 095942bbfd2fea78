#include "sched/close.h"

#include <inttypes.h>

#include "exec/handle.h"
#include "exec/slot.h"
#include "sched/instances.h"

enum { STRAGGLER_MS = 1000 };

static void report_straggler(uvs__worker_t* worker,
                             int32_t level,
                             const char* advice) {
  uvs__crew_t* crew = worker->executor.crew;
  uvs_event_t event = {
      .kind = UVS_EVENT_STRAGGLER,
      .level = level,
      .thread = worker->index,
      .label = uvs__stage_label(&worker->stage),
      .elapsed_us = (uv_hrtime() - crew->aborted_at) / UVS__US};

  uvs__report(&crew->reporter,
              event,
              "thread %d is still running %s %" PRIu64 " ms after the abort%s",
              event.thread,
              event.label != NULL ? event.label : "a task with no label",
              event.elapsed_us / 1000,
              advice);
}

static void report_stragglers(uvs__crew_t* crew) {
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    if (uvs__stage_beat(&crew->workers[i].stage) % 2 == 1)
      report_straggler(&crew->workers[i],
                       UVS_LEVEL_WARN,
                       "; have it check uvs_cancelled(), or set give_up_ms");
  }
}

static void report_abandoned(uvs__worker_t* worker) {
  report_straggler(worker,
                   UVS_LEVEL_ERROR,
                   ", and is abandoned; keep its task and handles valid, and "
                   "end the process soon");
}

static void on_deadline(uv_timer_t* timer);

static uint64_t give_up_deadline(const uvs_sched_t* sched) {
  return sched->closing ? sched->give_up_at : UVS__NEVER;
}

static void set_deadline(uvs_sched_t* sched) {
  uint64_t next =
      uvs__earlier(sched->abort_at,
                   uvs__earlier(sched->stragglers_at, give_up_deadline(sched)));

  if (next == UVS__NEVER) {
    uv_timer_stop(&sched->timer);
    return;
  }

  uv_update_time(sched->timer.loop);
  uv_timer_start(
      &sched->timer, on_deadline, uvs__ms_until(next, uv_hrtime()), 0);
}

static void on_deadline(uv_timer_t* timer) {
  uvs_sched_t* sched = UVS__CONTAINER_OF(timer, uvs_sched_t, timer);
  uvs__crew_t* crew = &sched->crew;
  uint64_t now = uv_hrtime();
  bool gives_up = give_up_deadline(sched) <= now &&
                  uvs__crew_state(crew) != UVS_STATE_TERMINATED;

  if (sched->abort_at <= now) {
    sched->abort_at = UVS__NEVER;
    uvs__crew_abort(crew);
  }

  if (sched->stragglers_at <= now) {
    sched->stragglers_at = UVS__NEVER;
    report_stragglers(crew);
  }

  /* It comes round again, as the others may yet get stuck in a hook. */
  if (give_up_deadline(sched) <= now)
    sched->give_up_at = uvs__after_ms(now, (uint64_t) crew->options.give_up_ms);
  if (gives_up)
    uvs__slots_abandon(crew, report_abandoned);

  set_deadline(sched);
}

void uvs__close_on_aborted(uvs__job_t* chore, uvs__stage_t* stage) {
  uvs__crew_t* crew = chore->executor->crew;
  uvs_sched_t* sched = uvs__sched_of(crew);

  (void) stage;
  sched->stragglers_at = uvs__after_ms(crew->aborted_at, STRAGGLER_MS);
  if (crew->options.give_up_ms != UVS_OFF)
    sched->give_up_at =
        uvs__after_ms(crew->aborted_at, (uint64_t) crew->options.give_up_ms);
  set_deadline(sched);
}

int uvs__close_status(const uvs_sched_t* sched) {
  return uvs__crew_doom(&sched->crew) == UVS__GIVEN_UP ? UV_ETIMEDOUT : 0;
}

static void finish_close(uv_handle_t* timer) {
  uvs_sched_t* sched = UVS__CONTAINER_OF(timer, uvs_sched_t, timer);
  uvs_close_cb cb = sched->close_cb;
  void* arg = sched->close_arg;
  int status = uvs__close_status(sched);

  uvs__instances_remove(sched);
  uvs__release(&sched->crew.refs);
  if (cb != NULL)
    cb(arg, status);
}

static void on_watchdog_closed(uv_handle_t* timer) {
  uvs_sched_t* sched = UVS__CONTAINER_OF(timer, uvs_sched_t, watchdog.timer);

  uv_close((uv_handle_t*) &sched->timer, finish_close);
}

static void on_host_closed(void* arg, int status) {
  uvs_sched_t* sched = arg;

  (void) status;
  uvs__watchdog_close(&sched->watchdog, on_watchdog_closed);
}

/* The host closes last, once it has run every `done` that it is owed. */
static void close_host(uvs_sched_t* sched) {
  uvs__slots_join(&sched->crew);
  uvs__executor_close(&sched->crew.host.executor, on_host_closed, sched);
}

void uvs__close_on_terminated(uvs__job_t* chore, uvs__stage_t* stage) {
  uvs_sched_t* sched = uvs__sched_of(chore->executor->crew);

  (void) stage;
  /* A call whose task has ended may not have returned yet. */
  if (!uvs__room_all_signed_out(&sched->crew.room)) {
    uvs__loop_call(&sched->crew.host, chore, uvs__close_on_terminated);
    return;
  }

  sched->terminated = true;
  if (sched->closing)
    close_host(sched);
}

void uvs__close_begin(uvs_sched_t* sched,
                      uint64_t grace_ms,
                      uvs_close_cb cb,
                      void* arg) {
  sched->closing = true;
  sched->close_cb = cb;
  sched->close_arg = arg;
  uvs__loop_keep(&sched->crew.host, true);

  if (grace_ms == 0) {
    uvs__crew_abort(&sched->crew);
  } else {
    sched->abort_at = uvs__after_ms(uv_hrtime(), grace_ms);
    uvs__crew_shutdown(&sched->crew);
  }

  set_deadline(sched);
  if (sched->terminated)
    close_host(sched);
}

int uvs__close_open_host(uvs_sched_t* sched, uv_loop_t* host) {
  int err = uvs__loop_open(&sched->crew.host, host);

  if (err != 0)
    return err;

  uvs__watchdog_open(&sched->watchdog, host);
  uv_timer_init(host, &sched->timer);
  uvs__handle_own((uv_handle_t*) &sched->timer);
  sched->abort_at = UVS__NEVER;
  sched->stragglers_at = UVS__NEVER;
  sched->give_up_at = UVS__NEVER;
  return 0;
}

int uvs_sched_close(uvs_sched_t* sched,
                    uint64_t grace_ms,
                    uvs_close_cb cb,
                    void* arg) {
  uvs__closer_t nobody = UVS__NOT_CLOSING;

  if (sched == NULL)
    return UV_EINVAL;
  if (sched->shared)
    return UV_EPERM;
  if (!uvs__sched_on_host(sched))
    return UV_EINVAL;
  if (!atomic_compare_exchange_strong(&sched->closer, &nobody, UVS__CLOSING))
    return UV_EALREADY;

  uvs__close_begin(sched, grace_ms, cb, arg);
  return 0;
}
