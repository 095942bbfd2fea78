/* Serial executors: one task at a time, in order, on any thread. */

#include "support/heap.h"
#include "support/kinds.h"
#include "support/race.h"

static uvs_executor_t* serial;
static probe_t closing;

static void start(uvs_options_t options) {
  fixture_start(options);
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
}

static void on_close(void* arg, int status) {
  probe_done(arg, status);
}

static void close_serial(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_executor_close(serial, on_close, &closing));
}

static void finish_closed(void) {
  RUN_UNTIL(closing.dones == 1);
  REQUIRE_OK(closing.status);
  serial = NULL;
  fixture_finish();
  REQUIRE_EQ(closing.dones, 1);
}

static void finish(void) {
  close_serial(NULL);
  finish_closed();
}

enum { PRODUCERS = 4, EACH = 10000 };

static uvs_task_t tasks[PRODUCERS][EACH];

/* Plain data: only the executor keeps its users apart. */
static struct {
  int inside;
  int works[PRODUCERS];
  int dones[PRODUCERS];
} guarded;
static atomic_int finished;

static void take_turn(const uvs_task_t* task, int* counts) {
  const int id = *(int*) task->data;

  REQUIRE_EQ(guarded.inside++, 0);
  REQUIRE(uvs_current() == serial);
  REQUIRE_EQ(task - tasks[id], counts[id]++);
  guarded.inside--;
}

static int work_in_turn(uvs_task_t* task) {
  take_turn(task, guarded.works);
  return 0;
}

static void done_in_turn(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  take_turn(task, guarded.dones);
  atomic_fetch_add_explicit(&finished, 1, memory_order_relaxed);
}

static void produce(void* id) {
  for (int i = 0; i < EACH; i++) {
    uvs_task_t* task = &tasks[*(int*) id][i];

    *task = (uvs_task_t){.data = id, .reply_to = serial};
    REQUIRE_OK(uvs_submit(serial, task, work_in_turn, done_in_turn));
  }
}

/* With a small bound it often runs dry, and so changes thread. */
TEST_EACH(tasks_and_dones_take_turns_in_each_producers_order, 2) {
  int ids[PRODUCERS];
  uv_thread_t threads[PRODUCERS];

  start((uvs_options_t){.threads = 4, .queue_capacity = _i ? 16 : 0});
  for (int i = 0; i < PRODUCERS; i++) {
    ids[i] = i;
    threads[i] = thread_start(produce, &ids[i]);
  }
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(threads[i]);
  WAIT_UNTIL(finished == PRODUCERS * EACH);
  finish();
}

TEST(a_stuck_one_holds_one_thread_and_its_own_tasks) {
  latch_t gate = {0};
  probe_t holder = {.gate = &gate};
  probe_t behind = {0};
  probe_t timer = {0};
  probe_t beside = {0};

  start((uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_submit(serial, &holder));
  REQUIRE_OK(probe_submit(serial, &behind));
  REQUIRE_OK(probe_schedule(serial, &timer, 1));
  REQUIRE_OK(probe_schedule(kind_open(ON_SERIAL), &beside, 5));
  RUN_UNTIL(beside.dones == 1 && holder.works == 1);
  REQUIRE_EQ(behind.works + timer.works, 0);

  REQUIRE_OK(uvs_cancel(&behind.task));
  RUN_UNTIL(behind.dones == 1);
  REQUIRE_EQ(behind.status, UV_ECANCELED);
  latch_open(&gate);
  RUN_UNTIL(timer.dones == 1);
  kind_close();
  finish();
}

static atomic_int let_go;

static int yield_until_let_go(uvs_task_t* task) {
  probe_work(task);
  return let_go ? 0 : UVS_YIELD;
}

TEST(a_yielding_task_keeps_the_executor_but_not_the_thread) {
  probe_t yielder = {0};
  probe_t behind = {.task.priority = UVS_PRIORITY_CRITICAL};
  probe_t beside = {0};

  start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_submit(serial, &yielder.task, yield_until_let_go, probe_done));
  WAIT_UNTIL(yielder.works > 0);
  REQUIRE_OK(probe_submit(serial, &behind));
  REQUIRE_OK(probe_submit(fx.pool, &beside));
  RUN_UNTIL(beside.dones == 1 && yielder.works > 1000);
  REQUIRE_EQ(behind.works, 0);
  let_go = 1;
  RUN_UNTIL(behind.dones == 1);
  REQUIRE(yielder.work.order < behind.work.order);
  finish();
}

