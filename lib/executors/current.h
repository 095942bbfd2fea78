/* The executors and loops that the calling thread runs. */
#ifndef UVS_EXECUTORS_CURRENT_H
#define UVS_EXECUTORS_CURRENT_H

#include "executors/loop.h"

/* uvs_current(), for the hot path. */
static inline uvs_executor_t* uvs__current(void) {
  const uvs__binding_t* binding;

  if (uvs__self.running != NULL)
    return uvs__self.running;
  if (uvs__self.worker != NULL)
    return uvs__self.worker;

  binding = uvs__binding_attached();
  return binding != NULL ? binding->attached : NULL;
}

/* Whether it runs a loop that the library knows of, and so must never block. */
bool uvs__on_loop_thread(void);

/* An executor for the replies to what is asked of `uv`. It exists only while it
 * is needed, so the loop's owner has nothing to close. These calls are for the
 * loop's thread; errors are as for uvs__binding_add(), and UV_ESHUTDOWN for the
 * loop of a thread that is retiring. */
int uvs__reply_executor_acquire(uvs_executor_t** executor, uv_loop_t* uv);
/* The same for a request to `origin`, which may be NULL. As libuv does, it
 * trusts that the loop is the caller's. If that loop is the host of `origin`,
 * the result is the host executor, which replies reach with fewer atomics. */
int uvs__reply_executor_for_request(uvs_executor_t** executor,
                                    uv_loop_t* uv,
                                    const uvs__engine_t* origin);
void uvs__reply_executor_release(uvs_executor_t* executor);

/* The rest are for a callback that `executor` runs. */

/* For an executor that has a loop. NULL if that has gone: what a degraded
 * worker had accepted runs on some other thread. */
uv_loop_t* uvs__executor_loop(uvs_executor_t* executor);
/* For a callback that does several jobs' worth: counts one, and says whether
 * the thread should now see to its loop. */
bool uvs__executor_slice_over(uvs_executor_t* executor);

#endif
