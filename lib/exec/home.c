/* The loop executors that belong to no scheduler: homes and attached loops. */

#include "exec/home.h"

#include "exec/crew.h"
#include "uvsched/executor.h"

static uvs__loop_t* find_home(const uv_loop_t* uv) {
  uvs__list_t* loops = &uvs__self.loops;

  for (uvs__link_t* link = loops->head; link != NULL;
       link = uvs__list_next(loops, link)) {
    uvs__loop_t* loop = UVS__CONTAINER_OF(link, uvs__loop_t, sibling);

    if (loop->uv == uv && loop->is_home &&
        !uvs__executor_closed(&loop->executor))
      return loop;
  }
  return NULL;
}

int uvs__home_acquire(uv_loop_t* uv, uvs_executor_t** executor) {
  uvs__worker_t* worker = uvs__self.worker;
  uvs__loop_t* loop;

  if (worker != NULL && uv == &worker->loop->uv) {
    *executor = &worker->executor;
    return 0;
  }

  loop = find_home(uv);
  if (loop == NULL) {
    int err = uvs__loop_create(&loop, uv);

    if (err != 0)
      return err;
    loop->is_home = true;
  }

  loop->home_users++;
  *executor = &loop->executor;
  return 0;
}

void uvs__home_release(uvs_executor_t* executor) {
  if (executor->kind != UVS__LOOP)
    return;

  uvs__loop_of(executor)->home_users--;
  uvs__loop_close_unused_home(uvs__loop_of(executor));
}

int uvs_loop_attach(uvs_executor_t** executor, uv_loop_t* uv) {
  uvs__loop_t* attached = uvs__self.attached;
  int err;

  if (executor == NULL || uv == NULL)
    return UV_EINVAL;

  /* With two, uvs_current() could not tell whose callback is running. */
  if (uvs__self.worker != NULL ||
      (attached != NULL && !uvs__executor_closed(&attached->executor)))
    return UV_EBUSY;

  err = uvs__loop_create(&uvs__self.attached, uv);
  if (err == 0)
    *executor = &uvs__self.attached->executor;
  return err;
}
