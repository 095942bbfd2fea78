/* What each policy does with a task that meets a full queue. */
#include "support/kinds.h"

enum { CAPACITY = 4, POLICIES = UVS_FULL_DISCARD_OLDEST + 1 };

static uvs_executor_t* executor;
static probe_t queued[CAPACITY];
static probe_t newcomer;

static void start_stuck(int kind, uvs_options_t options) {
  options.threads = 1;
  options.queue_capacity = CAPACITY;
  fixture_start(options);
  executor = kind_open(kind);
  block_threads(1);
}

static void start_full(int kind, uvs_options_t options) {
  start_stuck(kind, options);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK(probe_submit(executor, &queued[i]));
}

static void require_discarded(probe_t* probe) {
  RUN_UNTIL(probe->dones == 1);
  REQUIRE_EQ(probe->status, UV_ENOBUFS);
  REQUIRE_EQ(probe->works, 0);
}

static int counters_add_up(void) {
  uvs_stats_t stats = fixture_stats();

  return stats.queue_depth == 0 &&
         stats.enqueued ==
             stats.executed + stats.cancelled + stats.expired + stats.discarded;
}

static void finish(int queue_full, int rejected, int discarded) {
  unblock_threads();
  RUN_UNTIL(counters_add_up());
  REQUIRE_EQ(fixture_stats().queue_full, queue_full);
  REQUIRE_EQ(fixture_stats().rejected, rejected);
  REQUIRE_EQ(fixture_stats().discarded, discarded);
  kind_finish();
}

static void submit_and_run_here(void* arg) {
  (void) arg;
  REQUIRE_OK(probe_submit(executor, &newcomer));
  REQUIRE_EQ(newcomer.works, 1);
  REQUIRE(on_this_thread(&newcomer.work));
  REQUIRE_EQ(newcomer.dones, 0);
}

TEST_EACH(caller_runs_the_work_and_done_comes_later, 2) {
  start_full(ON_POOL, (uvs_options_t){.full_policy = UVS_FULL_CALLER_RUNS});
  newcomer.result = 42;
  if (_i == 0)
    submit_and_run_here(NULL);
  else
    run_on_plain_thread(submit_and_run_here, NULL);
  RUN_UNTIL(newcomer.dones == 1);
  REQUIRE_EQ(newcomer.status, 42);
  REQUIRE(on_this_thread(&newcomer.done));
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  finish(1, 0, 0);
}

TEST(caller_runs_a_post) {
  start_full(ON_POOL, (uvs_options_t){.full_policy = UVS_FULL_CALLER_RUNS});
  REQUIRE_OK(probe_post(executor, &newcomer));
  REQUIRE_EQ(newcomer.works, 1);
  REQUIRE(on_this_thread(&newcomer.work));
  finish(1, 0, 0);
}

static int yield_twice(uvs_task_t* task) {
  probe_work(task);
  return newcomer.works < 3 ? UVS_YIELD : 0;
}

TEST(a_task_that_the_caller_runs_may_yield) {
  start_full(ON_POOL, (uvs_options_t){.full_policy = UVS_FULL_CALLER_RUNS});
  REQUIRE_OK(uvs_submit(executor, &newcomer.task, yield_twice, probe_done));
  REQUIRE(newcomer.works >= 1);
  finish(1, 0, 0);
  REQUIRE_EQ(newcomer.works, 3);
  REQUIRE_EQ(newcomer.dones, 1);
  REQUIRE_OK(newcomer.status);
}

TEST_EACH(caller_runs_is_for_the_pool_only, 2) {
  start_full(_i == 0 ? ON_WORKER : ON_SERIAL,
             (uvs_options_t){.full_policy = UVS_FULL_CALLER_RUNS});
  REQUIRE_EQ(probe_submit(executor, &newcomer), UV_EAGAIN);
  REQUIRE_EQ(probe_post(executor, &newcomer), UV_EAGAIN);
  finish(2, 2, 0);
  REQUIRE_EQ(newcomer.works + newcomer.dones, 0);
}

TEST_EACH(no_policy_applies_after_shutdown, POLICIES) {
  start_full(ON_POOL, (uvs_options_t){.full_policy = _i});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(probe_submit(executor, &newcomer), UV_ESHUTDOWN);
  kind_finish();
  REQUIRE_EQ(newcomer.works + newcomer.dones, 0);
  REQUIRE_EQ(queued[0].works, 1);
}

