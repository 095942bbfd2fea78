/* uvs_schedule(), uvs_reschedule() and the cancelling of timers. */
#include "support/kinds.h"
#include "support/race.h"

enum { HOUR_MS = 3600 * 1000 };

static uvs_executor_t* executor;
static probe_t timer;

static void start(int kind, uvs_options_t options) {
  fixture_start(options);
  executor = kind_open(kind);
}

static void require_fired(probe_t* probe, uint64_t set_at, uint64_t delay_ms) {
  RUN_UNTIL(probe->dones == 1);
  REQUIRE_OK(probe->status);
  REQUIRE_EQ(probe->works, 1);
  REQUIRE(probe->work.time >= set_at + delay_ms * NS_PER_MS);
}

static void require_cancelled(probe_t* probe) {
  RUN_UNTIL(probe->dones == 1);
  REQUIRE_EQ(probe->status, UV_ECANCELED);
  REQUIRE_EQ(probe->works, 0);
}

enum { FROM_HOST, FROM_PLAIN_THREAD, FROM_POOL, FROM_ITSELF, ORIGINS };

static void call_from(int origin, uv_thread_cb function) {
  if (origin == FROM_HOST)
    function(NULL);
  else if (origin == FROM_PLAIN_THREAD)
    run_on_plain_thread(function, NULL);
  else
    call_on(origin == FROM_POOL ? fx.pool : executor, function, NULL);
}

static void set_soon(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_schedule(executor, &timer, 10));
}

TEST_EACH(fires_on_its_executor_whoever_sets_it, (KINDS * ORIGINS)) {
  const int kind = _i / ORIGINS;
  const int origin = _i % ORIGINS;
  uint64_t set_at;

  start(kind, (uvs_options_t){.threads = 2});
  set_at = uv_hrtime();
  call_from(origin, set_soon);
  require_fired(&timer, set_at, 10);

  if (kind == ON_HOST)
    REQUIRE(on_this_thread(&timer.work));
  else
    REQUIRE(timer.work.executor == executor);

  if (origin == FROM_POOL)
    REQUIRE(timer.done.executor == fx.pool);
  else if (kind == ON_ATTACHED || (origin == FROM_ITSELF && kind != ON_HOST))
    REQUIRE(timer.done.executor == executor);
  else
    REQUIRE(on_this_thread(&timer.done));
  kind_finish();
}

static void move_to_soon(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_reschedule(&timer.task, 10));
}

