/* Shutdown, abort and wait. */
#include "support/fixture.h"

static int stop(int by_abort) {
  return by_abort ? uvs_sched_abort(fx.sched) : uvs_sched_shutdown(fx.sched);
}

TEST(shutdown_runs_all_that_was_queued) {
  static probe_t probes[1000];

  fixture_start((uvs_options_t){.threads = 2});
  block_threads(2);
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_submit(executor_of_kind(i % 3), &probes[i]));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  fixture_finish();
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE(probes[i].works == 1 && probes[i].dones == 1 &&
            probes[i].status == 0);
}

static void be_refused(void* arg) {
  probe_t probe = {0};

  (void) arg;
  REQUIRE_EQ(probe_post(fx.pool, &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_submit(uvs_worker(fx.sched, 0), &probe), UV_ESHUTDOWN);
}

TEST_EACH(other_threads_are_refused, 2) {
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(stop(_i));
  be_refused(NULL);
  run_on_plain_thread(be_refused, NULL);
  fixture_finish();
}

static probe_t child;

static int submit_child(uvs_task_t* task) {
  probe_work(task);
  return probe_submit(uvs_worker(fx.sched, 1), &child);
}

TEST_EACH(its_own_threads_may_submit_until_abort, 2) {
  latch_t gate = {0};
  probe_t parent = {.gate = &gate};

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, 0), &parent.task, submit_child, probe_done));
  WAIT_UNTIL(parent.works == 1);
  REQUIRE_OK(stop(_i));
  /* Time enough for the idle thread to end, if it wrongly would. */
  run_host_for(20);
  latch_open(&gate);
  fixture_finish();
  REQUIRE_EQ(parent.status, _i ? UV_ESHUTDOWN : 0);
  REQUIRE(child.works == !_i && child.dones == !_i);
}

TEST(abort_cancels_three_of_five_and_tells_the_two_that_run) {
  probe_t probes[5] = {0};
  int ran = 0;

  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < 5; i++) {
    probes[i].until_cancelled = 1;
    REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
  }
  WAIT_UNTIL(probes[0].works + probes[1].works + probes[2].works +
                 probes[3].works + probes[4].works ==
             2);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  fixture_finish();
  for (int i = 0; i < 5; i++) {
    REQUIRE_EQ(probes[i].dones, 1);
    REQUIRE_EQ(probes[i].status, probes[i].works ? 0 : UV_ECANCELED);
    ran += probes[i].works;
  }
  REQUIRE_EQ(ran, 2);
}

TEST_EACH(abort_delivers_done_with_all_threads_stuck_and_spares_posts, 2) {
  probe_t submitted = {0};
  probe_t posted = {0};

  fixture_start((uvs_options_t){.threads = 2});
  block_threads(2);
  REQUIRE_OK(probe_post(executor_of_kind(_i), &posted));
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &submitted));
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_EQ(submitted.dones, 0);
  RUN_UNTIL(submitted.dones == 1);
  REQUIRE_EQ(submitted.status, UV_ECANCELED);
  REQUIRE_EQ(fixture_stats().queue_depth, 1);
  fixture_finish();
  REQUIRE(posted.works == 1 && submitted.works == 0);
}

TEST_EACH(a_yielding_task_outlives_shutdown_but_not_abort, 3) {
  probe_t probe = {.result = UVS_YIELD};
  int works;

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &probe));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  works = probe.works;
  RUN_UNTIL(probe.works > works + 100);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ECANCELED);
  fixture_finish();
}

static void stop_from_task(uvs_task_t* task) {
  REQUIRE_EQ(uvs_sched_wait(fx.sched, 0), UV_EINVAL);
  REQUIRE_OK(stop(*(int*) task->data));
  REQUIRE_EQ(uvs_sched_wait(fx.sched, UVS_FOREVER), UV_EINVAL);
}

TEST_EACH(a_task_may_stop_its_scheduler_but_not_wait_for_it, 2) {
  uvs_task_t task = {.data = &_i};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_post(fx.pool, &task, stop_from_task));
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  fixture_finish();
}

TEST(a_timed_wait_never_ends_early) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_sched_wait(fx.sched, 0), UV_ETIMEDOUT);
  block_threads(1);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  for (uint64_t ms = 0; ms < 12; ms++) {
    uint64_t start = uv_hrtime();

    REQUIRE_EQ(uvs_sched_wait(fx.sched, ms), UV_ETIMEDOUT);
    REQUIRE(ms_since(start) >= ms);
  }
  fixture_finish();
}

static int take_a_while(uvs_task_t* task) {
  uv_sleep(20);
  return probe_work(task);
}

/* Each overflows somewhere on its way to uv_cond_timedwait(). */
static const uint64_t long_waits[] = {UVS_FOREVER,
                                      UVS_FOREVER - 1,
                                      UINT64_MAX / NS_PER_MS,
                                      UINT64_MAX / NS_PER_MS + 1,
                                      INT64_MAX};

TEST_EACH(the_longest_waits_last_and_run_no_callback, COUNT_OF(long_waits)) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, take_a_while, probe_done));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_OK(uvs_sched_wait(fx.sched, long_waits[_i]));
  REQUIRE(probe.works == 1 && probe.dones == 0);
  REQUIRE_OK(uvs_sched_wait(fx.sched, 0));
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
}

static void wait_for_end(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_sched_wait(fx.sched, UVS_FOREVER));
}

TEST(every_waiter_is_woken) {
  uv_thread_t waiters[3];

  fixture_start((uvs_options_t){0});
  for (int i = 0; i < 3; i++)
    waiters[i] = thread_start(wait_for_end, NULL);
  run_host_for(10);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  for (int i = 0; i < 3; i++)
    thread_join(waiters[i]);
  fixture_finish();
}

static void submit_to_host(uvs_task_t* task) {
  uv_sleep(20);
  REQUIRE_OK(probe_submit(fx.host, &child));
  latch_open(task->data);
}

/* The debt to the threads arises before the wait, or during it. */
TEST_EACH(waiting_for_threads_that_wait_for_the_caller_is_refused, 2) {
  latch_t submitted = {0};
  uvs_task_t task = {.data = &submitted};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_post(fx.pool, &task, submit_to_host));
  if (_i == 0)
    latch_wait(&submitted);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(uvs_sched_wait(fx.sched, DEADLINE_MS), UV_EBUSY);
  RUN_UNTIL(child.dones == 1);
  REQUIRE_OK(uvs_sched_wait(fx.sched, DEADLINE_MS));
  fixture_finish();
}
