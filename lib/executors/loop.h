/* An executor on a loop that somebody else runs: a host, an attached loop, or a
 * loop that waits for replies to its requests. All of its work happens in one
 * callback in the loop's poll phase, and it has no handle to close.
 *
 * It keeps the loop alive while it has strong references. Those are counted in
 * two places, and only the sum means anything: atomically by any thread, and
 * with plain stores by the thread that is sure to be running the loop. */
#ifndef UVS_EXECUTORS_LOOP_H
#define UVS_EXECUTORS_LOOP_H

#include "job/runner.h"
#include "loop/wakeup.h"
#include "queue/mailbox.h"

typedef struct {
  uvs_executor_t executor;
  _Atomic(uvs__binding_t*) binding; /* NULL until it is opened */
  uvs__loop_role_t role;

  _Alignas(UVS__CACHE_LINE) uvs__wakeup_t wakeup;
  _Alignas(UVS__CACHE_LINE) uvs__refs_t refs; /* unused in a host */
  uvs__mailbox_t mailbox;

  /* For the loop's thread. */
  uint32_t local_refs;
  bool kept_alive;     /* though it is owed nothing */
  uvs__list_t replies; /* from the front of the mailbox */
  uvs__runner_t runner;
  uvs__ageing_t ageing;
  uvs__spin_t spin;
  uvs__loop_timer_t timer;
  uvs__binding_entry_t entry;

  uvs__timer_queue_t timers;
  _Alignas(UVS__CACHE_LINE) uvs__locked_wheel_t expiry;
} uvs__loop_t;

static inline uvs__loop_t* uvs__loop_of(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__loop_t, executor);
}

static inline uvs__binding_t* uvs__loop_binding(const uvs__loop_t* loop) {
  /* Acquire pairs with the store in uvs__loop_open(). */
  return atomic_load_explicit(&loop->binding, memory_order_acquire);
}

/* Whether the calling thread is the last that was seen to run the loop. */
static inline bool uvs__loop_owned_here(const uvs__loop_t* loop) {
  const uvs__binding_t* binding = uvs__loop_binding(loop);

  return binding != NULL && uvs__binding_owned_here(binding);
}

/* Whether it surely runs the loop, and so may use what is for that thread. Only
 * a loop's thread makes requests, so for their replies the owner will do. */
static inline bool uvs__loop_runs_here(const uvs__loop_t* loop) {
  const uvs__binding_t* binding = uvs__loop_binding(loop);

  return binding != NULL &&
         (uvs__binding_polling_here(binding) ||
          (loop->role == UVS__REPLY_LOOP && uvs__binding_owned_here(binding)));
}

/* A strong reference, for that thread and an executor that is open. */
static inline void uvs__loop_retain_here(uvs__loop_t* loop) {
  assert(uvs__loop_runs_here(loop));
  loop->local_refs++;
  uvs__wakeup_activate(&loop->wakeup);
}

/* A host starts in two steps: jobs can be queued, and then it has a loop. The
 * first is for zeroed memory. */
void uvs__loop_init(uvs__loop_t* loop,
                    uvs__engine_t* engine,
                    uvs__loop_role_t role);
/* Errors as uvs__binding_add(). */
int uvs__loop_open(uvs__loop_t* loop, uv_loop_t* uv, bool trusted);
void uvs__loop_destroy(uvs__loop_t* loop);

/* Both steps, for one that frees itself. One for replies comes with a strong
 * reference, and goes with its last. */
int uvs__loop_create(uvs__loop_t** result,
                     uv_loop_t* uv,
                     uvs__loop_role_t role,
                     bool trusted);

/* As uvs__binding_take_over(). */
int uvs__loop_take_over(uvs__loop_t* loop);
/* After that. */
void uvs__loop_keep_alive(uvs__loop_t* loop, bool keep);

#endif
