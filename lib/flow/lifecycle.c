/* A service's run: its start, and the ways to stop it. */
#include "exec/executor.h"
#include "exec/home.h"
#include "flow/notice.h"
#include "flow/service.h"

static int begin_run(uvs_service_t* service) {
  int err = uvs__lag_start(service);

  if (err == 0)
    err = uvs__consumer_start(service, 0);
  if (err != 0) {
    uvs__lag_stop(service);
    return err;
  }

  uvs__retain(&service->refs);
  service->phase = UVS__SERVICE_RUNNING;
  service->status = 0;

  /* The first consumer is out, so a refusal now ends the run as any other. */
  for (int i = 1; i < service->options.consumers && err == 0; i++)
    err = uvs__consumer_start(service, i);
  if (err != 0)
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, err);

  return 0;
}

static void warn_of_many_consumers(const uvs_service_options_t* options) {
  int threads = uvs__executor_threads(options->executor);

  if (options->consumers > 2 * threads)
    uvs__executor_warn(options->executor,
                       UVS_EVENT_MANY_THREADS,
                       "service \"%s\" has %d consumers for %d threads",
                       options->name,
                       options->consumers,
                       threads);
}

int uvs_service_start(uvs_service_t* service) {
  uvs_executor_t* executor;
  int err = 0;

  if (service == NULL)
    return UV_EINVAL;

  executor = service->options.executor;
  if (executor != NULL)
    warn_of_many_consumers(&service->options);
  else if (uvs__service_on_own_loop(service))
    err = uvs__home_acquire(service->options.loop, &executor);
  else
    err = UV_EINVAL;
  if (err != 0)
    return err;

  uv_mutex_lock(&service->mutex);
  if (uvs__service_in_run(service)) {
    err = service->phase == UVS__SERVICE_RUNNING ? UV_EALREADY : UV_EBUSY;
  } else {
    service->executor = executor;
    service->prepared = false;
    err = begin_run(service);
  }
  if (err != 0 && service->options.executor == NULL)
    uvs__home_release(executor);
  uvs__service_unlock(service);
  return err;
}

void uvs__service_wind_down(uvs_service_t* service,
                            uvs__service_phase_t phase,
                            int status) {
  if (service->phase >= phase)
    return;

  if (status != 0)
    service->status = status;
  service->phase = phase;
  uv_cond_broadcast(&service->room);
  uvs__consumers_rouse(service);
}

static void stop_and_release(uvs_service_t* service, uvs_stop_t how) {
  uvs__list_t unused = {0};
  uvs__service_phase_t phase = UVS__SERVICE_HALTING;

  uv_mutex_lock(&service->mutex);
  if (service->phase == UVS__SERVICE_FRESH) {
    phase = UVS__SERVICE_STOPPED;
    unused = uvs__queue_clear(service);
  } else if (how == UVS_STOP_DRAIN && service->options.queue_capacity > 0) {
    phase = UVS__SERVICE_DRAINING;
  }
  uvs__service_wind_down(service, phase, 0);
  uvs__service_hand_back(service, unused, UV_ECANCELED);
}

int uvs_service_stop(uvs_service_t* service, uvs_stop_t how) {
  if (service == NULL || (how != UVS_STOP_NOW && how != UVS_STOP_DRAIN))
    return UV_EINVAL;

  /* A hook may destroy the service before this returns. */
  uvs__retain(&service->refs);
  stop_and_release(service, how);
  return 0;
}

void uvs_service_destroy(uvs_service_t* service) {
  if (service != NULL)
    stop_and_release(service, UVS_STOP_NOW);
}

int uvs_service_when_stopped(uvs_service_t* service, uvs_future_t** stopped) {
  uvs__list_t at_once = {0};
  uvs__agenda_t nobody_waits = {0};
  int status = 0;
  int err;

  if (service == NULL)
    return UV_EINVAL;

  uv_mutex_lock(&service->mutex);
  if (uvs__service_in_run(service)) {
    err = uvs__notice_add(&service->stop_notices, stopped);
  } else {
    err = uvs__notice_add(&at_once, stopped);
    status = service->status;
  }
  uv_mutex_unlock(&service->mutex);

  uvs__notices_settle(&at_once, status, &nobody_waits);
  return err;
}
