/* Creating a service, and freeing it. */
#include "service/service.h"

#include "base/alloc.h"
#include "executors/loop.h"
#include "os/loop_init.h"

#define MAX_CONSUMERS 1024

static bool in_range(int32_t value, int32_t low, int32_t high) {
  return value >= low && value <= high;
}

static bool options_valid(const uvs_service_options_t* options) {
  for (size_t i = 0; i < sizeof(options->reserved) / sizeof(void*); i++)
    if (options->reserved[i] != NULL)
      return false;

  return options->cycle != NULL &&
         in_range(options->consumers, 0, MAX_CONSUMERS) &&
         in_range(options->priority, UVS_PRIORITY_LOW, UVS_PRIORITY_CRITICAL) &&
         options->backoff_ms >= UVS_OFF && options->max_backoff_ms >= 0 &&
         options->queue_capacity >= 0 &&
         (options->queue_capacity == 0 || options->on_drop != NULL) &&
         in_range(
             options->full_policy, UVS_FULL_BLOCK, UVS_FULL_DISCARD_OLDEST) &&
         options->pace.target_lag_us >= 0 &&
         in_range(options->pace.min_share, 0, 100);
}

static void default_to(int32_t* option, int32_t value) {
  if (*option == 0)
    *option = value;
}

static int fill_defaults(uvs_service_options_t* options) {
  if (options->name == NULL)
    options->name = "service";

  default_to(&options->consumers, 1);
  default_to(&options->backoff_ms, 10);
  default_to(&options->max_backoff_ms, 5000);
  default_to(&options->pace.target_lag_us, 1000);
  default_to(&options->pace.min_share, 10);

  if (options->executor == NULL && options->loop == NULL)
    return uvs__uv_default_loop(&options->loop);
  return 0;
}

static void free_service(uvs__refs_t* refs) {
  uvs_service_t* service = UVS__CONTAINER_OF(refs, uvs_service_t, refs);

  uvs__monitor_destroy(&service->monitor);
  uvs__free(service);
}

int uvs_service_create(uvs_service_t** service,
                       const uvs_service_options_t* options) {
  uvs_service_options_t filled;
  uvs_service_t* made;
  int err;

  if (service == NULL || options == NULL || !options_valid(options))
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
  *service = made;
  return 0;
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
