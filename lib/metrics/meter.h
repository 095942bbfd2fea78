/* The counters and gauges that users add. Their names must not clash when every
 * scheduler is exported at once, so the process has one table of them. */
#ifndef UVS_METRICS_METER_H
#define UVS_METRICS_METER_H

#include "base/list.h"
#include "metrics/snapshot.h"

/* One scheduler's meters, under the registry's lock. Zero is an empty one. */
typedef struct {
  uvs__list_t meters;
} uvs__meters_t;

/* The meter retains `owner`, which is the memory that `meters` lies in. */
int uvs__meter_create(uvs_meter_t** result,
                      uvs__meters_t* meters,
                      uvs__refs_t* owner,
                      const uvs_meter_options_t* options);
void uvs__meters_read(uvs__snapshot_t* snapshot, const uvs__meters_t* meters);

#endif
