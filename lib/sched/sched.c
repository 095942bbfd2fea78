/* What a live scheduler offers, which is mostly its runtime's. */

#include "sched/sched.h"

#include "executors/current.h"
#include "executors/deadlock.h"
#include "executors/limited.h"
#include "job/shutdown.h"
#include "sched/close.h"
#include "submit/overflow.h"
#include "submit/submit.h"
#include "uvsched/executor.h"

/* How often a waiting loop thread asks whether the threads wait for it. */
enum { WAIT_STEP_MS = 10 };

uvs_executor_t* uvs_pool(uvs_sched_t* sched) {
  return sched != NULL ? uvs__engine_of(sched)->pool : NULL;
}

uvs_executor_t* uvs_worker(uvs_sched_t* sched, uint64_t key) {
  const uvs__engine_t* engine;

  if (sched == NULL)
    return NULL;

  engine = uvs__engine_of(sched);
  return engine->workers[key % (uint64_t) engine->config.options.threads];
}

uvs_executor_t* uvs_host(uvs_sched_t* sched) {
  return sched != NULL ? uvs__engine_of(sched)->host : NULL;
}

/* The library's handles are hidden from uv_walk(), the only way to them. */
int uvs_owns_handle(const uv_handle_t* handle) {
  (void) handle;
  return 0;
}

int uvs_serial_create(uvs_executor_t** executor, uvs_sched_t* sched) {
  if (executor == NULL || sched == NULL)
    return UV_EINVAL;
  return uvs__serial_create(executor, uvs__engine_of(sched));
}

int uvs_limited_create(uvs_executor_t** executor,
                       uvs_sched_t* sched,
                       const uvs_limit_options_t* options) {
  if (executor == NULL || sched == NULL)
    return UV_EINVAL;
  return uvs__limited_create(executor, uvs__engine_of(sched), options);
}

int uvs_when_room(uvs_sched_t* sched, uvs_task_t* task, uvs_done_cb done) {
  return sched != NULL ? uvs__when_room(uvs__engine_of(sched), task, done)
                       : UV_EINVAL;
}

int uvs_sched_prestart(uvs_sched_t* sched) {
  int err = uvs__sched_check(sched);

  return err != 0 ? err : uvs__threads_prestart(&sched->runtime.threads);
}

void uvs_sched_retain(uvs_sched_t* sched) {
  if (sched != NULL)
    uvs__retain(&uvs__engine_of(sched)->refs);
}

void uvs_sched_release(uvs_sched_t* sched) {
  if (sched != NULL)
    uvs__release(&uvs__engine_of(sched)->refs);
}

/* An own host stays alive in any case, and so does one that is closing. */
void uvs_sched_hold_host(uvs_sched_t* sched, int on) {
  if (uvs__sched_check(sched) == 0 && sched->own_host == NULL &&
      uvs__loop_take_over(&sched->runtime.host) == 0 && !sched->close.begun)
    uvs__loop_keep_alive(&sched->runtime.host, on != 0);
}

static int stop_sched(uvs_sched_t* sched, bool abort) {
  int err = uvs__sched_check_closable(sched);

  if (err != 0)
    return err;

  /* A `done` that this cancels may close the scheduler. */
  uvs_sched_retain(sched);
  if (abort)
    uvs__close_abort(sched);
  else
    uvs__engine_shut_down(uvs__engine_of(sched));
  uvs_sched_release(sched);
  return 0;
}

int uvs_sched_shutdown(uvs_sched_t* sched) {
  return stop_sched(sched, false);
}

int uvs_sched_abort(uvs_sched_t* sched) {
  return stop_sched(sched, true);
}

/* The threads can come to wait for the caller's loop at any time, so a loop's
 * thread waits in steps. */
static int wait_until(uvs_sched_t* sched, uint64_t deadline) {
  uvs__engine_t* engine = uvs__engine_of(sched);
  uint64_t step_ms = uvs__on_loop_thread() ? WAIT_STEP_MS : UVS_FOREVER;
  uint64_t until = 0;

  while (!uvs__lifecycle_wait(engine, until)) {
    if (uvs__overflowing == engine ||
        uvs__would_deadlock(engine, UVS__WAIT_FOR_THREADS))
      return UV_EBUSY;
    if (until == deadline)
      return UV_ETIMEDOUT;
    until = uvs__earlier(deadline, uvs__after_ms(uvs__now(), step_ms));
  }
  return uvs__close_join_threads(sched, deadline) ? 0 : UV_ETIMEDOUT;
}

int uvs_sched_wait(uvs_sched_t* sched, uint64_t timeout_ms) {
  int err = uvs__self.engine != NULL ? UV_EINVAL : uvs__sched_check(sched);

  if (err != 0)
    return err;

  uvs_sched_retain(sched);
  err = wait_until(sched, uvs__after_ms(uvs__now(), timeout_ms));
  uvs_sched_release(sched);
  return err;
}
