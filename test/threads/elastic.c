/* Threads that start on need and retire when idle. */
#include "support/kinds.h"
#include "support/race.h"

enum { KEEP_ALIVE_MS = 10, HOUR_MS = 3600 * 1000 };

static latch_t gate;
static probe_t blockers[32];
static atomic_int starts;
static atomic_int stops;

static int count_start(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  starts++;
  return 0;
}

static void count_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  stops++;
}

static void start(uvs_options_t options) {
  options.on_thread_start = count_start;
  options.on_thread_stop = count_stop;
  fixture_start(options);
}

static void finish(void) {
  latch_open(&gate);
  kind_finish();
  REQUIRE_EQ(stops, starts);
}

static int threads(void) {
  return fixture_stats().threads;
}

static void submit_blockers(int from, int to) {
  for (int i = from; i < to; i++) {
    blockers[i] = (probe_t){.gate = &gate};
    REQUIRE_OK(probe_submit(fx.pool, &blockers[i]));
  }
}

static int running(void) {
  int count = 0;

  for (int i = 0; i < COUNT_OF(blockers); i++)
    count += blockers[i].works - blockers[i].dones;
  return count;
}

static void release_blockers(int count) {
  latch_open(&gate);
  for (int i = 0; i < count; i++)
    RUN_UNTIL(blockers[i].dones == 1);
  gate.open = 0;
}

