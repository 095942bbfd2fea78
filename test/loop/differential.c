/* A private loop runs its phases as a thread in uv_run() does. */
#include "support/script.h"

static uv_timer_t timers[3];
static uv_idle_t idle;
static uv_prepare_t prepare;
static uv_check_t check;
static uv_async_t async;
static int calls;

static void log_close(uv_handle_t* handle) {
  script_log("%s closed", uv_handle_type_name(handle->type));
}

static void close_logged(void* handle) {
  uv_close(handle, log_close);
}

static void send_async(void) {
  REQUIRE_OK(uv_async_send(&async));
}

/* ---- Timers ---- */

static void on_repeat(uv_timer_t* timer) {
  script_log("repeat %d", ++calls);
  if (calls == 3)
    script_close_last(timer);
}

static void on_timer(uv_timer_t* timer) {
  script_log("timer %d", (int) (timer - timers));
  if (timer == &timers[0])
    REQUIRE_OK(uv_timer_start(timer, on_repeat, 1, 1));
  else
    uv_close((uv_handle_t*) timer, NULL);
}

static void start_timers(uv_loop_t* loop) {
  calls = 0;
  for (int i = 0; i < COUNT_OF(timers); i++) {
    REQUIRE_OK(uv_timer_init(loop, &timers[i]));
    REQUIRE_OK(uv_timer_start(&timers[i], on_timer, i == 0 ? 5 : 2, 0));
  }
}

TEST_EACH(timers_fire_in_order_and_repeat, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_timers, .no_phases = 1}, _i);
}

/* ---- Every phase of every pass ---- */

static void log_timer(uv_timer_t* timer) {
  (void) timer;
  script_log("timer");
}

static void log_async(uv_async_t* handle) {
  (void) handle;
  script_log("async");
}

static void start_zero_timer(void) {
  REQUIRE_OK(uv_timer_start(&timers[0], log_timer, 0, 0));
}

static void on_pass(uv_idle_t* handle) {
  script_log("idle %d", ++calls);
  if (calls == 2 || calls == 4)
    send_async();
  if (calls == 3 || calls == 4)
    start_zero_timer();
  if (calls == 4)
    close_logged(&timers[1]);
  if (calls == 6) {
    script_close_last(handle);
    close_logged(&timers[0]);
    close_logged(&async);
  }
}

/* The idle handle keeps the loop from sleeping, so every pass is logged. */
static void start_passes(uv_loop_t* loop) {
  calls = 0;
  REQUIRE_OK(uv_timer_init(loop, &timers[0]));
  REQUIRE_OK(uv_timer_init(loop, &timers[1]));
  REQUIRE_OK(uv_async_init(loop, &async, log_async));
  REQUIRE_OK(uv_idle_init(loop, &idle));
  REQUIRE_OK(uv_idle_start(&idle, on_pass));
}

TEST_EACH(the_phases_of_a_pass_come_in_order, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_passes}, _i);
}

static void start_passes_with_due_timer(uv_loop_t* loop) {
  start_passes(loop);
  start_zero_timer();
}

/* From libuv 1.45, only UV_RUN_DEFAULT runs timers before its first pass. */
TEST_EACH(a_timer_that_is_due_at_the_start_comes_first, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_passes_with_due_timer}, _i);
}

/* ---- Flushing just before the loop sleeps ---- */

enum { IN_ASYNC, IN_CHECK, IN_TIMER, IN_CLOSE, WRITERS };

static int writer;
static int unflushed;
static int flushes;

static void write_output(void) {
  script_log("write");
  unflushed = 1;
}

static void flush(uv_prepare_t* handle) {
  (void) handle;
  if (unflushed)
    script_log("flush %d", ++flushes);
  unflushed = 0;
}

static void write_in_check(uv_check_t* handle) {
  REQUIRE_OK(uv_check_stop(handle));
  write_output();
}

static void write_in_timer(uv_timer_t* handle) {
  (void) handle;
  write_output();
}

