#include <string.h>

#include "support/race.h"
#include "support/services.h"

enum { N = 4 };

static pair_t never;

/* One consumer each: busy, asleep, awaiting and backing off. */
static int be_in_every_state(uvs_cycle_t* cycle, void* data) {
  switch (uvs_cycle_consumer(cycle)) {
    case 0:
      return 0;
    case 1:
      return sleep_forever(cycle, data);
    case 2:
      return uvs_cycle_await(cycle, never.future);
    default:
      return UV_EIO;
  }
}

static void start_in_every_state(uvs_executor_t* executor) {
  never = pair_create();
  service_start((uvs_service_options_t){.executor = executor,
                                        .consumers = N,
                                        .backoff_ms = INT32_MAX,
                                        .max_backoff_ms = INT32_MAX,
                                        .cycle = be_in_every_state});
  RUN_UNTIL(sv.errors == 1 && sv.cycles > 20);
}

enum { STOP, DRAIN, DESTROY, SHUTDOWN, ABORT, CLOSE, CLOSE_SERIAL, WAYS };

TEST_EACH(the_exit_hook_runs_once_however_it_ends, 2 * WAYS) {
  int way = _i % WAYS;
  uvs_executor_t* executor;
  uvs_future_t* stopped;

  fixture_start((uvs_options_t){.threads = 2,
                                .flags = _i < WAYS ? 0 : UVS_FINISH_DELAYED});
  executor = fx.pool;
  if (way == CLOSE_SERIAL)
    REQUIRE_OK(uvs_serial_create(&executor, fx.sched));
  start_in_every_state(executor);
  REQUIRE_OK(uvs_service_when_stopped(sv.service, &stopped));

  if (way == STOP || way == DRAIN) {
    REQUIRE_OK(uvs_service_stop(sv.service,
                                way == STOP ? UVS_STOP_NOW : UVS_STOP_DRAIN));
    REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_DRAIN));
  } else if (way == DESTROY) {
    uvs_service_destroy(sv.service);
    sv.service = NULL;
  } else if (way == SHUTDOWN || way == ABORT) {
    REQUIRE_OK(way == ABORT ? uvs_sched_abort(fx.sched)
                            : uvs_sched_shutdown(fx.sched));
  } else if (way == CLOSE) {
    fixture_close(UVS_FOREVER);
    RUN_UNTIL(fx.closed);
    REQUIRE_EQ(sv.exits, 1);
  } else {
    REQUIRE_OK(uvs_executor_close(executor, NULL, NULL));
  }

  REQUIRE_EQ(outcome_of(stopped), way < SHUTDOWN ? 0 : UV_ESHUTDOWN);
  REQUIRE_EQ(sv.exit_status, way < SHUTDOWN ? 0 : UV_ESHUTDOWN);
  REQUIRE(sv.exit_place.executor == executor);
  REQUIRE_EQ(uvs_future_status(never.future), UVS_PENDING);
  service_finish();
  pair_release(never);
  REQUIRE_EQ(sv.starts, 1);
  REQUIRE_EQ(sv.exits, 1);
}

TEST_EACH(starts_again_after_a_stop, 4) {
  fixture_start((uvs_options_t){.threads = 2});
  start_in_every_state(_i < 3 ? executor_of_kind(_i) : NULL);
  for (int run = 1; run <= 50; run++) {
    REQUIRE_EQ(uvs_service_start(sv.service), UV_EALREADY);
    if (run % 2 == 0) /* otherwise it may stop before its first cycle */
      RUN_UNTIL(sv.starts == run);
    REQUIRE_OK(service_stop(UVS_STOP_NOW));
    REQUIRE_EQ(sv.starts, run);
    REQUIRE_EQ(sv.exits, run);
    REQUIRE_OK(uvs_service_start(sv.service));
  }
  sv.cycles = 0;
  RUN_UNTIL(sv.cycles > 20);
  service_finish();
  pair_release(never);
}

