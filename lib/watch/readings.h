/* A copy of some schedulers' metrics, which callbacks can be shown with no lock
 * held. It borrows the schedulers' names. Zero is an empty one. */
#ifndef UVS_WATCH_READINGS_H
#define UVS_WATCH_READINGS_H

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
} uvs__readings_t;

/* Retains `owner`, which may be NULL. */
void uvs__readings_add(uvs__readings_t* readings,
                       uvs_metric_t metric,
                       uvs__refs_t* owner);
void uvs__readings_free(uvs__readings_t* readings);

#endif
