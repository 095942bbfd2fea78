/* The bounded queue, with UVS_FULL_REJECT and UVS_FULL_BLOCK. */
#include "support/fixture.h"

enum { CAPACITY = 4 };

static probe_t queued[CAPACITY];
static probe_t extra;

static void fill_queue(void) {
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK(probe_submit(
        i % 2 ? fx.pool : uvs_worker(fx.sched, (uint64_t) i / 2), &queued[i]));
}

static void start_full(int policy) {
  fixture_start((uvs_options_t){.name = "full",
                                .threads = 2,
                                .queue_capacity = CAPACITY,
                                .full_policy = policy});
  block_threads(2);
  fill_queue();
}

static void be_refused(void* arg) {
  (void) arg;
  REQUIRE_EQ(probe_submit(fx.pool, &extra), UV_EAGAIN);
  REQUIRE_EQ(probe_post(uvs_worker(fx.sched, 1), &extra), UV_EAGAIN);
}

TEST(the_bound_is_exact_and_a_refused_task_can_be_submitted_again) {
  start_full(UVS_FULL_REJECT);
  be_refused(NULL);
  run_on_plain_thread(be_refused, NULL);
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  REQUIRE_EQ(fixture_stats().queue_full, 4);
  REQUIRE_EQ(fixture_stats().rejected, 4);

  unblock_threads();
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(extra.works + extra.dones, 0);
  REQUIRE_OK(probe_submit(fx.pool, &extra));
  fixture_finish();
  REQUIRE(extra.works == 1 && extra.dones == 1);
}

TEST_EACH(the_default_bound_is_65536_and_can_be_lifted, 2) {
  static probe_t probes[65536];

  fixture_start(
      (uvs_options_t){.threads = 1, .queue_capacity = _i ? UVS_OFF : 0});
  block_threads(1);
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_post(fx.pool, &probes[i]));
  REQUIRE_EQ(probe_post(fx.pool, &extra), _i ? 0 : UV_EAGAIN);
  fixture_finish();
}

TEST(a_slot_is_free_once_its_task_starts_and_no_sooner) {
  latch_t gate = {0};
  probe_t last = {0};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = CAPACITY});
  block_threads(1);
  for (int i = 0; i < CAPACITY; i++) {
    queued[i].gate = &gate;
    REQUIRE_OK(probe_submit(fx.pool, &queued[i]));
  }
  unblock_threads();
  WAIT_UNTIL(queued[0].works == 1);
  REQUIRE_OK(probe_submit(fx.pool, &last));
  be_refused(NULL);
  latch_open(&gate);
  fixture_finish();
}

TEST_EACH(cancelling_frees_the_slot, 2) {
  probe_t last = {0};

  start_full(UVS_FULL_REJECT);
  REQUIRE_OK(uvs_cancel(&queued[_i].task));
  REQUIRE_OK(probe_submit(fx.pool, &last));
  be_refused(NULL);
  fixture_finish();
}

TEST(the_host_has_no_bound) {
  static probe_t probes[10 * CAPACITY];

  start_full(UVS_FULL_REJECT);
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_post(fx.host, &probes[i]));
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  RUN_UNTIL(probes[COUNT_OF(probes) - 1].works == 1);
  fixture_finish();
}

static void post_continuation(uvs_task_t* task) {
  probe_work(task);
  REQUIRE_OK(probe_post(uvs_current(), &extra));
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY + 1);
}

static int yield_once(uvs_task_t* task) {
  probe_work(task);
  return ((probe_t*) task)->works == 1 ? UVS_YIELD : 0;
}

TEST_EACH(a_task_can_post_its_continuation_to_a_full_queue, 4) {
  latch_t gate = {0};
  probe_t parent = {.gate = &gate};

  fixture_start((uvs_options_t){
      .threads = 1,
      .queue_capacity = CAPACITY,
      .full_policy = _i < 2 ? UVS_FULL_BLOCK : UVS_FULL_REJECT});
  REQUIRE_OK(
      uvs_post(executor_of_kind(_i % 2), &parent.task, post_continuation));
  WAIT_UNTIL(parent.works == 1);
  fill_queue();
  latch_open(&gate);
  WAIT_UNTIL(extra.works == 1);
  fixture_finish();
}

