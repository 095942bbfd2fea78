/* UVS_MANUAL_CLOCK itself. The tests of repeats, expiry, ageing, pacing, the
 * watchdog and stragglers use it too, each in its own file. */
#include "support/kinds.h"
#include "support/services.h"

enum { HOUR_MS = 3600 * 1000 };

static void start(uvs_options_t options) {
  options.flags |= UVS_MANUAL_CLOCK;
  if (options.threads == 0)
    options.threads = 2;
  fixture_start(options);
}

TEST(a_real_clock_cannot_be_moved) {
  uint64_t before = uv_hrtime() / NS_PER_MS;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_sched_advance(fx.sched, HOUR_MS), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_advance(NULL, 1), UV_EINVAL);
  REQUIRE(before <= uvs_sched_now(fx.sched) && before <= uvs_sched_now(NULL));
  REQUIRE(uvs_sched_now(fx.sched) <= uv_hrtime() / NS_PER_MS);
  fixture_finish();
}

TEST(it_moves_by_what_is_asked_and_never_overflows) {
  const uint64_t century_ms = UINT64_C(100) * 365 * 24 * HOUR_MS;
  probe_t never = {0};
  uint64_t began;

  start((uvs_options_t){0});
  began = uvs_sched_now(fx.sched);
  REQUIRE_OK(probe_schedule(fx.pool, &never, UVS_FOREVER));
  advance(0);
  advance(century_ms);
  advance(century_ms);
  REQUIRE_EQ(uvs_sched_advance(fx.sched, century_ms), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_advance(fx.sched, UVS_FOREVER), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_now(fx.sched) - began, 2 * century_ms);
  fixture_finish();
  REQUIRE_EQ(never.status, UV_ECANCELED);
}

/* A cancel succeeds only for a timer that has not run. */
TEST_EACH(a_timer_is_due_at_its_millisecond, SCHEDULER_KINDS) {
  probe_t due = {0};
  probe_t later = {0};
  uvs_executor_t* executor;

  start((uvs_options_t){0});
  executor = kind_open(_i);
  REQUIRE_OK(probe_schedule(executor, &due, HOUR_MS));
  REQUIRE_OK(probe_schedule(executor, &later, HOUR_MS + 1));
  advance(HOUR_MS);
  RUN_UNTIL(due.dones == 1);
  REQUIRE_OK(due.status);
  REQUIRE_OK(uvs_reschedule(&later.task, 1));
  advance(1);
  RUN_UNTIL(later.dones == 1);
  kind_finish();
}

TEST_EACH(real_time_makes_nothing_due_and_sets_no_timer, SCHEDULER_KINDS) {
  probe_t waits = {0};
  probe_t undelayed = {0};
  uvs_executor_t* executor;

  start((uvs_options_t){.watchdog_interval_ms = 1, .host_timeout_ms = 1});
  executor = kind_open(_i);
  REQUIRE_OK(probe_schedule(executor, &waits, 1));
  REQUIRE_OK(probe_schedule(executor, &undelayed, 0));
  RUN_UNTIL(undelayed.dones == 1);
  run_host_for(5);
  RUN_UNTIL(uv_backend_timeout(fx.loop) == -1);
  REQUIRE_OK(uvs_cancel(&waits.task));
  kind_finish();
}

TEST(one_jump_queues_the_timers_in_order_before_it_returns) {
  probe_t probes[6] = {0};

  start((uvs_options_t){.threads = 1});
  block_threads(1);
  for (int i = COUNT_OF(probes) - 1; i >= 0; i--)
    REQUIRE_OK(probe_schedule(fx.pool, &probes[i], UINT64_C(1) << 5 * i));
  advance(UINT64_C(1) << 30);
  /* With no other call in between, as uvs_sched_stats() fires timers too. */
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  fixture_finish();
  for (int i = 0; i < COUNT_OF(probes); i++) {
    REQUIRE_OK(probes[i].status);
    REQUIRE(i == 0 || probes[i - 1].work.order < probes[i].work.order);
  }
}

TEST(each_scheduler_has_its_own_and_an_attached_loop_has_real_time) {
  uvs_options_t options = {.threads = 1,
                           .flags = UVS_MANUAL_CLOCK | UVS_OWN_HOST};
  probe_t elsewhere = {0};
  probe_t attached = {0};
  uvs_sched_t* other;

  REQUIRE_OK(uvs_sched_create(&other, &options));
  REQUIRE_OK(probe_schedule(uvs_pool(other), &elsewhere, 1));
  start((uvs_options_t){0});
  advance(HOUR_MS);
  REQUIRE_OK(probe_schedule(kind_open(ON_ATTACHED), &attached, 2));
  RUN_UNTIL(attached.dones == 1);
  kind_finish();
  REQUIRE_OK(uvs_sched_destroy(other, UVS_FOREVER));
  REQUIRE_EQ(elsewhere.status, UV_ECANCELED);
}

TEST(a_future_times_out_and_a_blocking_wait_keeps_real_time) {
  uvs_options_t options = {.threads = 1,
                           .flags = UVS_MANUAL_CLOCK | UVS_OWN_HOST};
  pair_t pair = pair_create();
  uvs_future_t* limited;
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_sched_create(&sched, &options));
  REQUIRE_OK(
      uvs_future_timeout(&limited, pair.future, uvs_pool(sched), HOUR_MS));
  REQUIRE_OK(uvs_sched_advance(sched, HOUR_MS - 1));
  REQUIRE_EQ(uvs_future_wait(limited, 2), UV_ETIMEDOUT);
  REQUIRE_EQ(uvs_sched_wait(sched, 2), UV_ETIMEDOUT);
  REQUIRE_OK(uvs_sched_advance(sched, 1));
  REQUIRE_OK(uvs_future_wait(limited, DEADLINE_MS));
  REQUIRE_EQ(uvs_future_status(limited), UV_ETIMEDOUT);
  uvs_future_release(limited);
  pair_release(pair);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

