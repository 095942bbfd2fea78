#include "support/futures.h"
#include "support/race.h"

TEST(the_first_outcome_is_final) {
  pair_t pair = pair_create();
  atomic_int first = 0;
  atomic_int second = 0;

  REQUIRE_EQ(uvs_future_status(pair.future), UVS_PENDING);
  REQUIRE(uvs_future_take(pair.future) == NULL);
  REQUIRE_OK(uvs_promise_settle(pair.promise, 7, &first, count_free));
  REQUIRE_EQ(uvs_promise_settle(pair.promise, UV_EIO, &second, count_free),
             UV_EALREADY);
  REQUIRE_EQ(uvs_future_cancel(pair.future), UV_EALREADY);

  REQUIRE_EQ(uvs_future_status(pair.future), 7);
  REQUIRE(uvs_future_value(pair.future) == &first);
  REQUIRE_EQ(first, 0);
  REQUIRE_EQ(second, 1);
  pair_release(pair);
  REQUIRE_EQ(first, 1);
}

TEST(a_taken_value_is_not_freed) {
  pair_t pair = pair_create();
  atomic_int value = 0;

  REQUIRE_OK(uvs_promise_settle(pair.promise, 0, &value, count_free));
  REQUIRE(uvs_future_take(pair.future) == &value);
  REQUIRE(uvs_future_take(pair.future) == NULL);
  REQUIRE(uvs_future_value(pair.future) == NULL);
  pair_release(pair);
  REQUIRE_EQ(value, 0);
}

TEST(dropping_the_last_promise_fails_the_future) {
  pair_t pair = pair_create();

  uvs_promise_retain(pair.promise);
  uvs_promise_release(pair.promise);
  REQUIRE_EQ(uvs_future_status(pair.future), UVS_PENDING);
  uvs_promise_release(pair.promise);
  REQUIRE_EQ(outcome_of(pair.future), UV_EPIPE);
}

TEST(cancel_settles_it_at_once) {
  pair_t pair = pair_create();

  REQUIRE_OK(uvs_future_cancel(pair.future));
  REQUIRE_EQ(uvs_future_status(pair.future), UV_ECANCELED);
  REQUIRE_EQ(uvs_promise_settle(pair.promise, 0, NULL, NULL), UV_EALREADY);
  pair_release(pair);
}

TEST(pending_is_no_outcome) {
  pair_t pair = pair_create();
  atomic_int value = 0;

  REQUIRE_EQ(uvs_promise_settle(pair.promise, UVS_PENDING, &value, count_free),
             UV_EINVAL);
  REQUIRE_EQ(value, 1);
  pair_settle(pair, 0);
  pair_release(pair);
}

enum { ROUNDS = 2000, RACERS = 4 };

static pair_t pairs[ROUNDS];
static atomic_int freed[RACERS];
static race_t race;

typedef struct {
  int id;
  int wins;
  int seen[ROUNDS];
} racer_t;

static void settle(racer_t* racer, uvs_promise_t* promise) {
  race_delay(&race, racer->id / 2);
  if (uvs_promise_settle(promise, racer->id, &freed[racer->id], count_free) ==
      0) {
    racer->wins++;
    race_won(&race, racer->id / 2);
  }
}

/* The even ones settle, and the odd ones only wait. */
static void settle_and_wait(void* arg) {
  racer_t* racer = arg;

  for (int i = 0; i < ROUNDS; i++) {
    if (racer->id % 2 == 0)
      settle(racer, pairs[i].promise);
    REQUIRE_OK(uvs_future_wait(pairs[i].future, UVS_FOREVER));
    racer->seen[i] = uvs_future_status(pairs[i].future);
    REQUIRE(uvs_future_value(pairs[i].future) == &freed[racer->seen[i]]);
  }
}

static void race_to_settle(void) {
  static racer_t racers[RACERS];
  uv_thread_t threads[RACERS];

  for (int i = 0; i < ROUNDS; i++)
    pairs[i] = pair_create();
  for (int i = RACERS - 1; i >= 0; i--) {
    racers[i] = (racer_t){.id = i};
    freed[i] = 0;
    threads[i] = thread_start(settle_and_wait, &racers[i]);
  }
  for (int i = 0; i < RACERS; i++)
    thread_join(threads[i]);

  for (int i = 0; i < ROUNDS; i++) {
    for (int r = 1; r < RACERS; r++)
      REQUIRE_EQ(racers[r].seen[i], racers[0].seen[i]);
    pair_release(pairs[i]);
  }
  REQUIRE_EQ(racers[0].wins + racers[2].wins, ROUNDS);
  REQUIRE_EQ(freed[0] + freed[2], 2 * ROUNDS);
}

TEST(every_waiter_sees_the_same_outcome) {
  RACE_UNTIL(round, 1, race_both_won(&race)) {
    race_to_settle();
  }
}

TEST(a_wait_never_ends_early_and_changes_nothing) {
  pair_t pair = pair_create();
  uint64_t start = uv_hrtime();

  REQUIRE_EQ(uvs_future_wait(pair.future, 0), UV_ETIMEDOUT);
  REQUIRE_EQ(uvs_future_wait(pair.future, 20), UV_ETIMEDOUT);
  REQUIRE(ms_since(start) >= 20);
  pair_settle(pair, UV_ETIMEDOUT);
  REQUIRE_OK(uvs_future_wait(pair.future, 0));
  pair_release(pair);
}

enum { POLLED = 200 };
enum { TIMEOUT_FIRST, SETTLE_FIRST };

static atomic_int polled;

static void poll_each(void* arg) {
  (void) arg;
  for (int i = 0; i < POLLED; i++) {
    int err;

    polled = i + 1;
    race_delay(&race, TIMEOUT_FIRST);
    err = uvs_future_wait(pairs[i].future, 0);
    race_won(&race, err == 0 ? SETTLE_FIRST : TIMEOUT_FIRST);
    REPEAT_UNTIL(err != UV_ETIMEDOUT,
                 err = uvs_future_wait(pairs[i].future, 0));
    REQUIRE_OK(err);
    REQUIRE_OK(uvs_future_status(pairs[i].future));
  }
}

TEST(a_wait_may_time_out_as_it_settles) {
  RACE_UNTIL(round, 1, race_both_won(&race)) {
    uv_thread_t poller;

    polled = 0;
    for (int i = 0; i < POLLED; i++)
      pairs[i] = pair_create();
    poller = thread_start(poll_each, NULL);
    for (int i = 0; i < POLLED; i++) {
      WAIT_UNTIL(polled > i);
      race_delay(&race, SETTLE_FIRST);
      pair_settle(pairs[i], 0);
    }
    thread_join(poller);
    for (int i = 0; i < POLLED; i++)
      pair_release(pairs[i]);
  }
}

static int wait_for(uvs_future_t* self, void* future) {
  (void) self;
  return uvs_future_wait(future, UVS_FOREVER);
}

TEST(a_loop_thread_may_not_wait) {
  pair_t pair = pair_create();
  uvs_future_t* waiter;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_future_wait(pair.future, UVS_FOREVER), UV_EINVAL);
  REQUIRE_OK(uvs_future_run(&waiter, fx.pool, wait_for, pair.future));
  REQUIRE_EQ(outcome_of(waiter), UV_EINVAL);
  pair_release(pair);
  fixture_finish();
}
