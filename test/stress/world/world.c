#include "stress/world/world.h"

#include <string.h>

world_t world;

static uv_thread_t destroyer;
static uint64_t destroy_grace_ms;
static bool serials_close_late;
static uv_thread_t attached_thread;
static uv_async_t attached_keep_alive;

static target_t* add_target(model_t* model,
                            int kind,
                            uvs_executor_t* executor) {
  target_t* target = &world.targets[world.target_count++];

  target->executor = executor;
  target->model = model;
  target->kind = kind;
  target->users = 1;
  return target;
}

target_t* target_of(const uvs_executor_t* executor) {
  for (int i = 0; i < world.target_count; i++) {
    if (world.targets[i].executor == executor)
      return &world.targets[i];
  }
  test_fail(__FILE__, __LINE__, "an executor that nobody was given");
}

target_t* default_reply(target_t* target) {
  if (uvs_current() != NULL)
    return target_of(uvs_current());
  return target->model != NULL ? target_of(uvs_host(target->model->sched))
                               : target;
}

bool target_acquire(target_t* target) {
  int users = target->users;

  while (users > 0) {
    if (atomic_compare_exchange_weak(&target->users, &users, users + 1))
      return true;
  }
  return false;
}

target_t* target_pick(rng_t* rng) {
  for (;;) {
    target_t* target = &world.targets[rng_below(rng, world.target_count)];

    if (target_acquire(target))
      return target;
  }
}

static void on_target_closed(void* arg, int status) {
  target_t* target = arg;

  REQUIRE_OK(status);
  REQUIRE(!target->occupied);
  if (target->kind == ON_ATTACHED)
    uv_close((uv_handle_t*) &attached_keep_alive, NULL);
  REQUIRE(!atomic_exchange(&target->closed, true));
}

void target_release(target_t* target) {
  if (--target->users == 0)
    REQUIRE_OK(uvs_executor_close(target->executor, on_target_closed, target));
}

static void release_targets(int kind) {
  for (int i = 0; i < world.target_count; i++) {
    if (world.targets[i].kind == kind)
      target_release(&world.targets[i]);
  }
}

static void run_attached(void* ready) {
  uvs_executor_t* executor;
  uv_loop_t loop;

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uv_async_init(&loop, &attached_keep_alive, NULL));
  REQUIRE_OK(uvs_loop_attach(&executor, &loop));
  add_target(NULL, ON_ATTACHED, executor)->thread = uv_thread_self();
  latch_open(ready);
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
}

static int32_t any_policy(uvs_task_t* task, void* data) {
  (void) data;
  return (int32_t) ((uintptr_t) task / 16 % (UVS_FULL_DISCARD_OLDEST + 1));
}

static void check_event(const uvs_event_t* event, void* data) {
  (void) data;
  REQUIRE(event->kind != UVS_EVENT_LEAKED_HANDLE);
}

static uvs_options_t pick_options(rng_t* rng, int threads) {
  static const uint32_t flags[] = {UVS_LAZY_START,
                                   UVS_CORE_TIMEOUT,
                                   UVS_GROW_WHEN_FULL,
                                   UVS_TIMINGS,
                                   UVS_FINISH_DELAYED,
                                   UVS_DRAIN};
  static const int32_t capacities[] = {1, 16, 256, 0, UVS_OFF};
  uvs_options_t options = {.flags = UVS_BLOCKING, .on_event = check_event};

  for (int i = 0; i < COUNT_OF(flags); i++)
    options.flags |= one_in(rng, 3) ? flags[i] : 0;
  options.threads = threads != 0 ? threads : 1 + rng_below(rng, 4);
  options.max_threads = options.threads + rng_below(rng, 3);
  options.keep_alive_ms = rng_below(rng, 2);
  options.spin_us = one_in(rng, 2) ? UVS_OFF : 0;
  options.queue_capacity = capacities[rng_below(rng, COUNT_OF(capacities))];
  options.full_policy = rng_below(rng, UVS_FULL_DISCARD_OLDEST + 1);
  options.on_full = one_in(rng, 4) ? any_policy : NULL;
  options.max_wait_ms.low = rng_below(rng, 2);
  options.watchdog_interval_ms = rng_below(rng, 2);
  options.restart_policy = one_in(rng, 3) ? 1 + rng_below(rng, 2) : 0;
  /* Set, for the paths that it takes, but never reached. */
  options.give_up_ms = one_in(rng, 4) ? 10 * DEADLINE_MS : 0;
  return options;
}

static void note_thread(void* target) {
  ((target_t*) target)->thread = uv_thread_self();
}

