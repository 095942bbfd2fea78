/* The future of a function.
 *
 * It settles as soon as the function returns, so that the outcome does not wait
 * for the submitter's loop. The task's `done` settles it if the function never
 * did, and is a safe place for the continuations whose executor has gone.
 *
 * A task of a serial or limited executor may join the future, and so hold up a
 * `done` that waits for that executor. So the `done` goes to the pool instead,
 * and on to that executor only if it has continuations to call. */
#include "engine/executor.h"
#include "future/future.h"
#include "job/complete.h"
#include "job/runner.h"
#include "submit/submit.h"

typedef struct {
  uvs_future_t future; /* the task has a reference */
  uvs_task_t task;
  uvs_run_cb cb;
  uvs_free_cb free_arg;
  uvs__list_t inline_calls;
  bool returned;
  _Atomic(bool) failing;
} run_t;

static int call_function(uvs_task_t* task) {
  run_t* run = UVS__CONTAINER_OF(task, run_t, task);
  uvs__worklist_t worklist = uvs__worklist_here();
  uintptr_t outer = uvs__function_swap((uintptr_t) run->cb);
  int status = run->cb(&run->future, task->data);

  uvs__function_swap(outer);
  if (status == UVS_YIELD)
    return UVS_YIELD;

  run->returned = true;
  uvs__future_free_arg(task->data, run->free_arg);
  uvs__future_conclude(&run->future, status, &worklist);
  uvs__worklist_spread(&worklist);
  run->inline_calls = worklist.inline_calls;
  return 0;
}

/* For a function that will never return. A cancel and `done` may both come
 * here, and neither may settle the future while the other frees the argument.
 */
static void fail_run(run_t* run, int status, uvs__worklist_t* worklist) {
  /* Relaxed: it only elects one of the two. */
  if (run->free_arg != NULL &&
      atomic_exchange_explicit(&run->failing, true, memory_order_relaxed))
    return;

  uvs__future_free_arg(run->task.data, run->free_arg);
  uvs__future_settle(&run->future, status, worklist);
}

/* True if it has passed the `done` on. */
static bool send_home(run_t* run, uvs__worklist_t* worklist) {
  uvs__job_t* job = uvs__job_of(&run->task);

  if (!(job->flags & UVS__JOB_REPLY_ON_POOL))
    return false;

  uvs__worklist_spread(worklist);
  if (uvs__list_empty(&worklist->inline_calls))
    return false;

  run->inline_calls = worklist->inline_calls;
  uvs__job_reply_again(job);
  return true;
}

static void on_function_done(uvs_task_t* task, int status) {
  run_t* run = UVS__CONTAINER_OF(task, run_t, task);
  uvs__worklist_t worklist = {.here = uvs_current(),
                              .inline_calls = run->inline_calls};

  if (!run->returned)
    fail_run(run, status, &worklist);
  if (send_home(run, &worklist))
    return;

  uvs_future_release(&run->future);
  uvs__worklist_finish(&worklist);
}

static void cancel_run(uvs_future_t* future, uvs__worklist_t* worklist) {
  /* Continuations may count on `settles_on`, and `done` does run there. */
  if (uvs_cancel(&((run_t*) future)->task) == 0 && future->settles_on == 0)
    fail_run((run_t*) future, UV_ECANCELED, worklist);
}

static bool run_aborted(const uvs_future_t* future) {
  return uvs_cancelled(&((const run_t*) future)->task) != 0;
}

static uvs_task_t* task_of_run(uvs_future_t* future) {
  return &((run_t*) future)->task;
}

static const uvs__future_kind_t run_kind = {.cancel = cancel_run,
                                            .aborted = run_aborted,
                                            .task = task_of_run,
                                            .has_function = true};

static int submit_function(run_t* run, uvs_executor_t* executor) {
  uvs_executor_t* current = uvs_current();

  if (executor == current)
    uvs__future_bind(
        &run->future, executor->id, !uvs__executor_private(executor));
  else if (current != NULL && !(current->traits & UVS__EXECUTOR_HAS_LOOP) &&
           current != current->engine->pool)
    return uvs__submit_replying_on_pool(
        executor, &run->task, call_function, on_function_done);
  return uvs_submit(executor, &run->task, call_function, on_function_done);
}

int uvs_future_run_ex(uvs_future_t** future,
                      uvs_executor_t* executor,
                      uvs_run_cb cb,
                      void* arg,
                      const uvs_future_options_t* options) {
  run_t* run;
  int err;

  options = uvs__future_options(options);
  if (future == NULL || executor == NULL || cb == NULL || options == NULL)
    return UV_EINVAL;

  run = uvs__future_new(sizeof(*run), &run_kind, 2);
  if (run == NULL)
    return UV_ENOMEM;

  run->task.data = arg;
  run->task.label = options->label != NULL ? options->label : "future";
  run->task.priority = options->priority;
  run->task.expire_ms = options->expire_ms;
  run->future.runs_on = executor->id;
  run->cb = cb;
  run->free_arg = options->free_arg;
  uvs__future_add_to_flow(&run->future, executor->engine);

  err = submit_function(run, executor);
  if (err != 0) {
    uvs__future_discard(&run->future);
    return err;
  }

  *future = &run->future;
  return 0;
}

int uvs_future_run(uvs_future_t** future,
                   uvs_executor_t* executor,
                   uvs_run_cb cb,
                   void* arg) {
  return uvs_future_run_ex(future, executor, cb, arg, NULL);
}
