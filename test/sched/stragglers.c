/* A close that meets tasks and handles which do not end, and giving up. */

#include <string.h>

#include "support/abandon.h"
#include "support/deaths.h"
#include "support/kinds.h"

enum { GIVE_UP_MS = 100 };

/* What a scheduler gives up on must stay valid for ever. */
static latch_t gate;
static probe_t stuck = {.task.label = "stuck", .gate = &gate};
static int threads_before;

static void get_stuck_on(uvs_executor_t* executor) {
  REQUIRE_OK(probe_submit(executor, &stuck));
  WAIT_UNTIL(stuck.works == 1);
}

/* Nothing is reported a millisecond sooner. */
static void abort_and_outlast(uint64_t ms) {
  fixture_close(0);
  advance(ms - 1);
  run_host_once();
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).count, 0);
  advance(1);
}

TEST_EACH(a_straggler_is_named_and_waited_for, PRIVATE_KINDS) {
  recorded_event_t event;

  fixture_start((uvs_options_t){.threads = 2, .flags = UVS_MANUAL_CLOCK});
  get_stuck_on(kind_open(_i));
  abort_and_outlast(1000);
  RUN_UNTIL(recorded(UVS_EVENT_STRAGGLER).count > 0);
  REQUIRE_EQ(fx.closed, 0);
  latch_open(&gate);
  kind_finish();

  event = recorded(UVS_EVENT_STRAGGLER);
  REQUIRE_EQ(event.count, 1);
  REQUIRE_EQ(event.thread, stuck.work.index);
  REQUIRE_EQ(event.elapsed_us, 1000000);
  REQUIRE_OK(strcmp(event.label, "stuck"));
  REQUIRE(strstr(event.message, "stuck") && strstr(event.message, "give_up"));
  REQUIRE_EQ(stuck.dones, 1);
  REQUIRE_OK(stuck.status);
}

TEST(a_task_that_heeds_the_abort_is_neither_named_nor_abandoned) {
  probe_t probe = {.until_cancelled = 1};

  fixture_start((uvs_options_t){.threads = 1, .give_up_ms = DEADLINE_MS});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  fixture_close(10);
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).count, 0);
}

static uv_timer_t timer;

static void wait_in_callback(uv_timer_t* handle) {
  (void) handle;
  probe_work(&stuck.task);
}

static void start_timer(void* delay_ms) {
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &timer));
  REQUIRE_OK(
      uv_timer_start(&timer, wait_in_callback, *(uint64_t*) delay_ms, 0));
}

TEST_EACH(a_leaked_handle_is_reported_and_closed, 2) {
  uint64_t delay_ms = UVS_FOREVER;
  recorded_event_t event;
  int descriptors;

  fixture_start_loop();
  fixture_finish();
  descriptors = count_descriptors();
  fixture_start((uvs_options_t){.threads = 2});
  call_on(uvs_worker(fx.sched, 1), start_timer, &delay_ms);

  if (_i == 0) {
    /* An active handle holds the threads until the abort. */
    fixture_close(UVS_FOREVER);
    run_host_for(20);
    REQUIRE_EQ(fixture_stats().state, UVS_STATE_SHUTDOWN);
    REQUIRE_OK(uvs_sched_abort(fx.sched));
  } else {
    call_on(uvs_worker(fx.sched, 1), (uv_thread_cb) uv_unref, &timer);
  }
  fixture_finish();

  event = recorded(UVS_EVENT_LEAKED_HANDLE);
  REQUIRE_EQ(event.count, 1);
  REQUIRE_EQ(event.thread, 1);
  REQUIRE(strstr(event.message, "timer") && strstr(event.message, "on_abort"));
  REQUIRE(uv_is_closing((uv_handle_t*) &timer));
  REQUIRE_EQ(count_descriptors(), descriptors);
}

static uv_timer_t chain[6];
static int chain_closed;

static int open_chain(uv_loop_t* loop, int index, void* data) {
  (void) index;
  (void) data;
  for (int i = 0; i < COUNT_OF(chain); i++)
    REQUIRE_OK(uv_timer_init(loop, &chain[i]));
  return 0;
}

