/* uvs_sched_stats(). */
#include <string.h>

#include "support/fixture.h"

TEST(a_new_scheduler_fills_in_every_field) {
  uvs_stats_t expected = {
      .state = UVS_STATE_RUNNING, .threads = 3, .peak_threads = 3};
  uvs_stats_t stats;

  fixture_start((uvs_options_t){.threads = 3});
  memset(&stats, 0xff, sizeof(stats));
  uvs_sched_stats(fx.sched, &stats);
  /* The threads may not have gone to sleep yet. */
  REQUIRE(stats.active_threads >= 0 && stats.active_threads <= 3);
  stats.active_threads = 0;
  REQUIRE_OK(memcmp(&stats, &expected, sizeof(stats)));
  fixture_finish();
}

TEST(gauges_and_counters_follow_the_work) {
  probe_t probes[5] = {0};

  fixture_start((uvs_options_t){.threads = 2});
  block_threads(2);
  for (int i = 0; i < 5; i++)
    REQUIRE_OK(probe_submit(executor_of_kind(i % 2), &probes[i]));
  REQUIRE_OK(uvs_cancel(&probes[2].task));
  RUN_UNTIL(probes[2].dones == 1);
  REQUIRE_EQ(fixture_stats().active_threads, 2);
  REQUIRE_EQ(fixture_stats().queue_depth, 4);
  REQUIRE_EQ(fixture_stats().enqueued, 7);
  REQUIRE_EQ(fixture_stats().executed, 0);
  REQUIRE_EQ(fixture_stats().cancelled, 1);

  unblock_threads();
  RUN_UNTIL(fixture_stats().executed == 6 &&
            fixture_stats().active_threads == 0);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_EQ(fixture_stats().enqueued, 7);
  fixture_finish();
}

static int yield_ten_times(uvs_task_t* task) {
  probe_work(task);
  return ((probe_t*) task)->works <= 10 ? UVS_YIELD : 0;
}

TEST(yields_and_dones_are_not_counted_again) {
  probe_t finishes = {0};
  probe_t cancelled = {.result = UVS_YIELD};

  fixture_start((uvs_options_t){.threads = 2});
  finishes.task.reply_to = fx.pool;
  REQUIRE_OK(uvs_submit(fx.pool, &finishes.task, yield_ten_times, probe_done));
  REQUIRE_OK(probe_submit(fx.pool, &cancelled));
  WAIT_UNTIL(finishes.dones == 1 && cancelled.works > 10);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  REQUIRE_EQ(fixture_stats().enqueued, 2);
  REQUIRE_EQ(fixture_stats().executed, 1);
  REQUIRE_EQ(fixture_stats().cancelled, 1);
  fixture_finish();
}

static void require_tidying(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_TIDYING);
  latch_open(data);
}

TEST(the_state_only_moves_forward) {
  latch_t stopped = {0};

  fixture_start((uvs_options_t){
      .threads = 1, .on_thread_stop = require_tidying, .data = &stopped});
  uvs_sched_retain(fx.sched);
  block_threads(1);
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_RUNNING);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_SHUTDOWN);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_ABORTING);
  fixture_close(UVS_FOREVER);
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_ABORTING);
  unblock_threads();
  RUN_UNTIL(fx.closed);
  REQUIRE(stopped.open);
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_TERMINATED);
  REQUIRE_EQ(fixture_stats().peak_threads, 1);
  uvs_sched_release(fx.sched);
  fixture_finish();
}

enum { TASKS = 20000, CAPACITY = 64 };

static void watch_stats(void* stop) {
  uvs_stats_t last = {0};

  while (!((latch_t*) stop)->open) {
    uvs_stats_t now = fixture_stats();

    REQUIRE(now.executed + now.cancelled <= now.enqueued &&
            now.enqueued <= TASKS);
    REQUIRE(now.enqueued >= last.enqueued && now.executed >= last.executed);
    REQUIRE(now.queue_depth <= CAPACITY);
    last = now;
    wait_pause(uv_hrtime());
  }
}

TEST(counters_never_run_ahead_and_add_up_in_the_end) {
  static probe_t probes[TASKS];
  uint64_t refused = 0;
  uint64_t ran = 0;
  latch_t stop = {0};
  uv_thread_t watcher;

  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = CAPACITY});
  watcher = thread_start(watch_stats, &stop);
  for (int i = 0; i < TASKS; i++) {
    while (probe_submit(executor_of_kind(i % 2), &probes[i]) == UV_EAGAIN) {
      refused++;
      run_host_once();
    }
    if (i % 5 == 0)
      REQUIRE(uvs_cancel(&probes[i].task) != UV_EINVAL);
  }
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  latch_open(&stop);
  thread_join(watcher);

  for (int i = 0; i < TASKS; i++)
    ran += probes[i].works == 1;
  REQUIRE_EQ(fixture_stats().enqueued, TASKS);
  REQUIRE_EQ(fixture_stats().executed, ran);
  REQUIRE_EQ(fixture_stats().cancelled, TASKS - ran);
  REQUIRE_EQ(fixture_stats().rejected, refused);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  fixture_finish();
}
