/* One producer's tasks keep their order on a worker or a loop. */
#include "support/fixture.h"

enum { PRODUCERS = 4, TASKS = 5000 };

static probe_t probes[PRODUCERS][TASKS];
static uvs_executor_t* target;
static uvs_executor_t* reply_to;

static void produce(void* row) {
  probe_t* probe = row;

  for (int i = 0; i < TASKS; i++) {
    probe[i].task.reply_to = reply_to;
    REQUIRE_OK(i % 7 == 3 ? probe_post(target, &probe[i])
                          : probe_submit(target, &probe[i]));
  }
}

static void require_order(const probe_t* probe) {
  int last_work = 0;
  int last_done = 0;

  for (int i = 0; i < TASKS; i++) {
    REQUIRE(probe[i].work.order > last_work);
    last_work = probe[i].work.order;
    if (i % 7 != 3) {
      REQUIRE(probe[i].done.order > last_done);
      last_done = probe[i].done.order;
    }
  }
}

static void start(int variant) {
  fixture_start((uvs_options_t){.threads = 3});
  target = variant & 1 ? fx.host : uvs_worker(fx.sched, 0);
  reply_to = variant & 2 ? fx.host : uvs_worker(fx.sched, 1);
}

TEST_EACH(from_plain_threads, 4) {
  uv_thread_t producers[PRODUCERS];

  start(_i);
  for (int i = 0; i < PRODUCERS; i++)
    producers[i] = thread_start(produce, probes[i]);
  for (int i = 0; i < PRODUCERS; i++) {
    RUN_UNTIL(probes[i][TASKS - 1].dones == 1);
    thread_join(producers[i]);
  }
  fixture_finish();
  for (int i = 0; i < PRODUCERS; i++)
    require_order(probes[i]);
}

static void produce_in_task(uvs_task_t* task) {
  produce(probes[0]);
  latch_open(task->data);
}

TEST_EACH(from_a_task_on_the_same_executor, 4) {
  latch_t produced = {0};
  uvs_task_t task = {.data = &produced};

  start(_i);
  REQUIRE_OK(uvs_post(target, &task, produce_in_task));
  RUN_UNTIL(produced.open);
  fixture_finish();
  require_order(probes[0]);
}
