/* The number that follows the work. */
#include "support/services.h"

/* Wider than 32 bits, to show that none are lost. */
#define ID UINT64_C(0x123456789abcdef0)

enum { OWN = 7 };

static void require_followed(const probe_t* probe, uint64_t id) {
  ck_assert_uint_eq(probe->work.context, id);
  ck_assert_uint_eq(probe->done.context, id);
}

TEST_EACH(it_follows_posts_tasks_and_timers, 3) {
  probe_t post = {0};
  probe_t task = {0};
  probe_t timer = {0};
  probe_t expiring = {.task.expire_ms = UINT32_MAX};
  uvs_executor_t* executor;

  fixture_start((uvs_options_t){.threads = 1});
  executor = executor_of_kind(_i);
  ck_assert_uint_eq(uvs_context(), 0);
  uvs_context_set(ID);
  REQUIRE_OK(probe_post(executor, &post));
  uvs_context_set(ID + 1);
  REQUIRE_OK(probe_submit(executor, &task));
  uvs_context_set(ID + 2);
  REQUIRE_OK(probe_schedule(executor, &timer, 1));
  uvs_context_set(ID + 3);
  REQUIRE_OK(probe_submit(executor, &expiring));
  uvs_context_set(OWN);
  RUN_UNTIL(post.works && task.dones && timer.dones && expiring.dones);

  ck_assert_uint_eq(post.work.context, ID);
  require_followed(&task, ID + 1);
  require_followed(&timer, ID + 2);
  require_followed(&expiring, ID + 3);
  ck_assert_uint_eq(uvs_context(), OWN);
  fixture_finish();
}

static int change_it_and_run_again(uvs_task_t* task) {
  probe_t* probe = (probe_t*) task;

  REQUIRE(uvs_context() == ID);
  uvs_context_set(OWN);
  if (++probe->works == 6)
    return 1;
  return probe->works % 2 == 1 ? UVS_YIELD : 0;
}

TEST(each_run_of_a_series_starts_with_the_submitters) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  uvs_context_set(ID);
  REQUIRE_OK(uvs_repeat(fx.pool,
                        &probe.task,
                        change_it_and_run_again,
                        probe_done,
                        0,
                        1,
                        UVS_FIXED_RATE));
  RUN_UNTIL(probe.dones);
  ck_assert_uint_eq(probe.done.context, ID);
  fixture_finish();
}

static _Atomic(uint64_t) at_stop;

static int set_own(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) index, (void) data;
  uvs_context_set(OWN);
  return 0;
}

static void note_own(uv_loop_t* loop, int index, void* data) {
  (void) loop, (void) index, (void) data;
  at_stop = uvs_context();
}

TEST(a_private_thread_gets_its_own_back) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){
      .threads = 1, .on_thread_start = set_own, .on_shutdown = note_own});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones);
  require_followed(&probe, 0);
  fixture_finish();
  ck_assert_uint_eq(at_stop, OWN);
}

/* Such tasks use every byte of theirs while they wait. */
TEST_EACH(it_survives_waiting_where_tasks_are_evicted, 2) {
  enum { EVICTED, CANCELLED, WITHOUT, RUN, TASKS };
  probe_t probes[TASKS] = {0};

  fixture_start((uvs_options_t){.threads = 1,
                                .queue_capacity = TASKS - 1,
                                .full_policy = UVS_FULL_DISCARD_OLDEST});
  block_threads(1);
  for (int i = 0; i < TASKS; i++) {
    probes[i].task.expire_ms = _i ? UINT32_MAX : 0;
    uvs_context_set(i == WITHOUT ? 0 : ID + (uint64_t) i);
    REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
  }
  REQUIRE_OK(uvs_cancel(&probes[CANCELLED].task));
  fixture_finish();

  REQUIRE_EQ(probes[EVICTED].status, UV_ENOBUFS);
  ck_assert_uint_eq(probes[EVICTED].done.context, ID + EVICTED);
  REQUIRE_EQ(probes[CANCELLED].status, UV_ECANCELED);
  ck_assert_uint_eq(probes[CANCELLED].done.context, ID + CANCELLED);
  require_followed(&probes[WITHOUT], 0);
  require_followed(&probes[RUN], ID + RUN);
}

