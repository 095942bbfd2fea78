#include "metrics/catalog.h"

#include "base/alloc.h"
#include "engine/backlog.h"
#include "metrics/loops.h"
#include "metrics/stats.h"

typedef struct {
  const char* name;
  uint64_t value;
  const char* help;
} row_t;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static uvs_metric_t metric_of(int32_t type, row_t row) {
  return (uvs_metric_t){.name = row.name,
                        .help = row.help,
                        .type = type,
                        .value = (int64_t) row.value};
}

static void add(uvs__snapshot_t* snapshot, int32_t type, row_t row) {
  uvs__snapshot_add(snapshot, metric_of(type, row), NULL);
}

static void read_counters(uvs__snapshot_t* snapshot, const uvs_stats_t* stats) {
  const row_t rows[] = {
      {"scheduler.task.enqueued", stats->enqueued, "Tasks accepted."},
      {"scheduler.task.executed", stats->executed, "Tasks that ran."},
      {"scheduler.task.cancelled", stats->cancelled, "Tasks cancelled."},
      {"scheduler.task.expired", stats->expired, "Tasks past expire_ms."},
      {"scheduler.task.discarded", stats->discarded, "Tasks a policy dropped."},
      {"scheduler.task.rejected", stats->rejected, "Tasks refused."},
      {"scheduler.task.slow", stats->slow_tasks, "Runs past task_timeout_ms."},
      {"scheduler.queue.full",
       stats->queue_full,
       "Submissions that met a full queue."},
      {"scheduler.deadlock.suspected",
       stats->deadlocks_suspected,
       "Times that no thread made progress."},
      {"scheduler.threads.restarted",
       stats->threads_restarted,
       "Threads that died and were replaced."},
      {"scheduler.threads.degraded",
       stats->threads_degraded,
       "Threads lost for good."},
  };

  for (size_t i = 0; i < COUNT_OF(rows); i++)
    add(snapshot, UVS_METRIC_COUNTER, rows[i]);
}

static void read_gauges(uvs__snapshot_t* snapshot, const uvs_stats_t* stats) {
  const row_t rows[] = {
      {"scheduler.queue.depth", stats->queue_depth, "Tasks waiting to start."},
      {"scheduler.timers", stats->timers, "Timers that are not yet due."},
      {"scheduler.threads", (uint64_t) stats->threads, "Threads in service."},
      {"scheduler.threads.active",
       (uint64_t) stats->active_threads,
       "Threads that are running a task."},
      {"scheduler.threads.peak",
       (uint64_t) stats->peak_threads,
       "The most threads at one time."},
      {"scheduler.state",
       (uint64_t) stats->state,
       "0 running, 1 shut down, 2 aborting, 3 tidying, 4 terminated."},
  };

  for (size_t i = 0; i < COUNT_OF(rows); i++)
    add(snapshot, UVS_METRIC_GAUGE, rows[i]);
}

static void read_overdue(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime) {
  static const char* const priorities[] = {"low", "normal", "high", "critical"};

  for (unsigned level = 0; level < UVS__LEVELS; level++) {
    uvs_metric_t metric = metric_of(
        UVS_METRIC_COUNTER,
        (row_t){"scheduler.task.overdue",
                uvs__engine_total(&runtime->engine, UVS__OVERDUE + level),
                "Tasks that started after their max_wait_ms."});

    metric.label_name = "priority";
    metric.label_value = priorities[level];
    uvs__snapshot_add(snapshot, metric, NULL);
  }
}

static void read_usage(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime) {
  row_t busy = {"scheduler.threads.busy_us", 0, "Time the threads were awake."};
  row_t cpu = {"scheduler.threads.cpu_us", 0, "CPU time of the threads."};

  for (int i = 0; i < uvs__engine_high_water(&runtime->engine); i++) {
    uvs__spent_t spent = uvs__usage_read(&runtime->threads.all[i]->usage);

    busy.value += spent.busy_ns / UVS__US;
    cpu.value += spent.cpu_ns / UVS__US;
  }
  add(snapshot, UVS_METRIC_COUNTER, busy);
  add(snapshot, UVS_METRIC_COUNTER, cpu);
}