static void close_next(uv_handle_t* closed) {
  (void) closed;
  if (++chain_closed < COUNT_OF(chain))
    uv_close((uv_handle_t*) &chain[chain_closed], close_next);
}

static void close_chain(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  uv_close((uv_handle_t*) &chain[0], close_next);
}

/* Each takes a pass of the loop. To close one twice is fatal. */
TEST_EACH(handles_that_close_one_after_another_are_not_leaked, 2) {
  fixture_start((uvs_options_t){.threads = 1,
                                .on_thread_start = open_chain,
                                .on_abort = _i ? close_chain : NULL,
                                .on_thread_stop = _i ? NULL : close_chain});
  fixture_close(0);
  fixture_finish();
  REQUIRE_EQ(chain_closed, COUNT_OF(chain));
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

static void close_again(uv_handle_t* handle) {
  if (uv_is_closing((uv_handle_t*) &chain[1]))
    return;
  REQUIRE_OK(uv_timer_init(handle->loop, &chain[0]));
  uv_close(handle, close_again);
}

static void keep_closing(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  uv_close((uv_handle_t*) &chain[0], close_again);
}

TEST_EACH(a_leaked_handle_that_causes_closes_for_ever_does_not_keep_its_thread,
          CLOSES_TAKE_A_PASS) {
  fixture_start((uvs_options_t){.threads = 1,
                                .on_thread_start = open_chain,
                                .on_thread_stop = keep_closing});
  fixture_finish();
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 1);
  REQUIRE(strstr(recorded(UVS_EVENT_LEAKED_HANDLE).message, "(5 timer at"));
}

static void start_impatient(uvs_options_t options) {
  options.give_up_ms = GIVE_UP_MS;
  options.flags |= UVS_MANUAL_CLOCK;
  fixture_start(options);
  threads_before = count_threads() - options.threads;
}

static void require_given_up(void) {
  RUN_UNTIL(fx.closed == 1);
  REQUIRE_EQ(fx.close_status, UV_ETIMEDOUT);
  fx.close_status = 0;
}

static void give_up(void) {
  abort_and_outlast(GIVE_UP_MS);
  require_given_up();
}

/* The host loop closes while the thread is stuck, and it returns afterwards. */
static void finish_and_let_go(void) {
  fixture_finish();
  latch_open(&gate);
  WAIT_UNTIL(count_threads() == threads_before);
  REQUIRE_EQ(stuck.dones, 0);
}

TEST_EACH(giving_up_names_the_task_and_ends_the_close, PRIVATE_KINDS * 2) {
  probe_t behind = {0};
  uvs_executor_t* executor;

  start_impatient((uvs_options_t){.threads = 1 + _i / PRIVATE_KINDS});
  executor = kind_open(_i % PRIVATE_KINDS);
  get_stuck_on(executor);
  REQUIRE_OK(probe_schedule(executor, &behind, UVS_FOREVER));
  give_up();
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).count, 1);
  REQUIRE_OK(strcmp(recorded(UVS_EVENT_STRAGGLER).label, "stuck"));
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).level, UVS_LEVEL_ERROR);
  REQUIRE_EQ(behind.status, UV_ECANCELED);
  kind_close();
  finish_and_let_go();
}

static uv_async_t nudge;
static latch_t nudged;
static latch_t reported;

static void stay_for_the_report(uv_async_t* handle) {
  latch_open(&nudged);
  latch_wait(&reported);
  uv_close((uv_handle_t*) handle, NULL);
}

static void open_nudge(void* arg) {
  (void) arg;
  REQUIRE_OK(uv_async_init(uvs_current_loop(), &nudge, stay_for_the_report));
}

static void record_and_nudge(const uvs_event_t* event, void* data) {
  record_event(event, data);
  if (event->level == UVS_LEVEL_ERROR) {
    REQUIRE_OK(uv_async_send(&nudge));
    latch_wait(&nudged);
  }
}

