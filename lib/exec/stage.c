#include "exec/stage.h"

#include "exec/crew.h"
#include "exec/finish.h"
#include "exec/hold.h"
#include "exec/timings.h"

enum { FASTEST_PACE = 16 };

void uvs__stage_begin_turn(uvs__stage_t* stage) {
  uint64_t now = uv_hrtime();

  /* What comes after a pause need not be like what came before it. */
  if (now - stage->now > UVS__TURN_NS)
    stage->pace = 1;
  stage->now = now;
  uvs__stage_publish_time(stage, now);
  stage->turn_end = now + UVS__TURN_NS;
  stage->until_look = stage->pace;
}

bool uvs__stage_look_at_clock(uvs__stage_t* stage) {
  uint64_t now = uv_hrtime();

  /* A turn that is over may be asked again, with no job in between. */
  if (now - stage->now > UVS__TURN_NS / 2)
    stage->pace = 1;
  else if (now < stage->turn_end && stage->pace < FASTEST_PACE)
    stage->pace *= 2;
  stage->now = now;
  uvs__stage_publish_time(stage, now);
  stage->until_look = now < stage->turn_end ? stage->pace : 1;
  return now >= stage->turn_end;
}

static inline void enter(uvs__stage_t* stage, const char* label) {
  if (stage->private_thread)
    uvs__self.running = stage->executor;
  uvs__stage_enter(stage, label);
}

static inline void leave(uvs__stage_t* stage) {
  uvs__stage_leave(stage);
  if (stage->private_thread)
    uvs__self.running = NULL;
}

/* The posts and `done`s that a scheduler gave up on are only accounted for. */
static inline bool given_up(const uvs_executor_t* executor) {
  return uvs__executor_private(executor) &&
         uvs__crew_doom(executor->crew) == UVS__GIVEN_UP;
}

static inline void finish_post(uvs__stage_t* stage) {
  stage->act = UVS__ACT_NONE;
  uvs__job_account(stage->executor, stage->flags, UVS__EXECUTED);
}

static inline void finish_done(uvs__stage_t* stage) {
  stage->act = UVS__ACT_NONE;
  uvs__unreserve(stage->executor, stage->flags, stage->origin);
}

static inline void call_post(uvs__stage_t* stage, uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  const char* label = task->label;
  uvs_post_cb post = job->post;

  stage->act = UVS__ACT_POST;
  stage->executor = job->executor;
  stage->flags = job->flags;
  uvs__job_set(job, UVS__IDLE);

  if (!given_up(stage->executor)) {
    enter(stage, label);
    post(task);
    leave(stage);
  }
}

static void run_post(uvs__stage_t* stage, uvs__job_t* job) {
  if (stage->timings == NULL) {
    call_post(stage, job);
  } else {
    uint64_t start = uvs__timings_begin(stage, job);

    call_post(stage, job);
    uvs__timings_end_post(stage, start);
  }
  finish_post(stage);
}

static void run_done(uvs__stage_t* stage, uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  const char* label = task->label;
  uvs_done_cb done = job->done;
  int status = job->status;

  stage->act = UVS__ACT_DONE;
  stage->executor = job->reply;
  stage->flags = job->flags;
  stage->origin = job->origin;
  uvs__job_set(job, UVS__IDLE);

  if (done != NULL && !given_up(stage->executor)) {
    enter(stage, label);
    done(task, status);
    leave(stage);
  }
  finish_done(stage);
}

/* Whether `done` can follow the work at once, on this thread, without passing
 * an earlier `done` that it must stay behind. */
static bool reply_is_here(const uvs__stage_t* stage, const uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;
  const uvs_executor_t* reply = job->reply;

  if (reply == executor)
    return true;
  if (!stage->private_thread)
    return false;
  return reply == &executor->crew->pool.executor ||
         (executor->kind == UVS__POOL && reply == &uvs__self.worker->executor);
}

/* Why a job that has reached the front must not start, or 0. */
static int objection(const uvs__stage_t* stage, uvs__job_t* job) {
  const uvs_executor_t* executor = job->executor;
  bool late = uvs__job_unwatch(job);

  if (uvs__crew_aborted(executor->crew))
    return UV_ECANCELED;
  if (uvs__executor_private(executor) && !stage->private_thread)
    return UV_ESRCH;
  return late ? UV_ETIMEDOUT : 0;
}

static bool nothing_to_yield_to(uvs__stage_t* stage, const uvs__job_t* job) {
  return uvs__job_state(job) == UVS__RUNNING &&
         !uvs__crew_aborted(job->executor->crew) &&
         !uvs__stage_turn_over(stage) && !stage->has_work(stage);
}

static inline int call_work(uvs__stage_t* stage, uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  int status;

  stage->act = UVS__ACT_WORK;
  stage->executor = job->executor;
  stage->job = job;
  enter(stage, task->label);
  status = job->work(task);
  leave(stage);
  stage->act = UVS__ACT_NONE;
  return status;
}

static int time_work(uvs__stage_t* stage, uvs__job_t* job) {
  uint64_t start = uvs__timings_begin(stage, job);
  int status = call_work(stage, job);

  uvs__timings_end_work(stage, start, status);
  return status;
}

static void run_work(uvs__stage_t* stage, uvs__job_t* job) {
  int status = objection(stage, job);
  bool here;

  if (status != 0) {
    uvs__job_end(job, status, uvs__counter_for(status));
    return;
  }

  if (job->work != NULL) {
    do
      status = stage->timings == NULL ? call_work(stage, job)
                                      : time_work(stage, job);
    while (status == UVS_YIELD && nothing_to_yield_to(stage, job));
  }

  if (status == UVS_YIELD)
    job->flags |= UVS__JOB_YIELDED;
  if (uvs__job_carry_on(job, status))
    return;

  here = reply_is_here(stage, job);
  uvs__job_conclude(job, status, UVS__EXECUTED);
  if (here)
    run_done(stage, job);
  else
    uvs__job_reply(job);
}

void uvs__stage_run(uvs__stage_t* stage, uvs__job_t* job) {
  switch (uvs__job_state(job)) {
    case UVS__POSTED:
      run_post(stage, job);
      break;
    case UVS__ENDED:
      run_done(stage, job);
      break;
    case UVS__CHORE:
      job->chore(job, stage);
      break;
    default:
      run_work(stage, job);
  }
}

void uvs__stage_unwind(uvs__stage_t* stage) {
  if (stage->act == UVS__ACT_POST) {
    finish_post(stage);
  } else if (stage->act == UVS__ACT_DONE) {
    finish_done(stage);
  } else if (stage->act == UVS__ACT_WORK) {
    /* An abandoned thread may still be using the task. */
    if (uvs__stage_beat(stage) == UVS__BEAT_ABANDONED)
      stage->job->done = NULL;
    stage->act = UVS__ACT_NONE;
    uvs__job_end(stage->job, UV_ESRCH, UVS__EXECUTED);
  }

  if (stage->serial != NULL)
    uvs__serial_end_turn(stage);
}
