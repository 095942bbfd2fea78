/* Waking, pausing and resuming a service, and telling those who wait for it. */
#include "flow/notice.h"
#include "flow/service.h"

void uvs__service_unlock_onto(uvs_service_t* service, uvs__agenda_t* agenda) {
  uvs__list_t room = {0};
  uvs__list_t pause = {0};
  int room_status = uvs__service_accepts(service) ? 0 : UV_ESHUTDOWN;
  int pause_status = service->paused ? 0 : UV_ECANCELED;

  if (room_status != 0 || service->stats.queue_depth <=
                              (uint64_t) service->options.queue_capacity / 2)
    uvs__list_splice(&room, &service->room_notices);
  if (pause_status != 0 || service->stats.active == 0)
    uvs__list_splice(&pause, &service->pause_notices);
  uv_mutex_unlock(&service->mutex);

  uvs__notices_settle(&room, room_status, agenda);
  uvs__notices_settle(&pause, pause_status, agenda);
}

void uvs__service_unlock(uvs_service_t* service) {
  uvs__agenda_t agenda = {.here = uvs_current()};

  uvs__service_unlock_onto(service, &agenda);
  uvs__agenda_finish(&agenda);
}

void uvs_service_wake(uvs_service_t* service) {
  uv_mutex_lock(&service->mutex);
  for (int i = 0; i < service->options.consumers; i++)
    service->consumers[i].woken = true;
  uvs__consumers_rouse(service);
  uv_mutex_unlock(&service->mutex);
}

int uvs_service_pause(uvs_service_t* service, uvs_future_t** paused) {
  int err = 0;

  if (service == NULL)
    return UV_EINVAL;

  uv_mutex_lock(&service->mutex);
  if (paused != NULL)
    err = uvs__notice_add(&service->pause_notices, paused);
  if (err == 0)
    service->paused = true;
  uvs__service_unlock(service);
  return err;
}

void uvs_service_resume(uvs_service_t* service) {
  uv_mutex_lock(&service->mutex);
  service->paused = false;
  uvs__consumers_rouse(service);
  uvs__service_unlock(service);
}