/* Giving up on one thread wakes the others. Here one is kept awake. */
TEST(a_thread_that_was_idle_at_the_deadline_is_not_abandoned) {
  /* In real time, which lets it go back to sleep after the abort. */
  fixture_start((uvs_options_t){
      .threads = 2, .give_up_ms = GIVE_UP_MS, .on_event = record_and_nudge});
  threads_before = count_threads() - 2;
  call_on(uvs_worker(fx.sched, 1), open_nudge, NULL);
  get_stuck_on(uvs_worker(fx.sched, 0));
  uvs_sched_retain(fx.sched);
  fixture_close(0);
  RUN_UNTIL(nudged.open);
  latch_open(&reported);
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  uvs_sched_release(fx.sched);
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).thread, 0);
  require_given_up();
  finish_and_let_go();
}

TEST(giving_up_on_a_libuv_callback) {
  uint64_t delay_ms = 0;

  start_impatient((uvs_options_t){.threads = 1});
  call_on(fx.pool, start_timer, &delay_ms);
  WAIT_UNTIL(stuck.works == 1);
  give_up();
  REQUIRE_OK(strcmp(recorded(UVS_EVENT_STRAGGLER).label, "(libuv callback)"));
  finish_and_let_go();
}

static latch_t in_hook;

static void wait_in_hook(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) index, (void) data;
  latch_open(&in_hook);
  latch_wait(&gate);
}

/* The other thread reaches its stop hook only after the first is abandoned. */
TEST(giving_up_on_a_task_and_then_on_a_hook) {
  start_impatient(
      (uvs_options_t){.threads = 2, .on_thread_stop = wait_in_hook});
  get_stuck_on(fx.pool);
  abort_and_outlast(GIVE_UP_MS);
  RUN_UNTIL(in_hook.open);
  advance(GIVE_UP_MS);
  require_given_up();
  REQUIRE_EQ(recorded(UVS_EVENT_STRAGGLER).count, 2);
  REQUIRE_OK(strcmp(recorded(UVS_EVENT_STRAGGLER).label, "(on_thread_stop)"));
  finish_and_let_go();
}

static void wait_in_close_callback(uv_handle_t* handle) {
  (void) handle;
  probe_work(&stuck.task);
}

static void close_a_timer(uv_loop_t* loop, int index, void* data) {
  (void) index, (void) data;
  REQUIRE_OK(uv_timer_init(loop, &timer));
  uv_close((uv_handle_t*) &timer, wait_in_close_callback);
}

TEST(giving_up_on_the_last_callback_of_a_loop) {
  start_impatient(
      (uvs_options_t){.threads = 1, .on_thread_stop = close_a_timer});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  WAIT_UNTIL(stuck.works == 1);
  give_up();
  REQUIRE_OK(strcmp(recorded(UVS_EVENT_STRAGGLER).label, "(libuv callback)"));
  finish_and_let_go();
}

static void get_stuck_and_close_next(uv_handle_t* closed) {
  get_stuck();
  if (++chain_closed == COUNT_OF(chain))
    return;

  REQUIRE_OK(uv_timer_init(closed->loop, &chain[chain_closed]));
  uv_close((uv_handle_t*) &chain[chain_closed], get_stuck_and_close_next);
}

static void close_first(uv_loop_t* loop, int index, void* data) {
  (void) data;
  if (index != 0)
    return;

  REQUIRE_OK(uv_timer_init(loop, &chain[0]));
  uv_close((uv_handle_t*) &chain[0], get_stuck_and_close_next);
}

TEST_EACH(a_thread_abandoned_as_its_loop_closes_makes_no_further_pass,
          CLOSES_TAKE_A_PASS) {
  abandon_start_with((uvs_options_t){.on_thread_stop = close_first});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  abandon_finish();
}

TEST(giving_up_lets_the_attached_loop_of_the_reply_close) {
  start_impatient((uvs_options_t){.threads = 1});
  stuck.task.reply_to = kind_open(ON_ATTACHED);
  threads_before = count_threads() - 2;
  get_stuck_on(fx.pool);
  give_up();
  kind_close();
  finish_and_let_go();
}

