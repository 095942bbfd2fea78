/* The process-wide default scheduler. */

#include "sched/close.h"

/* For the default loop's thread, which is whichever acquires first. */
static uvs_sched_t* shared;
static size_t shared_users;

int uvs_shared_acquire(uvs_sched_t** sched) {
  if (sched == NULL)
    return UV_EINVAL;

  if (shared == NULL) {
    int err = uvs__sched_create(&shared, NULL, true);

    if (err != 0)
      return err;
  } else if (!uvs__sched_on_host(shared)) {
    return UV_EINVAL;
  }

  shared_users++;
  *sched = shared;
  return 0;
}

void uvs_shared_release(void) {
  if (shared == NULL || !uvs__sched_on_host(shared) || --shared_users > 0)
    return;

  uvs__close_begin(shared, UVS_FOREVER, NULL, NULL);
  shared = NULL;
}
