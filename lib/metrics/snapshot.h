/* A copy of some schedulers' metrics, which callbacks can be shown with no lock
 * held. It borrows the schedulers' names. Zero is an empty one. */
#ifndef UVS_METRICS_SNAPSHOT_H
#define UVS_METRICS_SNAPSHOT_H

#include "base/refs.h"
#include "uvsched/metrics.h"

typedef struct {
  uvs_metric_t* metrics;
  uvs__refs_t** owners; /* of what each metric points to, or NULL */
  size_t count;
  size_t capacity;
  int err; /* UV_ENOMEM once a metric has been left out */

  /* Whose metrics are being added. */
  const char* sched_name;
  int32_t sched_ordinal;
} uvs__snapshot_t;

static inline void uvs__snapshot_begin_sched(uvs__snapshot_t* snapshot,
                                             const char* name,
                                             int32_t ordinal) {
  snapshot->sched_name = name;
  snapshot->sched_ordinal = ordinal;
}

static inline void uvs__snapshot_fail(uvs__snapshot_t* snapshot) {
  snapshot->err = UV_ENOMEM;
}

/* Retains `owner`, which may be NULL. */
void uvs__snapshot_add(uvs__snapshot_t* snapshot,
                       uvs_metric_t metric,
                       uvs__refs_t* owner);
void uvs__snapshot_free(uvs__snapshot_t* snapshot);

#endif
