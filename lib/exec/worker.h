/* One of a crew's slots for a thread, and the executor that is pinned to it.
 * The worker lasts as long as the crew; threads come and go (see slot.h). */
#ifndef UVS_EXEC_WORKER_H
#define UVS_EXEC_WORKER_H

#include "base/ledger.h"
#include "exec/alarms.h"
#include "exec/bell.h"
#include "exec/mailbox.h"
#include "exec/private_loop.h"
#include "exec/self.h"
#include "exec/serial.h"
#include "exec/spin.h"
#include "exec/usage.h"
#include "uvsched/sched.h"

typedef enum {
  UVS__VACANT,  /* no thread, until one is needed */
  UVS__LIVE,    /* a thread serves it, or is starting to */
  UVS__LEAVING, /* its thread is retiring */
  UVS__DEGRADED /* no thread, ever again */
} uvs__life_t;

struct uvs__worker_s {
  uvs_executor_t executor;
  int index;
  _Atomic(uvs__life_t) life; /* written under the crew's mutex */

  _Alignas(UVS__CACHE_LINE) uvs__bell_t bell;
  uvs__mailbox_t mailbox;
  _Alignas(UVS__CACHE_LINE) uvs__queue_t lane; /* its part of the pool */

  /* Written by its thread. */
  _Alignas(UVS__CACHE_LINE) uvs__stage_t stage;
  uvs__ledger_t ledger;
  uvs__private_loop_t* loop;
  uvs__list_t guests; /* executors on that loop, between two threads */
  uvs__spin_t spin;
  uint64_t idle_since;
  int victim; /* the lane that it stole from last */
  int obeyed; /* the last state whose hook it has run */
  bool searching;
  bool pool_next; /* between equals, whose turn it is */
  uvs__usage_t usage;
  _Atomic(uint64_t) lookout_wakes; /* which are no sign of progress */

  /* Under the crew's mutex. */
  uv_thread_t thread;
  uv_thread_t predecessor; /* which the thread joins first */
  bool joinable;
  bool has_predecessor;
  bool starting;
  bool restarted;
  int settled_in; /* the state in which it has nothing left to do */

  _Alignas(UVS__CACHE_LINE) uvs__alarms_t timers;
  uvs__serial_t heir; /* see heir.h */
};

static inline uvs__worker_t* uvs__worker_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__worker_t, executor);
}

static inline uvs__life_t uvs__worker_life(const uvs__worker_t* worker) {
  /* Sequentially consistent: who pushes or holds reads this next, and who
   * changes it reads the queue and the holds next. */
  return atomic_load(&worker->life);
}

/* The label of a stage that is in uv_run(). */
extern const char uvs__loop_label[];

void uvs__worker_init(uvs__worker_t* worker, uvs__crew_t* crew, int index);

/* The rest are for its thread. */

/* Returns when the thread retires, or the crew ends. */
void uvs__worker_serve(uvs__worker_t* worker);
/* `hook` may be NULL. */
void uvs__worker_call_hook(uvs__worker_t* worker,
                           uvs_thread_cb hook,
                           const char* label);
void uvs__worker_run_loop(uvs__worker_t* worker);

#endif
