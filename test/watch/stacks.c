/* uvs_stack_capture_enable(). */
#include "support/test.h"

#if REPORTS_STACKS
#include <signal.h>

#include "support/stuck.h"

/* ThreadSanitizer holds a signal back for as long as its thread is in read().
 */
#define READERS_ANSWER (!WITH_TSAN)

static uvs_task_t tasks[2];
static atomic_int after_call; /* so that no call below is a tail call */

NOINLINE static void parse_header(void) {
  get_stuck();
  after_call++;
}

static void handle_request(uvs_task_t* task) {
  (void) task;
  parse_header();
  after_call++;
}

static void post(int thread, uvs_post_cb cb) {
  REQUIRE_OK(
      uvs_post(uvs_worker(fx.sched, (uint64_t) thread), &tasks[thread], cb));
}

static int reported_with_stack(int kind) {
  return report_says(kind, "< parse_header (");
}

/* From the innermost call to the task's function, and no further. */
static void require_stack(int kind) {
  recorded_event_t event = recorded(kind);
  const char* at = strstr(event.stack, "get_stuck (watch_stacks+0x");

  REQUIRE(at != NULL && (at = strstr(at, " < ")) != NULL);
  REQUIRE(strstr(at, " < parse_header (") == at);
  at = strstr(at + 1, " < ");
  REQUIRE(at != NULL && strstr(at, " < handle_request (") == at);
  REQUIRE(!holds(at + 1, " < "));
  REQUIRE(holds(event.message, event.stack));
}

static void finish(void) {
  stuck_release();
  fixture_finish();
}

TEST_EACH(a_blocked_task_has_its_stack_and_goes_on_waiting, READERS_ANSWER) {
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  stuck_start((uvs_options_t){.threads = 1});
  post(0, handle_request);
  RUN_UNTIL(reported_with_stack(UVS_EVENT_SLOW_TASK) &&
            reported_in_read(UVS_EVENT_SLOW_TASK));
  require_stack(UVS_EVENT_SLOW_TASK);
  REQUIRE_EQ(after_call, 0);
  finish();
}

static atomic_int stop;

/* Mostly inside the allocator, where a handler that allocated would hang. */
static void churn(uvs_task_t* task) {
  while (!stop) {
    task->data = malloc(100000);
    free(task->data);
  }
}

TEST(a_computing_task_has_its_stack) {
  REQUIRE_OK(uvs_stack_capture_enable(SIGRTMIN));
  stuck_start((uvs_options_t){.threads = 1});
  post(0, churn);
  RUN_UNTIL(recorded(UVS_EVENT_SLOW_TASK).count >= 4 &&
            holds(recorded(UVS_EVENT_SLOW_TASK).stack, "churn ("));
  stop = 1;
  finish();
}

static uv_poll_t watcher;
static uv_prepare_t before_poll;
static atomic_int polls;
static atomic_int unblocked;

static void note_mask(uv_prepare_t* handle) {
  sigset_t blocked;

  (void) handle;
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, NULL, &blocked));
  unblocked = !sigismember(&blocked, SIGUSR2);
  polls++;
}

static void on_readable(uv_poll_t* handle, int status, int events) {
  (void) status;
  (void) events;
  parse_header();
  uv_close((uv_handle_t*) handle, NULL);
  uv_close((uv_handle_t*) &before_poll, NULL);
}

static int watch_pipe(uv_loop_t* loop, int index, void* fd) {
  (void) index;
  REQUIRE_OK(uv_prepare_init(loop, &before_poll));
  REQUIRE_OK(uv_prepare_start(&before_poll, note_mask));
  REQUIRE_OK(uv_poll_init(loop, &watcher, *(int*) fd));
  return uv_poll_start(&watcher, UV_READABLE, on_readable);
}

/* They come while it starts, or once it polls. */
TEST_EACH(a_thread_that_only_polls_answers_though_stacks_came_later,
          2 * READERS_ANSWER) {
  int fds[2];

  REQUIRE_OK(pipe(fds));
  stuck_start((uvs_options_t){
      .threads = 1, .on_thread_start = watch_pipe, .data = &fds[0]});
  WAIT_UNTIL(polls >= _i);
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  WAIT_UNTIL(unblocked);

  REQUIRE_EQ(write(fds[1], "", 1), 1);
  RUN_UNTIL(reported_with_stack(UVS_EVENT_SLOW_TASK));
  REQUIRE(report_says(UVS_EVENT_SLOW_TASK, "< on_readable ("));
  finish();
}

static int count_of(const char* text, const char* part) {
  int count = 0;

  for (; (text = strstr(text, part)) != NULL; text++)
    count++;
  return count;
}

TEST_EACH(a_deadlock_has_a_stack_for_each_thread, READERS_ANSWER) {
  recorded_event_t event;

  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  stuck_start((uvs_options_t){.threads = 2});
  post(0, handle_request);
  post(1, handle_request);
  WAIT_UNTIL(stuck_calls == 2);
  RUN_UNTIL(recorded(UVS_EVENT_DEADLOCK_SUSPECTED).count == 1);

  event = recorded(UVS_EVENT_DEADLOCK_SUSPECTED);
  REQUIRE_EQ(count_of(event.message, "< parse_header ("), 2);
  REQUIRE(holds(event.message, ")], thread 1: "));
  REQUIRE(holds(event.message, ")]); look for locks"));
  finish();
}

