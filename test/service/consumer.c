
#include "support/services.h"

enum { N = 4 };

static pair_t pair;
static latch_t gate;
static int rounds[N];
static atomic_int running[N];

/* Goes on, sleeps, awaits and fails in turn; consumer i stops after 8 + i. */
static int wait_in_every_way(uvs_cycle_t* cycle, void* executor) {
  int consumer = uvs_cycle_consumer(cycle);
  int round = rounds[consumer]++;

  REQUIRE(uvs_current() == executor);
  REQUIRE_EQ(running[consumer]++, 0);
  running[consumer]--;
  if (round == 8 + consumer)
    return UVS_CYCLE_STOP;
  if (round % 4 == 1)
    return uvs_cycle_sleep(cycle, 1);
  if (round % 4 == 2)
    return uvs_cycle_await(cycle, pair.future);
  return round % 4 == 0 ? 0 : UV_EIO;
}

TEST_EACH(every_cycle_runs_on_the_executor_and_stops_only_itself, 4) {
  uvs_executor_t* executor = NULL;

  pair = pair_create();
  fixture_start((uvs_options_t){.threads = 2});
  if (_i == 2)
    REQUIRE_OK(uvs_serial_create(&executor, fx.sched));
  else if (_i < 2)
    executor = executor_of_kind(_i);
  service_start((uvs_service_options_t){.executor = executor,
                                        .consumers = N,
                                        .backoff_ms = 1,
                                        .cycle = wait_in_every_way,
                                        .data = executor});

  RUN_UNTIL(service_stats().cycles == 3 * (uint64_t) N);
  run_host_for(10);
  REQUIRE_EQ(sv.cycles, 3 * N);
  pair_settle(pair, 0);
  REQUIRE_OK(service_outcome());

  for (int i = 0; i < N; i++)
    REQUIRE_EQ(rounds[i], 9 + i);
  REQUIRE_EQ(sv.exits, 1);
  REQUIRE(executor == NULL ? on_this_thread(&sv.exit_place)
                           : sv.exit_place.executor == executor);
  if (_i == 2)
    REQUIRE_OK(uvs_executor_close(executor, NULL, NULL));
  pair_release(pair);
  service_finish();
}

static int go_on(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  return 0;
}

TEST(busy_consumers_starve_no_task) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){
      .executor = fx.pool, .consumers = 2, .cycle = go_on});
  WAIT_UNTIL(sv.cycles > 100);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  service_finish();
}

TEST_EACH(a_wake_ends_every_sleep, 2) {
  fixture_start((uvs_options_t){.threads = 2});
  service_start((uvs_service_options_t){.executor = _i == 0 ? fx.pool : NULL,
                                        .consumers = N,
                                        .cycle = sleep_forever});

  /* Many of these come while the cycle is still on its way out. */
  for (int round = 1; round <= 200; round++) {
    RUN_UNTIL(sv.cycles == round * N);
    uvs_service_wake(sv.service);
  }
  RUN_UNTIL(sv.cycles == 201 * N);
  run_host_for(10);
  REQUIRE_EQ(sv.cycles, 201 * N);
  service_finish();
}

static int pass_gate_and_sleep(uvs_cycle_t* cycle, void* data) {
  latch_wait(&gate);
  return sleep_forever(cycle, data);
}

TEST(wakes_during_a_cycle_are_remembered_as_one) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .cycle = pass_gate_and_sleep});
  WAIT_UNTIL(sv.cycles == 1);
  uvs_service_wake(sv.service);
  uvs_service_wake(sv.service);
  latch_open(&gate);
  WAIT_UNTIL(sv.cycles == 2);
  run_host_for(10);
  REQUIRE_EQ(sv.cycles, 2);
  service_finish();
}

static uint64_t times[8];

static int await_for_a_while(uvs_cycle_t* cycle, void* data) {
  (void) data;
  times[sv.cycles - 1] = uv_hrtime();
  if (sv.cycles == 3)
    return UVS_CYCLE_STOP;

  uvs_cycle_sleep(cycle, sv.cycles == 1 ? 20 : UVS_FOREVER);
  return uvs_cycle_await(cycle, pair.future);
}

TEST(an_await_with_a_sleep_ends_with_either) {
  pair = pair_create();
  fixture_start((uvs_options_t){.threads = 1});
  service_start(
      (uvs_service_options_t){.executor = fx.pool, .cycle = await_for_a_while});
  WAIT_UNTIL(sv.cycles == 2);
  pair_settle(pair, UV_EIO);
  REQUIRE_OK(service_outcome());
  REQUIRE(times[1] - times[0] >= 20 * NS_PER_MS);
  pair_release(pair);
  service_finish();
}

static int await_a_function(uvs_cycle_t* cycle, void* data) {
  static uvs_future_t* future;
  static probe_t probe;

  if (future != NULL)
    REQUIRE_OK(uvs_future_status(future));
  uvs_future_release(future);
  if (sv.cycles == 2000)
    return UVS_CYCLE_STOP;

  future = probe_run(data, &probe);
  return uvs_cycle_await(cycle, future);
}

TEST_EACH(an_await_holds_no_thread_and_misses_no_outcome, 2) {
  fixture_start((uvs_options_t){.threads = 1 + _i});
  service_start((uvs_service_options_t){.executor = uvs_worker(fx.sched, 0),
                                        .cycle = await_a_function,
                                        .data = uvs_worker(fx.sched, 1)});
  REQUIRE_OK(service_outcome());
  REQUIRE_EQ(sv.cycles, 2000);
  service_finish();
}