TEST(a_failed_start_hook_ends_the_run) {
  fixture_start((uvs_options_t){.threads = 2});
  sv.start_result = UV_EACCES;
  service_start((uvs_service_options_t){
      .executor = fx.pool, .consumers = N, .cycle = sleep_forever});
  REQUIRE_EQ(service_outcome(), UV_EACCES);
  REQUIRE_EQ(service_outcome(), UV_EACCES);
  REQUIRE_EQ(sv.exit_status, UV_EACCES);
  service_finish();
  REQUIRE_EQ(sv.cycles, 0);
  REQUIRE_EQ(sv.exits, 1);
}

TEST(a_start_hook_that_fails_after_a_stop_still_gives_the_status) {
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  sv.start_result = UV_EACCES;
  service_start(
      (uvs_service_options_t){.executor = fx.pool, .cycle = sleep_forever});
  REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_NOW));
  unblock_threads();
  REQUIRE_EQ(service_outcome(), UV_EACCES);
  service_finish();
  REQUIRE(sv.starts == 1 && sv.cycles == 0 && sv.exits == 1);
}

TEST(a_refused_start_runs_no_hook) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  service_create(
      (uvs_service_options_t){.executor = fx.pool, .cycle = sleep_forever});
  REQUIRE_EQ(uvs_service_start(sv.service), UV_ESHUTDOWN);
  REQUIRE_OK(service_outcome());
  service_finish();
  REQUIRE_EQ(sv.starts + sv.exits, 0);
}

enum { START_FIRST, ABORT_FIRST };

static void abort_scheduler(void* race) {
  race_delay(race, ABORT_FIRST);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
}

TEST(a_start_racing_an_abort_is_refused_or_ended) {
  race_t race = {0};
  int runs = 0;

  RACE_UNTIL(round, 100, race_both_won(&race)) {
    uv_thread_t aborter;
    int err;

    fixture_start((uvs_options_t){.threads = 2});
    service_create((uvs_service_options_t){
        .executor = fx.pool, .consumers = 500, .cycle = sleep_forever});
    aborter = thread_start(abort_scheduler, &race);
    race_delay(&race, START_FIRST);
    err = uvs_service_start(sv.service);
    REQUIRE(err == 0 || err == UV_ESHUTDOWN);
    race_won(&race, err == 0 ? START_FIRST : ABORT_FIRST);
    if (err == 0) {
      runs++;
      REQUIRE_EQ(service_outcome(), UV_ESHUTDOWN);
    }
    thread_join(aborter);
    service_finish();
    REQUIRE_EQ(sv.starts, runs);
    REQUIRE_EQ(sv.exits, runs);
  }
}

static latch_t gate;

static int run_until_cancelled(uvs_cycle_t* cycle, void* data) {
  (void) data;
  WAIT_UNTIL(uvs_cycle_cancelled(cycle));
  latch_wait(&gate);
  return 0;
}

static void wait_in_vain_and_then_not(void* stopped) {
  REQUIRE_EQ(uvs_future_wait(stopped, 10), UV_ETIMEDOUT);
  latch_open(&gate);
  REQUIRE_OK(uvs_future_wait(stopped, UVS_FOREVER));
  REQUIRE_EQ(sv.exits, 1);
}

TEST_EACH(waiting_for_the_exit_reports_a_timeout, 2) {
  uvs_future_t* stopped;
  uvs_future_t* limited;

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .cycle = run_until_cancelled});
  WAIT_UNTIL(sv.cycles == 1);

  for (int i = 0; i < 3; i++) {
    REQUIRE_OK(uvs_service_when_stopped(sv.service, &stopped));
    REQUIRE_OK(uvs_future_timeout(&limited, stopped, fx.host, 2));
    uvs_future_release(stopped);
    REQUIRE_EQ(outcome_of(limited), UV_ETIMEDOUT);
  }

  if (_i == 0) {
    REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_NOW));
    REQUIRE_EQ(uvs_service_start(sv.service), UV_EBUSY);
  } else {
    REQUIRE_OK(uvs_sched_abort(fx.sched));
  }
  REQUIRE_OK(uvs_service_when_stopped(sv.service, &stopped));
  run_on_plain_thread(wait_in_vain_and_then_not, stopped);
  uvs_future_release(stopped);
  service_finish();
}

static int die_in_start(void* data) {
  (void) data;
  thread_exit();
}

