/* A service's consumers. Each works out when its next step is due, defers a
 * task until then, takes the step, and looks again. */
#include "base/alloc.h"
#include "job/runner.h"
#include "service/service.h"
#include "submit/submit.h"

UVS__THREAD_LOCAL const uvs_service_t* uvs__stepping;

/* ---- When the next step is due ------------------------------------------- */

/* On the clock of the timer that the consumer waits for. */
static uint64_t cycle_now(const uvs_cycle_t* cycle) {
  return uvs__engine_now(cycle->task.reply_to->engine);
}

static bool should_end(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  /* The start hook is a step too, and belongs where the cycles run. */
  if (!service->run.start_hook_called && cycle->index == 0)
    return false;

  if (service->run.phase == UVS__SERVICE_DRAINING &&
      service->queue.depth == 0 && cycle->awaited == NULL)
    return true;

  return cycle->quits || service->run.phase == UVS__SERVICE_HALTING;
}

/* When the wait that its last cycle asked for, or the wait for items, is over.
 */
static uint64_t wait_ends(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;

  if (cycle->awaited != NULL && !uvs__future_pending(cycle->awaited))
    return 0;
  if (cycle->awaited == NULL && service->run.phase == UVS__SERVICE_DRAINING)
    return 0;
  if (cycle->last.sleeps)
    return cycle->woken
               ? 0
               : uvs__after_ms(cycle->last.ended, cycle->last.sleep_ms);
  if (cycle->awaited != NULL)
    return UVS__NEVER;
  if (service->options.queue_capacity > 0 && service->queue.depth == 0)
    return cycle->woken ? 0 : UVS__NEVER;

  return 0;
}

/* 0 for now, a time, or UVS__NEVER. */
static uint64_t step_due(const uvs_cycle_t* cycle) {
  const uvs_service_t* service = cycle->service;
  uint64_t due;

  if (should_end(cycle))
    return 0;
  if (!service->run.start_hook_called)
    return cycle->index == 0 ? 0 : UVS__NEVER;
  if (service->run.paused)
    return UVS__NEVER;

  due = wait_ends(cycle);
  if (service->run.phase == UVS__SERVICE_DRAINING || due > cycle->rests_until)
    return due;
  return cycle->rests_until;
}

/* Notes that time as its task's, and returns the delay to give the task. */
static uint64_t set_step_due(uvs_cycle_t* cycle, uint64_t due) {
  cycle->due = due;
  if (due == 0)
    return 0;

  return due == UVS__NEVER ? UVS_FOREVER : uvs__ms_until(due, cycle_now(cycle));
}

/* True if this makes it step at once. A task that can no longer be moved is
 * about to look for itself. */
static bool bring_forward(uvs_cycle_t* cycle) {
  uint64_t due;
  uint64_t delay;

  if (!cycle->armed)
    return false;

  due = step_due(cycle);
  if (due >= cycle->due)
    return false;

  delay = set_step_due(cycle, due);
  uvs_reschedule(&cycle->task, delay);
  return delay == 0;
}

void uvs__consumers_wake_all(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    bring_forward(&service->cycles[i]);
}

void uvs__consumers_wake_one(uvs_service_t* service) {
  for (int i = 0; i < service->options.consumers; i++)
    if (bring_forward(&service->cycles[i]))
      return;
}

void uvs_service_wake(uvs_service_t* service) {
  uvs__service_lock(service);
  for (int i = 0; i < service->options.consumers; i++)
    service->cycles[i].woken = true;
  uvs__consumers_wake_all(service);
  uvs__service_unlock(service);
}

/* ---- What a cycle may ask for -------------------------------------------- */

/* Apart from the consumer, because a notification that is under way cannot be
 * called off, and the consumer must not have to wait for it. */
struct uvs__await_s {
  uvs__watcher_t watcher;
  uvs_service_t* service; /* a reference */
};

static void free_await(uvs__await_t* await) {
  uvs__release(&await->service->refs);
  uvs__free(await);
}

static void on_settled(uvs__watcher_t* watcher, uvs__worklist_t* worklist) {
  uvs__await_t* await = UVS__CONTAINER_OF(watcher, uvs__await_t, watcher);

  (void) worklist;
  uvs__service_lock(await->service);
  uvs__consumers_wake_all(await->service);
  uvs__service_unlock(await->service);
  free_await(await);
}

