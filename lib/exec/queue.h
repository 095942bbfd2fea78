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

/* Pops the ENDED jobs at the front of the normal level, to an empty list. */
void uvs__queue_pop_answers(uvs__queue_t* queue, uvs__list_t* answers);
/* Pops everything, the highest level first. */
void uvs__queue_pop_all(uvs__queue_t* queue, uvs__list_t* jobs);

static inline void uvs__queue_unmark(uvs__queue_t* queue, unsigned level) {
  unsigned levels = uvs__queue_levels(queue) & ~UVS__LEVEL_BIT(level);

  /* Relaxed: a reader who misses it only looks here in vain. */
  atomic_store_explicit(&queue->levels, (uint8_t) levels, memory_order_relaxed);
}

static inline void uvs__queue_unlink(uvs__queue_t* queue,
                                     uvs__job_t* job,
                                     unsigned level) {
  uvs__list_remove(&queue->lists[level], &job->link);
  queue->length--;
  if (uvs__list_empty(&queue->lists[level]))
    uvs__queue_unmark(queue, level);
}

/* Unlinks the job for good, which frees its slot. */
static inline void uvs__queue_take_out(uvs__queue_t* queue,
                                       uvs__job_t* job,
                                       unsigned level) {
  uvs__queue_unlink(queue, job, level);
  queue->freed += (job->flags & UVS__JOB_SLOT) != 0;
  uvs__job_unflag(job, UVS__JOB_SLOT | UVS__JOB_YIELDED);
}

/* The level's next job, or NULL. The caller owns it: QUEUED is now RUNNING. */
static inline uvs__job_t* uvs__queue_pop(uvs__queue_t* queue, unsigned level) {
  while (!uvs__list_empty(&queue->lists[level])) {
    uvs__job_t* job = uvs__job_at(queue->lists[level].head);
    uint8_t state = uvs__job_state(job);
    bool mine = (state != UVS__QUEUED && state != UVS__DROPPING) ||
                uvs__job_swap(job, UVS__QUEUED, UVS__RUNNING);

    uvs__queue_take_out(queue, job, level);
    uvs__job_set_place(job, UVS__PLACE_LOOSE);
    if (mine)
      return job;
  }

  return NULL;
}

#endif
