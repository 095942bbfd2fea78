#include "queue/eviction.h"

#include "base/alloc.h"

/* A task has no room for both its place in the list and its context, and cannot
 * grow. So a context other than 0 waits here, in exchange for `done`. */
typedef struct uvs__spill_s {
  uvs_done_cb done;
  uint64_t context;
} uvs__spill_t;

bool uvs__eviction_prepare(uvs__job_t* job) {
  uvs__spill_t* spill;

  if (job->context == 0)
    return true;

  spill = uvs__malloc(sizeof(*spill));
  if (spill == NULL)
    return false;

  *spill = (uvs__spill_t){job->done, job->context};
  job->spill = spill;
  job->flags |= UVS__JOB_SPILLED;
  return true;
}

static void restore_context(uvs__job_t* job) {
  job->context = 0;
  if (job->flags & UVS__JOB_SPILLED) {
    uvs__spill_t* spill = job->spill;

    job->done = spill->done;
    job->context = spill->context;
    uvs__job_unflag(job, UVS__JOB_SPILLED);
    uvs__free(spill);
  }
}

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
  restore_context(job);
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
