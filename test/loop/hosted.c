/* A private loop that is the host of another scheduler keeps its thread. */
#include "support/bare_loop.h"
#include "support/deaths.h"
#include "support/interpose.h"
#include "support/kinds.h"

static uvs_sched_t* inner;
static atomic_int inner_closes;
static atomic_int stops[2];

static void count_stop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  stops[index]++;
}

static void create_inner(void* arg) {
  (void) arg;
  inner = sched_create_on(uvs_current_loop(), (uvs_options_t){.threads = 2});
}

static void close_inner(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_sched_close(inner, 0, count_close, &inner_closes));
}

static void do_nothing(void* arg) {
  (void) arg;
}

/* Thread 1 hosts nothing, and so shows when thread 0 would have ended. */
static void start(uvs_options_t options) {
  options.threads = 2;
  options.on_thread_stop = count_stop;
  fixture_start(options);
  call_on(uvs_worker(fx.sched, 0), create_inner, NULL);
}

static void require_inner_served(int stops_before) {
  probe_t probe = {0};

  run_host_for(20);
  REQUIRE_EQ(stops[0], stops_before);
  REQUIRE_OK(probe_submit(uvs_pool(inner), &probe));
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.done.index, 0);
}

TEST(the_thread_retires_only_when_the_scheduler_has_closed) {
  int before;

  start((uvs_options_t){.flags = UVS_CORE_TIMEOUT | UVS_LAZY_START,
                        .keep_alive_ms = 2});
  before = stops[0];
  call_on(uvs_worker(fx.sched, 1), do_nothing, NULL);
  RUN_UNTIL(stops[1] > 0);
  require_inner_served(before);

  call_on(uvs_host(inner), close_inner, NULL);
  RUN_UNTIL(inner_closes == 1 && stops[0] > before);
  fixture_finish();
}

TEST(a_shutdown_waits_for_what_the_scheduler_owes_and_then_it_refuses) {
  latch_t gate = {0};
  probe_t owed = {.gate = &gate};
  probe_t late = {0};

  start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(uvs_pool(inner), &owed));
  fixture_close(UVS_FOREVER);
  require_inner_served(0);
  REQUIRE_EQ(fx.closed, 0);

  latch_open(&gate);
  fixture_finish();
  REQUIRE(owed.dones == 1 && owed.done.index == 0 && stops[0] == 1);

  /* Its host is gone, so a `done` could only be lost. */
  REQUIRE_EQ(probe_submit(uvs_pool(inner), &late), UV_ESRCH);
  REQUIRE_OK(uvs_sched_shutdown(inner));
  REQUIRE_OK(uvs_sched_wait(inner, DEADLINE_MS));
}

static void close_inner_in_hook(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  if (index == 0)
    close_inner(data);
}

TEST(a_close_from_on_abort_is_finished) {
  start((uvs_options_t){.on_abort = close_inner_in_hook});
  fixture_close(0);
  fixture_finish();
  REQUIRE_EQ(inner_closes, 1);
}

TEST(an_abort_ends_the_thread_all_the_same) {
  start((uvs_options_t){0});
  fixture_close(5);
  fixture_finish();
  REQUIRE_EQ(stops[0], 1);

  /* It has lost its host, and must not touch that loop's memory. */
  REQUIRE_OK(uvs_sched_shutdown(inner));
  REQUIRE_OK(uvs_sched_wait(inner, DEADLINE_MS));
}

TEST(a_host_that_is_lost_in_a_callback_refuses_work) {
  probe_t deadly = {0};
  probe_t late = {0};

  start((uvs_options_t){0});
  REQUIRE_OK(uvs_post(uvs_host(inner), &deadly.task, deadly_post));
  RUN_UNTIL(recorded(UVS_EVENT_THREAD_RESTARTED).count == 1);

  REQUIRE_EQ(probe_post(uvs_host(inner), &late), UV_ESRCH);
  REQUIRE_EQ(probe_submit(uvs_pool(inner), &late), UV_ESRCH);
  REQUIRE_EQ(probe_schedule(uvs_pool(inner), &late, 1), UV_ESRCH);
  fixture_finish();
  REQUIRE_OK(uvs_sched_shutdown(inner));
  REQUIRE_OK(uvs_sched_wait(inner, DEADLINE_MS));
}

static _Atomic(const uv_loop_t*) watched;
static probe_t last;

static void submit_last(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_submit(uvs_pool(inner), &last));
}

/* A task comes just after the ending thread has found its loop idle. */
INTERPOSE(uv_loop_alive);
int interposed_uv_loop_alive(const uv_loop_t* loop) {
  const int alive = REAL(uv_loop_alive)(loop);

  if (!alive && stops[0] > 0 && loop == watched) {
    watched = NULL;
    run_on_plain_thread(submit_last, NULL);
  }
  return alive;
}

static void watch_loop(void* arg) {
  (void) arg;
  watched = uvs_current_loop();
}

TEST(a_task_that_is_accepted_as_the_thread_ends_gets_its_done) {
  start((uvs_options_t){0});
  call_on(uvs_worker(fx.sched, 0), watch_loop, NULL);
  fixture_finish();
  REQUIRE(watched == NULL);
  REQUIRE_EQ(last.dones, 1);
  REQUIRE_OK(uvs_sched_shutdown(inner));
  REQUIRE_OK(uvs_sched_wait(inner, DEADLINE_MS));
}
