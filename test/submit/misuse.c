/* Calls that would race with a loop's own thread, or wait for their caller. */

#include "support/kinds.h"
#include "support/services.h"

static void no_work(uv_work_t* req) {
  (void) req;
}

static void never_moved(uv_stream_t* stream, int status) {
  (void) stream;
  test_fail(__FILE__, __LINE__, uv_err_name(status));
}

static union uv_any_handle any;
static uv_os_sock_t peer;

static void open_stream(void* arg) {
  uv_loop_t* loop = uvs_current_loop() != NULL ? uvs_current_loop() : fx.loop;

  (void) arg;
  peer = open_movable_stream(loop, &any);
}

static void close_stream(void* arg) {
  (void) arg;
  REQUIRE(!uv_is_closing(&any.handle));
  uv_close(&any.handle, NULL);
  socket_close(peer);
}

static void use_the_streams_loop(void* arg) {
  uvs_options_t options = {.host = any.handle.loop, .flags = UVS_LAZY_START};
  uvs_executor_t* attached;
  uvs_sched_t* sched;
  uv_work_t req;

  (void) arg;
  /* As in libuv, a request may come from any plain thread while no other runs
   * the loop. */
  if (any.handle.loop != fx.loop || uvs_current_thread() != -1)
    REQUIRE_EQ(uvs_queue_work(fx.pool, any.handle.loop, &req, no_work, NULL),
               UV_EINVAL);
  REQUIRE_EQ(uvs_stream_move(&any.stream, fx.host, never_moved), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EINVAL);
  REQUIRE_EQ(uvs_loop_attach(&attached, any.handle.loop),
             uvs_current_thread() == -1 ? UV_EINVAL : UV_EBUSY);

  service_create((uvs_service_options_t){.cycle = sleep_forever});
  if (any.handle.loop == fx.loop)
    REQUIRE_EQ(uvs_service_start(sv.service), UV_EINVAL);
  uvs_service_destroy(sv.service);
}

TEST_EACH(a_loop_that_another_thread_runs_is_refused, (KINDS - ON_WORKER)) {
  uvs_executor_t* owner;

  fixture_start((uvs_options_t){.threads = 2});
  owner = kind_open(ON_WORKER + _i);
  call_on(owner, open_stream, NULL);
  run_on_plain_thread(use_the_streams_loop, NULL);
  call_on(uvs_worker(fx.sched, 1), use_the_streams_loop, NULL);
  call_on(owner, close_stream, NULL);
  kind_finish();
}

static void queue_and_run(void* loop) {
  uv_work_t req;

  REQUIRE_OK(uvs_queue_work(fx.pool, loop, &req, no_work, NULL));
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
}

TEST(a_loop_with_nothing_of_ours_on_it_may_change_threads) {
  uv_loop_t loop;

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uv_loop_init(&loop));
  queue_and_run(&loop);
  run_on_plain_thread(queue_and_run, &loop);
  REQUIRE_OK(uv_loop_close(&loop));
  fixture_finish();
}

static atomic_int refused_waits;

static void wait_for_the_scheduler(uvs_task_t* task) {
  (void) task;
  REQUIRE_EQ(uvs_sched_wait(fx.sched, DEADLINE_MS), UV_EBUSY);
  refused_waits++;
}

static int32_t wait_and_run_here(uvs_task_t* task, void* data) {
  (void) data;
  wait_for_the_scheduler(task);
  return UVS_FULL_CALLER_RUNS;
}

static void overflow(void* arg) {
  uvs_task_t task = {0};

  (void) arg;
  REQUIRE_OK(uvs_post(fx.pool, &task, wait_for_the_scheduler));
  REQUIRE_EQ(uvs_sched_wait(fx.sched, 0), UV_ETIMEDOUT);
}

TEST(what_a_full_queue_runs_on_the_caller_cannot_wait_for_the_scheduler) {
  probe_t filler = {0};

  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .on_full = wait_and_run_here});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &filler));
  run_on_plain_thread(overflow, NULL);
  REQUIRE_EQ(refused_waits, 2);
  fixture_finish();
}

static int wait_from_work(uvs_task_t* task) {
  (void) task;
  return uvs_sched_wait(fx.sched, DEADLINE_MS);
}

TEST(a_host_task_cannot_wait_for_the_thread_that_waits_for_its_done) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  probe.task.reply_to = uvs_worker(fx.sched, 0);
  REQUIRE_OK(uvs_submit(fx.host, &probe.task, wait_from_work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_EBUSY);
  fixture_finish();
}

static job_t jobs[2];

static int push_one_more(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  REQUIRE_EQ(uvs_service_push(sv.service, &jobs[1].item), UV_EAGAIN);
  return UVS_CYCLE_STOP;
}

TEST_EACH(a_cycle_never_waits_for_room_in_its_own_queue, 2) {
  fixture_start((uvs_options_t){0});
  service_create((uvs_service_options_t){.executor = _i ? fx.pool : NULL,
                                         .queue_capacity = 1,
                                         .cycle = push_one_more});
  REQUIRE_OK(uvs_service_push(sv.service, &jobs[0].item));
  REQUIRE_OK(uvs_service_start(sv.service));
  REQUIRE_OK(service_outcome());
  REQUIRE_EQ(service_stats().rejected, 1);
  service_finish();
}
