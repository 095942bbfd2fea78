#include "adapt/request.h"

#include "executors/current.h"
#include "os/uv_private.h"
#include "submit/submit.h"
#include "threads/threads.h"
#include "uvsched/work.h"

/* The user's request points to ours for as long as it can be cancelled. A
 * cancel may come from any thread, and puts this in the pointer's place to keep
 * our request from being freed meanwhile. */
static uvs__request_t being_cancelled;

typedef _Atomic(uvs__request_t*) request_pointer_t;

/* Replaces the pointer, unless it is NULL, and returns what it was. */
static uvs__request_t* take_pointer(void** room, uvs__request_t* replacement) {
  request_pointer_t* pointer = (request_pointer_t*) room;
  unsigned steps = 0;

  for (;;) {
    /* Acquire pairs with the release in put_pointer(), here and below. */
    uvs__request_t* request =
        atomic_load_explicit(pointer, memory_order_acquire);

    if (request == NULL ||
        (request != &being_cancelled &&
         atomic_compare_exchange_strong_explicit(pointer,
                                                 &request,
                                                 replacement,
                                                 memory_order_acquire,
                                                 memory_order_relaxed)))
      return request;
    uvs__back_off(&steps);
  }
}

static void put_pointer(void** room, uvs__request_t* request) {
  atomic_store_explicit(
      (request_pointer_t*) room, request, memory_order_release);
}

static int run_request(uvs_task_t* task) {
  uvs__request_t* request = UVS__CONTAINER_OF(task, uvs__request_t, task);
  uvs__thread_t* thread = request->subject != NULL ? uvs__thread_self() : NULL;
  uintptr_t outer;

  if (thread != NULL)
    uvs__subject_set(&thread->subject, request->subject);
  outer = uvs__function_swap(request->callback);
  request->work(request);
  uvs__function_swap(outer);
  if (thread != NULL)
    uvs__subject_set(&thread->subject, NULL);
  return 0;
}

static void finish_request(uvs_task_t* task, int status) {
  uvs__request_t* request = UVS__CONTAINER_OF(task, uvs__request_t, task);

  take_pointer(request->pointer, NULL);
  uvs__function_swap(request->callback);
  request->done(request, status);
}

/* Outside its poll phase, a host's references are shared ones. Dropping one
 * wakes the loop, which a request that is refused must not do. */
static int submit_with_reply(uvs_executor_t* executor,
                             uvs_task_t* task,
                             uvs_work_cb work) {
  uvs__binding_t* binding =
      executor->engine != NULL && task->reply_to == executor->engine->host
          ? uvs__loop_binding(uvs__loop_of(task->reply_to))
          : NULL;
  bool assumed = binding != NULL && uvs__binding_assume_polling(binding);
  int err = uvs__submit_request(executor, task, work, finish_request);

  if (assumed)
    uvs__binding_end_polling(binding);
  return err;
}

int uvs__request_submit(uvs__request_t* request,
                        uvs_executor_t* executor,
                        uv_loop_t* loop) {
  return uvs__request_submit_task(request, executor, loop, run_request);
}

int uvs__request_submit_task(uvs__request_t* request,
                             uvs_executor_t* executor,
                             uv_loop_t* loop,
                             uvs_work_cb work) {
  uvs_task_t* task = &request->task;
  uvs_executor_t* reply;
  int err = uvs__reply_executor_for_request(&reply, loop, executor->engine);

  if (err != 0)
    return err;

  assert(task->expire_ms == 0); /* for `request_work` in queue/job.h */
  task->reply_to = reply;
  request->pointer = uvs__uv_request_adopt(request->req, loop);
  put_pointer(request->pointer, request);
  err = submit_with_reply(executor, task, work);
  if (err != 0)
    take_pointer(request->pointer, NULL);
  uvs__reply_executor_release(reply);
  return err;
}

int uvs_cancel_req(uv_req_t* req) {
  uvs__request_t* request;
  void** room;
  int err;

  if (req == NULL)
    return UV_EINVAL;

  room = uvs__uv_request_adopted(req);
  if (room == NULL)
    return uv_cancel(req);

  request = take_pointer(room, &being_cancelled);
  if (request == NULL)
    return UV_EBUSY;

  /* As in libuv, a second cancel succeeds too, until the callback. */
  request->cancelled = request->cancelled || uvs_cancel(&request->task) == 0;
  err = request->cancelled ? 0 : UV_EBUSY;
  put_pointer(room, request);
  return err;
}
