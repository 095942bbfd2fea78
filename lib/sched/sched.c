/* What a live scheduler offers, which is mostly its crew's. */

#include "sched/sched.h"

#include "exec/admit.h"
#include "exec/debts.h"
#include "exec/slot.h"
#include "uvsched/executor.h"

/* How often a wait on a loop's thread looks at what that loop owes. */
#define DEBT_CHECK_MS 10

uvs_executor_t* uvs_pool(uvs_sched_t* sched) {
  return sched != NULL ? &sched->crew.pool.executor : NULL;
}

uvs_executor_t* uvs_worker(uvs_sched_t* sched, uint64_t key) {
  if (sched == NULL)
    return NULL;
  return &sched->crew.workers[key % (uint64_t) sched->crew.options.threads]
              .executor;
}

uvs_executor_t* uvs_host(uvs_sched_t* sched) {
  return sched != NULL ? &sched->crew.host.executor : NULL;
}

int uvs_serial_create(uvs_executor_t** executor, uvs_sched_t* sched) {
  if (executor == NULL || sched == NULL)
    return UV_EINVAL;
  return uvs__serial_create(executor, &sched->crew);
}

int uvs_when_room(uvs_sched_t* sched, uvs_task_t* task, uvs_done_cb done) {
  return sched != NULL ? uvs__when_room(&sched->crew, task, done) : UV_EINVAL;
}

int uvs_sched_prestart(uvs_sched_t* sched) {
  return sched != NULL ? uvs__slots_prestart(&sched->crew, false) : UV_EINVAL;
}

void uvs_sched_retain(uvs_sched_t* sched) {
  if (sched != NULL)
    uvs__retain(&sched->crew.refs);
}

void uvs_sched_release(uvs_sched_t* sched) {
  if (sched != NULL)
    uvs__release(&sched->crew.refs);
}

void uvs_sched_hold_host(uvs_sched_t* sched, int on) {
  if (sched == NULL || !uvs__sched_on_host(sched) || sched->closing ||
      sched->host_held == (on != 0))
    return;

  sched->host_held = on != 0;
  uvs__loop_keep(&sched->crew.host, sched->host_held);
}

static int stop(uvs_sched_t* sched, void (*how)(uvs__crew_t* crew)) {
  if (sched == NULL)
    return UV_EINVAL;
  if (sched->shared)
    return UV_EPERM;

  /* A `done` that this cancels may close the scheduler. */
  uvs_sched_retain(sched);
  how(&sched->crew);
  uvs_sched_release(sched);
  return 0;
}

int uvs_sched_shutdown(uvs_sched_t* sched) {
  return stop(sched, uvs__crew_shutdown);
}

int uvs_sched_abort(uvs_sched_t* sched) {
  return stop(sched, uvs__crew_abort);
}

/* A debt can arise at any time, so a loop's thread waits in steps. */
static int wait_until(uvs__crew_t* crew, uint64_t deadline) {
  uint64_t step_ms = uvs__on_loop_thread() ? DEBT_CHECK_MS : UVS_FOREVER;
  uint64_t until = 0;

  while (!uvs__crew_wait(crew, until)) {
    if (uvs__caller_owes(crew, UVS__OWED_TO_THREADS))
      return UV_EBUSY;
    if (until == deadline)
      return UV_ETIMEDOUT;
    until = uvs__earlier(deadline, uvs__after_ms(uv_hrtime(), step_ms));
  }

  uvs__slots_join(crew);
  return 0;
}

int uvs_sched_wait(uvs_sched_t* sched, uint64_t timeout_ms) {
  int err;

  if (sched == NULL || uvs__self.worker != NULL)
    return UV_EINVAL;

  uvs_sched_retain(sched);
  err = wait_until(&sched->crew, uvs__after_ms(uv_hrtime(), timeout_ms));
  uvs_sched_release(sched);
  return err;
}
