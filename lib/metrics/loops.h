/* The metrics of each of a scheduler's loops. */
#ifndef UVS_METRICS_LOOPS_H
#define UVS_METRICS_LOOPS_H

#include "metrics/snapshot.h"
#include "runtime/runtime.h"

void uvs__loop_metrics_read(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime);

#endif