static void round_trip(uvs_executor_t* executor) {
  probe_t probe = {0};

  REQUIRE_OK(probe_submit(executor, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(probe.status);
}

TEST(a_lazy_scheduler_has_no_thread_until_prestart) {
  int before;

  start(
      (uvs_options_t){.threads = 3, .max_threads = 5, .flags = UVS_LAZY_START});
  REQUIRE_EQ(threads(), 0);
  before = count_threads();
  for (int i = 0; i < 2; i++) {
    REQUIRE_OK(uvs_sched_prestart(fx.sched));
    REQUIRE_EQ(threads(), 3);
  }
  WAIT_UNTIL(starts == 3);
  REQUIRE(count_threads() >= before + 3);
  finish();
}

TEST(prestart_is_refused_after_shutdown) {
  start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(uvs_sched_prestart(fx.sched), UV_ESHUTDOWN);
  finish();
  REQUIRE_EQ(starts, 0);
}

TEST(a_worker_starts_its_own_thread_only) {
  probe_t probe = {0};

  start((uvs_options_t){.threads = 4, .flags = UVS_LAZY_START});
  REQUIRE_OK(probe_submit(uvs_worker(fx.sched, 6), &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.work.index, 2);
  REQUIRE_EQ(threads(), 1);
  finish();
}

TEST_EACH(a_done_starts_the_thread_it_needs, PRIVATE_KINDS) {
  probe_t probe = {0};

  start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  probe.task.reply_to = kind_open(_i);
  REQUIRE_OK(probe_submit(fx.host, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE(probe.done.executor == probe.task.reply_to);
  finish();
}

TEST_EACH(work_accepted_before_any_thread_ran_survives_close, PRIVATE_KINDS) {
  probe_t probe = {0};

  start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  REQUIRE_OK(probe_submit(kind_open(_i), &probe));
  finish();
  REQUIRE_EQ(probe.works, 1);
}

TEST_EACH(threads_are_added_while_all_are_busy, 2) {
  start((uvs_options_t){
      .threads = 2, .max_threads = 6, .flags = _i ? UVS_LAZY_START : 0});
  submit_blockers(0, 10);
  WAIT_UNTIL(running() == 6);
  run_host_for(10);
  REQUIRE_EQ(running(), 6);
  REQUIRE_EQ(threads(), 6);
  REQUIRE_EQ(fixture_stats().active_threads, 6);
  REQUIRE_EQ(fixture_stats().queue_depth, 4);
  finish();
}

/* A thread in a pass of its loop may be stuck there, so it counts as busy, and
 * a task that comes just then can add one. */
TEST(one_task_at_a_time_does_not_use_up_the_threads) {
  start((uvs_options_t){.threads = 2, .max_threads = 32});
  for (int i = 0; i < 200; i++)
    round_trip(fx.pool);
  REQUIRE(fixture_stats().peak_threads < 16);
  finish();
}

TEST(extra_threads_do_not_serve_workers) {
  probe_t pinned = {0};

  start((uvs_options_t){.threads = 2, .max_threads = 4});
  block_threads(2);
  REQUIRE_OK(probe_submit(uvs_worker(fx.sched, 3), &pinned));
  submit_blockers(0, 1);
  release_blockers(1);
  REQUIRE(blockers[0].work.index >= 2);
  REQUIRE_EQ(pinned.works, 0);
  finish();
  REQUIRE_EQ(pinned.work.index, 1);
}

TEST_EACH(a_thread_is_added_for_a_due_timer, SHARED_KINDS) {
  probe_t timer = {0};

  start((uvs_options_t){.threads = 1, .max_threads = 2});
  block_threads(1);
  REQUIRE_OK(probe_schedule(kind_open(_i), &timer, 5));
  RUN_UNTIL(timer.dones == 1);
  REQUIRE_OK(timer.status);
  finish();
}

TEST(grow_when_full_fills_core_then_queue_then_max) {
  probe_t refused = {0};

  start((uvs_options_t){.threads = 3,
                        .max_threads = 9,
                        .queue_capacity = 9,
                        .flags = UVS_GROW_WHEN_FULL});
  submit_blockers(0, 3);
  WAIT_UNTIL(running() == 3);
  submit_blockers(3, 12);
  run_host_for(10);
  REQUIRE_EQ(threads(), 3);
  REQUIRE_EQ(fixture_stats().queue_depth, 9);

  submit_blockers(12, 18);
  WAIT_UNTIL(running() == 9);
  REQUIRE_EQ(threads(), 9);
  REQUIRE_EQ(fixture_stats().queue_depth, 9);
  REQUIRE_EQ(probe_submit(fx.pool, &refused), UV_EAGAIN);
  release_blockers(18);
  finish();
}

TEST(extra_threads_retire_together_and_never_below_the_core) {
  int os_threads;
  int descriptors = 0;

  start((uvs_options_t){
      .threads = 2, .max_threads = 8, .keep_alive_ms = KEEP_ALIVE_MS});
  os_threads = count_threads();
  for (int round = 0; round < 5; round++) {
    submit_blockers(0, 8);
    WAIT_UNTIL(running() == 8);
    release_blockers(8);
    RUN_UNTIL(threads() <= 2 && count_threads() <= os_threads);
    run_host_for(2 * (uint64_t) KEEP_ALIVE_MS);
    REQUIRE_EQ(threads(), 2);
    if (round == 0)
      descriptors = count_descriptors();
    RUN_UNTIL(count_descriptors() <= descriptors);
  }
  REQUIRE_EQ(fixture_stats().peak_threads, 8);
  finish();
}

static void trickle(int with_timers) {
  probe_t probe = {0};

  REQUIRE_OK(with_timers ? probe_schedule(fx.pool, &probe, 1)
                         : probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
}

TEST_EACH(a_trickle_of_work_does_not_keep_the_extra_threads, 2) {
  start((uvs_options_t){
      .threads = 2, .max_threads = 8, .keep_alive_ms = 5 * KEEP_ALIVE_MS});
  submit_blockers(0, 8);
  WAIT_UNTIL(running() == 8);
  release_blockers(8);
  REPEAT_UNTIL(threads() == 2, trickle(_i));
  finish();
}

TEST(a_distant_timer_keeps_one_thread_at_most) {
  probe_t timer = {0};

  start((uvs_options_t){.threads = 2,
                        .max_threads = 8,
                        .keep_alive_ms = KEEP_ALIVE_MS,
                        .flags = UVS_CORE_TIMEOUT});
  REQUIRE_OK(probe_schedule(fx.pool, &timer, HOUR_MS));
  submit_blockers(0, 8);
  WAIT_UNTIL(running() == 8);
  release_blockers(8);
  RUN_UNTIL(threads() <= 1);
  REQUIRE_OK(uvs_cancel(&timer.task));
  RUN_UNTIL(threads() == 0);
  finish();
}

TEST_EACH(no_thread_retires_before_its_time, 2) {
  start((uvs_options_t){.threads = 1,
                        .max_threads = 3,
                        .keep_alive_ms = _i ? UVS_OFF : HOUR_MS,
                        .flags = UVS_CORE_TIMEOUT | UVS_MANUAL_CLOCK});
  submit_blockers(0, 3);
  WAIT_UNTIL(running() == 3);
  release_blockers(3);
  advance(HOUR_MS - 1);
  run_host_for(10);
  REQUIRE_EQ(threads(), 3);
  finish();
}

static const uvs_options_t fleeting = {.threads = 2,
                                       .keep_alive_ms = KEEP_ALIVE_MS,
                                       .flags = UVS_CORE_TIMEOUT};

TEST_EACH(core_timeout_goes_down_to_none_and_back, PRIVATE_KINDS) {
  uvs_executor_t* executor;

  start(fleeting);
  executor = kind_open(_i);
  for (int round = 0; round < 3; round++) {
    RUN_UNTIL(threads() == 0);
    round_trip(executor);
  }
  RUN_UNTIL(threads() == 0);
  finish();
}

enum { TASK_FIRST, RETIREMENT_FIRST };

TEST_EACH(a_task_racing_retirement_always_runs, PRIVATE_KINDS) {
  race_t race = {0};
  uvs_executor_t* executor;

  start((uvs_options_t){
      .threads = 1, .keep_alive_ms = 1, .flags = UVS_CORE_TIMEOUT});
  executor = kind_open(_i);
  RACE_UNTIL(round, 300, race_both_won(&race)) {
    const uint64_t idle_since = uv_hrtime();
    const uint64_t idle_ns = round < 300 ? 800000 + (uint64_t) round * 5000 : 0;
    const int started = starts;
    probe_t probe = {0};

    while (uv_hrtime() - idle_since < idle_ns)
      continue;
    if (round >= 300)
      race_delay(&race, TASK_FIRST);
    REQUIRE_OK(probe_post(executor, &probe));
    WAIT_UNTIL(probe.works == 1);
    race_won(&race, starts > started ? RETIREMENT_FIRST : TASK_FIRST);
  }
  finish();
}

TEST_EACH(a_timer_fires_with_no_thread_alive, (PRIVATE_KINDS * 2)) {
  uvs_options_t options = fleeting;
  probe_t timer = {0};

  options.flags |= _i % 2 ? UVS_LAZY_START : 0;
  start(options);
  RUN_UNTIL(threads() == 0);
  REQUIRE_OK(
      probe_schedule(kind_open(_i / 2), &timer, 5 * (uint64_t) KEEP_ALIVE_MS));
  RUN_UNTIL(timer.dones == 1);
  REQUIRE_OK(timer.status);
  RUN_UNTIL(threads() == 0);
  finish();
}

static uv_timer_t handle;

static void close_handle(uv_timer_t* timer) {
  uv_close((uv_handle_t*) timer, NULL);
}

static void open_handle(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &handle));
}

static void close_handle_soon(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_timer_start(&handle, close_handle, 1, 0));
}

static void require_one_thread_stays(void) {
  int started;

  RUN_UNTIL(threads() <= 1);
  started = starts;
  run_host_for(5 * (uint64_t) KEEP_ALIVE_MS);
  REQUIRE_EQ(threads(), 1);
  REQUIRE_EQ(starts, started);
}

TEST(a_thread_with_an_open_handle_stays) {
  start(fleeting);
  call_on(uvs_worker(fx.sched, 1), open_handle, NULL);
  require_one_thread_stays();
  call_on(uvs_worker(fx.sched, 1), close_handle_soon, NULL);
  RUN_UNTIL(threads() == 0);
  finish();
}

static void await_host_timer(void* timer) {
  REQUIRE_OK(probe_schedule(fx.host, timer, HOUR_MS));
}

TEST(a_thread_that_is_owed_a_done_stays) {
  probe_t timer = {0};

  start(fleeting);
  call_on(uvs_worker(fx.sched, 1), await_host_timer, &timer);
  require_one_thread_stays();
  REQUIRE_OK(uvs_reschedule(&timer.task, 0));
  RUN_UNTIL(timer.dones == 1);
  REQUIRE_EQ(timer.done.index, 1);
  RUN_UNTIL(threads() == 0);
  finish();
}

TEST(the_peak_survives_shutdown) {
  start((uvs_options_t){.threads = 1, .max_threads = 4});
  submit_blockers(0, 4);
  WAIT_UNTIL(running() == 4);
  release_blockers(4);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  REQUIRE_EQ(threads(), 0);
  REQUIRE_EQ(fixture_stats().peak_threads, 4);
  finish();
}

TEST(close_racing_growth_and_retirement_loses_nothing) {
  race_t race = {0};

  RACE_UNTIL(round, 60, race_both_won(&race)) {
    const int stopped = stops;

    start((uvs_options_t){.threads = 2,
                          .max_threads = 6,
                          .keep_alive_ms = 1,
                          .flags = UVS_CORE_TIMEOUT | UVS_LAZY_START});
    latch_open(&gate);
    submit_blockers(0, 8);
    race_delay(&race, TASK_FIRST);
    race_won(&race, stops > stopped ? RETIREMENT_FIRST : TASK_FIRST);
    submit_blockers(8, 8 + round % 5);
    finish();
    for (int i = 0; i < 8 + round % 5; i++)
      REQUIRE_EQ(blockers[i].works + blockers[i].dones, 2);
  }
}
