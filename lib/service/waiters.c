/* The futures of those who wait for room, a pause or the end of a run. */
#include "service/service.h"

static uvs_promise_t* promise_of(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs_promise_t, link);
}

/* Polling with a timeout leaves a cancelled future behind each time, as the
 * newest or, among several pollers, the oldest. */
static void prune(uvs__list_t* promises) {
  for (int i = 0; i < 2 && !uvs__list_empty(promises); i++) {
    uvs__link_t* link = i == 0 ? promises->head : promises->head->prev;

    if (!uvs__future_pending(&promise_of(link)->future)) {
      uvs__list_remove(promises, link);
      uvs_promise_release(promise_of(link));
    }
  }
}

int uvs__service_add_waiter(uvs_service_t* service,
                            uvs__service_wait_t wait,
                            uvs_future_t** future) {
  uvs_promise_t* promise;
  int err = uvs_promise_create(&promise, future);

  if (err != 0)
    return err;

  prune(&service->waiters.promises[wait]);
  uvs__list_append(&service->waiters.promises[wait], &promise->link);
  return 0;
}

/* UVS_PENDING while the wait goes on. */
static int outcome_of(const uvs_service_t* service, uvs__service_wait_t wait) {
  const uvs__service_run_t* run = &service->run;

  if (wait == UVS__WAIT_FOR_STOP)
    return run->phase == UVS__SERVICE_FRESH ||
                   run->phase == UVS__SERVICE_STOPPED
               ? run->status
               : UVS_PENDING;

  if (wait == UVS__WAIT_FOR_PAUSE) {
    if (!run->paused)
      return UV_ECANCELED;
    return service->consumers.active == 0 ? 0 : UVS_PENDING;
  }

  if (!uvs__service_accepts(service))
    return UV_ESHUTDOWN;
  return service->queue.depth <= (uint64_t) service->options.queue_capacity / 2
             ? 0
             : UVS_PENDING;
}

void uvs__service_publish_onto(uvs_service_t* service,
                               uvs__worklist_t* worklist) {
  uvs__list_t over[UVS__SERVICE_WAITS] = {{NULL}};
  int status[UVS__SERVICE_WAITS];
  uvs__link_t* link;

  for (uvs__service_wait_t wait = 0; wait < UVS__SERVICE_WAITS; wait++) {
    status[wait] = outcome_of(service, wait);
    if (status[wait] != UVS_PENDING)
      uvs__list_splice(&over[wait], &service->waiters.promises[wait]);
  }
  uvs__service_unlock(service);

  for (uvs__service_wait_t wait = 0; wait < UVS__SERVICE_WAITS; wait++) {
    while ((link = uvs__list_pop(&over[wait])) != NULL) {
      uvs__future_settle(&promise_of(link)->future, status[wait], worklist);
      uvs_promise_release(promise_of(link));
    }
  }
}

void uvs__service_publish(uvs_service_t* service) {
  uvs__worklist_t worklist = uvs__worklist_here();

  uvs__service_publish_onto(service, &worklist);
  uvs__worklist_finish(&worklist);
}

static int wait_for(uvs_service_t* service,
                    uvs__service_wait_t wait,
                    uvs_future_t** future) {
  int err;

  uvs__service_lock(service);
  err = uvs__service_add_waiter(service, wait, future);
  uvs__service_publish(service);
  return err;
}

int uvs_service_when_stopped(uvs_service_t* service, uvs_future_t** stopped) {
  return service != NULL ? wait_for(service, UVS__WAIT_FOR_STOP, stopped)
                         : UV_EINVAL;
}

int uvs_service_when_room(uvs_service_t* service, uvs_future_t** room) {
  if (service == NULL || service->options.queue_capacity == 0)
    return UV_EINVAL;
  return wait_for(service, UVS__WAIT_FOR_ROOM, room);
}
