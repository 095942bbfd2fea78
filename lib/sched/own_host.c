#include "sched/own_host.h"

#include "exec/debts.h"
#include "os/loop_init.h"
#include "sched/close.h"
#include "uvsched/executor.h"

#define DEBT_CHECK_NS (10 * UVS__MS)

static void close_leftover(uv_handle_t* handle, void* arg) {
  (void) arg;
  if (!uvs_owns_handle(handle))
    uv_close(handle, NULL);
}

/* Until the scheduler has closed, whatever a user's uv_stop() says. An idle
 * stream that was moved here ends the run, but would fail the close. */
static void run_to_the_end(uvs_sched_t* sched) {
  do {
    if (uv_run(&sched->own_loop, UV_RUN_DEFAULT) == 0)
      uv_walk(&sched->own_loop, close_leftover, NULL);
  } while (uv_loop_close(&sched->own_loop) != 0);
}

static void host_main(void* arg) {
  uvs_sched_t* sched = arg;
  uvs__crew_t* crew = &sched->crew;

  uvs__thread_allow_cancel(false);
  uvs__thread_set_name(sched->name, "host");
  uvs__loop_adopt(&crew->host);
  run_to_the_end(sched);

  uv_mutex_lock(&crew->mutex);
  sched->own_loop_ended = true;
  uv_cond_broadcast(&crew->changed);
  uv_mutex_unlock(&crew->mutex);

  /* If it closed itself, nobody comes to join it. */
  if (atomic_load(&sched->closer) == UVS__CLOSING) {
    uvs__thread_detach(uv_thread_self());
    uvs__release(&crew->refs);
  }
}

int uvs__own_host_start(uvs_sched_t* sched) {
  uvs__crew_t* crew = &sched->crew;
  int err = uvs__uv_loop_init(&sched->own_loop);

  if (err != 0)
    return err;

  err = uvs__close_open_host(sched, &sched->own_loop);
  if (err != 0) {
    uv_loop_close(&sched->own_loop);
    return err;
  }

  /* The loop lives in the scheduler's memory, and outlasts the close. */
  uvs__retain(&crew->refs);
  uvs__loop_keep(&crew->host, true);
  err = uvs__thread_start(
      &sched->own_thread, crew->options.stack_size, host_main, sched);
  if (err != 0) {
    uvs__loop_adopt(&crew->host);
    uvs__close_begin(sched, 0, NULL, NULL);
    run_to_the_end(sched);
  }
  return err;
}

static void begin_close(uvs__job_t* chore, uvs__stage_t* stage) {
  uvs_sched_t* sched = uvs__sched_of(chore->executor->crew);

  (void) stage;
  uvs__close_begin(sched, sched->destroy_grace_ms, NULL, NULL);
}

static bool claim_destroy(uvs_sched_t* sched, uint64_t grace_ms) {
  uvs__closer_t closer = UVS__NOT_CLOSING;

  if (atomic_compare_exchange_strong(
          &sched->closer, &closer, UVS__DESTROYING)) {
    sched->destroy_grace_ms = grace_ms;
    uvs__loop_call(&sched->crew.host, &sched->destroy_chore, begin_close);
    return true;
  }

  return closer == UVS__DESTROY_PAUSED &&
         atomic_compare_exchange_strong(
             &sched->closer, &closer, UVS__DESTROYING);
}

static bool wait_a_little(uvs_sched_t* sched) {
  uvs__crew_t* crew = &sched->crew;
  bool ended;

  uv_mutex_lock(&crew->mutex);
  if (!sched->own_loop_ended)
    uv_cond_timedwait(&crew->changed, &crew->mutex, DEBT_CHECK_NS);
  ended = sched->own_loop_ended;
  uv_mutex_unlock(&crew->mutex);
  return ended;
}

static int wait_for_host(uvs_sched_t* sched) {
  int status;

  while (!wait_a_little(sched)) {
    if (uvs__caller_owes(&sched->crew, UVS__OWED_TO_CLOSE)) {
      atomic_store(&sched->closer, UVS__DESTROY_PAUSED);
      return UV_EBUSY;
    }
  }

  uv_thread_join(&sched->own_thread);
  status = uvs__close_status(sched);
  uvs__release(&sched->crew.refs);
  return status;
}

int uvs_sched_destroy(uvs_sched_t* sched, uint64_t grace_ms) {
  bool cancellable;
  int err;

  if (sched == NULL)
    return UV_EINVAL;
  if (sched->shared)
    return UV_EPERM;
  if (!(sched->crew.options.flags & UVS_OWN_HOST) || uvs__self.worker != NULL ||
      uvs__sched_on_host(sched))
    return UV_EINVAL;
  if (!claim_destroy(sched, grace_ms))
    return UV_EALREADY;

  cancellable = uvs__thread_allow_cancel(false);
  err = wait_for_host(sched);
  uvs__thread_allow_cancel(cancellable);
  return err;
}
