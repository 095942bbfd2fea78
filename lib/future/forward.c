/* Futures whose function has handed their outcome over to another future.
 *
 * A loop of forwards would make a chain that grows for ever. So when a future
 * forwards, those that follow it move on to the end of the chain, and one that
 * nobody holds any more is freed instead of being moved. */
#include "base/alloc.h"
#include "future/future.h"

/* More followers than this stay where they are, and wait for their future to
 * settle. Else a loop whose steps are all held would take quadratic time. */
enum { MOST_FOLLOWERS_MOVED = 128 };

static bool only_its_watcher_holds(const uvs_future_t* future) {
  /* Acquire pairs with the subtraction in uvs__future_drop(). */
  return atomic_load_explicit(&future->refs, memory_order_acquire) == 1;
}

/* Takes over the caller's reference to `inner`, which may be NULL. */
static void replace_inner(uvs__forward_t* forward, uvs_future_t* inner) {
  uvs_future_t* old = forward->inner;

  uvs__lock(&forward->self->lock, UVS__LOCK_LEAF);
  forward->inner = inner;
  uvs__unlock(&forward->self->lock);
  uvs_future_release(old);
}

/* True if it is left watching the end of the chain, and false if it settled. */
static bool follow_chain(uvs__forward_t* forward, uvs__worklist_t* worklist) {
  while (uvs__future_lock_pending(forward->inner)) {
    uvs_future_t* inner = forward->inner;
    uvs_future_t* next;

    if (!inner->forwards) {
      uvs__list_append(&inner->watchers, &forward->watcher.link);
      uvs__unlock(&inner->lock);
      return true;
    }

    next = inner->forward->inner;
    if (next == forward->self) {
      uvs__unlock(&inner->lock);
      uvs__future_settle(forward->self, UV_ELOOP, worklist);
      replace_inner(forward, NULL);
      return false;
    }

    uvs_future_retain(next);
    uvs__unlock(&inner->lock);
    replace_inner(forward, next);
  }

  uvs__future_settle_as(forward->self, forward->inner, worklist);
  return false;
}

/* Its inner future has settled, or has forwarded in turn. */
static void on_inner(uvs__watcher_t* watcher, uvs__worklist_t* worklist) {
  uvs__forward_t* forward = UVS__CONTAINER_OF(watcher, uvs__forward_t, watcher);

  if (only_its_watcher_holds(forward->self) || !follow_chain(forward, worklist))
    uvs_future_release(forward->self);
}

static bool is_follower(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs__watcher_t, link)->notify == on_inner;
}

/* Under the future's lock. */
static void move_followers_on(uvs_future_t* future, uvs__worklist_t* worklist) {
  uvs__link_t* link;
  size_t count = 0;

  UVS__LIST_FOREACH (each, &future->watchers)
    count += is_follower(each);
  if (count > MOST_FOLLOWERS_MOVED)
    return;

  for (link = future->watchers.head; link != NULL;) {
    uvs__link_t* next = uvs__list_next(&future->watchers, link);

    if (is_follower(link)) {
      uvs__list_remove(&future->watchers, link);
      uvs__list_append(&worklist->watchers, link);
    }
    link = next;
  }
}

void uvs__forward_begin(uvs_future_t* future, uvs__worklist_t* worklist) {
  uvs__link_t* first;

  uvs__lock(&future->lock, UVS__LOCK_LEAF);
  future->forwards = true;
  first = future->continuations.head;
  move_followers_on(future, worklist);
  /* Relaxed: a later cancel takes the lock, and finds `forwards` set. */
  if (atomic_load_explicit(&future->cancelled, memory_order_relaxed))
    uvs__future_cancel(future->forward->inner, worklist);
  uvs__unlock(&future->lock);

  if (first != NULL)
    uvs__then_defer_if_idle(first, worklist->here);

  /* Ahead of its followers: if it has closed a ring, they would go round it. */
  uvs_future_retain(future);
  uvs__list_prepend(&worklist->watchers, &future->forward->watcher.link);
}

int uvs_future_forward(uvs_future_t* self, uvs_future_t* inner) {
  if (self == NULL || inner == NULL || inner == self ||
      !self->kind->has_function || !uvs__future_pending(self) || self->forwards)
    return UV_EINVAL;

  if (self->forward == NULL) {
    self->forward = uvs__malloc(sizeof(*self->forward));
    if (self->forward == NULL)
      return UV_ENOMEM;
    *self->forward = (uvs__forward_t){.watcher.notify = on_inner, .self = self};
  }

  /* No other thread looks at it before `forwards` is set. */
  uvs_future_retain(inner);
  uvs_future_release(self->forward->inner);
  self->forward->inner = inner;
  return 0;
}
