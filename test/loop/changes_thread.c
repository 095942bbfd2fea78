/* A loop belongs to the thread that runs it now, whichever set it up. */
#include "support/bare_loop.h"
#include "support/futures.h"

enum {
  IN_DONE,
  IN_POST,
  IN_TIMER,
  IN_IDLE,
  IN_PREPARE,
  IN_ASYNC,
  IN_CHECK,
  CALLBACKS
};

static uv_loop_t* loop;
static uvs_sched_t* sched;
static uvs_executor_t* attached;
static atomic_int closes;

static union uv_any_handle handle;
static uvs_task_t task;
static void (*action)(void);
static int actions;

static void act(void) {
  action();
  actions++;
}

static void act_and_close(void) {
  uv_close(&handle.handle, NULL);
  act();
}

static void on_done(uvs_task_t* finished, int status) {
  (void) finished;
  REQUIRE_OK(status);
  act();
}

static void on_post(uvs_task_t* posted) {
  (void) posted;
  act();
}

static void on_timer(uv_timer_t* timer) {
  (void) timer;
  act_and_close();
}

static void on_idle(uv_idle_t* idle) {
  (void) idle;
  act_and_close();
}

static void on_prepare(uv_prepare_t* prepare) {
  (void) prepare;
  act_and_close();
}

static void on_async(uv_async_t* async) {
  (void) async;
  act_and_close();
}

static void on_check(uv_check_t* check) {
  (void) check;
  act_and_close();
}

static void start_handle(int callback) {
  switch (callback) {
    case IN_TIMER:
      REQUIRE_OK(uv_timer_init(loop, &handle.timer));
      REQUIRE_OK(uv_timer_start(&handle.timer, on_timer, 0, 0));
      break;
    case IN_IDLE:
      REQUIRE_OK(uv_idle_init(loop, &handle.idle));
      REQUIRE_OK(uv_idle_start(&handle.idle, on_idle));
      break;
    case IN_PREPARE:
      REQUIRE_OK(uv_prepare_init(loop, &handle.prepare));
      REQUIRE_OK(uv_prepare_start(&handle.prepare, on_prepare));
      break;
    case IN_ASYNC:
      REQUIRE_OK(uv_async_init(loop, &handle.async, on_async));
      REQUIRE_OK(uv_async_send(&handle.async));
      break;
    default:
      REQUIRE_OK(uv_check_init(loop, &handle.check));
      REQUIRE_OK(uv_check_start(&handle.check, on_check));
      /* Without an event, the poll phase before the check would never end. */
      REQUIRE_OK(uv_async_send(loop->data));
  }
}

/* Has a new thread run the loop, and call `function` in its first callback. */
static void act_on_another_thread(int callback, void (*function)(void)) {
  uvs_executor_t* own = attached != NULL ? attached : uvs_host(sched);
  uv_async_t wakeup;

  REQUIRE_OK(uv_async_init(loop, &wakeup, NULL));
  uv_unref((uv_handle_t*) &wakeup);
  loop->data = &wakeup;
  action = function;
  task.reply_to = own;
  if (callback == IN_DONE)
    REQUIRE_OK(uvs_submit(uvs_pool(sched), &task, NULL, on_done));
  else if (callback == IN_POST)
    REQUIRE_OK(uvs_post(own, &task, on_post));
  else
    start_handle(callback);

  run_on_plain_thread(run_to_end, loop);
  REQUIRE_EQ(actions, 1);
  uv_close((uv_handle_t*) &wakeup, NULL);
  uv_run(loop, UV_RUN_NOWAIT);
}

static void start_host(uvs_options_t options) {
  loop = loop_create();
  sched = sched_create_on(loop, options);
}

static void start_attached(void) {
  loop = loop_create();
  sched = sched_create_on(NULL, (uvs_options_t){0});
  REQUIRE_OK(uvs_loop_attach(&attached, loop));
}

static void finish_attached(void) {
  REQUIRE_OK(uvs_executor_close(attached, count_close, &closes));
  run_to_end(loop);
  REQUIRE_EQ(closes, 1);
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

static void close_scheduler(void) {
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, count_close, &closes));
}

TEST_EACH(the_new_thread_may_close_the_scheduler, CALLBACKS) {
  start_host((uvs_options_t){0});
  act_on_another_thread(_i, close_scheduler);
  REQUIRE_EQ(closes, 1);
  loop_destroy(loop);
}

