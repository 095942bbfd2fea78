/* Standing in for libuv's thread pool: uv_queue_work() on an executor, and the
 * pools that need no set-up. fs.h and dns.h have libuv's other requests. */
#ifndef UVSCHED_WORK_H
#define UVSCHED_WORK_H

#include "uvsched/base.h"
#include "uvsched/sched.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { UVS_POOL_WORK, UVS_POOL_FS, UVS_POOL_DNS } uvs_pool_kind_t;

/* The process's own pool for one kind of request. Any thread, with no set-up or
 * teardown: it is made on first use, and again in a forked child. It puts no
 * handle on a loop of yours, has no bound, and its threads have 8 MiB of stack
 * and the signal mask of the first user. Exiting never waits for it. NULL if it
 * cannot be made, which a request takes to mean libuv's pool.
 *
 * The pool for work has up to UV_THREADPOOL_SIZE threads, or else one for each
 * CPU and at least 4. Those for files and DNS add threads while the others are
 * blocked, up to 64 and 32, and end those that have been idle for 10 s. */
UVS_EXTERN uvs_executor_t* uvs_default_pool(uvs_pool_kind_t kind);

/* Replaces those defaults with the fields of `options` that are not 0. Any
 * thread. `host` must be NULL, and `threads` alone also sets `max_threads`.
 * UV_EBUSY: the pool has been used. */
UVS_EXTERN int uvs_default_pool_configure(uvs_pool_kind_t kind,
                                          const uvs_options_t* options);

/* As uv_library_shutdown(): blocks until the default pools have run what they
 * accepted, and ends their threads. No other thread may use them meanwhile. A
 * later use makes them anew. */
UVS_EXTERN void uvs_library_shutdown(void);

/* uv_queue_work() with one more argument. Any loop, called on its thread, with
 * nothing to attach or close. It allocates, and never blocks. A NULL executor
 * means libuv's global pool. Errors as uvs_submit(), and UV_ENOMEM; but the
 * queue is never full unless you have set `queue_capacity`. `after_work` (may
 * be NULL) gets 0, or a status of uvs_done_cb. With an executor, UV_EINVAL for
 * a loop that another thread is known to be running. */
UVS_EXTERN int uvs_queue_work(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_work_t* req,
                              uv_work_cb work,
                              uv_after_work_cb after_work);

/* uv_cancel() for any request, whether it went to an executor or to libuv. Any
 * thread. UV_EBUSY: it has started or finished, which is also all that
 * uv_cancel() itself says of a request on an executor. */
UVS_EXTERN int uvs_cancel_req(uv_req_t* req);
/* The same, for work that was queued on `executor`. */
UVS_EXTERN int uvs_cancel_work(uvs_executor_t* executor, uv_work_t* req);

/* In a task, a future's function or a request's work: nonzero once a cancel, a
 * timeout or an abort has asked it to end. Elsewhere 0. */
UVS_EXTERN int uvs_current_cancelled(void);

#ifdef __cplusplus
}
#endif

#endif
