/* expire_ms: a task that waits too long to start is dropped. */
#include "support/kinds.h"
#include "support/race.h"

enum { EXPIRE_MS = 20, HOUR_MS = 3600 * 1000 };

static uvs_executor_t* executor;
static probe_t stale = {.task.expire_ms = EXPIRE_MS};

static void start_stuck(int kind, uvs_options_t options) {
  options.threads = 2;
  options.flags |= UVS_MANUAL_CLOCK;
  fixture_start(options);
  executor = kind_open(kind);
  block_threads(2);
}

static void require_expired(probe_t* probe) {
  RUN_UNTIL(probe->dones == 1);
  REQUIRE_EQ(probe->status, UV_ETIMEDOUT);
  REQUIRE_EQ(probe->works, 0);
}

static void require_expiry_after(uint64_t ms) {
  advance(ms - 1);
  REQUIRE_EQ(fixture_stats().expired, 0);
  advance(1);
  REQUIRE_EQ(fixture_stats().expired, 1);
  require_expired(&stale);
}

static void submit_stale(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_submit(executor, &stale));
}

TEST_EACH(frees_the_slot_with_every_thread_stuck, (PRIVATE_KINDS * 2)) {
  probe_t next = {0};

  start_stuck(_i / 2, (uvs_options_t){.queue_capacity = 1});
  if (_i % 2)
    run_on_plain_thread(submit_stale, NULL);
  else
    submit_stale(NULL);
  require_expiry_after(EXPIRE_MS);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_OK(probe_submit(executor, &next));
  kind_finish();
  REQUIRE_EQ(next.works, 1);
}

/* Here the host's own timer has to wake it, for the timer and for its expiry.
 */
TEST_EACH(a_task_and_a_timer_expire_in_real_time_too, 2) {
  const uint64_t delay_ms = _i == 0 ? 0 : EXPIRE_MS;
  uint64_t since;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  since = uv_hrtime();
  REQUIRE_OK(_i == 0 ? probe_submit(fx.pool, &stale)
                     : probe_schedule(fx.pool, &stale, delay_ms));
  require_expired(&stale);
  REQUIRE(stale.done.time >= since + (delay_ms + EXPIRE_MS) * NS_PER_MS);
  fixture_finish();
}

/* The host loop does not run until the executor has reached the task. */
TEST_EACH(a_late_task_does_not_start, KINDS) {
  latch_t gate = {0};
  probe_t holder = {.gate = &gate};
  probe_t after = {0};

  fixture_start((uvs_options_t){.threads = 1});
  executor = kind_open(_i);
  REQUIRE_OK(probe_post(executor, &holder));
  submit_stale(NULL);
  REQUIRE_OK(probe_post(executor, &after));
  uv_sleep(EXPIRE_MS + 2);
  latch_open(&gate);
  if (_i != ON_HOST)
    WAIT_UNTIL(after.works == 1);
  require_expired(&stale);
  kind_finish();
}

TEST_EACH(each_task_has_its_own_limit, PRIVATE_KINDS) {
  probe_t patient = {.task.expire_ms = UINT32_MAX};
  probe_t unlimited = {0};
  probe_t post = {.task.expire_ms = 1};

  start_stuck(_i, (uvs_options_t){0});
  REQUIRE_OK(probe_submit(executor, &patient));
  REQUIRE_OK(probe_post(executor, &post));
  advance(5);
  submit_stale(NULL);
  REQUIRE_OK(probe_submit(executor, &unlimited));
  require_expiry_after(EXPIRE_MS);
  REQUIRE_EQ(fixture_stats().queue_depth, 3);
  kind_finish();
  REQUIRE_EQ(patient.works + post.works + unlimited.works, 3);
  REQUIRE_OK(patient.status);
}

TEST_EACH(a_timer_counts_from_its_due_time, (PRIVATE_KINDS * 2)) {
  const uint64_t delay_ms = 2 * (uint64_t) EXPIRE_MS;

  start_stuck(_i / 2, (uvs_options_t){0});
  REQUIRE_OK(probe_schedule(executor, &stale, _i % 2 ? HOUR_MS : delay_ms));
  if (_i % 2)
    REQUIRE_OK(uvs_reschedule(&stale.task, delay_ms));
  require_expiry_after(delay_ms + EXPIRE_MS);
  REQUIRE_EQ(fixture_stats().timers, 0);
  kind_finish();
}

static int yield_past_the_limit(uvs_task_t* task) {
  if (++stale.works == 3)
    return 0;
  advance(task->expire_ms + 2);
  return UVS_YIELD;
}

TEST_EACH(a_task_that_has_started_does_not_expire, SCHEDULER_KINDS) {
  fixture_start((uvs_options_t){.threads = 1, .flags = UVS_MANUAL_CLOCK});
  REQUIRE_OK(
      uvs_submit(kind_open(_i), &stale.task, yield_past_the_limit, probe_done));
  RUN_UNTIL(stale.dones == 1);
  REQUIRE_OK(stale.status);
  REQUIRE_EQ(stale.works, 3);
  kind_finish();
}

TEST_EACH(a_limit_ends_with_its_submission, KINDS) {
  probe_t probe = {.task.expire_ms = EXPIRE_MS};

  fixture_start((uvs_options_t){.threads = 1});
  executor = kind_open(_i);
  probe.task.reply_to = fx.host;
  REQUIRE_OK(probe_submit(executor, &probe));
  RUN_UNTIL(probe.dones == 1);

  probe.task.expire_ms = HOUR_MS;
  REQUIRE_OK(probe_submit(executor, &probe));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_OK(probe.status);
  run_host_for(EXPIRE_MS + 5);
  kind_finish();
  REQUIRE_EQ(probe.dones, 2);
}

static int take_a_while(uvs_task_t* task) {
  uint64_t began = uv_hrtime();

  while (uv_hrtime() - began < 20000)
    continue;
  return probe_work(task);
}

TEST_EACH(expiry_racing_start_and_cancel_has_one_outcome, PRIVATE_KINDS) {
  static probe_t probes[4000];
  uint64_t executed = 0;
  uint64_t expired = 0;
  uint64_t cancelled = 0;

  fixture_start((uvs_options_t){.threads = 2});
  executor = kind_open(_i);
  RACE_UNTIL(round, 1, executed > 0 && expired > 0 && cancelled > 0) {
    for (int i = 0; i < COUNT_OF(probes); i++) {
      probes[i] = (probe_t){.task.expire_ms = 1 + (uint32_t) i % 8};
      REQUIRE_OK(
          uvs_submit(executor, &probes[i].task, take_a_while, probe_done));
      /* On a slow machine, only the newest has not ended yet. */
      if (i % 5 == 0)
        (void) uvs_cancel(&probes[round % 2 == 0 ? i / 2 : i].task);
      if (i % 200 == 0)
        run_host_once();
    }

    for (int i = 0; i < COUNT_OF(probes); i++) {
      RUN_UNTIL(probes[i].dones == 1);
      REQUIRE_EQ(probes[i].works, probes[i].status == 0);
      executed += probes[i].status == 0;
      expired += probes[i].status == UV_ETIMEDOUT;
      cancelled += probes[i].status == UV_ECANCELED;
    }
    REQUIRE_EQ(executed + expired + cancelled, (round + 1) * COUNT_OF(probes));
  }
  REQUIRE_EQ(fixture_stats().expired, expired);
  REQUIRE_EQ(fixture_stats().cancelled, cancelled);
  WAIT_UNTIL(fixture_stats().executed == executed);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  kind_finish();
}
