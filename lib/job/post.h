/* Beginning a post. Its task is the user's, or one that uvs_call() has lent. */
#ifndef UVS_JOB_POST_H
#define UVS_JOB_POST_H

#include "engine/engine.h"

/* The call that a post comes to, which outlives its job. */
typedef struct {
  uvs_post_cb post; /* NULL if the task was lent */
  uvs_call_cb call;
  void* arg;
} uvs__post_t;

static inline uvs__cache_t* uvs__tasks_to_lend(uvs_executor_t* executor) {
  return executor->engine != NULL
             ? &executor->engine->tasks_to_lend
             : executor->ops->loop->tasks_to_lend(executor);
}

/* Gives the task back to its owner. The job is gone after this. */
static inline uvs__post_t uvs__post_begin(uvs__job_t* job) {
  uvs_task_t* task = uvs__task_of(job);
  uvs__post_t post;

  if (!(job->flags & UVS__JOB_LENT)) {
    post = (uvs__post_t){.post = job->post, .arg = task};
    uvs__job_set(job, UVS__IDLE);
    return post;
  }

  post = (uvs__post_t){.call = job->call, .arg = task->data};
  uvs__job_set(job, UVS__IDLE);
  uvs__cache_give(uvs__tasks_to_lend(job->executor), task);
  return post;
}

static inline void uvs__post_call(uvs__post_t post) {
  assert(post.post != NULL || post.call != NULL);
  if (post.post != NULL)
    post.post(post.arg);
  else
    post.call(post.arg);
}

#endif
