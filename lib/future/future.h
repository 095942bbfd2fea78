/* What every kind of future shares.
 *
 * `status` leaves UVS_PENDING once, under `lock`. Whoever waits is added under
 * the same lock, so it is either told by the settler or sees the outcome
 * itself.
 *
 * Futures form graphs of any depth, so nothing here recurses: what a settlement
 * or a cancel sets off goes on a worklist, which the outermost call works off.
 */
#ifndef UVS_FUTURE_FUTURE_H
#define UVS_FUTURE_FUTURE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/list.h"
#include "base/spinlock.h"
#include "engine/flow.h"
#include "uvsched.h"

typedef struct {
  uvs_executor_t* here;     /* the executor that this code runs on, if known */
  uvs__list_t watchers;     /* to notify */
  uvs__list_t cancelled;    /* futures to pass a cancel on from, one ref each */
  uvs__list_t inline_calls; /* continuations to call on this thread */
  uvs__link_t* calling;     /* the one of those whose function is running */
  unsigned shortcuts;       /* how many more may be called rather than posted */
} uvs__worklist_t;

static inline uvs__worklist_t uvs__worklist_here(void) {
  return (uvs__worklist_t){.here = uvs_current()};
}

/* Notified once, on the settling thread, before any continuation is called
 * there. It runs no user code. */
typedef struct uvs__watcher_s {
  uvs__link_t link;
  void (*notify)(struct uvs__watcher_s* watcher, uvs__worklist_t* worklist);
} uvs__watcher_t;

typedef struct {
  /* Called at most once, and perhaps after the future has settled. */
  void (*cancel)(uvs_future_t* future, uvs__worklist_t* worklist);
  /* Optional: uvs__future_drop() the futures that it holds. */
  void (*drop_inputs)(uvs_future_t* future, uvs__list_t* unused);
  /* Optional: whether its executor wants it to end. */
  bool (*aborted)(const uvs_future_t* future);
  /* Optional: the task that calls its function, or a delay's timer. */
  uvs_task_t* (*task)(uvs_future_t* future);
  /* Optional: a continuation's source. It needs the future pending and locked.
   */
  uvs_future_t* (*source)(uvs_future_t* future);
  bool has_function;
} uvs__future_kind_t;

typedef struct uvs__forward_s uvs__forward_t;

/* The first member of each kind's struct. */
struct uvs_future_s {
  const uvs__future_kind_t* kind;
  _Atomic(size_t) refs;
  _Atomic(int) status;
  _Atomic(bool) cancelled;
  bool keeps_loop;     /* `settles_on` is a loop that stays alive until then */
  bool forwards;       /* its function has returned, and it waits for another */
  bool value_shielded; /* so nobody may take it through this future */
  uvs__spinlock_t lock;

  _Atomic(void*) value;
  uvs_free_cb free_cb;
  uvs_future_t*
      value_owner; /* of the value: itself, or an input that it keeps */

  uvs__forward_t* forward; /* or NULL; forward.c writes it and `forwards` */

  /* A reference to the engine that drains its continuations, or NULL. */
  uvs__engine_t* flow;

  /* An executor's id, or 0 if that could be anywhere. It no longer holds once
   * the future `forwards`. */
  uint64_t settles_on;
  uint64_t runs_on; /* the id of the executor of its `task`, or 0 */
  uvs__list_t watchers;
  uvs__list_t continuations; /* then.c links them; the first is called next */
  uvs__link_t link;          /* in worklist->cancelled, or about to be freed */
};

struct uvs_promise_s {
  uvs_future_t future; /* the holders share one reference */
  _Atomic(size_t) holders;
  uvs__link_t link; /* for the library's own promises */
};

/* `size` bytes, zeroed past the uvs_future_t. */
void* uvs__future_new(size_t size, const uvs__future_kind_t* kind, size_t refs);
/* Frees one that no other thread knows of, whatever its references. */
void uvs__future_discard(uvs_future_t* future);
/* A release that leaves the freeing to its caller. */
void uvs__future_drop(uvs_future_t* future, uvs__list_t* unused);

