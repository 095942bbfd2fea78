/* A consumer's loop: arm a timer for the next step, take it, and look again. */
#include "flow/once.h"
#include "flow/service.h"

UVS__THREAD_LOCAL const uvs_service_t* uvs__stepping;

static uvs__step_t choose_step(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uint64_t now = uv_hrtime();

  if (uvs__consumer_should_end(cycle) || uvs__consumer_due(cycle) > now)
    return UVS__STEP_NONE;
  if (!service->prepared)
    return UVS__STEP_START_HOOK;

  cycle->woken = false;
  cycle->last =
      (uvs__cycle_log_t){.began = now,
                         .ended = now,
                         .drains = service->phase == UVS__SERVICE_DRAINING};
  service->stats.active++;
  uvs__lag_sample(service, now);
  return UVS__STEP_CYCLE;
}

static void take_step(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  const uvs_service_options_t* options = &service->options;

  uv_mutex_lock(&service->mutex);
  cycle->armed = false;
  cycle->step = choose_step(cycle);
  uv_mutex_unlock(&service->mutex);

  cycle->result = UV_ESRCH; /* stays if the thread dies */
  if (cycle->step == UVS__STEP_CYCLE) {
    uvs__cycle_end_await(cycle);
    cycle->result = options->cycle(cycle, options->data);
    cycle->last.ended = uv_hrtime();
    if (cycle->result > UVS_CYCLE_STOP)
      cycle->result = UV_EINVAL;
  } else if (cycle->step == UVS__STEP_START_HOOK) {
    cycle->result =
        options->on_start != NULL ? options->on_start(options->data) : 0;
  }
}

static uint64_t next_backoff(const uvs_cycle_t* cycle) {
  const uvs_service_options_t* options = &cycle->service->options;

  if (cycle->result >= 0 || options->backoff_ms == UVS_OFF)
    return 0;

  return uvs__earlier(cycle->backoff_ms == 0 ? (uint64_t) options->backoff_ms
                                             : 2 * cycle->backoff_ms,
                      (uint64_t) options->max_backoff_ms);
}

static void book_cycle(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uint64_t rest = uvs__lag_rest(cycle);

  service->stats.active--;
  service->stats.cycles++;
  service->stats.errors += cycle->result < 0;

  cycle->backoff_ms = next_backoff(cycle);
  if (cycle->backoff_ms > 0)
    cycle->rests_until = uvs__after_ms(uv_hrtime(), cycle->backoff_ms);
  else
    cycle->rests_until = rest > 0 ? cycle->last.ended + rest : 0;

  cycle->quits =
      cycle->result == UVS_CYCLE_STOP ||
      (cycle->last.drains && !cycle->last.took_items && cycle->awaited == NULL);

  /* It may have been roused for items that it left. */
  if (service->stats.queue_depth > 0)
    uvs__consumers_rouse_one(service);
}

static void book_start_hook(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;

  service->prepared = true;
  if (cycle->result < 0) {
    service->status = cycle->result; /* also if it was stopped meanwhile */
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, 0);
  }
  uvs__consumers_rouse(service);
}

static int arm_step(uvs_cycle_t* cycle);

static void end_consumer(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;

  uvs__cycle_end_await(cycle);
  uv_mutex_lock(&service->mutex);
  if (--service->stats.consumers == 0)
    uvs__service_end_run(service);
  else
    uvs__service_unlock(service);
}

static void go_on(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;

  uv_mutex_lock(&service->mutex);
  cycle->armed = false;
  if (cycle->step == UVS__STEP_CYCLE)
    book_cycle(cycle);
  else if (cycle->step == UVS__STEP_START_HOOK)
    book_start_hook(cycle);
  cycle->step = UVS__STEP_NONE;

  if (!uvs__consumer_should_end(cycle)) {
    int err = arm_step(cycle);

    if (err == 0) {
      uvs__service_unlock(service);
      return;
    }
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, err);
  }

  uv_mutex_unlock(&service->mutex);
  end_consumer(cycle);
}

typedef struct {
  uvs_cycle_t* cycle; /* NULL once it has gone on */
  bool reported;
} failure_t;

static void report_and_go_on(void* arg) {
  failure_t* failure = arg;
  uvs_cycle_t* cycle = failure->cycle;

  if (!failure->reported) {
    const uvs_service_options_t* options = &cycle->service->options;

    failure->reported = true;
    options->on_error(cycle->result, cycle->index, options->data);
  }

  failure->cycle = NULL;
  if (cycle != NULL)
    go_on(cycle);
}

static void after_step(uvs_cycle_t* cycle) {
  failure_t failure = {.cycle = cycle};

  if (cycle->step == UVS__STEP_CYCLE && cycle->result < 0 &&
      cycle->service->options.on_error != NULL)
    uvs__thread_insist(report_and_go_on, &failure);
  else
    go_on(cycle);
}

static void pool_work(uv_work_t* work) {
  uvs_cycle_t* cycle = work->data;

  uvs__stepping = cycle->service;
  take_step(cycle);
  uvs__stepping = NULL;
}

static void pool_done(uv_work_t* work, int status) {
  (void) status;
  after_step(work->data);
}

static int timer_work(uvs_task_t* task) {
  uvs_cycle_t* cycle = task->data;

  if (cycle->service->options.executor != NULL)
    take_step(cycle);
  return UVS__FIRED;
}

static bool must_step_in_pool(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  bool ends;

  if (service->options.executor != NULL)
    return false;

  uv_mutex_lock(&service->mutex);
  ends = uvs__consumer_should_end(cycle);
  uv_mutex_unlock(&service->mutex);
  return !ends;
}

/* A timer that was dropped or cancelled is simply armed again: the answer to
 * that says whether the executor is still there. */
static void timer_done(uvs_task_t* task, int status) {
  uvs_cycle_t* cycle = task->data;

  if (status == UVS__FIRED && must_step_in_pool(cycle))
    uv_queue_work(
        cycle->service->options.loop, &cycle->work, pool_work, pool_done);
  else
    after_step(cycle);
}

static int arm_step(uvs_cycle_t* cycle) {
  uint64_t delay = uvs__consumer_set_due(cycle, uvs__consumer_due(cycle));
  int err = uvs__once(&cycle->task, timer_work, timer_done, delay);

  cycle->armed = err == 0;
  return err;
}

int uvs__consumer_start(uvs_service_t* service, int index) {
  uvs_cycle_t* cycle = &service->consumers[index];
  int err;

  *cycle = (uvs_cycle_t){
      .service = service,
      .task = {.data = cycle,
               .label = service->options.name,
               .reply_to = service->executor,
               .priority = service->options.priority},
      .work.data = cycle,
      .index = index,
      .woken = cycle->woken,
  };

  err = arm_step(cycle);
  service->stats.consumers += err == 0;
  return err;
}
