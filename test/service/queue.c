#include "support/services.h"

enum { JOBS = 20000, PRODUCERS = 4, BATCH = 4 };

static job_t jobs[JOBS];
static atomic_int taken;
static int order[JOBS];
static size_t first_batch;

static int take_batch(uvs_cycle_t* cycle, void* data) {
  uvs_item_t* items[BATCH];
  size_t count = uvs_cycle_take(cycle, items, BATCH);

  (void) data;
  if (sv.cycles == 1 && first_batch == SIZE_MAX)
    first_batch = count;
  for (size_t i = 0; i < count; i++) {
    job_t* job = (job_t*) items[i];

    job->taken++;
    order[taken++] = (int) (job - jobs);
  }
  return 0;
}

static void create_queue(int capacity, int policy) {
  fixture_start((uvs_options_t){.threads = 1});
  service_create((uvs_service_options_t){.executor = fx.pool,
                                         .queue_capacity = capacity,
                                         .full_policy = policy,
                                         .cycle = take_batch});
}

static int push(int index) {
  return uvs_service_push(sv.service, &jobs[index].item);
}

static void push_first(int count) {
  for (int i = 0; i < count; i++)
    REQUIRE_OK(push(i));
}

static void require_handed_back(int from, int to, int status) {
  for (int i = from; i < to; i++) {
    REQUIRE_EQ(jobs[i].taken, 0);
    REQUIRE_EQ(jobs[i].dropped, 1);
    REQUIRE_EQ(jobs[i].status, status);
  }
}

TEST(items_from_before_the_start_come_in_batches_by_priority) {
  static const int priorities[] = {-1, 0, 2, 0, 1, 2};
  static const int expected[] = {2, 5, 4, 1, 3, 0};

  create_queue(8, UVS_FULL_REJECT);
  for (int i = 0; i < COUNT_OF(priorities); i++)
    jobs[i].item.priority = priorities[i];
  push_first(COUNT_OF(priorities));
  first_batch = SIZE_MAX;
  REQUIRE_OK(uvs_service_start(sv.service));
  WAIT_UNTIL(service_stats().cycles == 2);

  for (int i = 0; i < COUNT_OF(expected); i++)
    REQUIRE_EQ(order[i], expected[i]);
  REQUIRE_EQ(first_batch, BATCH);
  service_finish();
}

TEST(an_empty_queue_runs_a_cycle_only_on_a_wake) {
  create_queue(8, UVS_FULL_REJECT);
  REQUIRE_OK(uvs_service_start(sv.service));
  run_host_for(10);
  REQUIRE_EQ(sv.cycles, 0);
  uvs_service_wake(sv.service);
  WAIT_UNTIL(sv.cycles == 1);
  service_finish();
  REQUIRE_EQ(sv.cycles, 1);
}

TEST(the_last_item_before_a_silence_is_taken) {
  create_queue(1, UVS_FULL_REJECT);
  REQUIRE_OK(uvs_service_start(sv.service));
  for (int i = 0; i < 3000; i++) {
    REQUIRE_OK(push(0));
    WAIT_UNTIL(taken == i + 1);
  }
  service_finish();
}

TEST(refuses_bad_items) {
  create_queue(8, UVS_FULL_REJECT);
  push_first(1);
  REQUIRE_EQ(push(0), UV_EBUSY);
  jobs[1].item.priority = UVS_PRIORITY_CRITICAL + 1;
  REQUIRE_EQ(push(1), UV_EINVAL);
  service_finish();
  require_handed_back(0, 1, UV_ECANCELED);
}

TEST_EACH(a_full_queue_refuses_a_loop_thread, 3) {
  static const int policies[] = {
      UVS_FULL_BLOCK, UVS_FULL_REJECT, UVS_FULL_CALLER_RUNS};

  create_queue(2, policies[_i]);
  push_first(2);
  REQUIRE_EQ(push(2), UV_EAGAIN);
  REQUIRE_EQ(service_stats().rejected, 1);
  REQUIRE_OK(uvs_service_start(sv.service));
  WAIT_UNTIL(taken == 2);
  REQUIRE_OK(push(2));
  WAIT_UNTIL(taken == 3);
  service_finish();
}

TEST(discard_drops_the_newcomer) {
  create_queue(2, UVS_FULL_DISCARD);
  push_first(3);
  require_handed_back(2, 3, UV_ENOBUFS);
  service_finish();
  require_handed_back(0, 2, UV_ECANCELED);
}

