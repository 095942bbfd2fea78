/* Watches a scheduler's threads from a timer of the host loop. For that loop's
 * thread. */
#ifndef UVS_WATCH_WATCHDOG_H
#define UVS_WATCH_WATCHDOG_H

#include "loop/timer.h"
#include "threads/threads.h"
#include "watch/host_check.h"

typedef struct uvs__watchdog_s uvs__watchdog_t;
typedef void (*uvs__tick_cb)(uvs__watchdog_t* watchdog);

struct uvs__watchdog_s {
  uvs__threads_t* threads;
  uvs__host_check_t* host_check;
  uvs__tick_cb on_tick;
  uvs__loop_timer_t timer;
  uint64_t tick_at;
  uvs__observer_t observer;
  uvs__record_t* records; /* one for each slot */
  int record_count;
  int64_t still_ticks;

  uvs__drafts_t drafts; /* its own, and those of a close */
  uvs__loop_timer_t draft_timer;
};

/* For zeroed memory. */
int uvs__watchdog_init(uvs__watchdog_t* watchdog,
                       uvs__threads_t* threads,
                       uvs__host_check_t* host_check,
                       uvs__tick_cb on_tick);
void uvs__watchdog_destroy(uvs__watchdog_t* watchdog);

void uvs__watchdog_start(uvs__watchdog_t* watchdog, uv_loop_t* host);
/* For when a manual clock has moved. */
void uvs__watchdog_check_time(uvs__watchdog_t* watchdog);
/* For a host loop that the user has closed, and made anew. */
void uvs__watchdog_resume(uvs__watchdog_t* watchdog);
void uvs__watchdog_stop(uvs__watchdog_t* watchdog);

/* Call it after adding to the drafts. It raises those that are ready, and sees
 * to the others later. True if there are others. */
bool uvs__watchdog_flush(uvs__watchdog_t* watchdog);

#endif
