/* The future of a timer. */
#include "future/future.h"

typedef struct {
  uvs_future_t future; /* the timer has a reference */
  uvs_task_t timer;
} delay_t;

static void on_delay_over(uvs_task_t* timer, int status) {
  delay_t* delay = UVS__CONTAINER_OF(timer, delay_t, timer);
  uvs__worklist_t worklist = {.here = timer->reply_to};

  uvs__future_settle(&delay->future, status, &worklist);
  uvs_future_release(&delay->future);
  uvs__worklist_finish(&worklist);
}

static void cancel_delay(uvs_future_t* future, uvs__worklist_t* worklist) {
  uvs__future_settle(future, UV_ECANCELED, worklist);
  uvs_cancel(&((delay_t*) future)->timer);
}

static uvs_task_t* task_of_delay(uvs_future_t* future) {
  return &((delay_t*) future)->timer;
}

static const uvs__future_kind_t delay_kind = {.cancel = cancel_delay,
                                              .task = task_of_delay};

int uvs_future_delay(uvs_future_t** future,
                     uvs_executor_t* executor,
                     uint64_t delay_ms) {
  delay_t* delay;
  int err;

  if (executor == NULL)
    executor = uvs_current();
  if (future == NULL || executor == NULL)
    return UV_EINVAL;

  delay = uvs__future_new(sizeof(*delay), &delay_kind, 2);
  if (delay == NULL)
    return UV_ENOMEM;

  uvs__future_add_to_flow(&delay->future, executor->engine);
  delay->future.runs_on = executor->id;
  delay->timer.label = "delay";
  delay->timer.reply_to = executor;
  err = uvs_schedule(executor, &delay->timer, NULL, on_delay_over, delay_ms);
  if (err != 0) {
    uvs__future_discard(&delay->future);
    return err;
  }

  *future = &delay->future;
  return 0;
}
