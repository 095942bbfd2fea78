/* Metrics: reading them, exporting them, and adding your own. Any thread may
 * call anything here, and callbacks run with no lock held. */
#ifndef UVSCHED_METRICS_H
#define UVSCHED_METRICS_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Durations since the scheduler was created. */
typedef struct uvs_histogram_s uvs_histogram_t;

UVS_EXTERN uint64_t uvs_histogram_count(const uvs_histogram_t* histogram);
UVS_EXTERN double uvs_histogram_sum_us(const uvs_histogram_t* histogram);
/* Within 5%, for `q` from 0 to 1; 0 if it is empty. */
UVS_EXTERN double uvs_histogram_quantile_us(const uvs_histogram_t* histogram,
                                            double q);
/* How many took at most `us`, which is rounded up to two significant digits. */
UVS_EXTERN uint64_t uvs_histogram_count_within(const uvs_histogram_t* histogram,
                                               uint64_t us);

enum {
  UVS_METRIC_COUNTER,
  UVS_METRIC_GAUGE,
  UVS_METRIC_HISTOGRAM /* more may follow */
};

/* Valid during the callback only. */
typedef struct {
  const char* name; /* "scheduler.task.executed"; a time's ends in "_us" */
  const char* help;
  int32_t type;
  int32_t sched_ordinal; /* tells live schedulers of one name apart; from 0 */
  const char* sched_name;
  const char* label_name; /* one more label, such as "priority", or NULL */
  const char* label_value;
  int64_t value;                    /* of a counter or a gauge */
  const uvs_histogram_t* histogram; /* or NULL */
  uint64_t reserved[8];
} uvs_metric_t;

typedef void (*uvs_metric_cb)(const uvs_metric_t* metric, void* arg);
typedef void (*uvs_sink_cb)(const uvs_metric_t* metrics,
                            size_t count,
                            void* arg);

/* Call `cb` for each metric of `sched`, or of every live scheduler if that is
 * NULL. UV_ENOMEM: `cb` was not called. */
UVS_EXTERN int uvs_metrics_visit(uvs_sched_t* sched,
                                 uvs_metric_cb cb,
                                 void* arg);

/* The same metrics in Prometheus's text format. On success, uvs_free()
 * `text->base`; it ends with a NUL that `text->len` does not count. */
UVS_EXTERN int uvs_metrics_prometheus(uvs_sched_t* sched, uv_buf_t* text);

#define UVS_PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Have the host loop call `sink` (NULL: nothing) on each tick of the watchdog,
 * until the scheduler has closed. Set from another thread, the old sink may be
 * called once more. UV_EINVAL: the watchdog is off. */
UVS_EXTERN int uvs_metrics_set_sink(uvs_sched_t* sched,
                                    uvs_sink_cb sink,
                                    void* arg);

/* A counter or gauge of yours, which is exported with a scheduler's. */
typedef struct uvs_meter_s uvs_meter_t;

/* The strings are copied. */
typedef struct {
  /* Up to 200 of a-z, 0-9, '_' and '.', the first a letter; not in
   * "scheduler." or "scheduler_". End a time in microseconds with "_us". In
   * Prometheus a counter gets "_total", unless it ends so already. */
  const char* name;
  const char* help;
  int32_t type; /* UVS_METRIC_COUNTER or UVS_METRIC_GAUGE */
  /* Both or neither. The name is as above, with no '.', and none of
   * "scheduler", "ordinal", "le" and "quantile". The value is any text but "".
   */
  const char* label_name;
  const char* label_value;
  void* reserved[8]; /* must be zero */
} uvs_meter_options_t;

/* It starts at 0, and keeps the scheduler's memory valid until it is destroyed.
 * UV_EEXIST: the scheduler has that name with that label already, or a meter of
 * another name or type would have the same name in Prometheus. */
UVS_EXTERN int uvs_meter_create(uvs_meter_t** meter,
                                uvs_sched_t* sched,
                                const uvs_meter_options_t* options);
/* These three do nothing with NULL. A counter must only go up. */
UVS_EXTERN void uvs_meter_add(uvs_meter_t* meter, int64_t change);
UVS_EXTERN void uvs_meter_set(uvs_meter_t* meter, int64_t value);
UVS_EXTERN void uvs_meter_destroy(uvs_meter_t* meter);

enum {
  UVS_THREAD_VACANT,  /* not started yet, or retired */
  UVS_THREAD_IDLE,    /* in none of your code */
  UVS_THREAD_RUNNING, /* in a task, a hook, or its loop's callbacks */
  UVS_THREAD_DEAD,    /* it died, and is about to be replaced or degraded */
  UVS_THREAD_DEGRADED /* out of service for good; more may follow */
};

typedef struct {
  int32_t index;
  int32_t state;
  const char* label; /* of what it is running, or NULL */
  /* For how long. Without UVS_TIMINGS, a task's may include up to 15 tasks that
   * ran just before it. */
  uint64_t running_us;
  uint64_t busy_us; /* time awake, over all the threads of this index */
  uint64_t cpu_us;  /* and their CPU time */
  /* As in uvs_event_t. All but the first are set only while it is running. */
  uint64_t thread_id;
  uint64_t context;
  uint64_t function;
  char system_call[24]; /* or "" */
  uint64_t reserved[2];
} uvs_thread_info_t;

/* Describe the first `capacity` threads. Returns how many there are, or an
 * error. That is `max_threads`, and the spares that uvs_future_join() added. */
UVS_EXTERN int uvs_sched_threads(uvs_sched_t* sched,
                                 uvs_thread_info_t* threads,
                                 size_t capacity);

typedef void (*uvs_sched_cb)(uvs_sched_t* sched, void* arg);

/* Call `cb` for each scheduler that is created and not yet closed, the oldest
 * first. Each is retained for the call. UV_ENOMEM: `cb` was not called. */
UVS_EXTERN int uvs_sched_walk(uvs_sched_cb cb, void* arg);
/* Lasts as long as the scheduler's memory. */
UVS_EXTERN const char* uvs_sched_name(const uvs_sched_t* sched);

#ifdef __cplusplus
}
#endif

#endif
