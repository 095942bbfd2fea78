/* uv_run() does not return while accepted work waits on its loop. */
#include "support/bare_loop.h"
#include "support/futures.h"

enum { HOST, ATTACHED, LOOP_KINDS };

static uv_loop_t* loop;
static uvs_sched_t* sched;
static uvs_executor_t* executor;
static latch_t gate;
static probe_t probe;

static void start(int kind, uvs_options_t options) {
  loop = loop_create();
  sched = sched_create_on(kind == HOST ? loop : NULL, options);
  executor = uvs_host(sched);
  if (kind == ATTACHED)
    REQUIRE_OK(uvs_loop_attach(&executor, loop));
  probe.task.reply_to = executor;
  REQUIRE(!uv_loop_alive(loop));
}

static void finish(int kind) {
  REQUIRE(!uv_loop_alive(loop));
  if (kind == HOST) {
    sched_finish_on(loop, sched);
    return;
  }

  REQUIRE_OK(uvs_executor_close(executor, NULL, NULL));
  run_to_end(loop);
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

static void submit_to(void* to) {
  REQUIRE_OK(probe_submit(to, &probe));
}

TEST_EACH(a_task_from_another_thread_holds_the_loop_of_its_done, LOOP_KINDS) {
  start(_i, (uvs_options_t){0});
  probe.gate = &gate;
  run_on_plain_thread(submit_to, uvs_pool(sched));
  REQUIRE(uv_run(loop, UV_RUN_NOWAIT) != 0);
  latch_open(&gate);
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 1);
  finish(_i);
}

TEST_EACH(a_task_from_another_thread_holds_the_loop_of_its_work, LOOP_KINDS) {
  start(_i, (uvs_options_t){0});
  probe.task.reply_to = uvs_pool(sched);
  run_on_plain_thread(submit_to, executor);
  REQUIRE(uv_loop_alive(loop));
  run_to_end(loop);
  REQUIRE_EQ(probe.works, 1);
  WAIT_UNTIL(probe.dones == 1);
  finish(_i);
}

static uvs_task_t backlog[3000];
static int backlog_run;

/* Together they take many time slices. */
static void run_slowly(uvs_task_t* task) {
  const uint64_t start = uv_hrtime();

  (void) task;
  while (uv_hrtime() - start < 10000)
    continue;
  backlog_run++;
}

static void post_backlog(uv_work_t* req) {
  (void) req;
  for (int i = 0; i < COUNT_OF(backlog); i++)
    REQUIRE_OK(uvs_post(executor, &backlog[i], run_slowly));
}

TEST_EACH(posts_outlast_the_request_that_made_them, (2 * LOOP_KINDS)) {
  uv_work_t req;

  start(_i / 2, (uvs_options_t){0});
  REQUIRE_OK(uvs_queue_work(
      _i % 2 ? uvs_pool(sched) : NULL, loop, &req, post_backlog, NULL));
  run_to_end(loop);
  REQUIRE_EQ(backlog_run, COUNT_OF(backlog));
  finish(_i / 2);
}

static void schedule_for_never(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_schedule(uvs_pool(sched), &probe, UVS_FOREVER));
}

TEST_EACH(a_timer_from_another_thread_holds_it_once_queued, LOOP_KINDS) {
  start(_i, (uvs_options_t){0});
  run_on_plain_thread(schedule_for_never, NULL);
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 0);

  REQUIRE_OK(uvs_cancel(&probe.task));
  WAIT_UNTIL(probe.dones == 1 || uv_loop_alive(loop));
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 1);
  finish(_i);
}

static void add_continuation(void* future) {
  probe_then(future, executor, &probe);
}

static void settle(void* pair) {
  pair_settle(*(pair_t*) pair, 0);
}

TEST_EACH(a_continuation_from_another_thread_holds_it_once_queued, LOOP_KINDS) {
  pair_t pair = pair_create();

  start(_i, (uvs_options_t){0});
  run_on_plain_thread(add_continuation, pair.future);
  run_to_end(loop);
  run_on_plain_thread(settle, &pair);
  REQUIRE(uv_loop_alive(loop));
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 1);
  pair_release(pair);
  finish(_i);
}

static void wait_for_room(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_when_room(sched, &probe.task, probe_done));
}

TEST_EACH(a_room_waiter_from_another_thread_holds_it_once_queued, LOOP_KINDS) {
  probe_t running = {.gate = &gate};
  probe_t waiting = {0};

  start(_i, (uvs_options_t){.queue_capacity = 1});
  REQUIRE_OK(probe_post(uvs_pool(sched), &running));
  WAIT_UNTIL(running.works == 1);
  REQUIRE_OK(probe_post(uvs_pool(sched), &waiting));
  run_on_plain_thread(wait_for_room, NULL);
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 0);

  latch_open(&gate);
  WAIT_UNTIL(waiting.works == 1 && uv_loop_alive(loop));
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 1);
  finish(_i);
}
