/* What keeps an executor open, and its memory valid.
 *
 * An accepted job has a work reference to its executor until it ends, and a
 * reply reference to the executor of its `done` until that has returned. An
 * executor finishes closing, and a thread retires, only when none is left.
 *
 * A reference to a user's loop also keeps that loop alive, unless it is weak.
 * It is weak if the job may wait for ever, as a timer may, and comes from
 * another thread: the loop's thread could not know that it has to end it.
 *
 * A reply that leaves its scheduler is foreign. It has a weak reference to the
 * host too, as a scheduler's close callback comes after every `done`.
 *
 * Under UVS_DRAIN, a foreign reply and each reference to the host come with a
 * flow reference. */
#ifndef UVS_JOB_REFS_H
#define UVS_JOB_REFS_H

#include "engine/flow.h"

/* Takes all the references that the job needs, or none. */
int uvs__job_ref_executors(uvs__job_t* job, bool may_wait_for_ever);
/* Undoes that, for a job that is then refused. */
void uvs__job_unref_executors(uvs__job_t* job);

/* Once a job is pushed or a reference dropped, another thread may finish and
 * free the executor while this one is still waking it. A pin keeps the memory
 * of a loop executor, or of a whole scheduler, valid. It is free for their own
 * threads. */
static inline uvs__refs_t* uvs__pin(uvs_executor_t* executor) {
  if (!uvs__executor_private(executor))
    return uvs__engine_is_mine(executor->engine)
               ? NULL
               : executor->ops->loop->pin(executor);
  if (uvs__self.engine == executor->engine)
    return NULL;

  uvs__retain(&executor->engine->refs);
  return &executor->engine->refs;
}

static inline void uvs__unpin(uvs__refs_t* pin) {
  if (pin != NULL)
    uvs__release(pin);
}

static inline void uvs__unref_loop(uvs_executor_t* executor, bool weak) {
  if (executor->traits & UVS__EXECUTOR_DRAINS)
    uvs__flow_unref(executor->engine);
  executor->ops->loop->release(executor, weak);
}

void uvs__unref_counted(uvs_executor_t* executor, unsigned flags);

/* These two need a pin. They take the job's flags, as the job may be gone. */

static inline void uvs__unref_work(uvs_executor_t* executor, unsigned flags) {
  if (!uvs__executor_private(executor))
    uvs__unref_loop(executor, flags & UVS__JOB_WEAK_WORK_REF);
  else if (executor->traits & UVS__EXECUTOR_COUNTS_REFS)
    uvs__unref_counted(executor, flags);
}

/* `origin` is the engine of the job's executor, or NULL. */
void uvs__unref_reply(uvs_executor_t* reply,
                      unsigned flags,
                      uvs__engine_t* origin);

#endif