TEST_EACH(discard_drops_the_newcomer, PRIVATE_KINDS) {
  start_full(_i, (uvs_options_t){.full_policy = UVS_FULL_DISCARD});
  REQUIRE_OK(probe_submit(executor, &newcomer));
  REQUIRE_EQ(newcomer.dones, 0);
  require_discarded(&newcomer);
  finish(1, 0, 1);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_EQ(queued[i].works, 1);
}

TEST(discard_refuses_a_post) {
  start_full(ON_POOL, (uvs_options_t){.full_policy = UVS_FULL_DISCARD});
  REQUIRE_EQ(probe_post(executor, &newcomer), UV_EAGAIN);
  finish(1, 1, 0);
  REQUIRE_EQ(newcomer.works, 0);
}

static const uvs_options_t evicting = {.full_policy = UVS_FULL_DISCARD_OLDEST};

TEST_EACH(discard_oldest_takes_the_lowest_priority_first, PRIVATE_KINDS) {
  static const int victims[CAPACITY] = {1, 3, 2, 0};
  probe_t newcomers[CAPACITY] = {0};

  queued[0].task.priority = UVS_PRIORITY_HIGH;
  queued[1].task.priority = UVS_PRIORITY_LOW;
  queued[3].task.priority = UVS_PRIORITY_LOW;
  start_full(_i, evicting);
  for (int i = 0; i < CAPACITY; i++) {
    newcomers[i].task.priority = UVS_PRIORITY_HIGH;
    REQUIRE_OK(probe_submit(executor, &newcomers[i]));
    REQUIRE_EQ(queued[victims[i]].dones, 0);
    require_discarded(&queued[victims[i]]);
    REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  }
  finish(CAPACITY, 0, CAPACITY);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_EQ(newcomers[i].works, 1);
}

TEST_EACH(discard_oldest_looks_at_every_executor, (PRIVATE_KINDS * 2)) {
  uvs_executor_t* other;

  start_stuck(_i / 2, evicting);
  other = _i % 2 ? uvs_worker(fx.sched, 0) : fx.pool;
  REQUIRE_OK(probe_submit(executor, &queued[0]));
  for (int i = 1; i < CAPACITY; i++)
    REQUIRE_OK(probe_submit(other, &queued[i]));
  REQUIRE_OK(probe_submit(other, &newcomer));
  RUN_UNTIL(fixture_stats().discarded == 1);
  finish(1, 0, 1);
  REQUIRE_EQ(queued[0].status, UV_ENOBUFS);
  REQUIRE_EQ(newcomer.works, 1);
}

TEST(discard_oldest_drops_a_newcomer_that_ranks_below_all) {
  start_full(ON_POOL, evicting);
  newcomer.task.priority = UVS_PRIORITY_LOW;
  REQUIRE_OK(probe_submit(executor, &newcomer));
  require_discarded(&newcomer);
  REQUIRE_EQ(probe_post(executor, &newcomer), UV_EAGAIN);
  finish(2, 1, 1);
}

TEST_EACH(discard_oldest_never_evicts_a_post, PRIVATE_KINDS) {
  probe_t refused = {0};

  start_stuck(_i, evicting);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK((i == 2 ? probe_submit : probe_post)(executor, &queued[i]));
  REQUIRE_OK(probe_post(executor, &newcomer));
  require_discarded(&queued[2]);
  REQUIRE_EQ(probe_submit(executor, &refused), UV_EAGAIN);
  finish(2, 1, 1);
  REQUIRE_EQ(queued[0].works + queued[1].works + queued[3].works, 3);
  REQUIRE_EQ(newcomer.works, 1);
}

/* The tasks are queued first, so the thread may have taken them as a batch. */
TEST_EACH(discard_oldest_never_evicts_a_running_task, PRIVATE_KINDS) {
  latch_t gate = {0};
  probe_t filler = {0};

  queued[0].gate = &gate;
  start_full(_i, evicting);
  unblock_threads();
  WAIT_UNTIL(queued[0].works == 1);
  REQUIRE_OK(probe_submit(executor, &filler));
  REQUIRE_OK(probe_submit(executor, &newcomer));
  require_discarded(&queued[1]);
  latch_open(&gate);
  finish(1, 0, 1);
  REQUIRE_OK(queued[0].status);
}

static struct {
  int calls;
  int32_t policy;
  uvs_task_t* task;
  place_t place;
} choice;

static int32_t choose(uvs_task_t* task, void* data) {
  REQUIRE(data == &choice);
  choice.calls++;
  choice.task = task;
  choice.place = place_here();
  /* No lock may be held. */
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  return choice.policy;
}

