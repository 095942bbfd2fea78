#include "queue/eviction.h"

void uvs__eviction_add(uvs__eviction_t* eviction, uvs__job_t* job) {
  uvs__lock(&eviction->lock, UVS__LOCK_LEAF);
  uvs__list_append(&eviction->lists[job->level], &job->age);
  uvs__unlock(&eviction->lock);
}

void uvs__eviction_remove(uvs__eviction_t* eviction, uvs__job_t* job) {
  uvs__lock(&eviction->lock, UVS__LOCK_LEAF);
  if (uvs__linked(&job->age))
    uvs__list_remove(&eviction->lists[job->level], &job->age);
  uvs__unlock(&eviction->lock);
}

/* A thread that wins a job from us must take our lock before it can end that
 * job, so the job's memory is valid here. */
static uvs__job_t* take_oldest(uvs__list_t* list) {
  while (!uvs__list_empty(list)) {
    uvs__job_t* job = UVS__CONTAINER_OF(uvs__list_pop(list), uvs__job_t, age);

    if (uvs__job_swap(job, UVS__QUEUED, UVS__DROPPING))
      return job;
  }
  return NULL;
}

int uvs__eviction_take(uvs__eviction_t* eviction,
                       unsigned level,
                       uvs__job_t** evicted) {
  int err = UV_EAGAIN;

  uvs__lock(&eviction->lock, UVS__LOCK_LEAF);
  for (unsigned i = 0; i < UVS__LEVELS && err == UV_EAGAIN; i++) {
    if (i > level && !uvs__list_empty(&eviction->lists[i])) {
      err = UV_ENOBUFS;
    } else {
      *evicted = take_oldest(&eviction->lists[i]);
      err = *evicted != NULL ? 0 : UV_EAGAIN;
    }
  }
  uvs__unlock(&eviction->lock);
  return err;
}
