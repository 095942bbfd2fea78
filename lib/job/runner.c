#include "job/runner.h"

#include "job/calls.h"

enum { LONGEST_STRIDE = 16 };

void uvs__runner_init(uvs__runner_t* runner,
                      const uvs__config_t* config,
                      uvs__timings_t* timings,
                      bool (*has_work)(void* arg),
                      void* arg) {
  runner->has_work = has_work;
  runner->arg = arg;
  runner->private_thread = config != NULL;
  runner->may_be_abandoned =
      config != NULL && config->options.give_up_ms != UVS_OFF;
  runner->timings = timings;
  runner->stride = 1;
}

void uvs__runner_begin_slice(uvs__runner_t* runner) {
  uint64_t now = uvs__now();

  /* What comes after a pause need not be like what came before it. */
  if (now - runner->now > UVS__TIME_SLICE_NS)
    runner->stride = 1;
  runner->now = now;
  uvs__runner_set_since(runner, now);
  runner->slice_end = now + UVS__TIME_SLICE_NS;
  runner->until_clock_read = runner->stride;
  uvs__timings_pause(runner->timings);
}

bool uvs__runner_read_clock(uvs__runner_t* runner) {
  uint64_t now = uvs__now();

  /* A slice that is over may be asked again, with no job in between. */
  if (now - runner->now > UVS__TIME_SLICE_NS / 2)
    runner->stride = 1;
  else if (now < runner->slice_end && runner->stride < LONGEST_STRIDE)
    runner->stride *= 2;
  runner->now = now;
  uvs__runner_set_since(runner, now);
  runner->until_clock_read = now < runner->slice_end ? runner->stride : 1;
  return now >= runner->slice_end;
}

void uvs__runner_call_close_cb(uvs__runner_t* runner,
                               uvs_executor_t* executor) {
  if (executor->close_cb == NULL)
    return;

  uvs__enter_callback(runner,
                      executor,
                      "(close callback)",
                      (uintptr_t) executor->close_cb,
                      uvs__self.context,
                      false);
  executor->close_cb(executor->close_arg, 0);
  uvs__leave_callback(runner, false);
  uvs__timings_pause(runner->timings);
}

static void finish_done(uvs__call_t* call) {
  call->kind = UVS__CALL_NONE;
  uvs__unref_reply(call->executor, call->flags, call->origin);
}

void uvs__runner_run_done(uvs__runner_t* runner, uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  const char* label = task->label;
  uint64_t context = job->context;
  uvs_executor_t* executor = uvs__job_done_executor(job);
  uvs_done_cb done = job->done;
  int status = job->status;

  uvs__trace_run(UVS__TRACE_DONE, job, runner->now);
  runner->call.kind = UVS__CALL_DONE;
  runner->call.executor = job->reply;
  runner->call.flags = job->flags;
  runner->call.origin = job->origin;
  uvs__job_set(job, UVS__IDLE);

  if (done != NULL && !uvs__given_up(executor)) {
    uvs__enter_callback(
        runner, executor, label, (uintptr_t) done, context, false);
    if (runner->call.flags & UVS__JOB_FLOW_REPLY)
      uvs__flow_call_done(runner->call.origin, done, task, status);
    else
      done(task, status);
    uvs__leave_callback(runner, false);
  }
  uvs__trace_end();
  uvs__timings_pause(runner->timings);
  finish_done(&runner->call);
}

void uvs__runner_run(uvs__runner_t* runner, uvs__job_t* job) {
  switch (uvs__job_state(job)) {
    case UVS__POSTED:
      uvs__run_post(runner, job, false);
      break;
    case UVS__ENDED:
      uvs__runner_run_done(runner, job);
      break;
    case UVS__INTERNAL:
      runner->internal = job;
      job->internal(job, runner);
      runner->internal = NULL;
      break;
    default:
      uvs__run_work(runner, job, false);
  }
}

uvs__job_t* uvs__runner_unwind(uvs__runner_t* runner) {
  uvs__job_t* internal = runner->internal;
  uvs__call_t* call = &runner->call;

  if (call->kind == UVS__CALL_POST) {
    uvs__finish_post(call, false);
  } else if (call->kind == UVS__CALL_DONE) {
    finish_done(call);
  } else if (call->kind == UVS__CALL_WORK) {
    /* An abandoned thread may still be using the task. */
    if (uvs__runner_sequence(runner) == UVS__SEQUENCE_ABANDONED)
      call->job->done = NULL;
    call->kind = UVS__CALL_NONE;
    uvs__job_complete(call->job, UV_ESRCH);
  }

  runner->internal = NULL;
  runner->back_to_back = false;
  return internal;
}
