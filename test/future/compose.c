/* Shields, all_ok and delays. */
#include "stress/world/soak.h"
#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

static atomic_int value;

static uvs_future_t* shield_of(uvs_future_t* source) {
  uvs_future_t* shielded;

  REQUIRE_OK(uvs_future_shield(&shielded, source));
  return shielded;
}

TEST(one_users_timeout_leaves_a_shared_future_to_the_other) {
  pair_t shared = pair_create();
  uvs_future_t* shields[] = {shield_of(shared.future),
                             shield_of(shared.future)};
  uvs_future_t* limited[2];

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_timeout(&limited[0], shields[0], fx.host, 1));
  REQUIRE_OK(uvs_future_timeout(&limited[1], shields[1], fx.host, UVS_FOREVER));
  REQUIRE_EQ(outcome_of(limited[0]), UV_ETIMEDOUT);
  REQUIRE_EQ(outcome_of(shields[0]), UV_ECANCELED);
  REQUIRE(!uvs_future_cancelled(shared.future));

  REQUIRE_OK(uvs_promise_settle(shared.promise, 4, &value, count_free));
  REQUIRE(uvs_future_input(shields[1], 0) == shared.future);
  pair_release(shared);
  REQUIRE(uvs_future_take(shields[1]) == NULL);
  REQUIRE(uvs_future_take(limited[1]) == NULL);
  REQUIRE(uvs_future_value(limited[1]) == &value);
  REQUIRE_EQ(outcome_of(shields[1]), 4);
  REQUIRE_EQ(value, 0);
  REQUIRE_EQ(outcome_of(limited[1]), 4);
  fixture_finish();
  REQUIRE_EQ(value, 1);
}

TEST(cancelled_shields_do_not_pile_up_on_their_source) {
  pair_t shared = pair_create();
  size_t heap = heap_in_use();

  for (int i = 0; i < 20000; i++) {
    uvs_future_t* shielded = shield_of(shared.future);

    REQUIRE_OK(uvs_future_cancel(shielded));
    REQUIRE_EQ(uvs_future_status(shielded), UV_ECANCELED);
    uvs_future_release(shielded);
  }
  REQUIRE(heap_in_use() <= heap + HEAP_SLACK);
  pair_release(shared);
}

TEST_EACH(all_ok_fails_at_once_and_cancels_the_rest, 2) {
  latch_t gate = {0};
  probe_t slow = {.gate = &gate, .until_cancelled = 1, .result = UV_EINTR};
  pair_t pairs[] = {pair_create(), pair_create()};
  uvs_future_t* inputs[] = {NULL, pairs[0].future, pairs[1].future};
  uvs_future_t* all;

  fixture_start((uvs_options_t){.threads = 1});
  inputs[0] = probe_run(fx.pool, &slow);
  WAIT_UNTIL(slow.works == 1);
  if (_i == 0)
    pair_settle(pairs[1], UV_EIO);
  REQUIRE_OK(uvs_future_all_ok(&all, inputs, 3));
  if (_i == 1)
    pair_settle(pairs[1], UV_EIO);

  REQUIRE_EQ(uvs_future_status(all), UV_EIO);
  REQUIRE_EQ(uvs_future_status(inputs[1]), UV_ECANCELED);
  latch_open(&gate);
  REQUIRE_EQ(outcome_of(inputs[0]), UV_EINTR);
  REQUIRE_EQ(outcome_of(all), UV_EIO);
  pair_release(pairs[0]);
  pair_release(pairs[1]);
  fixture_finish();
}

TEST_EACH(all_ok_waits_for_every_success, 3) {
  pair_t pairs[] = {pair_create(), pair_create()};
  uvs_future_t* inputs[] = {pairs[0].future, pairs[1].future};
  uvs_future_t* all;

  REQUIRE_OK(uvs_future_all_ok(&all, inputs, (size_t) _i));
  for (int i = 0; i < _i; i++) {
    REQUIRE_EQ(uvs_future_status(all), UVS_PENDING);
    pair_settle(pairs[i], 1);
  }
  REQUIRE_OK(uvs_future_status(all));
  uvs_future_release(all);
  pair_release(pairs[0]);
  pair_release(pairs[1]);
}

TEST_EACH(a_delay_succeeds_no_sooner_than_asked, KINDS) {
  uint64_t start = uv_hrtime();
  uvs_future_t* delay;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_delay(&delay, kind_open(_i), 20));
  REQUIRE_OK(outcome_of(delay));
  REQUIRE(ms_since(start) >= 20);
  kind_finish();
}

TEST(a_cancel_ends_a_delay_at_once_and_frees_its_timer) {
  uvs_future_t* delay;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(uvs_future_delay(&delay, fx.pool, UVS_FOREVER - 1));
  REQUIRE_EQ(fixture_stats().timers, 1);
  REQUIRE_OK(uvs_future_cancel(delay));
  REQUIRE_EQ(uvs_future_status(delay), UV_ECANCELED);
  REQUIRE_EQ(fixture_stats().timers, 0);
  uvs_future_release(delay);
  fixture_finish();
}

TEST_EACH(a_close_treats_a_delay_as_any_timer, 2) {
  uvs_future_t* delay;

  fixture_start(
      (uvs_options_t){.threads = 1, .flags = _i ? UVS_FINISH_DELAYED : 0});
  REQUIRE_OK(uvs_future_delay(&delay, fx.pool, _i ? 20 : UVS_FOREVER));
  fixture_close(UVS_FOREVER);
  REQUIRE_EQ(uvs_future_delay(&delay, fx.pool, 1), UV_ESHUTDOWN);
  fixture_finish();
  REQUIRE_EQ(uvs_future_status(delay), _i ? 0 : UV_ECANCELED);
  uvs_future_release(delay);
}

TEST(a_delay_fails_with_the_last_thread) {
  uvs_future_t* delay;

  fixture_start(
      (uvs_options_t){.threads = 1, .restart_policy = UVS_RESTART_NEVER});
  REQUIRE_OK(uvs_future_delay(&delay, fx.pool, DEADLINE_MS));
  kill_thread_of(fx.pool);
  REQUIRE_EQ(outcome_of(delay), UV_ESRCH);
  fixture_finish();
}

TEST(bad_arguments_are_refused) {
  uvs_future_t* none = NULL;
  uvs_future_t* future;

  REQUIRE_EQ(uvs_future_shield(NULL, none), UV_EINVAL);
  REQUIRE_EQ(uvs_future_shield(&future, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all_ok(NULL, NULL, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all_ok(&future, &none, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_future_delay(&future, NULL, 1), UV_EINVAL);
}
