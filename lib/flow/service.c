/* Creating a service, and freeing it. */
#include "flow/service.h"

#include "base/alloc.h"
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

  uv_cond_destroy(&service->room);
  uv_mutex_destroy(&service->mutex);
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

  err = uv_mutex_init(&made->mutex);
  if (err != 0)
    goto free_memory;

  err = uv_cond_init(&made->room);
  if (err != 0)
    goto destroy_mutex;

  made->options = filled;
  made->creator = uv_thread_self();
  atomic_init(&made->refs.count, 1);
  made->refs.destroy = free_service;
  *service = made;
  return 0;

destroy_mutex:
  uv_mutex_destroy(&made->mutex);
free_memory:
  uvs__free(made);
  return err;
}

bool uvs__service_on_own_loop(const uvs_service_t* service) {
  uv_thread_t self = uv_thread_self();

  return service->options.executor == NULL &&
         uv_thread_equal(&self, &service->creator);
}

void uvs_service_stats(uvs_service_t* service, uvs_service_stats_t* stats) {
  uv_mutex_lock(&service->mutex);
  *stats = service->stats;
  stats->paused = service->paused;
  stats->share = service->probe != NULL ? service->pace.share : 100;
  uv_mutex_unlock(&service->mutex);
}
