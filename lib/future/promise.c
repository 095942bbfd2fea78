/* Futures that the user settles. */
#include "future/future.h"

static void cancel_promise(uvs_future_t* future, uvs__worklist_t* worklist) {
  uvs__future_settle(future, UV_ECANCELED, worklist);
}

static const uvs__future_kind_t promise_kind = {.cancel = cancel_promise};

int uvs_promise_create(uvs_promise_t** promise, uvs_future_t** future) {
  uvs_promise_t* made;

  if (promise == NULL || future == NULL)
    return UV_EINVAL;

  made = uvs__future_new(sizeof(*made), &promise_kind, 2);
  if (made == NULL)
    return UV_ENOMEM;

  atomic_init(&made->holders, 1);
  *promise = made;
  *future = &made->future;
  return 0;
}

int uvs_promise_settle(uvs_promise_t* promise,
                       int status,
                       void* value,
                       uvs_free_cb free_cb) {
  uvs__worklist_t worklist = uvs__worklist_here();
  int err = 0;

  if (promise == NULL || status == UVS_PENDING)
    err = UV_EINVAL;
  else if (!uvs__future_lock_pending(&promise->future))
    err = UV_EALREADY;

  if (err != 0) {
    uvs__future_free_value(value, free_cb);
    return err;
  }

  /* Whoever sees the outcome may release the promise before this returns. */
  uvs_future_retain(&promise->future);
  uvs_future_set_value(&promise->future, value, free_cb);
  uvs__future_publish(&promise->future, status, &worklist);
  uvs_future_release(&promise->future);
  uvs__worklist_finish(&worklist);
  return 0;
}

void uvs_promise_retain(uvs_promise_t* promise) {
  /* Relaxed: the caller's own reference keeps it alive. */
  atomic_fetch_add_explicit(&promise->holders, 1, memory_order_relaxed);
}

void uvs_promise_release(uvs_promise_t* promise) {
  uvs__worklist_t worklist = uvs__worklist_here();

  /* Pairs with itself: every holder's settle comes before the one below. */
  if (promise == NULL || atomic_fetch_sub_explicit(
                             &promise->holders, 1, memory_order_acq_rel) != 1)
    return;

  if (uvs__future_pending(&promise->future))
    uvs__future_settle(&promise->future, UV_EPIPE, &worklist);
  uvs_future_release(&promise->future);
  uvs__worklist_finish(&worklist);
}
