#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

enum { STEPS = 20, AN_HOUR_MS = 3600000 };

static uvs_executor_t* place; /* where the steps in between run */
static atomic_int steps;
static atomic_int ended;
static int end_status;
static latch_t gate;

static void start(int kind, uint32_t flags) {
  fixture_start((uvs_options_t){.threads = 2, .flags = flags});
  place = kind_open(kind);
}

static void end_flow(int status) {
  end_status = status;
  ended = 1;
}

static void close_and_await_flow(void) {
  fixture_close(UVS_FOREVER);
  latch_open(&gate);
  RUN_UNTIL(ended && fx.closed);
}

static int pass_gate(uvs_task_t* task) {
  (void) task;
  latch_wait(&gate);
  return 0;
}

/* Now and then it waits for a timer, and it dawdles, so that threads which did
 * not wait for it would have ended. */
static void submit_again(uvs_task_t* task, int status) {
  if (status != 0 || ++steps == STEPS) {
    end_flow(status);
    return;
  }

  uv_sleep(1);
  status = steps % 4 == 0
               ? uvs_schedule(fx.pool, task, pass_gate, submit_again, 1)
               : uvs_submit(fx.pool, task, pass_gate, submit_again);
  if (status != 0)
    end_flow(status);
}

TEST_EACH(a_done_may_submit_until_the_flow_ends, KINDS) {
  uvs_task_t task = {0};

  start(_i, UVS_DRAIN);
  task.reply_to = place;
  REQUIRE_OK(uvs_submit(fx.pool, &task, pass_gate, submit_again));
  close_and_await_flow();
  REQUIRE_OK(end_status);
  kind_finish();
}

TEST(so_may_one_on_another_scheduler) {
  uvs_options_t options = {.threads = 1, .flags = UVS_OWN_HOST};
  uvs_task_t task = {0};
  uvs_sched_t* other;

  start(ON_POOL, UVS_DRAIN);
  REQUIRE_OK(uvs_sched_create(&other, &options));
  task.reply_to = uvs_pool(other);
  REQUIRE_OK(uvs_submit(fx.pool, &task, pass_gate, submit_again));
  close_and_await_flow();
  REQUIRE_OK(end_status);
  REQUIRE_OK(uvs_sched_destroy(other, UVS_FOREVER));
  kind_finish();
}

TEST(without_the_flag_the_host_is_refused) {
  uvs_task_t task = {0};

  start(ON_HOST, 0);
  REQUIRE_OK(uvs_submit(fx.pool, &task, pass_gate, submit_again));
  close_and_await_flow();
  REQUIRE_EQ(end_status, UV_ESHUTDOWN);
  kind_finish();
}

static void post_across(uvs_task_t* task) {
  int err;

  latch_wait(&gate);
  uv_sleep(1);
  err = ++steps == STEPS
            ? 1
            : uvs_post(steps % 2 ? fx.host : fx.pool, task, post_across);
  if (err != 0)
    end_flow(err);
}

TEST(posts_may_go_to_and_fro) {
  uvs_task_t task = {0};

  start(ON_POOL, UVS_DRAIN);
  REQUIRE_OK(uvs_post(fx.pool, &task, post_across));
  close_and_await_flow();
  REQUIRE_EQ(end_status, 1);
  kind_finish();
}

static int succeed(uvs_future_t* self, void* arg) {
  (void) self;
  (void) arg;
  return 0;
}

/* A function and a delay, under a timeout; and then this again. */
static int continue_flow(uvs_future_t* self, uvs_future_t* source, void* arg) {
  uvs_future_t* made[5];

  REQUIRE_OK(uvs_future_status(source));
  REQUIRE(!uvs_future_cancelled(self));
  if (++steps == STEPS)
    return 0;

  uv_sleep(1);
  REQUIRE_OK(uvs_future_run(&made[0], fx.pool, succeed, NULL));
  REQUIRE_OK(uvs_future_delay(&made[1], fx.pool, 1));
  REQUIRE_OK(uvs_future_all_ok(&made[2], made, 2));
  REQUIRE_OK(uvs_future_timeout(&made[3], made[2], fx.host, AN_HOUR_MS));
  REQUIRE_OK(uvs_future_then(&made[4], made[3], place, continue_flow, arg));
  REQUIRE_OK(uvs_future_forward(self, made[4]));
  for (int i = 0; i < 5; i++)
    uvs_future_release(made[i]);
  return 0;
}

TEST_EACH(a_flow_of_futures_keeps_its_timeouts_and_delays, KINDS) {
  pair_t input = pair_create();
  uvs_future_t* limited;
  uvs_future_t* flow;

  start(_i, UVS_DRAIN);
  REQUIRE_OK(uvs_future_timeout(&limited, input.future, fx.pool, AN_HOUR_MS));
  REQUIRE_OK(uvs_future_then(&flow, limited, place, continue_flow, NULL));
  fixture_close(UVS_FOREVER);
  run_host_for(5);
  pair_settle(input, 0);
  RUN_UNTIL(fx.closed);
  REQUIRE_OK(uvs_future_status(flow));
  REQUIRE_EQ(steps, STEPS);

  uvs_future_release(flow);
  uvs_future_release(limited);
  pair_release(input);
  kind_finish();
}

