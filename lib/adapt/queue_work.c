/* uv_queue_work() on an executor. */

#include "adapt/request.h"
#include "base/alloc.h"
#include "job/runner.h"
#include "os/uv_private.h"
#include "uvsched/work.h"

/* The request is aligned. So the worker takes only the two cache lines of its
 * task, and leaves the rest and the user's request in the loop's cache.
 */
static int call_work_cb(uvs_task_t* task) {
  uv_work_cb work = uvs__job_of(task)->request_work;
  uintptr_t outer = uvs__function_swap((uintptr_t) work);

  work(task->data);
  uvs__function_swap(outer);
  return 0;
}

static void call_after_work_cb(uvs__request_t* request, int status) {
  uv_work_t* req = (uv_work_t*) request->req;

  uvs__free_aligned(request);
  if (req->after_work_cb != NULL)
    req->after_work_cb(req, status);
}

int uvs_queue_work(uvs_executor_t* executor,
                   uv_loop_t* loop,
                   uv_work_t* req,
                   uv_work_cb work,
                   uv_after_work_cb after_work) {
  uvs__request_t* request;
  int err;

  if (loop == NULL || req == NULL || work == NULL)
    return UV_EINVAL;
  if (executor == NULL)
    return uv_queue_work(loop, req, work, after_work);

  request = uvs__malloc_aligned(sizeof(*request));
  if (request == NULL)
    return UV_ENOMEM;

  req->type = UV_WORK;
  req->loop = loop;
  req->work_cb = work;
  req->after_work_cb = after_work;

  /* Only what is read later is set, as this path is hot. */
  uvs__task_init_for_submit(&request->task, req, "uv_queue_work");
  uvs__job_of(&request->task)->request_work = work;
  request->req = (uv_req_t*) req;
  request->callback = (uintptr_t) after_work;
  request->done = call_after_work_cb;
  request->cancelled = false;

  err = uvs__request_submit_task(request, executor, loop, call_work_cb);
  if (err != 0)
    uvs__free_aligned(request);
  return err;
}

int uvs_cancel_work(uvs_executor_t* executor, uv_work_t* req) {
  /* A request that never came to an executor may not be libuv's either. */
  if (executor != NULL && req != NULL &&
      uvs__uv_request_adopted((uv_req_t*) req) == NULL)
    return UV_EBUSY;
  return uvs_cancel_req((uv_req_t*) req);
}
