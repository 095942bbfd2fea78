#include "watch/readings.h"

#include <stdbool.h>

#include "base/alloc.h"

/* The owners follow the metrics in one block. */
static bool grow(uvs__readings_t* readings) {
  size_t capacity = 2 * readings->capacity + 32;
  uvs_metric_t* metrics =
      uvs__calloc(capacity, sizeof(uvs_metric_t) + sizeof(uvs__refs_t*));
  uvs__refs_t** owners;

  if (metrics == NULL)
    return false;

  owners = (uvs__refs_t**) (void*) (metrics + capacity);
  for (size_t i = 0; i < readings->count; i++) {
    metrics[i] = readings->metrics[i];
    owners[i] = readings->owners[i];
  }

  uvs__free(readings->metrics);
  readings->metrics = metrics;
  readings->owners = owners;
  readings->capacity = capacity;
  return true;
}

void uvs__readings_add(uvs__readings_t* readings,
                       uvs_metric_t metric,
                       uvs__refs_t* owner) {
  if (readings->count == readings->capacity && !grow(readings)) {
    readings->err = UV_ENOMEM;
    return;
  }

  if (owner != NULL)
    uvs__retain(owner);
  metric.sched_name = readings->sched_name;
  metric.sched_ordinal = readings->sched_ordinal;
  readings->metrics[readings->count] = metric;
  readings->owners[readings->count++] = owner;
}

void uvs__readings_free(uvs__readings_t* readings) {
  for (size_t i = 0; i < readings->count; i++) {
    if (readings->owners[i] != NULL)
      uvs__release(readings->owners[i]);
  }
  uvs__free(readings->metrics);
}
