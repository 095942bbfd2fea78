/* A thread that is stuck in a libuv callback holds up no work of the pool.
 * Every loop has handles, so the scheduler cannot prefer one that has none. The
 * watchdog and spinning are off, as either could make up for a lost wake-up. */
#include "support/kinds.h"
#include "support/watchers.h"

static void start(int threads, int max_threads) {
  watchers_start((uvs_options_t){.threads = threads,
                                 .max_threads = max_threads,
                                 .watchdog_interval_ms = UVS_OFF,
                                 .spin_us = UVS_OFF});
}

static void block_all_but(int spared, int threads, int kind) {
  for (int i = 0; i < threads; i++) {
    if (i != spared)
      block_in_callback(i, kind);
  }
}

static void unblock_all(int threads) {
  for (int i = 0; i < threads; i++)
    unblock_callback(i);
}

/* The host loop does not run until the work has, so it cannot help. */
static void require_run_by(int thread, probe_t* probe) {
  WAIT_UNTIL(probe->works == 1);
  REQUIRE_EQ(probe->work.index, thread);
  RUN_UNTIL(probe->dones == 1);
}

TEST_EACH(the_one_free_thread_gets_every_task, (2 * CALLBACK_KINDS)) {
  const int threads = 2 + _i % 2;
  uvs_executor_t* serial;

  start(threads, 0);
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  for (int spared = 0; spared < threads; spared++) {
    probe_t probes[3] = {0};

    block_all_but(spared, threads, _i / 2);
    for (int i = 0; i < COUNT_OF(probes); i++) {
      WAIT_UNTIL(info_of_thread(spared).state == UVS_THREAD_IDLE);
      REQUIRE_OK(probe_submit(i == 1 ? serial : fx.pool, &probes[i]));
      require_run_by(spared, &probes[i]);
    }
    unblock_all(threads);
  }
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  watchers_finish();
}

TEST_EACH(two_free_threads_get_two_tasks, CALLBACK_KINDS) {
  start(3, 0);
  for (int stuck = 0; stuck < 3; stuck++) {
    latch_t gate = {0};
    probe_t probes[2] = {{.gate = &gate}, {.gate = &gate}};

    block_in_callback(stuck, _i);
    REQUIRE_OK(probe_submit(fx.pool, &probes[0]));
    REQUIRE_OK(probe_submit(fx.pool, &probes[1]));
    WAIT_UNTIL(probes[0].works + probes[1].works == 2);
    latch_open(&gate);
    RUN_UNTIL(probes[0].dones + probes[1].dones == 2);
    unblock_callback(stuck);
  }
  watchers_finish();
}

TEST_EACH(the_one_free_thread_gets_a_new_timer, (2 * CALLBACK_KINDS)) {
  const int threads = 2 + _i % 2;

  start(threads, 0);
  for (int spared = 0; spared < threads; spared++) {
    probe_t probe = {0};

    block_all_but(spared, threads, _i / 2);
    REQUIRE_OK(probe_schedule(fx.pool, &probe, 2));
    require_run_by(spared, &probe);
    unblock_all(threads);
  }
  watchers_finish();
}

static uint64_t delay_ms = 10;

static void set_timer(void* probe) {
  REQUIRE_OK(probe_schedule(fx.pool, probe, delay_ms));
}

/* Returns whether the threads got stuck before the timer was due. */
static int fire_timer_set_earlier(int spared, int threads, int kind) {
  const uint64_t set_at = uv_hrtime();
  probe_t probe = {.task.reply_to = fx.host};
  int in_time;

  call_on(uvs_worker(fx.sched, (uint64_t) spared + 1), set_timer, &probe);
  block_all_but(spared, threads, kind);
  in_time = ms_since(set_at) < delay_ms;
  if (in_time)
    require_run_by(spared, &probe);
  unblock_all(threads);
  RUN_UNTIL(probe.dones == 1);
  return in_time;
}

TEST_EACH(the_one_free_thread_takes_over_a_timer, (2 * CALLBACK_KINDS)) {
  const int threads = 2 + _i % 2;

  start(threads, 0);
  for (int spared = 0; spared < threads; spared++)
    REPEAT_UNTIL(fire_timer_set_earlier(spared, threads, _i / 2),
                 delay_ms *= 2);
  watchers_finish();
}

TEST_EACH(an_elastic_pool_grows_past_them, (2 * CALLBACK_KINDS)) {
  const int threads = 1 + _i % 2;
  probe_t probe = {0};

  start(threads, threads + 1);
  block_all_but(threads, threads, _i / 2);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.work.index, threads);
  watchers_finish();
}
