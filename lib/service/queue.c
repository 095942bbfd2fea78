/* A queue service's items. */
#include "executors/current.h"
#include "service/service.h"

typedef struct {
  uvs__link_t link;
  uint64_t context;
} item_private_t;

_Static_assert(sizeof(item_private_t) <= sizeof(((uvs_item_t*) NULL)->private_),
               "an item has room for the library's part");

static item_private_t* private_of(uvs_item_t* item) {
  return (item_private_t*) (void*) item->private_;
}

static uvs__link_t* link_of(uvs_item_t* item) {
  return &private_of(item)->link;
}

uint64_t uvs_item_context(const uvs_item_t* item) {
  return ((const item_private_t*) (const void*) item->private_)->context;
}

static uvs_item_t* pop_item(uvs__list_t* items) {
  uvs__link_t* link = uvs__list_pop(items);

  return link == NULL ? NULL : UVS__CONTAINER_OF(link, uvs_item_t, private_);
}

static int level_of(const uvs_item_t* item) {
  return item->priority - UVS_PRIORITY_LOW;
}

static bool is_full(const uvs_service_t* service) {
  return service->queue.depth == (uint64_t) service->options.queue_capacity;
}

static bool may_block(const uvs_service_t* service) {
  return service->options.full_policy == UVS_FULL_BLOCK &&
         !uvs__on_loop_thread() && !uvs__service_on_own_loop(service) &&
         uvs__stepping != service;
}

/* The oldest of the lowest priority, unless `item` ranks below all that wait.
 */
static uvs_item_t* evict_for(uvs__service_queue_t* queue, uvs_item_t* item) {
  for (int level = 0; level <= level_of(item); level++) {
    uvs_item_t* oldest = pop_item(&queue->items[level]);

    if (oldest != NULL) {
      queue->depth--;
      return oldest;
    }
  }
  return item;
}

static int admit_item(uvs_service_t* service,
                      uvs_item_t* item,
                      uvs_item_t** dropped) {
  if (is_full(service) && !uvs__linked(link_of(item)) && may_block(service)) {
    while (uvs__service_accepts(service) && is_full(service))
      uvs__monitor_wait(&service->monitor, UVS__NEVER);
  }
  if (uvs__linked(link_of(item)))
    return UV_EBUSY;
  if (!uvs__service_accepts(service))
    return UV_ESHUTDOWN;

  if (is_full(service)) {
    if (service->options.full_policy == UVS_FULL_DISCARD)
      *dropped = item;
    else if (service->options.full_policy == UVS_FULL_DISCARD_OLDEST)
      *dropped = evict_for(&service->queue, item);
    else
      return UV_EAGAIN;
  }

  private_of(item)->context = uvs_context();
  if (*dropped != item) {
    uvs__list_append(&service->queue.items[level_of(item)], link_of(item));
    service->queue.depth++;
    uvs__consumers_wake_one(service);
  }
  return 0;
}

int uvs_service_push(uvs_service_t* service, uvs_item_t* item) {
  uvs_item_t* dropped = NULL;
  uvs__list_t to_drop = {NULL};
  int err;

  if (service == NULL || item == NULL || service->options.queue_capacity == 0 ||
      item->priority < UVS_PRIORITY_LOW ||
      item->priority > UVS_PRIORITY_CRITICAL)
    return UV_EINVAL;

  /* It may be destroyed while this blocks, or by whoever gets the item. */
  uvs__retain(&service->refs);
  uvs__service_lock(service);
  err = admit_item(service, item, &dropped);
  service->queue.pushed += err == 0;
  service->queue.rejected += err == UV_EAGAIN || err == UV_ESHUTDOWN;
  service->queue.dropped += dropped != NULL;

  if (dropped == NULL) {
    uvs__service_unlock(service);
    uvs__release(&service->refs);
    return err;
  }

  uvs__list_append(&to_drop, link_of(dropped));
  uvs__service_unlock_and_drop(service, to_drop, UV_ENOBUFS);
  return 0;
}

size_t uvs__service_take(uvs_service_t* service,
                         uvs_item_t** items,
                         size_t max) {
  uvs__service_queue_t* queue = &service->queue;
  size_t count = 0;

  for (int level = UVS__LEVELS - 1; level >= 0; level--) {
    while (count < max && !uvs__list_empty(&queue->items[level]))
      items[count++] = pop_item(&queue->items[level]);
  }

  queue->depth -= count;
  if (count > 0)
    uvs__monitor_broadcast(&service->monitor);
  return count;
}

uvs__list_t uvs__service_take_all(uvs_service_t* service) {
  uvs__service_queue_t* queue = &service->queue;
  uvs__list_t items = {NULL};

  for (int level = UVS__LEVELS - 1; level >= 0; level--)
    uvs__list_splice(&items, &queue->items[level]);

  queue->dropped += queue->depth;
  queue->depth = 0;
  return items;
}

void uvs__service_drop(uvs_service_t* service, uvs__list_t* items, int status) {
  /* An abandoned thread must not even touch them: they may have been freed. */
  while (!uvs__list_empty(items) && !uvs__thread_abandoned()) {
    uint64_t own_context;
    uvs_item_t* item;
    uintptr_t outer;

    /* Under the mutex, as a push looks at an item's link. */
    uvs__service_lock(service);
    item = pop_item(items);
    own_context = uvs__context_swap(uvs_item_context(item));
    uvs__service_unlock(service);
    outer = uvs__function_swap((uintptr_t) service->options.on_drop);
    service->options.on_drop(item, status, service->options.data);
    uvs__function_swap(outer);
    uvs__context_swap(own_context);
  }
}

typedef struct {
  uvs_service_t* service; /* a reference, or NULL once that is released */
  uvs__worklist_t worklist;
  uvs__list_t items;
  int status;
} drop_t;

static void drop_and_release(void* arg) {
  drop_t* drop = arg;
  uvs_service_t* service = drop->service;

  uvs__worklist_finish(&drop->worklist);
  if (service == NULL)
    return;

  uvs__service_drop(service, &drop->items, drop->status);
  drop->service = NULL;
  uvs__release(&service->refs);
}

void uvs__service_unlock_and_drop(uvs_service_t* service,
                                  uvs__list_t items,
                                  int status) {
  drop_t drop = {service, uvs__worklist_here(), items, status};

  uvs__service_publish_onto(service, &drop.worklist);
  uvs__thread_run_despite_exit(drop_and_release, &drop);
}
