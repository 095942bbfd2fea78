#include "job/refs.h"

static int ref_loop(uvs_executor_t* executor,
                    uvs__job_t* job,
                    bool may_be_weak,
                    unsigned weak_flag) {
  uvs__engine_t* engine = executor->engine;
  bool drains = (executor->traits & UVS__EXECUTOR_DRAINS) != 0;
  int result;

  if (engine != NULL &&
      !(drains ? uvs__flow_try_ref(engine) : uvs__engine_accepts(engine)))
    return UV_ESHUTDOWN;

  result = executor->ops->loop->retain(executor, may_be_weak);
  if (result > 0)
    job->flags |= weak_flag;
  if (result < 0 && drains)
    uvs__flow_unref(engine);
  return result < 0 ? result : 0;
}

static int ref_private(uvs_executor_t* executor) {
  int err;

  if ((executor->traits & UVS__EXECUTOR_COUNTS_REFS) &&
      !uvs__executor_try_ref(executor, UVS__WEAK_REF))
    return UV_ESHUTDOWN;

  err = executor->ops->ensure_thread(executor);
  if (err != 0)
    uvs__unref_work(executor, 0);
  return err;
}

/* Timers and continuations are never refused for lack of room. */
static int ref_private_work(uvs__job_t* job, bool is_timer) {
  uvs_executor_t* executor = job->executor;
  int err = ref_private(executor);

  if (err != 0 || !(executor->traits & UVS__EXECUTOR_BOUNDED) || is_timer ||
      (job->reply == NULL && (job->flags & UVS__JOB_UNBOUNDED)))
    return err;

  err = executor->ops->reserve(executor);
  if (err == 0) {
    job->flags |= UVS__JOB_RESERVED;
  } else {
    uvs__refs_t* pin = uvs__pin(executor);

    uvs__unref_work(executor, 0);
    uvs__unpin(pin);
  }
  return err;
}

void uvs__unref_counted(uvs_executor_t* executor, unsigned flags) {
  if (flags & UVS__JOB_RESERVED)
    executor->ops->unreserve(executor);
  uvs__executor_unref(executor, UVS__WEAK_REF);
}

/* A `done` is not counted as a task, so the threads need a reference to stay
 * for it. */
static int ref_private_reply(uvs_executor_t* reply) {
  uvs__refs_t* pin = uvs__pin(reply);
  uvs__engine_t* engine = reply->engine;
  int err = uvs__engine_ref_work(engine);

  if (err == 0) {
    err = ref_private(reply);
    if (err != 0)
      uvs__engine_unref_work(engine);
  }

  uvs__unpin(pin);
  return err;
}

void uvs__unref_reply(uvs_executor_t* reply,
                      unsigned flags,
                      uvs__engine_t* origin) {
  if (uvs__executor_private(reply)) {
    /* Read now, as letting go of a serial executor may free it. */
    uvs__engine_t* engine = reply->engine;

    uvs__unref_work(reply, 0);
    uvs__engine_unref_work(engine);
  } else {
    uvs__unref_loop(reply, flags & UVS__JOB_WEAK_REPLY_REF);
  }

  if (flags & UVS__JOB_FOREIGN_REPLY) {
    uvs__refs_t* pin = uvs__pin(origin->host);

    if (flags & UVS__JOB_FLOW_REPLY)
      uvs__flow_unref(origin);
    uvs__executor_unref(origin->host, UVS__WEAK_REF);
    uvs__unpin(pin);
  }
}

/* `origin` is read beforehand, as a refusal may have freed the executor. */
static void unref_refused_reply(uvs__job_t* job, uvs__engine_t* origin) {
  uvs__refs_t* pin;

  if (job->reply == NULL)
    return;

  pin = uvs__pin(job->reply);
  uvs__unref_reply(job->reply, job->flags, origin);
  uvs__unpin(pin);
}

static int ref_reply(uvs__job_t* job, bool may_be_weak) {
  uvs__engine_t* origin = job->executor->engine;
  uvs_executor_t* reply = job->reply;
  int err;

  if (uvs__engine_inherited(reply->engine))
    return UV_ESHUTDOWN;

  err = uvs__executor_private(reply)
            ? ref_private_reply(reply)
            : ref_loop(reply, job, may_be_weak, UVS__JOB_WEAK_REPLY_REF);
  if (err != 0 || origin == NULL || origin == reply->engine)
    return err;

  if (!uvs__executor_try_ref(origin->host, UVS__WEAK_REF)) {
    unref_refused_reply(job, origin);
    return UV_ESHUTDOWN;
  }
  job->flags |= UVS__JOB_FOREIGN_REPLY;
  if (uvs__engine_drains(origin)) {
    uvs__flow_ref(origin);
    job->flags |= UVS__JOB_FLOW_REPLY;
  }
  return 0;
}

int uvs__job_ref_executors(uvs__job_t* job, bool may_wait_for_ever) {
  uvs_executor_t* executor = job->executor;
  uvs__engine_t* origin = executor->engine;
  int err;

  assert(uvs__job_state(job) == UVS__SUBMITTING);
  if (uvs__engine_inherited(origin))
    return UV_ESHUTDOWN;

  err = job->reply != NULL ? ref_reply(job, may_wait_for_ever) : 0;
  if (err != 0 || (job->flags & UVS__JOB_WAITER))
    return err;

  err =
      uvs__executor_private(executor)
          ? ref_private_work(job, may_wait_for_ever)
          : ref_loop(executor, job, may_wait_for_ever, UVS__JOB_WEAK_WORK_REF);
  if (err != 0)
    unref_refused_reply(job, origin);
  return err;
}

void uvs__job_unref_executors(uvs__job_t* job) {
  unref_refused_reply(job, job->executor->engine);
  if (!(job->flags & UVS__JOB_WAITER))
    uvs__unref_work(job->executor, job->flags);
}
