/* The process-wide default scheduler. */

#include "os/loop_init.h"
#include "sched/close.h"

/* For the default loop's thread. */
static uvs_sched_t* shared;
static size_t shared_users;

static bool has_shared(void) {
  return uvs__sched_check(shared) == 0;
}

/* The user may have closed the default loop, which libuv then makes anew. */
static int take_over_default_loop(void) {
  uv_loop_t* loop;
  int err = uvs__loop_take_over(&shared->runtime.host);

  if (err != 0) {
    err = uvs__uv_default_loop(&loop);
    if (err == 0)
      err = uvs__loop_take_over(&shared->runtime.host);
  }
  if (err == 0)
    uvs__watchdog_resume(&shared->watchdog);
  return err;
}

int uvs_shared_acquire(uvs_sched_t** sched) {
  int err;

  if (sched == NULL)
    return UV_EINVAL;

  if (has_shared()) {
    err = take_over_default_loop();
  } else {
    shared_users = 0;
    err =
        uvs__sched_create(&shared, NULL, (uvs__sched_traits_t){.shared = true});
  }
  if (err != 0)
    return err;

  shared_users++;
  *sched = shared;
  return 0;
}

void uvs_shared_release(void) {
  if (!has_shared() || uvs__loop_take_over(&shared->runtime.host) != 0 ||
      --shared_users > 0)
    return;

  uvs__close_begin(shared, UVS_FOREVER, NULL, NULL);
  shared = NULL;
}
