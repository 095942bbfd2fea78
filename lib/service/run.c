/* A service's run: its start, pauses, the ways to stop it, and its end. */
#include "executors/current.h"
#include "service/service.h"

static int begin_run(uvs_service_t* service) {
  int err = uvs__lag_start(service);

  if (err == 0)
    err = uvs__consumer_start(service, 0);
  if (err != 0) {
    uvs__lag_stop(service);
    return err;
  }

  uvs__retain(&service->refs);
  service->run.phase = UVS__SERVICE_RUNNING;
  service->run.status = 0;

  /* The first consumer is out, so a refusal now ends the run as any other. */
  for (int i = 1; i < service->options.consumers && err == 0; i++)
    err = uvs__consumer_start(service, i);
  if (err != 0)
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, err);
  return 0;
}

static void warn_of_many_consumers(const uvs_service_options_t* options) {
  const uvs__engine_t* engine = options->executor->engine;
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_THREADS, .level = UVS_LEVEL_WARN, .thread = -1};
  int threads = uvs__executor_private(options->executor)
                    ? engine->config.options.threads
                    : 1;

  if (engine != NULL && options->consumers > 2 * threads)
    uvs__report(&engine->config.reporter,
                event,
                "service \"%s\" has %d consumers for %d threads",
                options->name,
                options->consumers,
                threads);
}

int uvs_service_start(uvs_service_t* service) {
  uvs__service_run_t* run;
  uvs_executor_t* executor;
  int err = 0;

  if (service == NULL)
    return UV_EINVAL;

  executor = service->options.executor;
  if (executor != NULL)
    warn_of_many_consumers(&service->options);
  else if (!uvs__service_on_own_loop(service))
    err = UV_EINVAL;
  else
    err = uvs__reply_executor_acquire(&executor, service->options.loop);
  if (err != 0)
    return err;

  uvs__service_lock(service);
  run = &service->run;
  if (run->phase == UVS__SERVICE_FRESH || run->phase == UVS__SERVICE_STOPPED) {
    run->executor = executor;
    run->start_hook_called = false;
    err = begin_run(service);
  } else {
    err = run->phase == UVS__SERVICE_RUNNING ? UV_EALREADY : UV_EBUSY;
  }
  if (err != 0 && service->options.executor == NULL)
    uvs__reply_executor_release(executor);
  uvs__service_publish(service);
  return err;
}

void uvs__service_wind_down(uvs_service_t* service,
                            uvs__service_phase_t phase,
                            int status) {
  if (service->run.phase >= phase)
    return;

  if (status != 0)
    service->run.status = status;
  service->run.phase = phase;
  uvs__monitor_broadcast(&service->monitor);
  uvs__consumers_wake_all(service);
}

void uvs__service_note_start_hook(uvs_service_t* service, int result) {
  service->run.start_hook_called = true;
  if (result < 0) {
    service->run.status = result; /* also if it was stopped meanwhile */
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, 0);
  }
  uvs__consumers_wake_all(service);
}

static void stop_and_release(uvs_service_t* service, uvs_stop_t how) {
  uvs__list_t unused = {NULL};
  uvs__service_phase_t phase = UVS__SERVICE_HALTING;

  uvs__service_lock(service);
  if (service->run.phase == UVS__SERVICE_FRESH) {
    phase = UVS__SERVICE_STOPPED;
    unused = uvs__service_take_all(service);
  } else if (how == UVS_STOP_DRAIN && service->options.queue_capacity > 0) {
    phase = UVS__SERVICE_DRAINING;
  }
  uvs__service_wind_down(service, phase, 0);
  uvs__service_unlock_and_drop(service, unused, UV_ECANCELED);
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

int uvs_service_pause(uvs_service_t* service, uvs_future_t** paused) {
  int err = 0;

  if (service == NULL)
    return UV_EINVAL;

  uvs__service_lock(service);
  if (paused != NULL)
    err = uvs__service_add_waiter(service, UVS__WAIT_FOR_PAUSE, paused);
  if (err == 0)
    service->run.paused = true;
  uvs__service_publish(service);
  return err;
}

void uvs_service_resume(uvs_service_t* service) {
  uvs__service_lock(service);
  service->run.paused = false;
  uvs__consumers_wake_all(service);
  uvs__service_publish(service);
}

/* The calls that are owed at the end of a run. Any of them may end the thread,
 * and the rest are made all the same. */
typedef struct {
  uvs_service_t* service; /* a reference, or NULL once that is released */
  uvs__worklist_t worklist;
  uvs__list_t items;
  bool exit_called;
} teardown_t;

/* While the phase is ENDING, no other thread looks at the run's fields. */
static void call_last_hooks(teardown_t* teardown) {
  uvs_service_t* service = teardown->service;
  const uvs_service_options_t* options = &service->options;
  uvs__service_run_t* run = &service->run;
  uintptr_t outer = uvs__function_swap((uintptr_t) options->on_start);

  /* The executor shut down before the first step. */
  if (!run->start_hook_called && !uvs__thread_abandoned()) {
    int status;

    run->start_hook_called = true;
    status = options->on_start != NULL ? options->on_start(options->data) : 0;
    if (status < 0 && run->status == 0)
      run->status = status;
  }

  uvs__service_drop(service, &teardown->items, UV_ECANCELED);

  if (!teardown->exit_called && !uvs__thread_abandoned()) {
    teardown->exit_called = true;
    uvs__function_swap((uintptr_t) options->on_exit);
    if (options->on_exit != NULL)
      options->on_exit(run->status, options->data);
  }
  uvs__function_swap(outer);
}

static void tear_down_run(void* arg) {
  teardown_t* teardown = arg;
  uvs_service_t* service = teardown->service;

  uvs__worklist_finish(&teardown->worklist);
  if (service == NULL)
    return;

  call_last_hooks(teardown);
  uvs__service_lock(service);
  uvs__lag_stop(service);
  if (service->options.executor == NULL)
    uvs__reply_executor_release(service->run.executor);
  service->run.phase = UVS__SERVICE_STOPPED;
  uvs__service_publish_onto(service, &teardown->worklist);

  teardown->service = NULL;
  uvs__release(&service->refs);
  uvs__worklist_finish(&teardown->worklist);
}

void uvs__service_end_run(uvs_service_t* service) {
  teardown_t teardown = {.service = service,
                         .worklist = uvs__worklist_here(),
                         .items = uvs__service_take_all(service)};

  uvs__service_wind_down(service, UVS__SERVICE_ENDING, 0);
  uvs__service_publish_onto(service, &teardown.worklist);
  uvs__thread_run_despite_exit(tear_down_run, &teardown);
}
