/* What keeps an executor open, and its memory valid.
 *
 * An accepted job holds its executor until it ends, and reserves its reply
 * executor until `done` has returned. An executor finishes closing, and a
 * thread retires, only when no hold is left. */
#ifndef UVS_EXEC_HOLD_H
#define UVS_EXEC_HOLD_H

#include "exec/crew.h"

/* Takes all that the job needs, or nothing. */
int uvs__hold_all(uvs__job_t* job);
/* Undoes it, for a job that is then refused. */
void uvs__unhold_all(uvs__job_t* job);

/* The bare count. False if the executor is closed. */
bool uvs__hold_count(uvs_executor_t* executor);
void uvs__hold_uncount(uvs_executor_t* executor);

/* Once a job is pushed or a hold let go, another thread may finish and free the
 * executor while this one is still waking it. A visit keeps the memory of a
 * loop, or of a whole crew, valid. It is free for their own threads. */
static inline uvs__refs_t* uvs__visit(uvs_executor_t* executor) {
  uvs__refs_t* refs;

  if (uvs__crew_worker(executor->crew) != NULL || uvs__loop_is_mine(executor))
    return NULL;

  refs = executor->crew != NULL ? &executor->crew->refs
                                : &uvs__loop_of(executor)->refs;
  uvs__retain(refs);
  return refs;
}

static inline void uvs__leave(uvs__refs_t* visit) {
  if (visit != NULL)
    uvs__release(visit);
}

/* Needs a visit. `local`: it was taken on that loop's own thread. */
static inline void uvs__unhold(uvs_executor_t* executor, bool local) {
  if (local)
    uvs__loop_unhold_local(uvs__loop_of(executor));
  else if (executor->counts_holds)
    uvs__hold_uncount(executor);
}

/* Lets go of a job's reservation. It takes the job's flags and its scheduler,
 * as the job itself may be gone. Needs a visit to `reply`. */
void uvs__unreserve(uvs_executor_t* reply, unsigned flags, uvs__crew_t* origin);

#endif