/* `free_cb` may be NULL. The first skips a NULL value, too. */
void uvs__future_free_value(void* value, uvs_free_cb free_cb);
void uvs__future_free_arg(void* arg, uvs_free_cb free_cb);

/* `options` itself, the defaults in place of NULL, or NULL if it is invalid. */
const uvs_future_options_t* uvs__future_options(
    const uvs_future_options_t* options);

/* True if it is pending: it is then locked until uvs__future_publish(). */
bool uvs__future_lock_pending(uvs_future_t* future);
void uvs__future_publish(uvs_future_t* future,
                         int status,
                         uvs__worklist_t* worklist);
/* Both steps. False if it had settled. */
bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__worklist_t* worklist);

/* The same, with the status and the value of `input`, which must outlive it. */
bool uvs__future_settle_as(uvs_future_t* future,
                           const uvs_future_t* input,
                           uvs__worklist_t* worklist);

void uvs__future_cancel(uvs_future_t* future, uvs__worklist_t* worklist);

/* False if it has settled: the watcher was not added. */
bool uvs__future_watch(uvs_future_t* future, uvs__watcher_t* watcher);
/* False if it has settled: the watcher is or was notified, and is not touched.
 */
bool uvs__future_unwatch(uvs_future_t* future, uvs__watcher_t* watcher);

/* Blocks until it has settled. If `cancellable`, which is for a private thread,
 * uvs_current_cancelled() ends that with UV_ECANCELED. */
int uvs__future_block(uvs_future_t* future,
                      uint64_t deadline,
                      bool cancellable);

/* Everything but the continuations to call inline. */
void uvs__worklist_spread(uvs__worklist_t* worklist);
/* Everything, even if the thread ends in a continuation: then it never returns.
 */
void uvs__worklist_finish(uvs__worklist_t* worklist);

/* `link` is from future->continuations. */
void uvs__then_make_ready(uvs__link_t* link, uvs__worklist_t* worklist);
void uvs__then_call_inline(uvs__worklist_t* worklist);
/* For the first continuation of a future that will not settle `here` after all.
 */
void uvs__then_defer_if_idle(uvs__link_t* link, const uvs_executor_t* here);

/* forward.c */

struct uvs__forward_s {
  uvs__watcher_t watcher; /* has a reference to `self` until that settles */
  uvs_future_t* self;
  uvs_future_t* inner; /* a reference, or NULL; under the lock of `self` */
};

void uvs__forward_begin(uvs_future_t* future, uvs__worklist_t* worklist);

/* For a future whose function has ended with `status`. */
static inline void uvs__future_conclude(uvs_future_t* future,
                                        int status,
                                        uvs__worklist_t* worklist) {
  if (future->forward == NULL || status != 0)
    uvs__future_settle(future, status, worklist);
  else
    uvs__forward_begin(future, worklist);
}

/* Before any other thread knows of it. */
static inline void uvs__future_bind(uvs_future_t* future,
                                    uint64_t executor_id,
                                    bool keeps_loop) {
  future->settles_on = executor_id;
  future->keeps_loop = keeps_loop;
}

/* Likewise. The first engine that drains counts; `engine` may be NULL. */
static inline void uvs__future_add_to_flow(uvs_future_t* future,
                                           uvs__engine_t* engine) {
  if (future->flow == NULL && uvs__engine_drains(engine)) {
    uvs__retain(&engine->refs);
    future->flow = engine;
  }
}

static inline void uvs__future_mark_cancelled(uvs_future_t* future) {
  /* Relaxed: the flag carries no data. */
  atomic_store_explicit(&future->cancelled, true, memory_order_relaxed);
}

static inline bool uvs__future_pending(const uvs_future_t* future) {
  /* Acquire pairs with the release in uvs__future_publish(). */
  return atomic_load_explicit(&future->status, memory_order_acquire) ==
         UVS_PENDING;
}

#endif