TEST(discard_oldest_drops_the_oldest_of_the_lowest) {
  create_queue(3, UVS_FULL_DISCARD_OLDEST);
  jobs[0].item.priority = UVS_PRIORITY_HIGH;
  jobs[4].item.priority = UVS_PRIORITY_LOW;
  push_first(5);
  require_handed_back(1, 2, UV_ENOBUFS);
  require_handed_back(4, 5, UV_ENOBUFS);
  REQUIRE_EQ(service_stats().dropped, 2);
  REQUIRE_EQ(service_stats().queue_depth, 3);
  service_finish();
}

static void push_in_vain(void* arg) {
  *(atomic_int*) arg = push(1);
}

TEST(a_stop_releases_a_blocked_pusher) {
  atomic_int result = 1;
  uv_thread_t pusher;

  create_queue(1, UVS_FULL_BLOCK);
  push_first(1);
  pusher = thread_start(push_in_vain, &result);
  run_host_for(20);
  REQUIRE_EQ(result, 1);
  REQUIRE_OK(service_stop(UVS_STOP_NOW));
  thread_join(pusher);
  REQUIRE_EQ(result, UV_ESHUTDOWN);
  service_finish();
}

static void push_again(void* arg) {
  *(atomic_int*) arg = push(0);
}

TEST(an_item_that_is_queued_is_refused_without_waiting_for_room) {
  atomic_int result = 1;
  uv_thread_t pusher;

  create_queue(1, UVS_FULL_BLOCK);
  push_first(1);
  pusher = thread_start(push_again, &result);
  WAIT_UNTIL(result == UV_EBUSY);
  thread_join(pusher);
  service_finish();
}

static void push_while_queued(void* arg) {
  atomic_int* result = arg;

  do
    *result = push(0);
  while (*result == UV_EBUSY);
}

/* For ThreadSanitizer: both sides look at the item. */
TEST(an_item_may_be_pushed_again_while_it_is_handed_back) {
  atomic_int result = 1;
  uv_thread_t pusher;

  create_queue(2, UVS_FULL_REJECT);
  push_first(1);
  pusher = thread_start(push_while_queued, &result);
  WAIT_UNTIL(result == UV_EBUSY);
  REQUIRE_OK(service_stop(UVS_STOP_NOW));
  thread_join(pusher);
  REQUIRE_EQ(result, UV_ESHUTDOWN);
  REQUIRE_EQ(jobs[0].dropped, 1);
  service_finish();
}

static int take_batch_and_sleep(uvs_cycle_t* cycle, void* data) {
  take_batch(cycle, data);
  return sleep_forever(cycle, data);
}

static void start_sleepy_queue(int count) {
  fixture_start((uvs_options_t){.threads = 1});
  service_create((uvs_service_options_t){.executor = fx.pool,
                                         .queue_capacity = count,
                                         .cycle = take_batch_and_sleep});
  push_first(count);
  REQUIRE_OK(uvs_service_start(sv.service));
  WAIT_UNTIL(service_stats().cycles == 1);
}

TEST(room_is_announced_at_half_full) {
  probe_t reader = {0};
  uvs_future_t* room;

  start_sleepy_queue(4 * BATCH);
  REQUIRE_OK(uvs_service_when_room(sv.service, &room));
  probe_then(room, fx.host, &reader);
  REQUIRE_EQ(uvs_future_status(room), UVS_PENDING);
  uvs_future_release(room);

  uvs_service_wake(sv.service);
  RUN_UNTIL(reader.dones == 1);
  REQUIRE_OK(reader.status);
  REQUIRE_OK(uvs_service_when_room(sv.service, &room));
  REQUIRE_OK(outcome_of(room));
  service_finish();
}

TEST_EACH(ending_at_once_hands_each_item_back, 2) {
  uvs_future_t* room;

  start_sleepy_queue(4 * BATCH);
  REQUIRE_OK(uvs_service_when_room(sv.service, &room));
  REQUIRE_OK(_i == 0 ? uvs_service_stop(sv.service, UVS_STOP_NOW)
                     : uvs_sched_abort(fx.sched));
  REQUIRE_EQ(outcome_of(room), UV_ESHUTDOWN);
  WAIT_UNTIL(sv.exits == 1);
  require_handed_back(BATCH, 4 * BATCH, UV_ECANCELED);
  REQUIRE_EQ(push(0), UV_ESHUTDOWN);
  service_finish();
}

TEST(a_drain_skips_sleeps_and_takes_everything) {
  start_sleepy_queue(100);
  REQUIRE_OK(service_stop(UVS_STOP_DRAIN));
  REQUIRE_EQ(taken, 100);

  REQUIRE_OK(uvs_service_start(sv.service));
  push_first(1);
  WAIT_UNTIL(taken == 101);
  service_finish();
}