static void read_backlog(uvs__snapshot_t* snapshot, uvs__backlog_t* backlog) {
  /* In the order of UVS__BACKLOG_*. */
  static const row_t of_executor[UVS__BACKLOG_VALUES] = {
      {"scheduler.executor.queue.depth", 0, "Tasks waiting to start."},
      {"scheduler.executor.active", 0, "Callbacks that are running."},
      {"scheduler.executor.started", 0, "Tasks that left the queue to start."},
      {"scheduler.executor.rejected", 0, "Tasks refused by its own bound."},
  };
  static const row_t of_service[UVS__BACKLOG_VALUES] = {
      {"scheduler.service.queue.depth", 0, "Items waiting to be taken."},
      {"scheduler.service.active", 0, "Consumers that are in a cycle."},
      {"scheduler.service.cycles", 0, "Cycles that have ended."},
      {"scheduler.service.rejected", 0, "Items refused."},
      {"scheduler.service.errors", 0, "Cycles that failed."},
      {"scheduler.service.dropped", 0, "Items that went to on_drop."},
  };
  bool is_service = backlog->kind == UVS__OF_SERVICE;
  const row_t* rows = is_service ? of_service : of_executor;

  for (int i = 0; i < UVS__BACKLOG_VALUES && rows[i].name != NULL; i++) {
    uvs_metric_t metric = metric_of(
        i <= UVS__BACKLOG_ACTIVE ? UVS_METRIC_GAUGE : UVS_METRIC_COUNTER,
        rows[i]);

    metric.value =
        (int64_t) atomic_load_explicit(&backlog->sums[i], memory_order_relaxed);
    metric.label_name = is_service ? "service" : "executor";
    metric.label_value = backlog->name;
    uvs__snapshot_add(snapshot, metric, &backlog->refs);
  }
}

static void read_backlogs(uvs__snapshot_t* snapshot, uvs__engine_t* engine) {
  uvs__registry_lock();
  UVS__LIST_FOREACH (link, &engine->backlogs)
    read_backlog(snapshot, UVS__CONTAINER_OF(link, uvs__backlog_t, link));
  uvs__registry_unlock();
}

typedef struct {
  uvs__refs_t refs;
  uvs_histogram_t wait;
  uvs_histogram_t run;
} totals_t;

static void free_totals(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, totals_t, refs));
}

static void read_timings(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime) {
  totals_t* totals = uvs__calloc(1, sizeof(*totals));

  if (totals == NULL) {
    uvs__snapshot_fail(snapshot);
    return;
  }

  uvs__refs_init(&totals->refs, free_totals);
  for (int i = 0; i < uvs__engine_high_water(&runtime->engine); i++) {
    uvs__timings_t* timings = runtime->threads.all[i]->runner.timings;

    uvs__histogram_add(&totals->wait, &timings->wait);
    uvs__histogram_add(&totals->run, &timings->run);
  }

  uvs__snapshot_add(snapshot,
                    (uvs_metric_t){.name = "scheduler.task.wait_us",
                                   .help = "Time that tasks waited to start.",
                                   .type = UVS_METRIC_HISTOGRAM,
                                   .histogram = &totals->wait},
                    &totals->refs);
  uvs__snapshot_add(snapshot,
                    (uvs_metric_t){.name = "scheduler.task.exec_us",
                                   .help = "Time that each run of a task took.",
                                   .type = UVS_METRIC_HISTOGRAM,
                                   .histogram = &totals->run},
                    &totals->refs);
  uvs__release(&totals->refs);
}

void uvs__catalog_read(uvs__snapshot_t* snapshot, uvs__runtime_t* runtime) {
  int32_t capacity = runtime->engine.config.options.queue_capacity;
  uint64_t lag = uvs__host_check_lag(&runtime->host_check);
  uvs_stats_t stats = uvs__stats_read(runtime);

  read_counters(snapshot, &stats);
  read_overdue(snapshot, runtime);
  read_usage(snapshot, runtime);
  read_gauges(snapshot, &stats);
  if (capacity != UVS_OFF)
    add(snapshot,
        UVS_METRIC_GAUGE,
        (row_t){"scheduler.queue.capacity",
                (uint64_t) capacity,
                "The bound on tasks waiting to start."});
  if (lag != UVS__NEVER)
    add(snapshot,
        UVS_METRIC_GAUGE,
        (row_t){"scheduler.host.lag_us",
                lag / UVS__US,
                "How late the host loop ran the watchdog's timer."});
  uvs__loop_metrics_read(snapshot, runtime);
  if (runtime->engine.config.options.flags & UVS_TIMINGS)
    read_timings(snapshot, runtime);
  read_backlogs(snapshot, &runtime->engine);
}
