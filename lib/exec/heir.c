#include "exec/heir.h"

#include "exec/drop.h"
#include "exec/idle.h"

static bool can_fail(const uvs__job_t* job) {
  return (uvs__job_state(job) & ~UVS__ASKED) == UVS__RUNNING;
}

void uvs__heir_take_worker(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  uvs__mailbox_t* mailbox = &worker->mailbox;
  uvs__list_t failed = {NULL};
  uvs__list_t jobs = {NULL};
  uvs__job_t* job;

  /* The lock is held until the heir has them, which keeps them in order. */
  uvs__lock(&mailbox->queue.lock);
  uvs__queue_gather(&mailbox->queue, &mailbox->inbox);
  uvs__queue_pop_all(&mailbox->queue, &jobs);
  while ((job = uvs__job_pop(&jobs)) != NULL) {
    if (can_fail(job))
      uvs__list_append(&failed, &job->link);
    else
      uvs__serial_put(&worker->heir, job);
  }
  uvs__unlock(&mailbox->queue.lock);

  uvs__timers_claim_all(&worker->executor, &failed);
  uvs__pool_review(crew);
  uvs__room_notify(crew);
  uvs__drop_claimed(&failed, UV_ESRCH);
}

static void claim_pooled_timers(uvs_executor_t* executor,
                                uvs__list_t* claimed) {
  if (executor->kind == UVS__POOL || executor->kind == UVS__SERIAL)
    uvs__timers_claim_all(executor, claimed);
}

void uvs__heir_take_pool(uvs__crew_t* crew) {
  uvs_executor_t* host = &crew->host.executor;
  uvs__list_t failed = {NULL};
  uvs__list_t jobs = {NULL};
  uvs__job_t* job;

  uvs__pool_pop_all(crew, &jobs);
  while ((job = uvs__job_pop(&jobs)) != NULL) {
    if (can_fail(job))
      uvs__list_append(&failed, &job->link);
    else
      host->ops->push(host, job);
  }

  if (uvs__alarms_next(&crew->pool.timers) != UVS__NEVER)
    uvs__crew_each_executor(crew, claim_pooled_timers, &failed);
  uvs__room_notify(crew);
  uvs__drop_claimed(&failed, UV_ESRCH);
}
