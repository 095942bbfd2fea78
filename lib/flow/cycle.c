/* What a cycle may ask for. */
#include "base/alloc.h"
#include "flow/service.h"

/* Apart from the consumer, because a notification that is under way cannot be
 * called off, and the consumer must not have to wait for it. */
struct uvs__await_s {
  uvs__watcher_t watcher;
  uvs_service_t* service; /* a reference */
};

static void free_await(uvs__await_t* await) {
  uvs__release(&await->service->refs);
  uvs__free(await);
}

static void on_settled(uvs__watcher_t* watcher, uvs__agenda_t* agenda) {
  uvs__await_t* await = UVS__CONTAINER_OF(watcher, uvs__await_t, watcher);

  (void) agenda;
  uv_mutex_lock(&await->service->mutex);
  uvs__consumers_rouse(await->service);
  uv_mutex_unlock(&await->service->mutex);
  free_await(await);
}

void uvs__cycle_end_await(uvs_cycle_t* cycle) {
  uvs_future_t* future = cycle->awaited;

  if (future != NULL &&
      uvs__future_unwatch(future, (uvs__watcher_t*) cycle->await))
    free_await(cycle->await);

  cycle->awaited = NULL;
  uvs_future_release(future);
}

int uvs_cycle_await(uvs_cycle_t* cycle, uvs_future_t* future) {
  uvs__await_t* await;

  if (future == NULL)
    return UV_EINVAL;

  await = uvs__malloc(sizeof(*await));
  if (await == NULL)
    return UV_ENOMEM;

  *await = (uvs__await_t){{.notify = on_settled}, cycle->service};
  uvs__retain(&cycle->service->refs);
  uvs_future_retain(future);
  uvs__cycle_end_await(cycle);

  cycle->awaited = future;
  cycle->await = await;
  if (!uvs__future_watch(future, &await->watcher))
    free_await(await);
  return 0;
}

int uvs_cycle_sleep(uvs_cycle_t* cycle, uint64_t ms) {
  cycle->last.sleeps = true;
  cycle->last.sleep_ms = ms;
  return 0;
}

void uvs_cycle_hurry(uvs_cycle_t* cycle) {
  cycle->last.hurries = true;
}

int uvs_cycle_cancelled(const uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  bool halting;

  uv_mutex_lock(&service->mutex);
  halting = service->phase == UVS__SERVICE_HALTING;
  uv_mutex_unlock(&service->mutex);

  return halting ||
         (service->options.executor != NULL && uvs_cancelled(&cycle->task));
}

int uvs_cycle_consumer(const uvs_cycle_t* cycle) {
  return cycle->index;
}
