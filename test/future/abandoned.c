/* A thread that comes back after it was abandoned calls no continuation and no
 * free_cb. */
#include "support/abandon.h"
#include "support/futures.h"

/* These are never freed, and the pointers tell the leak checkers so. */
static pair_t source;
static uvs_future_t* stuck;
static uvs_future_t* later[4];

static void note_free(void* value) {
  (void) value;
  note_user_code();
}

static int note_call(uvs_future_t* self, uvs_future_t* from, void* arg) {
  (void) self;
  (void) from;
  (void) arg;
  note_user_code();
  return 0;
}

static int run_stuck(uvs_future_t* self, void* arg) {
  (void) arg;
  uvs_future_set_value(self, &stuck, note_free);
  get_stuck();
  return 0;
}

static int continue_stuck(uvs_future_t* self, uvs_future_t* from, void* arg) {
  (void) from;
  return run_stuck(self, arg);
}

static void add_continuations(uvs_future_t* future) {
  for (int kind = KIND_POOL; kind <= KIND_HOST; kind++)
    REQUIRE_OK(uvs_future_then(
        &later[kind], future, executor_of_kind(kind), note_call, NULL));
}

static void start_stuck_function(int kind) {
  abandon_start();
  REQUIRE_OK(uvs_future_run(&stuck, executor_of_kind(kind), run_stuck, NULL));
}

static void start_stuck_continuation(int kind) {
  abandon_start();
  source = pair_create();
  REQUIRE_OK(uvs_future_then(
      &stuck, source.future, executor_of_kind(kind), continue_stuck, NULL));
}

static void settle_source(void) {
  REQUIRE_OK(uvs_promise_settle(source.promise, 0, &source, note_free));
  pair_release(source);
}

TEST_EACH(not_those_of_its_function, KIND_HOST) {
  start_stuck_function(_i);
  add_continuations(stuck);
  abandon_finish();
}

TEST_EACH(not_those_of_its_continuation, KIND_HOST) {
  start_stuck_continuation(_i);
  add_continuations(stuck);
  settle_source();
  abandon_finish();
}

TEST_EACH(not_the_later_ones_of_the_same_source, KIND_HOST) {
  start_stuck_continuation(_i);
  add_continuations(source.future);
  settle_source();
  abandon_finish();
}

TEST(not_those_of_a_combination) {
  start_stuck_continuation(KIND_POOL);
  REQUIRE_OK(uvs_future_all(&later[3], &stuck, 1));
  add_continuations(later[3]);
  settle_source();
  abandon_finish();
}

TEST(not_the_free_cb_of_its_functions_value) {
  start_stuck_function(KIND_POOL);
  uvs_future_release(stuck);
  abandon_finish();
}

TEST(not_the_free_cb_of_its_sources_value) {
  start_stuck_continuation(KIND_POOL);
  uvs_future_release(stuck);
  settle_source();
  abandon_finish();
}

static atomic_int serial_closed;

static void run_stuck_on_pool(void* unused) {
  (void) unused;
  REQUIRE_OK(uvs_future_run(&stuck, fx.pool, run_stuck, NULL));
}

static void note_closed(void* unused, int status) {
  (void) unused;
  (void) status;
  serial_closed = 1;
}

TEST(the_serial_executor_that_started_it_can_still_close) {
  static uvs_executor_t* serial;

  abandon_start();
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE_OK(uvs_call(serial, run_stuck_on_pool, NULL));
  abandon_finish();
  REQUIRE_OK(uvs_executor_close(serial, note_closed, NULL));
  REQUIRE(serial_closed);
}
