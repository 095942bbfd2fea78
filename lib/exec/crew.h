/* A crew is the part of a scheduler that runs jobs: its workers, their pool,
 * the bound, and the host loop.
 *
 * Its threads end together, once it is shut down, every accepted task has
 * ended, no hold is left, and each thread has settled: it has run its hooks and
 * its loop has nothing to wait for.
 *
 * Locks nest in this order: the crew's mutex or the room's; the list of serial
 * executors; a wheel or a mailbox; a serial executor; one queue of the pool. */
#ifndef UVS_EXEC_CREW_H
#define UVS_EXEC_CREW_H

#include "base/refs.h"
#include "base/report.h"
#include "exec/expiry.h"
#include "exec/loop.h"
#include "exec/pool.h"
#include "exec/room.h"
#include "exec/timer.h"
#include "exec/victims.h"
#include "exec/worker.h"

enum { UVS__MOST_THREADS = 1024 };

typedef enum {
  UVS__SPARED,
  UVS__ABORTED, /* what waits is cancelled, on the host too */
  UVS__GIVEN_UP /* and private executors call no more callbacks */
} uvs__doom_t;

struct uvs__crew_s {
  /* Constant. The options have their defaults filled in. */
  uvs_options_t options;
  uvs__reporter_t reporter;
  uvs__patience_t patience;
  uint64_t spin_ns;
  int32_t most_spinners;
  bool may_evict;
  uvs__worker_t* workers;  /* max_threads of them */
  uvs__timings_t* timings; /* as many, or NULL */
  /* What the host loop calls after an abort, and when the threads have ended.
   */
  uvs__chore_cb on_aborted;
  uvs__chore_cb on_terminated;
  /* What a thread that is free calls once `lookout_at` has come. */
  void (*on_lookout)(uvs__crew_t* crew);
  _Atomic(uint64_t) lookout_at;

  /* Read for each job, and seldom written. All are sequentially consistent:
   * their writers go on to look at queues that the readers have just changed.
   */
  _Atomic(int32_t) state;
  _Atomic(uvs__doom_t) doom;
  _Atomic(int32_t) span; /* no slot past this many was ever used */
  _Atomic(int32_t) live;
  _Atomic(bool) short_handed; /* the pool could start a thread, or has none */
  _Atomic(bool) host_fires_timers;

  _Alignas(UVS__CACHE_LINE) uvs__refs_t refs;
  uvs__room_t room;
  uvs__pool_t pool;
  uvs__loop_t host;
  _Alignas(UVS__CACHE_LINE) uvs__ledger_t ledger; /* for outside threads */
  _Atomic(uint64_t) full_report_due;
  _Alignas(UVS__CACHE_LINE) uvs__victims_t victims;

  _Alignas(UVS__CACHE_LINE) uvs__lock_t serials_lock;
  uvs__list_t serials;

  uv_mutex_t mutex;
  uv_cond_t changed;
  int32_t present; /* threads that have not ended, whatever their slot's life */
  int32_t starting;
  int32_t leaving;
  int32_t peak;
  int start_error;
  bool founded; /* uvs_sched_create() has succeeded */
  uint64_t aborted_at;
  uvs__link_t grave;
  uvs__job_t aborted_chore;
  uvs__job_t terminated_chore;

  uvs__lock_t joining; /* guards the threads' handles once they have ended */
};

/* For zeroed memory with `options`, `refs.destroy` and the two callbacks set.
 * It starts no thread, and leaves the caller one reference. */
int uvs__crew_init(uvs__crew_t* crew, unsigned cpus);
void uvs__crew_destroy(uvs__crew_t* crew);

/* Any thread, any number of times, with a reference held. */
void uvs__crew_shutdown(uvs__crew_t* crew);
void uvs__crew_abort(uvs__crew_t* crew);
/* Whether it had terminated by `deadline`. */
bool uvs__crew_wait(uvs__crew_t* crew, uint64_t deadline);

/* Moves on to the last two states if their time has come. The first needs the
 * mutex held, the second takes it. */
void uvs__crew_advance(uvs__crew_t* crew);
void uvs__crew_review(uvs__crew_t* crew);
/* For a thread about to sleep; UVS_STATE_RUNNING takes it back. False if the
 * threads are to end. */
bool uvs__crew_set_settled(uvs__worker_t* worker, int state);

