/* A drop-in for uv_queue_work(). */
#ifndef UVSCHED_WORK_H
#define UVSCHED_WORK_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* uv_queue_work() with one more argument. Any loop, called on its thread, with
 * nothing to attach or close. It allocates. A NULL executor means libuv's
 * global pool. Errors as uvs_submit(), and UV_ENOMEM; `after_work` (may be
 * NULL) gets 0, or a status of uvs_done_cb. With an executor, UV_EINVAL for a
 * private, host or attached loop that another thread runs. */
UVS_EXTERN int uvs_queue_work(uvs_executor_t* executor,
                              uv_loop_t* loop,
                              uv_work_t* req,
                              uv_work_cb work,
                              uv_after_work_cb after_work);

/* uv_cancel() for a request that was queued on `executor`; never pass such a
 * request to uv_cancel() itself. UV_EBUSY: it has started or finished. */
UVS_EXTERN int uvs_cancel_work(uvs_executor_t* executor, uv_work_t* req);

/* uv_cancel() for any request, whether it went to an executor or to libuv. */
UVS_EXTERN int uvs_cancel_req(uv_req_t* req);

#ifdef __cplusplus
}
#endif

#endif
