/* Creating a service, and freeing it. */
#include "service/service.h"

#include "base/alloc.h"
#include "engine/option.h"
#include "executors/loop.h"
#include "os/loop_init.h"

#define MAX_CONSUMERS 1024

static bool resolve_service_options(uvs_service_options_t* options,
                                    const uvs__reporter_t* reporter) {
  const uvs__number_option_t numbers[] = {
      {UVS__OPTION(options, consumers), 0, MAX_CONSUMERS, 1},
      {UVS__OPTION(options, priority),
       UVS_PRIORITY_LOW,
       UVS_PRIORITY_CRITICAL,
       0},
      {UVS__OPTION(options, backoff_ms), UVS_OFF, INT32_MAX, 10},
      {UVS__OPTION(options, max_backoff_ms), 0, INT32_MAX, 5000},
      {UVS__OPTION(options, queue_capacity), 0, INT32_MAX, 0},
      {UVS__OPTION(options, full_policy), 0, UVS_FULL_DISCARD_OLDEST, 0},
      {UVS__OPTION(options, pace.target_lag_us), 0, INT32_MAX, 1000},
      {UVS__OPTION(options, pace.min_share), 0, 100, 10},
  };

  if (options->cycle == NULL)
    uvs__report(reporter,
                uvs__bad_option,
                "cycle is NULL; set it to the service's function");
  else if (options->queue_capacity > 0 && options->on_drop == NULL)
    uvs__report(reporter,
                uvs__bad_option,
                "on_drop is NULL; set it, as a service with a queue must be "
                "able to give items back");
  else
    return uvs__resolve_numbers(reporter, numbers, UVS__ARRAY_SIZE(numbers)) &&
           uvs__reserved_is_zero(
               reporter, options->reserved, UVS__ARRAY_SIZE(options->reserved));
  return false;
}

static int fill_defaults(uvs_service_options_t* options) {
  static const uvs__reporter_t silent;
  const uvs__engine_t* engine =
      options->executor != NULL ? options->executor->engine : NULL;

  if (!resolve_service_options(
          options, engine != NULL ? &engine->config.reporter : &silent))
    return UV_EINVAL;
  if (options->name == NULL)
    options->name = "service";

  if (options->executor == NULL && options->loop == NULL)
    return uvs__uv_default_loop(&options->loop);
  return 0;
}

static void free_service(uvs__refs_t* refs) {
  uvs_service_t* service = UVS__CONTAINER_OF(refs, uvs_service_t, refs);

  uvs__backlog_close(&service->metrics);
  uvs__monitor_destroy(&service->monitor);
  uvs__free(service);
}

static int open_metrics(uvs_service_t* service,
                        const uvs_service_options_t* given) {
  if (given->name == NULL || given->name[0] == '\0' ||
      given->executor == NULL || given->executor->engine == NULL)
    return 0;
  return uvs__backlog_open(
      &service->metrics, given->executor->engine, UVS__OF_SERVICE, given->name);
}

int uvs_service_create(uvs_service_t** service,
                       const uvs_service_options_t* options) {
  uvs_service_options_t filled;
  uvs_service_t* made;
  int err;

  if (service == NULL || options == NULL)
    return UV_EINVAL;

  filled = *options;
  err = fill_defaults(&filled);
  if (err != 0)
    return err;

  made = uvs__calloc(
      1, sizeof(*made) + (size_t) filled.consumers * sizeof(uvs_cycle_t));
  if (made == NULL)
    return UV_ENOMEM;

  err = uvs__monitor_init(&made->monitor, UVS__LOCK_SERVICE);
  if (err != 0) {
    uvs__free(made);
    return err;
  }

  made->options = filled;
  made->creator = uv_thread_self();
  uvs__refs_init(&made->refs, free_service);
  err = open_metrics(made, options);
  if (err != 0)
    uvs__release(&made->refs);
  else
    *service = made;
  return err;
}

static bool is_on_loop(uvs_executor_t* executor, void* uv) {
  return uvs__loop_binding(uvs__loop_of(executor))->uv == uv;
}

bool uvs__service_on_own_loop(const uvs_service_t* service) {
  uv_thread_t self = uv_thread_self();

  return service->options.executor == NULL &&
         (uv_thread_equal(&self, &service->creator) ||
          uvs__bindings_any_here(is_on_loop, service->options.loop));
}

void uvs_service_stats(uvs_service_t* service, uvs_service_stats_t* stats) {
  uvs__service_lock(service);
  *stats = (uvs_service_stats_t){
      .consumers = service->consumers.live,
      .active = service->consumers.active,
      .paused = service->run.paused,
      .share = service->lag.probe != NULL ? service->lag.pace.share : 100,
      .lag_us = service->lag.last_us,
      .queue_depth = service->queue.depth,
      .cycles = service->consumers.cycles,
      .errors = service->consumers.errors,
      .pushed = service->queue.pushed,
      .rejected = service->queue.rejected,
      .dropped = service->queue.dropped};
  uvs__service_unlock(service);
}