TEST_EACH(a_drain_waits_for_a_resume_or_a_stop, 2) {
  start_sleepy_queue(2 * BATCH);
  REQUIRE_OK(uvs_service_pause(sv.service, NULL));
  REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_DRAIN));
  REQUIRE_EQ(push(0), UV_ESHUTDOWN);
  run_host_for(10);
  REQUIRE_EQ(sv.exits, 0);

  if (_i == 0)
    uvs_service_resume(sv.service);
  REQUIRE_OK(service_stop(_i == 0 ? UVS_STOP_DRAIN : UVS_STOP_NOW));
  REQUIRE_EQ(taken, _i == 0 ? 2 * BATCH : BATCH);
  service_finish();
}

static int take_nothing(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  return UV_ENOSPC;
}

TEST(a_drain_that_gets_nowhere_ends) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){
      .executor = fx.pool, .queue_capacity = 2, .cycle = take_nothing});
  push_first(2);
  REQUIRE_OK(service_stop(UVS_STOP_DRAIN));
  require_handed_back(0, 2, UV_ECANCELED);
  service_finish();
}

static int take_batch_and_await(uvs_cycle_t* cycle, void* future) {
  take_batch(cycle, NULL);
  return sv.cycles == 1 ? uvs_cycle_await(cycle, future) : 0;
}

TEST(a_drain_lets_an_await_finish) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .queue_capacity = 1,
                                        .cycle = take_batch_and_await,
                                        .data = pair.future});
  push_first(1);
  REQUIRE_OK(uvs_service_stop(sv.service, UVS_STOP_DRAIN));
  run_host_for(10);
  REQUIRE_EQ(sv.exits, 0);
  pair_settle(pair, 0);
  REQUIRE_OK(service_outcome());
  REQUIRE_EQ(sv.cycles, 2);
  pair_release(pair);
  service_finish();
}

static int leave_it_to_the_other(uvs_cycle_t* cycle, void* data) {
  return uvs_cycle_consumer(cycle) == 0 ? sleep_forever(cycle, data)
                                        : take_batch(cycle, data);
}

TEST(an_item_that_one_consumer_leaves_goes_to_another) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .consumers = 2,
                                        .queue_capacity = 1,
                                        .cycle = leave_it_to_the_other});
  run_host_for(10);
  push_first(1);
  WAIT_UNTIL(taken == 1);
  service_finish();
}

static int accepted[JOBS];

static void produce(void* first) {
  for (int i = *(int*) first; i < JOBS; i += PRODUCERS) {
    jobs[i].item.priority = i % 3;
    accepted[i] = push(i) == 0;
  }
}

enum { TO_THE_END, STOPPED, DRAINED, ABORTED, ON_GLOBAL_POOL, EVICTING, CASES };

TEST_EACH(each_accepted_item_is_taken_or_handed_back_once, CASES) {
  uv_thread_t threads[PRODUCERS];
  int firsts[PRODUCERS];

  fixture_start((uvs_options_t){.threads = 2});
  service_start((uvs_service_options_t){
      .executor = _i == ON_GLOBAL_POOL ? NULL : fx.pool,
      .consumers = 4,
      .queue_capacity = 64,
      .full_policy = _i == EVICTING ? UVS_FULL_DISCARD_OLDEST : UVS_FULL_BLOCK,
      .cycle = take_batch});
  for (int i = 0; i < PRODUCERS; i++) {
    firsts[i] = i;
    threads[i] = thread_start(produce, &firsts[i]);
  }

  if (_i == STOPPED || _i == DRAINED || _i == ABORTED)
    WAIT_UNTIL(taken > 1000);
  else
    RUN_UNTIL(service_stats().pushed == JOBS);
  if (_i == ABORTED)
    REQUIRE_OK(uvs_sched_abort(fx.sched));
  else
    REQUIRE_OK(uvs_service_stop(sv.service,
                                _i == STOPPED ? UVS_STOP_NOW : UVS_STOP_DRAIN));
  REQUIRE_EQ(service_outcome(), _i == ABORTED ? UV_ESHUTDOWN : 0);
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(threads[i]);

  for (int i = 0; i < JOBS; i++)
    REQUIRE_EQ(jobs[i].taken + jobs[i].dropped, accepted[i]);
  REQUIRE_EQ(service_stats().pushed,
             (uint64_t) taken + service_stats().dropped);
  REQUIRE(_i == STOPPED || _i == ABORTED || _i == EVICTING ||
          service_stats().dropped == 0);
  service_finish();
}