static void start_model(model_t* model, rng_t* rng) {
  int threads = model->options.threads;
  int first = rng_below(rng, threads);
  /* One at a time, so that the oracle can treat it as a serial executor. */
  const uvs_limit_options_t limits = {.name = one_in(rng, 2) ? "tenant" : NULL,
                                      .concurrency = 1,
                                      .per_second = one_in(rng, 2) ? 200000 : 0,
                                      .burst = 256,
                                      .queue_capacity = one_in(rng, 2) ? 8 : 0};
  uvs_executor_t* serial;
  target_t* host;

  REQUIRE_OK(uvs_sched_create(&model->sched, &model->options));
  uvs_sched_retain(model->sched);
  add_target(model, ON_POOL, uvs_pool(model->sched));
  host = add_target(model, ON_HOST, uvs_host(model->sched));
  call_on(host->executor, note_thread, host);

  for (int i = 0; i < 2; i++) {
    int index = (first + i) % threads;

    REQUIRE_OK(i == 0 ? uvs_serial_create(&serial, model->sched)
                      : uvs_limited_create(&serial, model->sched, &limits));
    add_target(model, ON_SERIAL, serial)->bounded =
        i == 1 && limits.queue_capacity != 0;
    if (i < threads)
      add_target(model, ON_WORKER, uvs_worker(model->sched, (uint64_t) index))
          ->index = index;
  }
}

void world_start(rng_t* rng, int threads) {
  latch_t ready = {0};

  memset(&world, 0, sizeof(world));
  /* Some cycles have neither, so that the counters are checked exactly. */
  world.has_futures = one_in(rng, 2);
  world.has_services = one_in(rng, 2);
  fixture_start_loop();
  attached_thread = thread_start(run_attached, &ready);
  latch_wait(&ready);

  for (int i = 0; i < SCHEDULERS; i++) {
    model_t* model = &world.models[i];

    model->options = pick_options(rng, threads);
    if (i == 0 && one_in(rng, 2))
      model->options.flags |= UVS_OWN_HOST;
    else
      model->options.host = fx.loop;
    start_model(model, rng);
  }
}

static void on_closed(void* model, int status) {
  REQUIRE_OK(status);
  REQUIRE(!atomic_exchange(&((model_t*) model)->closed, true));
}

static void destroy(void* arg) {
  model_t* model = arg;

  on_closed(model, uvs_sched_destroy(model->sched, destroy_grace_ms));
}

void world_stop(rng_t* rng) {
  static const uint64_t graces[] = {0, 1, UVS_FOREVER};

  world.stopping = true;
  serials_close_late = one_in(rng, 2);
  if (!serials_close_late)
    release_targets(ON_SERIAL);

  for (int i = 0; i < SCHEDULERS; i++) {
    model_t* model = &world.models[i];
    uint64_t grace_ms = graces[rng_below(rng, COUNT_OF(graces))];

    if (model->options.flags & UVS_OWN_HOST) {
      destroy_grace_ms = grace_ms;
      destroyer = thread_start(destroy, model);
    } else {
      REQUIRE_OK(uvs_sched_close(model->sched, grace_ms, on_closed, model));
    }
  }
  release_targets(ON_ATTACHED);
}

static void check_count(const model_t* model, uint64_t actual, uint64_t known) {
  if (model->has_internal_tasks)
    REQUIRE(actual >= known);
  else
    REQUIRE_EQ(actual, known);
}

static void check_counters(const model_t* model) {
  uvs_stats_t stats;

  uvs_sched_stats(model->sched, &stats);
  REQUIRE_EQ(stats.state, UVS_STATE_TERMINATED);
  check_count(model, stats.enqueued, model->enqueued);
  check_count(model, stats.executed, model->executed);
  check_count(model, stats.cancelled, model->cancelled);
  check_count(model, stats.expired, model->expired);
  check_count(model, stats.discarded, model->discarded);
  check_count(model, stats.rejected, model->rejected);
  REQUIRE_EQ(
      stats.enqueued,
      stats.executed + stats.cancelled + stats.expired + stats.discarded);
  REQUIRE_EQ(stats.threads_restarted + stats.threads_degraded, model->deaths);
  REQUIRE(stats.peak_threads <= model->options.max_threads ||
          model->has_joined);
  REQUIRE_EQ(stats.threads, 0);
  REQUIRE_EQ(stats.queue_depth, 0);
  REQUIRE_EQ(stats.timers, 0);
}

void world_await_close(void) {
  for (int i = 0; i < SCHEDULERS; i++)
    RUN_UNTIL(world.models[i].closed);
  if (world.models[0].options.flags & UVS_OWN_HOST)
    thread_join(destroyer);
  if (serials_close_late)
    release_targets(ON_SERIAL);

  for (int i = 0; i < world.target_count; i++) {
    if (world.targets[i].kind == ON_SERIAL ||
        world.targets[i].kind == ON_ATTACHED)
      RUN_UNTIL(world.targets[i].closed);
  }
}

void world_finish(void) {
  RUN_UNTIL(world.unfinished == 0);
  thread_join(attached_thread);
  fixture_finish();

  for (int i = 0; i < SCHEDULERS; i++) {
    check_counters(&world.models[i]);
    uvs_sched_release(world.models[i].sched);
  }
}
