/* Reading one metric of the fixture's scheduler. */
#ifndef TEST_SUPPORT_READING_H
#define TEST_SUPPORT_READING_H

#include <string.h>

#include "support/fixture.h"

typedef struct {
  const char* name;
  const char* label_value;
  int found;
  int64_t value; /* for a histogram, its count */
  double least_us, most_us, sum_us;
} reading_t;

static inline void note_reading(const uvs_metric_t* metric, void* arg) {
  const uvs_histogram_t* histogram = metric->histogram;
  reading_t* reading = arg;

  if (strcmp(metric->name, reading->name) != 0 ||
      (reading->label_value != NULL &&
       strcmp(metric->label_value, reading->label_value) != 0))
    return;

  reading->found++;
  reading->value += metric->value + (int64_t) uvs_histogram_count(histogram);
  reading->least_us = uvs_histogram_quantile_us(histogram, 0);
  reading->most_us = uvs_histogram_quantile_us(histogram, 1);
  reading->sum_us = uvs_histogram_sum_us(histogram);
}

/* With no `label_value`, the sum over all of them. */
static inline reading_t read_metric(const char* name, const char* label_value) {
  reading_t reading = {.name = name, .label_value = label_value};

  REQUIRE_OK(uvs_metrics_visit(fx.sched, note_reading, &reading));
  return reading;
}

static inline int64_t value_of(const char* name) {
  reading_t reading = read_metric(name, NULL);

  REQUIRE(reading.found > 0);
  return reading.value;
}

#endif
