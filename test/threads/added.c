/* A thread beyond the first M takes no descriptor until it needs its loop, and
 * one that cannot be added is reported. */
#include <string.h>

#include "support/fixture.h"
#include "support/interpose.h"

enum { ADDED = 12 };

static atomic_int refusing;
static atomic_int refused;

INTERPOSE(uv_thread_create_ex);
int interposed_uv_thread_create_ex(uv_thread_t* thread,
                                   const uv_thread_options_t* options,
                                   uv_thread_cb entry,
                                   void* arg) {
  if (!refusing)
    return REAL(uv_thread_create_ex)(thread, options, entry, arg);

  refused++;
  return UV_EAGAIN;
}

static uvs_task_t tasks[ADDED];
static latch_t gate;
static atomic_int started;

/* A probe would not do, as it asks for the loop. */
static void wait_at_gate(uvs_task_t* task) {
  (void) task;
  REQUIRE(uvs_current_thread() > 0 && uvs_current() == fx.pool);
  started++;
  latch_wait(&gate);
}

static void start(uvs_options_t options) {
  options.name = "elastic";
  options.threads = 1;
  options.max_threads = 1 + ADDED;
  fixture_start(options);
  block_threads(1);
}

static void add_all_threads(void) {
  for (int i = 0; i < ADDED; i++)
    REQUIRE_OK(uvs_post(fx.pool, &tasks[i], wait_at_gate));
  RUN_UNTIL(started == ADDED);
}

static void finish(void) {
  latch_open(&gate);
  fixture_finish();
}

TEST(busy_or_idle_they_hold_no_descriptor) {
  int descriptors;

  start((uvs_options_t){0});
  descriptors = count_descriptors();
  add_all_threads();
  REQUIRE_EQ(count_descriptors(), descriptors);
  latch_open(&gate);
  RUN_UNTIL(fixture_stats().active_threads == 1);
  REQUIRE_EQ(count_descriptors(), descriptors);
  REQUIRE_EQ(recorded(UVS_EVENT_THREAD_NOT_ADDED).count, 0);
  finish();
}

TEST_EACH(they_are_added_with_no_descriptor_to_spare, HAS_DESCRIPTOR_LIMIT) {
  start((uvs_options_t){0});
  limit_descriptors(0);
  add_all_threads();
  unlimit_descriptors();
  finish();
}

static int count_start(uvs_task_t* task) {
  (void) task;
  started++;
  return 0;
}

static void ignore_done(uvs_task_t* task, int status) {
  (void) task;
  (void) status;
}

TEST(they_run_the_pools_timers_and_retire_without_a_loop) {
  int descriptors;

  start((uvs_options_t){.keep_alive_ms = 20});
  descriptors = count_descriptors();
  REQUIRE_OK(uvs_schedule(fx.pool, &tasks[0], count_start, ignore_done, 0));
  REQUIRE_OK(uvs_schedule(fx.pool, &tasks[1], count_start, ignore_done, 5));
  RUN_UNTIL(started == 2);
  REQUIRE_EQ(count_descriptors(), descriptors);
  RUN_UNTIL(fixture_stats().threads == 1);
  finish();
}

static uv_timer_t timer;
static atomic_int fired;

static void on_timer(uv_timer_t* handle) {
  REQUIRE(uvs_current_thread() > 0 && uvs_current_loop() == handle->loop);
  uv_close((uv_handle_t*) handle, NULL);
  fired++;
}

static void start_timer(uv_loop_t* loop) {
  REQUIRE(loop != NULL && loop == uvs_current_loop());
  REQUIRE_OK(uv_timer_init(loop, &timer));
  REQUIRE_OK(uv_timer_start(&timer, on_timer, 2, 0));
}

static void start_timer_in_task(uvs_task_t* task) {
  (void) task;
  start_timer(uvs_current_loop());
}

TEST(one_that_asks_gets_a_loop_until_it_retires) {
  probe_t probe = {0};
  int descriptors;

  start((uvs_options_t){.keep_alive_ms = 20});
  descriptors = count_descriptors();
  REQUIRE_OK(uvs_post(fx.pool, &tasks[0], start_timer_in_task));
  RUN_UNTIL(fired == 1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  RUN_UNTIL(fixture_stats().threads == 1 && count_descriptors() == descriptors);
  finish();
}

static int start_timer_in_hook(uv_loop_t* loop, int index, void* data) {
  (void) data;
  if (index == 1)
    start_timer(loop);
  return 0;
}

TEST(a_hook_gets_a_loop) {
  start((uvs_options_t){.on_thread_start = start_timer_in_hook});
  REQUIRE_OK(uvs_submit(fx.pool, &tasks[0], count_start, ignore_done));
  RUN_UNTIL(started == 1 && fired == 1);
  finish();
}

static void require_reported(void) {
  recorded_event_t event;

  RUN_UNTIL(recorded(UVS_EVENT_THREAD_NOT_ADDED).count > 0);
  event = recorded(UVS_EVENT_THREAD_NOT_ADDED);
  ck_assert_str_eq(event.sched_name, "elastic");
  REQUIRE(strstr(event.message, "thread") != NULL);
}

TEST(a_thread_that_the_system_refuses_is_reported) {
  start((uvs_options_t){0});
  refusing = 1;
  REQUIRE_OK(uvs_submit(fx.pool, &tasks[0], count_start, ignore_done));
  require_reported();
  REQUIRE(refused > 0);
  refusing = 0;
  finish();
  REQUIRE_EQ(started, 1);
}

TEST_EACH(so_is_one_whose_hook_can_have_no_loop, HAS_DESCRIPTOR_LIMIT) {
  start((uvs_options_t){.on_thread_start = start_timer_in_hook});
  limit_descriptors(0);
  REQUIRE_OK(uvs_submit(fx.pool, &tasks[0], count_start, ignore_done));
  require_reported();
  unlimit_descriptors();
  finish();
  REQUIRE_EQ(started, 1);
}

TEST(reaching_max_threads_is_not_reported) {
  probe_t probe = {0};

  start((uvs_options_t){0});
  add_all_threads();
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  finish();
  REQUIRE_EQ(recorded(UVS_EVENT_THREAD_NOT_ADDED).count, 0);
}
