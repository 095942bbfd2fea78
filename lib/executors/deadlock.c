#include "executors/deadlock.h"

#include "engine/flow.h"
#include "executors/loop.h"

typedef struct {
  const uvs__engine_t* engine;
  uvs__wait_for_t wait_for;
} wait_t;

static bool waits_for_executor(const wait_t* wait,
                               const uvs_executor_t* executor) {
  return executor->engine == wait->engine &&
         (wait->wait_for == UVS__WAIT_FOR_CLOSE ||
          uvs__executor_private(executor));
}

static bool waits_for_replies_of(const wait_t* wait,
                                 const uvs__engine_t* origin) {
  return wait->wait_for == UVS__WAIT_FOR_CLOSE && origin == wait->engine;
}

static bool waits_for_job(const wait_t* wait, const uvs__job_t* job) {
  uint8_t state = uvs__job_state(job);

  if (state == UVS__POSTED || state == UVS__INTERNAL)
    return waits_for_executor(wait, job->executor);
  return waits_for_executor(wait, job->reply) ||
         (state == UVS__ENDED && waits_for_replies_of(wait, job->origin));
}

static bool waits_for_any(const wait_t* wait, const uvs__list_t* jobs) {
  UVS__LIST_FOREACH (link, jobs) {
    if (waits_for_job(wait, uvs__job_at(link)))
      return true;
  }
  return false;
}

static bool waits_for_call(const wait_t* wait, const uvs__call_t* call) {
  if (call->kind == UVS__CALL_NONE)
    return false;
  if (call->kind == UVS__CALL_WORK)
    return waits_for_job(wait, call->job);
  return waits_for_executor(wait, call->executor) ||
         (call->kind == UVS__CALL_DONE &&
          waits_for_replies_of(wait, call->origin));
}

/* Whoever filled the inbox has signalled the loop, so gathering needs no wake.
 */
static bool waits_for_loop(uvs_executor_t* executor, void* wait) {
  uvs__loop_t* loop = uvs__loop_of(executor);
  uvs__queue_t* queue = &loop->mailbox.queue;
  bool waits;

  if (uvs__engine_inherited(executor->engine))
    return false;

  waits = waits_for_call(wait, &loop->runner.call) ||
          waits_for_any(wait, &loop->replies);

  uvs__timer_queue_lock(&loop->timers);
  waits = waits || waits_for_any(wait, &executor->timers);
  uvs__timer_queue_unlock(&loop->timers);

  uvs__queue_lock(queue);
  uvs__queue_gather(queue, &loop->mailbox.inbox);
  for (unsigned level = 0; level < UVS__LEVELS; level++)
    waits = waits || waits_for_any(wait, &queue->lists[level]);
  uvs__queue_unlock(queue);
  return waits;
}

bool uvs__would_deadlock(const uvs__engine_t* engine,
                         uvs__wait_for_t wait_for) {
  bool drains = uvs__engine_drains(engine) && !uvs__engine_aborted(engine);
  wait_t wait = {engine, drains ? UVS__WAIT_FOR_CLOSE : wait_for};

  return uvs__bindings_any_here(waits_for_loop, &wait);
}
