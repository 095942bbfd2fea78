/* Schedulers on a loop that holds no handle of the fixture's, for tests of what
 * keeps a loop alive or open. */
#ifndef TEST_SUPPORT_BARE_LOOP_H
#define TEST_SUPPORT_BARE_LOOP_H

#include "support/fixture.h"

/* An initialised loop, in pages of its own. */
uv_loop_t* loop_create(void);
/* uv_loop_close() must succeed. Any later access to the loop is a fault. */
void loop_destroy(uv_loop_t* loop);
/* uv_run() must return for want of work. Suits thread_start(). */
void run_to_end(void* loop);

/* Adds UVS_BLOCKING, record_event(), one thread unless `options` say how many,
 * and UVS_OWN_HOST if `host` is NULL. */
uvs_sched_t* sched_create_on(uv_loop_t* host, uvs_options_t options);
/* Closes it, runs the loop to its end, and destroys the loop. */
void sched_finish_on(uv_loop_t* host, uvs_sched_t* sched);

/* A uvs_close_cb that requires success, and raises the atomic_int `count`. */
void count_close(void* count, int status);

/* A request that acts as its probe says. `after_work` is the probe's `done`. */
typedef struct {
  uv_work_t req;
  probe_t probe;
} request_t;

int request_queue(uvs_executor_t* executor,
                  uv_loop_t* loop,
                  request_t* request);

#endif