TEST(cancelling_a_yielding_task_frees_the_executor) {
  start((uvs_options_t){.threads = 2});
  for (int round = 0; round < 100; round++) {
    probe_t yielder = {0};
    probe_t behind = {0};

    REQUIRE_OK(
        uvs_submit(serial, &yielder.task, yield_until_let_go, probe_done));
    REQUIRE_OK(probe_submit(serial, &behind));
    WAIT_UNTIL(yielder.works > 0);
    (void) uvs_cancel(&yielder.task);
    RUN_UNTIL(yielder.dones + behind.dones == 2);
    REQUIRE_EQ(yielder.status, UV_ECANCELED);
    REQUIRE_OK(behind.status);
  }
  finish();
}

static void repost(uvs_task_t* task) {
  if (let_go)
    finished = 1;
  else
    REQUIRE_OK(uvs_post(serial, task, repost));
}

TEST_EACH(a_busy_one_starves_no_other_executor, PRIVATE_KINDS) {
  probe_t other = {0};

  start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_post(serial, &tasks[0][0], repost));
  REQUIRE_OK(probe_schedule(kind_open(_i), &other, 2));
  RUN_UNTIL(other.dones == 1);
  let_go = 1;
  WAIT_UNTIL(finished);
  kind_close();
  finish();
}

TEST(close_finishes_what_was_accepted_and_refuses_more) {
  probe_t accepted[50] = {0};
  probe_t late = {0};

  start((uvs_options_t){.threads = 2});
  block_threads(2);
  for (int i = 0; i < COUNT_OF(accepted); i++) {
    accepted[i].task.priority = UVS_PRIORITY_LOW;
    REQUIRE_OK(probe_submit(serial, &accepted[i]));
  }
  close_serial(NULL);
  REQUIRE_EQ(uvs_executor_close(serial, on_close, &closing), UV_EALREADY);
  REQUIRE_EQ(probe_post(serial, &late), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_schedule(serial, &late, 1), UV_ESHUTDOWN);
  late.task.reply_to = serial;
  REQUIRE_EQ(probe_submit(fx.pool, &late), UV_ESHUTDOWN);

  unblock_threads();
  RUN_UNTIL(closing.dones == 1);
  REQUIRE(closing.done.executor == serial);
  finish_closed();
  for (int i = 0; i < COUNT_OF(accepted); i++) {
    REQUIRE_EQ(accepted[i].works, 1);
    REQUIRE(accepted[i].work.order < closing.done.order);
  }
}

TEST(close_waits_for_a_done_that_it_is_owed) {
  latch_t gate = {0};
  probe_t away = {.gate = &gate};

  start((uvs_options_t){.threads = 2});
  away.task.reply_to = serial;
  REQUIRE_OK(probe_submit(fx.pool, &away));
  close_serial(NULL);
  run_host_for(10);
  REQUIRE_EQ(closing.dones, 0);
  latch_open(&gate);
  finish_closed();
  REQUIRE_EQ(away.dones, 1);
  REQUIRE(away.done.order < closing.done.order);
}

TEST(its_own_task_may_close_it) {
  start((uvs_options_t){.threads = 2});
  call_on(serial, close_serial, NULL);
  finish_closed();
}

