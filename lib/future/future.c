#include "future/future.h"

#include <string.h>

#include "base/alloc.h"
#include "job/runner.h"

void* uvs__future_new(size_t size,
                      const uvs__future_kind_t* kind,
                      size_t refs) {
  uvs_future_t* future = uvs__malloc(size);

  if (future == NULL)
    return NULL;

  /* glibc's calloc() bypasses the thread's cache of blocks. */
  memset(future, 0, size);
  future->kind = kind;
  future->value_owner = future;
  atomic_init(&future->refs, refs);
  atomic_init(&future->status, UVS_PENDING);
  return future;
}

void uvs__future_discard(uvs_future_t* future) {
  if (future->flow != NULL)
    uvs__release(&future->flow->refs);
  uvs__free(future);
}

const uvs_future_options_t* uvs__future_options(
    const uvs_future_options_t* options) {
  static const uvs_future_options_t defaults = {0};

  if (options == NULL)
    return &defaults;

  for (size_t i = 0; i < sizeof(options->reserved) / sizeof(void*); i++)
    if (options->reserved[i] != NULL)
      return NULL;
  if (options->priority < UVS_PRIORITY_LOW ||
      options->priority > UVS_PRIORITY_CRITICAL)
    return NULL;
  return options;
}

void uvs__future_free_arg(void* arg, uvs_free_cb free_cb) {
  uintptr_t outer;
  bool cancellable;

  if (free_cb == NULL || uvs__thread_abandoned())
    return;

  /* It may be close() or fclose(), half-way through a settlement. */
  cancellable = uvs__thread_allow_cancel(false);
  outer = uvs__function_swap((uintptr_t) free_cb);
  free_cb(arg);
  uvs__function_swap(outer);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__future_free_value(void* value, uvs_free_cb free_cb) {
  if (value != NULL)
    uvs__future_free_arg(value, free_cb);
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

  return atomic_load_explicit(&future->value_owner->value,
                              memory_order_relaxed);
}

void* uvs_future_take(uvs_future_t* future) {
  if (uvs__future_pending(future) || future->value_shielded)
    return NULL;

  return atomic_exchange_explicit(
      &future->value_owner->value, NULL, memory_order_relaxed);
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

static void free_forward(uvs__forward_t* forward, uvs__list_t* unused) {
  if (forward->inner != NULL)
    uvs__future_drop(forward->inner, unused);
  uvs__free(forward);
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
    if (future->forward != NULL)
      free_forward(future->forward, &unused);

    free_value(future);
    uvs__future_discard(future);
  }
}

bool uvs__future_lock_pending(uvs_future_t* future) {
  uvs__lock(&future->lock, UVS__LOCK_LEAF);
  if (uvs__future_pending(future))
    return true;

  uvs__unlock(&future->lock);
  return false;
}

void uvs__future_publish(uvs_future_t* future,
                         int status,
                         uvs__worklist_t* worklist) {
  uvs__link_t* first = future->continuations.head;

  /* Release pairs with the acquire in uvs__future_pending(). */
  atomic_store_explicit(&future->status, status, memory_order_release);
  uvs__list_splice(&worklist->watchers, &future->watchers);
  uvs__unlock(&future->lock);

  if (first != NULL)
    uvs__then_make_ready(first, worklist);
}

bool uvs__future_settle_as(uvs_future_t* future,
                           const uvs_future_t* input,
                           uvs__worklist_t* worklist) {
  if (!uvs__future_lock_pending(future))
    return false;

  future->value_owner = input->value_owner;
  future->value_shielded |= input->value_shielded;
  uvs__future_publish(future, uvs_future_status(input), worklist);
  return true;
}

bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__worklist_t* worklist) {
  if (!uvs__future_lock_pending(future))
    return false;

  uvs__future_publish(future, status, worklist);
  return true;
}

bool uvs__future_watch(uvs_future_t* future, uvs__watcher_t* watcher) {
  if (!uvs__future_lock_pending(future))
    return false;

  uvs__list_append(&future->watchers, &watcher->link);
  uvs__unlock(&future->lock);
  return true;
}

bool uvs__future_unwatch(uvs_future_t* future, uvs__watcher_t* watcher) {
  if (!uvs__future_lock_pending(future))
    return false;

  uvs__list_remove(&future->watchers, &watcher->link);
  uvs__unlock(&future->lock);
  return true;
}

void uvs__future_cancel(uvs_future_t* future, uvs__worklist_t* worklist) {
  /* Relaxed: the flag carries no data, and only elects who uses the link. */
  if (!uvs__future_pending(future) ||
      atomic_exchange_explicit(&future->cancelled, true, memory_order_relaxed))
    return;

  uvs_future_retain(future);
  uvs__list_append(&worklist->cancelled, &future->link);
}

int uvs_future_cancel(uvs_future_t* future) {
  uvs__worklist_t worklist = uvs__worklist_here();

  if (future == NULL)
    return UV_EINVAL;
  if (!uvs__future_pending(future))
    return UV_EALREADY;

  uvs__future_cancel(future, &worklist);
  uvs__worklist_finish(&worklist);
  return 0;
}

int uvs_future_cancelled(const uvs_future_t* self) {
  /* Relaxed: the flag carries no data. */
  return atomic_load_explicit(&self->cancelled, memory_order_relaxed) ||
         (self->kind->aborted != NULL && self->kind->aborted(self));
}

static void cancel_inner(uvs_future_t* future, uvs__worklist_t* worklist) {
  if (!uvs__future_lock_pending(future))
    return;

  if (future->forwards)
    uvs__future_cancel(future->forward->inner, worklist);
  uvs__unlock(&future->lock);
}

void uvs__worklist_spread(uvs__worklist_t* worklist) {
  for (;;) {
    uvs__link_t* link = uvs__list_pop(&worklist->watchers);

    if (link != NULL) {
      uvs__watcher_t* watcher = UVS__CONTAINER_OF(link, uvs__watcher_t, link);

      watcher->notify(watcher, worklist);
    } else if ((link = uvs__list_pop(&worklist->cancelled)) != NULL) {
      uvs_future_t* future = UVS__CONTAINER_OF(link, uvs_future_t, link);

      future->kind->cancel(future, worklist);
      cancel_inner(future, worklist);
      uvs_future_release(future);
    } else {
      return;
    }
  }
}

void uvs__worklist_finish(uvs__worklist_t* worklist) {
  uvs__worklist_spread(worklist);
  if (!uvs__list_empty(&worklist->inline_calls))
    uvs__then_call_inline(worklist);
}
