/* A due timer or a serial executor's task never waits behind a stuck thread
 * while another is free. The thread stays stuck until the task has run. */
#include "support/kinds.h"

enum { THREADS = 2 };

static uvs_executor_t* executor;
static probe_t victim;
static atomic_int stuck;
static atomic_int freed;
static uint64_t delay_ms;

static void start(int i) {
  fixture_start((uvs_options_t){.threads = THREADS});
  executor = kind_open(i % SHARED_KINDS);
  victim.task.reply_to = fx.host;
  delay_ms = 10;
}

/* The host loop does not run meanwhile, so it cannot be what helps. */
static void finish(void) {
  WAIT_UNTIL(freed);
  RUN_UNTIL(victim.dones == 1);
  REQUIRE_OK(victim.status);
  kind_finish();
}

static uvs_executor_t* worker_for(int i) {
  return uvs_worker(fx.sched, (uint64_t) (i / SHARED_KINDS));
}

static void send_victim(void) {
  if (delay_ms == 0)
    REQUIRE_OK(probe_submit(executor, &victim));
  else
    REQUIRE_OK(probe_schedule(executor, &victim, delay_ms));
}

static void stick(uvs_task_t* task) {
  (void) task;
  stuck = 1;
  WAIT_UNTIL(victim.works == 1);
  freed = 1;
}

static void send_and_stick(uvs_task_t* task) {
  send_victim();
  stick(task);
}

static void stick_in_libuv(uv_timer_t* timer) {
  uvs_post_cb* how = timer->data;

  uv_close((uv_handle_t*) timer, NULL);
  (*how)(NULL);
}

static void enter_libuv(uvs_task_t* task) {
  static uv_timer_t timer;

  REQUIRE_OK(uv_timer_init(uvs_current_loop(), &timer));
  timer.data = task->data;
  REQUIRE_OK(uv_timer_start(&timer, stick_in_libuv, 2, 0));
}

/* Each case sticks either thread, in a task or in a libuv callback. */
enum { CASES = SHARED_KINDS * THREADS * 2 };

static void get_stuck(int i, uvs_post_cb how) {
  static uvs_post_cb chosen;
  static uvs_task_t task = {.data = &chosen};

  chosen = how;
  REQUIRE_OK(uvs_post(worker_for(i), &task, i < CASES / 2 ? how : enter_libuv));
}

TEST_EACH(a_timer_set_before_the_thread_stuck, CASES) {
  start(_i);
  delay_ms = 30;
  send_victim();
  uv_sleep(2);
  get_stuck(_i, stick);
  finish();
}

TEST_EACH(a_timer_set_after_the_thread_stuck, CASES) {
  start(_i);
  get_stuck(_i, stick);
  WAIT_UNTIL(stuck);
  send_victim();
  finish();
}

TEST_EACH(a_timer_set_by_the_stuck_thread, CASES) {
  start(_i);
  get_stuck(_i, send_and_stick);
  finish();
}

TEST_EACH(a_task_sent_by_the_stuck_thread, CASES) {
  start(_i);
  delay_ms = 0;
  get_stuck(_i, send_and_stick);
  finish();
}

static int stick_as_work(uvs_task_t* task) {
  stick(task);
  return 0;
}

/* The victim falls due in the same tick as the timer that sticks, or later. */
TEST_EACH(a_timer_behind_a_stuck_timer, (SHARED_KINDS * 2)) {
  probe_t first = {0};

  start(_i);
  REQUIRE_OK(uvs_schedule(fx.pool, &first.task, stick_as_work, probe_done, 10));
  delay_ms = _i < SHARED_KINDS ? 10 : 25;
  send_victim();
  finish();
  REQUIRE_EQ(first.dones, 1);
}
