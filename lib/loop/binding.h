/* What the library knows of one uv_loop_t: which thread it belongs to, and
 * whether anything of ours keeps it alive. A loop has a binding for as long as
 * it is a private loop or has an executor on it.
 *
 * A loop belongs to the thread that runs it, and programs do set one up on one
 * thread and run it on another. So hidden prepare and check handles note which
 * thread polls it. Only between the two is a thread sure that the loop is still
 * its own; elsewhere the owner is merely the last thread that was seen. */
#ifndef UVS_LOOP_BINDING_H
#define UVS_LOOP_BINDING_H

#include "base/hash.h"
#include "base/refs.h"
#include "loop/timer.h"
#include "os/compiler.h"
#include "uvsched/base.h"

/* An executor's entry in the binding of its loop. */
typedef struct {
  uvs__link_t link;
  uvs_executor_t* executor;
} uvs__binding_entry_t;

typedef enum {
  UVS__HOST_LOOP,
  UVS__ATTACHED_LOOP, /* uvs_current() names its executor */
  UVS__REPLY_LOOP     /* it gets the replies to requests that are under way */
} uvs__loop_role_t;

typedef struct {
  /* Thread ids. Both are relaxed: a thread compares them with its own id, and
   * the user synchronises the handing over of a loop. */
  _Atomic(uint64_t) owner;
  _Atomic(uint64_t) poller;
  uv_loop_t* uv;
  bool is_private;
  _Atomic(bool) lost;    /* no thread will ever run it again */
  _Atomic(size_t) holds; /* reasons to keep the loop alive */
  uvs__refs_t refs;      /* for this memory */

  /* Written by the loop's thread, under the registry's lock. */
  uvs__hash_entry_t by_address;
  uvs__link_t in_process;
  uvs__list_t entries;
  uvs_executor_t* attached; /* or NULL, like the next */
  uvs_executor_t* reply;
  uint64_t thread_id; /* the system's for its owner, for reports */
  uintptr_t loop_id;
  uint32_t generation;
  bool has_moved; /* between threads */

  /* For the loop's thread. */
  bool counted; /* as one of the loop's requests */
  uv_prepare_t before_poll;
  uv_check_t after_poll;
  uvs__loop_timer_t first_run;
} uvs__binding_t;

/* The bindings that the calling thread has cached. Another thread may remove
 * one or take its loop over, and counts that process-wide. So each pointer
 * comes with the count that it was cached at, and is stale once that has
 * changed. */
typedef struct {
  uint64_t id; /* 0 until it owns a loop */
  uvs__binding_t* last_used;
  uint64_t unbindings;
  uvs__binding_t* attached;
  uint64_t takeovers;
} uvs__loop_thread_t;

extern UVS__THREAD_LOCAL uvs__loop_thread_t uvs__loop_thread;

/* Whether the calling thread is surely the one that runs the loop. */
static inline bool uvs__binding_polling_here(const uvs__binding_t* binding) {
  return atomic_load_explicit(&binding->poller, memory_order_relaxed) ==
         uvs__loop_thread.id;
}

static inline bool uvs__binding_owned_here(const uvs__binding_t* binding) {
  return atomic_load_explicit(&binding->owner, memory_order_relaxed) ==
         uvs__loop_thread.id;
}

/* These two are for calls that only the loop's thread may make. They make the
 * caller its owner, or refuse it with UV_EINVAL. A loop that polls on another
 * thread is always refused. So is one that has never left another thread,
 * unless the caller is `trusted`, as libuv trusts whoever makes a request. */

/* Gives the caller a reference to the memory. Also UV_ENOMEM. */
int uvs__binding_add(uvs__binding_t** result,
                     uv_loop_t* uv,
                     uvs__binding_entry_t* entry,
                     uvs__loop_role_t role,
                     bool trusted);
int uvs__binding_take_over(uvs__binding_t* binding);

/* The executor with UVS__REPLY_LOOP on a loop of the calling thread's. NULL if
 * there is none, or the loop belongs to another. */
uvs_executor_t* uvs__binding_find_reply(uv_loop_t* uv, bool trusted);

/* For the loop's thread. */

/* With the last entry, nothing of ours is left on the loop. */
void uvs__binding_remove(uvs__binding_t* binding, uvs__binding_entry_t* entry);
/* From a callback in the loop's poll phase, or for a private loop at any time.
 */
void uvs__binding_note_polling(uvs__binding_t* binding);
void uvs__binding_release(uvs__binding_t* binding);
/* For a call that only the loop's thread may make, and that is therefore as
 * sure of the loop as one in its poll phase. After true, it calls the second.
 */
bool uvs__binding_assume_polling(uvs__binding_t* binding);
void uvs__binding_end_polling(uvs__binding_t* binding);

/* Any thread. */

/* Keeps the loop alive, and uv_loop_close() failing, until the release. */
void uvs__binding_hold(uvs__binding_t* binding);
/* Releases a hold while another is sure to remain. */
void uvs__binding_release_spare(uvs__binding_t* binding);
/* False if the loop was closed or lost. */
bool uvs__binding_can_run(const uvs__binding_t* binding);

/* Sequentially consistent: a thread holds the loop and then reads this, and the
 * loop's thread sets it and then looks for holds. */
static inline bool uvs__binding_lost(const uvs__binding_t* binding) {
  return atomic_load(&binding->lost);
}

/* For a private loop, which keeps its binding until it is closed. */

int uvs__binding_create_private(uvs__binding_t** binding, uv_loop_t* uv);
void uvs__binding_destroy_private(uvs__binding_t* binding);
void uvs__binding_mark_lost(uvs__binding_t* binding);

/* About the calling thread. */

uvs__binding_t* uvs__binding_attached_slowly(void);

/* The binding of its attached loop, or NULL. */
static inline uvs__binding_t* uvs__binding_attached(void) {
  return uvs__loop_thread.attached != NULL ? uvs__binding_attached_slowly()
                                           : NULL;
}

/* Whether any executor on a loop that it owns passes `test`, which may be NULL.
 */
bool uvs__bindings_any_here(bool (*test)(uvs_executor_t* executor, void* arg),
                            void* arg);

#endif
