#include "exec/debts.h"

typedef struct {
  const uvs__crew_t* crew;
  uvs__debt_t debt;
} creditor_t;

static bool is_creditor(const creditor_t* creditor,
                        const uvs_executor_t* executor) {
  return executor->crew == creditor->crew &&
         (creditor->debt == UVS__OWED_TO_CLOSE ||
          uvs__executor_private(executor));
}

static bool is_origin(const creditor_t* creditor, const uvs__crew_t* origin) {
  return creditor->debt == UVS__OWED_TO_CLOSE && origin == creditor->crew;
}

static bool job_is_owed(const creditor_t* creditor, const uvs__job_t* job) {
  uint8_t state = uvs__job_state(job);

  if (state == UVS__POSTED || state == UVS__CHORE)
    return is_creditor(creditor, job->executor);
  return is_creditor(creditor, job->reply) ||
         (state == UVS__ENDED && is_origin(creditor, job->origin));
}

static bool list_is_owed(const creditor_t* creditor, const uvs__list_t* list) {
  for (uvs__link_t* link = list->head; link != NULL;
       link = uvs__list_next(list, link)) {
    if (job_is_owed(creditor, uvs__job_at(link)))
      return true;
  }
  return false;
}

static bool scene_is_owed(const creditor_t* creditor,
                          const uvs__stage_t* stage) {
  if (stage->act == UVS__ACT_NONE)
    return false;
  if (stage->act == UVS__ACT_WORK)
    return job_is_owed(creditor, stage->job);
  return is_creditor(creditor, stage->executor) ||
         (stage->act == UVS__ACT_DONE && is_origin(creditor, stage->origin));
}

/* Whoever filled the inbox has rung the bell, so gathering needs no wake. */
static bool loop_owes(const creditor_t* creditor, uvs__loop_t* loop) {
  uvs__queue_t* queue = &loop->mailbox.queue;
  bool owes = scene_is_owed(creditor, &loop->stage) ||
              list_is_owed(creditor, &loop->answers);

  uvs__lock(&loop->timers.lock);
  owes = owes || list_is_owed(creditor, &loop->executor.timers);
  uvs__unlock(&loop->timers.lock);

  uvs__lock(&queue->lock);
  uvs__queue_gather(queue, &loop->mailbox.inbox);
  for (unsigned level = 0; level < UVS__LEVELS; level++)
    owes = owes || list_is_owed(creditor, &queue->lists[level]);
  uvs__unlock(&queue->lock);
  return owes;
}

bool uvs__caller_owes(const uvs__crew_t* crew, uvs__debt_t debt) {
  const creditor_t creditor = {crew, debt};
  uvs__list_t* loops = &uvs__self.loops;

  /* It is in `on_full`, or in a task that was left to its caller to run. */
  if (uvs__self.overflowing == crew)
    return true;

  for (uvs__link_t* link = loops->head; link != NULL;
       link = uvs__list_next(loops, link)) {
    if (loop_owes(&creditor, UVS__CONTAINER_OF(link, uvs__loop_t, sibling)))
      return true;
  }
  return false;
}
