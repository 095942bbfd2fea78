#include <string.h>

#include "base/alloc.h"
#include "exec/slot.h"
#include "os/loop_init.h"
#include "sched/close.h"
#include "sched/instances.h"
#include "sched/metrics.h"
#include "sched/options.h"
#include "sched/own_host.h"

static void free_sched(uvs__refs_t* refs) {
  uvs__crew_t* crew = UVS__CONTAINER_OF(refs, uvs__crew_t, refs);

  uvs__watchdog_destroy(&uvs__sched_of(crew)->watchdog);
  uvs__crew_destroy(crew);
  uvs__free_aligned(uvs__sched_of(crew));
}

static void on_lookout(uvs__crew_t* crew) {
  uvs__watchdog_look_out(&uvs__sched_of(crew)->watchdog);
}

static int allocate(uvs_sched_t** result,
                    const uvs_options_t* options,
                    unsigned cpus) {
  size_t name_size = strlen(options->name) + 1;
  uvs_sched_t* sched = uvs__calloc_aligned(sizeof(*sched) + name_size);
  int err;

  if (sched == NULL)
    return UV_ENOMEM;

  sched->crew.options = *options;
  sched->crew.options.name = memcpy(sched->name, options->name, name_size);
  sched->crew.refs.destroy = free_sched;
  sched->crew.on_aborted = uvs__close_on_aborted;
  sched->crew.on_terminated = uvs__close_on_terminated;
  sched->crew.on_lookout = on_lookout;

  err = uvs__crew_init(&sched->crew, cpus);
  if (err != 0)
    goto fail_crew;
  err = uvs__watchdog_init(
      &sched->watchdog, &sched->crew, uvs__metrics_feed_sink);
  if (err != 0)
    goto fail_watchdog;

  *result = sched;
  return 0;

fail_watchdog:
  uvs__crew_destroy(&sched->crew);
fail_crew:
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

static int start_threads(uvs__crew_t* crew) {
  int err = crew->options.nice != 0 ? start_global_pool() : 0;

  if (err == 0 && !(crew->options.flags & UVS_LAZY_START))
    err = uvs__slots_prestart(crew, true);

  uv_mutex_lock(&crew->mutex);
  crew->founded = err == 0;
  uv_mutex_unlock(&crew->mutex);
  return err;
}

static int open_users_host(uvs_sched_t* sched) {
  uv_loop_t* host = sched->crew.options.host;
  int err = host == NULL ? uvs__uv_default_loop(&host) : 0;

  if (err == 0)
    err = uvs__close_open_host(sched, host);
  if (err == 0)
    uvs__loop_adopt(&sched->crew.host);
  return err;
}

static int create(uvs_sched_t** result,
                  const uvs_options_t* given,
                  bool shared) {
  unsigned cpus = uv_available_parallelism();
  uvs_options_t options;
  uvs_sched_t* sched;
  int err;

  if (result == NULL)
    return UV_EINVAL;

  err = uvs__options_resolve(&options, given, cpus);
  if (err == 0)
    err = allocate(&sched, &options, cpus);
  if (err != 0)
    return err;

  /* The host's handles come last, as only a run of its loop could close them.
   */
  sched->shared = shared;
  err = start_threads(&sched->crew);
  if (err == 0)
    err = (options.flags & UVS_OWN_HOST) ? uvs__own_host_start(sched)
                                         : open_users_host(sched);

  if (err != 0) {
    uvs__crew_abort(&sched->crew);
    uvs__crew_wait(&sched->crew, UVS__NEVER);
    uvs__slots_join(&sched->crew);
    uvs__release(&sched->crew.refs);
    return err;
  }

  *result = sched;
  uvs__options_warn(given, cpus, &sched->crew.reporter);
  uvs__instances_add(sched);
  return 0;
}

int uvs__sched_create(uvs_sched_t** sched,
                      const uvs_options_t* options,
                      bool shared) {
  bool cancellable = uvs__thread_allow_cancel(false);
  int err = create(sched, options, shared);

  uvs__thread_allow_cancel(cancellable);
  return err;
}

int uvs_sched_create(uvs_sched_t** sched, const uvs_options_t* options) {
  return uvs__sched_create(sched, options, false);
}
