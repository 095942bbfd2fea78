/* Notices a host loop that has stalled. That loop cannot watch itself, so with
 * `host_timeout_ms` the private threads do: the watchdog says when its timer is
 * next due, and a thread that is free sees whether that time has passed. */
#ifndef UVS_WATCH_HOST_CHECK_H
#define UVS_WATCH_HOST_CHECK_H

#include "base/clock.h"
#include "base/spinlock.h"
#include "engine/config.h"
#include "loop/binding.h"
#include "watch/draft.h"
#include "watch/host_usage.h"
#include "watch/verdict.h"

typedef struct {
  const uvs__config_t* config;
  const uvs__clock_t* clock;
  _Atomic(uint64_t) due; /* of the next check or flush, or UVS__NEVER */
  uvs__drafts_t drafts;
  uvs__host_usage_t usage;

  uvs__spinlock_t lock; /* for the rest */
  uint64_t timer_due;   /* or UVS__NEVER */
  uint64_t timer_lag;   /* of its last call */
  uvs__observer_t observer;
  uvs__record_t record;
  uint64_t checks_at;
  const uvs__binding_t* host;
} uvs__host_check_t;

/* For zeroed memory. */
void uvs__host_check_init(uvs__host_check_t* check,
                          const uvs__config_t* config,
                          const uvs__clock_t* clock);

/* When the check after one at `now` would be. */
uint64_t uvs__host_check_after(const uvs__host_check_t* check, uint64_t now);

static inline uint64_t uvs__host_check_due(const uvs__host_check_t* check) {
  /* Relaxed: to check early is harmless, and the thread that brings it forward
   * reads it again itself. */
  return atomic_load_explicit(&check->due, memory_order_relaxed);
}

/* Once that time has come: for a private thread, or one that moves the clock.
 */
void uvs__host_check_run(uvs__host_check_t* check);

/* For the host, before it first sets the watchdog's timer. */
void uvs__host_check_start(uvs__host_check_t* check,
                           const uvs__binding_t* host);

/* For the host, when it sets the watchdog's timer. */
void uvs__host_check_expect(uvs__host_check_t* check,
                            uint64_t timer_due,
                            uint64_t now);

/* Any thread. How late the timer last was, or is now; UVS__NEVER if it is off.
 */
uint64_t uvs__host_check_lag(uvs__host_check_t* check);

#endif
