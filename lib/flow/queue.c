/* A queue service's items. */
#include "exec/executor.h"
#include "flow/notice.h"
#include "flow/service.h"

_Static_assert(sizeof(uvs__link_t) <= sizeof(((uvs_item_t*) NULL)->private_),
               "an item has room for its link");

static uvs__link_t* link_of(uvs_item_t* item) {
  return (uvs__link_t*) (void*) item->private_;
}

uvs_item_t* uvs__items_pop(uvs__list_t* items) {
  uvs__link_t* link = uvs__list_pop(items);

  return link == NULL ? NULL : UVS__CONTAINER_OF(link, uvs_item_t, private_);
}

static int level_of(const uvs_item_t* item) {
  return item->priority - UVS_PRIORITY_LOW;
}

static bool is_full(const uvs_service_t* service) {
  return service->stats.queue_depth ==
         (uint64_t) service->options.queue_capacity;
}

static bool may_block(const uvs_service_t* service) {
  return service->options.full_policy == UVS_FULL_BLOCK &&
         !uvs__on_loop_thread() && !uvs__service_on_own_loop(service) &&
         uvs__stepping != service;
}

static void wait_for_room(uvs_service_t* service) {
  /* A thread cancelled here would take the mutex with it. */
  bool cancellable = uvs__thread_allow_cancel(false);

  while (uvs__service_accepts(service) && is_full(service))
    uv_cond_wait(&service->room, &service->mutex);
  uvs__thread_allow_cancel(cancellable);
}

/* The oldest of the lowest priority, unless `item` ranks below all that wait.
 */
static uvs_item_t* evict_for(uvs_service_t* service, uvs_item_t* item) {
  for (int level = 0; level <= level_of(item); level++) {
    uvs_item_t* oldest = uvs__items_pop(&service->items[level]);

    if (oldest != NULL) {
      service->stats.queue_depth--;
      return oldest;
    }
  }
  return item;
}

static int admit(uvs_service_t* service,
                 uvs_item_t* item,
                 uvs_item_t** dropped) {
  if (is_full(service) && !uvs__linked(link_of(item)) && may_block(service))
    wait_for_room(service);
  if (uvs__linked(link_of(item)))
    return UV_EBUSY;
  if (!uvs__service_accepts(service))
    return UV_ESHUTDOWN;

  if (is_full(service)) {
    if (service->options.full_policy == UVS_FULL_DISCARD)
      *dropped = item;
    else if (service->options.full_policy == UVS_FULL_DISCARD_OLDEST)
      *dropped = evict_for(service, item);
    else
      return UV_EAGAIN;
  }

  if (*dropped != item) {
    uvs__list_append(&service->items[level_of(item)], link_of(item));
    service->stats.queue_depth++;
    uvs__consumers_rouse_one(service);
  }
  return 0;
}

int uvs_service_push(uvs_service_t* service, uvs_item_t* item) {
  uvs_item_t* dropped = NULL;
  uvs__list_t to_drop = {0};
  int err;

  if (service == NULL || item == NULL || service->options.queue_capacity == 0 ||
      item->priority < UVS_PRIORITY_LOW ||
      item->priority > UVS_PRIORITY_CRITICAL)
    return UV_EINVAL;

  /* It may be destroyed while this blocks, or by whoever gets the item. */
  uvs__retain(&service->refs);
  uv_mutex_lock(&service->mutex);
  err = admit(service, item, &dropped);
  service->stats.pushed += err == 0;
  service->stats.rejected += err == UV_EAGAIN || err == UV_ESHUTDOWN;
  service->stats.dropped += dropped != NULL;

  if (dropped == NULL) {
    uv_mutex_unlock(&service->mutex);
    uvs__release(&service->refs);
    return err;
  }

  uvs__list_append(&to_drop, link_of(dropped));
  uvs__service_hand_back(service, to_drop, UV_ENOBUFS);
  return 0;
}

size_t uvs_cycle_take(uvs_cycle_t* cycle, uvs_item_t** items, size_t max) {
  uvs_service_t* service = cycle->service;
  size_t count = 0;

  uv_mutex_lock(&service->mutex);
  for (int level = UVS__ITEM_LEVELS - 1; level >= 0; level--)
    while (count < max && !uvs__list_empty(&service->items[level]))
      items[count++] = uvs__items_pop(&service->items[level]);

  if (count > 0) {
    cycle->last.took_items = true;
    service->stats.queue_depth -= count;
    uv_cond_broadcast(&service->room);
  }
  uvs__service_unlock(service);
  return count;
}

int uvs_service_when_room(uvs_service_t* service, uvs_future_t** room) {
  int err;

  if (service == NULL || service->options.queue_capacity == 0)
    return UV_EINVAL;

  uv_mutex_lock(&service->mutex);
  err = uvs__notice_add(&service->room_notices, room);
  uvs__service_unlock(service);
  return err;
}

uvs__list_t uvs__queue_clear(uvs_service_t* service) {
  uvs__list_t items = {0};

  for (int level = UVS__ITEM_LEVELS - 1; level >= 0; level--)
    uvs__list_splice(&items, &service->items[level]);

  service->stats.dropped += service->stats.queue_depth;
  service->stats.queue_depth = 0;
  return items;
}
