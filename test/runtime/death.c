/* A thread that dies in a callback of a task, under each restart policy. */

#include <string.h>

#include "support/deaths.h"
#include "support/kinds.h"

enum { POLICIES = 3, CASES = PRIVATE_KINDS * POLICIES * WAYS_TO_DIE };

static int policy;

/* Two threads, so that one is left whatever the policy. */
static uvs_executor_t* start_case(int number) {
  policy = number / PRIVATE_KINDS % POLICIES;
  choose_death(number / PRIVATE_KINDS / POLICIES);
  fixture_start((uvs_options_t){.threads = 2, .restart_policy = policy});
  return kind_open(number % PRIVATE_KINDS);
}

static void finish_case(uvs_executor_t* executor, const place_t* death) {
  int restarts = policy != UVS_RESTART_NEVER;
  int kind = restarts ? UVS_EVENT_THREAD_RESTARTED : UVS_EVENT_THREAD_DEGRADED;
  uvs_executor_t* worker = uvs_worker(fx.sched, (uint64_t) death->index);
  probe_t refused = {0};

  RUN_UNTIL(recorded(kind).count == 1);
  REQUIRE_EQ(recorded(kind).thread, death->index);
  REQUIRE_EQ(recorded(kind).level, UVS_LEVEL_ERROR);
  REQUIRE_OK(strcmp(recorded(kind).label, "fatal"));
  REQUIRE(strstr(recorded(kind).message, "fatal") != NULL);
  REQUIRE_EQ(fixture_stats().threads_restarted, restarts);
  REQUIRE_EQ(fixture_stats().threads_degraded, !restarts);
  REQUIRE_EQ(fixture_stats().threads, 1 + restarts);

  if (restarts)
    require_serving(worker);
  else
    REQUIRE_EQ(probe_submit(worker, &refused), UV_ESRCH);
  if (executor != worker)
    require_serving(executor);

  require_drained();
  kind_finish();
}

TEST_EACH(in_work, CASES) {
  uvs_executor_t* executor = start_case(_i);
  probe_t probe = {.task.label = "fatal"};

  REQUIRE_OK(uvs_submit(executor, &probe.task, deadly_work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ESRCH);
  REQUIRE(on_this_thread(&probe.done));
  finish_case(executor, &probe.work);
  REQUIRE_EQ(probe.works, 1);
  REQUIRE_EQ(probe.dones, 1);
}

TEST_EACH(in_a_post, CASES) {
  uvs_executor_t* executor = start_case(_i);
  probe_t probe = {.task.label = "fatal"};

  REQUIRE_OK(uvs_post(executor, &probe.task, deadly_post));
  WAIT_UNTIL(probe.works == 1);
  finish_case(executor, &probe.work);
  REQUIRE_EQ(probe.works, 1);
}

TEST_EACH(in_done, CASES) {
  uvs_executor_t* executor = start_case(_i);
  probe_t probe = {.task = {.label = "fatal", .reply_to = executor}};

  REQUIRE_OK(uvs_submit(fx.host, &probe.task, probe_work, deadly_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(probe.status);
  finish_case(executor, &probe.done);
  REQUIRE_EQ(probe.dones, 1);
}

TEST_EACH(in_a_repeat_ends_the_series, CASES) {
  uvs_executor_t* executor = start_case(_i);
  probe_t probe = {.task.label = "fatal"};

  REQUIRE_OK(uvs_repeat(
      executor, &probe.task, deadly_work, probe_done, 0, 1, UVS_FIXED_RATE));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ESRCH);
  finish_case(executor, &probe.work);
  REQUIRE_EQ(probe.works, 1);
}

TEST_EACH(what_waits_behind_it_runs_in_order, 2) {
  latch_t gate = {0};
  probe_t fatal = {.gate = &gate};
  probe_t behind[8] = {0};
  uvs_executor_t* executor;

  fixture_start((uvs_options_t){.threads = 1});
  executor = kind_open(_i == 0 ? ON_SERIAL : ON_WORKER);
  REQUIRE_OK(uvs_submit(executor, &fatal.task, deadly_work, probe_done));
  for (int i = 0; i < COUNT_OF(behind); i++)
    REQUIRE_OK(probe_submit(executor, &behind[i]));
  latch_open(&gate);
  kind_finish();

  for (int i = 0; i < COUNT_OF(behind); i++) {
    const probe_t* before = i == 0 ? &fatal : &behind[i - 1];

    REQUIRE_EQ(behind[i].dones, 1);
    REQUIRE_OK(behind[i].status);
    REQUIRE(behind[i].work.order > before->work.order);
    REQUIRE(behind[i].done.order > before->done.order);
  }
}

TEST(the_done_of_the_dying_task_can_go_to_its_own_worker) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  probe.task.reply_to = uvs_worker(fx.sched, 0);
  REQUIRE_OK(
      uvs_submit(probe.task.reply_to, &probe.task, deadly_work, probe_done));
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(probe.status, UV_ESRCH);
  REQUIRE_EQ(probe.done.index, 0);
}

TEST(restart_once_counts_for_each_slot) {
  fixture_start(
      (uvs_options_t){.threads = 2, .restart_policy = UVS_RESTART_ONCE});
  kill_thread_of(uvs_worker(fx.sched, 0));
  kill_thread_of(uvs_worker(fx.sched, 1));
  REQUIRE_EQ(fixture_stats().threads_restarted, 2);
  REQUIRE_EQ(fixture_stats().threads_degraded, 0);

  kill_thread_of(uvs_worker(fx.sched, 0));
  REQUIRE_EQ(fixture_stats().threads_restarted, 2);
  REQUIRE_EQ(fixture_stats().threads_degraded, 1);
  require_serving(uvs_worker(fx.sched, 1));
  fixture_finish();
}

static void deadly_close(void* calls, int status) {
  (void) status;
  ++*(atomic_int*) calls;
  die();
}

TEST_EACH(in_the_close_callback_of_a_serial_executor, WAYS_TO_DIE) {
  uvs_executor_t* serial;
  atomic_int calls = 0;

  choose_death(_i);
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE_OK(uvs_executor_close(serial, deadly_close, &calls));
  WAIT_UNTIL(fixture_stats().threads_restarted == 1);
  require_serving(fx.pool);
  fixture_finish();
  REQUIRE_EQ(calls, 1);
}

#if HAS_CANCEL
static int block_for_ever(uvs_task_t* task) {
  probe_work(task);
  pause();
  return 0;
}

TEST(another_thread_can_cancel_a_blocked_task) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, block_for_ever, probe_done));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_OK(pthread_cancel(probe.work.thread));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ESRCH);
  require_serving(fx.pool);
  fixture_finish();
}