static void wait_in_request(uv_work_t* req) {
  (void) req;
  probe_work(&stuck.task);
}

static void after_request(uv_work_t* req, int status) {
  (void) req;
  probe_done(&stuck.task, status);
}

TEST(giving_up_lets_the_loop_of_a_queued_request_close) {
  static uv_work_t req;

  start_impatient((uvs_options_t){.threads = 1});
  REQUIRE_OK(
      uvs_queue_work(fx.pool, fx.loop, &req, wait_in_request, after_request));
  WAIT_UNTIL(stuck.works == 1);
  give_up();
  finish_and_let_go();
}

static uvs_sched_t* start_other(void) {
  uvs_options_t options = {.threads = 1, .host = fx.loop};
  uvs_sched_t* other;

  REQUIRE_OK(uvs_sched_create(&other, &options));
  return other;
}

static void count_close(void* closed, int status) {
  REQUIRE_OK(status);
  ++*(atomic_int*) closed;
}

static void close_other(uvs_sched_t* other) {
  atomic_int closed = 0;

  REQUIRE_OK(uvs_sched_close(other, UVS_FOREVER, count_close, &closed));
  RUN_UNTIL(closed == 1);
}

TEST_EACH(giving_up_lets_a_scheduler_that_owes_replies_close,
          PRIVATE_KINDS * 2) {
  static latch_t later;
  static probe_t sent;
  static probe_t unsent = {.gate = &later};
  uvs_sched_t* other;

  start_impatient((uvs_options_t){.threads = 1 + _i / PRIVATE_KINDS});
  other = start_other();
  sent.task.reply_to = unsent.task.reply_to = kind_open(_i % PRIVATE_KINDS);
  get_stuck_on(sent.task.reply_to);
  REQUIRE_OK(probe_submit(uvs_pool(other), &sent));
  REQUIRE_OK(probe_submit(uvs_pool(other), &unsent));
  WAIT_UNTIL(unsent.works == 1);

  give_up();
  latch_open(&later);
  close_other(other);
  REQUIRE_EQ(unsent.dones, 0);
  kind_close();
  finish_and_let_go();
}

TEST_EACH(a_serial_executor_closes_although_its_task_is_abandoned, 2) {
  uvs_executor_t* serial;
  atomic_int closed = 0;

  start_impatient((uvs_options_t){.threads = 1 + _i});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  get_stuck_on(serial);
  REQUIRE_OK(uvs_executor_close(serial, count_close, &closed));
  give_up();
  REQUIRE_EQ(closed, 1);
  finish_and_let_go();
}

static int carry_on_late(uvs_task_t* task) {
  probe_t next = {0};

  probe_work(task);
  REQUIRE(uvs_cancelled(task));
  REQUIRE_EQ(probe_submit(uvs_current(), &next), UV_ESHUTDOWN);
  stuck.works++;
  return UVS_YIELD;
}

TEST_EACH(an_abandoned_task_may_still_call_the_library, PRIVATE_KINDS) {
  start_impatient((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_submit(kind_open(_i), &stuck.task, carry_on_late, probe_done));
  WAIT_UNTIL(stuck.works == 1);
  give_up();
  kind_close();
  finish_and_let_go();
  REQUIRE_EQ(stuck.works, 2);
}

TEST(destroy_gives_up_too) {
  uvs_options_t options = {
      .threads = 1, .flags = UVS_OWN_HOST, .give_up_ms = GIVE_UP_MS};
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_sched_create(&sched, &options));
  threads_before = count_threads() - 2;
  get_stuck_on(uvs_pool(sched));
  REQUIRE_EQ(uvs_sched_destroy(sched, 0), UV_ETIMEDOUT);
  latch_open(&gate);
  WAIT_UNTIL(count_threads() == threads_before);
  REQUIRE_EQ(stuck.dones, 0);
}
