/* A service's run: its start, the ways to stop it, and its end. */
#include <pthread.h>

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

  uvs__service_retain(service);
  service->phase = UVS__SERVICE_RUNNING;
  service->status = 0;
  service->exit_called = false;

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

int uvs_service_stop(uvs_service_t* service, uvs_stop_t how) {
  uvs__list_t unused = {0};
  uvs__service_phase_t phase = UVS__SERVICE_HALTING;

  if (service == NULL || (how != UVS_STOP_NOW && how != UVS_STOP_DRAIN))
    return UV_EINVAL;

  /* A hook may destroy the service before this returns. */
  uvs__service_retain(service);
  uv_mutex_lock(&service->mutex);
  if (service->phase == UVS__SERVICE_FRESH) {
    phase = UVS__SERVICE_STOPPED;
    uvs__queue_clear(service, &unused);
  } else if (how == UVS_STOP_DRAIN && service->options.queue_capacity > 0) {
    phase = UVS__SERVICE_DRAINING;
  }
  uvs__service_wind_down(service, phase, 0);
  uvs__service_unlock(service);

  uvs__queue_hand_back(service, &unused);
  uvs__service_release(service);
  return 0;
}

/* Each hook is ticked off before it is called, so that this can start over. */
static void call_last_hooks(uvs_service_t* service) {
  const uvs_service_options_t* options = &service->options;

  if (!service->prepared) {
    int status;

    service->prepared = true;
    status = options->on_start != NULL ? options->on_start(options->data) : 0;
    if (status < 0 && service->status == 0)
      service->status = status;
  }

  uvs__queue_hand_back(service, &service->leftovers);

  if (!service->exit_called) {
    service->exit_called = true;
    if (options->on_exit != NULL)
      options->on_exit(service->status, options->data);
  }
}

/* While the phase is ENDING, nobody else looks at the run's fields. */
void uvs__service_end_run(void* arg) {
  uvs_service_t* service = arg;
  uvs__list_t notices = {0};
  int status;

  /* A hook may end the thread. */
  pthread_cleanup_push(uvs__service_end_run, service);
  call_last_hooks(service);
  pthread_cleanup_pop(0);

  uv_mutex_lock(&service->mutex);
  uvs__lag_stop(service);
  if (service->options.executor == NULL)
    uvs__home_release(service->executor);
  service->phase = UVS__SERVICE_STOPPED;
  status = service->status;
  uvs__list_splice(&notices, &service->stop_notices);
  uv_mutex_unlock(&service->mutex);

  uvs__service_release(service);
  uvs__notices_deliver(&notices, status);
}

int uvs_service_when_stopped(uvs_service_t* service, uvs_future_t** stopped) {
  uvs__list_t at_once = {0};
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

  uvs__notices_deliver(&at_once, status);
  return err;
}
