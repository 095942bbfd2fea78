/* Jobs in order of arrival, a list for each priority level, under one lock.
 * Every place where jobs wait to start is one of these, and any thread may take
 * the lock: that is what lets it cancel, steal or expire them. */
#ifndef UVS_EXEC_QUEUE_H
#define UVS_EXEC_QUEUE_H

#include "base/inbox.h"
#include "base/levels.h"
#include "base/lock.h"
#include "exec/job.h"

typedef struct {
  uvs__lock_t lock;
  _Atomic(uint8_t) levels; /* those with jobs */
  uint16_t place;
  uint32_t length;
  int64_t
      freed; /* slots of jobs that have left, until the room collects them */
  uvs__list_t lists[UVS__LEVELS];
} uvs__queue_t;

/* Needs no lock. Sequentially consistent, for the reason given in inbox.h. */
static inline unsigned uvs__queue_levels(const uvs__queue_t* queue) {
  return atomic_load(&queue->levels);
}

/* These take the lock. */

/* False if the job is not here. `inbox` (may be NULL) is gathered first. */
bool uvs__queue_remove(uvs__queue_t* queue,
                       uvs__inbox_t* inbox,
                       uvs__job_t* job);
/* Moves every QUEUED job to `claimed`, as DROPPING. */
void uvs__queue_claim(uvs__queue_t* queue,
                      uvs__inbox_t* inbox,
                      uvs__list_t* claimed);
/* Moves the oldest normal jobs, at most `most` and half of them, to the front
 * of `thief`. False if there were none. */
bool uvs__queue_steal(uvs__queue_t* victim, uvs__queue_t* thief, uint32_t most);

/* These need it held. */

void uvs__queue_append(uvs__queue_t* queue, uvs__job_t* job);
void uvs__queue_prepend(uvs__queue_t* queue, uvs__job_t* job);
/* Appends the inbox's jobs, which are all of normal priority. Between the two
 * they are invisible, so the caller must run them or wake somebody who will.
 * Returns their number. */
uint32_t uvs__queue_gather(uvs__queue_t* queue, uvs__inbox_t* inbox);
/* The level's next job, or NULL. The caller owns it: QUEUED is now RUNNING. */
uvs__job_t* uvs__queue_pop(uvs__queue_t* queue, unsigned level);
/* Pops the ENDED jobs at the front of the normal level. */
void uvs__queue_pop_answers(uvs__queue_t* queue, uvs__list_t* answers);
/* Pops everything, the highest level first. */
void uvs__queue_pop_all(uvs__queue_t* queue, uvs__list_t* jobs);

#endif
