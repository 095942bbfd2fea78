#include "exec/admit.h"
#include "exec/express.h"
#include "exec/finish.h"
#include "exec/timings.h"
#include "uvsched/executor.h"

void uvs_task_init(uvs_task_t* task, void* data) {
  if (task != NULL)
    *task = (uvs_task_t){.data = data};
}

static uvs_executor_t* reply_executor(uvs_executor_t* executor,
                                      const uvs_task_t* task) {
  uvs_executor_t* reply =
      task->reply_to != NULL ? task->reply_to : uvs_current();

  if (reply != NULL)
    return reply;
  return executor->crew != NULL ? &executor->crew->host.executor : executor;
}

/* Takes the task from its user. `done` is NULL for a post. */
static inline int claim(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_done_cb done) {
  uvs__job_t* job;

  if (executor == NULL || task == NULL || task->priority < UVS_PRIORITY_LOW ||
      task->priority > UVS_PRIORITY_CRITICAL)
    return UV_EINVAL;

  job = uvs__job_of(task);
  if (!uvs__job_swap(job, UVS__IDLE, UVS__HELD))
    return UV_EBUSY;

  job->level = (uint8_t) (task->priority - UVS_PRIORITY_LOW);
  job->flags = 0;
  job->executor = executor;
  job->reply = done != NULL ? reply_executor(executor, task) : NULL;
  job->done = done;
  return 0;
}

/* The crew whose counters take in the job, if any. */
static inline uvs__crew_t* counting_crew(const uvs__job_t* job) {
  bool counted =
      uvs__executor_private(job->executor) && !(job->flags & UVS__JOB_WAITER);

  return counted ? job->executor->crew : NULL;
}

/* Takes the job's holds, or else gives the task back. */
static inline int hold(uvs__job_t* job) {
  /* Read now, as letting go of a serial executor may free it. */
  uvs__crew_t* crew = counting_crew(job);
  int err = uvs__hold_all(job);

  if (err == 0)
    return 0;

  if (crew != NULL)
    uvs__crew_count(crew, UVS__REJECTED, 1);
  uvs__job_set(job, UVS__IDLE);
  return err;
}

/* Gives the task back after hold(). */
static int refuse(uvs__job_t* job, int err) {
  if (counting_crew(job) != NULL)
    uvs__crew_count(job->executor->crew, UVS__REJECTED, 1);
  uvs__unhold_all(job);
  uvs__job_set(job, UVS__IDLE);
  return err;
}

void uvs__admit(uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;

  if (uvs__executor_private(executor))
    job->flags |= UVS__JOB_SLOT;

  if (job->reply != NULL) {
    if (uvs__task_of(job)->expire_ms != 0)
      job->flags |= UVS__JOB_EXPIRES;
    if (uvs__executor_private(executor) && executor->crew->may_evict)
      job->flags |= UVS__JOB_EVICTABLE;
  }

  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  uvs__job_set(job, job->reply != NULL ? UVS__QUEUED : UVS__POSTED);
  uvs__job_publish(job);
}

void uvs__admit_by_force(uvs__job_t* job) {
  uvs__crew_count(job->executor->crew, UVS__ENQUEUED, 1);
  uvs__room_force(job->executor->crew);
  uvs__admit(job);
}

/* Everything but a job that finds a slot at once. */
static int start_slowly(uvs__job_t* job, int err) {
  uvs__refs_t* visit = uvs__visit(job->executor);

  if (err == 0)
    uvs__admit(job);
  else if (err == UV_EAGAIN)
    err = uvs__admit_overflow(job);

  if (err != 0)
    refuse(job, err);
  uvs__leave(visit);
  return err;
}

