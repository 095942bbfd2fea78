#include "submit/submit.h"

#include "base/alloc.h"
#include "job/post.h"
#include "job/timer.h"
#include "submit/admit.h"
#include "submit/fast_path.h"
#include "submit/overflow.h"
#include "submit/take.h"

void uvs_task_init(uvs_task_t* task, void* data) {
  if (task != NULL)
    *task = (uvs_task_t){.data = data};
}

static inline int take_work(uvs_executor_t* executor,
                            uvs_task_t* task,
                            uvs_work_cb work,
                            uvs_done_cb done,
                            unsigned flags) {
  int err =
      done != NULL ? uvs__take_task(executor, task, done, flags) : UV_EINVAL;

  if (err == 0)
    uvs__job_of(task)->work = work;
  return err;
}

/* The engine whose counters take in the job, if any. */
static inline uvs__engine_t* counting_engine(const uvs__job_t* job) {
  bool counted =
      uvs__executor_private(job->executor) && !(job->flags & UVS__JOB_WAITER);

  return counted ? job->executor->engine : NULL;
}

/* Takes the job's references, or else gives the task back. */
static inline int ref_or_refuse(uvs__job_t* job, bool may_wait_for_ever) {
  /* Read now, as letting go of a serial executor may free it. */
  uvs__engine_t* engine = counting_engine(job);
  int err = uvs__job_ref_executors(job, may_wait_for_ever);

  if (err == 0)
    return 0;

  uvs__trace_refuse(job, err);
  if (engine != NULL)
    uvs__engine_count(engine, UVS__REJECTED, 1);
  uvs__job_set(job, UVS__IDLE);
  return err;
}

/* Gives back a task that has its references. */
static int refuse(uvs__job_t* job, int err) {
  uvs__trace_refuse(job, err);
  if (counting_engine(job) != NULL)
    uvs__engine_count(job->executor->engine, UVS__REJECTED, 1);
  uvs__job_unref_executors(job);
  uvs__job_set(job, UVS__IDLE);
  return err;
}

/* For a job that has no permit to keep the executor's memory valid. `err` is
 * from the attempt to take one, or 0 if it needs none. */
static int start_pinned(uvs__job_t* job, int err) {
  uvs__refs_t* pin = uvs__pin(job->executor);

  if (err == 0)
    uvs__admit(job);
  else if (err == UV_EAGAIN)
    err = uvs__overflow(job);

  if (err != 0)
    refuse(job, err);
  uvs__unpin(pin);
  return err;
}

/* The bound never refuses what a scheduler's own tasks submit to it: they could
 * not wait for room, and it is work that was accepted already. */
static inline bool comes_from_own_task(const uvs__engine_t* engine) {
  return uvs__self.engine == engine && uvs__self.running != NULL;
}

static int start_job(uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  int err = ref_or_refuse(job, false);

  if (err != 0)
    return err;
  if (!uvs__executor_private(job->executor))
    return start_pinned(job, 0);

  assert(engine != NULL);
  if (engine->config.options.flags & UVS_TIMINGS)
    uvs__timings_stamp(job);

  if (comes_from_own_task(engine)) {
    if (!uvs__engine_accepts(engine))
      return refuse(job, UV_ESHUTDOWN);
    uvs__admit_by_force(job);
    return 0;
  }

  err = uvs__admit_with_permit(job, uvs__take_permit(engine));
  return err != 0 ? start_pinned(job, err) : 0;
}

static UVS__ALWAYS_INLINE int post_task(uvs_executor_t* executor,
                                        uvs_task_t* task,
                                        uvs_post_cb cb,
                                        unsigned flags) {
  int err =
      cb != NULL ? uvs__take_task(executor, task, NULL, flags) : UV_EINVAL;
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  job->post = cb;
  return uvs__fast_start(job, false) ? 0 : start_job(job);
}

int uvs_post(uvs_executor_t* executor, uvs_task_t* task, uvs_post_cb cb) {
  return post_task(executor, task, cb, 0);
}

int uvs__post_unbounded(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_post_cb cb) {
  return post_task(executor, task, cb, UVS__JOB_UNBOUNDED);
}

int uvs_call(uvs_executor_t* executor, uvs_call_cb fn, void* arg) {
  uvs_task_t* task;
  uvs__job_t* job;
  int err;

  if (executor == NULL || fn == NULL)
    return UV_EINVAL;
  /* A forked child may have the cache's locks for ever. */
  if (uvs__engine_inherited(executor->engine))
    return UV_ESHUTDOWN;

  task = uvs__cache_take(uvs__tasks_to_lend(executor));
  if (task == NULL) {
    task = uvs__malloc(sizeof(*task));
    if (task == NULL)
      return UV_ENOMEM;
    uvs_task_init(task, NULL);
  }

  job = uvs__job_of(task);
  (void) uvs__take_task(executor, task, NULL, UVS__JOB_LENT);
  task->data = arg;
  job->call = fn;
  err = uvs__fast_start(job, false) ? 0 : start_job(job);
  /* An executor that refuses may be gone by now, and its cache with it. */
  if (err != 0)
    uvs__free(task);
  return err;
}

