/* Strict priority, and the share of a level that has waited too long. */
#include "support/kinds.h"

enum { LEVELS = 4, BACKLOG = 1000, MAX_WAIT_MS = 20 };

static const uvs_options_t strict = {
    .threads = 1,
    .max_wait_ms = {UVS_OFF, UVS_OFF, UVS_OFF, UVS_OFF},
};

static uvs_executor_t* executor;
static probe_t probes[BACKLOG];
static probe_t holder;
static latch_t hold;

/* Nothing starts on the executor until release(). */
static void start_held(int kind, uvs_options_t options) {
  fixture_start(options);
  executor = kind_open(kind);
  holder.gate = &hold;
  if (kind != ON_HOST) {
    REQUIRE_OK(probe_post(executor, &holder));
    WAIT_UNTIL(holder.works == 1);
  }
}

static void release(void) {
  latch_open(&hold);
}

static void submit(probe_t* probe, int priority) {
  probe->task.priority = priority;
  REQUIRE_OK(probe_submit(executor, probe));
}

static void run_all(int count) {
  release();
  for (int i = 0; i < count; i++)
    RUN_UNTIL(probes[i].dones == 1);
}

static void require_strict_order(int count) {
  for (int i = 0; i < count; i++)
    for (int j = i + 1; j < count; j++)
      REQUIRE_EQ(probes[i].work.order < probes[j].work.order,
                 probes[i].task.priority >= probes[j].task.priority);
}

TEST_EACH(higher_first_and_equals_in_order, KINDS) {
  start_held(_i, strict);
  for (int i = 0; i < BACKLOG; i++)
    submit(&probes[i], UVS_PRIORITY_LOW + i * 7 / 3 % LEVELS);
  run_all(BACKLOG);
  require_strict_order(BACKLOG);
  kind_finish();
}

TEST_EACH(due_timers_take_their_priority, KINDS) {
  start_held(_i, strict);
  for (int i = 0; i < 2 * LEVELS; i++) {
    probes[i].task.priority = UVS_PRIORITY_LOW + i % LEVELS;
    REQUIRE_OK(probe_schedule(executor, &probes[i], 1));
  }
  uv_sleep(5);
  run_all(2 * LEVELS);
  require_strict_order(2 * LEVELS);
  kind_finish();
}

/* The pool, a worker and a serial executor compete for the one thread. */
TEST_EACH(priority_holds_between_executors, (PRIVATE_KINDS * 2)) {
  probe_t critical = {0};
  uvs_executor_t* other;

  fixture_start(strict);
  executor = kind_open(_i / 2);
  other = _i % 2 ? uvs_worker(fx.sched, 0) : fx.pool;
  block_threads(1);
  for (int i = 0; i < 100; i++) {
    probes[i].task.priority = UVS_PRIORITY_LOW;
    REQUIRE_OK(probe_submit(other, &probes[i]));
  }
  submit(&critical, UVS_PRIORITY_CRITICAL);
  unblock_threads();
  run_all(100);
  RUN_UNTIL(critical.dones == 1);
  REQUIRE(critical.work.order < probes[0].work.order);
  kind_finish();
}

static void interrupt_the_third(void* critical) {
  WAIT_UNTIL(probes[2].works == 1);
  submit(critical, UVS_PRIORITY_CRITICAL);
  latch_open(probes[2].gate);
}

TEST_EACH(a_critical_task_overtakes_a_batch_in_progress, KINDS) {
  probe_t critical = {0};
  latch_t gate = {0};
  uv_thread_t thread;

  start_held(_i, strict);
  probes[2].gate = &gate;
  for (int i = 0; i < BACKLOG; i++)
    submit(&probes[i], UVS_PRIORITY_LOW);
  thread = thread_start(interrupt_the_third, &critical);
  run_all(BACKLOG);
  thread_join(thread);
  RUN_UNTIL(critical.dones == 1);
  REQUIRE(critical.work.order < probes[3].work.order);
  kind_finish();
}

TEST(an_unknown_priority_is_refused) {
  static const int32_t bad[] = {
      UVS_PRIORITY_LOW - 1, UVS_PRIORITY_CRITICAL + 1, INT32_MIN, INT32_MAX};

  fixture_start(strict);
  for (int i = 0; i < COUNT_OF(bad); i++) {
    probes[0].task.priority = bad[i];
    REQUIRE_EQ(probe_post(fx.pool, &probes[0]), UV_EINVAL);
    REQUIRE_EQ(probe_submit(fx.pool, &probes[0]), UV_EINVAL);
    REQUIRE_EQ(probe_schedule(fx.pool, &probes[0], 1), UV_EINVAL);
  }
  fixture_finish();
  REQUIRE_EQ(probes[0].works + probes[0].dones, 0);
}

static atomic_int flood_ends;
static atomic_int flood_turns;

static void flood(uvs_task_t* task) {
  flood_turns++;
  if (!flood_ends)
    REQUIRE_OK(uvs_post(executor, task, flood));
}

static void start_flood(void) {
  static uvs_task_t task = {.priority = UVS_PRIORITY_CRITICAL};

  REQUIRE_OK(uvs_post(executor, &task, flood));
}

static void finish_flood(void) {
  probe_t last = {0};

  flood_ends = 1;
  submit(&last, UVS_PRIORITY_LOW);
  RUN_UNTIL(last.dones == 1);
  kind_finish();
}

static void await_flood_turns(void) {
  int until = flood_turns + 20;

  RUN_UNTIL(flood_turns >= until);
}

TEST_EACH(each_level_gets_a_turn_after_its_max_wait, (SCHEDULER_KINDS * 3)) {
  uvs_options_t options = strict;
  int32_t* limits[] = {&options.max_wait_ms.low,
                       &options.max_wait_ms.normal,
                       &options.max_wait_ms.high};

  *limits[_i % 3] = MAX_WAIT_MS;
  options.flags = UVS_MANUAL_CLOCK;
  start_held(_i / 3, options);
  start_flood();
  for (int i = 0; i < 3; i++)
    submit(&probes[i], UVS_PRIORITY_LOW + i);
  release();

  await_flood_turns();
  advance(MAX_WAIT_MS);
  await_flood_turns();
  REQUIRE_EQ(probes[0].works + probes[1].works + probes[2].works, 0);

  advance(1);
  await_flood_turns();
  REQUIRE_EQ(probes[_i % 3].works, 1);
  advance(UINT32_MAX / 2);
  await_flood_turns();
  REQUIRE_EQ(probes[0].works + probes[1].works + probes[2].works, 1);
  finish_flood();
}

TEST_EACH(a_flood_starves_no_level_by_default, KINDS) {
  start_held(_i, (uvs_options_t){.threads = 1});
  start_flood();
  submit(&probes[0], UVS_PRIORITY_HIGH);
  run_all(1);
  finish_flood();
}

static int note_flood_turns(uvs_task_t* task) {
  (void) task;
  return flood_turns;
}

TEST_EACH(an_overdue_level_gets_a_share_and_not_every_turn, PRIVATE_KINDS) {
  uvs_options_t options = strict;

  options.max_wait_ms.low = 1;
  start_held(_i, options);
  start_flood();
  for (int i = 0; i < BACKLOG; i++) {
    probes[i].task.priority = UVS_PRIORITY_LOW;
    REQUIRE_OK(
        uvs_submit(executor, &probes[i].task, note_flood_turns, probe_done));
  }
  run_all(BACKLOG);
  REQUIRE(probes[BACKLOG - 1].status - probes[0].status >= BACKLOG / 2);
  finish_flood();
}
