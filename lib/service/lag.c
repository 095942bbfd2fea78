/* Measuring a paced service's host loop.
 *
 * The probe is a deferred task on the host. A cycle that begins resumes
 * it, and the lag is how long it takes to run. So an idle service wakes
 * nobody, and a host that closes ends the probe rather than leave it dangling.
 */
#include "base/alloc.h"
#include "service/service.h"
#include "submit/submit.h"

struct uvs__lag_probe_s {
  uvs_task_t task;
  uvs_service_t* service; /* a reference; its mutex guards the rest */
  uint64_t sent_at;
  uint64_t lag; /* of the last one that arrived */
  bool under_way;
};

/* On the host's clock, which need not be the consumers'. */
static uint64_t probe_now(const uvs__lag_probe_t* probe) {
  return uvs__engine_now(probe->task.reply_to->engine);
}

static int on_arrival(uvs_task_t* task) {
  uvs__lag_probe_t* probe = task->data;

  uvs__service_lock(probe->service);
  probe->lag = probe_now(probe) - probe->sent_at;
  probe->under_way = false;
  uvs__service_unlock(probe->service);
  return 0;
}

static void on_probe_done(uvs_task_t* task, int status) {
  uvs__lag_probe_t* probe = task->data;
  uvs_service_t* service = probe->service;

  (void) status;
  uvs__service_lock(service);
  if (service->lag.probe == probe)
    service->lag.probe = NULL;
  uvs__service_unlock(service);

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
  err = uvs__defer(options->pace.host,
                   &probe->task,
                   on_arrival,
                   on_probe_done,
                   UVS_FOREVER,
                   UVS__JOB_REPEATS);
  if (err != 0) {
    uvs__free(probe);
    return err;
  }

  uvs__retain(&service->refs);
  service->lag.probe = probe;
  service->lag.pace = (uvs__pace_t){
      .target_lag = (uint64_t) options->pace.target_lag_us * UVS__US,
      .min_share = options->pace.min_share,
      .share = 100,
  };
  return 0;
}

void uvs__lag_stop(uvs_service_t* service) {
  if (service->lag.probe != NULL)
    uvs_cancel(&service->lag.probe->task);
  service->lag.probe = NULL;
}

void uvs__lag_sample(uvs_service_t* service) {
  uvs__lag_probe_t* probe = service->lag.probe;

  if (probe == NULL || probe->under_way ||
      probe_now(probe) - probe->sent_at < UVS__PACE_STEP)
    return;

  probe->sent_at = probe_now(probe);
  probe->under_way = uvs_reschedule(&probe->task, 0) == 0;
}

uint64_t uvs__lag_rest(uvs_service_t* service,
                       uvs__rest_t* rest,
                       const uvs__cycle_log_t* cycle) {
  uvs__lag_probe_t* probe = service->lag.probe;
  uint64_t now;
  uint64_t lag;
  uint64_t length;

  if (probe == NULL)
    return 0;

  /* A host that is stuck never answers. */
  now = probe_now(probe);
  lag = probe->lag;
  if (probe->under_way && now - probe->sent_at > lag)
    lag = now - probe->sent_at;

  service->lag.last_us = lag / UVS__US;
  uvs__pace_adjust(&service->lag.pace, lag, now);
  length = uvs__pace_rest(&service->lag.pace, rest, cycle->began, cycle->ended);
  return cycle->hurries ? 0 : length;
}
