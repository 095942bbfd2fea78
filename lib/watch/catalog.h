/* The metrics that every scheduler has: their names, and where each is read. */
#ifndef UVS_WATCH_CATALOG_H
#define UVS_WATCH_CATALOG_H

#include "watch/readings.h"
#include "watch/watchdog.h"

void uvs__catalog_read(uvs__readings_t* readings,
                       uvs__watchdog_t* watchdog,
                       const uvs_stats_t* stats);

#endif