static int fail_four_times(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  times[sv.cycles - 1] = uv_hrtime();
  uvs_service_wake(sv.service); /* which does not shorten a back-off */
  return sv.cycles <= 4 ? UV_EIO : UVS_CYCLE_STOP;
}

TEST(a_failed_cycle_is_reported_and_backs_off) {
  static const uint64_t least_ms[] = {5, 10, 20, 20};

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .backoff_ms = 5,
                                        .max_backoff_ms = 20,
                                        .cycle = fail_four_times});
  REQUIRE_OK(service_outcome());

  for (int i = 0; i < COUNT_OF(least_ms); i++)
    REQUIRE(times[i + 1] - times[i] >= least_ms[i] * NS_PER_MS);
  REQUIRE_EQ(sv.errors, 4);
  REQUIRE_EQ(sv.last_error, UV_EIO);
  REQUIRE_EQ(service_stats().errors, 4);
  service_finish();
}

/* Doubling from 1 ms without end would never get through these. */
static int fail_often(uvs_cycle_t* cycle, void* alternate) {
  (void) cycle;
  if (sv.cycles == 80)
    return UVS_CYCLE_STOP;
  return *(int*) alternate && sv.cycles % 2 == 0
             ? 0
             : UVS_CYCLE_STOP + 1; /* no status, so an error */
}

TEST_EACH(the_back_off_is_capped_or_reset_or_off, 3) {
  int alternate = _i == 1;

  fixture_start((uvs_options_t){.threads = 1});
  service_start(
      (uvs_service_options_t){.executor = fx.pool,
                              .backoff_ms = _i == 2 ? UVS_OFF : 1,
                              .max_backoff_ms = _i == 0 ? 1 : INT32_MAX,
                              .cycle = fail_often,
                              .data = &alternate});
  REQUIRE_OK(service_outcome());
  REQUIRE_EQ(sv.errors, alternate ? 40 : 79);
  REQUIRE_EQ(sv.last_error, UV_EINVAL);
  service_finish();
}

static int die_once(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  if (sv.cycles == 1)
    thread_exit();
  return UVS_CYCLE_STOP;
}

TEST_EACH(a_dead_thread_is_a_failed_cycle, 2) {
  fixture_start((uvs_options_t){
      .threads = 1,
      .restart_policy = _i == 0 ? UVS_RESTART_ALWAYS : UVS_RESTART_NEVER});
  service_start(
      (uvs_service_options_t){.executor = fx.pool, .cycle = die_once});
  REQUIRE_EQ(service_outcome(), _i == 0 ? 0 : UV_ESRCH);
  REQUIRE_EQ(sv.cycles, _i == 0 ? 2 : 1);
  REQUIRE_EQ(sv.last_error, UV_ESRCH);
  REQUIRE_EQ(sv.exits, 1);
  service_finish();
}

TEST_EACH(a_full_scheduler_loses_no_consumer, 5) {
  probe_t fillers[2] = {0};

  fixture_start(
      (uvs_options_t){.threads = 1, .queue_capacity = 1, .full_policy = _i});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &fillers[0]));
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .consumers = 2,
                                        .priority = UVS_PRIORITY_LOW,
                                        .cycle = sleep_forever});
  if (_i == UVS_FULL_DISCARD_OLDEST)
    REQUIRE_OK(probe_submit(fx.pool, &fillers[1]));
  unblock_threads();
  RUN_UNTIL(sv.cycles == 2);
  service_finish();
}

TEST(a_pause_waits_for_the_cycle_and_holds_the_next) {
  uvs_future_t* paused;

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .cycle = pass_gate_and_sleep});
  WAIT_UNTIL(sv.cycles == 1);

  REQUIRE_OK(uvs_service_pause(sv.service, &paused));
  uvs_service_resume(sv.service);
  REQUIRE_EQ(outcome_of(paused), UV_ECANCELED);

  REQUIRE_OK(uvs_service_pause(sv.service, &paused));
  uvs_service_wake(sv.service);
  REQUIRE_EQ(uvs_future_status(paused), UVS_PENDING);
  latch_open(&gate);
  REQUIRE_OK(outcome_of(paused));
  run_host_for(10);
  REQUIRE_EQ(sv.cycles, 1);

  uvs_service_resume(sv.service);
  WAIT_UNTIL(sv.cycles == 2);
  service_finish();
}

static int read_shared(uvs_cycle_t* cycle, void* shared) {
  (void) cycle;
  REQUIRE_EQ(*(volatile int*) shared, 0);
  return 0;
}

TEST_EACH(no_cycle_runs_during_a_pause, 2) {
  volatile int shared = 0;

  fixture_start((uvs_options_t){.threads = 2});
  service_start((uvs_service_options_t){.executor = _i == 0 ? fx.pool : NULL,
                                        .consumers = N,
                                        .cycle = read_shared,
                                        .data = (void*) &shared});
  for (int round = 0; round < 100; round++) {
    uvs_future_t* paused;
    int cycles;

    REQUIRE_OK(uvs_service_pause(sv.service, &paused));
    REQUIRE_OK(outcome_of(paused));
    shared = 1;
    cycles = sv.cycles;
    run_host_once();
    shared = 0;
    uvs_service_resume(sv.service);
    RUN_UNTIL(sv.cycles > cycles);
  }
  service_finish();
}
