/* The four thread hooks, and handles that outlive the tasks. */
#include "support/fixture.h"

enum { THREADS = 3 };
enum { START, SHUTDOWN, ABORT, STOP, HOOKS };

static probe_t calls[THREADS][HOOKS];
static uv_async_t handles[THREADS];

static void record(int hook, uv_loop_t* loop, int index, void* data) {
  REQUIRE(data == calls && index >= 0 && index < THREADS);
  REQUIRE(loop == uvs_current_loop() && index == uvs_current_thread());
  probe_work(&calls[index][hook].task);
}

static int on_start(uv_loop_t* loop, int index, void* data) {
  record(START, loop, index, data);
  return 0;
}

static void on_shutdown(uv_loop_t* loop, int index, void* data) {
  record(SHUTDOWN, loop, index, data);
}

static void on_abort(uv_loop_t* loop, int index, void* data) {
  record(ABORT, loop, index, data);
}

static void on_stop(uv_loop_t* loop, int index, void* data) {
  record(STOP, loop, index, data);
}

static uvs_options_t hooked(void) {
  return (uvs_options_t){
      .threads = THREADS,
      .on_thread_start = on_start,
      .on_shutdown = on_shutdown,
      .on_abort = on_abort,
      .on_thread_stop = on_stop,
      .data = calls,
  };
}

TEST_EACH(each_runs_once_on_each_thread_in_order, 2) {
  probe_t last[THREADS] = {0};

  fixture_start(hooked());
  for (int i = 0; i < THREADS; i++)
    REQUIRE_EQ(calls[i][START].works, 1);
  block_threads(THREADS);
  for (int i = 0; i < THREADS; i++)
    REQUIRE_OK(probe_post(uvs_worker(fx.sched, (uint64_t) i), &last[i]));
  for (int twice = 0; twice < 2; twice++)
    REQUIRE_OK(_i ? uvs_sched_abort(fx.sched) : uvs_sched_shutdown(fx.sched));
  fixture_finish();

  for (int i = 0; i < THREADS; i++) {
    probe_t* call = calls[i];

    REQUIRE(call[START].works == 1 && call[SHUTDOWN].works == 1 &&
            call[STOP].works == 1);
    REQUIRE_EQ(call[ABORT].works, _i);
    REQUIRE(call[STOP].work.order > call[SHUTDOWN].work.order);
    REQUIRE(call[STOP].work.order > call[ABORT].work.order);
    REQUIRE(!_i || call[ABORT].work.order > call[SHUTDOWN].work.order);
    /* The threads end together. */
    for (int j = 0; j < THREADS; j++)
      REQUIRE(last[j].works == 1 && call[STOP].work.order > last[j].work.order);
  }
}

static void close_handle(uv_async_t* handle) {
  uv_close((uv_handle_t*) handle, NULL);
}

static int open_handle(uv_loop_t* loop, int index, void* data) {
  (void) data;
  return uv_async_init(loop, &handles[index], close_handle);
}

static void start_with_handles(uvs_thread_cb abort_hook) {
  uvs_options_t options = hooked();

  options.on_thread_start = open_handle;
  options.on_abort = abort_hook;
  fixture_start(options);
}

TEST(one_referenced_handle_keeps_all_the_threads) {
  start_with_handles(on_abort);
  fixture_close(UVS_FOREVER);
  for (int i = 0; i < THREADS; i++) {
    WAIT_UNTIL(calls[i][SHUTDOWN].works == 1);
    run_host_for(10);
    for (int j = 0; j < THREADS; j++)
      REQUIRE_EQ(calls[j][STOP].works, 0);
    REQUIRE_OK(uv_async_send(&handles[i]));
  }
  fixture_finish();
  REQUIRE_EQ(calls[0][ABORT].works, 0);
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

static void close_on_abort(uv_loop_t* loop, int index, void* data) {
  record(ABORT, loop, index, data);
  close_handle(&handles[index]);
}

TEST(on_abort_runs_when_the_grace_is_over) {
  uint64_t start;

  start_with_handles(close_on_abort);
  /* The loop's cached time must not shorten the grace. */
  uv_sleep(30);
  start = uv_hrtime();
  fixture_close(30);
  fixture_finish();
  for (int i = 0; i < THREADS; i++) {
    REQUIRE_EQ(calls[i][ABORT].works, 1);
    REQUIRE(calls[i][ABORT].work.time - start >= 25 * NS_PER_MS);
  }
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

TEST(handles_left_open_after_abort_are_reported_and_closed) {
  start_with_handles(NULL);
  fixture_close(0);
  fixture_finish();
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, THREADS);
  REQUIRE(recorded(UVS_EVENT_LEAKED_HANDLE).thread >= 0);
  for (int i = 0; i < THREADS; i++)
    REQUIRE(uv_is_closing((uv_handle_t*) &handles[i]));
}

static int open_unreferenced(uv_loop_t* loop, int index, void* data) {
  REQUIRE_OK(open_handle(loop, index, data));
  uv_unref((uv_handle_t*) &handles[index]);
  return 0;
}

static atomic_int handles_closed;

static void count_closed(uv_handle_t* handle) {
  (void) handle;
  handles_closed++;
}

static void close_at_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  uv_close((uv_handle_t*) &handles[index], count_closed);
}

TEST(an_unreferenced_handle_keeps_no_thread_and_can_be_closed_last) {
  fixture_start((uvs_options_t){.threads = THREADS,
                                .on_thread_start = open_unreferenced,
                                .on_thread_stop = close_at_stop});
  fixture_finish();
  REQUIRE_EQ(handles_closed, THREADS);
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

static probe_t farewells[THREADS];

static void submit_to_neighbour(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  REQUIRE_OK(probe_submit(uvs_worker(fx.sched, (uint64_t) index + 1),
                          &farewells[index]));
}

TEST(on_shutdown_may_still_submit_to_an_idle_thread) {
  for (int round = 1; round <= 100; round++) {
    fixture_start((uvs_options_t){.threads = THREADS,
                                  .on_shutdown = submit_to_neighbour});
    fixture_finish();
    for (int i = 0; i < THREADS; i++) {
      REQUIRE(farewells[i].works == round && farewells[i].dones == round);
      REQUIRE_EQ(farewells[i].done.index, i);
    }
  }
}
