/* The twin of uv_random(). */

#include "adapt/request.h"
#include "base/alloc.h"
#include "uvsched/fs.h"

typedef struct {
  uvs__request_t base;
  uv_random_cb cb;
  void* buf;
  size_t buflen;
  int result;
} random_request_t;

static void random_work(uvs__request_t* base) {
  random_request_t* request = (random_request_t*) base;

  request->result =
      uv_random(NULL, NULL, request->buf, request->buflen, 0, NULL);
}

static void random_done(uvs__request_t* base, int status) {
  random_request_t request = *(random_request_t*) base;

  uvs__free(base);
  request.cb((uv_random_t*) request.base.req,
             status != 0 ? status : request.result,
             request.buf,
             request.buflen);
}

int uvs_random(uvs_executor_t* executor,
               uv_loop_t* loop,
               uv_random_t* req,
               void* buf,
               size_t buflen,
               unsigned flags,
               uv_random_cb cb) {
  random_request_t* request;
  int err;

  if (executor == NULL || cb == NULL)
    return uv_random(loop, req, buf, buflen, flags, cb);
  if (buflen > INT32_MAX)
    return UV_E2BIG;
  if (loop == NULL || req == NULL || flags != 0)
    return UV_EINVAL;

  request = uvs__malloc(sizeof(*request));
  if (request == NULL)
    return UV_ENOMEM;

  *request = (random_request_t){.base = {.task.label = "uv_random",
                                         .req = (uv_req_t*) req,
                                         .callback = (uintptr_t) cb,
                                         .work = random_work,
                                         .done = random_done},
                                .cb = cb,
                                .buf = buf,
                                .buflen = buflen};
  req->type = UV_RANDOM;
  req->loop = loop;

  err = uvs__request_submit(&request->base, executor, loop);
  if (err != 0)
    uvs__free(request);
  return err;
}