static void end_await(uvs_cycle_t* cycle) {
  uvs_future_t* future = cycle->awaited;

  if (future != NULL &&
      uvs__future_unwatch(future, (uvs__watcher_t*) cycle->await))
    free_await(cycle->await);

  cycle->awaited = NULL;
  uvs_future_release(future);
}

size_t uvs_cycle_take(uvs_cycle_t* cycle, uvs_item_t** items, size_t max) {
  size_t count;

  uvs__service_lock(cycle->service);
  count = uvs__service_take(cycle->service, items, max);
  cycle->last.took_items |= count > 0;
  uvs__service_publish(cycle->service);
  if (count > 0)
    uvs_context_set(uvs_item_context(items[0]));
  return count;
}

int uvs_cycle_await(uvs_cycle_t* cycle, uvs_future_t* future) {
  uvs__await_t* await;

  if (future == NULL)
    return UV_EINVAL;

  await = uvs__malloc(sizeof(*await));
  if (await == NULL)
    return UV_ENOMEM;

  *await = (uvs__await_t){{.notify = on_settled}, cycle->service};
  uvs__retain(&cycle->service->refs);
  uvs_future_retain(future);
  end_await(cycle);

  cycle->awaited = future;
  cycle->await = await;
  if (!uvs__future_watch(future, &await->watcher))
    free_await(await);
  return 0;
}

int uvs_cycle_sleep(uvs_cycle_t* cycle, uint64_t ms) {
  cycle->last.sleeps = true;
  cycle->last.sleep_ms = ms;
  return 0;
}

void uvs_cycle_hurry(uvs_cycle_t* cycle) {
  cycle->last.hurries = true;
}

int uvs_cycle_cancelled(const uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  bool halting;

  uvs__service_lock(service);
  halting = service->run.phase == UVS__SERVICE_HALTING;
  uvs__service_unlock(service);

  return halting ||
         (service->options.executor != NULL && uvs_cancelled(&cycle->task));
}

int uvs_cycle_consumer(const uvs_cycle_t* cycle) {
  return cycle->index;
}

/* ---- Taking a step ------------------------------------------------------- */

static uvs__step_t choose_step(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uint64_t now = cycle_now(cycle);

  if (should_end(cycle) || step_due(cycle) > now)
    return UVS__STEP_NONE;
  if (!service->run.start_hook_called)
    return UVS__STEP_START_HOOK;

  cycle->woken = false;
  cycle->last =
      (uvs__cycle_log_t){.began = now,
                         .ended = now,
                         .drains = service->run.phase == UVS__SERVICE_DRAINING};
  service->consumers.active++;
  uvs__lag_sample(service);
  return UVS__STEP_CYCLE;
}

static void take_step(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  const uvs_service_options_t* options = &service->options;
  /* This may be a thread of libuv's pool, where no runner sees to it. */
  uint64_t own_context = uvs__context_swap(cycle->context);

  uvs__service_lock(service);
  cycle->armed = false;
  cycle->step = choose_step(cycle);
  uvs__service_unlock(service);

  cycle->result = UV_ESRCH; /* stays if the thread dies */
  if (cycle->step == UVS__STEP_CYCLE) {
    end_await(cycle);
    uvs__function_swap((uintptr_t) options->cycle);
    cycle->result = options->cycle(cycle, options->data);
    cycle->last.ended = cycle_now(cycle);
    if (cycle->result > UVS_CYCLE_STOP)
      cycle->result = UV_EINVAL;
  } else if (cycle->step == UVS__STEP_START_HOOK) {
    uvs__function_swap((uintptr_t) options->on_start);
    cycle->result =
        options->on_start != NULL ? options->on_start(options->data) : 0;
  }
  uvs__context_swap(own_context);
}

static uint64_t next_backoff(const uvs_cycle_t* cycle) {
  const uvs_service_options_t* options = &cycle->service->options;

  if (cycle->result >= 0 || options->backoff_ms == UVS_OFF)
    return 0;

  return uvs__earlier(cycle->backoff_ms == 0 ? (uint64_t) options->backoff_ms
                                             : 2 * cycle->backoff_ms,
                      (uint64_t) options->max_backoff_ms);
}

