#include "engine/lifecycle.h"

#include "base/alloc.h"
#include "engine/engine.h"

int uvs__lifecycle_init(uvs__lifecycle_t* lifecycle) {
  return uvs__monitor_init(&lifecycle->monitor, UVS__LOCK_LIFECYCLE);
}

void uvs__lifecycle_destroy(uvs__lifecycle_t* lifecycle) {
  uvs__monitor_destroy(&lifecycle->monitor);
}

static uvs__lifecycle_t* lock_lifecycle(uvs__engine_t* engine) {
  uvs__monitor_lock(&engine->lifecycle.monitor);
  return &engine->lifecycle;
}

static void unlock_lifecycle(uvs__engine_t* engine) {
  uvs__monitor_unlock(&engine->lifecycle.monitor);
}

/* The state never goes back. Each new one has hooks for the threads to run. */
static void raise_status(uvs__engine_t* engine, int32_t state, uint32_t bits) {
  bits |= uvs__engine_status(engine) & ~(uint32_t) UVS__STATE_MASK;
  if (state > uvs__engine_state(engine))
    engine->lifecycle.finished = 0;
  else
    state = uvs__engine_state(engine);
  atomic_store(&engine->lifecycle.status, (uint32_t) state | bits);
}

/* Another thread may be taking a reference, enqueuing and letting go meanwhile.
 * Reading the ends first and the beginnings last can only overstate what is
 * left. */
static bool all_jobs_ended(uvs__engine_t* engine) {
  uint64_t ended = 0;
  uint64_t refs;

  for (uvs__counter_t counter = UVS__EXECUTED; counter <= UVS__DISCARDED;
       counter++)
    ended += uvs__engine_total(engine, counter);

  refs = uvs__engine_total(engine, UVS__WORK_REFS);
  if (uvs__engine_aborted(engine))
    refs %= UVS__FLOW_REF;
  if (refs != 0 && !uvs__engine_given_up(engine))
    return false;
  return uvs__engine_total(engine, UVS__ENQUEUED) == ended;
}

static void advance_and_unlock(uvs__engine_t* engine) {
  uvs__lifecycle_t* lifecycle = &engine->lifecycle;
  int32_t state = uvs__engine_state(engine);
  bool tidies = (state == UVS_STATE_SHUTDOWN || state == UVS_STATE_ABORTING) &&
                lifecycle->finished == lifecycle->threads &&
                all_jobs_ended(engine);
  uvs__job_t* on_terminated = NULL;

  if (tidies)
    raise_status(engine, UVS_STATE_TIDYING, 0);
  if (uvs__engine_state(engine) >= UVS_STATE_TIDYING &&
      lifecycle->threads == 0) {
    raise_status(engine, UVS_STATE_TERMINATED, 0);
    uvs__monitor_broadcast(&lifecycle->monitor);
    on_terminated = lifecycle->on_terminated;
    lifecycle->on_terminated = NULL;
  }
  unlock_lifecycle(engine);

  if (tidies)
    uvs__engine_wake_workers(engine);
  if (on_terminated != NULL)
    on_terminated->executor->ops->push(on_terminated->executor, on_terminated);
}

void uvs__lifecycle_advance(uvs__engine_t* engine) {
  lock_lifecycle(engine);
  advance_and_unlock(engine);
}

bool uvs__lifecycle_shut_down(uvs__engine_t* engine) {
  bool first;

  lock_lifecycle(engine);
  first = uvs__engine_state(engine) == UVS_STATE_RUNNING;
  uvs__capacity_close(&engine->capacity);
  raise_status(engine, UVS_STATE_SHUTDOWN, 0);
  unlock_lifecycle(engine);
  return first;
}

bool uvs__lifecycle_abort(uvs__engine_t* engine) {
  uvs__lifecycle_t* lifecycle = lock_lifecycle(engine);
  bool first = !(uvs__engine_status(engine) & UVS__ABORTED);

  if (first) {
    uvs__capacity_close(&engine->capacity);
    lifecycle->aborted_at = uvs__engine_now(engine);
    raise_status(engine, UVS_STATE_ABORTING, UVS__ABORTED);
  }
  unlock_lifecycle(engine);
  return first;
}

void uvs__lifecycle_give_up(uvs__engine_t* engine) {
  uvs__lifecycle_t* lifecycle = lock_lifecycle(engine);
  bool first = !uvs__engine_given_up(engine);

  assert(uvs__engine_aborted(engine));
  raise_status(engine, UVS_STATE_ABORTING, UVS__GIVEN_UP);
  unlock_lifecycle(engine);

  if (first) {
    uvs__retain(&engine->refs);
    uvs__leak_on_purpose(&lifecycle->leak_link);
  }
}

void uvs__lifecycle_when_terminated(uvs__engine_t* engine, uvs__job_t* job) {
  lock_lifecycle(engine)->on_terminated = job;
  advance_and_unlock(engine);
}

bool uvs__lifecycle_wait(uvs__engine_t* engine, uint64_t deadline) {
  uvs__lifecycle_t* lifecycle = lock_lifecycle(engine);
  bool terminated;

  do
    terminated = uvs__engine_state(engine) == UVS_STATE_TERMINATED;
  while (!terminated && uvs__monitor_wait(&lifecycle->monitor, deadline));
  unlock_lifecycle(engine);
  return terminated;
}

bool uvs__lifecycle_try_ref(uvs__engine_t* engine) {
  bool in_time;

  lock_lifecycle(engine);
  in_time = uvs__engine_state(engine) < UVS_STATE_TIDYING;
  if (in_time)
    uvs__engine_count(engine, UVS__WORK_REFS, 1);
  unlock_lifecycle(engine);
  return in_time;
}

int uvs__lifecycle_add_thread(uvs__engine_t* engine) {
  uvs__lifecycle_t* lifecycle = lock_lifecycle(engine);
  int err = 0;

  if (uvs__engine_state(engine) >= UVS_STATE_TIDYING)
    err = UV_ESHUTDOWN;
  else if (uvs__engine_given_up(engine))
    err = UV_ESRCH;
  else
    lifecycle->threads++;
  unlock_lifecycle(engine);
  return err;
}

void uvs__lifecycle_undo_add_thread(uvs__engine_t* engine) {
  lock_lifecycle(engine)->threads--;
  unlock_lifecycle(engine);
}

static void record_finished(uvs__engine_t* engine,
                            uvs__participant_t* participant,
                            int32_t state) {
  int32_t present = uvs__engine_state(engine);

  if (present != UVS_STATE_RUNNING && !participant->abandoned)
    engine->lifecycle.finished +=
        (state == present) - (participant->finished_in == present);
  participant->finished_in = state;
}

bool uvs__lifecycle_set_finished(uvs__engine_t* engine,
                                 uvs__participant_t* participant,
                                 int32_t state) {
  lock_lifecycle(engine);
  record_finished(engine, participant, state);
  if (state != UVS_STATE_RUNNING)
    advance_and_unlock(engine);
  else
    unlock_lifecycle(engine);
  return uvs__engine_state(engine) < UVS_STATE_TIDYING;
}

void uvs__lifecycle_remove_thread(uvs__engine_t* engine,
                                  uvs__participant_t* participant,
                                  bool abandoned) {
  lock_lifecycle(engine)->threads--;
  record_finished(engine, participant, UVS_STATE_RUNNING);
  participant->abandoned = abandoned;
  advance_and_unlock(engine);
}
