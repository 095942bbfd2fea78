#include "submit/overflow.h"

#include <inttypes.h>

#include "executors/current.h"
#include "executors/pool.h"
#include "job/cancel.h"
#include "job/post.h"
#include "job/timer.h"
#include "submit/admit.h"

UVS__THREAD_LOCAL const uvs__engine_t* uvs__overflowing;

static void report_full(uvs__engine_t* engine,
                        const char* label,
                        uint64_t blocked_ns) {
  uvs_event_t event = {.kind = UVS_EVENT_QUEUE_FULL,
                       .level = UVS_LEVEL_WARN,
                       .thread = -1,
                       .label = label,
                       .elapsed_us = blocked_ns / UVS__US};

  if (engine->config.reporter.on_event == NULL ||
      !uvs__throttle_allows(&engine->full_reports, uvs__engine_now(engine)))
    return;

  uvs__report(&engine->config.reporter,
              event,
              "the queue is full at %" PRId32
              " tasks (the submitter was blocked for %" PRIu64
              " us); slow down with uvs_when_room(), or raise queue_capacity "
              "or threads",
              engine->config.options.queue_capacity,
              event.elapsed_us);
}

static int wait_for_permit(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  uint64_t start = uvs__engine_now(engine);
  int err = uvs__capacity_wait(&engine->capacity);

  report_full(
      engine, uvs__task_of(job)->label, uvs__engine_now(engine) - start);
  return uvs__admit_with_permit(job, err);
}

static int discard(uvs__job_t* job) {
  if (job->reply == NULL)
    return UV_EAGAIN;

  uvs__engine_count(job->executor->engine, UVS__ENQUEUED, 1);
  uvs__job_fail(job, UV_ENOBUFS);
  return 0;
}

static int discard_oldest(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  int err = uvs__evict_job(engine, job->level);

  if (err == UV_ENOBUFS)
    return discard(job);
  /* There may be none to evict because they have all started meanwhile. */
  if (err != 0)
    return uvs__admit_with_permit(job, uvs__take_permit(engine));

  uvs__engine_count(engine, UVS__ENQUEUED, 1);
  uvs__admit(job);
  return 0;
}

/* A run inside the submitting call. */
typedef struct {
  uvs__job_t* job; /* NULL for a post, once it has begun */
  uvs_executor_t* pool;
  int status;
} caller_run_t;

static void run_in_caller(void* arg) {
  caller_run_t* run = arg;
  uvs__job_t* job = run->job;
  uint64_t context = uvs__context_swap(job->context);
  uintptr_t function = uvs__function_swap((uintptr_t) job->work); /* any kind */

  if (job->reply == NULL) {
    uvs__trace_run(UVS__TRACE_POST, job, 0);
    run->job = NULL;
    uvs__post_call(uvs__post_begin(job));
    uvs__trace_end();
  } else {
    uvs__job_set(job, UVS__RUNNING);
    uvs__trace_run(UVS__TRACE_WORK, job, 0);
    run->status = job->work != NULL ? uvs__job_call_work(job) : 0;
    uvs__trace_work_end(job, run->status);
  }
  uvs__function_swap(function);
  uvs__context_swap(context);
}

static void finish_caller_run(const caller_run_t* run) {
  if (run->job == NULL)
    uvs__job_account(run->pool, 0, UVS__EXECUTED);
  else if (!uvs__job_run_again(run->job, run->status))
    uvs__job_complete(run->job, run->status);
}

/* The submitting call will not return to drop its pin either. */
static void on_caller_exit(void* arg) {
  caller_run_t* run = arg;
  uvs__engine_t* engine = run->pool->engine;

  finish_caller_run(run);
  if (uvs__self.engine != engine)
    uvs__unpin(&engine->refs);
}

static void run_on_caller(uvs__job_t* job) {
  caller_run_t run = {.job = job, .pool = job->executor, .status = UV_ESRCH};

  uvs__thread_guard(run_in_caller, on_caller_exit, &run);
  finish_caller_run(&run);
}

enum { RUN_ON_CALLER = 1 };

/* 0, an error, or RUN_ON_CALLER. */
static int apply_policy(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  const uvs_options_t* options = &engine->config.options;
  int32_t policy = options->full_policy;

  uvs__engine_count(engine, UVS__QUEUE_FULL, 1);
  if (options->on_full != NULL)
    policy = options->on_full(uvs__task_of(job), options->data);

  if (policy == UVS_FULL_BLOCK && !uvs__on_loop_thread())
    return wait_for_permit(job);

  report_full(engine, uvs__task_of(job)->label, 0);
  if (policy == UVS_FULL_DISCARD)
    return discard(job);
  if (policy == UVS_FULL_DISCARD_OLDEST)
    return discard_oldest(job);
  if (policy != UVS_FULL_CALLER_RUNS || job->executor != engine->pool)
    return UV_EAGAIN;
  if (!uvs__engine_running(engine) && uvs__self.flow != engine)
    return UV_ESHUTDOWN;

  uvs__engine_count(engine, UVS__ENQUEUED, 1);
  return RUN_ON_CALLER;
}

/* A new thread does not help a job that must run beside one loop. */
static bool added_a_thread_for(const uvs__job_t* job) {
  const uvs__engine_t* engine = job->executor->engine;

  return (engine->config.options.flags & UVS_GROW_WHEN_FULL) &&
         !(job->executor->traits & UVS__EXECUTOR_HAS_LOOP) &&
         uvs__threads_add(uvs__pool_of(engine)->threads);
}

static int meet_full_queue(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  bool cancellable;
  /* It keeps the user's hooks from running after the close callback. */
  int result = uvs__engine_ref_work(engine);

  if (result != 0)
    return result;

  cancellable = uvs__thread_allow_cancel(false);
  if (added_a_thread_for(job) || (job->flags & UVS__JOB_UNBOUNDED))
    uvs__admit_by_force(job);
  else
    result = apply_policy(job);
  uvs__engine_unref_work(engine);
  uvs__thread_allow_cancel(cancellable);

  if (result != RUN_ON_CALLER)
    return result;
  run_on_caller(job);
  return 0;
}

int uvs__overflow(uvs__job_t* job) {
  const uvs__engine_t* outer = uvs__overflowing;
  int err;

  uvs__overflowing = job->executor->engine;
  err = meet_full_queue(job);
  uvs__overflowing = outer;
  return err;
}
