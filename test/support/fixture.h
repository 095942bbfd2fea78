/* A scheduler whose host loop the test's own thread runs:
 *
 *   TEST(work_runs) {
 *     probe_t probe = {0};
 *
 *     fixture_start((uvs_options_t){.threads = 2});
 *     REQUIRE_OK(probe_submit(fx.pool, &probe));
 *     RUN_UNTIL(probe.dones == 1);
 *     fixture_finish();
 *   }
 */
#ifndef TEST_SUPPORT_FIXTURE_H
#define TEST_SUPPORT_FIXTURE_H

#include <uvsched.h>

#include "support/events.h"
#include "support/probe.h"
#include "support/process.h"
#include "support/system.h"
#include "support/test.h"
#include "support/wait.h"

typedef struct {
  uv_loop_t* loop;
  uvs_sched_t* sched;
  uvs_executor_t* pool;
  uvs_executor_t* host;
  int closing; /* fixture_close() was called */
  int closed;  /* calls of the close callback */
  int close_status;
} fixture_t;

extern fixture_t fx;

/* Adds the host loop, UVS_BLOCKING if there may be several threads (so that any
 * number of CPUs will do), and record_event() if there is no on_event. */
void fixture_start(uvs_options_t options);
/* The loop alone, for tests that create their own schedulers. */
void fixture_start_loop(void);

/* uvs_sched_close(), counted in fx.closed. */
void fixture_close(uint64_t grace_ms);
/* Unblocks the threads, closes the scheduler unless the test has, and runs the
 * loop to its end. The close must succeed, and so must uv_loop_close(). The
 * fixture can then be started again. */
void fixture_finish(void);

uvs_stats_t fixture_stats(void);

/* uvs_sched_advance(), for a fixture with UVS_MANUAL_CLOCK. Any thread. */
void advance(uint64_t ms);

/* For TEST_EACH: the pool, worker 0 or the host. */
enum { KIND_POOL, KIND_WORKER, KIND_HOST };
uvs_executor_t* executor_of_kind(int kind);

/* Run the host loop, keeping it alive, until `condition` holds. */
#define RUN_UNTIL(condition) REPEAT_UNTIL(condition, run_host_once())
/* For showing that something does not happen. */
void run_host_for(uint64_t ms);
void run_host_once(void);

/* Occupies workers 0 to count - 1 with one post each, and returns once all have
 * started. They show in the stats as `count` tasks. */
void block_threads(int count);
void unblock_threads(void);

#endif
