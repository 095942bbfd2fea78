/* Calls on futures and services that must be refused, and leave no trace. */
#include "support/services.h"

TEST(a_future_call_without_an_argument_is_refused) {
  pair_t pair = pair_create();
  uvs_promise_t* promise = NULL;
  uvs_future_t* made = NULL;
  atomic_int frees = 0;
  probe_t probe = {0};

  REQUIRE_EQ(uvs_future_wait(NULL, 0), UV_EINVAL);
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(uvs_promise_create(NULL, &made), UV_EINVAL);
  REQUIRE_EQ(uvs_promise_create(&promise, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_promise_settle(NULL, 0, &frees, count_free), UV_EINVAL);
  REQUIRE_EQ(frees, 1);
  REQUIRE_EQ(uvs_future_cancel(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all(NULL, &pair.future, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_future_all(&made, NULL, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_future_then(&made, NULL, fx.pool, probe_continue, &probe),
             UV_EINVAL);
  REQUIRE_EQ(uvs_future_then(&made, pair.future, fx.pool, NULL, NULL),
             UV_EINVAL);
  REQUIRE_EQ(uvs_future_timeout(NULL, pair.future, fx.pool, 0), UV_EINVAL);
  REQUIRE_EQ(uvs_future_timeout(&made, pair.future, NULL, 0), UV_EINVAL);
  fixture_finish();

  REQUIRE(promise == NULL && made == NULL && probe.dones == 0);
  REQUIRE_EQ(uvs_future_status(pair.future), UVS_PENDING);
  pair_release(pair);
}

static int continue_after_closing(uvs_task_t* task) {
  uvs_future_t* next = NULL;
  probe_t never = {0};
  int err;

  REQUIRE_OK(uvs_executor_close(uvs_current(), NULL, NULL));
  err = uvs_future_then(&next, task->data, NULL, probe_continue, &never);
  REQUIRE(next == NULL && never.dones == 0);
  return err;
}

TEST(a_refused_continuation_does_not_hold_up_the_next) {
  pair_t pair = pair_create();
  probe_t refused = {.task.data = pair.future};
  probe_t next = {0};
  uvs_executor_t* serial;

  fixture_start((uvs_options_t){0});
  pair_settle(pair, 0);
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE_OK(
      uvs_submit(serial, &refused.task, continue_after_closing, probe_done));
  RUN_UNTIL(refused.dones == 1);
  REQUIRE_EQ(refused.status, UV_ESHUTDOWN);

  probe_then(pair.future, fx.pool, &next);
  RUN_UNTIL(next.dones == 1);
  pair_release(pair);
  fixture_finish();
}

TEST(a_null_service_is_refused) {
  uvs_service_options_t options = {.cycle = sleep_forever};
  uvs_future_t* notice = NULL;
  uvs_item_t item = {0};

  REQUIRE_EQ(uvs_service_create(NULL, &options), UV_EINVAL);
  REQUIRE_EQ(uvs_service_start(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_service_stop(NULL, UVS_STOP_NOW), UV_EINVAL);
  REQUIRE_EQ(uvs_service_pause(NULL, &notice), UV_EINVAL);
  REQUIRE_EQ(uvs_service_push(NULL, &item), UV_EINVAL);
  REQUIRE_EQ(uvs_service_when_room(NULL, &notice), UV_EINVAL);
  REQUIRE_EQ(uvs_service_when_stopped(NULL, &notice), UV_EINVAL);
  REQUIRE(notice == NULL);
}

static int await_nothing(uvs_cycle_t* cycle, void* data) {
  REQUIRE_EQ(uvs_cycle_await(cycle, NULL), UV_EINVAL);
  return sleep_forever(cycle, data);
}

TEST(a_service_runs_on_after_bad_calls) {
  uvs_future_t* notice = NULL;
  job_t job = {0};

  fixture_start((uvs_options_t){0});
  service_start(
      (uvs_service_options_t){.executor = fx.pool, .cycle = await_nothing});
  RUN_UNTIL(sv.cycles == 1);
  REQUIRE_EQ(uvs_service_stop(sv.service, (uvs_stop_t) 2), UV_EINVAL);
  REQUIRE_EQ(uvs_service_when_stopped(sv.service, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_service_push(sv.service, NULL), UV_EINVAL);
  /* It has no queue. */
  REQUIRE_EQ(uvs_service_push(sv.service, &job.item), UV_EINVAL);
  REQUIRE_EQ(uvs_service_when_room(sv.service, &notice), UV_EINVAL);

  uvs_service_wake(sv.service);
  RUN_UNTIL(sv.cycles == 2);
  REQUIRE_EQ(sv.exits, 0);
  service_finish();
  REQUIRE(notice == NULL && job.dropped == 0);
}
