/* The queue of an executor that has one thread, with an inbox in front of it.
 * Jobs of normal priority come through the inbox, so their producers share no
 * lock with the consumer. */
#ifndef UVS_QUEUE_MAILBOX_H
#define UVS_QUEUE_MAILBOX_H

#include "base/spin.h"
#include "queue/queue.h"

typedef struct {
  _Alignas(UVS__CACHE_LINE) uvs__inbox_t inbox;
  _Alignas(UVS__CACHE_LINE) uvs__queue_t queue;
} uvs__mailbox_t;

static inline void uvs__mailbox_push(uvs__mailbox_t* mailbox, uvs__job_t* job) {
  if (job->level == UVS__LEVEL_NORMAL) {
    uvs__inbox_push_job(&mailbox->inbox, job);
    return;
  }

  uvs__queue_lock(&mailbox->queue);
  uvs__queue_append(&mailbox->queue, job);
  uvs__queue_unlock(&mailbox->queue);
}

/* Keeps off the producers' cache line while a gathered batch lasts. */
static inline unsigned uvs__mailbox_levels(const uvs__mailbox_t* mailbox) {
  unsigned levels = uvs__queue_levels(&mailbox->queue);

  if (!(levels & UVS__LEVEL_BIT(UVS__LEVEL_NORMAL)) &&
      !uvs__inbox_empty(&mailbox->inbox))
    levels |= UVS__LEVEL_BIT(UVS__LEVEL_NORMAL);
  return levels;
}

/* With `replies`, it also pops the `done`s that come right after the job. */
static inline uvs__job_t* uvs__mailbox_pop(uvs__mailbox_t* mailbox,
                                           unsigned level,
                                           uvs__spin_t* spin,
                                           uvs__list_t* replies) {
  uvs__job_t* job;

  uvs__queue_lock(&mailbox->queue);
  if (uvs__list_empty(&mailbox->queue.lists[level]))
    uvs__spin_note_batch(spin,
                         uvs__queue_gather(&mailbox->queue, &mailbox->inbox));
  job = uvs__queue_pop(&mailbox->queue, level);
  if (replies != NULL)
    uvs__queue_pop_replies(&mailbox->queue, replies);
  uvs__queue_unlock(&mailbox->queue);
  return job;
}

#endif
