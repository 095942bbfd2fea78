#include "support/futures.h"
#include "support/race.h"

enum { COUNT = 3 };

static pair_t pairs[COUNT];
static uvs_future_t* inputs[COUNT];
static atomic_int value;

static void create_inputs(void) {
  for (int i = 0; i < COUNT; i++) {
    pairs[i] = pair_create();
    inputs[i] = pairs[i].future;
  }
}

static void release_inputs(void) {
  for (int i = 0; i < COUNT; i++)
    pair_release(pairs[i]);
}

TEST(all_of_nothing_succeeds_and_any_of_nothing_is_an_error) {
  uvs_future_t* future;

  REQUIRE_EQ(uvs_future_any(&future, inputs, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all(&future, inputs, COUNT), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all(&future, inputs, SIZE_MAX), UV_EINVAL);
  REQUIRE_OK(uvs_future_all(&future, NULL, 0));
  REQUIRE_OK(uvs_future_status(future));
  uvs_future_release(future);
}

TEST(all_waits_for_each_and_keeps_the_input_order) {
  uvs_future_t* all;

  create_inputs();
  pair_settle(pairs[2], UV_ENOSPC);
  REQUIRE_OK(uvs_future_all(&all, inputs, COUNT));
  pair_settle(pairs[1], UV_EIO);
  REQUIRE_EQ(uvs_future_status(all), UVS_PENDING);
  REQUIRE_OK(uvs_promise_settle(pairs[0].promise, 1, &value, count_free));
  release_inputs();

  REQUIRE_EQ(uvs_future_status(all), UV_EIO);
  REQUIRE(uvs_future_value(uvs_future_input(all, 0)) == &value);
  REQUIRE_EQ(uvs_future_status(uvs_future_input(all, 2)), UV_ENOSPC);
  REQUIRE(uvs_future_input(all, COUNT) == NULL);
  REQUIRE(uvs_future_input(uvs_future_input(all, 0), 0) == NULL);
  uvs_future_release(all);
  REQUIRE_EQ(value, 1);
}

TEST(all_of_many_functions_succeeds) {
  static probe_t probes[500];
  static uvs_future_t* futures[COUNT_OF(probes)];
  uvs_future_t* all;

  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < COUNT_OF(probes); i++) {
    probes[i].result = i;
    futures[i] = probe_run(fx.pool, &probes[i]);
  }
  REQUIRE_OK(uvs_future_all(&all, futures, COUNT_OF(futures)));
  REQUIRE_OK(outcome_of(all));
  for (int i = 0; i < COUNT_OF(probes); i++) {
    REQUIRE_EQ(uvs_future_status(futures[i]), i);
    uvs_future_release(futures[i]);
  }
  fixture_finish();
}

TEST(all_with_a_timeout_keeps_results_and_cancels_the_rest) {
  uvs_future_t* all;
  uvs_future_t* limited;

  fixture_start((uvs_options_t){.threads = 1});
  create_inputs();
  REQUIRE_OK(uvs_future_all(&all, inputs, COUNT));
  REQUIRE_OK(uvs_future_timeout(&limited, all, fx.host, 5));
  REQUIRE_OK(uvs_promise_settle(pairs[1].promise, 0, &value, count_free));

  REQUIRE_EQ(outcome_of(limited), UV_ETIMEDOUT);
  REQUIRE_EQ(outcome_of(all), UV_ECANCELED);
  REQUIRE_EQ(uvs_future_status(inputs[0]), UV_ECANCELED);
  REQUIRE(uvs_future_value(inputs[1]) == &value);
  REQUIRE_EQ(uvs_future_status(inputs[2]), UV_ECANCELED);
  release_inputs();
  fixture_finish();
}

TEST(any_skips_failures_and_cancels_the_losers) {
  uvs_future_t* any;

  create_inputs();
  REQUIRE_OK(uvs_future_any(&any, inputs, COUNT));
  pair_settle(pairs[0], UV_EIO);
  REQUIRE_EQ(uvs_future_status(any), UVS_PENDING);
  REQUIRE_OK(uvs_promise_settle(pairs[2].promise, 9, &value, count_free));

  REQUIRE_EQ(uvs_future_status(any), 9);
  REQUIRE_EQ(uvs_future_status(inputs[1]), UV_ECANCELED);
  REQUIRE(uvs_future_take(any) == &value);
  REQUIRE(uvs_future_take(inputs[2]) == NULL);
  release_inputs();
  uvs_future_release(any);
  REQUIRE_EQ(value, 0);
}

TEST(any_fails_as_soon_as_all_have_failed) {
  uvs_future_t* any;

  create_inputs();
  REQUIRE_OK(uvs_future_any(&any, inputs, COUNT));
  pair_settle(pairs[2], UV_ENOSPC);
  pair_settle(pairs[0], UV_EIO);
  pair_settle(pairs[1], UV_EPERM);
  REQUIRE_EQ(uvs_future_status(any), UV_EIO);
  uvs_future_release(any);
  release_inputs();
}