static uint64_t cycle_began;

static int fail_cycle(uvs_cycle_t* cycle, void* data) {
  (void) cycle, (void) data;
  cycle_began = uvs_sched_now(fx.sched);
  return UV_EIO;
}

TEST_EACH(a_service_backs_off_to_the_millisecond, SCHEDULER_KINDS) {
  static const uint64_t rests[] = {60000, 120000, 240000, 300000, 300000};

  start((uvs_options_t){0});
  service_start((uvs_service_options_t){.executor = kind_open(_i),
                                        .cycle = fail_cycle,
                                        .backoff_ms = 60000,
                                        .max_backoff_ms = 300000});
  RUN_UNTIL(service_stats().errors == 1);
  for (int i = 0; i < COUNT_OF(rests); i++) {
    advance(rests[i] - 1);
    run_host_once();
    advance(1);
    RUN_UNTIL(service_stats().errors == (uint64_t) i + 2);
    REQUIRE_EQ(cycle_began, uvs_sched_now(fx.sched));
  }
  kind_close();
  service_finish();
}

TEST(the_grace_ends_on_the_hosts_next_pass) {
  probe_t probe = {.until_cancelled = 1};

  start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  fixture_close(HOUR_MS);
  advance(HOUR_MS - 1);
  uv_run(fx.loop, UV_RUN_NOWAIT);
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_SHUTDOWN);
  advance(1);
  uv_run(fx.loop, UV_RUN_NOWAIT);
  REQUIRE(fixture_stats().state >= UVS_STATE_ABORTING);
  fixture_finish();
}

TEST(a_closed_scheduler_has_nothing_to_wake) {
  uvs_sched_t* sched;

  start((uvs_options_t){0});
  sched = fx.sched;
  uvs_sched_retain(sched);
  fixture_finish();
  REQUIRE_OK(uvs_sched_advance(sched, HOUR_MS));
  uvs_sched_release(sched);
}

TEST(an_idle_thread_retires_by_it) {
  start((uvs_options_t){.flags = UVS_CORE_TIMEOUT, .keep_alive_ms = 1});
  run_host_for(10);
  REQUIRE_EQ(fixture_stats().threads, 2);
  REPEAT_UNTIL(fixture_stats().threads == 0, (advance(1), run_host_once()));
  fixture_finish();
}

/* It stands still while a task runs, and so no task of the jump looks slow. */
TEST(a_jump_raises_no_alarm_for_what_it_starts) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};

  start((uvs_options_t){.host_timeout_ms = 1000});
  REQUIRE_OK(probe_schedule(fx.pool, &probe, HOUR_MS));
  advance(HOUR_MS);
  WAIT_UNTIL(probe.works == 1);
  run_host_once();
  REQUIRE_EQ(fixture_stats().slow_tasks, 0);

  advance(HOUR_MS);
  run_host_once();
  REQUIRE_EQ(fixture_stats().slow_tasks, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_SLOW_TASK).elapsed_us / 1000, HOUR_MS);
  REQUIRE_EQ(recorded(UVS_EVENT_HOST_STALLED).count, 0);
  latch_open(&gate);
  fixture_finish();
}

TEST(a_host_that_misses_two_jumps_is_stalled) {
  start((uvs_options_t){.host_timeout_ms = 1000});
  block_threads(2);
  advance(1000);
  advance(999);
  REQUIRE_EQ(recorded(UVS_EVENT_HOST_STALLED).count, 0);
  advance(250);
  REQUIRE_EQ(recorded(UVS_EVENT_HOST_STALLED).count, 1);
  fixture_finish();
}

static uv_timer_t handles[2];

static int open_handle(uv_loop_t* loop, int index, void* data) {
  (void) data;
  return uv_timer_init(loop, &handles[index]);
}

static void close_handle(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) data;
  uv_close((uv_handle_t*) &handles[index], NULL);
}

enum { ROUNDS = 50 };

static atomic_int round_begun;
static atomic_int round_advanced;

static void advance_in_each_round(void* arg) {
  (void) arg;
  for (int round = 1; round <= ROUNDS; round++) {
    WAIT_UNTIL(round_begun == round);
    advance(1);
    round_advanced = round;
  }
}

/* Whichever comes first, the timer is due after one more millisecond. Every
 * other case has threads that poll. */
TEST_EACH(a_timer_set_during_an_advance_is_not_lost, (SCHEDULER_KINDS * 2)) {
  uvs_executor_t* executor;
  uv_thread_t thread;

  start((uvs_options_t){.on_thread_start = _i % 2 ? open_handle : NULL,
                        .on_shutdown = _i % 2 ? close_handle : NULL});
  executor = kind_open(_i / 2);
  thread = thread_start(advance_in_each_round, NULL);
  for (int round = 1; round <= ROUNDS; round++) {
    probe_t probe = {0};

    round_begun = round;
    REQUIRE_OK(probe_schedule(executor, &probe, 1));
    WAIT_UNTIL(round_advanced == round);
    advance(1);
    RUN_UNTIL(probe.dones == 1);
  }
  thread_join(thread);
  kind_finish();
}
