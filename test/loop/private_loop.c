/* The user's own handles on a private loop, and uvs_current(). */
#include "support/fixture.h"

static uv_timer_t timer;
static uv_timer_cb timer_cb;
static uint64_t timer_ms;
static probe_t probe;

static void start_timer(uvs_task_t* task) {
  (void) task;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &timer));
  REQUIRE_OK(uv_timer_start(&timer, timer_cb, timer_ms, 0));
}

static void call_from_timer(uvs_executor_t* executor,
                            uv_timer_cb cb,
                            uint64_t ms) {
  static uvs_task_t task;

  timer_cb = cb;
  timer_ms = ms;
  REQUIRE_OK(uvs_post(executor, &task, start_timer));
}

static void require_no_executor(void* arg) {
  (void) arg;
  REQUIRE(uvs_current() == NULL && uvs_current_loop() == NULL);
  REQUIRE_EQ(uvs_current_thread(), -1);
}

TEST(other_threads_have_no_current_executor) {
  require_no_executor(NULL);
  fixture_start((uvs_options_t){0});
  require_no_executor(NULL);
  run_on_plain_thread(require_no_executor, NULL);
  REQUIRE_OK(probe_submit(fx.host, &probe));
  fixture_finish();
  REQUIRE(probe.work.executor == NULL && probe.done.executor == NULL);
  REQUIRE(probe.work.loop == NULL && probe.work.index == -1);
}

TEST(each_thread_has_its_own_loop) {
  probe_t workers[2] = {0};

  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < 2; i++) {
    REQUIRE_OK(probe_post(uvs_worker(fx.sched, (uint64_t) i), &workers[i]));
    WAIT_UNTIL(workers[i].works == 1);
    REQUIRE(workers[i].work.executor == uvs_worker(fx.sched, (uint64_t) i));
    REQUIRE(workers[i].work.loop != NULL && workers[i].work.loop != fx.loop);
  }
  REQUIRE(workers[0].work.loop != workers[1].work.loop);

  REQUIRE_OK(probe_post(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE(probe.work.executor == fx.pool);
  REQUIRE(probe.work.index == 0 || probe.work.index == 1);
  REQUIRE(probe.work.loop == workers[probe.work.index].work.loop);
  fixture_finish();
}

static void require_fresh_time(uvs_task_t* task) {
  uint64_t posted_ms = *(uint64_t*) task->data / NS_PER_MS;

  /* libuv may read a coarser clock. */
  REQUIRE(uv_now(uvs_current_loop()) + 5 >= posted_ms);
}

/* Otherwise a uv_timer_t that the task starts is early by the whole sleep. */
TEST(a_task_that_ends_a_sleep_sees_the_loops_time_updated) {
  uint64_t posted;
  uvs_task_t task = {.data = &posted};

  fixture_start((uvs_options_t){.threads = 1});
  run_host_for(50);
  posted = uv_hrtime();
  REQUIRE_OK(uvs_post(fx.pool, &task, require_fresh_time));
  fixture_finish();
}

static void submit_to_pool(uv_timer_t* handle) {
  REQUIRE(uvs_current() == uvs_worker(fx.sched, 0));
  REQUIRE(uvs_current_loop() == handle->loop);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  uv_close((uv_handle_t*) handle, NULL);
}

TEST(a_libuv_callback_belongs_to_the_worker_even_after_a_pool_task) {
  fixture_start((uvs_options_t){.threads = 1});
  call_from_timer(fx.pool, submit_to_pool, 1);
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE(probe.done.executor == uvs_worker(fx.sched, 0));
  fixture_finish();
}

static void close_timer(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  uv_close((uv_handle_t*) &timer, NULL);
}

static void post_to_own_thread(uv_timer_t* handle) {
  REQUIRE_OK(probe_post(handle->data, &probe));
}

/* UV_RUN_ONCE can run a due timer and then block. The timer stays open, as a
 * closing handle would keep the loop awake. */
TEST_EACH(work_queued_by_a_timer_wakes_its_own_loop, 4) {
  fixture_start((uvs_options_t){.threads = 1, .on_shutdown = close_timer});
  timer.data = executor_of_kind(_i % 2);
  call_from_timer(fx.pool, post_to_own_thread, _i < 2 ? 0 : 5);
  WAIT_UNTIL(probe.works == 1);
  fixture_finish();
}

static void note_and_close(uv_timer_t* handle) {
  uv_close((uv_handle_t*) handle, NULL);
  probe.dones++;
}

/* ppoll() would go on to sleep for all that was left before the stop. */
TEST_EACH(a_timer_that_came_due_while_the_process_was_stopped_is_not_put_off,
          HAS_SIGNALS) {
  uint64_t continued;

  fixture_start((uvs_options_t){.threads = 1});
  call_from_timer(fx.pool, note_and_close, 2500);
  run_host_for(50);
  stop_process_for(2500);
  continued = uv_hrtime();
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE(ms_since(continued) < 2000);
  fixture_finish();
}

static void stop_loop(uv_timer_t* handle) {
  uv_stop(handle->loop);
  probe.dones++;
}

static void restart_timer(uvs_task_t* task) {
  (void) task;
  uv_stop(uvs_current_loop());
  REQUIRE_OK(uv_timer_start(&timer, stop_loop, 1, 0));
}

TEST(uv_stop_does_not_end_the_worker) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){.threads = 1, .on_shutdown = close_timer});
  call_from_timer(fx.pool, stop_loop, 1);
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE_OK(uvs_post(fx.pool, &task, restart_timer));
  WAIT_UNTIL(probe.dones == 2);
  fixture_finish();
}

