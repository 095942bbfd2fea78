#include "submit/submit.h"

#include "executors/current.h"
#include "executors/pool.h"
#include "job/timer.h"
#include "submit/admit.h"
#include "submit/overflow.h"

void uvs_task_init(uvs_task_t* task, void* data) {
  if (task != NULL)
    *task = (uvs_task_t){.data = data};
}

static inline uvs_executor_t* reply_executor(uvs_executor_t* executor,
                                             const uvs_task_t* task) {
  uvs_executor_t* reply =
      task->reply_to != NULL ? task->reply_to : uvs__current();

  if (reply != NULL)
    return reply;
  return executor->engine != NULL ? executor->engine->host : executor;
}

/* Takes the task from its user. `done` is NULL for a post. */
static inline int take_task(uvs_executor_t* executor,
                            uvs_task_t* task,
                            uvs_done_cb done,
                            unsigned flags) {
  uvs__job_t* job;

  if (executor == NULL || task == NULL || task->priority < UVS_PRIORITY_LOW ||
      task->priority > UVS_PRIORITY_CRITICAL)
    return UV_EINVAL;

  job = uvs__job_of(task);
  if (!uvs__job_swap(job, UVS__IDLE, UVS__SUBMITTING))
    return UV_EBUSY;

  job->level = (uint8_t) (task->priority - UVS_PRIORITY_LOW);
  job->flags = (uint16_t) flags;
  job->executor = executor;
  job->reply = done != NULL ? reply_executor(executor, task) : NULL;
  job->done = done;
  job->context = uvs__self.context;
  return 0;
}

static inline int take_work(uvs_executor_t* executor,
                            uvs_task_t* task,
                            uvs_work_cb work,
                            uvs_done_cb done,
                            unsigned flags) {
  int err = done != NULL ? take_task(executor, task, done, flags) : UV_EINVAL;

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

  if (engine != NULL)
    uvs__engine_count(engine, UVS__REJECTED, 1);
  uvs__job_set(job, UVS__IDLE);
  return err;
}

/* Gives back a task that has its references. */
static int refuse(uvs__job_t* job, int err) {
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

static inline void post_to_local_queue(uvs__pool_t* pool, uvs__job_t* job) {
  uvs__counter_add_own(uvs__self.counters, UVS__ENQUEUED, 1);
  job->flags = UVS__JOB_PERMIT;
  uvs__job_set(job, UVS__POSTED);

  uvs__queue_lock(uvs__self.local_queue);
  uvs__capacity_force(&pool->executor.engine->capacity, uvs__self.local_queue);
  uvs__pool_put_local(pool, job);
  uvs__queue_unlock(uvs__self.local_queue);
  uvs__pool_notify(pool);
}

/* What start_job() comes to for the commonest jobs, in a third of the
 * instructions: those for the pool, of normal priority, that nothing has to
 * time, expire or evict, and whose `done`, if they `reply`, runs on the host
 * that submits them. False, with nothing done, for any other. */
static inline bool start_job_fast(uvs__job_t* job, bool replies) {
  uvs__engine_t* engine = job->executor->engine;
  uvs__pool_t* pool = UVS__CONTAINER_OF(job->executor, uvs__pool_t, executor);

  if (!(job->executor->traits & UVS__EXECUTOR_FAST_PATH) ||
      job->level != UVS__LEVEL_NORMAL || uvs__config_inherited(&engine->config))
    return false;

  if (uvs__self.engine == engine) {
    if (replies || uvs__self.running == NULL || !uvs__engine_accepts(engine))
      return false;
    post_to_local_queue(pool, job);
    return true;
  }

  if (replies && (job->reply != engine->host || engine->config.may_evict ||
                  !uvs__loop_runs_here(uvs__loop_of(engine->host))))
    return false;
  if (uvs__threads_live(pool->threads) == 0 ||
      uvs__capacity_try_take(&engine->capacity, false) != 0)
    return false;

  /* The capacity was open, so the host is too. */
  if (replies)
    uvs__loop_retain_here(uvs__loop_of(engine->host));
  job->flags = UVS__JOB_PERMIT;
  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  uvs__job_set(job, replies ? UVS__QUEUED : UVS__POSTED);
  uvs__inbox_push_job(&pool->inbox, job);
  uvs__pool_notify(pool);
  if (replies)
    uvs__recheck_abort(engine);
  uvs__capacity_exit(&engine->capacity);
  return true;
}

static inline int post_task(uvs_executor_t* executor,
                            uvs_task_t* task,
                            uvs_post_cb cb,
                            unsigned flags) {
  int err = cb != NULL ? take_task(executor, task, NULL, flags) : UV_EINVAL;
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  job->post = cb;
  return start_job_fast(job, false) ? 0 : start_job(job);
}

int uvs_post(uvs_executor_t* executor, uvs_task_t* task, uvs_post_cb cb) {
  return post_task(executor, task, cb, 0);
}

int uvs__post_unbounded(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_post_cb cb) {
  return post_task(executor, task, cb, UVS__JOB_UNBOUNDED);
}

int uvs_submit(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done) {
  int err = take_work(executor, task, work, done, 0);
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  if (task->expire_ms == 0)
    return start_job_fast(job, true) ? 0 : start_job(job);

  /* From now, and not from when a blocked producer finds room. */
  job->alarm.deadline = uvs__after_ms(uvs__now(), task->expire_ms);
  return start_job(job);
}

int uvs__submit_request(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_work_cb work,
                        uvs_done_cb done) {
  bool bounded =
      executor->engine != NULL && !executor->engine->config.bound_is_default;
  int err =
      take_work(executor, task, work, done, bounded ? 0 : UVS__JOB_UNBOUNDED);

  return err != 0 ? err : start_job(uvs__job_of(task));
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
  uvs__refs_t* pin = uvs__pin(job->executor);
  int err = ref_or_refuse(job, true);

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
  job->repeat = (uint8_t) mode;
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
