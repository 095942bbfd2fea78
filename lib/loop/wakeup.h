/* Has a loop of the user's call an executor, from any thread, and keeps that
 * loop alive for as long as the executor needs it.
 *
 *   state    holds the loop  next
 *   AWAKE    yes             ARMED, or DORMANT if the executor is owed nothing
 *   ARMED    yes             AWAKE, when a thread signals it
 *   DORMANT  no              ARMED, when a thread activates it
 *
 * A signal does nothing to a dormant wakeup. That matters because a thread may
 * come to signal long after its job has run, when the user has closed the loop.
 * So a thread with news first activates the wakeup, under a reference that
 * keeps the executor from going dormant again.
 *
 * All accesses are sequentially consistent. The executor changes the state and
 * then looks for work; a producer publishes work and then reads the state. So
 * one of the two sees the other. */
#ifndef UVS_LOOP_WAKEUP_H
#define UVS_LOOP_WAKEUP_H

#include "loop/binding.h"
#include "os/thread.h"
#include "os/uv_private.h"

enum { UVS__WAKEUP_AWAKE, UVS__WAKEUP_ARMED, UVS__WAKEUP_DORMANT };

/* Zero is AWAKE, and so takes no signal until it has been opened. */
typedef struct {
  _Atomic(uint8_t) state;
  uvs__binding_t* binding;
  uvs__uv_message_cb cb;
  uvs__uv_message_t message;
} uvs__wakeup_t;

static inline bool uvs__wakeup_swap(uvs__wakeup_t* wakeup,
                                    uint8_t from,
                                    uint8_t to) {
  return atomic_load(&wakeup->state) == from &&
         atomic_compare_exchange_strong(&wakeup->state, &from, to);
}

/* Any thread. */

/* Both of these are false if the loop can no longer run. */

static inline bool uvs__wakeup_reachable(const uvs__wakeup_t* wakeup) {
  return atomic_load(&wakeup->state) != UVS__WAKEUP_DORMANT ||
         uvs__binding_can_run(wakeup->binding);
}

static inline bool uvs__wakeup_activate(uvs__wakeup_t* wakeup) {
  if (atomic_load(&wakeup->state) != UVS__WAKEUP_DORMANT)
    return true;
  if (!uvs__binding_can_run(wakeup->binding))
    return false;

  /* The hold comes first: a thread that sees ARMED counts on a live loop. */
  uvs__binding_hold(wakeup->binding);
  if (!uvs__wakeup_swap(wakeup, UVS__WAKEUP_DORMANT, UVS__WAKEUP_ARMED))
    uvs__binding_release_spare(wakeup->binding);
  return true;
}

static inline bool uvs__wakeup_armed(const uvs__wakeup_t* wakeup) {
  return atomic_load(&wakeup->state) == UVS__WAKEUP_ARMED;
}

/* True for one caller for each arming. */
static inline bool uvs__wakeup_claim(uvs__wakeup_t* wakeup) {
  return uvs__wakeup_swap(wakeup, UVS__WAKEUP_ARMED, UVS__WAKEUP_AWAKE);
}

static inline void uvs__wakeup_signal(uvs__wakeup_t* wakeup) {
  bool cancellable;

  if (!uvs__wakeup_claim(wakeup))
    return;

  /* A thread cancelled in the send's write() would hang the receiving loop. */
  cancellable = uvs__thread_allow_cancel(false);
  uvs__uv_send(wakeup->binding->uv, &wakeup->message, wakeup->cb);
  uvs__thread_allow_cancel(cancellable);
}

/* The rest are for the loop's thread. */

static inline void uvs__wakeup_open(uvs__wakeup_t* wakeup,
                                    uvs__binding_t* binding,
                                    uvs__uv_message_cb cb) {
  wakeup->binding = binding;
  wakeup->cb = cb;
  uvs__binding_hold(binding);
}

/* While AWAKE. After DORMANT the caller looks for work once more, and only then
 * calls uvs__binding_release(). */
static inline void uvs__wakeup_arm(uvs__wakeup_t* wakeup, bool dormant) {
  atomic_store(&wakeup->state,
               dormant ? UVS__WAKEUP_DORMANT : UVS__WAKEUP_ARMED);
}

#endif