static UVS__ALWAYS_INLINE int submit_task(uvs_executor_t* executor,
                                          uvs_task_t* task,
                                          uvs_work_cb work,
                                          uvs_done_cb done,
                                          unsigned flags) {
  int err = take_work(executor, task, work, done, flags);
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  if (task->expire_ms == 0)
    return uvs__fast_start(job, true) ? 0 : start_job(job);

  /* From now, and not from when a blocked producer finds room. */
  job->alarm.deadline =
      uvs__after_ms(uvs__engine_now(executor->engine), task->expire_ms);
  return start_job(job);
}

int uvs_submit(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done) {
  return submit_task(executor, task, work, done, 0);
}

int uvs__submit_replying_on_pool(uvs_executor_t* executor,
                                 uvs_task_t* task,
                                 uvs_work_cb work,
                                 uvs_done_cb done) {
  return submit_task(executor, task, work, done, UVS__JOB_REPLY_ON_POOL);
}

int uvs__submit_request(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_work_cb work,
                        uvs_done_cb done) {
  bool bounded =
      executor->engine != NULL && !executor->engine->config.bound_is_default;

  return submit_task(
      executor, task, work, done, bounded ? 0 : UVS__JOB_UNBOUNDED);
}

/* Counts a timer as enqueued, unless it comes too late. */
static int accept_timer(const uvs__job_t* job) {
  uvs__engine_t* engine = job->executor->engine;
  int err;

  if (uvs__timer_refused(job))
    return UV_ESHUTDOWN;
  if (!uvs__executor_private(job->executor))
    return 0;

  err = uvs__engine_ref_work(engine);
  if (err == 0) {
    uvs__engine_count(engine, UVS__ENQUEUED, 1);
    uvs__engine_unref_work(engine);
  }
  return err;
}

static int start_timer(uvs__job_t* job, uint64_t delay_ms) {
  uvs__refs_t* pin;
  int err;

  if (uvs__fast_ref_timer(job)) {
    uvs__timer_start(job, delay_ms);
    return 0;
  }

  pin = uvs__pin(job->executor);
  err = ref_or_refuse(job, true);
  if (err == 0) {
    err = accept_timer(job);
    if (err != 0)
      refuse(job, err);
    else
      uvs__timer_start(job, delay_ms);
  }

  uvs__unpin(pin);
  return err;
}

int uvs_schedule(uvs_executor_t* executor,
                 uvs_task_t* task,
                 uvs_work_cb work,
                 uvs_done_cb done,
                 uint64_t delay_ms) {
  int err = take_work(executor, task, work, done, 0);

  return err != 0 ? err : start_timer(uvs__job_of(task), delay_ms);
}

static int start_series(uvs__job_t* job,
                        uint64_t delay_ms,
                        uint64_t period_ms,
                        uvs_repeat_t mode) {
  if (mode == UVS_FIXED_DELAY)
    job->flags |= UVS__JOB_FIXED_DELAY;
  else if (mode == UVS_FIXED_RATE_SKIP)
    job->flags |= UVS__JOB_SKIPS_MISSED;
  job->period_ms = period_ms;
  return start_timer(job, delay_ms);
}

int uvs_repeat(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done,
               uint64_t delay_ms,
               uint64_t period_ms,
               uvs_repeat_t mode) {
  int err = work == NULL || period_ms == 0 || (unsigned) mode > UVS_FIXED_DELAY
                ? UV_EINVAL
                : take_work(executor, task, work, done, UVS__JOB_REPEATS);

  return err != 0 ? err
                  : start_series(uvs__job_of(task), delay_ms, period_ms, mode);
}

int uvs__defer(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done,
               uint64_t delay_ms,
               unsigned flags) {
  int err = take_work(executor, task, work, done, UVS__JOB_DEFERRED | flags);

  return err != 0
             ? err
             : start_series(
                   uvs__job_of(task), delay_ms, UVS_FOREVER, UVS_FIXED_DELAY);
}

int uvs__when_room(uvs__engine_t* engine, uvs_task_t* task, uvs_done_cb done) {
  uvs__refs_t* pin;
  uvs__job_t* job;
  int err = take_work(engine->pool, task, NULL, done, UVS__JOB_WAITER);

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  err = ref_or_refuse(job, true);
  if (err != 0)
    return err;

  pin = uvs__pin(engine->pool);
  err = uvs__capacity_add_waiter(&engine->capacity, job);
  if (err != 0)
    refuse(job, err);
  else
    uvs__serve_capacity_waiters(engine);
  uvs__unpin(pin);
  return err;
}