static void write_in_close(uv_handle_t* handle) {
  (void) handle;
  write_output();
}

static void on_input(uv_async_t* handle) {
  if (flushes == 2) {
    script_close_last(handle);
    close_logged(&prepare);
    close_logged(&check);
    close_logged(&timers[0]);
  } else if (writer == IN_ASYNC) {
    write_output();
  } else if (writer == IN_CHECK) {
    REQUIRE_OK(uv_check_start(&check, write_in_check));
  } else if (writer == IN_TIMER) {
    REQUIRE_OK(uv_timer_start(&timers[0], write_in_timer, 2, 0));
  } else {
    REQUIRE_OK(uv_idle_init(handle->loop, &idle));
    uv_close((uv_handle_t*) &idle, write_in_close);
  }
}

static void start_flusher(uv_loop_t* loop) {
  flushes = 0;
  REQUIRE_OK(uv_async_init(loop, &async, on_input));
  REQUIRE_OK(uv_check_init(loop, &check));
  REQUIRE_OK(uv_timer_init(loop, &timers[0]));
  REQUIRE_OK(uv_prepare_init(loop, &prepare));
  REQUIRE_OK(uv_prepare_start(&prepare, flush));
}

static void await_two_flushes(void) {
  send_async();
  script_await("flush 1");
  send_async();
  script_await("flush 2");
  send_async();
}

TEST_EACH(a_prepare_callback_flushes_before_the_loop_sleeps,
          (WRITERS * SCRIPT_STARTS)) {
  writer = _i / SCRIPT_STARTS;
  script_compare(
      (script_t){.set_up = start_flusher, .drive = await_two_flushes},
      _i % SCRIPT_STARTS);
}

/* ---- Sleeping ---- */

static atomic_int prepares;
static atomic_int checks;

static void count_prepare(uv_prepare_t* handle) {
  (void) handle;
  prepares++;
}

static void count_check(uv_check_t* handle) {
  (void) handle;
  checks++;
}

static void on_woken(uv_async_t* handle) {
  script_log("woken between %d prepare and its check", prepares - checks);
  script_close_last(handle);
  close_logged(&prepare);
  close_logged(&check);
}

static void start_counting(uv_loop_t* loop) {
  prepares = checks = 0;
  REQUIRE_OK(uv_async_init(loop, &async, on_woken));
  REQUIRE_OK(uv_prepare_init(loop, &prepare));
  REQUIRE_OK(uv_prepare_start(&prepare, count_prepare));
  REQUIRE_OK(uv_check_init(loop, &check));
  REQUIRE_OK(uv_check_start(&check, count_check));
}

static int sleeps_after_a_prepare(void) {
  const int before = prepares;

  uv_sleep(50);
  return checks == before - 1 && prepares == before;
}

static void await_sleep(void) {
  WAIT_UNTIL(sleeps_after_a_prepare());
  send_async();
}

TEST_EACH(an_idle_loop_sleeps_between_prepare_and_check, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_counting, .drive = await_sleep},
                 _i);
}

enum { IDLE_MS = 10 };

static void on_measure(uv_async_t* handle) {
  const uint64_t idle_ns = uv_metrics_idle_time(handle->loop);

  script_log("slept: %d", idle_ns >= IDLE_MS * NS_PER_MS);
  uv_sleep(2);
  script_log("a callback counts: %d",
             uv_metrics_idle_time(handle->loop) != idle_ns);
  script_close_last(handle);
}

static void start_measuring(uv_loop_t* loop) {
  REQUIRE_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  REQUIRE_OK(uv_async_init(loop, &async, on_measure));
}

static void await_idle_time(void) {
  WAIT_UNTIL(uv_metrics_idle_time(async.loop) >= NS_PER_MS * 2 * IDLE_MS);
  send_async();
}

TEST_EACH(idle_time_is_the_time_asleep, SCRIPT_STARTS) {
  script_compare(
      (script_t){.set_up = start_measuring, .drive = await_idle_time}, _i);
}
