#include "job/runner.h"

#include "job/post.h"
#include "job/timer.h"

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

static inline void enter_callback(uvs__runner_t* runner,
                                  uvs_executor_t* executor,
                                  const char* label,
                                  uintptr_t function,
                                  uint64_t context) {
  assert(!runner->private_thread || runner == uvs__self.runner);
  runner->call.own_context = uvs__self_set_context(context);
  uvs__runner_set_context(runner, context);
  if (runner->private_thread)
    uvs__self_set_running(executor);
  uvs__runner_enter(runner, label, function);
}

static inline void leave_callback(uvs__runner_t* runner) {
  uvs__runner_leave(runner);
  uvs__self_set_context(runner->call.own_context);
  uvs__runner_set_context(runner, runner->call.own_context);
  if (runner->private_thread)
    uvs__self_set_running(NULL);
}

/* The posts and `done`s that a scheduler gave up on are only accounted for. */
static inline bool given_up(const uvs_executor_t* executor) {
  return uvs__executor_private(executor) &&
         uvs__engine_given_up(executor->engine);
}

static inline void finish_post(uvs__call_t* call) {
  call->kind = UVS__CALL_NONE;
  uvs__job_account(call->executor, call->flags, UVS__EXECUTED);
}

static inline void finish_done(uvs__call_t* call) {
  call->kind = UVS__CALL_NONE;
  uvs__unref_reply(call->executor, call->flags, call->origin);
}

static inline void call_post(uvs__runner_t* runner, uvs__job_t* job) {
  const char* label = uvs__task_of(job)->label;
  uintptr_t function = (uintptr_t) job->post; /* or `call`, in the same union */
  uint64_t context = job->context;
  uvs__post_t post;

  uvs__trace_run(UVS__TRACE_POST, job, runner->now);
  runner->call.kind = UVS__CALL_POST;
  runner->call.executor = job->executor;
  runner->call.flags = job->flags;
  post = uvs__post_begin(job);

  if (!given_up(runner->call.executor)) {
    enter_callback(runner, runner->call.executor, label, function, context);
    uvs__post_call(post);
    leave_callback(runner);
  }
  uvs__trace_end();
}

static uint64_t begin_timing(uvs__runner_t* runner, const uvs__job_t* job) {
  uint64_t start = uvs__timings_begin(runner->timings, job);

  if (!uvs__clock_is_manual(&job->executor->engine->clock))
    uvs__runner_set_since(runner, start);
  return start;
}

static void run_post(uvs__runner_t* runner, uvs__job_t* job) {
  if (runner->timings == NULL) {
    call_post(runner, job);
  } else {
    uint64_t start = begin_timing(runner, job);

    call_post(runner, job);
    uvs__timings_end_post(runner->timings, start);
  }
  finish_post(&runner->call);
}

static void run_done(uvs__runner_t* runner, uvs__job_t* job) {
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

  if (done != NULL && !given_up(executor)) {
    enter_callback(runner, executor, label, (uintptr_t) done, context);
    if (runner->call.flags & UVS__JOB_FLOW_REPLY)
      uvs__flow_call_done(runner->call.origin, done, task, status);
    else
      done(task, status);
    leave_callback(runner);
  }
  uvs__trace_end();
  uvs__timings_pause(runner->timings);
  finish_done(&runner->call);
}

void uvs__runner_call_close_cb(uvs__runner_t* runner,
                               uvs_executor_t* executor) {
  if (executor->close_cb == NULL)
    return;

  enter_callback(runner,
                 executor,
                 "(close callback)",
                 (uintptr_t) executor->close_cb,
                 uvs__self.context);
  executor->close_cb(executor->close_arg, 0);
  leave_callback(runner);
  uvs__timings_pause(runner->timings);
}

/* Whether `done` can follow the work at once, on this thread, without passing
 * an earlier `done` that it must stay behind. */
static bool reply_is_here(const uvs__runner_t* runner, const uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;
  const uvs_executor_t* reply = job->reply;

  if (reply == executor)
    return true;
  if (!runner->private_thread)
    return false;
  return reply == executor->engine->pool ||
         (executor == executor->engine->pool && reply == uvs__self.worker);
}

/* Why a job that has reached the front must not start, or 0. */
static int start_error(const uvs__runner_t* runner, uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;
  bool expired = uvs__job_untrack(job);

  if (uvs__engine_aborted(executor->engine))
    return UV_ECANCELED;
  /* The host has taken over from a pool that has no thread left. */
  if (uvs__executor_private(executor) && !runner->private_thread)
    return UV_ESRCH;
  return expired ? UV_ETIMEDOUT : 0;
}

static bool nothing_to_yield_to(uvs__runner_t* runner, const uvs__job_t* job) {
  return uvs__job_state(job) == UVS__RUNNING &&
         !uvs__engine_aborted(job->executor->engine) &&
         !uvs__runner_slice_over(runner) && !runner->has_work(runner->arg);
}

static inline int call_work(uvs__runner_t* runner, uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  int status;

  uvs__trace_run(UVS__TRACE_WORK, job, runner->now);
  runner->call.kind = UVS__CALL_WORK;
  runner->call.job = job;
  enter_callback(
      runner, job->executor, task->label, (uintptr_t) job->work, job->context);
  status = uvs__job_call_work(job);
  leave_callback(runner);
  runner->call.kind = UVS__CALL_NONE;
  uvs__trace_work_end(job, status);
  return status;
}

static int time_work(uvs__runner_t* runner, uvs__job_t* job) {
  uint64_t start = begin_timing(runner, job);
  int status = call_work(runner, job);

  uvs__timings_end_work(runner->timings, job, start, status);
  return status;
}

static void run_work(uvs__runner_t* runner, uvs__job_t* job) {
  int status = start_error(runner, job);
  bool here;

  if (status != 0) {
    uvs__job_fail(job, status);
    return;
  }

  if (job->work != NULL) {
    do
      status = runner->timings == NULL ? call_work(runner, job)
                                       : time_work(runner, job);
    while (status == UVS_YIELD && nothing_to_yield_to(runner, job));
  }

  if (status == UVS_YIELD)
    job->flags |= UVS__JOB_YIELDED;
  if (uvs__job_run_again(job, status))
    return;

  here = reply_is_here(runner, job);
  uvs__job_mark_ended(job, status, UVS__EXECUTED);
  if (here)
    run_done(runner, job);
  else
    uvs__job_reply(job);
}

void uvs__runner_run(uvs__runner_t* runner, uvs__job_t* job) {
  switch (uvs__job_state(job)) {
    case UVS__POSTED:
      run_post(runner, job);
      break;
    case UVS__ENDED:
      run_done(runner, job);
      break;
    case UVS__INTERNAL:
      runner->internal = job;
      job->internal(job, runner);
      runner->internal = NULL;
      break;
    default:
      run_work(runner, job);
  }
}

uvs__job_t* uvs__runner_unwind(uvs__runner_t* runner) {
  uvs__job_t* internal = runner->internal;
  uvs__call_t* call = &runner->call;

  if (call->kind == UVS__CALL_POST) {
    finish_post(call);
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
  return internal;
}
