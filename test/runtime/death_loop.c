/* What a thread's death does to its loop: in a task, a libuv callback or a
 * hook. */

#include <string.h>

#include "support/deaths.h"
#include "support/kinds.h"

static uv_timer_t ticker;
static uv_timer_t fuse;
static atomic_int ticks;
static atomic_int starts;
static atomic_int stops;

static uvs_executor_t* worker(void) {
  return uvs_worker(fx.sched, 0);
}

static int count_start(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) index, (void) data;
  starts++;
  return 0;
}

static void count_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) index, (void) data;
  stops++;
}

static void start_one_thread(int policy) {
  fixture_start((uvs_options_t){.threads = 1,
                                .restart_policy = policy,
                                .on_thread_start = count_start,
                                .on_thread_stop = count_stop});
}

static void tick(uv_timer_t* timer) {
  REQUIRE(timer->loop == uvs_current_loop());
  ticks++;
}

static void start_ticker(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &ticker));
  REQUIRE_OK(uv_timer_start(&ticker, tick, 1, 1));
}

static void close_ticker(void* arg) {
  (void) arg;
  uv_close((uv_handle_t*) &ticker, NULL);
}

static void explode(uv_timer_t* timer) {
  (void) timer;
  die();
}

static void light_fuse(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &fuse));
  REQUIRE_OK(uv_timer_start(&fuse, explode, 0, 0));
}

TEST_EACH(handles_and_timers_outlive_a_death_in_a_task, WAYS_TO_DIE) {
  probe_t timer = {0};
  int before;

  choose_death(_i);
  start_one_thread(UVS_RESTART_ALWAYS);
  call_on(worker(), start_ticker, NULL);
  REQUIRE_OK(probe_schedule(worker(), &timer, UVS_FOREVER));
  kill_thread_of(worker());
  REQUIRE(strstr(recorded(UVS_EVENT_THREAD_RESTARTED).message, "intact"));

  before = ticks;
  WAIT_UNTIL(ticks > before + 2);
  REQUIRE_OK(uvs_reschedule(&timer.task, 1));
  RUN_UNTIL(timer.dones == 1);
  REQUIRE_OK(timer.status);

  call_on(worker(), close_ticker, NULL);
  fixture_finish();
  REQUIRE_EQ(starts, 2);
  REQUIRE_EQ(stops, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

TEST(a_degraded_slot_reports_and_closes_its_handles) {
  start_one_thread(UVS_RESTART_NEVER);
  call_on(worker(), start_ticker, NULL);
  kill_thread_of(worker());
  fixture_finish();
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 1);
  REQUIRE(uv_is_closing((uv_handle_t*) &ticker));
  REQUIRE_EQ(stops, 0);
}

TEST_EACH(in_a_libuv_callback_the_loop_is_lost, 3) {
  int kind = _i == UVS_RESTART_NEVER ? UVS_EVENT_THREAD_DEGRADED
                                     : UVS_EVENT_THREAD_RESTARTED;
  probe_t probe = {0};

  start_one_thread(_i);
  call_on(worker(), light_fuse, NULL);
  WAIT_UNTIL(recorded(kind).count == 1);
  REQUIRE_OK(strcmp(recorded(kind).label, "(libuv callback)"));

  if (_i == UVS_RESTART_NEVER) {
    REQUIRE_EQ(probe_submit(worker(), &probe), UV_ESRCH);
  } else {
    REQUIRE(strstr(recorded(kind).message, "lost") != NULL);
    REQUIRE_OK(probe_submit(worker(), &probe));
    RUN_UNTIL(probe.dones == 1);
    REQUIRE(probe.work.loop != fuse.loop);
  }
  fixture_finish();
  REQUIRE(!uv_is_closing((uv_handle_t*) &fuse));
}

static void light_fuse_and_die(uvs_task_t* task) {
  light_fuse(task);
  die();
}

TEST(a_successor_that_dies_in_its_first_pass_is_replaced_too) {
  uvs_task_t task = {0};

  start_one_thread(UVS_RESTART_ALWAYS);
  REQUIRE_OK(uvs_post(worker(), &task, light_fuse_and_die));
  WAIT_UNTIL(starts == 3 || fixture_stats().threads_degraded > 0);
  require_serving(worker());
  fixture_finish();
}

#if HAS_CANCEL
static void cancel_self(uv_timer_t* timer) {
  pthread_cancel(pthread_self());
  pthread_testcancel();
  uv_close((uv_handle_t*) timer, NULL);
  ticks++;
}

static void cancel_self_later(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &fuse));
  REQUIRE_OK(uv_timer_start(&fuse, cancel_self, 0, 0));
}

static int reach_cancellation_point(uvs_task_t* task) {
  (void) task;
  pthread_testcancel();
  return 0;
}

