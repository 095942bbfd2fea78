/* The jobs that UVS_FULL_DISCARD_OLDEST may evict, by priority and age, over
 * all of a crew's executors. Only a scheduler that can use that policy keeps
 * it. */
#ifndef UVS_EXEC_VICTIMS_H
#define UVS_EXEC_VICTIMS_H

#include "base/levels.h"
#include "base/lock.h"
#include "exec/job.h"

typedef struct {
  uvs__lock_t lock;
  uvs__list_t lists[UVS__LEVELS];
} uvs__victims_t;

void uvs__victims_add(uvs__job_t* job);
void uvs__victims_remove(uvs__job_t* job);

/* Claims the oldest job of the lowest level, as DROPPING.
 *   UV_ENOBUFS  all of them rank above `level`
 *   UV_EAGAIN   there is none */
int uvs__victims_claim(uvs__victims_t* victims,
                       unsigned level,
                       uvs__job_t** victim);

#endif
