#include "sched/own_host.h"

#include "base/alloc.h"
#include "executors/deadlock.h"
#include "job/shutdown.h"
#include "os/loop_init.h"
#include "sched/close.h"
#include "submit/overflow.h"

/* How often a waiting thread asks whether the close waits for that thread. */
enum { DEADLOCK_CHECK_MS = 10 };

typedef enum { HOST_STARTING, HOST_RUNNING, HOST_ENDED } host_phase_t;

struct uvs__own_host_s {
  uvs_sched_t* sched;
  uv_loop_t loop;
  uv_thread_t thread;
  uvs__job_t begin_close;
  uint64_t grace_ms;

  uvs__monitor_t monitor; /* for the rest */
  host_phase_t phase;
  int start_error;
};

static void set_phase(uvs__own_host_t* host, host_phase_t phase, int err) {
  uvs__monitor_lock(&host->monitor);
  host->phase = phase;
  if (err != 0)
    host->start_error = err;
  uvs__monitor_broadcast(&host->monitor);
  uvs__monitor_unlock(&host->monitor);
}

static bool wait_for_phase(uvs__own_host_t* host,
                           host_phase_t phase,
                           uint64_t deadline) {
  bool reached;

  uvs__monitor_lock(&host->monitor);
  do
    reached = host->phase >= phase;
  while (!reached && uvs__monitor_wait(&host->monitor, deadline));
  uvs__monitor_unlock(&host->monitor);
  return reached;
}

static int open_own_loop(uvs__own_host_t* host) {
  int err = uvs__uv_loop_init(&host->loop);

  if (err != 0)
    return err;

  err = uvs__close_open_host(host->sched, &host->loop);
  if (err != 0)
    uv_loop_close(&host->loop);
  else
    uvs__loop_keep_alive(&host->sched->runtime.host, true);
  return err;
}

static void close_leftover(uv_handle_t* handle, void* arg) {
  (void) arg;
  uv_close(handle, NULL);
}

static void host_main(void* arg) {
  uvs__own_host_t* host = arg;
  uvs_sched_t* sched = host->sched;
  int err;

  uvs__thread_allow_cancel(false);
  uvs__thread_set_signal_mask(&uvs__engine_of(sched)->config.thread_attributes);
  uvs__thread_set_name(sched->name, "host");
  err = open_own_loop(host);
  /* The loop lives in the scheduler's memory, and outlasts the close. */
  if (err == 0)
    uvs__retain(&uvs__engine_of(sched)->refs);
  set_phase(host, HOST_RUNNING, err);
  if (err != 0)
    return;

  /* Until the scheduler has closed, whatever a user's uv_stop() says. An idle
   * stream that was moved here ends the run, but would fail the close. */
  do {
    if (uv_run(&host->loop, UV_RUN_DEFAULT) == 0)
      uv_walk(&host->loop, close_leftover, NULL);
  } while (uv_loop_close(&host->loop) != 0);
  set_phase(host, HOST_ENDED, 0);

  /* If it closed itself, no thread comes to join it. */
  if (atomic_load(&sched->close.closer) == UVS__CLOSING) {
    uvs__thread_detach(uv_thread_self());
    uvs__release(&uvs__engine_of(sched)->refs);
  }
}

int uvs__own_host_start(uvs__own_host_t** result, uvs_sched_t* sched) {
  uvs__own_host_t* host = uvs__calloc(1, sizeof(*host));
  int err = host != NULL ? uvs__monitor_init(&host->monitor, UVS__LOCK_SLEEPER)
                         : UV_ENOMEM;

  if (err != 0) {
    uvs__free(host);
    return err;
  }

  *result = host;
  host->sched = sched;
  err = uvs__thread_create(&host->thread,
                           &uvs__engine_of(sched)->config.thread_attributes,
                           host_main,
                           host);
  if (err != 0)
    return err;

  wait_for_phase(host, HOST_RUNNING, UVS__NEVER);
  if (host->start_error != 0)
    uv_thread_join(&host->thread);
  return host->start_error;
}

void uvs__own_host_free(uvs__own_host_t* host) {
  if (host == NULL)
    return;

  uvs__monitor_destroy(&host->monitor);
  uvs__free(host);
}

static void begin_close(uvs__job_t* job, uvs__runner_t* runner) {
  uvs__own_host_t* host = UVS__CONTAINER_OF(job, uvs__own_host_t, begin_close);

  (void) runner;
  uvs__close_begin(host->sched, host->grace_ms, NULL, NULL);
}

static int wait_for_host(uvs_sched_t* sched) {
  uvs__engine_t* engine = uvs__engine_of(sched);
  int status;

  while (!wait_for_phase(sched->own_host,
                         HOST_ENDED,
                         uvs__after_ms(uvs__now(), DEADLOCK_CHECK_MS))) {
    if (uvs__overflowing == engine ||
        uvs__would_deadlock(engine, UVS__WAIT_FOR_CLOSE)) {
      uvs__close_swap_closer(sched, UVS__DESTROYING, UVS__DESTROY_PAUSED);
      return UV_EBUSY;
    }
  }

  uv_thread_join(&sched->own_host->thread);
  status = uvs__close_status(sched);
  uvs__release(&engine->refs);
  return status;
}

/* False if a close has been asked for already. */
static bool ask_host_to_close(uvs_sched_t* sched,
                              uvs__closer_t closer,
                              uint64_t grace_ms) {
  uvs__own_host_t* host = sched->own_host;
  uvs_executor_t* executor = uvs__engine_of(sched)->host;

  if (!uvs__close_swap_closer(sched, UVS__NOT_CLOSING, closer))
    return false;

  host->grace_ms = grace_ms;
  uvs__job_init_internal(&host->begin_close, executor, begin_close);
  executor->ops->push(executor, &host->begin_close);
  return true;
}

static int destroy_sched(uvs_sched_t* sched, uint64_t grace_ms) {
  bool cancellable;
  int err;

  if (!ask_host_to_close(sched, UVS__DESTROYING, grace_ms) &&
      !uvs__close_swap_closer(sched, UVS__DESTROY_PAUSED, UVS__DESTROYING))
    return UV_EALREADY;

  cancellable = uvs__thread_allow_cancel(false);
  err = wait_for_host(sched);
  uvs__thread_allow_cancel(cancellable);
  return err;
}

int uvs_sched_destroy(uvs_sched_t* sched, uint64_t grace_ms) {
  int err = uvs__sched_check_closable(sched);

  if (err != 0)
    return err;
  if (sched->own_host == NULL || uvs__self.engine != NULL ||
      uvs__loop_owned_here(&sched->runtime.host))
    return UV_EINVAL;
  return destroy_sched(sched, grace_ms);
}

void uvs__own_host_end_threads(uvs_sched_t* sched) {
  uvs__engine_t* engine = uvs__engine_of(sched);

  uvs__retain(&engine->refs);
  uvs__engine_shut_down(engine);
  uvs__lifecycle_wait(engine, UVS__NEVER);
  uvs__close_join_threads(sched, UVS__NEVER);

  /* The host stays for each `done` on a user's loop, which may never run. */
  if (uvs__executor_refs(engine->host) % UVS__EXECUTOR_CLOSED == 0 &&
      !uvs__loop_owned_here(&sched->runtime.host))
    destroy_sched(sched, UVS_FOREVER);
  else
    ask_host_to_close(sched, UVS__CLOSING, UVS_FOREVER);
  uvs__release(&engine->refs);
}