TEST(any_does_not_wait_for_a_running_loser) {
  latch_t gate = {0};
  probe_t slow = {.gate = &gate, .until_cancelled = 1, .result = UV_EINTR};
  probe_t fast = {.result = 1};
  uvs_future_t* any;

  fixture_start((uvs_options_t){.threads = 2});
  inputs[0] = probe_run(fx.pool, &slow);
  WAIT_UNTIL(slow.works == 1);
  inputs[1] = probe_run(fx.pool, &fast);
  REQUIRE_OK(uvs_future_any(&any, inputs, 2));
  REQUIRE_EQ(outcome_of(any), 1);
  latch_open(&gate);
  REQUIRE_EQ(outcome_of(inputs[0]), UV_EINTR);
  uvs_future_release(inputs[1]);
  fixture_finish();
}

TEST_EACH(deep_nesting_needs_no_stack, 2) {
  pair_t pair = pair_create();
  uvs_future_t* outer = pair.future;

  for (int i = 0; i < VERY_DEEP / 3; i++) {
    uvs_future_t* inner = outer;

    REQUIRE_OK(uvs_future_any(&outer, &inner, 1));
    uvs_future_release(inner);
  }
  if (_i == 1)
    REQUIRE_OK(uvs_future_cancel(outer));
  uvs_promise_settle(pair.promise, 0, &value, count_free);
  uvs_promise_release(pair.promise);

  REQUIRE(uvs_future_value(outer) == (_i == 0 ? &value : NULL));
  REQUIRE_EQ(outcome_of(outer), _i == 0 ? 0 : UV_ECANCELED);
  REQUIRE_EQ(value, 1);
}

TEST(a_timeout_does_not_wait_for_a_stuck_function) {
  latch_t gate = {0};
  probe_t stuck = {.gate = &gate, .until_cancelled = 1, .result = UV_EINTR};
  uvs_future_t* source;
  uvs_future_t* limited;
  uint64_t start;

  fixture_start((uvs_options_t){.threads = 1});
  source = probe_run(fx.pool, &stuck);
  WAIT_UNTIL(stuck.works == 1);
  start = uv_hrtime();
  REQUIRE_OK(uvs_future_timeout(&limited, source, fx.host, 20));
  REQUIRE_EQ(outcome_of(limited), UV_ETIMEDOUT);
  REQUIRE(ms_since(start) >= 20);
  REQUIRE_EQ(uvs_future_status(source), UVS_PENDING);
  latch_open(&gate);
  REQUIRE_EQ(outcome_of(source), UV_EINTR);
  fixture_finish();
}

TEST_EACH(a_ready_result_beats_its_timeout, 2) {
  pair_t pair = pair_create();
  uvs_future_t* limited;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_timeout(
      &limited, pair.future, fx.host, _i == 0 ? 0 : UVS_FOREVER));
  REQUIRE_OK(uvs_promise_settle(pair.promise, 4, &value, count_free));
  pair_release(pair);

  /* It would never return with the timer still set. */
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE(uvs_future_value(limited) == &value);
  REQUIRE_EQ(outcome_of(limited), 4);
  REQUIRE_EQ(value, 1);
  fixture_finish();
}

TEST_EACH(a_shutdown_ends_a_timeout, 6) {
  pair_t pair = pair_create();
  uvs_future_t* limited;
  uvs_future_t* refused;

  fixture_start(
      (uvs_options_t){.threads = 1, .flags = _i < 3 ? 0 : UVS_FINISH_DELAYED});
  REQUIRE_OK(uvs_future_timeout(
      &limited, pair.future, executor_of_kind(_i % 3), UVS_FOREVER));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(uvs_future_timeout(&refused, pair.future, fx.pool, 1),
             UV_ESHUTDOWN);
  fixture_finish();
  REQUIRE_EQ(uvs_future_status(limited), UV_ECANCELED);
  REQUIRE_EQ(uvs_future_status(pair.future), UV_ECANCELED);
  uvs_future_release(limited);
  pair_release(pair);
}

enum { RESULT_FIRST, TIMEOUT_FIRST };

static race_t race;

static int count_call_in_race(uvs_future_t* self, void* calls) {
  (void) self;
  ++*(int*) calls;
  race_delay(&race, RESULT_FIRST);
  return 0;
}

TEST(a_timeout_racing_the_result_has_one_outcome) {
  fixture_start((uvs_options_t){.threads = 2});
  RACE_UNTIL(round, 1000, race_both_won(&race)) {
    uvs_future_t* source;
    uvs_future_t* limited;
    int calls = 0;
    int status;

    REQUIRE_OK(uvs_future_run(&source, fx.pool, count_call_in_race, &calls));
    race_delay(&race, TIMEOUT_FIRST);
    REQUIRE_OK(uvs_future_timeout(&limited, source, fx.pool, 0));
    WAIT_UNTIL((status = uvs_future_status(limited)) != UVS_PENDING);
    REQUIRE(status == 0 || status == UV_ETIMEDOUT);
    race_won(&race, status == 0 ? RESULT_FIRST : TIMEOUT_FIRST);
    status = outcome_of(source);
    REQUIRE_EQ(status, calls == 1 ? 0 : UV_ECANCELED);
    uvs_future_release(limited);
  }
  fixture_finish();
}
