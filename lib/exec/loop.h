/* An executor on a loop that somebody else runs: a host, an attached loop, or
 * the home of a uvs_queue_work(). All of its work happens in one async
 * callback. */
#ifndef UVS_EXEC_LOOP_H
#define UVS_EXEC_LOOP_H

#include "base/refs.h"
#include "exec/alarms.h"
#include "exec/bell.h"
#include "exec/executor.h"
#include "exec/known_loops.h"
#include "exec/mailbox.h"
#include "exec/self.h"
#include "exec/spin.h"
#include "exec/stage.h"

struct uvs__loop_s {
  uvs_executor_t executor;
  _Atomic(const uvs__self_t*) thread;

  _Alignas(UVS__CACHE_LINE) uvs__bell_t bell;
  _Atomic(size_t) returned; /* local holds that other threads let go of */
  _Alignas(UVS__CACHE_LINE) uvs__refs_t refs; /* unused in a host */
  uvs__mailbox_t mailbox;

  /* For its own thread. */
  uvs__stage_t stage;
  uvs__list_t answers; /* `done`s from the front of the mailbox */
  size_t local_holds;  /* taken on this thread: they keep the loop alive */
  size_t keepers;      /* other reasons to keep it alive */
  bool is_home;
  size_t home_users;
  uvs__spin_t spin;
  const uvs__patience_t* patience;
  uv_loop_t* uv;
  uv_async_t async;
  uv_timer_t timer;
  uint64_t timer_deadline;
  uvs__link_t sibling; /* in its thread's list */
  uvs__known_loop_t known;

  _Alignas(UVS__CACHE_LINE) uvs__alarms_t timers;
  _Alignas(UVS__CACHE_LINE) uvs__alarms_t expiry;
};

static inline uvs__loop_t* uvs__loop_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__loop_t, executor);
}

/* Whether it is a loop executor that the calling thread runs. */
static inline bool uvs__loop_is_mine(uvs_executor_t* executor) {
  /* Relaxed: it can equal only what this thread stored itself. */
  return executor->kind == UVS__LOOP &&
         atomic_load_explicit(&uvs__loop_of(executor)->thread,
                              memory_order_relaxed) == &uvs__self;
}

/* A host starts in three steps: jobs can be queued, then it has handles, then a
 * thread. `crew` is NULL for any other loop. UV_EINVAL: another thread runs
 * `uv`. */
void uvs__loop_init(uvs__loop_t* loop, uvs__crew_t* crew);
int uvs__loop_open(uvs__loop_t* loop, uv_loop_t* uv);
void uvs__loop_adopt(uvs__loop_t* loop);
/* All three, for one that frees itself when it has closed. */
int uvs__loop_create(uvs__loop_t** result, uv_loop_t* uv);

/* Any thread: has the loop call `cb`. It needs a visit, and takes no hold, so
 * the caller must know that the loop stays open, or not care. */
void uvs__loop_call(uvs__loop_t* loop, uvs__job_t* chore, uvs__chore_cb cb);

/* Any thread; needs a visit. */
void uvs__loop_unhold_local(uvs__loop_t* loop);

/* The rest are for its own thread. */

void uvs__loop_update_ref(uvs__loop_t* loop);
void uvs__loop_close_unused_home(uvs__loop_t* loop);
void uvs__loop_keep(uvs__loop_t* loop, bool keep);

static inline void uvs__loop_hold_local(uvs__loop_t* loop) {
  if (loop->local_holds++ == 0)
    uvs__loop_update_ref(loop);
}

#endif
