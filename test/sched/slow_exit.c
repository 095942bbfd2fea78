/* The host loop runs on while a private thread is slow to exit. Here it is held
 * in a thread-local destructor, which a join would wait for. */
#include "support/deaths.h"
#include "support/kinds.h"

static latch_t gate;
static atomic_int destructors_begun;
static atomic_int destructors_ended;

static void wait_at_gate(void* value) {
  (void) value;
  destructors_begun++;
  latch_wait(&gate);
  destructors_ended++;
}

static void set_value(uvs_task_t* task) {
  at_thread_exit(wait_at_gate, task);
}

static void set_value_and_die(uvs_task_t* task) {
  set_value(task);
  die();
}

static void delay_exit(uvs_executor_t* executor, uvs_post_cb cb) {
  static uvs_task_t task;

  REQUIRE_OK(uvs_post(executor, &task, cb));
}

static void require_host_runs_meanwhile(void) {
  RUN_UNTIL(destructors_begun == 1);
  for (int i = 0; i < 20; i++)
    run_host_once();
  REQUIRE_EQ(destructors_ended, 0);
}

TEST_EACH(at_a_close, HAS_TRY_JOIN) {
  fixture_start((uvs_options_t){.threads = 2});
  delay_exit(fx.pool, set_value);
  fixture_close(UVS_FOREVER);
  require_host_runs_meanwhile();
  REQUIRE_EQ(fx.closed, 0);
  latch_open(&gate);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(destructors_ended, 1);
  fixture_finish();
}

enum { RETIRES, DIES, WAYS_TO_END };

static void end_thread_slowly(int way) {
  fixture_start((uvs_options_t){.threads = 1,
                                .flags = way == RETIRES ? UVS_CORE_TIMEOUT : 0,
                                .keep_alive_ms = 1,
                                .watchdog_interval_ms = 1});
  delay_exit(fx.pool, way == RETIRES ? set_value : set_value_and_die);
  require_host_runs_meanwhile();
}

TEST_EACH(when_a_task_needs_a_thread_in_its_place, WAYS_TO_END) {
  probe_t probe = {0};

  end_thread_slowly(_i);
  REQUIRE_OK(probe_submit(uvs_worker(fx.sched, 0), &probe));
  require_host_runs_meanwhile();
  latch_open(&gate);
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(probe.status);
  fixture_finish();
}

TEST_EACH(at_a_close_after_the_thread_has_ended,
          (HAS_TRY_JOIN ? WAYS_TO_END : 0)) {
  end_thread_slowly(_i);
  fixture_close(0);
  require_host_runs_meanwhile();
  REQUIRE_EQ(fx.closed, 0);
  latch_open(&gate);
  fixture_finish();
  REQUIRE_EQ(destructors_ended, 1);
}

static void open_gate_at_last_tick(uv_timer_t* timer) {
  static int ticks;

  ticks += destructors_begun;
  if (ticks == 20) {
    latch_open(&gate);
    uv_close((uv_handle_t*) timer, NULL);
  }
}

TEST_EACH(at_the_last_release_of_the_shared_scheduler, HAS_TRY_JOIN) {
  uv_loop_t* loop = uv_default_loop();
  uvs_sched_t* sched;
  uv_timer_t timer;

  REQUIRE_OK(uvs_shared_acquire(&sched));
  delay_exit(uvs_pool(sched), set_value);
  uvs_shared_release();
  REQUIRE_OK(uv_timer_init(loop, &timer));
  REQUIRE_OK(uv_timer_start(&timer, open_gate_at_last_tick, 1, 1));
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(destructors_ended, 1);
  REQUIRE_OK(uv_loop_close(loop));
}
