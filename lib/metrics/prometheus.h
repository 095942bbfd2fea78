/* Prometheus's text format, version 0.0.4. */
#ifndef UVS_METRICS_PROMETHEUS_H
#define UVS_METRICS_PROMETHEUS_H

#include <stdbool.h>

#include "uvsched/metrics.h"

enum { UVS__LONGEST_NAME = 200 };

/* A metric as Prometheus knows it. */
typedef struct {
  char name[UVS__LONGEST_NAME + sizeof("_seconds_total")];
  bool in_seconds;
} uvs__family_t;

uvs__family_t uvs__prometheus_family(const uvs_metric_t* metric);
bool uvs__prometheus_reserves_label(const char* name);

/* As uvs_metrics_prometheus(). */
int uvs__prometheus_write(const uvs_metric_t* metrics,
                          size_t count,
                          uv_buf_t* text);

#endif
