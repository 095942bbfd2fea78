/* Where one private thread sleeps, and how others wake it.
 *
 * The thread arms its parker, looks for work once more, and sleeps. A producer
 * publishes work and then claims the parker. All four steps are sequentially
 * consistent, so either the thread sees the work or the producer sees the
 * parker.
 *
 * The claim is also the fence that uv_async_send() lacks: it starts with a
 * relaxed read of its pending flag, which could otherwise see a stale 1 and
 * lose the wake-up. */
#ifndef UVS_THREADS_PARKER_H
#define UVS_THREADS_PARKER_H

#include <stdatomic.h>

#include "base/monitor.h"

typedef enum {
  UVS__AWAKE,
  UVS__PARKED_WITHOUT_LOOP, /* or with one that the user has never seen */
  UVS__PARKED_IN_LOOP,      /* which has nothing of the user's on it */
  /* It runs a loop that has. So it may be asleep, or stuck in a callback. */
  UVS__POLLING
} uvs__sleep_t;

typedef struct {
  _Atomic(uvs__sleep_t) sleep;
  _Atomic(uint32_t) signallers;
  uv_async_t* async; /* for the last two ways to sleep */

  bool has_monitor; /* for the first */
  bool signalled;
  uvs__monitor_t monitor;
} uvs__parker_t;

/* Before its thread starts. It may be repeated. */
int uvs__parker_prepare(uvs__parker_t* parker);
void uvs__parker_destroy(uvs__parker_t* parker);

/* Any thread. */

static inline uvs__sleep_t uvs__parker_sleep(const uvs__parker_t* parker) {
  return atomic_load(&parker->sleep);
}

/* For one caller for each arming, how the thread sleeps; that caller must then
 * call uvs__parker_signal(). For the others, UVS__AWAKE. */
uvs__sleep_t uvs__parker_claim(uvs__parker_t* parker);
/* `own`: the caller is that thread, in a callback of its loop. */
void uvs__parker_signal(uvs__parker_t* parker, uvs__sleep_t sleep, bool own);

/* The rest are for its thread. */

/* For when the thread has got a loop. */
void uvs__parker_set_async(uvs__parker_t* parker, uv_async_t* async);

static inline void uvs__parker_arm(uvs__parker_t* parker, uvs__sleep_t sleep) {
  atomic_store(&parker->sleep, sleep);
}

/* False if another thread has claimed it. */
static inline bool uvs__parker_disarm(uvs__parker_t* parker) {
  return atomic_exchange(&parker->sleep, UVS__AWAKE) != UVS__AWAKE;
}

/* The sleep of UVS__PARKED_WITHOUT_LOOP. It may end early. */
void uvs__parker_wait(uvs__parker_t* parker, uint64_t deadline);

/* After this, no thread touches the async handle. uv_close() alone would not
 * wait for one that is about to call uv_async_send(). */
void uvs__parker_quiesce(uvs__parker_t* parker);

#endif
