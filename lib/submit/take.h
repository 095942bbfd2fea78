/* Taking a task from its user: the first step of every way to submit one. It
 * leaves the job SUBMITTING. */
#ifndef UVS_SUBMIT_TAKE_H
#define UVS_SUBMIT_TAKE_H

#include "executors/current.h"

static inline uvs_executor_t* uvs__reply_executor(uvs_executor_t* executor,
                                                  const uvs_task_t* task) {
  uvs_executor_t* reply =
      task->reply_to != NULL ? task->reply_to : uvs__current();

  if (reply != NULL)
    return reply;
  return executor->engine != NULL ? executor->engine->host : executor;
}

/* `done` is NULL for a post. The caller sets the job's function. */
static inline int uvs__take_task(uvs_executor_t* executor,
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
  job->flags = flags;
  job->executor = executor;
  job->reply = done != NULL ? uvs__reply_executor(executor, task) : NULL;
  job->done = done;
  job->context = uvs__self.context;
  return 0;
}

#endif
