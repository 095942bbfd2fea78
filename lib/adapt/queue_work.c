/* uv_queue_work() on an executor. */

#include "adapt/request.h"
#include "base/alloc.h"
#include "job/runner.h"
#include "os/uv_private.h"
#include "uvsched/work.h"

static void call_work_cb(uvs__request_t* request) {
  uv_work_t* req = (uv_work_t*) request->req;

  uvs__function_swap((uintptr_t) req->work_cb);
  req->work_cb(req);
}

static void call_after_work_cb(uvs__request_t* request, int status) {
  uv_work_t* req = (uv_work_t*) request->req;

  uvs__free(request);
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

  request = uvs__malloc(sizeof(*request));
  if (request == NULL)
    return UV_ENOMEM;

  req->type = UV_WORK;
  req->loop = loop;
  req->work_cb = work;
  req->after_work_cb = after_work;
  *request = (uvs__request_t){.task.label = "uv_queue_work",
                              .req = (uv_req_t*) req,
                              .callback = (uintptr_t) after_work,
                              .work = call_work_cb,
                              .done = call_after_work_cb};

  err = uvs__request_submit(request, executor, loop);
  if (err != 0)
    uvs__free(request);
  return err;
}

int uvs_cancel_work(uvs_executor_t* executor, uv_work_t* req) {
  /* A request that never came to an executor may not be libuv's either. */
  if (executor != NULL && req != NULL &&
      uvs__uv_request_adopted((uv_req_t*) req) == NULL)
    return UV_EBUSY;
  return uvs_cancel_req((uv_req_t*) req);
}