static int submit_with(int32_t policy, probe_t* probe) {
  int calls = choice.calls;
  int err;

  choice.policy = policy;
  err = probe_submit(executor, probe);
  REQUIRE_EQ(choice.calls, calls + 1);
  REQUIRE(choice.task == &probe->task);
  REQUIRE(on_this_thread(&choice.place));
  return err;
}

TEST(on_full_picks_a_policy_for_each_task) {
  probe_t run = {0};
  probe_t dropped = {0};

  start_full(ON_POOL, (uvs_options_t){.on_full = choose, .data = &choice});
  REQUIRE_EQ(choice.calls, 0);
  REQUIRE_EQ(submit_with(UVS_FULL_REJECT, &newcomer), UV_EAGAIN);
  REQUIRE_EQ(submit_with(UVS_FULL_BLOCK, &newcomer), UV_EAGAIN);
  REQUIRE_EQ(submit_with(POLICIES, &newcomer), UV_EAGAIN);
  REQUIRE_OK(submit_with(UVS_FULL_CALLER_RUNS, &run));
  REQUIRE_EQ(run.works, 1);
  REQUIRE_OK(submit_with(UVS_FULL_DISCARD, &dropped));
  require_discarded(&dropped);
  REQUIRE_OK(submit_with(UVS_FULL_DISCARD_OLDEST, &newcomer));
  require_discarded(&queued[0]);
  finish(6, 3, 2);
}

static int32_t evict_once_drained(uvs_task_t* task, void* data) {
  (void) task;
  (void) data;
  unblock_threads();
  WAIT_UNTIL(queued[CAPACITY - 1].works == 1);
  return UVS_FULL_DISCARD_OLDEST;
}

TEST(discard_oldest_takes_the_room_that_its_victims_left_by_starting) {
  start_full(ON_POOL, (uvs_options_t){.on_full = evict_once_drained});
  REQUIRE_OK(probe_submit(executor, &newcomer));
  finish(1, 0, 0);
  REQUIRE_EQ(newcomer.works, 1);
}

static atomic_int meetings;

static int32_t count_meeting(uvs_task_t* task, void* data) {
  (void) task;
  (void) data;
  return meetings++ % POLICIES;
}

enum { PRODUCERS = 4, EACH = 5000 };

static probe_t storm[PRODUCERS][EACH];
static int results[PRODUCERS][EACH];
static atomic_int offered;
static atomic_int worked;

static int count_work(uvs_task_t* task) {
  worked++;
  return probe_work(task);
}

static void produce(void* arg) {
  const int id = *(int*) arg;
  uvs_executor_t* targets[] = {fx.pool, executor, uvs_worker(fx.sched, 1)};

  for (int i = 0; i < EACH; i++) {
    uvs_task_t* task = &storm[id][i].task;

    task->priority = UVS_PRIORITY_LOW + i % 4;
    offered++;
    results[id][i] = uvs_submit(targets[i % 3], task, count_work, probe_done);
    if (i % 7 == 0)
      (void) uvs_cancel(task);
  }
}

static void check_counters_lag(void) {
  uvs_stats_t stats = fixture_stats();

  REQUIRE(stats.executed <= (uint64_t) worked);
  REQUIRE(stats.enqueued + stats.rejected <= (uint64_t) offered);
  REQUIRE(stats.queue_depth <= CAPACITY);
  run_host_once();
}

TEST(every_task_is_accounted_for_under_all_policies_at_once) {
  int ids[PRODUCERS];
  uv_thread_t threads[PRODUCERS];
  int rejected = 0;
  int discarded = 0;

  fixture_start((uvs_options_t){
      .threads = 2, .queue_capacity = CAPACITY, .on_full = count_meeting});
  executor = kind_open(ON_SERIAL);
  for (int i = 0; i < PRODUCERS; i++) {
    ids[i] = i;
    threads[i] = thread_start(produce, &ids[i]);
  }
  REPEAT_UNTIL(offered == PRODUCERS * EACH, check_counters_lag());

  for (int id = 0; id < PRODUCERS; id++) {
    thread_join(threads[id]);
    for (int i = 0; i < EACH; i++) {
      probe_t* probe = &storm[id][i];
      int accepted = results[id][i] == 0;

      REQUIRE(accepted || results[id][i] == UV_EAGAIN);
      RUN_UNTIL(probe->dones == accepted);
      REQUIRE_EQ(probe->works, accepted && probe->status == 0);
      rejected += !accepted;
      discarded += probe->status == UV_ENOBUFS;
    }
  }
  REQUIRE_EQ(fixture_stats().enqueued, PRODUCERS * EACH - rejected);
  finish(meetings, rejected, discarded);
}
