/* The future of a function.
 *
 * It settles as soon as the function returns, so that the outcome does not wait
 * for the submitter's loop. The task's `done` settles it if the function never
 * did, and is a safe place for the continuations whose executor has gone. */
#include "base/alloc.h"
#include "engine/executor.h"
#include "future/future.h"

typedef struct {
  uvs_future_t future; /* the task has a reference */
  uvs_task_t task;
  uvs_run_cb cb;
  uvs__list_t inline_calls;
} run_t;

static int call_function(uvs_task_t* task) {
  run_t* run = UVS__CONTAINER_OF(task, run_t, task);
  uvs__worklist_t worklist = uvs__worklist_here();
  int status = run->cb(&run->future, task->data);

  if (status == UVS_YIELD)
    return UVS_YIELD;

  uvs__future_settle(&run->future, status, &worklist);
  uvs__worklist_spread(&worklist);
  run->inline_calls = worklist.inline_calls;
  return status;
}

static void on_function_done(uvs_task_t* task, int status) {
  run_t* run = UVS__CONTAINER_OF(task, run_t, task);
  uvs__worklist_t worklist = {.here = uvs_current(),
                              .inline_calls = run->inline_calls};

  if (uvs__future_pending(&run->future))
    uvs__future_settle(&run->future, status, &worklist);

  uvs_future_release(&run->future);
  uvs__worklist_finish(&worklist);
}

static void cancel_run(uvs_future_t* future, uvs__worklist_t* worklist) {
  /* Continuations may count on `settles_on`, and `done` does run there. */
  if (uvs_cancel(&((run_t*) future)->task) == 0 && future->settles_on == 0)
    uvs__future_settle(future, UV_ECANCELED, worklist);
}

static bool run_aborted(const uvs_future_t* future) {
  return uvs_cancelled(&((const run_t*) future)->task) != 0;
}

static const uvs__future_kind_t run_kind = {.cancel = cancel_run,
                                            .aborted = run_aborted};

int uvs_future_run(uvs_future_t** future,
                   uvs_executor_t* executor,
                   uvs_run_cb cb,
                   void* arg) {
  run_t* run;
  int err;

  if (future == NULL || executor == NULL || cb == NULL)
    return UV_EINVAL;

  run = uvs__future_new(sizeof(*run), &run_kind, 2);
  if (run == NULL)
    return UV_ENOMEM;

  run->task.data = arg;
  run->task.label = "future";
  run->cb = cb;
  if (executor == uvs_current())
    uvs__future_bind(
        &run->future, executor->id, !uvs__executor_private(executor));

  err = uvs_submit(executor, &run->task, call_function, on_function_done);
  if (err != 0) {
    uvs__free(run);
    return err;
  }

  *future = &run->future;
  return 0;
}
