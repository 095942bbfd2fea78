/* uv_queue_work() on an executor. A uv_work_t has no room of ours, so each gets
 * a task allocated for it, and a table leads back there for a cancel. */

#include "base/alloc.h"
#include "base/list.h"
#include "base/lock.h"
#include "exec/home.h"
#include "uvsched/task.h"
#include "uvsched/work.h"

enum { BUCKETS = 1021 }; /* a prime, as requests lie at regular strides */

typedef struct {
  uvs_task_t task; /* its `data` is the request */
  uvs__link_t link;
} request_t;

typedef struct {
  uvs__lock_t lock;
  uvs__list_t requests;
} bucket_t;

static bucket_t* bucket_of(const uv_work_t* req) {
  static bucket_t buckets[BUCKETS];

  return &buckets[(uintptr_t) req % BUCKETS];
}

static void enlist(request_t* request) {
  bucket_t* bucket = bucket_of(request->task.data);

  uvs__lock(&bucket->lock);
  uvs__list_append(&bucket->requests, &request->link);
  uvs__unlock(&bucket->lock);
}

static void dismiss(request_t* request) {
  bucket_t* bucket = bucket_of(request->task.data);

  uvs__lock(&bucket->lock);
  uvs__list_remove(&bucket->requests, &request->link);
  uvs__unlock(&bucket->lock);
  uvs__free(request);
}

static int run_request(uvs_task_t* task) {
  uv_work_t* req = task->data;

  req->work_cb(req);
  return 0;
}

static void run_after_work(uvs_task_t* task, int status) {
  uv_work_t* req = task->data;

  dismiss(UVS__CONTAINER_OF(task, request_t, task));
  if (req->after_work_cb != NULL)
    req->after_work_cb(req, status);
}

int uvs_queue_work(uvs_executor_t* executor,
                   uv_loop_t* loop,
                   uv_work_t* req,
                   uv_work_cb work,
                   uv_after_work_cb after_work) {
  uvs_executor_t* home;
  request_t* request;
  int err;

  if (loop == NULL || req == NULL || work == NULL)
    return UV_EINVAL;
  if (executor == NULL)
    return uv_queue_work(loop, req, work, after_work);

  request = uvs__malloc(sizeof(*request));
  if (request == NULL)
    return UV_ENOMEM;

  err = uvs__home_acquire(loop, &home);
  if (err != 0) {
    uvs__free(request);
    return err;
  }

  req->type = UV_WORK;
  req->loop = loop;
  req->work_cb = work;
  req->after_work_cb = after_work;
  request->task =
      (uvs_task_t){.data = req, .label = "uvs_queue_work", .reply_to = home};
  enlist(request);

  err = uvs_submit(executor, &request->task, run_request, run_after_work);
  if (err != 0)
    dismiss(request);
  uvs__home_release(home);
  return err;
}

int uvs_cancel_work(uvs_executor_t* executor, uv_work_t* req) {
  bucket_t* bucket;
  int err = UV_EBUSY;

  if (req == NULL)
    return UV_EINVAL;
  if (executor == NULL)
    return uv_cancel((uv_req_t*) req);

  /* The lock keeps the task's memory valid while it is cancelled. */
  bucket = bucket_of(req);
  uvs__lock(&bucket->lock);
  for (uvs__link_t* link = bucket->requests.head; link != NULL;
       link = uvs__list_next(&bucket->requests, link)) {
    uvs_task_t* task = &UVS__CONTAINER_OF(link, request_t, link)->task;

    if (task->data == req) {
      err = uvs_cancel(task) == 0 ? 0 : UV_EBUSY;
      break;
    }
  }
  uvs__unlock(&bucket->lock);
  return err;
}
