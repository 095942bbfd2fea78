/* A future's memory and its outcome. */
#include "flow/future.h"

#include <string.h>

#include "base/alloc.h"
#include "os/thread.h"

void* uvs__future_new(size_t size,
                      const uvs__future_kind_t* kind,
                      size_t refs) {
  uvs_future_t* future = uvs__malloc(size);

  if (future == NULL)
    return NULL;

  /* glibc's calloc() bypasses the thread's cache of blocks. */
  memset(future, 0, size);
  future->kind = kind;
  future->owner = future;
  atomic_init(&future->refs, refs);
  atomic_init(&future->status, UVS_PENDING);
  return future;
}

void uvs__future_free_value(void* value, uvs_free_cb free_cb) {
  bool cancellable;

  if (value == NULL || free_cb == NULL)
    return;

  /* It may be close() or fclose(), half-way through a settlement. */
  cancellable = uvs__thread_allow_cancel(false);
  free_cb(value);
  uvs__thread_allow_cancel(cancellable);
}

/* Relaxed, here and below: `status` or `refs` orders what the value points to.
 */
static void free_value(uvs_future_t* future) {
  uvs__future_free_value(
      atomic_load_explicit(&future->value, memory_order_relaxed),
      future->free_cb);
}

void uvs_future_set_value(uvs_future_t* self,
                          void* value,
                          uvs_free_cb free_cb) {
  if (value != atomic_load_explicit(&self->value, memory_order_relaxed))
    free_value(self);

  atomic_store_explicit(&self->value, value, memory_order_relaxed);
  self->free_cb = free_cb;
}

void* uvs_future_value(const uvs_future_t* future) {
  if (uvs__future_pending(future))
    return NULL;

  return atomic_load_explicit(&future->owner->value, memory_order_relaxed);
}

void* uvs_future_take(uvs_future_t* future) {
  if (uvs__future_pending(future))
    return NULL;

  return atomic_exchange_explicit(
      &future->owner->value, NULL, memory_order_relaxed);
}

int uvs_future_status(const uvs_future_t* future) {
  /* Acquire pairs with the release in uvs__future_publish(). */
  return atomic_load_explicit(&future->status, memory_order_acquire);
}

void uvs_future_retain(uvs_future_t* future) {
  /* Relaxed: the caller's own reference keeps it alive. */
  atomic_fetch_add_explicit(&future->refs, 1, memory_order_relaxed);
}

void uvs__future_drop(uvs_future_t* future, uvs__list_t* unused) {
  /* Both pair with the subtraction: every holder's use comes before the
   * freeing. A sole holder has nobody to tell. */
  if (atomic_load_explicit(&future->refs, memory_order_acquire) == 1 ||
      atomic_fetch_sub_explicit(&future->refs, 1, memory_order_acq_rel) == 1)
    uvs__list_append(unused, &future->link);
}

void uvs_future_release(uvs_future_t* future) {
  uvs__list_t unused = {0};
  uvs__link_t* link;

  if (future == NULL)
    return;

  uvs__future_drop(future, &unused);
  while ((link = uvs__list_pop(&unused)) != NULL) {
    future = UVS__CONTAINER_OF(link, uvs_future_t, link);
    if (future->kind->drop_inputs != NULL)
      future->kind->drop_inputs(future, &unused);

    free_value(future);
    uvs__free(future);
  }
}
