/* The metrics of each loop. */
#include "support/kinds.h"
#include "support/reading.h"

#define LAG "scheduler.loop.lag_us"
#define BUSY "scheduler.loop.busy_us"
#define HANDLES "scheduler.loop.handles"

static uv_timer_t timers[3];
static latch_t go_on;
static atomic_int held;

static int64_t of_loop(const char* name, const char* loop) {
  reading_t reading = read_metric(name, loop);

  REQUIRE_EQ(reading.found, 1);
  return reading.value;
}

static void hold(void) {
  held++;
  latch_wait(&go_on);
  held--;
}

static void hold_in_timer(uv_timer_t* timer) {
  (void) timer;
  hold();
}

static void hold_in_task(uvs_task_t* task) {
  (void) task;
  hold();
}

static void open_timers_on(uv_loop_t* loop) {
  for (int i = 0; i < COUNT_OF(timers); i++) {
    REQUIRE_OK(uv_timer_init(loop, &timers[i]));
    REQUIRE_OK(uv_timer_start(&timers[i], hold_in_timer, UVS_FOREVER, 0));
  }
  uv_unref((uv_handle_t*) &timers[2]);
}

static void open_timers(void* arg) {
  (void) arg;
  open_timers_on(uvs_current_loop());
}

static void fire_timer(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_start(&timers[0], hold_in_timer, 1, 0));
}

static void close_timers(void* arg) {
  (void) arg;
  for (int i = 0; i < COUNT_OF(timers); i++)
    uv_close((uv_handle_t*) &timers[i], NULL);
}

TEST(each_loop_counts_its_own_handles) {
  fixture_start((uvs_options_t){.threads = 2});
  call_on(uvs_worker(fx.sched, 1), open_timers, NULL);
  WAIT_UNTIL(of_loop(HANDLES, "1") == 2);
  REQUIRE_EQ(of_loop(HANDLES, "0"), 0);

  call_on(uvs_worker(fx.sched, 1), close_timers, NULL);
  WAIT_UNTIL(of_loop(HANDLES, "1") == 0);
  fixture_finish();
}

TEST_EACH(a_task_or_a_callback_makes_a_lag_that_is_remembered, 2) {
  uvs_task_t task = {0};
  uint64_t began = uv_hrtime();

  fixture_start((uvs_options_t){.threads = 2});
  call_on(uvs_worker(fx.sched, 1), open_timers, NULL);
  WAIT_UNTIL(of_loop(HANDLES, "1") == 2);
  if (_i == 0)
    REQUIRE_OK(uvs_post(uvs_worker(fx.sched, 1), &task, hold_in_task));
  else
    call_on(uvs_worker(fx.sched, 1), fire_timer, NULL);

  /* With no reading meanwhile, as when it falls between two scrapes. */
  WAIT_UNTIL(held == 1);
  run_host_for(60);
  latch_open(&go_on);
  call_on(uvs_worker(fx.sched, 1), close_timers, NULL);
  WAIT_UNTIL(held == 0);

  REQUIRE(of_loop(LAG, "1") >= 50000);
  REQUIRE(of_loop(LAG, "1") / 1000 <= (int64_t) ms_since(began));
  REQUIRE(of_loop(BUSY, "1") >= 50000);
  REQUIRE_EQ(of_loop(LAG, "0"), 0);
  fixture_finish();
}

TEST(a_loop_that_is_stuck_now_lags_but_one_with_no_handle_does_not) {
  uvs_task_t tasks[2] = {{0}};

  fixture_start((uvs_options_t){.threads = 2});
  call_on(uvs_worker(fx.sched, 1), open_timers, NULL);
  WAIT_UNTIL(of_loop(HANDLES, "1") == 2);
  for (uint64_t i = 0; i < 2; i++)
    REQUIRE_OK(uvs_post(uvs_worker(fx.sched, i), &tasks[i], hold_in_task));
  WAIT_UNTIL(of_loop(LAG, "1") > 30000 && of_loop(BUSY, "0") > 30000);
  REQUIRE_EQ(of_loop(LAG, "0"), 0);

  latch_open(&go_on);
  call_on(uvs_worker(fx.sched, 1), close_timers, NULL);
  fixture_finish();
}

static int stands_still(void) {
  int64_t before = of_loop(LAG, "0") + of_loop(BUSY, "0");

  run_host_for(50);
  return of_loop(LAG, "0") + of_loop(BUSY, "0") == before;
}

TEST(sleep_is_neither_lag_nor_busy_time) {
  fixture_start((uvs_options_t){.threads = 1});
  call_on(uvs_worker(fx.sched, 0), open_timers, NULL);
  WAIT_UNTIL(stands_still());
  call_on(uvs_worker(fx.sched, 0), close_timers, NULL);
  fixture_finish();
}

TEST(the_host_is_sampled_and_has_busy_time_if_libuv_measures_it) {
  fixture_start((uvs_options_t){.watchdog_interval_ms = 2});
  open_timers_on(fx.loop);
  RUN_UNTIL(of_loop(HANDLES, "host") >= 2);
  REQUIRE_EQ(read_metric(BUSY, "host").found, 0);

  REQUIRE_OK(uv_loop_configure(fx.loop, UV_METRICS_IDLE_TIME));
  RUN_UNTIL(read_metric(BUSY, "host").found == 1);
  WAIT_UNTIL(value_of("scheduler.host.lag_us") > 50000);
  RUN_UNTIL(value_of("scheduler.host.lag_us") < 50000);
  REQUIRE(of_loop(LAG, "host") > 50000);
  REQUIRE(of_loop(BUSY, "host") > 50000);
  close_timers(NULL);
  fixture_finish();

  fixture_start((uvs_options_t){.watchdog_interval_ms = UVS_OFF});
  REQUIRE_EQ(read_metric(LAG, "host").found, 0);
  fixture_finish();
}

TEST(added_threads_that_use_no_loop_add_no_series) {
  uvs_task_t tasks[3] = {{0}};

  fixture_start((uvs_options_t){.threads = 1, .max_threads = 3});
  for (int i = 0; i < 3; i++)
    REQUIRE_OK(uvs_post(fx.pool, &tasks[i], hold_in_task));
  RUN_UNTIL(held == 3);
  REQUIRE_EQ(read_metric(BUSY, NULL).found, 1);
  latch_open(&go_on);
  fixture_finish();
}
