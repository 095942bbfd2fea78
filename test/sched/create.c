/* Options, and a create that fails. */
#include "support/fixture.h"

static int threads_before;
static int descriptors_before;

static void do_nothing(void* arg) {
  (void) arg;
}

/* A bare loop, so that any handle on it is the library's. */
static uv_loop_t* take_baseline(void) {
  static uv_loop_t loop;

  /* ThreadSanitizer starts a thread of its own with the first of ours. */
  run_on_plain_thread(do_nothing, NULL);
  REQUIRE_OK(uv_loop_init(&loop));
  threads_before = count_threads();
  descriptors_before = count_descriptors();
  return &loop;
}

static void require_nothing_left(uv_loop_t* loop) {
  REQUIRE_EQ(count_handles(loop), 0);
  REQUIRE_EQ(count_descriptors(), descriptors_before);
  WAIT_UNTIL(count_threads() <= threads_before);
}

static void close_and_run(uvs_sched_t* sched, uv_loop_t* loop) {
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL));
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
}

TEST(the_defaults_use_the_default_loop_and_two_to_four_threads) {
  unsigned cpus = uv_available_parallelism();
  probe_t probe = {0};
  uvs_sched_t* sched;
  uvs_stats_t stats;

  REQUIRE_OK(uvs_sched_create(&sched, NULL));
  REQUIRE_OK(uvs_sched_prestart(sched));
  uvs_sched_stats(sched, &stats);
  REQUIRE_EQ(stats.threads, cpus < 2 ? 2 : cpus > 4 ? 4 : cpus);
  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_OK(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.dones, 1);
  close_and_run(sched, uv_default_loop());
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}

TEST(create_and_close_leave_nothing) {
  uv_loop_t* loop = take_baseline();

  for (int i = 0; i < 100; i++) {
    uvs_options_t options = {
        .host = loop, .threads = 1 + i % 4, .flags = UVS_BLOCKING};
    uvs_sched_t* sched;

    REQUIRE_OK(uvs_sched_create(&sched, &options));
    close_and_run(sched, loop);
    require_nothing_left(loop);
  }
  REQUIRE_OK(uv_loop_close(loop));
}

TEST(bad_options_are_refused) {
  const int cpus = (int) uv_available_parallelism();
  const uvs_options_t bad[] = {
      {.threads = -1},
      {.threads = cpus + 1},
      {.threads = 1, .max_threads = cpus + 1},
      {.threads = 1025, .flags = UVS_BLOCKING},
      {.max_threads = 1025, .flags = UVS_BLOCKING},
      {.threads = 3, .max_threads = 2, .flags = UVS_BLOCKING},
      {.max_threads = -1},
      {.flags = 1u << 31},
      {.flags = UVS_OWN_HOST}, /* with a host */
      {.keep_alive_ms = -2},
      {.stack_size = SIZE_MAX},
      {.nice = 20},
      {.nice = -21},
      {.spin_us = -2},
      {.queue_capacity = -2},
      {.full_policy = -1},
      {.full_policy = UVS_FULL_DISCARD_OLDEST + 1},
      {.max_wait_ms = {.critical = -2}},
      {.max_wait_ms = {.low = -2}},
      {.watchdog_interval_ms = -2},
      {.task_timeout_ms = -1},
      {.deadlock_confirm_ticks = -1},
      {.host_timeout_ms = -2},
      {.restart_policy = -1},
      {.restart_policy = UVS_RESTART_NEVER + 1},
      {.give_up_ms = -2},
      /* A later release may give these a meaning. */
      {.reserved = {[15] = &threads_before}},
  };
  uv_loop_t* loop = take_baseline();

  REQUIRE_EQ(uvs_sched_create(NULL, &(uvs_options_t){.host = loop}), UV_EINVAL);
  for (int i = 0; i < COUNT_OF(bad); i++) {
    uvs_options_t options = bad[i];
    uvs_sched_t* sched;
    int err;

    options.host = loop;
    err = uvs_sched_create(&sched, &options);
    ck_assert_msg(err == UV_EINVAL, "options %d gave %d", i, err);
    require_nothing_left(loop);
  }
  REQUIRE_OK(uv_loop_close(loop));
}

