#include "metrics/loops.h"

#include <stdio.h>

#include "base/alloc.h"

static const uvs_metric_t loop_lag = {
    .name = "scheduler.loop.lag_us",
    .help = "The longest that a loop's events had to wait, of late.",
    .type = UVS_METRIC_GAUGE};
static const uvs_metric_t loop_busy = {
    .name = "scheduler.loop.busy_us",
    .help = "Time that a loop's thread was awake.",
    .type = UVS_METRIC_COUNTER};
static const uvs_metric_t loop_handles = {
    .name = "scheduler.loop.handles",
    .help = "A loop's handles that are active and referenced.",
    .type = UVS_METRIC_GAUGE};

/* The value of the label `loop`. */
typedef struct {
  uvs__refs_t refs;
  char text[12];
} loop_name_t;

static void free_loop_name(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, loop_name_t, refs));
}

static void add_for_loop(uvs__snapshot_t* snapshot,
                         uvs_metric_t metric,
                         uint64_t value,
                         const char* loop,
                         uvs__refs_t* owner) {
  metric.label_name = "loop";
  metric.label_value = loop;
  metric.value = (int64_t) value;
  uvs__snapshot_add(snapshot, metric, owner);
}

static void read_private_loop(uvs__snapshot_t* snapshot,
                              int index,
                              const uvs__spent_t* spent) {
  loop_name_t* name = uvs__malloc(sizeof(*name));
  uvs__refs_t* owner;

  if (name == NULL) {
    uvs__snapshot_fail(snapshot);
    return;
  }

  owner = &name->refs;
  uvs__refs_init(owner, free_loop_name);
  snprintf(name->text, sizeof(name->text), "%d", index);
  add_for_loop(snapshot, loop_lag, spent->lag_ns / UVS__US, name->text, owner);
  add_for_loop(
      snapshot, loop_busy, spent->busy_ns / UVS__US, name->text, owner);
  add_for_loop(snapshot, loop_handles, spent->handles, name->text, owner);
  uvs__release(owner);
}

static void read_host_loop(uvs__snapshot_t* snapshot,
                           uvs__host_check_t* check) {
  uint64_t lag = uvs__host_check_lag(check);
  uvs__host_spent_t spent;

  if (lag == UVS__NEVER)
    return;

  spent = uvs__host_usage_read(&check->usage, lag);
  add_for_loop(snapshot, loop_lag, spent.lag_ns / UVS__US, "host", NULL);
  if (spent.has_busy_time)
    add_for_loop(snapshot, loop_busy, spent.busy_ns / UVS__US, "host", NULL);
  add_for_loop(snapshot, loop_handles, spent.handles, "host", NULL);
}

void uvs__loop_metrics_read(uvs__snapshot_t* snapshot,
                            uvs__runtime_t* runtime) {
  const uvs__engine_t* engine = &runtime->engine;

  read_host_loop(snapshot, &runtime->host_check);
  for (int i = 0; i < uvs__engine_high_water(engine); i++) {
    uvs__spent_t spent = uvs__usage_read(&runtime->threads.all[i]->usage);

    /* A pool may add hundreds of threads that never use a loop. */
    if (i < engine->config.options.threads || spent.has_used_loop)
      read_private_loop(snapshot, i, &spent);
  }
}
