/* Threads that end in one callback while the library owes others. */
#include "support/deaths.h"

#include "support/services.h"

enum { SEVERAL = 3 };

static job_t jobs[SEVERAL];
static atomic_int calls;

static int count_and_die(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) source;
  (void) arg;
  calls++;
  die();
}

/* Its executor is gone, so it is called by whoever settles `source`. */
static void strand(uvs_future_t* source, uvs_then_cb cb, void* arg) {
  uvs_executor_t* serial;

  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE_OK(uvs_future_then(NULL, source, serial, cb, arg));
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  require_serving(fx.pool);
  require_serving(fx.pool);
}

static void release_promise(void* promise) {
  uvs_promise_release(promise);
}

/* As in an interpreter that is shutting down, and ends each thread it sees. */
TEST_EACH(each_continuation_may_end_the_same_thread, MAY_EXIT_TWICE) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < SEVERAL; i++)
    REQUIRE_OK(
        uvs_future_then(NULL, pair.future, fx.pool, count_and_die, NULL));
  fixture_finish();

  run_on_plain_thread(release_promise, pair.promise);
  REQUIRE_EQ(calls, SEVERAL);
  uvs_future_release(pair.future);
}

static void die_in_drop(uvs_item_t* item, int status, void* data) {
  (void) status;
  (void) data;
  ((job_t*) item)->dropped++;
  die();
}

static void create_queue(uvs_service_options_t options) {
  fixture_start((uvs_options_t){.threads = 1});
  options.executor = fx.pool;
  options.queue_capacity = SEVERAL;
  service_create(options);
  for (int i = 0; i < SEVERAL; i++)
    REQUIRE_OK(uvs_service_push(sv.service, &jobs[i].item));
}

static void require_each_dropped_once(void) {
  for (int i = 0; i < SEVERAL; i++)
    REQUIRE_EQ(jobs[i].dropped, 1);
}

static int stop_and_fail(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_NOW));
  return UV_EIO;
}

static void die_in_error(int status, int consumer, void* data) {
  (void) status;
  (void) consumer;
  (void) data;
  die();
}

TEST_EACH(each_hook_may_end_the_same_thread, MAY_EXIT_TWICE) {
  create_queue((uvs_service_options_t){.cycle = stop_and_fail,
                                       .on_error = die_in_error,
                                       .on_drop = die_in_drop});
  REQUIRE_OK(uvs_service_start(sv.service));
  REQUIRE_OK(service_outcome());
  RUN_UNTIL(fixture_stats().threads_restarted == 1);
  REQUIRE_EQ(service_stats().consumers, 0);
  require_each_dropped_once();
  REQUIRE_EQ(sv.exits, 1);
  service_finish();
}

static void stop_service(void* arg) {
  (void) arg;
  uvs_service_stop(sv.service, UVS_STOP_NOW);
}

static void destroy_service(void* arg) {
  (void) arg;
  uvs_service_destroy(sv.service);
}

TEST_EACH(a_stop_before_the_start_still_hands_each_item_back,
          (MAY_EXIT_TWICE ? 2 : 0)) {
  create_queue(
      (uvs_service_options_t){.cycle = sleep_forever, .on_drop = die_in_drop});
  run_on_plain_thread(_i == 0 ? stop_service : destroy_service, NULL);
  require_each_dropped_once();
  if (_i == 1)
    sv.service = NULL;
  service_finish();
}

static void push_one_too_many(void* job) {
  uvs_service_push(sv.service, &((job_t*) job)->item);
}

/* AddressSanitizer would report the service as leaked. */
TEST_EACH(a_push_that_ends_in_the_drop_hook_lets_go_of_the_service,
          MAY_EXIT_TWICE) {
  job_t extra = {0};

  create_queue((uvs_service_options_t){.cycle = sleep_forever,
                                       .full_policy = UVS_FULL_DISCARD,
                                       .on_drop = die_in_drop});
  run_on_plain_thread(push_one_too_many, &extra);
  REQUIRE_EQ(extra.dropped, 1);
  run_on_plain_thread(stop_service, NULL);
  require_each_dropped_once();
  service_finish();
}

static int quit(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  return UVS_CYCLE_STOP;
}

TEST(one_who_waits_for_room_keeps_no_other_waiting_nor_the_run_from_ending) {
  uvs_future_t* deadly;
  uvs_future_t* room;

  create_queue((uvs_service_options_t){.cycle = quit});
  REQUIRE_OK(uvs_service_when_room(sv.service, &deadly));
  REQUIRE_OK(uvs_service_when_room(sv.service, &room));
  strand(deadly, count_and_die, NULL);
  uvs_future_release(deadly);

  REQUIRE_OK(uvs_service_start(sv.service));
  REQUIRE_EQ(outcome_of(room), UV_ESHUTDOWN);
  REQUIRE_OK(service_outcome());
  RUN_UNTIL(calls == 1);
  require_each_dropped_once();
  service_finish();
}

#if HAS_CANCEL
/* As close() or fclose() would. */
static void free_with_a_cancellation_point(void* value) {
  pthread_testcancel();
  count_free(value);
}

static int be_cancelled(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) source;
  (void) arg;
  return pthread_cancel(pthread_self());
}

static void meet_the_cancel(uvs_task_t* task) {
  (void) task;
  pthread_testcancel();
}

TEST(freeing_a_value_is_no_cancellation_point) {
  pair_t pair = pair_create();
  atomic_int value = 0;
  uvs_task_t task = {0};
  probe_t probe = {0};
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(uvs_future_then(&next, pair.future, fx.pool, be_cancelled, NULL));
  probe_then(next, fx.pool, &probe);
  uvs_future_release(next);
  REQUIRE_OK(uvs_promise_settle(
      pair.promise, 0, &value, free_with_a_cancellation_point));
  pair_release(pair);
  unblock_threads();

  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(value, 1);
  REQUIRE_OK(uvs_post(fx.pool, &task, meet_the_cancel));
  RUN_UNTIL(fixture_stats().threads_restarted == 1);
  fixture_finish();
}
#else
SKIP(freeing_a_value_is_no_cancellation_point, HAS_CANCEL)
#endif
