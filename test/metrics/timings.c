/* The histograms, and the tasks that waited too long. */
#include "support/reading.h"

#define WAIT "scheduler.task.wait_us"
#define EXEC "scheduler.task.exec_us"
#define OVERDUE "scheduler.task.overdue"

static void start(uvs_options_t options) {
  options.flags |= UVS_TIMINGS;
  options.threads = 1;
  fixture_start(options);
}

static void await_executed(uint64_t count) {
  RUN_UNTIL(fixture_stats().executed == count);
}

static void nap(uvs_task_t* task) {
  (void) task;
  uv_sleep(20);
}

static int nap_work(uvs_task_t* task) {
  nap(task);
  return 0;
}

TEST(there_are_no_histograms_unless_asked_for) {
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(read_metric(WAIT, NULL).found + read_metric(EXEC, NULL).found, 0);
  fixture_finish();
}

/* A post, work, and each with an expiry, whose deadline shares the stamp. */
TEST_EACH(the_second_task_waits_while_the_first_runs, 4) {
  probe_t probes[2] = {0};
  uint64_t began = uv_hrtime();
  latch_t gate = {0};
  double most_us;

  start((uvs_options_t){0});
  probes[0].gate = &gate;
  probes[1].task.expire_ms = _i >= 2 ? 60000 : 0;
  REQUIRE_OK(probe_post(fx.pool, &probes[0]));
  WAIT_UNTIL(probes[0].works == 1);
  if (_i % 2 == 0)
    REQUIRE_OK(uvs_post(fx.pool, &probes[1].task, nap));
  else
    REQUIRE_OK(uvs_submit(fx.pool, &probes[1].task, nap_work, probe_done));
  uv_sleep(50);
  latch_open(&gate);
  await_executed(2);

  most_us = 1.05 * 1000 * (double) (ms_since(began) + 1);
  REQUIRE_EQ(value_of(WAIT), 2);
  REQUIRE_EQ(value_of(EXEC), 2);
  REQUIRE(read_metric(WAIT, NULL).most_us >= 0.95 * 50000);
  REQUIRE(read_metric(WAIT, NULL).most_us <= most_us);
  REQUIRE(read_metric(EXEC, NULL).least_us >= 0.95 * 20000);
  REQUIRE(read_metric(EXEC, NULL).sum_us >= 70000);
  REQUIRE(read_metric(EXEC, NULL).sum_us <= most_us);
  fixture_finish();
}

TEST(a_timer_waits_from_when_it_is_due) {
  uint64_t began = uv_hrtime();
  probe_t probe = {0};

  start((uvs_options_t){0});
  REQUIRE_OK(uvs_schedule(fx.pool, &probe.task, probe_work, probe_done, 100));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(value_of(WAIT), 1);
  REQUIRE(read_metric(WAIT, NULL).sum_us <=
          1000 * (double) (ms_since(began) + 1 - 100));
  fixture_finish();
}

/* Each of three repeats yields twice. */
static int yield_and_repeat(uvs_task_t* task) {
  static int runs;

  (void) task;
  if (++runs % 3 != 0)
    return UVS_YIELD;
  return runs == 9;
}

TEST(each_run_is_timed_but_a_yield_is_no_new_wait) {
  probe_t probe = {0};

  start((uvs_options_t){0});
  REQUIRE_OK(uvs_repeat(fx.pool,
                        &probe.task,
                        yield_and_repeat,
                        probe_done,
                        0,
                        1,
                        UVS_FIXED_RATE));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(value_of(EXEC), 9);
  REQUIRE_EQ(value_of(WAIT), 3);
  fixture_finish();
}

TEST(only_the_work_of_private_executors_is_timed) {
  probe_t probes[2] = {0};
  uvs_executor_t* serial;

  start((uvs_options_t){0});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  probes[0].task.reply_to = fx.pool;
  REQUIRE_OK(probe_submit(serial, &probes[0]));
  REQUIRE_OK(probe_submit(fx.host, &probes[1]));
  RUN_UNTIL(probes[0].dones + probes[1].dones == 2);
  REQUIRE_EQ(value_of(EXEC), 1);
  REQUIRE_EQ(value_of(WAIT), 1);
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  fixture_finish();
}

TEST(with_timings_any_wait_past_the_limit_is_overdue) {
  probe_t probes[3] = {{.task.priority = UVS_PRIORITY_CRITICAL},
                       {.task.priority = UVS_PRIORITY_HIGH},
                       {.task.priority = UVS_PRIORITY_LOW}};

  start((uvs_options_t){.max_wait_ms = {10, UVS_OFF, UVS_OFF, 60000}});
  block_threads(1);
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_post(fx.pool, &probes[i]));
  uv_sleep(20);
  unblock_threads();
  await_executed(4);
  REQUIRE_EQ(read_metric(OVERDUE, "critical").value, 1);
  REQUIRE_EQ(value_of(OVERDUE), 1);
  fixture_finish();
}

static probe_t low = {.task.priority = UVS_PRIORITY_LOW};

static void hog(uvs_task_t* task) {
  static int runs;

  if (runs++ == 0)
    REQUIRE_OK(probe_post(uvs_current(), &low));
  if (low.works == 0)
    REQUIRE_OK(uvs_post(uvs_current(), task, hog));
}

TEST_EACH(a_task_held_back_by_a_higher_level_is_overdue_once, 4) {
  uvs_task_t high = {.priority = UVS_PRIORITY_HIGH};
  uvs_executor_t* serial;

  fixture_start((uvs_options_t){.flags = _i % 2 ? UVS_TIMINGS : 0,
                                .threads = 1,
                                .max_wait_ms = {.high = UVS_OFF, .low = 10}});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE_OK(uvs_post(_i < 2 ? fx.pool : serial, &high, hog));
  WAIT_UNTIL(low.works == 1 && value_of("scheduler.task.enqueued") ==
                                   value_of("scheduler.task.executed"));
  REQUIRE_EQ(read_metric(OVERDUE, "low").value, 1);
  REQUIRE_EQ(value_of(OVERDUE), 1);
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  fixture_finish();
}
