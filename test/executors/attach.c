/* A loop of the user's as an executor. */
#include "support/fixture.h"

static uv_loop_t loop;
static uvs_executor_t* attached;
static probe_t probe;
static probe_t closed;

static void attach(void) {
  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uvs_loop_attach(&attached, &loop));
}

static void on_closed(void* arg, int status) {
  probe_done(arg, status);
}

static void run_to_the_end(void) {
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(closed.dones, 1);
  REQUIRE_OK(closed.status);
  REQUIRE(on_this_thread(&closed.done));
  REQUIRE_OK(uv_loop_close(&loop));
  attached = NULL;
}

static void detach(void) {
  REQUIRE_OK(uvs_executor_close(attached, on_closed, &closed));
  run_to_the_end();
}

TEST(it_needs_no_scheduler_and_is_held_only_by_its_own_posts) {
  attach();
  REQUIRE(!uv_loop_alive(&loop));
  REQUIRE_OK(probe_post(attached, &probe));
  REQUIRE_EQ(probe.works, 0);
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.works, 1);
  REQUIRE(probe.work.executor == attached && probe.work.loop == &loop);
  REQUIRE_EQ(probe.work.index, -1);
  detach();
  REQUIRE(uvs_current() == NULL && uvs_current_loop() == NULL);
}

static void submit_to_pool(uv_timer_t* timer) {
  REQUIRE(uvs_current() == attached && uvs_current_loop() == &loop);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  uv_close((uv_handle_t*) timer, NULL);
}

static void run_loop_that_submits(void* arg) {
  uv_timer_t timer;

  (void) arg;
  attach();
  REQUIRE_OK(uv_timer_init(&loop, &timer));
  REQUIRE_OK(uv_timer_start(&timer, submit_to_pool, 0, 0));
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE(on_this_thread(&probe.done) && probe.done.executor == attached);
  detach();
}

TEST(done_comes_back_to_it_and_keeps_it_alive) {
  fixture_start((uvs_options_t){0});
  run_on_plain_thread(run_loop_that_submits, NULL);
  fixture_finish();
}

static void submit_to_attached(void* arg) {
  REQUIRE_OK(probe_submit(attached, arg));
}

TEST(a_plain_threads_submission_has_its_done_there_before_close) {
  attach();
  run_on_plain_thread(submit_to_attached, &probe);
  detach();
  REQUIRE(on_this_thread(&probe.work) && on_this_thread(&probe.done));
  REQUIRE(probe.done.order < closed.done.order);
}

static void be_refused(void* arg) {
  probe_t late = {0};

  (void) arg;
  REQUIRE_EQ(probe_post(attached, &late), UV_ESHUTDOWN);
  late.task.reply_to = attached;
  REQUIRE_EQ(probe_submit(fx.pool, &late), UV_ESHUTDOWN);
}

TEST(close_waits_for_replies_and_refuses_new_ones) {
  latch_t gate = {0};

  fixture_start((uvs_options_t){0});
  attach();
  probe.gate = &gate;
  probe.task.reply_to = attached;
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(uvs_executor_close(attached, on_closed, &closed));
  REQUIRE_EQ(uvs_executor_close(attached, on_closed, &closed), UV_EALREADY);
  run_on_plain_thread(be_refused, NULL);
  for (int i = 0; i < 10; i++)
    REQUIRE(uv_run(&loop, UV_RUN_NOWAIT) != 0);
  REQUIRE_EQ(closed.dones, 0);
  latch_open(&gate);
  run_to_the_end();
  REQUIRE(probe.dones == 1 && probe.done.order < closed.done.order);
  fixture_finish();
}

static void close_own_executor(uvs_task_t* task) {
  (void) task;
  REQUIRE_OK(uvs_executor_close(uvs_current(), on_closed, &closed));
}

static void post_close(void* task) {
  REQUIRE_OK(uvs_post(attached, task, close_own_executor));
}

static void stay_awake(uv_idle_t* idle) {
  if (closed.dones == 1)
    uv_close((uv_handle_t*) idle, NULL);
  thread_yield();
}

/* The sender may still be inside uv_async_send() when its task runs. */
TEST(a_task_may_close_it_before_the_post_returns) {
  for (int round = 0; round < 200; round++) {
    uvs_task_t task = {0};
    uv_thread_t sender;
    uv_idle_t busy;

    closed.dones = 0;
    attach();
    REQUIRE_OK(uv_idle_init(&loop, &busy));
    REQUIRE_OK(uv_idle_start(&busy, stay_awake));
    sender = thread_start(post_close, &task);
    run_to_the_end();
    thread_join(sender);
  }
}

TEST(an_attached_host_loop_is_current) {
  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_loop_attach(&attached, fx.loop));
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE(probe.done.executor == attached && probe.done.loop == fx.loop);
  REQUIRE_OK(uvs_executor_close(attached, NULL, NULL));
  fixture_finish();
}

TEST(a_thread_has_one_attached_loop_at_a_time) {
  uvs_executor_t* second;

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_loop_attach(&attached, fx.loop));
  REQUIRE_EQ(uvs_loop_attach(&second, fx.loop), UV_EBUSY);
  REQUIRE_OK(uvs_executor_close(attached, NULL, NULL));
  REQUIRE_OK(uvs_loop_attach(&second, fx.loop));
  REQUIRE_OK(uvs_executor_close(second, NULL, NULL));
  fixture_finish();
}

TEST(misuse_is_refused) {
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(uvs_loop_attach(NULL, fx.loop), UV_EINVAL);
  REQUIRE_EQ(uvs_loop_attach(&attached, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_executor_close(NULL, on_closed, &closed), UV_EINVAL);
  for (int kind = 0; kind < 3; kind++)
    REQUIRE_EQ(uvs_executor_close(executor_of_kind(kind), on_closed, &closed),
               UV_EINVAL);
  fixture_finish();
  REQUIRE_EQ(closed.dones, 0);
}

#if HAS_POSIX
static void attach_while_cancelled(void* finished) {
  int state;

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(pthread_cancel(pthread_self()));
  REQUIRE_OK(uvs_loop_attach(&attached, &loop));
  REQUIRE_OK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state));

  REQUIRE_OK(uvs_executor_close(attached, NULL, NULL));
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
  *(int*) finished = 1;
}

/* uv_available_parallelism() would make it one: from libuv 1.49 it reads files.
 * uvs_queue_work() takes the same path each time that it finds its loop idle.
 */
TEST(attaching_is_no_cancellation_point) {
  int finished = 0;

  run_on_plain_thread(attach_while_cancelled, &finished);
  REQUIRE(finished);
}
#else
SKIP(attaching_is_no_cancellation_point, HAS_POSIX)
#endif