TEST(a_timeout_still_fires) {
  pair_t input = pair_create();
  uvs_future_t* limited;

  start(ON_POOL, UVS_DRAIN);
  REQUIRE_OK(uvs_future_timeout(&limited, input.future, fx.host, 5));
  kind_finish();
  REQUIRE_EQ(uvs_future_status(limited), UV_ETIMEDOUT);
  uvs_future_release(limited);
  pair_release(input);
}

static int rest(uvs_cycle_t* cycle, void* data) {
  (void) data;
  return uvs_cycle_sleep(cycle, AN_HOUR_MS);
}

static void note_exit(int status, void* data) {
  (void) data;
  end_flow(status);
}

TEST_EACH(new_work_is_refused_and_repeats_and_services_end, SCHEDULER_KINDS) {
  uvs_service_options_t options = {.cycle = rest, .on_exit = note_exit};
  uvs_service_t* service;
  probe_t repeat = {0};
  probe_t late = {0};

  start(_i, UVS_DRAIN);
  options.executor = place;
  REQUIRE_OK(uvs_service_create(&service, &options));
  REQUIRE_OK(uvs_service_start(service));
  REQUIRE_OK(uvs_repeat(
      place, &repeat.task, probe_work, probe_done, 1, 1, UVS_FIXED_RATE));
  fixture_close(UVS_FOREVER);
  REQUIRE_EQ(probe_submit(place, &late), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_post(place, &late), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_schedule(place, &late, 1), UV_ESHUTDOWN);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(repeat.status, UV_ECANCELED);
  REQUIRE_EQ(end_status, UV_ESHUTDOWN);
  uvs_service_destroy(service);
  kind_finish();
}

TEST_EACH(the_end_of_the_grace_ends_what_still_waits, KINDS) {
  pair_t never = pair_create();
  uvs_future_t* delay;
  uvs_future_t* both;
  uvs_future_t* inputs[2] = {never.future};
  probe_t then = {0};

  start(_i, UVS_DRAIN);
  REQUIRE_OK(uvs_future_delay(&delay, fx.pool, AN_HOUR_MS));
  inputs[1] = delay;
  REQUIRE_OK(uvs_future_all(&both, inputs, 2));
  probe_then(both, place, &then);
  fixture_close(5);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(outcome_of(delay), UV_ECANCELED);
  REQUIRE_EQ(then.dones, 0);

  pair_release(never);
  RUN_UNTIL(then.dones == 1);
  uvs_future_release(both);
  kind_finish();
}

TEST(closing_a_serial_executor_still_cancels_its_timers) {
  probe_t timer = {0};

  start(ON_SERIAL, UVS_DRAIN);
  REQUIRE_OK(probe_schedule(place, &timer, AN_HOUR_MS));
  kind_finish();
  REQUIRE_EQ(timer.status, UV_ECANCELED);
}

TEST(the_host_cannot_wait_for_threads_that_wait_for_its_done) {
  probe_t probe = {0};

  start(ON_POOL, UVS_DRAIN);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(uvs_sched_wait(fx.sched, UVS_FOREVER), UV_EBUSY);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_OK(uvs_sched_wait(fx.sched, UVS_FOREVER));
  kind_finish();
}

static probe_t fillers[2];

static void overfill(uvs_task_t* task, int status) {
  (void) task;
  REQUIRE_OK(status);
  block_threads(2);
  REQUIRE_OK(probe_submit(fx.pool, &fillers[0]));
  end_flow(probe_submit(fx.pool, &fillers[1]));
}

TEST_EACH(a_full_queue_follows_its_policy, 2) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){
      .threads = 2,
      .flags = UVS_DRAIN,
      .queue_capacity = 1,
      .full_policy = _i ? UVS_FULL_CALLER_RUNS : UVS_FULL_REJECT});
  REQUIRE_OK(uvs_submit(fx.pool, &task, pass_gate, overfill));
  fixture_close(UVS_FOREVER);
  latch_open(&gate);
  RUN_UNTIL(ended);
  REQUIRE_EQ(end_status, _i ? 0 : UV_EAGAIN);
  REQUIRE_EQ(fillers[1].works, _i);
  fixture_finish();
  REQUIRE_OK(fillers[0].status);
}

static int die_after_gate(uvs_task_t* task) {
  pass_gate(task);
  die();
}

static void retry(uvs_task_t* task, int status) {
  REQUIRE_EQ(status, UV_ESRCH);
  submit_again(task, 0);
}

TEST(a_flow_outlives_a_thread) {
  uvs_task_t task = {0};

  start(ON_POOL, UVS_DRAIN);
  REQUIRE_OK(uvs_submit(fx.pool, &task, die_after_gate, retry));
  close_and_await_flow();
  REQUIRE_OK(end_status);
  kind_finish();
}
