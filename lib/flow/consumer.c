/* A consumer's loop: arm a timer for the next step, take it, and look again. */
#include <pthread.h>

#include "flow/service.h"

/* Steps are series of one run, which a shutdown always cancels. It would wait
 * for a one-shot timer under UVS_FINISH_DELAYED. */
#define END_OF_SERIES 1

UVS__THREAD_LOCAL const uvs_service_t* uvs__stepping;

static bool should_end(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  if (service->phase == UVS__SERVICE_DRAINING &&
      service->stats.queue_depth == 0 && cycle->awaited == NULL)
    return true;

  return cycle->quits || service->phase == UVS__SERVICE_HALTING;
}

/* When the wait that its last cycle asked for, or the wait for items, is over.
 */
static uint64_t wait_ends(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  if (cycle->awaited != NULL && !uvs__future_pending(cycle->awaited))
    return 0;
  if (cycle->awaited == NULL && service->phase == UVS__SERVICE_DRAINING)
    return 0;
  if (cycle->last.sleeps)
    return cycle->woken
               ? 0
               : uvs__after_ms(cycle->last.ended, cycle->last.sleep_ms);
  if (cycle->awaited != NULL)
    return UVS__NEVER;
  if (service->options.queue_capacity > 0 && service->stats.queue_depth == 0)
    return cycle->woken ? 0 : UVS__NEVER;

  return 0;
}

static uint64_t next_step_due(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;
  uint64_t due;

  if (should_end(cycle))
    return 0;
  if (!service->prepared)
    return cycle->index == 0 ? 0 : UVS__NEVER;
  if (service->paused)
    return UVS__NEVER;

  due = wait_ends(cycle);
  if (service->phase == UVS__SERVICE_DRAINING || due > cycle->rests_until)
    return due;
  return cycle->rests_until;
}

static uint64_t delay_until(uint64_t due) {
  if (due == 0)
    return 0;

  return due == UVS__NEVER ? UVS_FOREVER : uvs__ms_until(due, uv_hrtime());
}

/* True if this makes it step at once. A timer that can no longer be moved is
 * about to look for itself. */
static bool rouse(uvs_cycle_t* cycle) {
  uint64_t due;
  uint64_t delay;

  if (!cycle->armed)
    return false;

  due = next_step_due(cycle);
  if (due >= cycle->due)
    return false;

  cycle->due = due;
  delay = delay_until(due);
  uvs_reschedule(&cycle->task, delay);
  return delay == 0;
}

void uvs__consumers_rouse(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    rouse(&service->consumers[i]);
}

void uvs__consumers_rouse_one(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    if (rouse(&service->consumers[i]))
      return;
}

static uvs__step_t choose_step(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uint64_t now = uv_hrtime();

  if (should_end(cycle) || next_step_due(cycle) > now)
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
    uvs_future_release(uvs__cycle_end_await(cycle));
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

static void go_on(void* arg) {
  uvs_cycle_t* cycle = arg;
  uvs_service_t* service = cycle->service;
  uvs_future_t* awaited = NULL;
  bool is_last = false;
  int err = 0;

  uv_mutex_lock(&service->mutex);
  cycle->armed = false;
  if (cycle->step == UVS__STEP_CYCLE)
    book_cycle(cycle);
  else if (cycle->step == UVS__STEP_START_HOOK)
    book_start_hook(cycle);
  cycle->step = UVS__STEP_NONE;

  if (should_end(cycle) || (err = arm_step(cycle)) != 0) {
    awaited = uvs__cycle_end_await(cycle);
    is_last = --service->stats.consumers == 0;
  }
  if (err != 0)
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, err);
  if (is_last) {
    uvs__service_wind_down(service, UVS__SERVICE_ENDING, 0);
    uvs__queue_clear(service, &service->leftovers);
  }
  uvs__service_unlock(service);

  uvs_future_release(awaited);
  if (is_last)
    uvs__service_end_run(service);
}

static void after_step(uvs_cycle_t* cycle) {
  const uvs_service_options_t* options = &cycle->service->options;

  if (cycle->step != UVS__STEP_CYCLE || cycle->result >= 0 ||
      options->on_error == NULL) {
    go_on(cycle);
    return;
  }

  pthread_cleanup_push(go_on, cycle); /* the hook may end the thread */
  options->on_error(cycle->result, cycle->index, options->data);
  pthread_cleanup_pop(1);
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
  return END_OF_SERIES;
}

static bool must_step_in_pool(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  bool ends;

  if (service->options.executor != NULL)
    return false;

  uv_mutex_lock(&service->mutex);
  ends = should_end(cycle);
  uv_mutex_unlock(&service->mutex);
  return !ends;
}

/* A timer that was dropped or cancelled is simply armed again: the answer to
 * that says whether the executor is still there. */
static void timer_done(uvs_task_t* task, int status) {
  uvs_cycle_t* cycle = task->data;

  if (status == END_OF_SERIES && must_step_in_pool(cycle))
    uv_queue_work(
        cycle->service->options.loop, &cycle->work, pool_work, pool_done);
  else
    after_step(cycle);
}

static int arm_step(uvs_cycle_t* cycle) {
  int err;

  cycle->due = next_step_due(cycle);
  err = uvs_repeat(cycle->service->executor,
                   &cycle->task,
                   timer_work,
                   timer_done,
                   delay_until(cycle->due),
                   UVS_FOREVER,
                   UVS_FIXED_DELAY);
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
