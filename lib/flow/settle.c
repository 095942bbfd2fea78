/* Settling and cancelling a future, and passing both on. */
#include "flow/future.h"

bool uvs__future_claim(uvs_future_t* future) {
  uvs__lock(&future->lock);
  if (uvs__future_pending(future))
    return true;

  uvs__unlock(&future->lock);
  return false;
}

void uvs__future_publish(uvs_future_t* future,
                         int status,
                         uvs__agenda_t* agenda) {
  uvs__link_t* first = future->continuations.head;

  /* Release pairs with the acquire in uvs__future_pending(). */
  atomic_store_explicit(&future->status, status, memory_order_release);
  uvs__list_splice(&agenda->watchers, &future->watchers);
  uvs__unlock(&future->lock);

  if (first != NULL)
    uvs__then_give_turn(first, agenda);
}

bool uvs__future_settle(uvs_future_t* future,
                        int status,
                        uvs__agenda_t* agenda) {
  if (!uvs__future_claim(future))
    return false;

  uvs__future_publish(future, status, agenda);
  return true;
}

bool uvs__future_watch(uvs_future_t* future, uvs__watcher_t* watcher) {
  if (!uvs__future_claim(future))
    return false;

  uvs__list_append(&future->watchers, &watcher->link);
  uvs__unlock(&future->lock);
  return true;
}

bool uvs__future_unwatch(uvs_future_t* future, uvs__watcher_t* watcher) {
  if (!uvs__future_claim(future))
    return false;

  uvs__list_remove(&future->watchers, &watcher->link);
  uvs__unlock(&future->lock);
  return true;
}

void uvs__future_cancel(uvs_future_t* future, uvs__agenda_t* agenda) {
  /* Relaxed: the flag carries no data, and only elects who uses the link. */
  if (!uvs__future_pending(future) ||
      atomic_exchange_explicit(&future->cancelled, true, memory_order_relaxed))
    return;

  uvs_future_retain(future);
  uvs__list_append(&agenda->cancelled, &future->link);
}

int uvs_future_cancel(uvs_future_t* future) {
  uvs__agenda_t agenda = {.here = uvs_current()};

  if (future == NULL)
    return UV_EINVAL;
  if (!uvs__future_pending(future))
    return UV_EALREADY;

  uvs__future_cancel(future, &agenda);
  uvs__agenda_finish(&agenda);
  return 0;
}

int uvs_future_cancelled(const uvs_future_t* self) {
  /* Relaxed: the flag carries no data. */
  return atomic_load_explicit(&self->cancelled, memory_order_relaxed) ||
         (self->kind->aborted != NULL && self->kind->aborted(self));
}

void uvs__agenda_spread(uvs__agenda_t* agenda) {
  for (;;) {
    uvs__link_t* link = uvs__list_pop(&agenda->watchers);

    if (link != NULL) {
      uvs__watcher_t* watcher = UVS__CONTAINER_OF(link, uvs__watcher_t, link);

      watcher->notify(watcher, agenda);
    } else if ((link = uvs__list_pop(&agenda->cancelled)) != NULL) {
      uvs_future_t* future = UVS__CONTAINER_OF(link, uvs_future_t, link);

      future->kind->cancel(future, agenda);
      uvs_future_release(future);
    } else {
      return;
    }
  }
}

void uvs__agenda_finish(uvs__agenda_t* agenda) {
  uvs__agenda_spread(agenda);
  if (!uvs__list_empty(&agenda->stranded))
    uvs__then_call_stranded(agenda);
}
