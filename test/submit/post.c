/* uvs_post(), and the task as the caller's memory. */
#include <stdlib.h>
#include <string.h>

#include "os/thread.h"
#include "support/fixture.h"

static atomic_int runs;

static void count_run(uvs_task_t* task) {
  (void) task;
  runs++;
}

TEST_EACH(a_task_is_no_larger_than_a_timer, sizeof(void*) == 8) {
  REQUIRE(sizeof(uvs_task_t) <= sizeof(uv_timer_t));
}

TEST(init_makes_any_memory_a_fresh_task) {
  uvs_task_t task;

  memset(&task, 0xa5, sizeof(task));
  uvs_task_init(&task, &runs);
  REQUIRE(task.data == &runs);
  REQUIRE(task.label == NULL && task.reply_to == NULL);
  REQUIRE(task.priority == UVS_PRIORITY_NORMAL && task.expire_ms == 0);

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_post(fx.pool, &task, count_run));
  fixture_finish();
  REQUIRE_EQ(runs, 1);
}

TEST(a_key_picks_its_worker) {
  static const uint64_t keys[] = {
      0, 1, 2, 3, 1000, (UINT64_C(1) << 32) + 1, UINT64_MAX};

  fixture_start((uvs_options_t){.threads = 3});
  for (int i = 0; i < COUNT_OF(keys); i++) {
    probe_t probe = {0};

    REQUIRE_OK(probe_post(uvs_worker(fx.sched, keys[i]), &probe));
    WAIT_UNTIL(probe.works == 1);
    REQUIRE_EQ(probe.work.index, keys[i] % 3);
  }
  fixture_finish();
}

TEST(a_post_to_the_host_runs_later_and_keeps_it_alive) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(probe_post(fx.host, &probe));
  REQUIRE_EQ(probe.works, 0);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.works, 1);
  REQUIRE(on_this_thread(&probe.work));
  fixture_finish();
}

static void free_task(uvs_task_t* task) {
  free(task);
  runs++;
}

TEST_EACH(the_callback_may_free_the_task, 3) {
  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < 1000; i++) {
    uvs_task_t* task = calloc(1, sizeof(*task));

    REQUIRE_OK(uvs_post(executor_of_kind(_i), task, free_task));
  }
  RUN_UNTIL(runs == 1000);
  fixture_finish();
}

static void hop(uvs_task_t* task) {
  int run = ++runs;

  if (run < 1000)
    REQUIRE_OK(uvs_post(executor_of_kind(run / 2 % 3), task, hop));
}

TEST(the_callback_may_post_the_task_again) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_post(fx.pool, &task, hop));
  RUN_UNTIL(runs == 1000);
  fixture_finish();
}

TEST(a_waiting_post_is_busy_and_cannot_be_cancelled) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &probe));
  REQUIRE_EQ(probe_post(fx.pool, &probe), UV_EBUSY);
  REQUIRE_EQ(probe_post(fx.host, &probe), UV_EBUSY);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_EBUSY);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EINVAL);
  fixture_finish();
  REQUIRE_EQ(probe.works, 1);
  REQUIRE_EQ(probe.dones, 0);
}

TEST(bad_arguments_leave_the_task_idle) {
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(uvs_post(NULL, &task, count_run), UV_EINVAL);
  REQUIRE_EQ(uvs_post(fx.pool, NULL, count_run), UV_EINVAL);
  REQUIRE_EQ(uvs_post(fx.pool, &task, NULL), UV_EINVAL);
  task.priority = UVS_PRIORITY_CRITICAL + 1;
  REQUIRE_EQ(uvs_post(fx.pool, &task, count_run), UV_EINVAL);
  task.priority = UVS_PRIORITY_LOW - 1;
  REQUIRE_EQ(uvs_post(fx.pool, &task, count_run), UV_EINVAL);
  task.priority = UVS_PRIORITY_LOW;
  REQUIRE_OK(uvs_post(fx.pool, &task, count_run));
  fixture_finish();
  REQUIRE_EQ(runs, 1);
}

enum { PRODUCERS = 16, TASKS_EACH = 12500 };

static void check_thread_and_count(uvs_task_t* task) {
#if HAS_THREAD_NAMES
  static _Thread_local char name[16];

  if (name[0] == '\0')
    uvs__thread_get_name(name, sizeof(name));
  REQUIRE(strncmp(name, "mixed-", 6) == 0);
#endif
  REQUIRE(uvs_current() != NULL && uvs_current_thread() >= 0);
  ++*(int*) task->data;
}

static uvs_task_t tasks[PRODUCERS][TASKS_EACH];
static int task_runs[PRODUCERS][TASKS_EACH];

static void produce(void* arg) {
  static atomic_int started;
  int producer = started++;

  (void) arg;
  for (int i = 0; i < TASKS_EACH; i++) {
    uvs_task_t* task = &tasks[producer][i];

    task->data = &task_runs[producer][i];
    task->priority = UVS_PRIORITY_LOW + i % 4;
    REQUIRE_OK(uvs_post(i % 5 ? fx.pool : uvs_worker(fx.sched, (uint64_t) i),
                        task,
                        check_thread_and_count));
  }
}

TEST(tasks_of_many_producers_each_run_once) {
  uv_thread_t producers[PRODUCERS];

  fixture_start((uvs_options_t){.name = "mixed", .threads = 4});
  for (int i = 0; i < PRODUCERS; i++)
    producers[i] = thread_start(produce, NULL);
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(producers[i]);
  fixture_finish();
  for (int i = 0; i < PRODUCERS; i++)
    for (int j = 0; j < TASKS_EACH; j++)
      REQUIRE_EQ(task_runs[i][j], 1);
}