/* The thread sleeps, wakes the host and starts a thread, all with it pending.
 */
static int hop_and_grow(uvs_task_t* task) {
  static probe_t hop;

  (void) task;
  REQUIRE_OK(probe_post(fx.host, &hop));
  return uvs_sched_prestart(fx.sched);
}

TEST(a_cancel_waits_for_a_cancellation_point_of_the_users) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  REQUIRE_OK(probe_submit(uvs_worker(fx.sched, 0), &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(pthread_cancel(probe.work.thread));

  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, 0), &probe.task, hop_and_grow, probe_done));
  RUN_UNTIL(probe.dones == 2);
  REQUIRE_OK(probe.status);
  REQUIRE_EQ(fixture_stats().threads, 2);

  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, 0), &probe.task, block_for_ever, probe_done));
  RUN_UNTIL(probe.dones == 3);
  REQUIRE_EQ(probe.status, UV_ESRCH);
  fixture_finish();
}

static void create_and_destroy(void* finished) {
  uvs_options_t options = {.flags = UVS_OWN_HOST};
  uvs_sched_t* sched;

  pthread_cancel(pthread_self());
  *(int*) finished = uvs_sched_create(&sched, &options) == 0 &&
                     uvs_sched_destroy(sched, UVS_FOREVER) == 0;
}

TEST(create_and_destroy_are_no_cancellation_points) {
  int finished = 0;

  run_on_plain_thread(create_and_destroy, &finished);
  REQUIRE(finished);
}
#else
SKIP(another_thread_can_cancel_a_blocked_task, HAS_CANCEL)
SKIP(a_cancel_waits_for_a_cancellation_point_of_the_users, HAS_CANCEL)
SKIP(create_and_destroy_are_no_cancellation_points, HAS_CANCEL)
#endif

static void run_on_the_caller(void* probe) {
  REQUIRE_OK(uvs_submit(fx.pool, probe, deadly_work, probe_done));
}

TEST_EACH(of_a_caller_that_runs_its_own_task, WAYS_TO_DIE) {
  probe_t filler = {0};
  probe_t probe = {0};

  choose_death(_i);
  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_CALLER_RUNS});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &filler));
  run_on_plain_thread(run_on_the_caller, &probe);
  fixture_finish();
  REQUIRE_EQ(probe.work.index, -1);
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(probe.status, UV_ESRCH);
}

enum { DEATHS = 1000, PRODUCERS = 2, BATCH = 32 };

static uvs_executor_t* targets[4];
static atomic_int killing;
static atomic_int produced;

/* Each batch has its `done`s on the threads that are dying. */
static void produce(void* arg) {
  (void) arg;
  while (killing) {
    probe_t batch[BATCH] = {0};

    for (int i = 0; i < BATCH; i++) {
      batch[i].task.reply_to = targets[i / 4 % 4];
      REQUIRE_OK(probe_submit(targets[i % 4], &batch[i]));
    }
    for (int i = 0; i < BATCH; i++) {
      WAIT_UNTIL(batch[i].dones == 1);
      REQUIRE_EQ(batch[i].works, 1);
      REQUIRE_OK(batch[i].status);
    }
    produced += BATCH;
  }
}

TEST_EACH(a_thousand_times_under_load, WAYS_TO_DIE) {
  uv_thread_t producers[PRODUCERS];
  int descriptors;
  int threads;

  choose_death(_i);
  fixture_start((uvs_options_t){.threads = 2});
  descriptors = count_descriptors();
  threads = count_threads();
  targets[0] = fx.pool;
  targets[1] = uvs_worker(fx.sched, 0);
  targets[2] = uvs_worker(fx.sched, 1);
  targets[3] = kind_open(ON_SERIAL);

  killing = 1;
  for (int i = 0; i < PRODUCERS; i++)
    producers[i] = thread_start(produce, NULL);
  WAIT_UNTIL(produced > 0);
  for (int i = 0; i < DEATHS; i++)
    kill_thread_of(targets[i % 4]);
  killing = 0;
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(producers[i]);

  require_drained();
  REQUIRE_EQ(fixture_stats().executed, produced + DEATHS);
  REQUIRE_EQ(fixture_stats().threads_restarted, DEATHS);
  REQUIRE_EQ(count_descriptors(), descriptors);
  WAIT_UNTIL(count_threads() == threads);
  kind_finish();
}

SKIP(the_deaths_by_a_cancel, HAS_CANCEL)
