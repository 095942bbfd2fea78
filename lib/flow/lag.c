/* Measuring a paced service's host loop.
 *
 * The probe is a timer on the host that is never due. A cycle that begins makes
 * it due now, and the lag is how long it takes to run. So an idle service wakes
 * nobody, and a host that closes ends the probe rather than leave it dangling.
 */
#include "base/alloc.h"
#include "flow/service.h"

struct uvs__lag_probe_s {
  uvs_task_t task;
  uvs_service_t* service; /* a reference; its mutex guards the rest */
  uint64_t sent_at;
  uint64_t lag; /* of the last one that arrived */
  bool under_way;
};

static int on_arrival(uvs_task_t* task) {
  uvs__lag_probe_t* probe = task->data;

  uv_mutex_lock(&probe->service->mutex);
  probe->lag = uv_hrtime() - probe->sent_at;
  probe->under_way = false;
  uv_mutex_unlock(&probe->service->mutex);
  return 0;
}

static void on_probe_done(uvs_task_t* task, int status) {
  uvs__lag_probe_t* probe = task->data;
  uvs_service_t* service = probe->service;

  (void) status;
  uv_mutex_lock(&service->mutex);
  if (service->probe == probe)
    service->probe = NULL;
  uv_mutex_unlock(&service->mutex);

  uvs__release(&service->refs);
  uvs__free(probe);
}

int uvs__lag_start(uvs_service_t* service) {
  const uvs_service_options_t* options = &service->options;
  uvs__lag_probe_t* probe;
  int err;

  if (options->pace.host == NULL)
    return 0;

  probe = uvs__malloc(sizeof(*probe));
  if (probe == NULL)
    return UV_ENOMEM;

  *probe = (uvs__lag_probe_t){
      .task = {.data = probe,
               .label = options->name,
               .reply_to = options->pace.host},
      .service = service,
  };
  err = uvs_repeat(options->pace.host,
                   &probe->task,
                   on_arrival,
                   on_probe_done,
                   UVS_FOREVER,
                   UVS_FOREVER,
                   UVS_FIXED_DELAY);
  if (err != 0) {
    uvs__free(probe);
    return err;
  }

  uvs__retain(&service->refs);
  service->probe = probe;
  service->pace = (uvs__pace_t){
      .target_lag = (uint64_t) options->pace.target_lag_us * UVS__US,
      .min_share = options->pace.min_share,
      .share = 100,
  };
  return 0;
}

void uvs__lag_stop(uvs_service_t* service) {
  if (service->probe != NULL)
    uvs_cancel(&service->probe->task);
  service->probe = NULL;
}

void uvs__lag_sample(uvs_service_t* service, uint64_t now) {
  uvs__lag_probe_t* probe = service->probe;

  if (probe == NULL || probe->under_way ||
      now - probe->sent_at < UVS__PACE_STEP)
    return;

  probe->sent_at = now;
  probe->under_way = uvs_reschedule(&probe->task, 0) == 0;
}

uint64_t uvs__lag_rest(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uvs__lag_probe_t* probe = service->probe;
  uint64_t now;
  uint64_t lag;
  uint64_t rest;

  if (probe == NULL)
    return 0;

  /* A host that is stuck never answers. */
  now = uv_hrtime();
  lag = probe->lag;
  if (probe->under_way && now - probe->sent_at > lag)
    lag = now - probe->sent_at;

  service->stats.lag_us = lag / UVS__US;
  uvs__pace_adjust(&service->pace, lag, now);
  rest = uvs__pace_rest(
      &service->pace, &cycle->rest, cycle->last.began, cycle->last.ended);
  return cycle->last.hurries ? 0 : rest;
}