TEST_EACH(moves_earlier_from_any_thread, (KINDS * ORIGINS)) {
  uint64_t moved_at;

  start(_i / ORIGINS, (uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  run_host_for(5);
  moved_at = uv_hrtime();
  call_from(_i % ORIGINS, move_to_soon);
  require_fired(&timer, moved_at, 10);
  kind_finish();
}

static void cancel(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_cancel(&timer.task));
}

TEST_EACH(is_cancelled_from_any_thread, (KINDS * ORIGINS)) {
  start(_i / ORIGINS, (uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  call_from(_i % ORIGINS, cancel);
  require_cancelled(&timer);
  kind_finish();
}

TEST_EACH(moves_later, KINDS) {
  uint64_t moved_at;
  int err;

  start(_i, (uvs_options_t){.threads = 2});
  /* A stall here may let the timer fall due before it can be moved. */
  do {
    timer = (probe_t){0};
    REQUIRE_OK(probe_schedule(executor, &timer, 20));
    moved_at = uv_hrtime();
    err = uvs_reschedule(&timer.task, 80);
    RUN_UNTIL(timer.dones == 1);
  } while (err == UV_EBUSY);
  REQUIRE_OK(err);
  require_fired(&timer, moved_at, 80);
  kind_finish();
}

TEST_EACH(a_new_earliest_timer_shortens_the_sleep, KINDS) {
  probe_t distant = {0};
  uint64_t set_at;

  start(_i, (uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_schedule(executor, &distant, HOUR_MS));
  run_host_for(10);
  set_at = uv_hrtime();
  run_on_plain_thread(set_soon, NULL);
  require_fired(&timer, set_at, 10);
  REQUIRE_OK(uvs_cancel(&distant.task));
  require_cancelled(&distant);
  kind_finish();
}

TEST(only_a_waiting_timer_can_be_moved) {
  latch_t gate = {0};

  start(ON_POOL, (uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_reschedule(&timer.task, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_reschedule(NULL, 1), UV_EINVAL);

  timer.gate = &gate;
  REQUIRE_OK(probe_schedule(executor, &timer, 1));
  WAIT_UNTIL(timer.works == 1);
  REQUIRE_EQ(uvs_reschedule(&timer.task, 1), UV_EBUSY);
  latch_open(&gate);
  require_fired(&timer, 0, 0);
  REQUIRE_EQ(uvs_reschedule(&timer.task, 1), UV_EINVAL);
  kind_finish();
}

TEST(a_waiting_timer_is_in_use) {
  start(ON_POOL, (uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  REQUIRE_EQ(probe_schedule(executor, &timer, 1), UV_EBUSY);
  REQUIRE_EQ(probe_submit(executor, &timer), UV_EBUSY);
  REQUIRE_EQ(probe_post(executor, &timer), UV_EBUSY);
  cancel(NULL);
  require_cancelled(&timer);
  kind_finish();
}

enum { MANY = 100000 };

static struct timed {
  uvs_task_t task;
  uint64_t due;
} many[MANY];
static int many_done;

static int fail_if_early(uvs_task_t* task) {
  return uv_hrtime() < ((struct timed*) task)->due;
}

static void count_success(uvs_task_t* task, int status) {
  (void) task;
  REQUIRE_OK(status);
  many_done++;
}

TEST_EACH(none_of_many_fires_early, KINDS) {
  start(_i, (uvs_options_t){.threads = 2});
  for (int i = 0; i < MANY; i++) {
    uint64_t delay_ms = (uint64_t) i * 37 % 150;

    many[i].task.reply_to = fx.host;
    many[i].due = uv_hrtime() + delay_ms * NS_PER_MS;
    REQUIRE_OK(uvs_schedule(
        executor, &many[i].task, fail_if_early, count_success, delay_ms));
  }
  RUN_UNTIL(many_done == MANY);
  kind_finish();
  REQUIRE_EQ(many_done, MANY);
}

/* With one thread the pool is in order too. The delay spans two levels. */
TEST_EACH(equal_delays_fire_in_the_order_set, KINDS) {
  static probe_t timers[2000];

  start(_i, (uvs_options_t){.threads = _i == ON_POOL ? 1 : 2});
  for (int i = 0; i < COUNT_OF(timers); i++)
    REQUIRE_OK(probe_schedule(executor, &timers[i], 70));
  for (int i = 0; i < COUNT_OF(timers); i++)
    require_fired(&timers[i], 0, 0);
  for (int i = 1; i < COUNT_OF(timers); i++) {
    REQUIRE(timers[i - 1].work.order < timers[i].work.order);
    REQUIRE(timers[i - 1].done.order < timers[i].done.order);
  }
  kind_finish();
}

/* Rounding up to the next tick would take hundreds of these passes. */
TEST(a_delay_of_zero_is_due_now) {
  start(ON_HOST, (uvs_options_t){.threads = 1});
  for (int round = 1; round <= 20; round++) {
    REQUIRE_OK(probe_schedule(executor, &timer, 0));
    for (int pass = 0; pass < 4; pass++)
      uv_run(fx.loop, UV_RUN_NOWAIT);
    REQUIRE_EQ(timer.dones, round);
  }
  kind_finish();
}

TEST_EACH(the_largest_delays_saturate, KINDS) {
  static const uint64_t delays[] = {UINT64_MAX,
                                    UINT64_MAX - 1,
                                    UINT64_C(1) << 63,
                                    UINT64_MAX / NS_PER_MS + 1,
                                    UINT64_MAX / NS_PER_MS,
                                    UINT64_C(1) << 32};
  probe_t distant[COUNT_OF(delays)][2] = {0};

  start(_i, (uvs_options_t){.threads = 2});
  for (int i = 0; i < COUNT_OF(delays); i++) {
    REQUIRE_OK(probe_schedule(executor, &distant[i][0], delays[i]));
    REQUIRE_OK(probe_schedule(executor, &distant[i][1], HOUR_MS));
    REQUIRE_OK(uvs_reschedule(&distant[i][1].task, delays[i]));
  }
  set_soon(NULL);
  require_fired(&timer, 0, 0);

  for (int i = 0; i < COUNT_OF(delays); i++) {
    for (int j = 0; j < 2; j++) {
      REQUIRE_OK(uvs_cancel(&distant[i][j].task));
      require_cancelled(&distant[i][j]);
    }
  }
  kind_finish();
}

static probe_t batch[10];

static int cancel_odd_ones(uvs_task_t* task) {
  for (int i = 1; i < COUNT_OF(batch); i += 2)
    REQUIRE_OK(uvs_cancel(&batch[i].task));
  return probe_work(task);
}

static void set_batch(void* arg) {
  (void) arg;
  REQUIRE_OK(
      uvs_schedule(executor, &batch[0].task, cancel_odd_ones, probe_done, 2));
  for (int i = 1; i < COUNT_OF(batch); i++)
    REQUIRE_OK(probe_schedule(executor, &batch[i], 2));
  uv_sleep(5);
}

TEST_EACH(a_timer_cancels_others_of_its_batch, KINDS) {
  start(_i, (uvs_options_t){.threads = 1});
  call_on(executor, set_batch, NULL);
  for (int i = 0; i < COUNT_OF(batch); i += 2) {
    require_fired(&batch[i], 0, 0);
    require_cancelled(&batch[i + 1]);
  }
  kind_finish();
}

static uv_check_t pass_counter;
static int passes;
static atomic_int rearms;

static void count_pass(uv_check_t* check) {
  (void) check;
  passes++;
}

static void rearm(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  REQUIRE(rearms <= passes + 1);
  if (rearms + 1 < 1000)
    REQUIRE_OK(uvs_schedule(executor, task, NULL, rearm, 0));
  else
    uv_close((uv_handle_t*) &pass_counter, NULL);
  rearms++;
}

static void start_rearming(void* arg) {
  uv_loop_t* loop = executor == fx.host ? fx.loop : uvs_current_loop();

  (void) arg;
  REQUIRE_OK(uv_check_init(loop, &pass_counter));
  REQUIRE_OK(uv_check_start(&pass_counter, count_pass));
  REQUIRE_OK(uvs_schedule(executor, &timer.task, NULL, rearm, 0));
}

TEST_EACH(a_zero_delay_timer_that_rearms_runs_once_per_pass, KINDS) {
  start(_i, (uvs_options_t){.threads = 1});
  call_on(executor, start_rearming, NULL);
  RUN_UNTIL(rearms == 1000);
  kind_finish();
}

TEST_EACH(keeps_the_loop_of_its_done_alive_and_no_longer, KINDS) {
  start(_i, (uvs_options_t){.threads = 1});
  timer.task.reply_to = fx.host;
  set_soon(NULL);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(timer.dones, 1);

  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  cancel(NULL);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(timer.dones, 2);
  kind_finish();
}

/* Each wake of a thread is followed by a pass of its loop. */
static int start_counting(uvs_task_t* task) {
  uv_loop_t* loop = executor == fx.host ? fx.loop : uvs_current_loop();

  (void) task;
  REQUIRE_OK(uv_check_init(loop, &pass_counter));
  return uv_check_start(&pass_counter, count_pass);
}

static int stop_counting(uvs_task_t* task) {
  (void) task;
  uv_close((uv_handle_t*) &pass_counter, NULL);
  return passes;
}

TEST_EACH(a_thread_sleeps_until_the_deadline, KINDS) {
  probe_t first = {0};

  start(_i, (uvs_options_t){.threads = 1});
  first.task.reply_to = timer.task.reply_to = fx.host;
  REQUIRE_OK(uvs_submit(executor, &first.task, start_counting, probe_done));
  REQUIRE_OK(
      uvs_schedule(executor, &timer.task, stop_counting, probe_done, 200));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(first.dones + timer.dones, 2);
  REQUIRE(first.status == 0 && timer.status < 30);
  kind_finish();
}

TEST_EACH(waiting_timers_take_no_room_and_due_ones_are_never_refused,
          PRIVATE_KINDS) {
  probe_t timers[8] = {0};
  probe_t queued = {0};

  start(_i, (uvs_options_t){.threads = 1, .queue_capacity = 1});
  block_threads(1);
  for (int i = 0; i < COUNT_OF(timers); i++)
    REQUIRE_OK(probe_schedule(executor, &timers[i], HOUR_MS));
  REQUIRE_EQ(fixture_stats().timers, COUNT_OF(timers));
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_OK(probe_submit(executor, &queued));

  REQUIRE_OK(probe_schedule(executor, &timer, 0));
  for (int i = 0; i < COUNT_OF(timers); i++)
    REQUIRE_OK(uvs_reschedule(&timers[i].task, 1));
  run_host_for(5);
  unblock_threads();
  for (int i = 0; i < COUNT_OF(timers); i++)
    require_fired(&timers[i], 0, 0);
  require_fired(&timer, 0, 0);
  require_fired(&queued, 0, 0);
  REQUIRE_EQ(fixture_stats().timers, 0);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_EQ(fixture_stats().rejected, 0);
  kind_finish();
}

TEST_EACH(cancel_and_abort_deliver_with_every_thread_stuck, PRIVATE_KINDS) {
  probe_t due = {0};
  probe_t distant = {0};

  start(_i, (uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  block_threads(2);
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  REQUIRE_OK(probe_schedule(executor, &distant, HOUR_MS));
  REQUIRE_OK(probe_schedule(executor, &due, 1));
  cancel(NULL);
  require_cancelled(&timer);

  run_host_for(5);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  require_cancelled(&distant);
  require_cancelled(&due);
  REQUIRE_EQ(fixture_stats().cancelled, 3);
  REQUIRE_EQ(fixture_stats().timers, 0);
  kind_finish();
}

static void require_refusal(void* arg) {
  probe_t late = {0};

  (void) arg;
  REQUIRE_EQ(probe_schedule(executor, &late, 1), UV_ESHUTDOWN);
}

static int refused_after_shutdown(uvs_task_t* task) {
  probe_work(task);
  require_refusal(NULL);
  return 0;
}

TEST_EACH(shutdown_cancels_timers_and_refuses_more, SCHEDULER_KINDS) {
  latch_t gate = {0};
  probe_t inside = {.gate = &gate};

  start(_i, (uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  REQUIRE_OK(
      uvs_submit(fx.pool, &inside.task, refused_after_shutdown, probe_done));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  require_cancelled(&timer);
  require_refusal(NULL);
  latch_open(&gate);
  require_fired(&inside, 0, 0);
  kind_finish();
}

TEST_EACH(finish_delayed_makes_close_wait_for_timers, SCHEDULER_KINDS) {
  uint64_t set_at;

  start(_i, (uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  set_at = uv_hrtime();
  REQUIRE_OK(probe_schedule(executor, &timer, 50));
  fixture_close(UVS_FOREVER);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(timer.dones, 1);
  require_fired(&timer, set_at, 50);
  kind_finish();
}

TEST_EACH(the_grace_period_bounds_finish_delayed, SCHEDULER_KINDS) {
  start(_i, (uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  fixture_close(10);
  require_cancelled(&timer);
  kind_finish();
}

TEST_EACH(cancelling_the_last_timer_ends_a_delayed_close, SCHEDULER_KINDS) {
  start(_i, (uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  fixture_close(UVS_FOREVER);
  run_host_for(10);
  run_on_plain_thread(cancel, NULL);
  require_cancelled(&timer);
  RUN_UNTIL(fx.closed);
  kind_finish();
}

TEST_EACH(closing_an_executor_cancels_its_timers_alone, 2) {
  probe_t other = {0};

  start(_i == 0 ? ON_SERIAL : ON_ATTACHED, (uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_schedule(executor, &timer, HOUR_MS));
  REQUIRE_OK(probe_schedule(fx.pool, &other, HOUR_MS));
  kind_close();
  require_cancelled(&timer);
  REQUIRE_OK(uvs_reschedule(&other.task, 1));
  require_fired(&other, 0, 0);
  fixture_finish();
}

static probe_t racers[3000];
static int cancel_results[COUNT_OF(racers)];
static atomic_int raced;
static race_t race;

enum { CANCEL_FIRST, DEADLINE_FIRST };

static void set_and_cancel(void* arg) {
  enum { LAG = 50 };

  (void) arg;
  for (int i = 0; i < COUNT_OF(racers); i++) {
    racers[i] = (probe_t){.task.reply_to = fx.host};
    REQUIRE_OK(probe_schedule(executor, &racers[i], (uint64_t) i % 2));
    if (i < LAG)
      continue;
    if (i % 3 == 0)
      (void) uvs_reschedule(&racers[i - LAG].task, (uint64_t) i % 2);
    cancel_results[i - LAG] = uvs_cancel(&racers[i - LAG].task);
    if (i % LAG == 0)
      uv_sleep(1);
  }
  for (int i = COUNT_OF(racers) - LAG; i < COUNT_OF(racers); i++)
    cancel_results[i] = uvs_cancel(&racers[i].task);
  raced = 1;
}

TEST_EACH(cancel_racing_the_deadline_has_one_outcome, KINDS) {
  start(_i, (uvs_options_t){.threads = 2});
  RACE_UNTIL(round, 1, race_both_won(&race)) {
    uv_thread_t thread;

    raced = 0;
    thread = thread_start(set_and_cancel, NULL);
    RUN_UNTIL(raced);
    thread_join(thread);
    for (int i = 0; i < COUNT_OF(racers); i++) {
      if (cancel_results[i] == 0)
        require_cancelled(&racers[i]);
      else
        require_fired(&racers[i], 0, 0);
      race_won(&race, cancel_results[i] == 0 ? CANCEL_FIRST : DEADLINE_FIRST);
    }
  }
  kind_finish();
}

/* The shutdown wins if it has some of the timers refused. */
enum { SET_FIRST, SHUTDOWN_FIRST };

static void set_until_refused(void* accepted) {
  int* count = accepted;

  REQUIRE_OK(probe_schedule(executor, &racers[(*count)++], HOUR_MS));
  raced = 1;
  race_delay(&race, SET_FIRST);
  while (*count < COUNT_OF(racers) &&
         probe_schedule(executor, &racers[*count], HOUR_MS) == 0)
    ++*count;
}

TEST_EACH(a_timer_racing_shutdown_is_refused_or_cancelled, SCHEDULER_KINDS) {
  RACE_UNTIL(round, 50, race.wins[SHUTDOWN_FIRST] > 0) {
    int accepted = 0;
    uv_thread_t thread;

    raced = 0;
    start(_i, (uvs_options_t){.threads = 2});
    thread = thread_start(set_until_refused, &accepted);
    WAIT_UNTIL(raced);
    REQUIRE_OK(uvs_sched_shutdown(fx.sched));
    thread_join(thread);
    race_won(&race, accepted < COUNT_OF(racers) ? SHUTDOWN_FIRST : SET_FIRST);
    for (int i = 0; i < accepted; i++) {
      require_cancelled(&racers[i]);
      racers[i].dones = 0;
    }
    kind_finish();
  }
}