TEST(a_cancel_spares_a_libuv_callback_and_takes_the_next_task) {
  probe_t probe = {0};

  start_one_thread(UVS_RESTART_ALWAYS);
  call_on(worker(), cancel_self_later, NULL);
  WAIT_UNTIL(ticks == 1);
  REQUIRE_OK(
      uvs_submit(worker(), &probe.task, reach_cancellation_point, probe_done));
  fixture_finish();
  REQUIRE_EQ(probe.status, UV_ESRCH);
  REQUIRE(strstr(recorded(UVS_EVENT_THREAD_RESTARTED).message, "intact"));
}
#else
SKIP(a_cancel_spares_a_libuv_callback_and_takes_the_next_task, HAS_CANCEL)
#endif

static int die_at_start(uv_loop_t* loop, int index, void* lives) {
  count_start(loop, index, NULL);
  if (starts > *(int*) lives)
    die();
  return 0;
}

TEST_EACH(in_the_start_hook_it_fails_the_creation, 10) {
  int lives = 0;
  uvs_options_t options = {
      .threads = 1, .on_thread_start = die_at_start, .data = &lives};
  int descriptors;

  fixture_start_loop();
  descriptors = count_descriptors();
  options.host = fx.loop;
  REQUIRE_EQ(uvs_sched_create(&fx.sched, &options), UV_ESRCH);
  REQUIRE_EQ(starts, 1);
  REQUIRE_EQ(count_descriptors(), descriptors);
  fixture_finish();
}

TEST(in_a_successors_start_hook_it_degrades_the_slot) {
  int lives = 1;

  fixture_start((uvs_options_t){
      .threads = 1, .on_thread_start = die_at_start, .data = &lives});
  kill_thread_of(worker());
  WAIT_UNTIL(recorded(UVS_EVENT_THREAD_DEGRADED).count == 1);
  REQUIRE_OK(
      strcmp(recorded(UVS_EVENT_THREAD_DEGRADED).label, "(on_thread_start)"));
  fixture_finish();
  REQUIRE_EQ(starts, 2);
}

static int fail_strangely(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  return -123456;
}

/* uv_strerror() would leak its text, which AddressSanitizer reports. */
TEST(a_start_hook_may_fail_with_a_code_that_libuv_does_not_know) {
  fixture_start((uvs_options_t){.threads = 1,
                                .flags = UVS_LAZY_START,
                                .on_thread_start = fail_strangely});
  REQUIRE_OK(uvs_sched_prestart(fx.sched));
  WAIT_UNTIL(recorded(UVS_EVENT_THREAD_DEGRADED).count == 1);
  REQUIRE(strstr(recorded(UVS_EVENT_THREAD_DEGRADED).message, "-123456"));
  fixture_finish();
}

static void deadly_hook(uv_loop_t* loop, int index, void* data) {
  count_stop(loop, index, data);
  die();
}

TEST_EACH(in_a_closing_hook_the_close_still_ends, 3) {
  uvs_options_t options = {.threads = 2};
  uvs_thread_cb* hooks[] = {
      &options.on_shutdown, &options.on_abort, &options.on_thread_stop};

  *hooks[_i] = deadly_hook;
  fixture_start(options);
  call_on(worker(), start_ticker, NULL);
  fixture_close(0);
  fixture_finish();
  REQUIRE_EQ(stops, 2);
  REQUIRE_EQ(recorded(UVS_EVENT_THREAD_RESTARTED).count, 0);
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 1);
}

static void note_close(void* closed, int status) {
  *(atomic_int*) closed = status == 0;
}

static uvs_sched_t* nested;

static void create_nested(void* arg) {
  uvs_options_t options = {.threads = 1, .host = uvs_current_loop()};

  (void) arg;
  REQUIRE_OK(uvs_sched_create(&nested, &options));
}

static void close_nested(void* closed) {
  REQUIRE_OK(uvs_sched_close(nested, UVS_FOREVER, note_close, closed));
}

TEST(a_successor_hosts_the_schedulers_of_its_loop) {
  atomic_int closed = 0;

  start_one_thread(UVS_RESTART_ALWAYS);
  call_on(worker(), create_nested, NULL);
  kill_thread_of(worker());
  call_on(worker(), close_nested, &closed);
  fixture_finish();
  REQUIRE(closed);
}

TEST(a_scheduler_left_open_on_a_private_loop_does_not_hold_its_thread) {
  start_one_thread(UVS_RESTART_ALWAYS);
  call_on(worker(), create_nested, NULL);
  fixture_finish();
  REQUIRE_EQ(stops, 1);
  REQUIRE_OK(uvs_sched_shutdown(nested));
  REQUIRE_OK(uvs_sched_wait(nested, DEADLINE_MS));
}

static void read_stats(void* sched) {
  uint64_t start = uv_hrtime();
  uvs_stats_t stats;

  /* For long enough that the host has begun to join this thread. */
  while (ms_since(start) < 50)
    uvs_sched_stats(sched, &stats);
  stops++;
}

static void set_key(void* sched) {
  at_thread_exit(read_stats, sched);
}

TEST(a_thread_local_destructor_may_use_the_scheduler) {
  fixture_start((uvs_options_t){.threads = 1});
  call_on(worker(), set_key, fx.sched);
  fixture_finish();
  REQUIRE_EQ(stops, 1);
}

SKIP(the_deaths_by_a_cancel, HAS_CANCEL)
