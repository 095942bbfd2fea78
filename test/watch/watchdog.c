/* The watchdog's events, from a live scheduler. */
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"

static uv_sem_t release;
static atomic_int stop;
static atomic_int ticks;
static atomic_int blocked_tasks;

static void count_tick(const uvs_metric_t* metrics, size_t count, void* arg) {
  (void) metrics;
  (void) count;
  (void) arg;
  ticks++;
}

static void start(uvs_options_t options) {
  options.watchdog_interval_ms = 10;
  if (options.task_timeout_ms == 0)
    options.task_timeout_ms = 150;
  REQUIRE_OK(uv_sem_init(&release, 0));
  fixture_start(options);
  REQUIRE_OK(uvs_metrics_set_sink(fx.sched, count_tick, NULL));
}

static void run_ticks(int count) {
  int until = ticks + count;

  RUN_UNTIL(ticks >= until);
}

/* With UVS_MANUAL_CLOCK. */
static void turn_ticks(int count) {
  while (count-- > 0) {
    advance(10);
    run_ticks(1);
  }
}

static int says(int kind, const char* text) {
  recorded_event_t event = recorded(kind);

  return strstr(event.message, text) != NULL;
}

static void block(uvs_task_t* task) {
  (void) task;
  blocked_tasks++;
  uv_sem_wait(&release);
}

static void compute(uvs_task_t* task) {
  (void) task;
  while (!stop)
    continue;
}

static void post(int thread, uvs_task_t* task, uvs_post_cb cb) {
  REQUIRE_OK(uvs_post(uvs_worker(fx.sched, (uint64_t) thread), task, cb));
}

static void finish(int blocked) {
  stop = 1;
  while (blocked-- > 0)
    uv_sem_post(&release);
  fixture_finish();
}

TEST(a_blocked_task_is_named_counted_once_and_recalled) {
  uvs_task_t task = {.label = "fetch\n%s"};
  uint64_t began = uv_hrtime();
  recorded_event_t event;

  start((uvs_options_t){.threads = 2});
  post(1, &task, block);
  RUN_UNTIL(recorded(UVS_EVENT_SLOW_TASK).count == 2);

  event = recorded(UVS_EVENT_SLOW_TASK);
  REQUIRE_EQ(event.thread, 1);
  REQUIRE_EQ(event.level, UVS_LEVEL_WARN);
  ck_assert_str_eq(event.label, task.label);
  REQUIRE(event.elapsed_us >= 300000);
  REQUIRE(event.elapsed_us / 1000 <= ms_since(began));
  REQUIRE(
      says(UVS_EVENT_SLOW_TASK, "thread 1 has been running fetch\\x0a%s for"));
  REQUIRE(says(UVS_EVENT_SLOW_TASK, "is blocked"));
  REQUIRE_EQ(fixture_stats().slow_tasks, 1);
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 0);
  finish(1);
}

TEST(a_computing_task_is_told_apart) {
  uvs_task_t task = {0};

  start((uvs_options_t){.threads = 1});
  post(0, &task, compute);
  RUN_UNTIL(says(UVS_EVENT_SLOW_TASK, "is computing"));
  REQUIRE(says(UVS_EVENT_SLOW_TASK, "a task with no label"));
  finish(0);
}

static void block_in_callback(uv_timer_t* timer) {
  block(NULL);
  uv_close((uv_handle_t*) timer, NULL);
}

static void start_timer(uvs_task_t* task) {
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), task->data));
  REQUIRE_OK(uv_timer_start(task->data, block_in_callback, 1, 0));
}

TEST(a_libuv_callback_can_be_slow) {
  uv_timer_t timer;
  uvs_task_t task = {.data = &timer, .label = "set a timer"};

  start((uvs_options_t){.threads = 1});
  post(0, &task, start_timer);
  RUN_UNTIL(says(UVS_EVENT_SLOW_TASK, "running (libuv callback) for"));
  finish(1);
}

/* The idle thread's looks at the host must not pass for progress. */
TEST_EACH(a_deadlock_comes_with_every_thread_and_the_depth, 2) {
  uvs_task_t tasks[] = {{.label = "left"}, {.label = "right"}, {0}};

  start((uvs_options_t){.threads = 3,
                        .deadlock_confirm_ticks = 8,
                        .host_timeout_ms = _i == 0 ? UVS_OFF : 100});
  post(0, &tasks[0], block);
  post(2, &tasks[1], block);
  post(2, &tasks[2], block);
  RUN_UNTIL(recorded(UVS_EVENT_DEADLOCK_SUSPECTED).count == 1);

  REQUIRE_EQ(recorded(UVS_EVENT_DEADLOCK_SUSPECTED).level, UVS_LEVEL_ERROR);
  REQUIRE(says(UVS_EVENT_DEADLOCK_SUSPECTED, "depth is 1 "));
  REQUIRE(says(UVS_EVENT_DEADLOCK_SUSPECTED, "thread 0: blocked in left for"));
  REQUIRE(says(UVS_EVENT_DEADLOCK_SUSPECTED, "thread 1: "));
  REQUIRE(says(UVS_EVENT_DEADLOCK_SUSPECTED, "thread 2: blocked in right for"));
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 1);
  finish(3);
}

enum { MANY = 80 };

static void note_last_thread(const uvs_event_t* event, void* data) {
  (void) data;
  if (event->kind == UVS_EVENT_DEADLOCK_SUSPECTED) {
    REQUIRE(strstr(event->message, "thread 79: "));
    stop = 1;
  }
}

