/* The public calls for metrics, for one scheduler or for all. */
#ifndef UVS_SCHED_METRICS_H
#define UVS_SCHED_METRICS_H

#include "sched/sched.h"

/* The watchdog's `on_tick`. */
void uvs__metrics_feed_sink(uvs__watchdog_t* watchdog);

#endif
