/* A scheduler's clock: that of its timers, expiry, ageing, grace and watchdog.
 * It shows real time, or with UVS_MANUAL_CLOCK stands still until it is moved.
 * Time slices, spins and the timeouts of blocking calls are always real.
 *
 * Sequentially consistent: a thread that moves it goes on to wake the sleepers,
 * and a thread that has said that it sleeps goes on to read it. */
#ifndef UVS_BASE_CLOCK_H
#define UVS_BASE_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/time.h"

/* Whole milliseconds, so that a wheel rounds no deadline up; and well after 0,
 * which stands for "long ago". */
#define UVS__MANUAL_EPOCH (3600000 * UVS__MS)
/* It leaves room for the sums that do not saturate. */
#define UVS__MANUAL_END (UVS__NEVER / 2)

/* Zero is a real one, and so is NULL. */
typedef struct {
  _Atomic(uint64_t) manual_time;
} uvs__clock_t;

static inline void uvs__clock_init(uvs__clock_t* clock, bool manual) {
  atomic_init(&clock->manual_time, manual ? UVS__MANUAL_EPOCH : 0);
}

/* 0 for a real clock. */
static inline uint64_t uvs__clock_manual_time(const uvs__clock_t* clock) {
  return clock != NULL ? atomic_load(&clock->manual_time) : 0;
}

static inline bool uvs__clock_is_manual(const uvs__clock_t* clock) {
  return uvs__clock_manual_time(clock) != 0;
}

static inline uint64_t uvs__clock_now(const uvs__clock_t* clock) {
  uint64_t manual = uvs__clock_manual_time(clock);

  return manual != 0 ? manual : uvs__now();
}

/* The same, for a caller that has just read the real time. */
static inline uint64_t uvs__clock_at(const uvs__clock_t* clock,
                                     uint64_t real_now) {
  uint64_t manual = uvs__clock_manual_time(clock);

  return manual != 0 ? manual : real_now;
}

/* The real time until which to sleep for `deadline`. No sleep brings a manual
 * clock's deadline nearer, so whoever moves that clock must wake the sleeper.
 */
static inline uint64_t uvs__clock_wake_time(const uvs__clock_t* clock,
                                            uint64_t deadline) {
  uint64_t manual = uvs__clock_manual_time(clock);

  if (manual == 0)
    return deadline;
  return deadline <= manual ? 0 : UVS__NEVER;
}

/* False, with nothing done, if it is a real one or would pass its end. */
static inline bool uvs__clock_advance(uvs__clock_t* clock, uint64_t ms) {
  uint64_t time = uvs__clock_manual_time(clock);

  while (time != 0 && uvs__after_ms(time, ms) <= UVS__MANUAL_END) {
    if (atomic_compare_exchange_weak(
            &clock->manual_time, &time, uvs__after_ms(time, ms)))
      return true;
  }
  return false;
}

#endif
