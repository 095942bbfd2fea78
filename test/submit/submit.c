/* uvs_submit(): one `done` for each accepted task, and yielding. */
#include <stdlib.h>

#include "support/fixture.h"

static atomic_int dones;

TEST_EACH(done_gets_what_the_work_returned, 3) {
  static const int results[] = {
      0, 1, UV_EIO, UV_ECANCELED, INT32_MIN, UVS_YIELD - 1};
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  for (int i = 0; i < COUNT_OF(results); i++) {
    probe.result = results[i];
    REQUIRE_OK(probe_submit(executor_of_kind(_i), &probe));
    REQUIRE_EQ(probe.dones, i);
    /* Only the submission keeps the loop running. */
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
    REQUIRE_EQ(probe.works, i + 1);
    REQUIRE_EQ(probe.dones, i + 1);
    REQUIRE_EQ(probe.status, results[i]);
    REQUIRE(on_this_thread(&probe.done));
  }
  fixture_finish();
}

TEST_EACH(the_work_is_optional, 3) {
  probe_t probe = {.status = 1};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_submit(executor_of_kind(_i), &probe.task, NULL, probe_done));
  REQUIRE_EQ(probe.dones, 0);
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_OK(probe.status);
}

TEST(bad_arguments_run_no_callback) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(probe_submit(NULL, &probe), UV_EINVAL);
  REQUIRE_EQ(uvs_submit(fx.pool, NULL, probe_work, probe_done), UV_EINVAL);
  REQUIRE_EQ(uvs_submit(fx.pool, &probe.task, probe_work, NULL), UV_EINVAL);
  probe.task.priority = INT32_MAX;
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_EINVAL);
  REQUIRE(!uv_loop_alive(fx.loop));
  fixture_finish();
  REQUIRE_EQ(probe.works + probe.dones, 0);
}

TEST(the_task_is_busy_until_done) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};
  probe_t next = {0};

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(probe_post(fx.pool, &next));
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_EBUSY);
  unblock_threads();
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_EBUSY);
  latch_open(&gate);
  WAIT_UNTIL(next.works == 1);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_EBUSY);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  fixture_finish();
  REQUIRE_EQ(probe.works, 1);
  REQUIRE_EQ(probe.dones, 1);
}

TEST(the_public_fields_are_left_alone) {
  static const char label[] = "label";
  probe_t probe = {
      .task = {.data = &dones, .label = label, .priority = UVS_PRIORITY_HIGH}};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  fixture_finish();
  REQUIRE(probe.task.data == &dones && probe.task.label == label);
  REQUIRE(probe.task.reply_to == NULL && probe.task.expire_ms == 0);
  REQUIRE_EQ(probe.task.priority, UVS_PRIORITY_HIGH);
}

static void free_task(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  free(task);
  dones++;
}

TEST_EACH(done_may_free_the_task, 9) {
  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < 1000; i++) {
    uvs_task_t* task = calloc(1, sizeof(*task));

    REQUIRE(task != NULL);
    task->reply_to = executor_of_kind(_i / 3);
    REQUIRE_OK(uvs_submit(executor_of_kind(_i % 3), task, NULL, free_task));
  }
  fixture_finish();
  REQUIRE_EQ(dones, 1000);
}

static void submit_again(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  if (++dones < 1000)
    REQUIRE_OK(uvs_submit(task->data, task, NULL, submit_again));
}

TEST_EACH(done_may_submit_the_task_again, 3) {
  uvs_task_t task;

  fixture_start((uvs_options_t){0});
  uvs_task_init(&task, executor_of_kind(_i));
  REQUIRE_OK(uvs_submit(task.data, &task, NULL, submit_again));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(dones, 1000);
  fixture_finish();
}

static int yield_100_times(uvs_task_t* task) {
  probe_work(task);
  return ((probe_t*) task)->works <= 100 ? UVS_YIELD : 7;
}

TEST_EACH(a_yielding_task_is_called_again_and_done_once, 3) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_submit(
      executor_of_kind(_i), &probe.task, yield_100_times, probe_done));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.works, 101);
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(probe.status, 7);
  REQUIRE(probe.work.executor ==
          (_i == KIND_HOST ? NULL : executor_of_kind(_i)));
  fixture_finish();
}
