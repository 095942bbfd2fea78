/* uvs_repeat(). Real times are checked from below only, so a stalled machine
 * fails nothing. The manual clock gives the exact ones. */
#include "support/kinds.h"

enum { PERIOD_MS = 20, HOUR_MS = 3600 * 1000, MODES = 3, STOP = 7 };

static uvs_executor_t* executor;
static probe_t series;
static uint64_t set_at;

static void start(int kind) {
  fixture_start((uvs_options_t){.threads = 3});
  executor = kind_open(kind);
}

static int repeat(uvs_work_cb work, uint64_t period_ms, int mode) {
  set_at = uv_hrtime();
  return uvs_repeat(executor,
                    &series.task,
                    work,
                    probe_done,
                    0,
                    period_ms,
                    (uvs_repeat_t) mode);
}

static void finish_with(int status) {
  int runs;

  RUN_UNTIL(series.dones == 1);
  REQUIRE_EQ(series.status, status);
  runs = series.works;
  run_host_for(3);
  kind_finish();
  REQUIRE_EQ(series.works, runs);
  REQUIRE_EQ(series.dones, 1);
}

TEST(bad_arguments_are_refused) {
  start(ON_POOL);
  for (int mode = 0; mode < MODES; mode++)
    REQUIRE_EQ(repeat(probe_work, 0, mode), UV_EINVAL);
  REQUIRE_EQ(repeat(probe_work, 1, MODES), UV_EINVAL);
  REQUIRE_EQ(repeat(probe_work, 1, -1), UV_EINVAL);
  REQUIRE_EQ(repeat(NULL, 1, UVS_FIXED_RATE), UV_EINVAL);
  REQUIRE_EQ(
      uvs_repeat(
          NULL, &series.task, probe_work, probe_done, 0, 1, UVS_FIXED_RATE),
      UV_EINVAL);
  kind_finish();
  REQUIRE_EQ(series.works + series.dones, 0);
}

static int fail_the_fifth_run(uvs_task_t* task) {
  probe_work(task);
  return series.works == 5 ? UV_EIO : 0;
}

TEST_EACH(a_failed_run_ends_the_series, (KINDS * MODES)) {
  start(_i / MODES);
  REQUIRE_OK(repeat(fail_the_fifth_run, 1, _i % MODES));
  finish_with(UV_EIO);
  REQUIRE_EQ(series.works, 5);
  REQUIRE(series.work.time >= set_at + 4 * NS_PER_MS);
}

TEST(a_series_counts_once) {
  uvs_stats_t stats;

  start(ON_POOL);
  REQUIRE_OK(repeat(fail_the_fifth_run, 1, UVS_FIXED_RATE));
  RUN_UNTIL(series.dones == 1 && fixture_stats().executed > 0);
  stats = fixture_stats();
  REQUIRE_EQ(stats.enqueued, 1);
  REQUIRE_EQ(stats.executed, 1);
  REQUIRE_EQ(stats.cancelled + stats.timers + stats.queue_depth, 0);
  finish_with(UV_EIO);
}

TEST(the_first_run_waits_for_the_delay) {
  start(ON_POOL);
  series.result = STOP;
  set_at = uv_hrtime();
  REQUIRE_OK(uvs_repeat(
      executor, &series.task, probe_work, probe_done, 30, 1, UVS_FIXED_RATE));
  finish_with(STOP);
  REQUIRE(series.work.time >= set_at + 30 * NS_PER_MS);
}

enum { RUNS = 5 };

static uint64_t run_times[RUNS];

static int take_25_ms_at_first(uvs_task_t* task) {
  int run = series.works;

  (void) task;
  run_times[run] = uvs_sched_now(fx.sched);
  if (run == 0)
    advance(25);
  return ++series.works == RUNS ? STOP : 0;
}

/* The table in docs/timers.md. */
TEST_EACH(each_mode_has_its_times, (SCHEDULER_KINDS * MODES)) {
  static const uint64_t expected[MODES][RUNS] = {
      [UVS_FIXED_RATE] = {0, 25, 25, 30, 40},
      [UVS_FIXED_RATE_SKIP] = {0, 30, 40, 50, 60},
      [UVS_FIXED_DELAY] = {0, 35, 45, 55, 65}};
  const uint64_t* times = expected[_i % MODES];
  uint64_t began;

  fixture_start((uvs_options_t){.threads = 3, .flags = UVS_MANUAL_CLOCK});
  executor = kind_open(_i / MODES);
  began = uvs_sched_now(fx.sched);
  REQUIRE_OK(repeat(take_25_ms_at_first, 10, _i % MODES));
  for (int run = 0; run < RUNS; run++) {
    /* In steps, so that a run that is early shows its time. */
    while (uvs_sched_now(fx.sched) < began + times[run] &&
           series.works == run) {
      if (_i / MODES == ON_HOST)
        uv_run(fx.loop, UV_RUN_NOWAIT);
      else
        WAIT_UNTIL(fixture_stats().timers == 1 || series.works > run);
      advance(1);
    }
    RUN_UNTIL(series.works > run);
    REQUIRE_EQ(run_times[run] - began, times[run]);
  }
  finish_with(STOP);
}

static int outlast_the_period(uvs_task_t* task) {
  static int inside; /* plain, for ThreadSanitizer to check the hand-over */
  static int runs;

  (void) task;
  REQUIRE_EQ(inside++, 0);
  uv_sleep(3);
  inside--;
  return ++runs == 15 ? STOP : 0;
}

