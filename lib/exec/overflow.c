/* What happens to a job that meets a full queue. */

#include <inttypes.h>

#include "exec/admit.h"
#include "exec/drop.h"
#include "exec/finish.h"
#include "exec/slot.h"

#define REPORT_INTERVAL_NS (1000 * UVS__MS)

static bool report_is_due(uvs__crew_t* crew, uint64_t now) {
  /* Relaxed, twice: it guards no other data. */
  uint64_t due =
      atomic_load_explicit(&crew->full_report_due, memory_order_relaxed);

  return now >= due &&
         atomic_compare_exchange_strong_explicit(&crew->full_report_due,
                                                 &due,
                                                 now + REPORT_INTERVAL_NS,
                                                 memory_order_relaxed,
                                                 memory_order_relaxed);
}

static void report(uvs__crew_t* crew, const char* label, uint64_t blocked_ns) {
  uvs_event_t event = {.kind = UVS_EVENT_QUEUE_FULL,
                       .level = UVS_LEVEL_WARN,
                       .thread = -1,
                       .label = label,
                       .elapsed_us = blocked_ns / UVS__US};

  if (crew->reporter.on_event == NULL || !report_is_due(crew, uv_hrtime()))
    return;

  uvs__report(&crew->reporter,
              event,
              "the queue is full at %" PRId32
              " tasks (the submitter was blocked for %" PRIu64
              " us); slow down with uvs_when_room(), or raise queue_capacity "
              "or threads",
              crew->options.queue_capacity,
              event.elapsed_us);
}

/* `err` is from an attempt to take a slot. */
static int admit_unless(uvs__job_t* job, int err) {
  uvs__crew_t* crew = job->executor->crew;

  if (err != 0)
    return err;

  uvs__admit(job);
  uvs__room_sign_out(&crew->room);
  return 0;
}

static int block(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  uint64_t start = uv_hrtime();
  int err = uvs__room_wait(crew);

  report(crew, uvs__task_of(job)->label, uv_hrtime() - start);
  return admit_unless(job, err);
}

static int discard(uvs__job_t* job) {
  if (job->reply == NULL)
    return UV_EAGAIN;

  uvs__crew_count(job->executor->crew, UVS__ENQUEUED, 1);
  uvs__job_end(job, UV_ENOBUFS, UVS__DISCARDED);
  return 0;
}

static int discard_oldest(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  uvs__job_t* victim;
  int err = uvs__room_evict(crew, job->level, &victim);

  if (err == UV_ENOBUFS)
    return discard(job);
  /* There may be no victim because they have all started meanwhile. */
  if (err != 0)
    return admit_unless(job, uvs__room_take(crew));

  uvs__drop_fetched(victim, UV_ENOBUFS);
  uvs__crew_count(crew, UVS__ENQUEUED, 1);
  uvs__admit(job);
  return 0;
}

/* A run inside the submitting call. */
typedef struct {
  uvs__job_t* job; /* NULL for a post, once it has begun */
  uvs_executor_t* pool;
  int status;
} inline_run_t;

static void run_inline(void* arg) {
  inline_run_t* run = arg;
  uvs__job_t* job = run->job;
  uvs_task_t* task = uvs__task_of(job);

  if (job->reply == NULL) {
    uvs_post_cb post = job->post;

    run->job = NULL;
    uvs__job_set(job, UVS__IDLE);
    post(task);
  } else {
    uvs__job_set(job, UVS__RUNNING);
    run->status = job->work != NULL ? job->work(task) : 0;
  }
}

static void finish_inline(const inline_run_t* run) {
  if (run->job == NULL)
    uvs__job_account(run->pool, 0, UVS__EXECUTED);
  else if (!uvs__job_carry_on(run->job, run->status))
    uvs__job_end(run->job, run->status, UVS__EXECUTED);
}

/* The submitting call will not return to end its visit either. */
static void on_caller_exit(void* arg) {
  inline_run_t* run = arg;
  uvs__crew_t* crew = run->pool->crew;

  finish_inline(run);
  if (uvs__crew_worker(crew) == NULL)
    uvs__release(&crew->refs);
}

static void run_on_caller(uvs__job_t* job) {
  inline_run_t run = {.job = job, .pool = job->executor, .status = UV_ESRCH};

  uvs__thread_guard(run_inline, on_caller_exit, &run);
  finish_inline(&run);
}

enum { RUN_ON_CALLER = 1 };

/* 0, an error, or RUN_ON_CALLER. */
static int apply_policy(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  const uvs_options_t* options = &crew->options;
  int32_t policy = options->full_policy;

  uvs__crew_count(crew, UVS__QUEUE_FULL, 1);
  if (options->on_full != NULL)
    policy = options->on_full(uvs__task_of(job), options->data);

  if (policy == UVS_FULL_BLOCK && !uvs__on_loop_thread())
    return block(job);

  report(crew, uvs__task_of(job)->label, 0);
  if (policy == UVS_FULL_DISCARD)
    return discard(job);
  if (policy == UVS_FULL_DISCARD_OLDEST)
    return discard_oldest(job);
  if (policy != UVS_FULL_CALLER_RUNS || job->executor->kind != UVS__POOL)
    return UV_EAGAIN;
  if (uvs__crew_state(crew) != UVS_STATE_RUNNING)
    return UV_ESHUTDOWN;

  uvs__crew_count(crew, UVS__ENQUEUED, 1);
  return RUN_ON_CALLER;
}

static int meet_full_queue(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  bool cancellable;
  int result;

  /* The hold keeps the user's hooks from running after the close callback. */
  result = uvs__crew_enter(crew);
  if (result != 0)
    return result;

  cancellable = uvs__thread_allow_cancel(false);
  if (job->executor->kind != UVS__WORKER && uvs__slots_grow_when_full(crew))
    uvs__admit_by_force(job);
  else
    result = apply_policy(job);
  uvs__crew_exit(crew);
  uvs__thread_allow_cancel(cancellable);

  if (result != RUN_ON_CALLER)
    return result;
  run_on_caller(job);
  return 0;
}

int uvs__admit_overflow(uvs__job_t* job) {
  const uvs__crew_t* outer = uvs__self.overflowing;
  int err;

  uvs__self.overflowing = job->executor->crew;
  err = meet_full_queue(job);
  uvs__self.overflowing = outer;
  return err;
}