static void die_in_error(int status, int consumer, void* data) {
  (void) status;
  (void) consumer;
  die_in_start(data);
}

static void die_in_exit(int status, void* data) {
  (void) status;
  die_in_start(data);
}

static int fail_then_stop(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  return sv.cycles == 1 ? UV_EIO : UVS_CYCLE_STOP;
}

TEST_EACH(a_hook_that_ends_its_thread_hangs_nothing, 3) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start(
      (uvs_service_options_t){.executor = fx.pool,
                              .cycle = fail_then_stop,
                              .on_start = _i == 0 ? die_in_start : NULL,
                              .on_error = _i == 1 ? die_in_error : NULL,
                              .on_exit = _i == 2 ? die_in_exit : NULL});
  REQUIRE_EQ(service_outcome(), _i == 0 ? UV_ESRCH : 0);
  REQUIRE_EQ(sv.cycles, _i == 0 ? 0 : 2);
  service_finish();
}

static void destroy_in_exit(int status, void* data) {
  (void) status;
  (void) data;
  uvs_service_destroy(sv.service);
  sv.service = NULL;
  sv.exits++;
}

TEST(on_the_global_pool_it_keeps_its_loop_alive_and_needs_no_scheduler) {
  fixture_start_loop();
  service_start((uvs_service_options_t){.cycle = fail_then_stop,
                                        .on_exit = destroy_in_exit});
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(sv.cycles, 2);
  REQUIRE_EQ(sv.exits, 1);
  fixture_finish();
}

static int note_place(void* place) {
  *(place_t*) place = place_here();
  sv.starts++;
  return 0;
}

TEST(on_the_global_pool_an_early_stop_keeps_the_start_hook_off_the_loop) {
  place_t place;

  fixture_start_loop();
  service_start((uvs_service_options_t){.consumers = N,
                                        .cycle = sleep_forever,
                                        .on_start = note_place,
                                        .data = &place});
  REQUIRE_OK(service_stop(UVS_STOP_NOW));
  REQUIRE_EQ(sv.starts, 1);
  REQUIRE(!on_this_thread(&place));
  service_finish();
}

static void start_off_the_loop(void* arg) {
  (void) arg;
  REQUIRE_EQ(uvs_service_start(sv.service), UV_EINVAL);
}

TEST(on_the_global_pool_it_starts_only_on_its_loop) {
  fixture_start_loop();
  service_create((uvs_service_options_t){.cycle = sleep_forever});
  run_on_plain_thread(start_off_the_loop, NULL);
  service_finish();
}

TEST_EACH(more_than_twice_the_threads_warns, 2) {
  int before;

  fixture_start((uvs_options_t){.threads = 2});
  before = recorded(UVS_EVENT_MANY_THREADS).count;
  service_start((uvs_service_options_t){.name = "100%s",
                                        .executor = fx.pool,
                                        .consumers = 4 + _i,
                                        .cycle = sleep_forever});
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, before + _i);
  REQUIRE(_i == 0 ||
          strstr(recorded(UVS_EVENT_MANY_THREADS).message, "100%s") != NULL);
  service_finish();
}

TEST(refuses_bad_options) {
  const uvs_service_options_t bad[] = {
      {.cycle = NULL},
      {.cycle = sleep_forever, .consumers = -1},
      {.cycle = sleep_forever, .consumers = 1025},
      {.cycle = sleep_forever, .priority = 3},
      {.cycle = sleep_forever, .backoff_ms = -2},
      {.cycle = sleep_forever, .max_backoff_ms = -1},
      {.cycle = sleep_forever, .queue_capacity = -1},
      {.cycle = sleep_forever, .queue_capacity = 1}, /* with no on_drop */
      {.cycle = sleep_forever, .full_policy = 5},
      {.cycle = sleep_forever, .pace.target_lag_us = -1},
      {.cycle = sleep_forever, .pace.min_share = 101},
      {.cycle = sleep_forever, .reserved[15] = &sv},
  };

  for (int i = 0; i < COUNT_OF(bad); i++)
    REQUIRE_EQ(uvs_service_create(&sv.service, &bad[i]), UV_EINVAL);
  REQUIRE_EQ(uvs_service_create(&sv.service, NULL), UV_EINVAL);
}
