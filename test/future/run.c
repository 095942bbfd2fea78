
#include "support/futures.h"

static atomic_int values[2];

static int set_both_values(uvs_future_t* self, void* arg) {
  (void) arg;
  uvs_future_set_value(self, &values[0], count_free);
  uvs_future_set_value(self, &values[1], count_free);
  REQUIRE(uvs_future_value(self) == NULL);
  return 42;
}

TEST_EACH(gives_status_and_value, 3) {
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(
      uvs_future_run(&future, executor_of_kind(_i), set_both_values, NULL));
  RUN_UNTIL(uvs_future_status(future) == 42);
  fixture_finish();

  REQUIRE(uvs_future_value(future) == &values[1]);
  REQUIRE_EQ(values[0], 1);
  REQUIRE_EQ(values[1], 0);
  uvs_future_release(future);
  REQUIRE_EQ(values[1], 1);
}

TEST(runs_though_nobody_holds_it) {
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(uvs_future_run(&future, fx.pool, set_both_values, NULL));
  uvs_future_release(future);
  fixture_finish();
  REQUIRE_EQ(values[1], 1);
}

static void run_and_wait(void* arg) {
  uvs_future_t* future = probe_run(fx.pool, arg);

  REQUIRE_OK(uvs_future_wait(future, DEADLINE_MS));
  REQUIRE_EQ(uvs_future_status(future), UV_EIO);
  uvs_future_release(future);
}

TEST(a_plain_thread_gets_it_without_the_host_loop) {
  probe_t probe = {.result = UV_EIO};

  fixture_start((uvs_options_t){.threads = 1});
  run_on_plain_thread(run_and_wait, &probe);
  REQUIRE(probe.work.executor == fx.pool);
  fixture_finish();
}

static int yield_thrice(uvs_future_t* self, void* calls) {
  REQUIRE_EQ(uvs_future_status(self), UVS_PENDING);
  return ++*(int*) calls < 4 ? UVS_YIELD : *(int*) calls;
}

TEST(may_yield) {
  uvs_future_t* future;
  int calls = 0;

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_future_run(&future, fx.pool, yield_thrice, &calls));
  REQUIRE_EQ(outcome_of(future), 4);
  fixture_finish();
}

TEST(cancelled_before_its_start_it_never_runs) {
  probe_t probe = {0};
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  future = probe_run(fx.pool, &probe);
  REQUIRE_OK(uvs_future_cancel(future));
  REQUIRE_EQ(uvs_future_status(future), UV_ECANCELED);
  uvs_future_release(future);
  fixture_finish();
  REQUIRE_EQ(probe.works, 0);
}

TEST_EACH(asked_to_end_it_settles_only_after_its_function, 2) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate, .until_cancelled = 1, .result = UV_EINTR};
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  future = probe_run(fx.pool, &probe);
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_OK(_i == 0 ? uvs_future_cancel(future) : uvs_sched_abort(fx.sched));
  run_host_for(10);
  REQUIRE_EQ(uvs_future_status(future), UVS_PENDING);
  latch_open(&gate);
  REQUIRE_EQ(outcome_of(future), UV_EINTR);
  fixture_finish();
}

TEST(fails_as_its_task_does) {
  probe_t probe = {0};
  uvs_future_t* evicted;
  uvs_future_t* aborted;
  uvs_future_t* refused = NULL;

  fixture_start((uvs_options_t){.threads = 1,
                                .queue_capacity = 1,
                                .full_policy = UVS_FULL_DISCARD_OLDEST});
  block_threads(1);
  evicted = probe_run(fx.pool, &probe);
  aborted = probe_run(fx.pool, &probe);
  REQUIRE_EQ(outcome_of(evicted), UV_ENOBUFS);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_EQ(outcome_of(aborted), UV_ECANCELED);
  REQUIRE_EQ(uvs_future_run(&refused, fx.pool, set_both_values, NULL),
             UV_ESHUTDOWN);
  REQUIRE(refused == NULL);
  fixture_finish();
  REQUIRE_EQ(probe.works, 0);
}

static int die(uvs_future_t* self, void* arg) {
  uvs_future_set_value(self, arg, count_free);
  thread_exit();
}

TEST(fails_when_its_thread_dies) {
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_run(&future, fx.pool, die, &values[0]));
  REQUIRE_EQ(outcome_of(future), UV_ESRCH);
  fixture_finish();
  REQUIRE_EQ(values[0], 1);
}

TEST(refuses_bad_arguments) {
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_future_run(NULL, fx.pool, die, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_future_run(&future, NULL, die, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_future_run(&future, fx.pool, NULL, NULL), UV_EINVAL);
  fixture_finish();
}