TEST_EACH(runs_never_overlap, MODES) {
  start(ON_POOL);
  REQUIRE_OK(repeat(outlast_the_period, 1, _i));
  finish_with(STOP);
}

static int fall_ever_further_behind(uvs_task_t* task) {
  uv_sleep(2);
  return probe_work(task);
}

TEST_EACH(a_series_that_is_behind_starves_no_other_task, KINDS) {
  probe_t other = {0};

  fixture_start((uvs_options_t){.threads = 1});
  executor = kind_open(_i);
  REQUIRE_OK(repeat(fall_ever_further_behind, 1, UVS_FIXED_RATE));
  RUN_UNTIL(series.works >= 3);
  REQUIRE_OK(probe_submit(executor, &other));
  RUN_UNTIL(other.dones == 1);
  (void) uvs_cancel(&series.task);
  finish_with(UV_ECANCELED);
}

static int yield_twice_in_each_run(uvs_task_t* task) {
  probe_work(task);
  if (series.works % 3 != 0)
    return UVS_YIELD;
  return series.works == 9 ? STOP : 0;
}

TEST_EACH(a_run_may_yield, KINDS) {
  start(_i);
  REQUIRE_OK(repeat(yield_twice_in_each_run, PERIOD_MS, UVS_FIXED_RATE));
  finish_with(STOP);
  REQUIRE(series.work.time >= set_at + NS_PER_MS * PERIOD_MS * 2);
}

static int cancel_the_third_run(uvs_task_t* task) {
  if (++series.works == 3) {
    REQUIRE_EQ(uvs_cancel(task), UV_EBUSY);
    REQUIRE(uvs_cancelled(task));
  }
  return 0;
}

TEST_EACH(a_run_cancels_its_own_series, KINDS) {
  start(_i);
  REQUIRE_OK(repeat(cancel_the_third_run, 1, UVS_FIXED_RATE));
  finish_with(UV_ECANCELED);
  REQUIRE_EQ(series.works, 3);
}

TEST_EACH(no_run_follows_a_cancel, (PRIVATE_KINDS * MODES)) {
  fixture_start((uvs_options_t){.threads = 3, .flags = UVS_MANUAL_CLOCK});
  executor = kind_open(_i / MODES);
  for (int round = 0; round < 40; round++) {
    int err;
    int runs;

    series = (probe_t){0};
    REQUIRE_OK(repeat(probe_work, 1, _i % MODES));
    for (int run = 1; run <= round % 3; run++) {
      WAIT_UNTIL(series.works == run && fixture_stats().timers == 1);
      advance(1);
    }
    err = uvs_cancel(&series.task);
    runs = series.works;
    RUN_UNTIL(series.dones == 1);
    REQUIRE_EQ(series.status, UV_ECANCELED);
    /* Only a run that the cancel came too late for may still be counted. */
    REQUIRE(series.works <= runs + (err == UV_EBUSY));
  }
  kind_finish();
}

TEST_EACH(the_largest_period_saturates, (2 * MODES)) {
  probe_t nearby = {0};

  start(ON_POOL);
  REQUIRE_OK(repeat(probe_work,
                    _i < MODES ? UINT64_MAX : UINT64_MAX / NS_PER_MS,
                    _i % MODES));
  WAIT_UNTIL(series.works > 0 && fixture_stats().timers == 1);
  REQUIRE_OK(probe_schedule(executor, &nearby, 10));
  RUN_UNTIL(nearby.dones == 1);
  REQUIRE_OK(uvs_cancel(&series.task));
  finish_with(UV_ECANCELED);
  REQUIRE_EQ(series.works, 1);
}

TEST_EACH(reschedule_moves_the_next_run, MODES) {
  start(ON_POOL);
  REQUIRE_OK(repeat(probe_work, HOUR_MS, _i));
  WAIT_UNTIL(series.works == 1);
  WAIT_UNTIL(uvs_reschedule(&series.task, 1) == 0);
  WAIT_UNTIL(series.works == 2);
  (void) uvs_cancel(&series.task);
  finish_with(UV_ECANCELED);
  REQUIRE_EQ(series.works, 2);
}

TEST_EACH(a_run_in_progress_at_shutdown_finishes_first, PRIVATE_KINDS) {
  latch_t gate = {0};

  start(_i);
  series.gate = &gate;
  REQUIRE_OK(repeat(probe_work, 1, UVS_FIXED_RATE));
  WAIT_UNTIL(series.works == 1);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  run_host_for(10);
  REQUIRE_EQ(series.dones, 0);
  latch_open(&gate);
  finish_with(UV_ECANCELED);
  REQUIRE_EQ(series.works, 1);
}

TEST_EACH(finish_delayed_does_not_keep_a_series, SCHEDULER_KINDS) {
  fixture_start((uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  executor = kind_open(_i);
  REQUIRE_OK(repeat(probe_work, HOUR_MS, UVS_FIXED_DELAY));
  RUN_UNTIL(series.works == 1);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  RUN_UNTIL(series.dones == 1);
  REQUIRE_EQ(repeat(probe_work, 1, UVS_FIXED_DELAY), UV_ESHUTDOWN);
  finish_with(UV_ECANCELED);
}

TEST_EACH(closing_its_executor_ends_a_series, 2) {
  start(_i == 0 ? ON_SERIAL : ON_ATTACHED);
  REQUIRE_OK(repeat(probe_work, 1, UVS_FIXED_RATE));
  WAIT_UNTIL(series.works >= 2);
  kind_close();
  RUN_UNTIL(series.dones == 1);
  REQUIRE_EQ(series.status, UV_ECANCELED);
  fixture_finish();
}
