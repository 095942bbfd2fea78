#include "metrics/snapshot.h"

#include <stdbool.h>

#include "base/alloc.h"

/* The owners follow the metrics in one block. */
static bool grow(uvs__snapshot_t* snapshot) {
  size_t capacity = 2 * snapshot->capacity + 32;
  uvs_metric_t* metrics =
      uvs__calloc(capacity, sizeof(uvs_metric_t) + sizeof(uvs__refs_t*));
  uvs__refs_t** owners;

  if (metrics == NULL)
    return false;

  owners = (uvs__refs_t**) (void*) (metrics + capacity);
  for (size_t i = 0; i < snapshot->count; i++) {
    metrics[i] = snapshot->metrics[i];
    owners[i] = snapshot->owners[i];
  }

  uvs__free(snapshot->metrics);
  snapshot->metrics = metrics;
  snapshot->owners = owners;
  snapshot->capacity = capacity;
  return true;
}

void uvs__snapshot_add(uvs__snapshot_t* snapshot,
                       uvs_metric_t metric,
                       uvs__refs_t* owner) {
  if (snapshot->count == snapshot->capacity && !grow(snapshot)) {
    uvs__snapshot_fail(snapshot);
    return;
  }

  if (owner != NULL)
    uvs__retain(owner);
  metric.sched_name = snapshot->sched_name;
  metric.sched_ordinal = snapshot->sched_ordinal;
  snapshot->metrics[snapshot->count] = metric;
  snapshot->owners[snapshot->count++] = owner;
}

void uvs__snapshot_free(uvs__snapshot_t* snapshot) {
  for (size_t i = 0; i < snapshot->count; i++) {
    if (snapshot->owners[i] != NULL)
      uvs__release(snapshot->owners[i]);
  }
  uvs__free(snapshot->metrics);
}
