/* Snapshots of the threads, and the time that they spend. */
#include "support/reading.h"

#define BUSY "scheduler.threads.busy_us"
#define CPU "scheduler.threads.cpu_us"

static uvs_thread_info_t thread(int index) {
  uvs_thread_info_t threads[4];

  REQUIRE(uvs_sched_threads(fx.sched, threads, 4) > index);
  REQUIRE_EQ(threads[index].index, index);
  return threads[index];
}

static int die(uvs_task_t* task) {
  (void) task;
  thread_exit();
}

static void run_on(int index, uvs_work_cb work) {
  probe_t probe = {0};

  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, (uint64_t) index), &probe.task, work, probe_done));
  RUN_UNTIL(probe.dones == 1);
}

static int busy_stands_still(void) {
  int64_t before = value_of(BUSY);

  uv_sleep(20);
  return value_of(BUSY) == before;
}

TEST(a_snapshot_says_what_runs_and_since_when) {
  latch_t gate = {0};
  probe_t probe = {.task.label = "index", .gate = &gate};
  uvs_thread_info_t info;
  uint64_t began;

  fixture_start((uvs_options_t){.threads = 2, .max_threads = 3});
  WAIT_UNTIL(busy_stands_still()); /* a sleep that must not count */
  began = uv_hrtime();
  REQUIRE_OK(probe_post(uvs_worker(fx.sched, 1), &probe));
  WAIT_UNTIL(probe.works == 1);
  uv_sleep(20);

  info = thread(1);
  REQUIRE_EQ(info.state, UVS_THREAD_RUNNING);
  ck_assert_str_eq(info.label, "index");
  REQUIRE(info.running_us >= 20000);
  REQUIRE(info.running_us / 1000 <= ms_since(began));
  REQUIRE(info.busy_us >= 20000);
  WAIT_UNTIL(thread(0).state == UVS_THREAD_IDLE);
  REQUIRE_EQ(thread(2).state, UVS_THREAD_VACANT);

  latch_open(&gate);
  WAIT_UNTIL((info = thread(1)).state == UVS_THREAD_IDLE);
  REQUIRE(info.label == NULL && info.running_us == 0);
  fixture_finish();
}

TEST(a_snapshot_keeps_to_its_capacity) {
  uvs_thread_info_t threads[2] = {[1].index = -7};

  fixture_start((uvs_options_t){.threads = 3});
  REQUIRE_EQ(uvs_sched_threads(fx.sched, NULL, 0), 3);
  REQUIRE_EQ(uvs_sched_threads(fx.sched, threads, 1), 3);
  REQUIRE_EQ(threads[1].index, -7);
  REQUIRE_EQ(uvs_sched_threads(fx.sched, NULL, 1), UV_EINVAL);
  REQUIRE_EQ(uvs_sched_threads(NULL, threads, 1), UV_EINVAL);
  fixture_finish();
}

static atomic_int state_at_death = -1;

static void note_state(const uvs_event_t* event, void* data) {
  (void) data;
  if (event->kind == UVS_EVENT_THREAD_RESTARTED)
    state_at_death = thread(0).state;
}

TEST(a_thread_is_dead_until_it_is_replaced_or_degraded) {
  fixture_start((uvs_options_t){.threads = 1,
                                .restart_policy = UVS_RESTART_ONCE,
                                .on_event = note_state});
  run_on(0, die);
  WAIT_UNTIL(state_at_death == UVS_THREAD_DEAD);
  WAIT_UNTIL(thread(0).state == UVS_THREAD_IDLE);
  run_on(0, die);
  WAIT_UNTIL(thread(0).state == UVS_THREAD_DEGRADED);
  REQUIRE_EQ(value_of("scheduler.threads.restarted"), 1);
  REQUIRE_EQ(value_of("scheduler.threads.degraded"), 1);
  fixture_finish();
}

static void burn_us(uint64_t us) {
  const uint64_t from = thread_cpu_ns();

  while (thread_cpu_ns() - from < us * 1000)
    continue;
}

static int burn_and_wait(uvs_task_t* task) {
  (void) task;
  burn_us(20000);
  uv_sleep(100);
  return 0;
}

TEST(waiting_in_a_task_is_busy_time_but_no_cpu_time_and_sleep_is_neither) {
  fixture_start((uvs_options_t){.threads = 1});
  run_on(0, burn_and_wait);
  REQUIRE(value_of(CPU) >= 20000);
  REQUIRE(value_of(BUSY) >= value_of(CPU) + 80000);
  WAIT_UNTIL(busy_stands_still());
  fixture_finish();
}

static int burn_and_maybe_die(uvs_task_t* task) {
  static atomic_int runs;

  burn_us(1000);
  return runs++ % 2 == 0 ? die(task) : 0;
}

static atomic_int stop;

static void keep_reading(void* arg) {
  int64_t busy = 0;
  int64_t cpu = 0;

  (void) arg;
  while (!stop) {
    int64_t next_busy = value_of(BUSY);
    int64_t next_cpu = value_of(CPU);

    REQUIRE(next_busy >= busy && next_cpu >= cpu);
    busy = next_busy;
    cpu = next_cpu;
  }
}

TEST(time_is_kept_through_death_and_retirement) {
  enum { ROUNDS = 40 };
  uv_thread_t reader;

  fixture_start((uvs_options_t){
      .flags = UVS_CORE_TIMEOUT, .threads = 2, .keep_alive_ms = 1});
  reader = thread_start(keep_reading, NULL);
  for (int i = 0; i < ROUNDS; i++) {
    run_on(i / 2 % 2, burn_and_maybe_die);
    RUN_UNTIL(fixture_stats().threads == 0);
  }
  stop = 1;
  thread_join(reader);
  REQUIRE(value_of(CPU) >= ROUNDS * INT64_C(1000));
  REQUIRE(value_of(BUSY) >= ROUNDS * INT64_C(1000));
  fixture_finish();
}

static uv_sem_t release;

static void block(uvs_task_t* task) {
  (void) task;
  /* Until it shows, which on Windows takes a tick of 16 ms. */
  burn_us(1);
  stop = 1;
  uv_sem_wait(&release);
}

TEST(an_abandoned_thread_can_be_read_while_it_ends) {
  uvs_task_t task = {0};
  int threads;

  REQUIRE_OK(uv_sem_init(&release, 0));
  fixture_start((uvs_options_t){.threads = 1, .give_up_ms = 1});
  uvs_sched_retain(fx.sched);
  REQUIRE_OK(uvs_post(fx.pool, &task, block));
  WAIT_UNTIL(stop);
  fixture_close(0);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(thread(0).state, UVS_THREAD_DEGRADED);

  threads = count_threads();
  uv_sem_post(&release);
  WAIT_UNTIL(value_of(CPU) > 0 && count_threads() < threads);
  REQUIRE(busy_stands_still());
  uvs_sched_release(fx.sched);
  fx.close_status = 0;
  fixture_finish();
}