void uvs__crew_each_executor(uvs__crew_t* crew,
                             void (*claim)(uvs_executor_t* executor,
                                           uvs__list_t* claimed),
                             uvs__list_t* claimed);
void uvs__crew_wake_all(uvs__crew_t* crew);

uint64_t uvs__crew_total(uvs__crew_t* crew, uvs__counter_t counter);

static inline int32_t uvs__crew_state(const uvs__crew_t* crew) {
  return atomic_load(&crew->state);
}

static inline uvs__doom_t uvs__crew_doom(const uvs__crew_t* crew) {
  return atomic_load(&crew->doom);
}

/* `crew` may be NULL. */
static inline bool uvs__crew_aborted(const uvs__crew_t* crew) {
  return crew != NULL && uvs__crew_doom(crew) != UVS__SPARED;
}

static inline int32_t uvs__crew_span(const uvs__crew_t* crew) {
  return atomic_load(&crew->span);
}

/* The calling thread's worker, if it is this crew's. `crew` may be NULL. */
static inline uvs__worker_t* uvs__crew_worker(const uvs__crew_t* crew) {
  uvs__worker_t* worker = uvs__self.worker;

  return worker != NULL && worker->executor.crew == crew ? worker : NULL;
}

/* Whether it takes new work from the calling thread. */
static inline bool uvs__crew_accepts(const uvs__crew_t* crew) {
  int32_t state = uvs__crew_state(crew);

  return state == UVS_STATE_RUNNING ||
         (state == UVS_STATE_SHUTDOWN && uvs__crew_worker(crew) != NULL);
}

static inline void uvs__crew_count(uvs__crew_t* crew,
                                   uvs__counter_t counter,
                                   int64_t change) {
  uvs__worker_t* worker = uvs__crew_worker(crew);

  if (worker != NULL)
    uvs__ledger_add_own(&worker->ledger, counter, change);
  else
    uvs__ledger_add_shared(&crew->ledger, counter, change);
}

/* uvs__levels_pick(), counting the turns that go to an overdue level. With
 * UVS_TIMINGS, the tasks' own waits are counted instead. */
static inline unsigned uvs__crew_pick_level(uvs__crew_t* crew,
                                            uvs__ageing_t* ageing,
                                            unsigned levels,
                                            uint64_t now) {
  unsigned level = uvs__levels_pick(ageing, &crew->patience, levels, now);

  if (level != uvs__levels_top(levels) && crew->timings == NULL)
    uvs__crew_count(crew, UVS__OVERDUE + level, 1);
  return level;
}

static inline uint64_t uvs__crew_lookout_at(const uvs__crew_t* crew) {
  /* Relaxed, here and below: it only moves on, and to look early is harmless.
   */
  return atomic_load_explicit(&crew->lookout_at, memory_order_relaxed);
}

static inline void uvs__crew_set_lookout(uvs__crew_t* crew, uint64_t time) {
  atomic_store_explicit(&crew->lookout_at, time, memory_order_relaxed);
}

/* A count that may be the last that the threads wait for. Theirs are reviewed
 * when they settle; an outsider needs a visit, and must hold no lock. */
static inline void uvs__crew_settle(uvs__crew_t* crew,
                                    uvs__counter_t counter,
                                    int64_t change) {
  uvs__crew_count(crew, counter, change);
  if (uvs__crew_state(crew) != UVS_STATE_RUNNING &&
      uvs__crew_worker(crew) == NULL)
    uvs__crew_review(crew);
}

static inline void uvs__crew_exit(uvs__crew_t* crew) {
  uvs__crew_settle(crew, UVS__HOLDS, -1);
}

/* Takes a hold, which keeps the threads from ending until uvs__crew_exit(). */
static inline int uvs__crew_enter(uvs__crew_t* crew) {
  uvs__crew_count(crew, UVS__HOLDS, 1);
  if (uvs__crew_accepts(crew))
    return 0;

  uvs__crew_exit(crew);
  return UV_ESHUTDOWN;
}

/* The same, also while it is shutting down. */
bool uvs__crew_enter_unless_ended(uvs__crew_t* crew);

/* Call it after freeing a slot, with no lock held. */
static inline void uvs__room_notify(uvs__crew_t* crew) {
  if (atomic_load(&crew->room.wanted))
    uvs__room_review(crew);
}

#endif
