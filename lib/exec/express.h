/* What the general path in submit.c comes to for the commonest jobs, in a third
 * of the instructions: those for the pool, of normal priority, that nothing has
 * to time, expire or evict. Each takes a HELD job, and returns false with
 * nothing done if it does not apply. */
#ifndef UVS_EXEC_EXPRESS_H
#define UVS_EXEC_EXPRESS_H

#include "exec/drop.h"
#include "exec/idle.h"

static inline bool uvs__express_applies(const uvs__job_t* job) {
  return job->executor->kind == UVS__POOL && job->level == UVS__LEVEL_NORMAL &&
         job->executor->crew->timings == NULL;
}

static inline bool uvs__express_take_slot(uvs__crew_t* crew) {
  return atomic_load(&crew->live) > 0 &&
         uvs__room_try_take(&crew->room, false) == 0;
}

static inline void uvs__express_push(uvs__crew_t* crew,
                                     uvs__job_t* job,
                                     uint8_t state) {
  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  uvs__job_set(job, state);
  uvs__inbox_push(&crew->pool.inbox, &job->link, &uvs__self.trail);
  uvs__pool_notify(crew);
}

/* A task's own post. */
static inline bool uvs__express_continue(uvs__crew_t* crew, uvs__job_t* job) {
  uvs__worker_t* worker = uvs__crew_worker(crew);

  if (worker == NULL || uvs__self.running == NULL || !uvs__crew_accepts(crew))
    return false;

  uvs__ledger_add_own(&worker->ledger, UVS__ENQUEUED, 1);
  job->flags = UVS__JOB_SLOT;
  uvs__job_set(job, UVS__POSTED);

  uvs__lock(&worker->lane.lock);
  uvs__room_force_locked(&crew->room, &worker->lane);
  if (!uvs__inbox_empty(&crew->pool.inbox))
    uvs__queue_gather(&worker->lane, &crew->pool.inbox);
  uvs__queue_append(&worker->lane, job);
  uvs__unlock(&worker->lane.lock);
  uvs__pool_notify(crew);
  return true;
}

static inline bool uvs__express_post(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;

  if (!uvs__express_applies(job))
    return false;
  if (uvs__self.worker != NULL)
    return uvs__express_continue(crew, job);
  if (!uvs__express_take_slot(crew))
    return false;

  job->flags = UVS__JOB_SLOT;
  uvs__express_push(crew, job, UVS__POSTED);
  uvs__room_sign_out(&crew->room);
  return true;
}

/* From the host, and answered there. */
static inline bool uvs__express_submit(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;

  if (!uvs__express_applies(job) || crew->may_evict ||
      job->reply != &crew->host.executor || uvs__self.worker != NULL ||
      !uvs__loop_is_mine(job->reply) || !uvs__express_take_slot(crew))
    return false;

  /* The gate was open, so the host is too. */
  uvs__loop_hold_local(&crew->host);
  job->flags = UVS__JOB_SLOT | UVS__JOB_LOCAL_REPLY;
  uvs__express_push(crew, job, UVS__QUEUED);

  /* As in uvs__job_publish(). */
  if (uvs__crew_aborted(crew))
    uvs__drop_all_queued(crew);
  uvs__room_sign_out(&crew->room);
  return true;
}

#endif
