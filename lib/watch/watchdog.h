/* Watches a crew's threads from a timer of the host loop. That loop cannot
 * watch itself, so with `host_timeout_ms` the threads keep a lookout for it:
 * the timer says when it is next due, and they see whether that has passed. */
#ifndef UVS_WATCH_WATCHDOG_H
#define UVS_WATCH_WATCHDOG_H

#include "exec/crew.h"
#include "watch/verdict.h"

typedef struct uvs__watchdog_s uvs__watchdog_t;
typedef void (*uvs__tick_cb)(uvs__watchdog_t* watchdog);

struct uvs__watchdog_s {
  uvs__crew_t* crew;
  uvs__tick_cb on_tick;

  /* For the host thread. */
  uv_timer_t timer;
  uint64_t tick_at;
  uvs__observer_t observer;
  uvs__record_t* records; /* one for each worker */
  int64_t still_ticks;

  uvs__lock_t lock; /* for the rest */
  uint64_t due;     /* of the timer, or UVS__NEVER */
  uint64_t lag;     /* of its last call */
  uvs__observer_t lookout;
  uvs__record_t host;
};

/* For zeroed memory, before the crew has threads. */
int uvs__watchdog_init(uvs__watchdog_t* watchdog,
                       uvs__crew_t* crew,
                       uvs__tick_cb on_tick);
void uvs__watchdog_destroy(uvs__watchdog_t* watchdog);

/* For the host thread. `cb` gets the timer. */
void uvs__watchdog_open(uvs__watchdog_t* watchdog, uv_loop_t* host);
void uvs__watchdog_close(uvs__watchdog_t* watchdog, uv_close_cb cb);

/* For the crew's `on_lookout`. */
void uvs__watchdog_look_out(uvs__watchdog_t* watchdog);

/* Any thread. How late the timer last was, or is now; UVS__NEVER if it is off.
 */
uint64_t uvs__watchdog_host_lag(uvs__watchdog_t* watchdog);

#endif
