/* Executors: the places where tasks run. */
#ifndef UVSCHED_EXECUTOR_H
#define UVSCHED_EXECUTOR_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Any thread. These three last as long as the scheduler's memory. */

/* Whichever thread is free. */
UVS_EXTERN uvs_executor_t* uvs_pool(uvs_sched_t* sched);
/* Thread `key` % M, in order. */
UVS_EXTERN uvs_executor_t* uvs_worker(uvs_sched_t* sched, uint64_t key);
/* The host loop. */
UVS_EXTERN uvs_executor_t* uvs_host(uvs_sched_t* sched);

/* In a callback that a pool, worker, serial or limited executor runs: that
 * executor. In a libuv callback on a private or attached loop: that loop's
 * executor. Else NULL. */
UVS_EXTERN uvs_executor_t* uvs_current(void);
/* This thread's private or attached loop, or NULL. A thread beyond the first M
 * may open its loop only now, and gets NULL if that fails. */
UVS_EXTERN uv_loop_t* uvs_current_loop(void);
/* This private thread's index, or -1. It is below `max_threads`, except on a
 * spare thread of uvs_future_join(). */
UVS_EXTERN int uvs_current_thread(void);

/* One task at a time, in order, on any of the scheduler's threads. Any thread.
 * It keeps the scheduler's memory valid until uvs_executor_close(). */
UVS_EXTERN int uvs_serial_create(uvs_executor_t** executor, uvs_sched_t* sched);

/* 0 is no limit. */
typedef struct {
  /* Copied. With a name it has metrics of its own, which are summed with those
   * of the scheduler's other limited executors of that name. */
  const char* name;
  int32_t concurrency; /* callbacks that run at one time */
  /* Starts of tasks and continuations. A `done`, or a task that goes on after
   * UVS_YIELD, is no start. */
  int32_t per_second;
  int32_t burst; /* starts that may be saved up, and are at first; 1 */
  /* Tasks that wait to start. Then a post, a submission or a request gets
   * UV_EAGAIN, whoever makes it and whatever the `full_policy`. Timers and
   * continuations are never refused. */
  int32_t queue_capacity;
  void* reserved[8]; /* must be zero */
} uvs_limit_options_t;

/* An executor on the scheduler's threads that starts its tasks in order, within
 * these limits: one for each tenant, disk or downstream service. Its waiting
 * tasks hold no thread, and count in the scheduler's `queue_capacity` too. The
 * limits still hold while it closes, but no rate does after an abort.
 *
 * Any thread. It lives and closes as a serial executor does. `options` may be
 * NULL. For one that is refused, `on_event` gets UVS_EVENT_BAD_OPTION. */
UVS_EXTERN int uvs_limited_create(uvs_executor_t** executor,
                                  uvs_sched_t* sched,
                                  const uvs_limit_options_t* options);

/* Make a loop that the calling thread runs an executor. A full queue then never
 * blocks that thread. If another thread comes to run the loop, the executor
 * goes with it. UV_EBUSY: the thread has an attached or private loop already.
 */
UVS_EXTERN int uvs_loop_attach(uvs_executor_t** executor, uv_loop_t* loop);

/* For these three kinds, from any thread: refuse new work, cancel the timers,
 * finish what was accepted, run `cb` (may be NULL) there last, and free it. If
 * the scheduler's threads have ended, `cb` runs inside this call.
 * UV_EALREADY: it is closing. */
UVS_EXTERN int uvs_executor_close(uvs_executor_t* executor,
                                  uvs_close_cb cb,
                                  void* arg);

/* Always 0: uv_walk() shows none of the library's handles. */
UVS_EXTERN int uvs_owns_handle(const uv_handle_t* handle);

#ifdef __cplusplus
}
#endif

#endif
