#ifndef UVS_METRICS_STATS_H
#define UVS_METRICS_STATS_H

#include "runtime/runtime.h"

/* As uvs_sched_stats(). Any thread. */
uvs_stats_t uvs__stats_read(uvs__runtime_t* runtime);

#endif
