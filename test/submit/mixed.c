/* Every scheduling feature at once, chosen at random, with a close in the
 * middle. Each accepted task must end once, and each executor close once. */
#include "support/fixture.h"

enum { PRODUCERS = 3, SLOTS = 32, ROUNDS = 12, STEPS = 1500 };

typedef struct {
  uvs_task_t task;
  atomic_int owed;
  int turns;
} slot_t;

typedef struct {
  uint64_t random;
  uvs_executor_t* serial;
  slot_t slots[SLOTS];
} producer_t;

static producer_t producers[PRODUCERS];
static uvs_sched_t* sched;
static atomic_int steps;
static atomic_int open_serials;
static atomic_int meetings;
static atomic_int stopped;

static uint32_t pick(producer_t* self, uint32_t count) {
  self->random = self->random * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t) (self->random >> 33) % count;
}

static int32_t next_policy(uvs_task_t* task, void* data) {
  (void) task;
  (void) data;
  return meetings++ % (UVS_FULL_DISCARD_OLDEST + 1);
}

static void settle(uvs_task_t* task) {
  REQUIRE_EQ(((slot_t*) task)->owed--, 1);
}

static void done(uvs_task_t* task, int status) {
  REQUIRE(status == 0 || status == UV_EOF || status == UV_ECANCELED ||
          status == UV_ETIMEDOUT || status == UV_ENOBUFS);
  settle(task);
}

static int work(uvs_task_t* task) {
  slot_t* slot = (slot_t*) task;

  REQUIRE_EQ(slot->owed, 1);
  if (--slot->turns <= 0)
    return UV_EOF;
  return slot->turns % 2 ? UVS_YIELD : 0;
}

static void count_close(void* arg, int status) {
  (void) arg;
  REQUIRE_OK(status);
  open_serials--;
}

static void close_serial(producer_t* self) {
  if (self->serial != NULL)
    REQUIRE_OK(uvs_executor_close(self->serial, count_close, NULL));
  self->serial = NULL;
}

static uvs_executor_t* pick_executor(producer_t* self) {
  switch (pick(self, 4)) {
    case 0:
      return uvs_worker(sched, pick(self, 2));
    case 1:
      return uvs_host(sched);
    case 2:
      if (self->serial == NULL && uvs_serial_create(&self->serial, sched) == 0)
        open_serials++;
      return self->serial != NULL ? self->serial : uvs_pool(sched);
    default:
      return uvs_pool(sched);
  }
}

static int send_off(producer_t* self, slot_t* slot) {
  uvs_executor_t* executor = pick_executor(self);
  uvs_task_t* task = &slot->task;

  task->reply_to = pick_executor(self);
  task->priority = UVS_PRIORITY_LOW + (int32_t) pick(self, 4);
  task->expire_ms = pick(self, 2);
  slot->turns = (int) pick(self, 6);
  slot->owed = 1;

  switch (pick(self, 5)) {
    case 0:
      return uvs_post(executor, task, settle);
    case 1:
      return uvs_schedule(executor, task, work, done, pick(self, 3));
    case 2:
      return uvs_repeat(
          executor, task, work, done, 0, 1, (uvs_repeat_t) pick(self, 3));
    default:
      return uvs_submit(executor, task, work, done);
  }
}

static void produce(void* arg) {
  producer_t* self = arg;
  int err = 0;

  while (err != UV_ESHUTDOWN) {
    slot_t* slot = &self->slots[pick(self, SLOTS)];

    steps++;
    if (pick(self, 100) == 0) {
      close_serial(self);
      uv_sleep(pick(self, 3));
    } else if (slot->owed == 0) {
      err = send_off(self, slot);
      REQUIRE(err == 0 || err == UV_EAGAIN || err == UV_ESHUTDOWN);
      if (err != 0)
        settle(&slot->task);
    } else if (pick(self, 4) == 0) {
      (void) uvs_cancel(&slot->task);
    } else {
      (void) uvs_reschedule(&slot->task, pick(self, 2));
    }
  }

  close_serial(self);
  stopped++;
}

static void run_round(int seed, uint32_t flags, uint64_t grace_ms) {
  uv_thread_t threads[PRODUCERS];
  uvs_stats_t stats;

  steps = stopped = 0;
  fixture_start((uvs_options_t){.threads = 2,
                                .max_threads = 4,
                                .keep_alive_ms = 1,
                                .queue_capacity = 8,
                                .on_full = next_policy,
                                .flags = flags});
  sched = fx.sched;
  uvs_sched_retain(sched);
  for (int i = 0; i < PRODUCERS; i++) {
    producers[i].random = (uint64_t) seed * PRODUCERS + (uint64_t) i;
    threads[i] = thread_start(produce, &producers[i]);
  }

  RUN_UNTIL(steps > STEPS);
  fixture_close(grace_ms);
  RUN_UNTIL(fx.closed && stopped == PRODUCERS);
  for (int i = 0; i < PRODUCERS; i++) {
    thread_join(threads[i]);
    for (int j = 0; j < SLOTS; j++)
      REQUIRE_EQ(producers[i].slots[j].owed, 0);
  }

  uvs_sched_stats(sched, &stats);
  REQUIRE_EQ(
      stats.enqueued,
      stats.executed + stats.cancelled + stats.expired + stats.discarded);
  REQUIRE_EQ(stats.queue_depth + stats.timers, 0);
  REQUIRE_EQ(open_serials, 0);
  uvs_sched_release(sched);
  sched = NULL;
  fixture_finish();
}

TEST_EACH(every_task_ends_once, 8) {
  const uint32_t flags = (_i & 1 ? UVS_LAZY_START | UVS_CORE_TIMEOUT : 0) |
                         (_i & 2 ? UVS_GROW_WHEN_FULL : 0) |
                         (_i & 4 ? UVS_FINISH_DELAYED : 0);

  for (int round = 0; round < ROUNDS; round++)
    run_round(_i * ROUNDS + round, flags, round % 2 ? 0 : UVS_FOREVER);
}