static void change_it(uvs_task_t* task) {
  (void) task;
  uvs_context_set(OWN);
}

TEST(a_task_that_the_caller_runs_leaves_the_callers_alone) {
  probe_t waiting = {0};
  uvs_task_t task = {0};

  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_CALLER_RUNS});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &waiting));
  uvs_context_set(ID);
  REQUIRE_OK(uvs_post(fx.pool, &task, change_it));
  ck_assert_uint_eq(uvs_context(), ID);
  fixture_finish();
}

TEST_EACH(a_continuation_has_that_of_the_thread_that_chained_it, 3) {
  latch_t chained = {0};
  probe_t function = {.gate = &chained};
  probe_t next[2] = {0};
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  uvs_context_set(ID);
  future = probe_run(fx.pool, &function);
  for (uint64_t i = 0; i < 2; i++) {
    uvs_context_set(ID + 1 + i);
    probe_then(future, executor_of_kind(_i), &next[i]);
  }
  uvs_context_set(OWN);
  latch_open(&chained);
  RUN_UNTIL(next[0].dones && next[1].dones);

  ck_assert_uint_eq(function.work.context, ID);
  ck_assert_uint_eq(next[0].done.context, ID + 1);
  ck_assert_uint_eq(next[1].done.context, ID + 2);
  ck_assert_uint_eq(uvs_context(), OWN);
  REQUIRE_OK(outcome_of(future));
  fixture_finish();
}

static void note_work(uv_work_t* req) {
  ((probe_t*) req->data)->work = place_here();
}

static void note_after_work(uv_work_t* req, int status) {
  probe_done(req->data, status);
}

TEST(it_follows_a_request) {
  probe_t probe = {0};
  uv_work_t req = {.data = &probe};

  fixture_start((uvs_options_t){.threads = 1});
  uvs_context_set(ID);
  REQUIRE_OK(
      uvs_queue_work(fx.pool, fx.loop, &req, note_work, note_after_work));
  uvs_context_set(OWN);
  RUN_UNTIL(probe.dones);
  require_followed(&probe, ID);
  fixture_finish();
}

enum { ITEMS = 4, BATCH = 2 };

static atomic_int taken;

static int take_batch(uvs_cycle_t* cycle, void* data) {
  uvs_item_t* items[BATCH];

  (void) data;
  REQUIRE(uvs_context() == OWN);
  if (uvs_cycle_take(cycle, items, BATCH) == BATCH) {
    REQUIRE(uvs_context() == ID + (uint64_t) taken);
    REQUIRE(uvs_item_context(items[1]) == ID + (uint64_t) taken + 1);
    taken += BATCH;
  }
  return 0;
}

static void note_drop(uvs_item_t* item, int status, void* data) {
  (void) status, (void) data;
  *(uint64_t*) item->data = uvs_context();
}

TEST_EACH(it_follows_a_services_items, 2) {
  uint64_t at_drop = 0;
  uvs_item_t items[1 + ITEMS] = {{.data = &at_drop}};

  fixture_start((uvs_options_t){.threads = 1});
  service_create((uvs_service_options_t){.executor = _i ? fx.pool : NULL,
                                         .queue_capacity = ITEMS,
                                         .full_policy = UVS_FULL_DISCARD_OLDEST,
                                         .on_drop = note_drop,
                                         .cycle = take_batch});
  for (uint64_t i = 0; i <= ITEMS; i++) {
    uvs_context_set(ID - 1 + i);
    REQUIRE_OK(uvs_service_push(sv.service, &items[i]));
  }
  ck_assert_uint_eq(at_drop, ID - 1);

  uvs_context_set(OWN);
  REQUIRE_OK(uvs_service_start(sv.service));
  RUN_UNTIL(taken == ITEMS);
  REQUIRE_OK(service_stop(UVS_STOP_DRAIN));
  service_finish();
}