static void account_for_cycle(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  uint64_t rest = uvs__lag_rest(service, &cycle->rest, &cycle->last);

  service->consumers.active--;
  service->consumers.cycles++;
  service->consumers.errors += cycle->result < 0;

  cycle->backoff_ms = next_backoff(cycle);
  if (cycle->backoff_ms > 0)
    cycle->rests_until = uvs__after_ms(cycle_now(cycle), cycle->backoff_ms);
  else
    cycle->rests_until = rest > 0 ? cycle->last.ended + rest : 0;

  cycle->quits =
      cycle->result == UVS_CYCLE_STOP ||
      (cycle->last.drains && !cycle->last.took_items && cycle->awaited == NULL);

  /* It may have been woken for items that it left. */
  if (service->queue.depth > 0)
    uvs__consumers_wake_one(service);
}

static int arm_step(uvs_cycle_t* cycle);

static void end_consumer(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;

  end_await(cycle);
  uvs__service_lock(service);
  if (--service->consumers.live == 0)
    uvs__service_end_run(service);
  else
    uvs__service_publish(service);
}

static void go_on(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;

  uvs__service_lock(service);
  cycle->armed = false;
  if (cycle->step == UVS__STEP_CYCLE)
    account_for_cycle(cycle);
  else if (cycle->step == UVS__STEP_START_HOOK)
    uvs__service_note_start_hook(service, cycle->result);
  cycle->step = UVS__STEP_NONE;

  if (!should_end(cycle)) {
    int err = arm_step(cycle);

    if (err == 0) {
      uvs__service_publish(service);
      return;
    }
    uvs__service_wind_down(service, UVS__SERVICE_HALTING, err);
  }

  uvs__service_unlock(service);
  end_consumer(cycle);
}

typedef struct {
  uvs_cycle_t* cycle; /* NULL once it has gone on */
  bool reported;
} failure_t;

static void report_and_go_on(void* arg) {
  failure_t* failure = arg;
  uvs_cycle_t* cycle = failure->cycle;

  if (!failure->reported && !uvs__thread_abandoned()) {
    const uvs_service_options_t* options = &cycle->service->options;
    uintptr_t outer = uvs__function_swap((uintptr_t) options->on_error);

    failure->reported = true;
    options->on_error(cycle->result, cycle->index, options->data);
    uvs__function_swap(outer);
  }

  failure->cycle = NULL;
  if (cycle != NULL)
    go_on(cycle);
}

static void after_step(uvs_cycle_t* cycle) {
  failure_t failure = {.cycle = cycle};

  if (cycle->step == UVS__STEP_CYCLE && cycle->result < 0 &&
      cycle->service->options.on_error != NULL)
    uvs__thread_run_despite_exit(report_and_go_on, &failure);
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

static int step_work(uvs_task_t* task) {
  uvs_cycle_t* cycle = task->data;

  if (cycle->service->options.executor != NULL)
    take_step(cycle);
  return 0;
}

static bool must_step_in_pool(uvs_cycle_t* cycle) {
  uvs_service_t* service = cycle->service;
  bool ends;

  if (service->options.executor != NULL)
    return false;

  uvs__service_lock(service);
  ends = should_end(cycle);
  uvs__service_unlock(service);
  return !ends;
}

/* A task that was dropped or cancelled is simply armed again: the answer to
 * that says whether the executor is still there. */
static void step_done(uvs_task_t* task, int status) {
  uvs_cycle_t* cycle = task->data;

  if (status == 0 && must_step_in_pool(cycle))
    uv_queue_work(
        cycle->service->options.loop, &cycle->work, pool_work, pool_done);
  else
    after_step(cycle);
}

static int arm_step(uvs_cycle_t* cycle) {
  uint64_t delay = set_step_due(cycle, step_due(cycle));
  int err = uvs__defer(cycle->task.reply_to,
                       &cycle->task,
                       step_work,
                       step_done,
                       delay,
                       UVS__JOB_ENDS_AT_SHUTDOWN);

  cycle->armed = err == 0;
  return err;
}

int uvs__consumer_start(uvs_service_t* service, int index) {
  uvs_cycle_t* cycle = &service->cycles[index];
  int err;

  *cycle = (uvs_cycle_t){
      .service = service,
      .task = {.data = cycle,
               .label = service->options.name,
               .reply_to = service->run.executor,
               .priority = service->options.priority},
      .work.data = cycle,
      .index = index,
      .context = uvs_context(),
      .woken = cycle->woken,
  };

  err = arm_step(cycle);
  service->consumers.live += err == 0;
  return err;
}
