/* No thread idles while the pool has work. The stuck thread is let go only
 * after the waiting task has run, so no test here depends on timing. */
#include "support/fixture.h"

enum { ROUNDS = 200 };

static atomic_int finished;

TEST(tasks_pass_a_stuck_one_from_the_same_burst) {
  fixture_start((uvs_options_t){.threads = 2});
  for (int round = 0; round < ROUNDS; round++) {
    latch_t gate = {0};
    probe_t probes[9] = {0};

    probes[round % 9].gate = &gate;
    for (int i = 0; i < 9; i++)
      REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
    for (int i = 0; i < 9; i++)
      WAIT_UNTIL(probes[i].works == 1);
    latch_open(&gate);
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  }
  fixture_finish();
}

TEST(a_burst_wakes_every_thread) {
  fixture_start((uvs_options_t){.threads = 6});
  for (int round = 0; round < ROUNDS; round++) {
    latch_t gate = {0};
    probe_t probes[6] = {0};

    for (int i = 0; i < 6; i++) {
      probes[i].gate = &gate;
      REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
    }
    for (int i = 0; i < 6; i++)
      WAIT_UNTIL(probes[i].works == 1);
    latch_open(&gate);
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  }
  fixture_finish();
}

static void post_child_and_wait(void) {
  probe_t child = {0};

  REQUIRE_OK(probe_post(fx.pool, &child));
  WAIT_UNTIL(child.works == 1);
  finished++;
}

static void parent(uvs_task_t* task) {
  (void) task;
  post_child_and_wait();
}

TEST_EACH(a_child_passes_the_stuck_task_that_posted_it, 2) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){.threads = 2});
  for (int round = 1; round <= ROUNDS; round++) {
    REQUIRE_OK(uvs_post(executor_of_kind(_i), &task, parent));
    WAIT_UNTIL(finished == round);
  }
  fixture_finish();
}

TEST(a_pool_task_passes_one_stuck_on_a_worker) {
  fixture_start((uvs_options_t){.threads = 2});
  for (int round = 0; round < ROUNDS; round++) {
    latch_t gate = {0};
    probe_t stuck = {.gate = &gate};

    /* Both may wake the same thread, which can take only one. */
    REQUIRE_OK(probe_submit(uvs_worker(fx.sched, (uint64_t) round), &stuck));
    post_child_and_wait();
    latch_open(&gate);
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  }
  fixture_finish();
}

/* A thread in a libuv callback is inside uv_run(), like one that sleeps. */
static uv_async_t asyncs[2];
static atomic_int entered;
static atomic_int released;

static void stick_in_callback(uv_async_t* async) {
  int round = ++entered;

  (void) async;
  WAIT_UNTIL(released >= round);
}

static void post_from_callback(uv_async_t* async) {
  (void) async;
  post_child_and_wait();
}

static uv_async_cb async_cb;

static int open_async(uv_loop_t* loop, int index, void* data) {
  (void) data;
  return uv_async_init(loop, &asyncs[index], async_cb);
}

static void close_async(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  uv_close((uv_handle_t*) &asyncs[index], NULL);
}

static void start_with_asyncs(uv_async_cb cb) {
  async_cb = cb;
  fixture_start((uvs_options_t){
      .threads = 2, .on_thread_start = open_async, .on_shutdown = close_async});
}

TEST(a_task_passes_a_thread_stuck_in_a_libuv_callback) {
  start_with_asyncs(stick_in_callback);
  for (int round = 1; round <= ROUNDS; round++) {
    REQUIRE_OK(uv_async_send(&asyncs[round / 2 % 2]));
    /* Otherwise the task races the thread into its callback. */
    if (round % 2)
      WAIT_UNTIL(entered == round);
    post_child_and_wait();
    WAIT_UNTIL(entered == round);
    released = round;
  }
  fixture_finish();
}

TEST(a_child_passes_the_stuck_libuv_callback_that_posted_it) {
  start_with_asyncs(post_from_callback);
  for (int round = 1; round <= ROUNDS; round++) {
    REQUIRE_OK(uv_async_send(&asyncs[round % 2]));
    WAIT_UNTIL(finished == round);
  }
  fixture_finish();
}

static atomic_int lone_runs;
static uint64_t thief_cpu_ns;

static void note_cpu_time(uvs_task_t* task) {
  (void) task;
  thief_cpu_ns = thread_cpu_ns();
  lone_runs++;
}

static void stay_busy(uvs_task_t* task) {
  if (lone_runs == finished)
    REQUIRE_OK(uvs_post(uvs_current(), task, stay_busy));
  else
    finished++;
}

static void leave_a_task_behind(uvs_task_t* task) {
  REQUIRE_OK(uvs_post(fx.pool, task->data, note_cpu_time));
  stay_busy(task);
}

/* The owner keeps starting tasks, but never this one. The wait is measured in
 * the thief's CPU time, which a loaded machine does not stretch. */
TEST(a_lone_task_is_taken_from_a_thread_that_has_more_urgent_ones) {
  enum { TRIES = 100 };
  uvs_task_t lone = {0};
  uvs_task_t urgent = {.data = &lone, .priority = UVS_PRIORITY_HIGH};
  int late = 0;

  fixture_start((uvs_options_t){
      .threads = 2, .spin_us = 20, .max_wait_ms.normal = UVS_OFF});
  for (int i = 0; i < TRIES; i++) {
    uint64_t before = thief_cpu_ns;

    REQUIRE_OK(uvs_post(uvs_worker(fx.sched, 0), &urgent, leave_a_task_behind));
    while (finished == i)
      uv_sleep(2);
    late += thief_cpu_ns - before > NS_PER_MS;
  }
  REQUIRE(late < TRIES / 10);
  fixture_finish();
}