TEST(every_option_that_can_be_off_can_be_off) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){
      .keep_alive_ms = UVS_OFF,
      .spin_us = UVS_OFF,
      .queue_capacity = UVS_OFF,
      .max_wait_ms = {UVS_OFF, UVS_OFF, UVS_OFF, UVS_OFF},
      .watchdog_interval_ms = UVS_OFF,
      .host_timeout_ms = UVS_OFF,
      .give_up_ms = UVS_OFF,
  });
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  fixture_finish();
  REQUIRE(probe.works == 1 && probe.status == 0);
}

TEST(the_default_number_of_threads_keeps_to_the_maximum) {
  fixture_start((uvs_options_t){.max_threads = 1});
  REQUIRE_EQ(fixture_stats().threads, 1);
  fixture_finish();
}

TEST(a_null_scheduler_is_refused) {
  const uvs_meter_options_t options = {.name = "a", .help = "A."};
  uvs_stats_t stats = {.enqueued = 1};
  uvs_meter_t* meter;

  REQUIRE(uvs_pool(NULL) == NULL && uvs_worker(NULL, 0) == NULL);
  REQUIRE(uvs_host(NULL) == NULL && uvs_sched_name(NULL) == NULL);
  uvs_sched_retain(NULL);
  uvs_sched_release(NULL);
  uvs_sched_hold_host(NULL, 1);
  uvs_sched_stats(NULL, NULL);
  uvs_sched_stats(NULL, &stats);
  REQUIRE_EQ(stats.enqueued, 0);
  REQUIRE_EQ(uvs_meter_create(&meter, NULL, &options), UV_EINVAL);
  REQUIRE_EQ(uvs_metrics_set_sink(NULL, NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_walk(NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_prestart(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_shutdown(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_abort(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_wait(NULL, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_close(NULL, 0, NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_destroy(NULL, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_shared_acquire(NULL), UV_EINVAL);
}

static uv_timer_t timers[4];

static void never(uv_timer_t* timer) {
  REQUIRE(timer == NULL);
}

/* The threads that do start leave a handle for the library to close. */
static int fail_on_one_thread(uv_loop_t* loop, int index, void* failing) {
  if (index == *(int*) failing)
    return UV_EACCES;
  REQUIRE_OK(uv_timer_init(loop, &timers[index]));
  return uv_timer_start(&timers[index], never, UINT32_MAX, 0);
}

TEST_EACH(a_failed_start_hook_fails_create_and_leaves_nothing, 8) {
  uv_loop_t* loop = take_baseline();
  int failing = _i % 4;
  uvs_options_t options = {
      .host = _i < 4 ? loop : NULL,
      .flags = _i < 4 ? UVS_BLOCKING : UVS_BLOCKING | UVS_OWN_HOST,
      .threads = 4,
      .on_thread_start = fail_on_one_thread,
      .data = &failing,
  };
  uvs_sched_t* sched;

  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EACCES);
  require_nothing_left(loop);
  REQUIRE_OK(uv_loop_close(loop));
}

TEST_EACH(running_out_of_descriptors_at_any_point_fails_cleanly,
          HAS_DESCRIPTOR_LIMIT) {
  uv_loop_t* loop = take_baseline();
  uvs_options_t options = {.host = loop, .threads = 3, .flags = UVS_BLOCKING};
  uvs_sched_t* sched;
  int failures = 0;

  for (;;) {
    int err;

    limit_descriptors(failures);
    err = uvs_sched_create(&sched, &options);
    unlimit_descriptors();
    if (err == 0)
      break;
    failures++;
    REQUIRE_EQ(err, UV_EMFILE);
    require_nothing_left(loop);
  }
  REQUIRE(failures > 0);
  close_and_run(sched, loop);
  REQUIRE_OK(uv_loop_close(loop));
}
