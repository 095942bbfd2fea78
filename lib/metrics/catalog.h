/* The metrics that every scheduler has: their names, and where each is read. */
#ifndef UVS_METRICS_CATALOG_H
#define UVS_METRICS_CATALOG_H

#include "metrics/snapshot.h"
#include "runtime/runtime.h"

void uvs__catalog_read(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime);

#endif
