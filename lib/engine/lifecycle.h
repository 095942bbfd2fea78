/* A scheduler's state, and the decision that its threads may end.
 *
 *   RUNNING -> SHUTDOWN -> ABORTING -> TIDYING -> TERMINATED
 *
 * The threads end together, in TIDYING. That begins once the scheduler is shut
 * down, every accepted task has ended, no work reference is left, and each
 * thread has finished: it has run its hooks, and its loop has nothing to wait
 * for. TERMINATED begins when the last thread has gone. */
#ifndef UVS_ENGINE_LIFECYCLE_H
#define UVS_ENGINE_LIFECYCLE_H

#include "base/monitor.h"
#include "queue/job.h"
#include "uvsched/sched.h"

/* The status is a UVS_STATE_* and these bits, so that one load tells all. */
enum {
  UVS__STATE_MASK = 0x0F,
  UVS__ABORTED = 0x10, /* what waits is cancelled, on the host too */
  UVS__GIVEN_UP = 0x20 /* and private executors call no more callbacks */
};

/* A thread's part in the decision. */
typedef struct {
  int32_t finished_in; /* a state; UVS_STATE_RUNNING while it has not */
  bool abandoned;
} uvs__participant_t;

typedef struct {
  /* Sequentially consistent: its writers go on to look at queues that its
   * readers have just changed. */
  _Atomic(uint32_t) status;

  _Alignas(UVS__CACHE_LINE) uvs__monitor_t monitor; /* for the rest */
  int32_t threads;                                  /* that have not gone */
  int32_t finished; /* of those, in the present state */
  uint64_t aborted_at;
  uvs__job_t* on_terminated; /* an internal job to queue then, or NULL */
  uvs__link_t leak_link;
} uvs__lifecycle_t;

int uvs__lifecycle_init(uvs__lifecycle_t* lifecycle);
void uvs__lifecycle_destroy(uvs__lifecycle_t* lifecycle);

/* The rest may wake threads and queue `on_terminated`. So they need a pin on
 * the engine, and no lock but a service's. */

/* Each closes the capacity. False if it had got that far already. */
bool uvs__lifecycle_shut_down(uvs__engine_t* engine);
bool uvs__lifecycle_abort(uvs__engine_t* engine);
/* From here on, the threads wait for no work reference, and the engine is never
 * freed: there is no telling when a stuck thread or a reply will be back. */
void uvs__lifecycle_give_up(uvs__engine_t* engine);

/* Moves on to the last two states, if their time has come. */
void uvs__lifecycle_advance(uvs__engine_t* engine);

/* Queues `job` once the scheduler has terminated, or now if it has. */
void uvs__lifecycle_when_terminated(uvs__engine_t* engine, uvs__job_t* job);
/* Whether it had terminated by `deadline`. */
bool uvs__lifecycle_wait(uvs__engine_t* engine, uint64_t deadline);

/* Takes a work reference, also while it shuts down. False if it is too late. */
bool uvs__lifecycle_try_ref(uvs__engine_t* engine);

/* Before a thread is created; it wakes nobody. UV_ESHUTDOWN or UV_ESRCH: it is
 * too late. If the creation fails, uvs__lifecycle_advance() must follow the
 * undoing, once the caller holds no lock. */
int uvs__lifecycle_add_thread(uvs__engine_t* engine);
void uvs__lifecycle_undo_add_thread(uvs__engine_t* engine);

/* The thread has nothing left to do in `state`; UVS_STATE_RUNNING takes that
 * back, and wakes nobody. False if the threads are to end. */
bool uvs__lifecycle_set_finished(uvs__engine_t* engine,
                                 uvs__participant_t* participant,
                                 int32_t state);
/* The thread's own last act, or the host's for a thread that it abandons. */
void uvs__lifecycle_remove_thread(uvs__engine_t* engine,
                                  uvs__participant_t* participant,
                                  bool abandoned);

#endif