TEST(close_waits_for_a_timer_with_finish_delayed) {
  probe_t timer = {0};

  start((uvs_options_t){.threads = 2, .flags = UVS_FINISH_DELAYED});
  REQUIRE_OK(probe_schedule(serial, &timer, 20));
  finish();
  REQUIRE_EQ(timer.works, 1);
  REQUIRE(timer.work.order < closing.done.order);
}

TEST(it_may_outlive_its_scheduler) {
  probe_t late = {0};

  start((uvs_options_t){.threads = 2});
  fixture_finish();
  REQUIRE_EQ(probe_post(serial, &late), UV_ESHUTDOWN);
  close_serial(NULL);
  REQUIRE_EQ(closing.dones, 1);
  REQUIRE(on_this_thread(&closing.done));
  serial = NULL;
}

/* The scheduler wins if no private thread is left to call back. */
enum { SERIAL_FIRST, SCHEDULER_FIRST };

static race_t race;

static void close_serial_in_race(void* arg) {
  race_delay(&race, SERIAL_FIRST);
  close_serial(arg);
}

TEST_EACH(close_racing_the_schedulers_calls_back_once, 2) {
  RACE_UNTIL(round, 200, race_both_won(&race)) {
    probe_t probe = {0};
    uv_thread_t thread;

    closing.dones = 0;
    start((uvs_options_t){.threads = 2});
    REQUIRE_OK(probe_submit(serial, &probe));
    thread = thread_start(close_serial_in_race, NULL);
    race_delay(&race, SCHEDULER_FIRST);
    fixture_close(_i ? 0 : UVS_FOREVER);
    fixture_finish();
    thread_join(thread);
    REQUIRE_EQ(closing.dones, 1);
    REQUIRE_EQ(probe.dones, 1);
    race_won(&race, closing.done.index == -1 ? SCHEDULER_FIRST : SERIAL_FIRST);
  }
}

TEST(abort_cancels_its_tasks_with_every_thread_stuck) {
  probe_t waiting = {0};
  probe_t post = {0};

  start((uvs_options_t){.threads = 2});
  block_threads(2);
  REQUIRE_OK(probe_post(serial, &post));
  REQUIRE_OK(probe_submit(serial, &waiting));
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  RUN_UNTIL(waiting.dones == 1);
  REQUIRE_EQ(waiting.status, UV_ECANCELED);
  unblock_threads();
  finish();
  REQUIRE_EQ(post.works, 1);
}

TEST(bad_calls_are_refused) {
  uvs_executor_t* other;

  start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_serial_create(NULL, fx.sched), UV_EINVAL);
  REQUIRE_EQ(uvs_serial_create(&other, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_executor_close(fx.pool, NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_executor_close(fx.host, NULL, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_executor_close(uvs_worker(fx.sched, 0), NULL, NULL),
             UV_EINVAL);
  finish();
}

enum { MANY = 100000 };

static void count_post(uvs_task_t* task) {
  REQUIRE(uvs_current() == task->data);
  finished++;
}

static void count_close(void* arg, int status) {
  (void) arg;
  REQUIRE_OK(status);
  finished++;
}

TEST(a_hundred_thousand_take_256_bytes_each) {
  static uvs_executor_t* serials[MANY];
  static uvs_task_t posts[MANY];
  size_t before;

  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = UVS_OFF});
  before = heap_in_use();
  for (int i = 0; i < MANY; i++) {
    REQUIRE_OK(uvs_serial_create(&serials[i], fx.sched));
    posts[i].data = serials[i];
    REQUIRE_OK(uvs_post(serials[i], &posts[i], count_post));
  }
  WAIT_UNTIL(finished == MANY);
  REQUIRE((heap_in_use() - before) / MANY <= 256);

  for (int i = 0; i < MANY; i++) {
    REQUIRE_OK(uvs_executor_close(serials[i], count_close, NULL));
    serials[i] = posts[i].data = NULL;
  }
  fixture_finish();
  REQUIRE_EQ(finished, 2 * MANY);
}
