/* Reports tell a thread that is stuck in a libuv callback from one that sleeps
 * with handles open, although both are inside uv_run(). */
#include "support/watchers.h"

enum { STUCK, ASLEEP, TICK_MS = 5, TIMEOUT_MS = 20 };

static atomic_int reports[2];
static int ticks;

static void count_report(const uvs_event_t* event, void* data) {
  record_event(event, data);
  if (event->kind == UVS_EVENT_SLOW_TASK)
    reports[event->thread]++;
}

static void count_tick(const uvs_metric_t* metrics, size_t count, void* arg) {
  (void) metrics;
  (void) count;
  (void) arg;
  ticks++;
}

/* The share of a short while that the thread was busy, in percent. */
static uint64_t busy_percent(int thread) {
  const uint64_t start = uv_hrtime();
  const uint64_t before = info_of_thread(thread).busy_us;
  uint64_t after;

  uv_sleep(20);
  after = info_of_thread(thread).busy_us;
  REQUIRE(after >= before);
  return (after - before) * 1000 * 100 / (uv_hrtime() - start);
}

static void await_sleep(int thread) {
  WAIT_UNTIL(info_of_thread(thread).state == UVS_THREAD_IDLE &&
             busy_percent(thread) == 0);
}

static void start_watched(void) {
  watchers_start((uvs_options_t){.threads = 2,
                                 .watchdog_interval_ms = TICK_MS,
                                 .task_timeout_ms = TIMEOUT_MS,
                                 .on_event = count_report});
  REQUIRE_OK(uvs_metrics_set_sink(fx.sched, count_tick, NULL));
  await_sleep(ASLEEP);

  /* On a loaded machine, opening the handles may itself have been slow. */
  reports[STUCK] = reports[ASLEEP] = 0;
}

TEST_EACH(only_the_stuck_thread_is_reported, CALLBACK_KINDS) {
  recorded_event_t event;

  start_watched();
  block_in_callback(STUCK, _i);
  RUN_UNTIL(reports[STUCK] >= 2);
  event = recorded(UVS_EVENT_SLOW_TASK);
  ck_assert_str_eq(event.label, "(libuv callback)");
  REQUIRE_EQ(reports[ASLEEP], 0);
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 0);
  watchers_finish();
}

TEST(a_thread_that_sleeps_again_is_reported_no_more) {
  int until;

  start_watched();
  block_in_callback(STUCK, IN_IO_CALLBACK);
  RUN_UNTIL(reports[STUCK] > 0);
  unblock_callback(STUCK);
  await_sleep(STUCK);
  reports[STUCK] = 0;
  until = ticks + 5 * TIMEOUT_MS / TICK_MS;
  RUN_UNTIL(ticks >= until);
  REQUIRE_EQ(reports[STUCK] + reports[ASLEEP], 0);
  watchers_finish();
}

TEST_EACH(only_the_stuck_thread_is_running_and_busy, CALLBACK_KINDS) {
  watchers_start((uvs_options_t){.threads = 2});
  block_in_callback(STUCK, _i);
  WAIT_UNTIL(info_of_thread(STUCK).state == UVS_THREAD_RUNNING);
  WAIT_UNTIL(busy_percent(STUCK) > 50);
  await_sleep(ASLEEP);
  REQUIRE(info_of_thread(ASLEEP).label == NULL);
  REQUIRE_EQ(info_of_thread(ASLEEP).running_us, 0);

  unblock_callback(STUCK);
  await_sleep(STUCK);
  watchers_finish();
}

/* Busy time and a part of the sleep fit in the whole time, under any load. */
TEST(a_sleep_is_not_counted_as_busy_once_it_has_ended) {
  const uint64_t start = uv_hrtime();
  uint64_t asleep_ns;
  uint64_t busy_us;

  watchers_start((uvs_options_t){.threads = 1});
  await_sleep(0);
  asleep_ns = uv_hrtime();
  uv_sleep(50);
  asleep_ns = uv_hrtime() - asleep_ns;
  block_in_callback(0, IN_IO_CALLBACK);
  busy_us = info_of_thread(0).busy_us;
  REQUIRE(busy_us * 1000 + asleep_ns <= uv_hrtime() - start);
  watchers_finish();
}

static atomic_int stops[2];

static void count_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  stops[index]++;
}

TEST(only_the_stuck_thread_is_abandoned) {
  int threads;

  watchers_start((uvs_options_t){
      .threads = 2, .give_up_ms = 300, .on_thread_stop = count_stop});
  threads = count_threads();
  block_in_callback(STUCK, IN_IO_CALLBACK);
  await_sleep(ASLEEP);
  fixture_close(10);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(fx.close_status, UV_ETIMEDOUT);
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).count, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).thread, STUCK);

  unblock_callback(STUCK);
  WAIT_UNTIL(count_threads() <= threads - 2);
  REQUIRE_EQ(stops[STUCK], 0);
  REQUIRE_EQ(stops[ASLEEP], 1);
  fx.close_status = 0;
  watchers_finish();
}
