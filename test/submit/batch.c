/* uvs_post_many() and uvs_submit_many() act as that many calls in a row. */
#include "support/race.h"

/* Longer than the part of a batch that is queued in one step. */
enum { TASKS = 600 };
enum { POST, SUBMIT, CALLS };

static probe_t probes[TASKS];
static uvs_task_t* tasks[TASKS];

static void reset_tasks(void) {
  for (int i = 0; i < TASKS; i++) {
    probes[i] = (probe_t){0};
    tasks[i] = &probes[i].task;
  }
}

static void run_post(uvs_task_t* task) {
  probe_work(task);
}

static ssize_t start_many(int call, uvs_executor_t* executor, size_t count) {
  return call == POST
             ? uvs_post_many(executor, tasks, count, run_post)
             : uvs_submit_many(executor, tasks, count, probe_work, probe_done);
}

/* A loop's own callback takes the quickest way to submit. */
static struct {
  int call;
  uvs_executor_t* executor;
  atomic_int accepted;
} inside;

static void start_inside(void* arg) {
  (void) arg;
  inside.accepted = (int) start_many(inside.call, inside.executor, TASKS);
}

static int start_on(uvs_executor_t* from, int call, uvs_executor_t* executor) {
  inside.call = call;
  inside.executor = executor;
  inside.accepted = 0;
  REQUIRE_OK(uvs_call(from, start_inside, NULL));
  RUN_UNTIL(inside.accepted != 0);
  return inside.accepted;
}

static void require_only_first_ran(int call, int count) {
  for (int i = 0; i < TASKS; i++) {
    REQUIRE_EQ(probes[i].works, i < count);
    REQUIRE_EQ(probes[i].dones, i < count && call == SUBMIT);
    REQUIRE_OK(probes[i].status);
  }
}

TEST_EACH(every_task_runs_once_and_in_order, (CALLS * 3 * 2)) {
  int call = _i % CALLS;

  reset_tasks();
  probes[100].task.expire_ms = UINT32_MAX;
  fixture_start((uvs_options_t){.threads = 1});
  probes[200].task.reply_to = fx.pool;
  REQUIRE_EQ(start_on(_i < CALLS * 3 ? fx.host : fx.pool,
                      call,
                      executor_of_kind(_i / CALLS % 3)),
             TASKS);
  fixture_finish();

  require_only_first_ran(call, TASKS);
  for (int i = 1; i < TASKS; i++)
    REQUIRE(probes[i].work.order > probes[i - 1].work.order);
}

TEST_EACH(each_task_keeps_its_priority_and_is_counted, CALLS) {
  reset_tasks();
  probes[300].task.priority = UVS_PRIORITY_HIGH;
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_EQ(start_on(fx.host, _i, fx.pool), TASKS);
  REQUIRE(fixture_stats().queue_depth == TASKS);
  fixture_finish();
  REQUIRE(probes[300].work.order < probes[0].work.order);
}

TEST_EACH(a_full_queue_takes_exactly_what_fits, CALLS) {
  reset_tasks();
  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = 300});
  block_threads(1);
  REQUIRE_EQ(start_on(fx.host, _i, fx.pool), 300);
  REQUIRE_EQ(uvs_cancel(tasks[300]), UV_EINVAL);
  REQUIRE_EQ(uvs_post_many(fx.pool, &tasks[300], 300, run_post), UV_EAGAIN);
  fixture_finish();
  require_only_first_ran(_i, 300);
}

static void post_all(void* arg) {
  (void) arg;
  REQUIRE_EQ(start_many(POST, fx.pool, TASKS), TASKS);
}

TEST(a_plain_thread_waits_for_room) {
  reset_tasks();
  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = 7});
  run_on_plain_thread(post_all, NULL);
  fixture_finish();
  require_only_first_ran(POST, TASKS);
}

TEST_EACH(it_stops_at_the_first_bad_task, (CALLS * 3)) {
  reset_tasks();
  if (_i / CALLS == 0)
    tasks[5] = NULL;
  else if (_i / CALLS == 1)
    tasks[5] = tasks[2];
  else
    tasks[5]->priority = UVS_PRIORITY_CRITICAL + 1;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_EQ(start_on(fx.host, _i % CALLS, fx.pool), 5);
  fixture_finish();
  require_only_first_ran(_i % CALLS, 5);
}

TEST(bad_arguments_are_refused) {
  reset_tasks();
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_post_many(NULL, tasks, 1, run_post), UV_EINVAL);
  REQUIRE_EQ(uvs_post_many(fx.pool, NULL, 1, run_post), UV_EINVAL);
  REQUIRE_EQ(uvs_post_many(fx.pool, tasks, 1, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_post_many(fx.pool, tasks, SIZE_MAX, run_post), UV_EINVAL);
  REQUIRE_EQ(uvs_submit_many(fx.pool, tasks, 1, probe_work, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_post_many(fx.pool, NULL, 0, run_post), 0);
  fixture_finish();
  require_only_first_ran(POST, 0);
}

TEST(a_task_of_a_batch_can_be_cancelled) {
  reset_tasks();
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_EQ(start_on(fx.host, SUBMIT, fx.pool), TASKS);
  for (int i = 0; i < TASKS; i += 2)
    REQUIRE_OK(uvs_cancel(tasks[i]));
  fixture_finish();

  for (int i = 0; i < TASKS; i++) {
    REQUIRE_EQ(probes[i].dones, 1);
    REQUIRE_EQ(probes[i].status, i % 2 == 0 ? UV_ECANCELED : 0);
  }
}

enum { BATCH, CLOSE };

static race_t race;
static ssize_t accepted;

static void post_against_close(void* arg) {
  (void) arg;
  race_delay(&race, BATCH);
  accepted = start_many(POST, fx.pool, TASKS);
}

TEST(a_close_loses_no_task_that_was_accepted) {
  RACE_UNTIL(round, 50, race_both_won(&race)) {
    uv_thread_t thread;

    reset_tasks();
    fixture_start((uvs_options_t){.threads = 1});
    thread = thread_start(post_against_close, NULL);
    race_delay(&race, CLOSE);
    fixture_close(UVS_FOREVER);
    thread_join(thread);
    fixture_finish();

    REQUIRE(accepted > 0 || accepted == UV_ESHUTDOWN);
    require_only_first_ran(POST, accepted > 0 ? (int) accepted : 0);
    race_won(&race, accepted == TASKS ? BATCH : CLOSE);
  }
}