TEST(yields_and_dones_pass_a_full_queue) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};

  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = CAPACITY});
  block_threads(1);
  probe.task.reply_to = fx.pool;
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, yield_once, probe_done));
  WAIT_UNTIL(probe.works == 1);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK(probe_post(uvs_worker(fx.sched, 0), &queued[i]));
  latch_open(&gate);
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE(probe.works == 2 && probe.status == 0);
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  fixture_finish();
}

static atomic_int refused;

static void be_refused_in_task(uvs_task_t* task) {
  be_refused(task);
  refused = 1;
}

static void run_attached_loop(void* arg) {
  uv_loop_t loop;
  uvs_executor_t* attached;
  uvs_task_t task = {0};

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uvs_loop_attach(&attached, &loop));
  be_refused(arg);
  REQUIRE_OK(uvs_post(attached, &task, be_refused_in_task));
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uvs_executor_close(attached, NULL, NULL));
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
}

TEST(the_host_thread_never_waits_for_room) {
  uvs_task_t task = {0};

  start_full(UVS_FULL_BLOCK);
  be_refused(NULL);
  REQUIRE_OK(uvs_post(fx.host, &task, be_refused_in_task));
  RUN_UNTIL(refused);
  fixture_finish();
}

TEST(an_attached_loop_never_waits_for_room) {
  start_full(UVS_FULL_BLOCK);
  run_on_plain_thread(run_attached_loop, NULL);
  REQUIRE(refused);
  fixture_finish();
}

TEST(another_schedulers_task_is_bound_and_never_waits) {
  uvs_sched_t* other;
  uvs_task_t task = {0};

  start_full(UVS_FULL_BLOCK);
  REQUIRE_OK(uvs_sched_create(&other, &(uvs_options_t){.host = fx.loop}));
  REQUIRE_OK(uvs_post(uvs_pool(other), &task, be_refused_in_task));
  WAIT_UNTIL(refused);
  REQUIRE_OK(uvs_sched_close(other, UVS_FOREVER, NULL, NULL));
  fixture_finish();
}

static void overfill(uv_timer_t* timer) {
  fill_queue();
  be_refused_in_task(NULL);
  uv_close((uv_handle_t*) timer, NULL);
}

static void start_timer(uvs_task_t* task) {
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), task->data));
  REQUIRE_OK(uv_timer_start(task->data, overfill, 0, 0));
}

TEST(a_libuv_callback_on_a_private_loop_is_bound_and_never_waits) {
  uv_timer_t timer;
  uvs_task_t task = {.data = &timer};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = CAPACITY});
  REQUIRE_OK(uvs_post(fx.pool, &task, start_timer));
  WAIT_UNTIL(refused);
  fixture_finish();
}

static void submit_extra(void* result) {
  *(int*) result = probe_submit(fx.pool, &extra);
}

static uv_thread_t start_blocked_producer(int* result) {
  uv_thread_t producer;

  start_full(UVS_FULL_BLOCK);
  producer = thread_start(submit_extra, result);
  WAIT_UNTIL(fixture_stats().queue_full == 1);
  return producer;
}

TEST_EACH(a_plain_thread_waits_until_a_task_starts_or_is_cancelled, 2) {
  int result = 1;
  uv_thread_t producer = start_blocked_producer(&result);

  run_host_for(20);
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  if (_i)
    REQUIRE_OK(uvs_cancel(&queued[0].task));
  else
    unblock_threads();
  thread_join(producer);
  REQUIRE_OK(result);
  REQUIRE_EQ(fixture_stats().queue_full, 1);
  REQUIRE_EQ(fixture_stats().rejected, 0);
  REQUIRE_EQ(recorded(UVS_EVENT_QUEUE_FULL).count, 1);
  REQUIRE(recorded(UVS_EVENT_QUEUE_FULL).elapsed_us > 0);
  fixture_finish();
  REQUIRE_EQ(extra.dones, 1);
}

