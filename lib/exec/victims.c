#include "exec/victims.h"

#include "exec/crew.h"

void uvs__victims_add(uvs__job_t* job) {
  uvs__victims_t* victims = &job->executor->crew->victims;

  uvs__lock(&victims->lock);
  uvs__list_append(&victims->lists[job->level], &job->age);
  uvs__unlock(&victims->lock);
}

void uvs__victims_remove(uvs__job_t* job) {
  uvs__victims_t* victims = &job->executor->crew->victims;

  uvs__lock(&victims->lock);
  if (uvs__linked(&job->age))
    uvs__list_remove(&victims->lists[job->level], &job->age);
  uvs__unlock(&victims->lock);
}

/* Who wins a job from us comes for the lock, so its memory is valid. */
static uvs__job_t* claim_oldest(uvs__list_t* list) {
  while (!uvs__list_empty(list)) {
    uvs__job_t* job = UVS__CONTAINER_OF(uvs__list_pop(list), uvs__job_t, age);

    if (uvs__job_swap(job, UVS__QUEUED, UVS__DROPPING))
      return job;
  }
  return NULL;
}

int uvs__victims_claim(uvs__victims_t* victims,
                       unsigned level,
                       uvs__job_t** victim) {
  int err = UV_EAGAIN;

  uvs__lock(&victims->lock);
  for (unsigned i = 0; i < UVS__LEVELS && err == UV_EAGAIN; i++) {
    if (i > level && !uvs__list_empty(&victims->lists[i])) {
      err = UV_ENOBUFS;
    } else {
      *victim = claim_oldest(&victims->lists[i]);
      err = *victim != NULL ? 0 : UV_EAGAIN;
    }
  }
  uvs__unlock(&victims->lock);
  return err;
}
