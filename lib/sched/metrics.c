#include "sched/metrics.h"

#include "sched/instances.h"
#include "watch/catalog.h"
#include "watch/meter.h"
#include "watch/prometheus.h"
#include "watch/sample.h"

typedef struct {
  uvs__roll_t roll; /* keeps the names that the readings borrow */
  uvs__readings_t readings;
} survey_t;

static void read_sched(uvs__readings_t* readings, uvs_sched_t* sched) {
  uvs_stats_t stats;

  readings->sched_name = sched->name;
  readings->sched_ordinal = sched->ordinal;
  uvs_sched_stats(sched, &stats);
  uvs__catalog_read(readings, &sched->watchdog, &stats);
  uvs__meters_read(readings, &sched->crew.refs);
}

/* end_survey() must follow, also after an error. */
static int begin_survey(survey_t* survey, uvs_sched_t* sched) {
  int err = uvs__roll_call(&survey->roll, sched);

  survey->readings = (uvs__readings_t){0};
  for (size_t i = 0; i < survey->roll.count; i++)
    read_sched(&survey->readings, survey->roll.scheds[i]);
  return err != 0 ? err : survey->readings.err;
}

static void end_survey(survey_t* survey) {
  uvs__readings_free(&survey->readings);
  uvs__roll_dismiss(&survey->roll);
}

int uvs_metrics_visit(uvs_sched_t* sched, uvs_metric_cb cb, void* arg) {
  survey_t survey;
  int err;

  if (cb == NULL)
    return UV_EINVAL;

  err = begin_survey(&survey, sched);
  for (size_t i = 0; err == 0 && i < survey.readings.count; i++)
    cb(&survey.readings.metrics[i], arg);
  end_survey(&survey);
  return err;
}

int uvs_metrics_prometheus(uvs_sched_t* sched, uv_buf_t* text) {
  survey_t survey;
  int err;

  if (text == NULL)
    return UV_EINVAL;

  err = begin_survey(&survey, sched);
  if (err == 0)
    err = uvs__prometheus_write(
        survey.readings.metrics, survey.readings.count, text);
  end_survey(&survey);
  return err;
}

int uvs_metrics_set_sink(uvs_sched_t* sched, uvs_sink_cb sink, void* arg) {
  if (sched == NULL || sched->crew.options.watchdog_interval_ms == UVS_OFF)
    return UV_EINVAL;

  uvs__lock(&sched->sink_lock);
  sched->sink = sink;
  sched->sink_arg = arg;
  uvs__unlock(&sched->sink_lock);
  return 0;
}

void uvs__metrics_feed_sink(uvs__watchdog_t* watchdog) {
  uvs_sched_t* sched = uvs__sched_of(watchdog->crew);
  survey_t survey;
  uvs_sink_cb sink;
  void* arg;

  uvs__lock(&sched->sink_lock);
  sink = sched->sink;
  arg = sched->sink_arg;
  uvs__unlock(&sched->sink_lock);
  if (sink == NULL)
    return;

  /* Short of memory it skips a tick, which costs a running total nothing. */
  if (begin_survey(&survey, sched) == 0)
    sink(survey.readings.metrics, survey.readings.count, arg);
  end_survey(&survey);
}

int uvs_meter_create(uvs_meter_t** meter,
                     uvs_sched_t* sched,
                     const uvs_meter_options_t* options) {
  if (sched == NULL)
    return UV_EINVAL;
  return uvs__meter_create(meter, &sched->crew.refs, options);
}

int uvs_sched_threads(uvs_sched_t* sched,
                      uvs_thread_info_t* threads,
                      size_t capacity) {
  int count;

  if (sched == NULL || (threads == NULL && capacity > 0))
    return UV_EINVAL;

  count = sched->crew.options.max_threads;
  for (size_t i = 0; i < capacity && i < (size_t) count; i++)
    threads[i] = uvs__sample_describe(&sched->crew.workers[i]);
  return count;
}

int uvs_sched_walk(uvs_sched_cb cb, void* arg) {
  uvs__roll_t roll;
  int err;

  if (cb == NULL)
    return UV_EINVAL;

  err = uvs__roll_call(&roll, NULL);
  for (size_t i = 0; i < roll.count; i++)
    cb(roll.scheds[i], arg);
  uvs__roll_dismiss(&roll);
  return err;
}

const char* uvs_sched_name(const uvs_sched_t* sched) {
  return sched != NULL ? sched->name : NULL;
}