static void post_to_pool(void* probe) {
  REQUIRE_OK(probe_post(fx.pool, probe));
}

/* The thread empties the queue before the first producer is awake, and so
 * signals only once. It takes a few rounds to be sure of that order. */
TEST_EACH(all_waiting_threads_get_in_though_the_pool_then_gets_stuck, 10) {
  probe_t waiting[CAPACITY] = {0};
  uv_thread_t producers[CAPACITY];
  latch_t gate = {0};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = CAPACITY});
  block_threads(1);
  queued[CAPACITY - 1].gate = &gate;
  for (int i = 0; i < CAPACITY; i++)
    post_to_pool(&queued[i]);
  for (int i = 0; i < CAPACITY; i++)
    producers[i] = thread_start(post_to_pool, &waiting[i]);
  WAIT_UNTIL(fixture_stats().queue_full == CAPACITY);
  run_host_for(5);

  unblock_threads();
  WAIT_UNTIL(queued[CAPACITY - 1].works == 1);
  WAIT_UNTIL(fixture_stats().queue_depth == CAPACITY);
  for (int i = 0; i < CAPACITY; i++)
    thread_join(producers[i]);
  latch_open(&gate);
  fixture_finish();
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_EQ(waiting[i].works, 1);
}

TEST_EACH(shutdown_and_abort_release_a_waiting_thread, 2) {
  int result = 1;
  uv_thread_t producer = start_blocked_producer(&result);

  REQUIRE_OK(_i ? uvs_sched_abort(fx.sched) : uvs_sched_shutdown(fx.sched));
  thread_join(producer);
  REQUIRE_EQ(result, UV_ESHUTDOWN);
  fixture_finish();
  REQUIRE_EQ(extra.works + extra.dones, 0);
}

TEST(the_event_is_rate_limited) {
  start_full(UVS_FULL_REJECT);
  for (int i = 0; i < 500; i++)
    be_refused(NULL);
  REQUIRE_EQ(fixture_stats().queue_full, 1000);
  REQUIRE(recorded(UVS_EVENT_QUEUE_FULL).count >= 1);
  REQUIRE(recorded(UVS_EVENT_QUEUE_FULL).count < 100);
  ck_assert_str_eq(recorded(UVS_EVENT_QUEUE_FULL).sched_name, "full");
  fixture_finish();
}

enum { PRODUCERS = 4, TASKS_EACH = 1000 };

static probe_t produced[PRODUCERS][TASKS_EACH];
static atomic_int accepted;

static void produce(void* row) {
  probe_t* probe = row;

  for (int i = 0; i < TASKS_EACH; i++) {
    int err = probe_post(executor_of_kind(i % 2), &probe[i]);

    REQUIRE(err == 0 || err == UV_EAGAIN);
    accepted += err == 0;
  }
}

static void run_producers(void) {
  uv_thread_t producers[PRODUCERS];

  for (int i = 0; i < PRODUCERS; i++)
    producers[i] = thread_start(produce, produced[i]);
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(producers[i]);
}

TEST(racing_producers_fill_the_queue_exactly) {
  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 2500, .full_policy = UVS_FULL_REJECT});
  block_threads(1);
  run_producers();
  REQUIRE_EQ(accepted, 2500);
  REQUIRE_EQ(fixture_stats().rejected, PRODUCERS * TASKS_EACH - 2500);
  fixture_finish();
}

TEST_EACH(no_waiting_producer_is_forgotten, 2) {
  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = _i ? 16 : 1});
  run_producers();
  fixture_finish();
  for (int i = 0; i < PRODUCERS; i++)
    for (int j = 0; j < TASKS_EACH; j++)
      REQUIRE_EQ(produced[i][j].works, 1);
}
