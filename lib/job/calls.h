/* The runner's calls of a post and of a task's work.
 *
 * Each function is compiled twice. With `plain`, the job is the pool's, the
 * thread is one of the pool's, and nothing is timed, traced or may be given up
 * on. Most jobs are like that, and leaving out those questions saves a third of
 * the instructions. This header and runner.c together write the runner. */
#ifndef UVS_JOB_CALLS_H
#define UVS_JOB_CALLS_H

#include "job/post.h"
#include "job/runner.h"
#include "job/timer.h"

static inline bool uvs__runner_is_plain(const uvs__runner_t* runner) {
  return runner->private_thread && runner->timings == NULL &&
         !runner->may_be_abandoned && !uvs__trace_on();
}

static UVS__ALWAYS_INLINE void uvs__enter_callback(uvs__runner_t* runner,
                                                   uvs_executor_t* executor,
                                                   const char* label,
                                                   uintptr_t function,
                                                   uint64_t context,
                                                   bool plain) {
  assert(!runner->private_thread || runner == uvs__self.runner);
  runner->call.own_context = uvs__self_set_context(context);
  uvs__runner_set_context(runner, context);
  if (plain || runner->private_thread)
    uvs__self_set_running(executor);
  uvs__runner_enter(runner, label, function);
}

static UVS__ALWAYS_INLINE void uvs__leave_callback(uvs__runner_t* runner,
                                                   bool plain) {
  if (plain)
    uvs__runner_step(runner, 1);
  else
    uvs__runner_leave(runner);
  uvs__self_set_context(runner->call.own_context);
  uvs__runner_set_context(runner, runner->call.own_context);
  if (plain || runner->private_thread)
    uvs__self_set_running(NULL);
}

/* The posts and `done`s that a scheduler gave up on are only accounted for. */
static inline bool uvs__given_up(const uvs_executor_t* executor) {
  return uvs__executor_private(executor) &&
         uvs__engine_given_up(executor->engine);
}

static inline uint64_t uvs__begin_timing(uvs__runner_t* runner,
                                         const uvs__job_t* job) {
  uint64_t start = uvs__timings_begin(runner->timings, job);

  if (!uvs__clock_is_manual(&job->executor->engine->clock))
    uvs__runner_set_since(runner, start);
  return start;
}

/* ---- A post -------------------------------------------------------------- */

static UVS__ALWAYS_INLINE void uvs__call_post(uvs__runner_t* runner,
                                              uvs__job_t* job,
                                              bool plain) {
  const char* label = uvs__task_of(job)->label;
  uintptr_t function = (uintptr_t) job->post; /* or `call`, in the same union */
  uvs_executor_t* executor = job->executor;
  uint64_t context = job->context;
  uvs__post_t post;

  /* A trace tells by the start which submission of a task this run is from. */
  if (!plain)
    uvs__trace_run(
        UVS__TRACE_POST, job, runner->back_to_back ? runner->now : 0);
  runner->call.kind = UVS__CALL_POST;
  runner->call.executor = executor;
  runner->call.flags = job->flags;
  post = uvs__post_begin(job);

  if (plain || !uvs__given_up(executor)) {
    uvs__enter_callback(runner, executor, label, function, context, plain);
    uvs__post_call(post);
    uvs__leave_callback(runner, plain);
  }
  if (!plain)
    uvs__trace_end();
}

static UVS__ALWAYS_INLINE void uvs__finish_post(uvs__call_t* call, bool plain) {
  call->kind = UVS__CALL_NONE;
  if (plain)
    uvs__counter_add_own(uvs__self.counters, UVS__EXECUTED, 1);
  else
    uvs__job_account(call->executor, call->flags, UVS__EXECUTED);
}

static UVS__ALWAYS_INLINE void uvs__run_post(uvs__runner_t* runner,
                                             uvs__job_t* job,
                                             bool plain) {
  bool timed = !plain && runner->timings != NULL;
  uint64_t start = timed ? uvs__begin_timing(runner, job) : 0;

  uvs__call_post(runner, job, plain);
  if (timed)
    uvs__timings_end_post(runner->timings, start);
  uvs__finish_post(&runner->call, plain);
}

/* ---- A `done` ------------------------------------------------------------ */

/* For a loop executor's runner, while no trace is on. The caller then drops the
 * reply's reference, which is a strong one and the job's last. */
