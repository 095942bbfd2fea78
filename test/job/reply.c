/* Where and when `done` runs. */
#include "support/fixture.h"

static probe_t child;
static uvs_executor_t* child_runs_on;

static void submit_child(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_submit(child_runs_on, &child));
}

static void submit_child_from_task(uvs_task_t* task) {
  submit_child(task);
}

TEST_EACH(done_comes_back_to_the_executor_that_submitted, 9) {
  uvs_task_t parent = {0};
  int kind = _i / 3;

  fixture_start((uvs_options_t){.threads = 2});
  child_runs_on = _i % 3 == KIND_WORKER ? uvs_worker(fx.sched, 1)
                                        : executor_of_kind(_i % 3);
  REQUIRE_OK(uvs_post(executor_of_kind(kind), &parent, submit_child_from_task));
  RUN_UNTIL(child.dones == 1);
  if (kind == KIND_HOST)
    REQUIRE(on_this_thread(&child.done));
  else
    REQUIRE(child.done.executor == executor_of_kind(kind));
  if (kind == KIND_WORKER)
    REQUIRE_EQ(child.done.index, 0);
  fixture_finish();
}

TEST(a_plain_thread_gets_done_on_the_host) {
  fixture_start((uvs_options_t){0});
  child_runs_on = fx.pool;
  run_on_plain_thread(submit_child, NULL);
  RUN_UNTIL(child.dones == 1);
  REQUIRE(on_this_thread(&child.done));
  fixture_finish();
}

TEST(reply_to_outranks_the_submitter) {
  uvs_task_t parent = {0};

  fixture_start((uvs_options_t){.threads = 2});
  child_runs_on = fx.pool;
  child.task.reply_to = uvs_worker(fx.sched, 1);
  REQUIRE_OK(
      uvs_post(uvs_worker(fx.sched, 0), &parent, submit_child_from_task));
  WAIT_UNTIL(child.dones == 1);
  REQUIRE_EQ(child.done.index, 1);
  fixture_finish();
}

TEST(a_reply_to_elsewhere_does_not_hold_the_host) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};

  fixture_start((uvs_options_t){0});
  probe.task.reply_to = fx.pool;
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE(!uv_loop_alive(fx.loop));
  latch_open(&gate);
  fixture_finish();
  REQUIRE(probe.done.index >= 0);
}

TEST_EACH(done_does_not_wait_behind_the_next_task, 2) {
  latch_t gate = {0};
  probe_t first = {0};
  probe_t next = {.gate = &gate};

  /* Blocked, so that the thread finds both at once. */
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &first));
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &next));
  unblock_threads();
  RUN_UNTIL(first.dones == 1);
  latch_open(&gate);
  fixture_finish();
}

static void block_global_pool(uv_work_t* req) {
  latch_wait(req->data);
}

TEST(a_stuck_global_pool_holds_up_nothing) {
  latch_t gate = {0};
  uv_work_t req = {.data = &gate};

  shrink_libuv_pool();
  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uv_queue_work(fx.loop, &req, block_global_pool, NULL));
  REQUIRE_OK(probe_submit(fx.pool, &child));
  RUN_UNTIL(child.dones == 1);
  latch_open(&gate);
  fixture_finish();
}
