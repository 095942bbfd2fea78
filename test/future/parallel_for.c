#include <stdbool.h>

#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

enum { COUNT = 20000 };

static int visits[COUNT]; /* not atomic: the future must order them */
static size_t longest;
static uvs_executor_t* executor;

static atomic_int begun;
static atomic_int returned;
static latch_t gate;

static uvs_future_t* start_loop(size_t count, size_t grain, uvs_range_cb cb) {
  uvs_future_t* future;

  REQUIRE_OK(uvs_parallel_for(&future, executor, count, grain, cb, &begun));
  return future;
}

static void start_pool(uvs_options_t options) {
  fixture_start(options);
  executor = fx.pool;
}

static int visit(size_t begin, size_t end, void* arg) {
  REQUIRE(arg == &begun && begin < end && end - begin <= longest);
  for (size_t i = begin; i < end; i++)
    visits[i]++;
  return 1;
}

TEST_EACH(the_ranges_cover_each_index_once, KINDS) {
  static const size_t counts[] = {0, 1, 7, COUNT};
  static const size_t grains[] = {0, 1, 64, SIZE_MAX};

  fixture_start((uvs_options_t){.threads = 3});
  executor = kind_open(_i);
  for (int i = 0; i < COUNT_OF(counts) * COUNT_OF(grains); i++) {
    size_t count = counts[i / COUNT_OF(grains)];
    size_t grain = grains[i % COUNT_OF(grains)];

    longest = grain != 0 ? grain : count;
    REQUIRE_OK(outcome_of(start_loop(count, grain, visit)));
    for (size_t j = 0; j < COUNT; j++) {
      REQUIRE_EQ(visits[j], j < count);
      visits[j] = 0;
    }
  }
  kind_finish();
}

static int add_lengths(size_t begin, size_t end, void* sum) {
  atomic_fetch_add((atomic_size_t*) sum, end - begin);
  return 0;
}

TEST_EACH(the_largest_count_does_not_overflow, 2) {
  atomic_size_t sum = 0;
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_parallel_for(
      &future, fx.pool, SIZE_MAX, _i ? SIZE_MAX - 1 : 0, add_lengths, &sum));
  REQUIRE_OK(outcome_of(future));
  REQUIRE(sum == SIZE_MAX);
  fixture_finish();
}

static int wait_at_gate(size_t begin, size_t end, void* arg) {
  (void) begin;
  (void) end;
  (void) arg;
  begun++;
  latch_wait(&gate);
  returned++;
  return 0;
}

TEST_EACH(it_uses_every_thread_that_its_executor_allows, 2) {
  uvs_limit_options_t limits = {.concurrency = 2};
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 3});
  if (_i == 1)
    REQUIRE_OK(uvs_limited_create(&executor, fx.sched, &limits));
  future = start_loop(100, 1, wait_at_gate);
  WAIT_UNTIL(begun == 3 - _i);
  REQUIRE_EQ(fixture_stats().enqueued, 3 - _i);
  latch_open(&gate);
  REQUIRE_OK(outcome_of(future));
  REQUIRE_EQ(returned, 100);
  if (_i == 1)
    REQUIRE_OK(uvs_executor_close(executor, NULL, NULL));
  fixture_finish();
}

static int count_range(size_t begin, size_t end, void* arg) {
  (void) begin;
  (void) end;
  (void) arg;
  begun++;
  return 0;
}

TEST(it_takes_one_place_in_the_queue) {
  uvs_future_t* refused = NULL;
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 2, .queue_capacity = 1});
  block_threads(2);
  future = start_loop(1000, 1, count_range);
  REQUIRE_EQ(fixture_stats().queue_depth, 1);
  REQUIRE_EQ(uvs_parallel_for(&refused, fx.pool, 1, 1, count_range, NULL),
             UV_EAGAIN);
  REQUIRE(refused == NULL);
  unblock_threads();
  REQUIRE_OK(outcome_of(future));
  REQUIRE_EQ(begun, 1000);
  fixture_finish();
}

