/* Which of a crew's workers have a thread. All changes happen under the crew's
 * mutex.
 *
 *   VACANT -> LIVE       at creation, or on first need
 *   LIVE -> LEAVING      after keep-alive; VACANT once the thread has gone
 *   LIVE -> DEGRADED     its thread died and was not replaced, failed to start,
 *                        or was abandoned */
#ifndef UVS_EXEC_SLOT_H
#define UVS_EXEC_SLOT_H

#include "exec/crew.h"

int uvs__slots_staff_slowly(uvs_executor_t* executor);

/* Makes sure that a private executor has a thread, before a job is accepted for
 * it. UV_ESRCH: it has none, and none can be started. */
static inline int uvs__slots_staff(uvs_executor_t* executor) {
  bool staffed = executor->kind == UVS__WORKER
                     ? uvs__worker_life(uvs__worker_of(executor)) == UVS__LIVE
                     : atomic_load(&executor->crew->live) > 0;

  return staffed ? 0 : uvs__slots_staff_slowly(executor);
}

/* Starts those of the first M that are vacant, and waits for their start hooks
 * if `wait` is set. */
int uvs__slots_prestart(uvs__crew_t* crew, bool wait);
/* The pool has work and every thread is busy. */
void uvs__slots_reinforce(uvs__crew_t* crew);
/* The queue is full. True if that started a thread. */
bool uvs__slots_grow_when_full(uvs__crew_t* crew);

/* For a slot's thread. */

/* Its first act; it returns once the worker is this thread's alone. */
void uvs__slot_occupy(uvs__worker_t* worker);
void uvs__slot_started(uvs__worker_t* worker);
/* False if it has to stay after all. */
bool uvs__slot_retire(uvs__worker_t* worker);
/* Starts a successor, which takes over the caller's reference to the crew. */
int uvs__slot_replace(uvs__worker_t* worker);
/* `reason` completes "thread N ...". */
void uvs__slot_degrade(uvs__worker_t* worker, int err, const char* reason);
/* Its last act; it drops the thread's reference to the crew. */
void uvs__slot_vacate(uvs__worker_t* worker);

/* For the host. */

/* Writes off the threads that are in user code, with all that waits for them.
 */
void uvs__slots_abandon(uvs__crew_t* crew,
                        void (*on_abandoned)(uvs__worker_t* worker));
/* Once the crew has terminated. */
void uvs__slots_join(uvs__crew_t* crew);

#endif
