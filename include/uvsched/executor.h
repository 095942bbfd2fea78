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

/* In a callback that a pool, worker or serial executor runs: that executor. In
 * a libuv callback on a private or attached loop: that loop's executor. Else
 * NULL. */
UVS_EXTERN uvs_executor_t* uvs_current(void);
/* This thread's private or attached loop, or NULL. A thread beyond the first M
 * may open its loop only now, and gets NULL if that fails. */
UVS_EXTERN uv_loop_t* uvs_current_loop(void);
/* This private thread's index, or -1. */
UVS_EXTERN int uvs_current_thread(void);

/* One task at a time, in order, on any of the scheduler's threads. Any thread.
 * It keeps the scheduler's memory valid until uvs_executor_close(). */
UVS_EXTERN int uvs_serial_create(uvs_executor_t** executor, uvs_sched_t* sched);

/* Make a loop that the calling thread runs an executor. A full queue then never
 * blocks that thread. If another thread comes to run the loop, the executor
 * goes with it. UV_EBUSY: the thread has an attached or private loop already.
 */
UVS_EXTERN int uvs_loop_attach(uvs_executor_t** executor, uv_loop_t* loop);

/* For these two kinds, from any thread: refuse new work, cancel the timers,
 * finish what was accepted, run `cb` (may be NULL) there last, and free it. If
 * a serial executor's threads have ended, `cb` runs inside this call.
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