TEST(the_dump_is_never_cut_short) {
  static uvs_task_t tasks[MANY];

  start((uvs_options_t){.threads = MANY, .on_event = note_last_thread});
  for (int i = MANY - 1; i >= 0; i--)
    post(i, &tasks[i], block);
  RUN_UNTIL(stop);
  finish(MANY);
}

TEST(the_only_thread_is_deadlocked_once_work_waits) {
  uvs_task_t tasks[2] = {{0}};

  start((uvs_options_t){.threads = 1, .flags = UVS_MANUAL_CLOCK});
  post(0, &tasks[0], block);
  WAIT_UNTIL(blocked_tasks == 1);
  /* One tick sees it, and 15 more make up the timeout. */
  turn_ticks(15);
  REQUIRE_EQ(fixture_stats().slow_tasks, 0);
  turn_ticks(1);
  REQUIRE_EQ(fixture_stats().slow_tasks, 1);
  turn_ticks(10);
  post(0, &tasks[1], block);
  turn_ticks(2);
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 0);
  turn_ticks(1);
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 1);
  finish(2);
}

static atomic_int short_runs[2];

static void post_again(uvs_task_t* task) {
  short_runs[0]++;
  if (!stop)
    uvs_post(uvs_current(), task, post_again);
}

static int yield(uvs_task_t* task) {
  (void) task;
  short_runs[1]++;
  return stop ? 0 : UVS_YIELD;
}

TEST(short_tasks_a_yielding_task_and_an_idle_thread_raise_no_alarm) {
  uvs_task_t stream = {0};
  probe_t probe = {0};

  start((uvs_options_t){
      .threads = 3, .task_timeout_ms = 10, .flags = UVS_MANUAL_CLOCK});
  post(0, &stream, post_again);
  REQUIRE_OK(
      uvs_submit(uvs_worker(fx.sched, 1), &probe.task, yield, probe_done));
  for (int i = 0; i < 10; i++) {
    short_runs[0] = short_runs[1] = 0;
    WAIT_UNTIL(short_runs[0] > 1 && short_runs[1] > 1);
    turn_ticks(1);
  }
  REQUIRE_EQ(recorded(UVS_EVENT_SLOW_TASK).count, 0);
  REQUIRE_EQ(fixture_stats().deadlocks_suspected, 0);
  finish(0);
}

TEST_EACH(a_stopped_process_raises_no_alarm_when_it_is_continued, HAS_SIGNALS) {
  uvs_task_t task = {0};

  start((uvs_options_t){
      .threads = 2, .task_timeout_ms = 1000, .host_timeout_ms = 1000});
  post(0, &task, block);
  run_ticks(5);
  stop_process_for(1500);
  run_ticks(5);
  REQUIRE_EQ(recorded(UVS_EVENT_SLOW_TASK).count, 0);
  REQUIRE_EQ(recorded(UVS_EVENT_HOST_STALLED).count, 0);
  finish(1);
}

TEST_EACH(a_thread_that_is_free_reports_a_stalled_host, 2) {
  uvs_task_t tasks[2] = {{0}};
  recorded_event_t event;

  REQUIRE_OK(uv_sem_init(&release, 0));
  fixture_start((uvs_options_t){
      .threads = 2, .watchdog_interval_ms = UVS_OFF, .host_timeout_ms = 40});
  post(0, &tasks[0], block);
  if (_i == 1)
    post(1, &tasks[1], post_again);

  WAIT_UNTIL(recorded(UVS_EVENT_HOST_STALLED).count >= 2);
  event = recorded(UVS_EVENT_HOST_STALLED);
  REQUIRE(event.elapsed_us >= 80000);
  REQUIRE_EQ(event.thread, -1);
  REQUIRE(says(UVS_EVENT_HOST_STALLED, "the host loop has not run for"));

  /* The next stall is news again, and owes nothing to the last. */
  run_host_for(30);
  event = recorded(UVS_EVENT_HOST_STALLED);
  WAIT_UNTIL(recorded(UVS_EVENT_HOST_STALLED).count > event.count);
  finish(1);
}

TEST(a_host_that_is_only_idle_is_not_stalled) {
  fixture_start(
      (uvs_options_t){.host_timeout_ms = 400, .flags = UVS_MANUAL_CLOCK});
  for (int i = 0; i < 50; i++) {
    advance(100);
    run_host_once();
  }
  REQUIRE_EQ(recorded(UVS_EVENT_HOST_STALLED).count, 0);
  fixture_finish();
}

TEST(the_lookout_keeps_no_thread_from_retiring) {
  fixture_start((uvs_options_t){
      .flags = UVS_CORE_TIMEOUT, .keep_alive_ms = 100, .host_timeout_ms = 20});
  RUN_UNTIL(fixture_stats().threads == 0);
  fixture_finish();
}

static uint64_t cpu_of_thread(void) {
  uvs_thread_info_t info;

  REQUIRE_EQ(uvs_sched_threads(fx.sched, &info, 1), 1);
  return info.cpu_us;
}

static int spends_nothing_over(int count) {
  uint64_t before = cpu_of_thread();

  run_ticks(count);
  return cpu_of_thread() == before;
}

TEST(it_wakes_no_idle_thread_and_keeps_no_loop_alive) {
  start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  WAIT_UNTIL(spends_nothing_over(20));
  finish(0);
}
