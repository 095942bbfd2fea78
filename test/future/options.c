#include "support/deaths.h"
#include "support/futures.h"

static _Atomic(uvs_future_t*) under_test;
static atomic_int frees;
static atomic_int calls;

static void note_free(void* arg) {
  (void) arg;
  WAIT_UNTIL(under_test != NULL);
  REQUIRE_EQ(uvs_future_status(under_test), UVS_PENDING);
  frees++;
}

static int act(uvs_future_t* self, void* deadly) {
  (void) self;
  REQUIRE_EQ(frees, 0);
  if (deadly != NULL)
    die();
  return ++calls < 3 ? UVS_YIELD : 7;
}

enum { RETURNS, CANCELLED, EXPIRES, EVICTED, ABORTED, DIES, ENDINGS };

TEST_EACH(the_argument_is_freed_once_before_a_run_settles, ENDINGS) {
  static const int statuses[] = {
      7, UV_ECANCELED, UV_ETIMEDOUT, UV_ENOBUFS, UV_ECANCELED, UV_ESRCH};
  uvs_future_options_t options = {.free_arg = note_free,
                                  .expire_ms = _i == EXPIRES};
  uvs_future_t* future;
  probe_t other = {0};

  fixture_start((uvs_options_t){.threads = 1,
                                .queue_capacity = 1,
                                .full_policy = UVS_FULL_DISCARD_OLDEST});
  block_threads(1);
  REQUIRE_OK(uvs_future_run_ex(
      &future, fx.pool, act, _i == DIES ? &other : NULL, &options));
  under_test = future;
  if (_i == CANCELLED) {
    REQUIRE_OK(uvs_future_cancel(future));
    REQUIRE_EQ(uvs_future_status(future), UV_ECANCELED);
  } else if (_i == EVICTED) {
    REQUIRE_OK(probe_submit(fx.pool, &other));
  } else if (_i == ABORTED) {
    REQUIRE_OK(uvs_sched_abort(fx.sched));
  } else if (_i != EXPIRES) {
    unblock_threads();
  }

  REQUIRE_EQ(outcome_of(future), statuses[_i]);
  REQUIRE_EQ(frees, 1);
  fixture_finish();
  REQUIRE_EQ(frees, 1);
  REQUIRE_EQ(calls, _i == RETURNS ? 3 : 0);
}

static int act_on(uvs_future_t* self, uvs_future_t* source, void* deadly) {
  (void) source;
  calls = 2;
  return act(self, deadly);
}

TEST_EACH(and_before_a_continuation_settles, 3) {
  static const int statuses[] = {7, UV_ESRCH, UV_ETIMEDOUT};
  uvs_future_options_t options = {.free_arg = note_free, .expire_ms = _i == 2};
  pair_t pair = pair_create();
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(uvs_future_then_ex(
      &next, pair.future, fx.pool, act_on, _i == 1 ? &pair : NULL, &options));
  under_test = next;
  pair_settle(pair, 0);
  run_host_for(3);
  unblock_threads();
  REQUIRE_EQ(outcome_of(next), statuses[_i]);
  fixture_finish();
  REQUIRE_EQ(frees, 1);
  REQUIRE_EQ(calls > 0, _i != 2);
  pair_release(pair);
}

TEST(a_continuation_does_not_expire_while_its_source_is_pending) {
  uvs_future_options_t options = {.expire_ms = 200};
  pair_t pair = pair_create();
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(
      uvs_future_then_ex(&next, pair.future, fx.host, act_on, NULL, &options));
  run_host_for(210);
  pair_settle(pair, 0);
  REQUIRE_EQ(outcome_of(next), 7);
  fixture_finish();
  pair_release(pair);
}

TEST_EACH(a_continuation_expires_by_a_manual_clock, 2) {
  uvs_future_options_t options = {.expire_ms = _i ? 3600000 : 1};
  pair_t pair = pair_create();
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1, .flags = UVS_MANUAL_CLOCK});
  block_threads(1);
  REQUIRE_OK(
      uvs_future_then_ex(&next, pair.future, fx.pool, act_on, NULL, &options));
  pair_settle(pair, 0);
  run_host_for(3);
  advance(_i ? 3600001 : 0);
  unblock_threads();
  REQUIRE_EQ(outcome_of(next), _i ? UV_ETIMEDOUT : 7);
  fixture_finish();
  pair_release(pair);
}

static int note_label(uvs_future_t* self, void* label) {
  uvs_thread_info_t info;

  (void) self;
  REQUIRE_EQ(uvs_sched_threads(fx.sched, &info, 1), 1);
  REQUIRE(info.label == label);
  return ++calls;
}

static int note_next_label(uvs_future_t* self, uvs_future_t* from, void* arg) {
  (void) from;
  return note_label(self, arg);
}

TEST(labels_and_priorities_apply) {
  static char labels[3][8] = {"low", "high", "chained"};
  const uvs_future_options_t options[] = {
      {.label = labels[0], .priority = UVS_PRIORITY_LOW},
      {.label = labels[1], .priority = UVS_PRIORITY_HIGH},
      {.label = labels[2], .priority = UVS_PRIORITY_LOW}};
  uvs_future_t* made[4];
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1, .max_wait_ms.low = UVS_OFF});
  block_threads(1);
  for (int i = 0; i < 2; i++)
    REQUIRE_OK(uvs_future_run_ex(
        &made[i], fx.pool, note_label, labels[i], &options[i]));
  REQUIRE_OK(
      uvs_future_then(&made[2], made[1], fx.pool, probe_continue, &probe));
  REQUIRE_OK(uvs_future_then_ex(
      &made[3], made[2], fx.pool, note_next_label, labels[2], &options[2]));
  unblock_threads();

  REQUIRE_EQ(outcome_of(made[1]), 1);
  REQUIRE_EQ(outcome_of(made[2]), 0);
  REQUIRE_EQ(outcome_of(made[0]), 2);
  REQUIRE_EQ(outcome_of(made[3]), 3);
  fixture_finish();
}

TEST(after_an_error_the_argument_is_still_the_callers) {
  uvs_future_options_t options[] = {
      {.free_arg = note_free, .priority = 3},
      {.free_arg = note_free, .reserved[7] = &frees},
      {.free_arg = note_free}};
  pair_t pair = pair_create();
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  for (int i = 0; i < COUNT_OF(options); i++) {
    int err = i < 2 ? UV_EINVAL : UV_ESHUTDOWN;

    REQUIRE_EQ(uvs_future_run_ex(&future, fx.pool, act, NULL, &options[i]),
               err);
    REQUIRE_EQ(uvs_future_then_ex(
                   NULL, pair.future, fx.pool, act_on, NULL, &options[i]),
               err);
  }
  pair_release(pair);
  fixture_finish();
  REQUIRE_EQ(frees, 0);
}
