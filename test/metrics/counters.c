/* The counters count only what they name. */

#include "support/kinds.h"
#include "support/services.h"

TEST_EACH(a_timer_counts_until_it_is_due, PRIVATE_KINDS) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_schedule(kind_open(_i), &probe, UVS_FOREVER));
  REQUIRE_EQ(fixture_stats().timers, 1);
  REQUIRE_OK(uvs_reschedule(&probe.task, 1));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(fixture_stats().timers, 0);
  latch_open(&gate);
  kind_finish();
}

TEST_EACH(a_waiting_continuation_is_no_timer_and_not_queued, PRIVATE_KINDS) {
  pair_t pair = pair_create();
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  probe_then(pair.future, kind_open(_i), &probe);
  REQUIRE_EQ(fixture_stats().timers, 0);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);

  block_threads(1);
  pair_settle(pair, 0);
  REQUIRE_EQ(fixture_stats().timers, 0);
  unblock_threads();
  RUN_UNTIL(probe.dones == 1);
  pair_release(pair);
  kind_finish();
}

TEST(a_timeout_is_one_timer) {
  pair_t pair = pair_create();
  uvs_future_t* limited;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_timeout(
      &limited, pair.future, fx.pool, UINT64_C(10) * DEADLINE_MS));
  REQUIRE_EQ(fixture_stats().timers, 1);
  pair_settle(pair, 0);
  REQUIRE_OK(outcome_of(limited));
  RUN_UNTIL(fixture_stats().timers == 0);
  pair_release(pair);
  fixture_finish();
}

static int take_items(uvs_cycle_t* cycle, void* data) {
  uvs_item_t* item;

  (void) data;
  uvs_cycle_take(cycle, &item, 1);
  return 0;
}

static void do_nothing(void* arg) {
  (void) arg;
}

/* With one thread, a task that has run shows that the cycles have returned. */
TEST_EACH(an_idle_service_is_no_timer, 2) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start(
      (uvs_service_options_t){.executor = fx.pool,
                              .consumers = 2,
                              .queue_capacity = _i ? 4 : 0,
                              .cycle = _i ? take_items : sleep_forever});
  RUN_UNTIL(sv.starts == 1 && (_i || sv.cycles == 2));
  call_on(fx.pool, do_nothing, NULL);
  REQUIRE_EQ(fixture_stats().timers, 0);
  service_finish();
}

static void close_moved(uv_stream_t* stream, int status) {
  REQUIRE_OK(status);
  uv_close((uv_handle_t*) stream, NULL);
  latch_open(stream->data);
}

TEST(a_moving_stream_is_no_timer) {
  latch_t moved = {0};
  union uv_any_handle any = {.handle.data = &moved};
  uv_os_sock_t peer;

  fixture_start((uvs_options_t){.threads = 1});
  peer = open_movable_stream(fx.loop, &any);
  REQUIRE_OK(
      uvs_stream_move(&any.stream, uvs_worker(fx.sched, 0), close_moved));
  REQUIRE_EQ(fixture_stats().timers, 0);
  RUN_UNTIL(moved.open);
  fixture_finish();
  socket_close(peer);
}

TEST_EACH(a_continuation_that_meets_a_full_queue_is_not_counted,
          (2 * PRIVATE_KINDS)) {
  const int settled_first = _i % 2;
  pair_t pair = pair_create();
  uvs_executor_t* executor;
  probe_t probes[3] = {0};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = 1});
  executor = kind_open(_i / 2);
  block_threads(1);
  REQUIRE_OK(probe_submit(executor, &probes[0]));
  if (settled_first)
    pair_settle(pair, 0);
  probe_then(pair.future, executor, &probes[1]);
  if (!settled_first)
    pair_settle(pair, 0);
  REQUIRE_EQ(fixture_stats().rejected, 0);
  REQUIRE_EQ(fixture_stats().queue_full, 0);
  REQUIRE_EQ(recorded(UVS_EVENT_QUEUE_FULL).count, 0);

  /* This shows that the queue was full. */
  REQUIRE_EQ(probe_submit(executor, &probes[2]), UV_EAGAIN);
  unblock_threads();
  RUN_UNTIL(probes[0].dones + probes[1].dones == 2);
  REQUIRE_EQ(fixture_stats().rejected, 1);
  REQUIRE_EQ(fixture_stats().queue_full, 1);
  pair_release(pair);
  kind_finish();
}