static inline void uvs__call_plain_done(uvs__runner_t* runner,
                                        uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  uvs_done_cb done = job->done;
  uint64_t own_context = uvs__self_set_context(job->context);
  int status = job->status;

  runner->call.kind = UVS__CALL_DONE;
  runner->call.executor = job->reply;
  runner->call.flags = job->flags;
  uvs__runner_set_context(runner, job->context);
  uvs__runner_enter(runner, task->label, (uintptr_t) done);
  uvs__job_set(job, UVS__IDLE);
  done(task, status);
  uvs__runner_step(runner, 1);
  uvs__self_set_context(own_context);
  uvs__runner_set_context(runner, own_context);
  runner->call.kind = UVS__CALL_NONE;
}

/* ---- Work ---------------------------------------------------------------- */

/* Whether `done` can follow the work at once, on this thread, without passing
 * an earlier `done` that it must stay behind. */
static inline bool uvs__reply_is_here(const uvs__runner_t* runner,
                                      const uvs__job_t* job) {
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
static UVS__ALWAYS_INLINE int uvs__start_error(const uvs__runner_t* runner,
                                               uvs__job_t* job,
                                               bool plain) {
  const uvs_executor_t* executor = job->executor;
  bool expired = uvs__job_untrack(job);

  if (uvs__engine_aborted(executor->engine))
    return UV_ECANCELED;
  /* The host has taken over from a pool that has no thread left. */
  if (!plain && uvs__executor_private(executor) && !runner->private_thread)
    return UV_ESRCH;
  return expired ? UV_ETIMEDOUT : 0;
}

static inline bool uvs__nothing_to_yield_to(uvs__runner_t* runner,
                                            const uvs__job_t* job) {
  return uvs__job_state(job) == UVS__RUNNING &&
         !uvs__engine_aborted(job->executor->engine) &&
         !uvs__runner_slice_over(runner) && !runner->has_work(runner->arg);
}

static UVS__ALWAYS_INLINE int uvs__call_work(uvs__runner_t* runner,
                                             uvs__job_t* job,
                                             bool plain) {
  bool timed = !plain && runner->timings != NULL;
  uint64_t start = timed ? uvs__begin_timing(runner, job) : 0;
  int status;

  if (!plain)
    uvs__trace_run(UVS__TRACE_WORK, job, runner->now);
  runner->call.kind = UVS__CALL_WORK;
  runner->call.job = job;
  uvs__enter_callback(runner,
                      job->executor,
                      uvs__task_of(job)->label,
                      (uintptr_t) job->work,
                      job->context,
                      plain);
  status = uvs__job_call_work(job);
  uvs__leave_callback(runner, plain);
  runner->call.kind = UVS__CALL_NONE;
  if (!plain)
    uvs__trace_work_end(job, status);
  if (timed)
    uvs__timings_end_work(runner->timings, job, start, status);
  return status;
}

/* uvs__job_complete() for a plain job of normal priority. The host needs no pin
 * from its own threads. */
static inline void uvs__complete_to_host(uvs__job_t* job, int status) {
  uvs_executor_t* host = job->reply;

  job->status = status;
  job->origin = uvs__self.engine;
  uvs__job_set(job, UVS__ENDED);
  uvs__counter_add_own(uvs__self.counters, UVS__EXECUTED, 1);
  host->ops->push(host, job);
}

static UVS__ALWAYS_INLINE void uvs__run_work(uvs__runner_t* runner,
                                             uvs__job_t* job,
                                             bool plain) {
  int status = uvs__start_error(runner, job, plain);
  bool here;

  if (status != 0) {
    uvs__job_fail(job, status);
    return;
  }

  /* A task that only yields leaves the plain way if a trace has begun. */
  if (job->work != NULL) {
    do
      status = uvs__call_work(runner, job, plain);
    while (status == UVS_YIELD && uvs__nothing_to_yield_to(runner, job) &&
           !(plain && uvs__trace_on()));
  }

  if (status == UVS_YIELD)
    job->flags |= UVS__JOB_YIELDED;
  if (uvs__job_run_again(job, status))
    return;
  if (plain && job->reply == uvs__self.engine->host) {
    uvs__complete_to_host(job, status);
    return;
  }

  here = uvs__reply_is_here(runner, job);
  uvs__job_mark_ended(job, status, UVS__EXECUTED);
  if (here)
    uvs__runner_run_done(runner, job);
  else
    uvs__job_reply(job);
}

#endif
