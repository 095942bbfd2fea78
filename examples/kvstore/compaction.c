/* Compaction has two steps, each a service on the same executor.
 *
 * A checkpoint copies the log into the database while the writer goes on.
 * SQLite reuses the log only if a checkpoint catches up, which under constant
 * writes it never does. So when the log is full the writer pauses for a trim,
 * which finishes the job. Clients wait for that, so it is never paced, and as a
 * service of its own it does not wait out the rest after a checkpoint either.
 */
#include "compaction.h"

#include <stdatomic.h>
#include <stdio.h>

#include "shared/program.h"
#include "store.h"
#include "writer.h"

enum {
  FULL_LOG_BYTES = 24 * 1000 * 1000,
  QUIET_MS = 1000,
  VACUUM_GAP_MS = 20,
  MAX_BACKOFF_MS = 250, /* The writer may be waiting. */
  TARGET_LAG_US = 250
};

const char* const compaction_mode_names[COMPACTION_MODES] = {"inline",
                                                             "threadpool",
                                                             "isolated",
                                                             "paced"};

static compaction_mode_t mode;
static uint64_t checkpoint_bytes;
static uvs_sched_t* sched;
static uvs_service_t *checkpointer, *trimmer;

static atomic_bool written; /* since the trimmer last looked */
static _Atomic uint64_t checkpoints, trims, errors;

/* The trimmer's own. */
static uvs_future_t* writer_paused;
static bool untidy = true; /* A crash may have left work behind. */

static bool log_is_full(void) {
  return store_log_bytes() > FULL_LOG_BYTES;
}

/* The writer pauses itself, so the limit holds however late the trim is. */
void compaction_on_commit(void) {
  static uint64_t last_stretch;
  uint64_t stretch = store_log_bytes() / checkpoint_bytes;

  written = true;
  if (log_is_full()) {
    uvs_service_pause(writer_service(), NULL);
    uvs_service_wake(trimmer);
  } else if (stretch > last_stretch) {
    uvs_service_wake(checkpointer);
  }
  last_stretch = stretch;
}

/* A failure that lasts is logged once. */
static int conclude(int result, _Atomic uint64_t* successes) {
  static atomic_int last_result;

  if (atomic_exchange(&last_result, result) != result && result != SQLITE_OK)
    fprintf(stderr, "kvstore: cannot compact: %s\n", sqlite3_errstr(result));
  ++*(result == SQLITE_OK ? successes : &errors);
  return result == SQLITE_OK ? 0 : UV_EIO;
}

static int checkpoint(uvs_cycle_t* cycle, void* data) {
  int err = 0;

  (void) data;
  if (store_log_bytes() >= checkpoint_bytes && !log_is_full())
    err = conclude(store_checkpoint(), &checkpoints);
  return err != 0 ? err : uvs_cycle_sleep(cycle, UVS_FOREVER);
}

/* A store that has gone quiet is trimmed too, until no free page is left. */
static bool trim_is_due(void) {
  bool quiet = !atomic_exchange(&written, false);

  untidy |= !quiet;
  return log_is_full() || (quiet && untidy);
}

static int trim(uvs_cycle_t* cycle, void* data) {
  int err;

  (void) data;
  if (writer_paused == NULL) {
    if (!trim_is_due())
      return uvs_cycle_sleep(cycle, QUIET_MS);
    check(uvs_service_pause(writer_service(), &writer_paused),
          "pause",
          "the writer");
  }
  if (uvs_future_status(writer_paused) == UVS_PENDING)
    return uvs_cycle_await(cycle, writer_paused);

  err = conclude(store_trim(&untidy), &trims);
  uvs_service_resume(writer_service());
  uvs_future_release(writer_paused);
  writer_paused = NULL;

  untidy |= err != 0;
  return err != 0 ? err
                  : uvs_cycle_sleep(cycle, untidy ? VACUUM_GAP_MS : QUIET_MS);
}

/* The choice of mode. */
static uvs_executor_t* choose_executor(void) {
  const uvs_options_t thread = {
      .name = "compaction",
      .threads = 1,
      .flags = UVS_BLOCKING,
      .on_event = uvs_log_stderr,
  };

  switch (mode) {
    case COMPACTION_INLINE: /* Every client waits for it. */
      return writer_host();

    case COMPACTION_THREADPOOL: /* It waits for all else in libuv's pool. */
      return NULL;

    default: /* Neither. */
      check(uvs_sched_create(&sched, &thread), "start", "compaction");
      return uvs_pool(sched);
  }
}

static void start(uvs_service_t** service,
                  const uvs_service_options_t* options) {
  check(uvs_service_create(service, options), "start", options->name);
  check(uvs_service_start(*service), "start", options->name);
}

void compaction_start(compaction_mode_t chosen, int checkpoint_kb) {
  uvs_service_options_t options = {.max_backoff_ms = MAX_BACKOFF_MS};

  mode = chosen;
  checkpoint_bytes = (uint64_t) checkpoint_kb * 1000;
  options.executor = choose_executor();
  options.name = "trim";
  options.cycle = trim;
  start(&trimmer, &options);

  options.name = "checkpoint";
  options.cycle = checkpoint;
  if (mode == COMPACTION_PACED) {
    options.pace.host = writer_host();
    options.pace.target_lag_us = TARGET_LAG_US;
  }
  start(&checkpointer, &options);
}

static uvs_future_t* stop(uvs_service_t* service) {
  uvs_future_t* stopped;

  uvs_service_stop(service, UVS_STOP_NOW);
  check(uvs_service_when_stopped(service, &stopped), "stop", "compaction");
  return stopped;
}

uvs_future_t* compaction_stop(void) {
  uvs_future_t* each[] = {stop(checkpointer), stop(trimmer)};
  uvs_future_t* both;

  check(uvs_future_all(&both, each, 2), "stop", "compaction");
  uvs_future_release(each[0]);
  uvs_future_release(each[1]);
  return both;
}

void compaction_close(void) {
  uvs_future_release(writer_paused);
  uvs_service_destroy(checkpointer);
  uvs_service_destroy(trimmer);
  if (sched != NULL)
    uvs_sched_close(sched, UVS_FOREVER, NULL, NULL);
}

compaction_stats_t compaction_stats(void) {
  uvs_service_stats_t pacing;

  uvs_service_stats(checkpointer, &pacing);
  return (compaction_stats_t){mode, checkpoints, trims, errors, pacing.share};
}