static void hold_and_release(void) {
  uvs_sched_hold_host(sched, 1);
  uvs_sched_hold_host(sched, 0);
}

TEST_EACH(the_new_thread_may_release_the_host, CALLBACKS) {
  start_host((uvs_options_t){0});
  uvs_sched_hold_host(sched, 1);
  act_on_another_thread(_i, hold_and_release);
  REQUIRE(!uv_loop_alive(loop));
  sched_finish_on(loop, sched);
}

static void require_no_waiting(void) {
  pair_t pair = pair_create();

  REQUIRE_EQ(uvs_future_wait(pair.future, 1), UV_EINVAL);
  pair_release(pair);
}

TEST_EACH(the_new_thread_may_not_block, CALLBACKS) {
  start_host((uvs_options_t){0});
  act_on_another_thread(_i, require_no_waiting);
  sched_finish_on(loop, sched);
}

static void require_current(void) {
  REQUIRE(uvs_current() == attached);
  REQUIRE(uvs_current_loop() == loop);
}

TEST_EACH(an_attached_loop_is_current_on_the_new_thread, CALLBACKS) {
  start_attached();
  act_on_another_thread(_i, require_current);
  finish_attached();
}

static void run_task_on_another_thread(void) {
  probe_t probe = {0};

  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  run_on_plain_thread(run_to_end, loop);
  REQUIRE(probe.dones == 1 && !on_this_thread(&probe.done));
}

TEST(the_first_thread_may_close_once_the_run_has_returned) {
  start_host((uvs_options_t){0});
  run_task_on_another_thread();
  sched_finish_on(loop, sched);
}

TEST(the_loop_may_change_threads_again_and_again) {
  start_host((uvs_options_t){0});
  for (int i = 0; i < 5; i++) {
    probe_t probe = {0};

    run_task_on_another_thread();
    REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
    run_to_end(loop);
    REQUIRE(probe.dones == 1 && on_this_thread(&probe.done));
  }
  sched_finish_on(loop, sched);
}

/* ---- The first thread, while the second runs the loop ---- */

static uv_async_t stop;

static void on_stop(uv_async_t* async) {
  uv_close((uv_handle_t*) async, NULL);
}

static uv_thread_t hand_over(uvs_executor_t* own) {
  static probe_t first;
  uv_thread_t thread;

  REQUIRE_OK(uv_async_init(loop, &stop, on_stop));
  REQUIRE_OK(probe_post(own, &first));
  thread = thread_start(run_to_end, loop);
  WAIT_UNTIL(first.works == 1);
  return thread;
}

static void take_back(uv_thread_t thread) {
  REQUIRE_OK(uv_async_send(&stop));
  thread_join(thread);
}

TEST(the_first_thread_submits_as_a_plain_thread) {
  static probe_t probes[300];
  uv_thread_t thread;

  start_host((uvs_options_t){.queue_capacity = 2});
  thread = hand_over(uvs_host(sched));

  /* Only a plain thread waits for room, where a loop's gets UV_EAGAIN. */
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(
        probe_submit(i % 4 ? uvs_pool(sched) : uvs_host(sched), &probes[i]));
  for (int i = 0; i < COUNT_OF(probes); i++) {
    WAIT_UNTIL(probes[i].dones == 1);
    REQUIRE(uv_thread_equal(&probes[i].done.thread, &thread));
  }
  take_back(thread);
  sched_finish_on(loop, sched);
}

TEST(the_first_thread_may_wait_but_not_close) {
  pair_t pair = pair_create();
  uv_thread_t thread;

  start_host((uvs_options_t){0});
  thread = hand_over(uvs_host(sched));
  REQUIRE_EQ(uvs_future_wait(pair.future, 1), UV_ETIMEDOUT);
  REQUIRE_EQ(uvs_sched_close(sched, 0, NULL, NULL), UV_EINVAL);
  take_back(thread);
  pair_release(pair);
  sched_finish_on(loop, sched);
}

TEST(the_first_thread_has_no_current_executor) {
  uv_thread_t thread;

  start_attached();
  thread = hand_over(attached);
  REQUIRE(uvs_current() == NULL);
  REQUIRE(uvs_current_loop() == NULL);
  take_back(thread);
  finish_attached();
}
