/* What every kind of future shares.
 *
 * `status` leaves UVS_PENDING once, under `lock`. Whoever waits is added under
 * the same lock, so it is either told by the settler or sees the outcome
 * itself.
 *
 * Futures form graphs of any depth, so nothing here recurses: what a settlement
 * or a cancel sets off goes on an agenda, which the outermost call works off.
 */
#ifndef UVS_FLOW_FUTURE_H
#define UVS_FLOW_FUTURE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/list.h"
#include "base/lock.h"
#include "uvsched.h"

typedef struct {
  uvs_executor_t* here;  /* the executor that this code runs on, if known */
  uvs__list_t watchers;  /* to notify */
  uvs__list_t cancelled; /* futures to pass a cancel on from, one ref each */
  uvs__list_t stranded;  /* continuations to call on this thread */
  uvs__link_t* calling;  /* the one of those whose function is running */
  unsigned shortcuts;    /* how many more may be called rather than posted */
} uvs__agenda_t;

/* Notified once, on the settling thread, before any continuation is called
 * there. It runs no user code. */
typedef struct uvs__watcher_s {
  uvs__link_t link;
  void (*notify)(struct uvs__watcher_s* watcher, uvs__agenda_t* agenda);
} uvs__watcher_t;

typedef struct {
  /* Called at most once, and perhaps after the future has settled. */
  void (*cancel)(uvs_future_t* future, uvs__agenda_t* agenda);
  /* Optional: uvs__future_drop() the futures that it holds. */
  void (*drop_inputs)(uvs_future_t* future, uvs__list_t* unused);
  /* Optional: whether its executor wants it to end. */
  bool (*aborted)(const uvs_future_t* future);
} uvs__future_kind_t;

/* The first member of each kind's struct. */
struct uvs_future_s {
  const uvs__future_kind_t* kind;
  _Atomic(size_t) refs;
  _Atomic(int) status;
  _Atomic(bool) cancelled;
  bool keeps_loop; /* `settles_on` is a loop that stays alive until then */
  uvs__lock_t lock;

  _Atomic(void*) value;
  uvs_free_cb free_cb;
  uvs_future_t* owner; /* of the value: itself, or an input that it keeps */

  uint64_t settles_on; /* an executor's id, or 0 if that could be anywhere */
  uvs__list_t watchers;
  uvs__list_t continuations; /* once settled, the first has the turn */
  uvs__link_t link;          /* in agenda->cancelled, or about to be freed */
};

struct uvs_promise_s {
  uvs_future_t future; /* the holders share one reference */
  _Atomic(size_t) holders;
  uvs__link_t link; /* for the library's own promises */
};

/* `size` bytes, zeroed past the uvs_future_t. */
void* uvs__future_new(size_t size, const uvs__future_kind_t* kind, size_t refs);
/* A release that leaves the freeing to its caller. */
void uvs__future_drop(uvs_future_t* future, uvs__list_t* unused);

void uvs__future_free_value(void* value, uvs_free_cb free_cb);

/* True if it is pending: it is then locked until uvs__future_publish(). */
bool uvs__future_claim(uvs_future_t* future);
void uvs__future_publish(uvs_future_t* future,
                         int status,
                         uvs__agenda_t* agenda);
/* Both steps. False if it had settled. */
bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__agenda_t* agenda);

void uvs__future_cancel(uvs_future_t* future, uvs__agenda_t* agenda);

/* False if it has settled: the watcher was not added. */
bool uvs__future_watch(uvs_future_t* future, uvs__watcher_t* watcher);
/* False if it has settled: the watcher is or was notified, and is not touched.
 */
bool uvs__future_unwatch(uvs_future_t* future, uvs__watcher_t* watcher);

/* Everything but the stranded continuations. */
void uvs__agenda_spread(uvs__agenda_t* agenda);
/* Everything, even if the thread ends in a continuation: then it never returns.
 */
void uvs__agenda_finish(uvs__agenda_t* agenda);

/* `link` is from future->continuations. */
void uvs__then_give_turn(uvs__link_t* link, uvs__agenda_t* agenda);
void uvs__then_call_stranded(uvs__agenda_t* agenda);

static inline bool uvs__future_pending(const uvs_future_t* future) {
  /* Acquire pairs with the release in uvs__future_publish(). */
  return atomic_load_explicit(&future->status, memory_order_acquire) ==
         UVS_PENDING;
}

#endif
