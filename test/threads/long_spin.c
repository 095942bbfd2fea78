/* A thread that spins for more work still sees timers, I/O and a close. The
 * spin is longer than any test may take, so whatever it misses fails. */

#include "support/kinds.h"

static union uv_any_handle handle;
static atomic_int calls;

static void start(void) {
  fixture_start((uvs_options_t){.threads = 1, .spin_us = INT32_MAX});
}

/* A thread spins after a task. The pause lets it get there. */
static void spin_after(uv_thread_cb function, void* arg) {
  call_on(uvs_worker(fx.sched, 0), function, arg);
  run_host_for(5);
}

static void do_nothing(void* arg) {
  (void) arg;
}

TEST_EACH(a_timer_that_is_set_during_it_fires, PRIVATE_KINDS) {
  probe_t probe = {0};

  start();
  spin_after(do_nothing, NULL);
  REQUIRE_OK(probe_schedule(kind_open(_i), &probe, 2));
  RUN_UNTIL(probe.dones == 1);
  kind_finish();
}

static probe_t timer_probe;

static void schedule_on(void* executor) {
  REQUIRE_OK(probe_schedule(executor, &timer_probe, 10));
}

TEST_EACH(a_timer_that_was_set_before_it_fires, PRIVATE_KINDS) {
  start();
  spin_after(schedule_on, kind_open(_i));
  RUN_UNTIL(timer_probe.dones == 1);
  kind_finish();
}

static void count_and_close(void) {
  uv_close(&handle.handle, NULL);
  calls++;
}

static void on_timer(uv_timer_t* timer) {
  (void) timer;
  count_and_close();
}

static void start_timer(void* loop) {
  REQUIRE_OK(uv_timer_init(loop ? loop : uvs_current_loop(), &handle.timer));
  REQUIRE_OK(uv_timer_start(&handle.timer, on_timer, 10, 0));
}

TEST(a_libuv_timer_fires) {
  start();
  spin_after(start_timer, NULL);
  WAIT_UNTIL(calls == 1);
  fixture_finish();
}

static void on_readable(uv_poll_t* poll, int status, int events) {
  (void) poll;
  (void) events;
  REQUIRE_OK(status);
  count_and_close();
}

static void start_poll(void* fd) {
  REQUIRE_OK(uv_poll_init_socket(
      uvs_current_loop(), &handle.poll, *(uv_os_sock_t*) fd));
  REQUIRE_OK(uv_poll_start(&handle.poll, UV_READABLE, on_readable));
}

TEST(input_is_read) {
  uv_os_sock_t fds[2];

  start();
  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, fds, 0, 0));
  spin_after(start_poll, &fds[0]);
  socket_write(fds[1], "x", 1);
  WAIT_UNTIL(calls == 1);
  fixture_finish();
}

TEST_EACH(a_close_ends_it, 2) {
  start();
  spin_after(do_nothing, NULL);
  fixture_close(_i ? UVS_FOREVER : 0);
  RUN_UNTIL(fx.closed);
  fixture_finish();
}

static latch_t gate;
static probe_t slow = {.gate = &gate};

static void submit_slow_task(uvs_task_t* task, int status) {
  (void) task;
  REQUIRE_OK(status);
  REQUIRE_OK(probe_submit(fx.pool, &slow));
  start_timer(fx.loop);
}

TEST(a_host_that_expects_a_reply_still_runs_its_timers) {
  uvs_task_t quick = {0};

  start();
  REQUIRE_OK(uvs_submit(fx.pool, &quick, NULL, submit_slow_task));
  RUN_UNTIL(calls == 1);
  latch_open(&gate);
  RUN_UNTIL(slow.dones == 1);
  fixture_finish();
}
