#include "sched/metrics.h"

#include "metrics/catalog.h"
#include "metrics/prometheus.h"
#include "metrics/stats.h"
#include "sched/instances.h"
#include "watch/sample.h"

typedef struct {
  uvs__sched_list_t scheds; /* keeps the names that the snapshot borrows */
  uvs__snapshot_t snapshot;
} scrape_t;

/* end_scrape() must follow, also after an error. */
static int begin_scrape(scrape_t* scrape, uvs_sched_t* only) {
  int err = uvs__instances_list(&scrape->scheds, only);

  scrape->snapshot = (uvs__snapshot_t){0};
  for (size_t i = 0; i < scrape->scheds.count; i++) {
    uvs_sched_t* sched = scrape->scheds.scheds[i];

    uvs__snapshot_begin_sched(
        &scrape->snapshot, sched->name, sched->instance.ordinal);
    uvs__catalog_read(&scrape->snapshot, &sched->runtime);
    uvs__meters_read(&scrape->snapshot, &sched->meters);
  }
  return err != 0 ? err : scrape->snapshot.err;
}

static void end_scrape(scrape_t* scrape) {
  uvs__snapshot_free(&scrape->snapshot);
  uvs__sched_list_free(&scrape->scheds);
}

int uvs_metrics_visit(uvs_sched_t* sched, uvs_metric_cb cb, void* arg) {
  scrape_t scrape;
  int err;

  if (cb == NULL)
    return UV_EINVAL;

  err = begin_scrape(&scrape, sched);
  for (size_t i = 0; err == 0 && i < scrape.snapshot.count; i++)
    cb(&scrape.snapshot.metrics[i], arg);
  end_scrape(&scrape);
  return err;
}

int uvs_metrics_prometheus(uvs_sched_t* sched, uv_buf_t* text) {
  scrape_t scrape;
  int err;

  if (text == NULL)
    return UV_EINVAL;

  err = begin_scrape(&scrape, sched);
  if (err == 0)
    err = uvs__prometheus_write(
        scrape.snapshot.metrics, scrape.snapshot.count, text);
  end_scrape(&scrape);
  return err;
}

int uvs_metrics_set_sink(uvs_sched_t* sched, uvs_sink_cb sink, void* arg) {
  int err = uvs__sched_check(sched);

  if (err != 0)
    return err;
  if (uvs__engine_of(sched)->config.options.watchdog_interval_ms == UVS_OFF)
    return UV_EINVAL;

  uvs__lock(&sched->sink.lock, UVS__LOCK_LEAF);
  sched->sink.cb = sink;
  sched->sink.arg = arg;
  uvs__unlock(&sched->sink.lock);
  return 0;
}

void uvs__metrics_feed_sink(uvs__watchdog_t* watchdog) {
  uvs_sched_t* sched = UVS__CONTAINER_OF(watchdog, uvs_sched_t, watchdog);
  scrape_t scrape;
  uvs_sink_cb sink;
  void* arg;

  uvs__lock(&sched->sink.lock, UVS__LOCK_LEAF);
  sink = sched->sink.cb;
  arg = sched->sink.arg;
  uvs__unlock(&sched->sink.lock);
  if (sink == NULL)
    return;

  /* Short of memory it skips a tick, which costs a running total nothing. */
  if (begin_scrape(&scrape, sched) == 0)
    sink(scrape.snapshot.metrics, scrape.snapshot.count, arg);
  end_scrape(&scrape);
}

int uvs_meter_create(uvs_meter_t** meter,
                     uvs_sched_t* sched,
                     const uvs_meter_options_t* options) {
  if (sched == NULL)
    return UV_EINVAL;
  return uvs__meter_create(
      meter, &sched->meters, &uvs__engine_of(sched)->refs, options);
}

void uvs_sched_stats(uvs_sched_t* sched, uvs_stats_t* stats) {
  if (stats != NULL)
    *stats =
        sched != NULL ? uvs__stats_read(&sched->runtime) : (uvs_stats_t){0};
}

int uvs_sched_threads(uvs_sched_t* sched,
                      uvs_thread_info_t* threads,
                      size_t capacity) {
  int err =
      threads == NULL && capacity > 0 ? UV_EINVAL : uvs__sched_check(sched);
  int count;

  if (err != 0)
    return err;

  count = uvs__engine_of(sched)->config.options.max_threads;
  if (count < uvs__engine_high_water(uvs__engine_of(sched)))
    count = uvs__engine_high_water(uvs__engine_of(sched));
  for (size_t i = 0; i < capacity && i < (size_t) count; i++)
    threads[i] = uvs__sample_describe(sched->runtime.threads.all[i]);
  return count;
}

int uvs_sched_walk(uvs_sched_cb cb, void* arg) {
  uvs__sched_list_t list;
  int err;

  if (cb == NULL)
    return UV_EINVAL;

  err = uvs__instances_list(&list, NULL);
  for (size_t i = 0; i < list.count; i++)
    cb(list.scheds[i], arg);
  uvs__sched_list_free(&list);
  return err;
}

const char* uvs_sched_name(const uvs_sched_t* sched) {
  return sched != NULL ? sched->name : NULL;
}
