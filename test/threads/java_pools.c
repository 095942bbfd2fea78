/* The options that docs/setup.md gives for the pools of Java's Executors. */
#include "support/fixture.h"

enum { N = 3, PAST_THE_DEFAULT_BOUND = 70000 };

static latch_t gate;
static probe_t probes[PAST_THE_DEFAULT_BOUND];

static void submit_gated(int count) {
  for (int i = 0; i < count; i++) {
    probes[i].gate = &gate;
    REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
  }
}

static void run_all(int count) {
  latch_open(&gate);
  for (int i = 0; i < count; i++) {
    RUN_UNTIL(probes[i].dones == 1);
    REQUIRE_OK(probes[i].status);
  }
}

TEST(fixed_runs_n_at_once_and_queues_the_rest) {
  fixture_start((uvs_options_t){.threads = N,
                                .queue_capacity = UVS_OFF,
                                .flags = UVS_BLOCKING | UVS_LAZY_START});
  REQUIRE_EQ(fixture_stats().threads, 0);
  submit_gated(COUNT_OF(probes));
  WAIT_UNTIL(fixture_stats().queue_depth == COUNT_OF(probes) - N);
  run_all(COUNT_OF(probes));
  REQUIRE_EQ(fixture_stats().threads, N);
  REQUIRE_EQ(fixture_stats().peak_threads, N);
  fixture_finish();
}

TEST(single_runs_in_order) {
  fixture_start((uvs_options_t){.threads = 1,
                                .queue_capacity = UVS_OFF,
                                .flags = UVS_BLOCKING | UVS_LAZY_START});
  submit_gated(COUNT_OF(probes));
  run_all(COUNT_OF(probes));
  for (int i = 1; i < COUNT_OF(probes); i++)
    REQUIRE(probes[i - 1].work.order < probes[i].work.order);
  REQUIRE_EQ(fixture_stats().peak_threads, 1);
  fixture_finish();
}

TEST(cached_gives_each_task_a_thread_and_shrinks_to_none) {
  enum { BURST = 40 };

  fixture_start((uvs_options_t){
      .threads = 1,
      .max_threads = 1024,
      .keep_alive_ms = 20, /* Java's minute is the default */
      .flags = UVS_BLOCKING | UVS_LAZY_START | UVS_CORE_TIMEOUT});
  REQUIRE_EQ(fixture_stats().threads, 0);
  submit_gated(BURST);
  for (int i = 0; i < BURST; i++)
    WAIT_UNTIL(probes[i].works == 1);
  run_all(BURST);
  REQUIRE(fixture_stats().peak_threads <= 2 * BURST);
  RUN_UNTIL(fixture_stats().threads == 0);
  fixture_finish();
}

TEST(scheduled_keeps_delayed_tasks_at_shutdown_and_ends_periodic_ones) {
  probe_t delayed = {0};
  probe_t periodic = {0};

  fixture_start((uvs_options_t){
      .threads = N,
      .queue_capacity = UVS_OFF,
      .flags = UVS_BLOCKING | UVS_LAZY_START | UVS_FINISH_DELAYED});
  REQUIRE_OK(uvs_repeat(
      fx.pool, &periodic.task, probe_work, probe_done, 1, 1, UVS_FIXED_RATE));
  RUN_UNTIL(periodic.works >= 3);
  REQUIRE_OK(probe_schedule(fx.pool, &delayed, 30));
  fixture_finish();
  REQUIRE_EQ(delayed.works, 1);
  REQUIRE_OK(delayed.status);
  REQUIRE_EQ(periodic.status, UV_ECANCELED);
}