static int start(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  int err = hold(job);

  if (err != 0)
    return err;
  if (!uvs__executor_private(job->executor))
    return start_slowly(job, 0);
  if (crew->timings != NULL)
    uvs__timings_stamp(job);

  /* What the crew's own tasks submit is a continuation. */
  if (uvs__self.running != NULL && uvs__crew_worker(crew) != NULL) {
    if (!uvs__crew_accepts(crew))
      return refuse(job, UV_ESHUTDOWN);
    uvs__admit_by_force(job);
    return 0;
  }

  err = uvs__room_take(crew);
  if (err != 0)
    return start_slowly(job, err);

  uvs__admit(job);
  uvs__room_sign_out(&crew->room);
  return 0;
}

int uvs_post(uvs_executor_t* executor, uvs_task_t* task, uvs_post_cb cb) {
  int err = cb != NULL ? claim(executor, task, NULL) : UV_EINVAL;
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  job->post = cb;
  return uvs__express_post(job) ? 0 : start(job);
}

static inline int claim_work(uvs_executor_t* executor,
                             uvs_task_t* task,
                             uvs_work_cb work,
                             uvs_done_cb done) {
  int err = done != NULL ? claim(executor, task, done) : UV_EINVAL;

  if (err == 0)
    uvs__job_of(task)->work = work;
  return err;
}

int uvs_submit(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done) {
  int err = claim_work(executor, task, work, done);
  uvs__job_t* job;

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  if (task->expire_ms == 0)
    return uvs__express_submit(job) ? 0 : start(job);

  /* From now, and not from when a blocked producer finds room. */
  job->alarm.deadline = uvs__after_ms(uv_hrtime(), task->expire_ms);
  return start(job);
}

/* Counts a timer as enqueued, unless it comes too late. */
static int accept_timer(const uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  int err;

  if (uvs__timer_refused(job))
    return UV_ESHUTDOWN;
  if (!uvs__executor_private(job->executor))
    return 0;

  err = uvs__crew_enter(crew);
  if (err == 0) {
    uvs__crew_count(crew, UVS__ENQUEUED, 1);
    uvs__crew_exit(crew);
  }
  return err;
}

static int start_timer(uvs__job_t* job, uint64_t delay_ms) {
  uvs__refs_t* visit = uvs__visit(job->executor);
  int err = hold(job);

  if (err == 0) {
    err = accept_timer(job);
    if (err != 0)
      refuse(job, err);
    else
      uvs__timer_start(job, delay_ms);
  }

  uvs__leave(visit);
  return err;
}

int uvs_schedule(uvs_executor_t* executor,
                 uvs_task_t* task,
                 uvs_work_cb work,
                 uvs_done_cb done,
                 uint64_t delay_ms) {
  int err = claim_work(executor, task, work, done);

  return err != 0 ? err : start_timer(uvs__job_of(task), delay_ms);
}

int uvs_repeat(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done,
               uint64_t delay_ms,
               uint64_t period_ms,
               uvs_repeat_t mode) {
  uvs__job_t* job;
  int err;

  if (work == NULL || period_ms == 0 || (unsigned) mode > UVS_FIXED_DELAY)
    return UV_EINVAL;

  err = claim_work(executor, task, work, done);
  if (err != 0)
    return err;

  job = uvs__job_of(task);
  job->flags |= UVS__JOB_REPEATS;
  job->repeat = (uint8_t) mode;
  job->period_ms = period_ms;
  return start_timer(job, delay_ms);
}

int uvs__when_room(uvs__crew_t* crew, uvs_task_t* task, uvs_done_cb done) {
  uvs__refs_t* visit;
  uvs__job_t* job;
  int err = claim_work(&crew->pool.executor, task, NULL, done);

  if (err != 0)
    return err;

  job = uvs__job_of(task);
  job->flags |= UVS__JOB_WAITER;
  err = hold(job);
  if (err != 0)
    return err;

  visit = uvs__visit(job->executor);
  err = uvs__room_add_waiter(job);
  if (err != 0)
    refuse(job, err);
  uvs__leave(visit);
  return err;
}
