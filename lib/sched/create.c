#include <string.h>

#include "base/alloc.h"
#include "os/loop_init.h"
#include "sched/advance.h"
#include "sched/close.h"
#include "sched/instances.h"
#include "sched/metrics.h"
#include "sched/own_host.h"

static void free_sched(uvs__refs_t* refs) {
  uvs_sched_t* sched =
      uvs__sched_of(UVS__CONTAINER_OF(refs, uvs__engine_t, refs));

  /* A forked child must not destroy what the parent's threads had locked. */
  if (uvs__engine_inherited(uvs__engine_of(sched)))
    return;

  uvs__own_host_free(sched->own_host);
  uvs__watchdog_destroy(&sched->watchdog);
  uvs__runtime_destroy(&sched->runtime);
  uvs__free_aligned(sched);
}

static int allocate_sched(uvs_sched_t** result, const uvs__config_t* config) {
  size_t name_size = strlen(config->options.name) + 1;
  uvs_sched_t* sched = uvs__calloc_aligned(sizeof(*sched) + name_size);
  uvs__runtime_t* runtime;
  int err;

  if (sched == NULL)
    return UV_ENOMEM;

  runtime = &sched->runtime;
  memcpy(sched->name, config->options.name, name_size);
  uvs__config_copy(&runtime->engine.config, config, sched->name);
  err = uvs__runtime_init(runtime, free_sched);
  if (err != 0)
    goto fail_runtime;
  err = uvs__watchdog_init(&sched->watchdog,
                           &runtime->threads,
                           &runtime->host_check,
                           uvs__metrics_feed_sink);
  if (err != 0)
    goto fail_watchdog;

  uvs__close_init(sched);
  uvs__advance_init(sched);
  *result = sched;
  return 0;

fail_watchdog:
  uvs__runtime_destroy(runtime);
fail_runtime:
  uvs__free_aligned(sched);
  return err;
}

static void do_nothing(uv_work_t* req) {
  (void) req;
}

/* libuv's pool threads inherit their nice value from whichever thread uses the
 * pool first, which must not be a niced one of ours. */
static int start_global_pool(void) {
  uv_loop_t loop;
  uv_work_t req;
  int err = uvs__uv_loop_init(&loop);

  if (err != 0)
    return err;

  uv_queue_work(&loop, &req, do_nothing, NULL);
  uv_cancel((uv_req_t*) &req); /* in case the pool is there, and busy */
  uv_run(&loop, UV_RUN_DEFAULT);
  return uv_loop_close(&loop);
}

static int open_host(uvs_sched_t* sched) {
  const uvs_options_t* options = &uvs__engine_of(sched)->config.options;
  uv_loop_t* host = options->host;
  int err;

  if (options->flags & UVS_OWN_HOST)
    return uvs__own_host_start(&sched->own_host, sched);

  err = host == NULL ? uvs__uv_default_loop(&host) : 0;
  return err != 0 ? err : uvs__close_open_host(sched, host);
}

/* The host comes last, as only a run of its loop could take back what a thread
 * had sent there. */
static int start_sched(uvs_sched_t* sched) {
  const uvs_options_t* options = &uvs__engine_of(sched)->config.options;
  int err = options->nice != 0 ? start_global_pool() : 0;

  if (err == 0)
    err = uvs__threads_create(&sched->runtime.threads,
                              !(options->flags & UVS_LAZY_START));
  return err != 0 ? err : open_host(sched);
}

static int create_sched(uvs_sched_t** result,
                        const uvs_options_t* given,
                        uvs__sched_traits_t traits) {
  uvs__config_t config;
  uvs_sched_t* sched;
  int err =
      result != NULL
          ? uvs__config_init(
                &config, given, traits.most_unblocked, traits.loops_on_demand)
          : UV_EINVAL;

  if (err == 0)
    err = allocate_sched(&sched, &config);
  if (err != 0)
    return err;

  sched->shared = traits.shared;
  err = start_sched(sched);
  if (err != 0) {
    uvs__close_abort(sched);
    uvs__lifecycle_wait(uvs__engine_of(sched), UVS__NEVER);
    uvs__close_join_threads(sched, UVS__NEVER);
    uvs__release(&uvs__engine_of(sched)->refs);
    return err;
  }

  *result = sched;
  uvs__config_warn(&uvs__engine_of(sched)->config, given);
  uvs__instances_add(sched);
  return 0;
}

int uvs__sched_create(uvs_sched_t** sched,
                      const uvs_options_t* options,
                      uvs__sched_traits_t traits) {
  bool cancellable = uvs__thread_allow_cancel(false);
  int err = create_sched(sched, options, traits);

  uvs__thread_allow_cancel(cancellable);
  return err;
}

int uvs_sched_create(uvs_sched_t** sched, const uvs_options_t* options) {
  return uvs__sched_create(sched, options, (uvs__sched_traits_t){0});
}