TEST_EACH(a_full_queue_follows_the_policy, 2) {
  probe_t filler = {0};

  start_pool((uvs_options_t){
      .threads = 2,
      .queue_capacity = 1,
      .full_policy = _i ? UVS_FULL_DISCARD : UVS_FULL_CALLER_RUNS});
  block_threads(2);
  REQUIRE_OK(probe_post(fx.pool, &filler));
  {
    uvs_future_t* future = start_loop(10, 1, count_range);

    REQUIRE_EQ(begun > 0, !_i);
    unblock_threads();
    REQUIRE_EQ(outcome_of(future), _i ? UV_ENOBUFS : 0);
  }
  REQUIRE_EQ(begun, _i ? 0 : 10);
  fixture_finish();
}

/* The loop never ends by itself. */
TEST_EACH(other_tasks_run_meanwhile_and_a_cancel_or_an_abort_ends_it, 2) {
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 2});
  future = start_loop(SIZE_MAX, 1, count_range);
  WAIT_UNTIL(begun > 0);
  for (int i = 0; i < 3; i++)
    require_serving(fx.pool);
  REQUIRE_OK(_i ? uvs_sched_abort(fx.sched) : uvs_future_cancel(future));
  REQUIRE_EQ(outcome_of(future), UV_ECANCELED);
  fixture_finish();
}

TEST(a_cancel_waits_for_the_running_ranges_and_begins_no_other) {
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 2});
  future = start_loop(100, 1, wait_at_gate);
  WAIT_UNTIL(begun == 2);
  REQUIRE_OK(uvs_future_cancel(future));
  REQUIRE_EQ(uvs_future_status(future), UVS_PENDING);
  latch_open(&gate);
  REQUIRE_EQ(outcome_of(future), UV_ECANCELED);
  REQUIRE_EQ(returned, 2);
  fixture_finish();
  REQUIRE_EQ(begun, 2);
}

TEST(a_cancel_needs_no_thread_if_no_range_runs) {
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 1});
  block_threads(1);
  future = start_loop(100, 1, count_range);
  REQUIRE_OK(uvs_future_cancel(future));
  REQUIRE_EQ(uvs_future_status(future), UV_ECANCELED);
  uvs_future_release(future);
  fixture_finish();
  REQUIRE_EQ(begun, 0);
}

TEST(it_does_not_wait_for_a_thread_that_is_stuck_elsewhere) {
  start_pool((uvs_options_t){.threads = 2});
  block_threads(1);
  REQUIRE_OK(outcome_of(start_loop(100, 1, count_range)));
  fixture_finish();
}

static bool dies;

static int fail_beside_another(size_t begin, size_t end, void* arg) {
  (void) end;
  (void) arg;
  begun++;
  WAIT_UNTIL(begun == 2);
  if (begin == 0 && dies)
    die();
  if (begin == 0)
    return UV_EIO;

  WAIT_UNTIL(uvs_current_cancelled());
  returned++;
  return UV_EPERM;
}

TEST_EACH(the_first_failure_or_death_ends_the_others, 2) {
  dies = _i;
  start_pool((uvs_options_t){.threads = 2});
  REQUIRE_EQ(outcome_of(start_loop(100, 1, fail_beside_another)),
             dies ? UV_ESRCH : UV_EIO);
  REQUIRE_EQ(returned, 1);
  fixture_finish();
  REQUIRE_EQ(begun, 2);
}

TEST(a_close_lets_it_finish) {
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 2});
  future = start_loop(100, 1, wait_at_gate);
  fixture_close(UVS_FOREVER);
  latch_open(&gate);
  fixture_finish();
  REQUIRE_OK(uvs_future_status(future));
  REQUIRE_EQ(returned, 100);
  uvs_future_release(future);
}

TEST(bad_arguments_are_refused) {
  uvs_future_t* future;

  start_pool((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_parallel_for(NULL, fx.pool, 1, 0, visit, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_parallel_for(&future, NULL, 1, 0, visit, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_parallel_for(&future, fx.pool, 1, 0, NULL, NULL), UV_EINVAL);
  fixture_finish();
}