static void keep_first_stall_with_stack(const uvs_event_t* event, void* data) {
  if (!reported_with_stack(UVS_EVENT_HOST_STALLED))
    record_event(event, data);
}

/* An own host's thread blocks signals, as the private ones do. */
TEST_EACH(a_stalled_host_has_its_stack, READERS_ANSWER) {
  uvs_options_t options = {.flags = UVS_OWN_HOST,
                           .threads = 1,
                           .host_timeout_ms = 10,
                           .on_event = keep_first_stall_with_stack};
  uvs_sched_t* sched;

  REQUIRE_OK(pipe(stuck_pipe));
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  REQUIRE_OK(uvs_sched_create(&sched, &options));
  REQUIRE_OK(uvs_post(uvs_host(sched), &tasks[0], handle_request));
  WAIT_UNTIL(reported_with_stack(UVS_EVENT_HOST_STALLED));
  require_stack(UVS_EVENT_HOST_STALLED);
  stuck_release();
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST_EACH(an_abandoned_thread_has_its_stack_before_the_close_callback,
          READERS_ANSWER) {
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  stuck_start((uvs_options_t){.threads = 1, .give_up_ms = 1});
  post(0, handle_request);
  WAIT_UNTIL(stuck_calls == 1);
  fixture_close(0);
  RUN_UNTIL(fx.closed);

  REQUIRE_EQ(fx.close_status, UV_ETIMEDOUT);
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).thread_id, stuck_thread_id);
  require_stack(UVS_EVENT_STRAGGLER);
}

static void block_signals_and_stick(uvs_task_t* task) {
  sigset_t all;
  sigset_t before;

  sigfillset(&all);
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, &all, &before));
  handle_request(task);
  /* The handler now runs for requests that have long been given up. */
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, &before, NULL));
}

TEST(a_thread_that_does_not_answer_holds_up_neither_the_host_nor_its_report) {
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  stuck_start((uvs_options_t){.threads = 1});
  post(0, block_signals_and_stick);
  WAIT_UNTIL(stuck_calls == 1);

  /* The tick that found it has returned, and its report is still to come. */
  RUN_UNTIL(fixture_stats().slow_tasks == 1);
  REQUIRE_EQ(recorded(UVS_EVENT_SLOW_TASK).count, 0);

  RUN_UNTIL(recorded(UVS_EVENT_SLOW_TASK).count > 0);
  REQUIRE(report_says(UVS_EVENT_SLOW_TASK, ", stack not answered]; look"));
  REQUIRE(report_says(UVS_EVENT_SLOW_TASK, "function block_signals_and_stick"));
  ck_assert_str_eq(recorded(UVS_EVENT_SLOW_TASK).stack, "");
  finish();
}

TEST(a_signal_that_the_program_has_taken_back_is_not_sent) {
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  REQUIRE(signal(SIGUSR2, SIG_DFL) != SIG_ERR);
  stuck_start((uvs_options_t){.threads = 1});
  post(0, handle_request);
  RUN_UNTIL(recorded(UVS_EVENT_SLOW_TASK).count > 0);
  REQUIRE(!report_says(UVS_EVENT_SLOW_TASK, "stack "));
  finish();
}

TEST(a_signal_that_cannot_serve_is_refused) {
  const int invalid[] = {0, -1, 1000, SIGKILL, SIGSTOP, SIGSEGV, SIGABRT};

  for (int i = 0; i < COUNT_OF(invalid); i++)
    REQUIRE_EQ(uvs_stack_capture_enable(invalid[i]), UV_EINVAL);
  REQUIRE(signal(SIGUSR1, SIG_IGN) != SIG_ERR);
  REQUIRE_EQ(uvs_stack_capture_enable(SIGUSR1), UV_EBUSY);
  REQUIRE(signal(SIGUSR1, SIG_DFL) == SIG_IGN);

  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  REQUIRE_OK(uvs_stack_capture_enable(SIGUSR2));
  REQUIRE_EQ(uvs_stack_capture_enable(SIGUSR1), UV_EALREADY);
}
#else
#include <uvsched.h>

TEST(a_system_without_stacks_says_so) {
  REQUIRE_EQ(uvs_stack_capture_enable(SIGINT), UV_ENOTSUP);
}

SKIP(a_blocked_task_has_its_stack_and_goes_on_waiting, REPORTS_STACKS)
SKIP(a_computing_task_has_its_stack, REPORTS_STACKS)
SKIP(a_thread_that_only_polls_answers_though_stacks_came_later, REPORTS_STACKS)
SKIP(a_deadlock_has_a_stack_for_each_thread, REPORTS_STACKS)
SKIP(a_stalled_host_has_its_stack, REPORTS_STACKS)
SKIP(an_abandoned_thread_has_its_stack_before_the_close_callback,
     REPORTS_STACKS)
SKIP(a_thread_that_does_not_answer_holds_up_neither_the_host_nor_its_report,
     REPORTS_STACKS)
SKIP(a_signal_that_the_program_has_taken_back_is_not_sent, REPORTS_STACKS)
SKIP(a_signal_that_cannot_serve_is_refused, REPORTS_STACKS)
#endif
