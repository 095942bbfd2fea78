/* Jobs in order of arrival, a list for each priority level, under one lock.
 * Every place where jobs wait to start is one of these, and any thread may take
 * the lock: that is what lets it cancel, steal or expire them. */
#ifndef UVS_QUEUE_QUEUE_H
#define UVS_QUEUE_QUEUE_H

#include "base/inbox.h"
#include "base/levels.h"
#include "base/spinlock.h"
#include "queue/job.h"

typedef struct {
  uvs__spinlock_t lock;
  _Atomic(uint8_t) levels; /* those with jobs */
  uint16_t place;
  uint32_t length;
  int64_t free_permits; /* of jobs that have left; see capacity.h */
  uvs__list_t lists[UVS__LEVELS];
} uvs__queue_t;

extern UVS__THREAD_LOCAL uvs__prefetch_hints_t uvs__prefetch_hints;

/* For a job of normal priority. It takes no lock. */
static inline void uvs__inbox_push_job(uvs__inbox_t* inbox, uvs__job_t* job) {
  assert(job->level == UVS__LEVEL_NORMAL);
  uvs__inbox_push(inbox, &job->link, &uvs__prefetch_hints);
}

/* For zeroed memory. */
static inline void uvs__queue_init(uvs__queue_t* queue, unsigned place) {
  queue->place = (uint16_t) place;
}

/* Needs no lock. Sequentially consistent, for the reason given in inbox.h. */
static inline unsigned uvs__queue_levels(const uvs__queue_t* queue) {
  return atomic_load(&queue->levels);
}

static inline void uvs__queue_lock(uvs__queue_t* queue) {
#ifdef NDEBUG
  /* Nothing looks at the rank, so the hot path need not work it out. */
  uvs__lock(&queue->lock, UVS__LOCK_POOL_QUEUE);
#else
  uvs__lock(&queue->lock,
            queue->place == UVS__PLACE_MAILBOX  ? UVS__LOCK_MAILBOX
            : queue->place == UVS__PLACE_SERIAL ? UVS__LOCK_SERIAL
                                                : UVS__LOCK_POOL_QUEUE);
#endif
}

static inline void uvs__queue_unlock(uvs__queue_t* queue) {
  uvs__unlock(&queue->lock);
}

UVS__MAYBE_UNUSED static inline bool uvs__queue_locked(
    const uvs__queue_t* queue) {
  return uvs__spinlock_rank(&queue->lock) != 0;
}

/* These take the lock. `inbox` (may be NULL) is gathered first. */

/* False if the job is not here. */
bool uvs__queue_remove(uvs__queue_t* queue,
                       uvs__inbox_t* inbox,
                       uvs__job_t* job);
/* Moves every QUEUED job to `dropped`, as DROPPING. */
void uvs__queue_drop_all(uvs__queue_t* queue,
                         uvs__inbox_t* inbox,
                         uvs__list_t* dropped);
/* Moves the oldest normal jobs, at most `most` and half of them, to the front
 * of `thief`. False if there were none. */
bool uvs__queue_steal(uvs__queue_t* queue, uvs__queue_t* thief, uint32_t most);
void uvs__queue_add_permits(uvs__queue_t* queue, int64_t permits);

/* These need it held. */

void uvs__queue_append(uvs__queue_t* queue, uvs__job_t* job);
void uvs__queue_prepend(uvs__queue_t* queue, uvs__job_t* job);
/* Appends the inbox's jobs, and returns their number. Between the two places
 * they are invisible, so the caller must run them or wake a thread that will.
 */
uint32_t uvs__queue_gather(uvs__queue_t* queue, uvs__inbox_t* inbox);

/* Pops the ENDED jobs at the front of the normal level, to an empty list. */
void uvs__queue_pop_replies(uvs__queue_t* queue, uvs__list_t* replies);
/* Pops everything, the highest level first. */
void uvs__queue_pop_all(uvs__queue_t* queue, uvs__list_t* jobs);

/* Takes up to `most` of the free permits, and returns how many. */
static inline int64_t uvs__queue_take_permits(uvs__queue_t* queue,
                                              int64_t most) {
  int64_t taken = queue->free_permits < most ? queue->free_permits : most;

  assert(uvs__queue_locked(queue));
  queue->free_permits -= taken;
  return taken;
}

static inline void uvs__queue_unmark(uvs__queue_t* queue, unsigned level) {
  unsigned levels = uvs__queue_levels(queue) & ~UVS__LEVEL_BIT(level);

  /* Relaxed: a reader who misses it only looks here in vain. */
  atomic_store_explicit(&queue->levels, (uint8_t) levels, memory_order_relaxed);
}

static inline void uvs__queue_unlink(uvs__queue_t* queue,
                                     uvs__job_t* job,
                                     unsigned level) {
  assert(uvs__queue_locked(queue));
  uvs__list_remove(&queue->lists[level], &job->link);
  queue->length--;
  if (uvs__list_empty(&queue->lists[level]))
    uvs__queue_unmark(queue, level);
}

/* Unlinks the job for good, which frees its permit. */
static inline void uvs__queue_take_out(uvs__queue_t* queue,
                                       uvs__job_t* job,
                                       unsigned level) {
  uvs__queue_unlink(queue, job, level);
  queue->free_permits += (job->flags & UVS__JOB_PERMIT) != 0;
  uvs__job_unflag(job, UVS__JOB_PERMIT | UVS__JOB_YIELDED);
}

/* The level's next job, or NULL. The caller owns it: QUEUED is now RUNNING. */
static inline uvs__job_t* uvs__queue_pop(uvs__queue_t* queue, unsigned level) {
  while (!uvs__list_empty(&queue->lists[level])) {
    uvs__job_t* job = uvs__job_at(queue->lists[level].head);
    uint8_t state = uvs__job_state(job);
    bool mine = (state != UVS__QUEUED && state != UVS__DROPPING) ||
                uvs__job_swap(job, UVS__QUEUED, UVS__RUNNING);

    uvs__queue_take_out(queue, job, level);
    uvs__job_set_place(job, UVS__PLACE_NONE);
    if (mine)
      return job;
  }

  return NULL;
}

#endif
