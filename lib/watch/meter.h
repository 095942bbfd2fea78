/* The counters and gauges that users add. They are all in one list, as their
 * names must not clash when every scheduler is exported at once. */
#ifndef UVS_WATCH_METER_H
#define UVS_WATCH_METER_H

#include "watch/readings.h"

/* `sched` stands for the scheduler, which the meter retains through it. */
int uvs__meter_create(uvs_meter_t** result,
                      uvs__refs_t* sched,
                      const uvs_meter_options_t* options);
void uvs__meters_read(uvs__readings_t* readings, const uvs__refs_t* sched);

#endif
