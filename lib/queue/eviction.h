/* The jobs that UVS_FULL_DISCARD_OLDEST may evict, by priority and age, over
 * all of a scheduler's executors. Only a scheduler that can use that policy
 * keeps it. Zero is an empty one. */
#ifndef UVS_QUEUE_EVICTION_H
#define UVS_QUEUE_EVICTION_H

#include "base/levels.h"
#include "base/spinlock.h"
#include "queue/job.h"

typedef struct {
  uvs__spinlock_t lock;
  uvs__list_t lists[UVS__LEVELS];
} uvs__eviction_t;

/* For the job's owner, before it is added. False: for want of memory, this job
 * cannot be evicted. From here until it is removed, it has neither `done` nor
 * `context`. */
bool uvs__eviction_prepare(uvs__job_t* job);
void uvs__eviction_add(uvs__eviction_t* eviction, uvs__job_t* job);
void uvs__eviction_remove(uvs__eviction_t* eviction, uvs__job_t* job);

/* Takes the oldest job of the lowest level, as DROPPING.
 *   UV_ENOBUFS  all of them rank above `level`
 *   UV_EAGAIN   there is none */
int uvs__eviction_take(uvs__eviction_t* eviction,
                       unsigned level,
                       uvs__job_t** evicted);

#endif
