#include "executors/current.h"

#include "threads/table.h"
#include "uvsched/executor.h"

uvs_executor_t* uvs_current(void) {
  return uvs__current();
}

/* An added thread opens its loop when it is first asked for it. */
static uv_loop_t* private_loop_of(uvs__thread_t* thread) {
  if (thread->slot.loop == NULL && uvs__self.engine != NULL &&
      uvs__slot_open_loop(thread) == 0)
    uvs__slot_adopt_loop(thread);
  return thread->slot.loop != NULL ? uvs__private_loop_lend(thread->slot.loop)
                                   : NULL;
}

uv_loop_t* uvs_current_loop(void) {
  const uvs__binding_t* binding;

  if (uvs__thread_self() != NULL)
    return private_loop_of(uvs__thread_self());

  binding = uvs__binding_attached();
  return binding != NULL ? binding->uv : NULL;
}

int uvs_current_thread(void) {
  return uvs__self.engine != NULL ? uvs__self.index : -1;
}

bool uvs__on_loop_thread(void) {
  return uvs__thread_self() != NULL || uvs__bindings_any_here(NULL, NULL);
}

int uvs_loop_attach(uvs_executor_t** executor, uv_loop_t* uv) {
  const uvs_executor_t* current = uvs__current();
  uvs__loop_t* loop;
  int err;

  if (executor == NULL || uv == NULL)
    return UV_EINVAL;

  /* With two, uvs_current() could not tell whose callback is running. */
  if (uvs__self.engine != NULL ||
      (current != NULL && !uvs__executor_closed(current)))
    return UV_EBUSY;

  err = uvs__loop_create(&loop, uv, UVS__ATTACHED_LOOP, false);
  if (err == 0)
    *executor = &loop->executor;
  return err;
}

static bool is_hosted_here(const uvs__engine_t* engine, const uv_loop_t* uv) {
  return engine != NULL && uvs__loop_owned_here(uvs__loop_of(engine->host)) &&
         uvs__loop_binding(uvs__loop_of(engine->host))->uv == uv;
}

static inline int acquire_reply_executor(uvs_executor_t** executor,
                                         uv_loop_t* uv,
                                         const uvs__engine_t* origin,
                                         bool trusted) {
  const uvs__thread_t* thread = uvs__thread_self();
  uvs__loop_t* loop;
  int err;

  if (uvs__self.worker != NULL && thread->slot.loop != NULL &&
      uv == &thread->slot.loop->uv) {
    /* The reply would come to the next thread, after this loop was freed. Nor
     * can the loop wait for it, as the work may need that next thread. */
    if (uvs__slot_state(thread) == UVS__SLOT_LEAVING)
      return UV_ESHUTDOWN;
    *executor = uvs__self.worker;
    return 0;
  }

  /* A task that names a loop of another thread's has surely made a mistake. */
  trusted = trusted && thread == NULL;
  *executor = uvs__binding_find_reply(uv, trusted);
  /* After that call, which may have made this thread the loop's owner. */
  if (is_hosted_here(origin, uv)) {
    *executor = origin->host;
    return 0;
  }
  if (*executor != NULL) {
    uvs__loop_retain_here(uvs__loop_of(*executor));
    return 0;
  }

  err = uvs__loop_create(&loop, uv, UVS__REPLY_LOOP, trusted);
  if (err == 0)
    *executor = &loop->executor;
  return err;
}

int uvs__reply_executor_acquire(uvs_executor_t** executor, uv_loop_t* uv) {
  return acquire_reply_executor(executor, uv, NULL, false);
}

int uvs__reply_executor_for_request(uvs_executor_t** executor,
                                    uv_loop_t* uv,
                                    const uvs__engine_t* origin) {
  return acquire_reply_executor(executor, uv, origin, true);
}

/* A worker and a host last as long as their scheduler, and were not retained.
 */
void uvs__reply_executor_release(uvs_executor_t* executor) {
  if (executor->engine == NULL)
    executor->ops->loop->release(executor, false);
}

uv_loop_t* uvs__executor_loop(uvs_executor_t* executor) {
  assert(executor->traits & UVS__EXECUTOR_HAS_LOOP);
  if (!uvs__executor_private(executor))
    return uvs__loop_binding(uvs__loop_of(executor))->uv;
  return uvs__self.worker == executor ? uvs_current_loop() : NULL;
}

bool uvs__executor_slice_over(uvs_executor_t* executor) {
  if (!uvs__executor_private(executor))
    return uvs__runner_slice_over(&uvs__loop_of(executor)->runner);
  /* Each start on a limited executor has to be counted. */
  return uvs__self.engine == NULL ||
         (executor->traits & UVS__EXECUTOR_LIMITED) ||
         uvs__runner_slice_over(uvs__self.runner);
}