static uv_prepare_t prepare;
static uint64_t task_ended_ms;
static atomic_int prepared;

static void check_loop_time(uv_prepare_t* handle) {
  /* The loop may read a coarse clock. */
  REQUIRE(uv_now(handle->loop) + 5 >= task_ended_ms);
  uv_close((uv_handle_t*) handle, NULL);
  prepared = 1;
}

static void take_long(uvs_task_t* task) {
  (void) task;
  REQUIRE_OK(uv_prepare_init(uvs_current_loop(), &prepare));
  REQUIRE_OK(uv_prepare_start(&prepare, check_loop_time));
  uv_sleep(40);
  task_ended_ms = uv_hrtime() / NS_PER_MS;
}

/* From libuv 1.45 a run does not begin by reading the clock, so a timer that
 * its first callbacks start would be early by as long as the tasks took. */
TEST(the_loop_time_is_fresh_after_a_long_task) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_post(fx.pool, &task, take_long));
  WAIT_UNTIL(prepared);
  fixture_finish();
}

static void on_stat(uv_fs_t* req) {
  REQUIRE_OK(req->result);
  uv_fs_req_cleanup(req);
  probe_done(&probe.task, 0);
}

static void stat_root(uvs_task_t* task) {
  REQUIRE_OK(uv_fs_stat(uvs_current_loop(), task->data, "/", on_stat));
}

TEST_EACH(a_request_to_the_global_pool_finishes_even_during_close, 2) {
  uv_fs_t req;
  uvs_task_t task = {.data = &req};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_post(fx.pool, &task, stat_root));
  if (_i)
    WAIT_UNTIL(probe.dones == 1);
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(probe.done.index, 0);
}

static void close_if_foreign(uv_handle_t* handle, void* closed) {
  if (uvs_owns_handle(handle))
    return;
  uv_close(handle, NULL);
  ++*(int*) closed;
}

static int open_two_and_close_all(uvs_task_t* task) {
  static uv_async_t async;
  int closed = 0;

  (void) task;
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &timer));
  REQUIRE_OK(uv_async_init(uvs_current_loop(), &async, NULL));
  async.data = fx.sched;
  uv_walk(uvs_current_loop(), close_if_foreign, &closed);
  return closed;
}

TEST(a_walk_can_tell_the_users_handles_from_the_librarys) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(
      uvs_submit(fx.pool, &probe.task, open_two_and_close_all, probe_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, 2);
  fixture_finish();
}

TEST(the_host_loop_can_be_walked_too) {
  uv_loop_t* loop = uv_default_loop();
  uvs_sched_t* sched;
  uv_async_t async = {0};
  int closed = 0;

  REQUIRE_OK(uvs_sched_create(&sched, NULL));
  REQUIRE_OK(uv_timer_init(loop, &timer));
  REQUIRE_OK(uv_async_init(loop, &async, NULL));
  uv_walk(loop, close_if_foreign, &closed);
  REQUIRE_EQ(closed, 2);

  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL));
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_OK(uv_loop_close(loop));
}
