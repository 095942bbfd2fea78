/* uvs_cancel() and uvs_cancelled(). */
#include <stdlib.h>

#include "support/fixture.h"
#include "support/race.h"

TEST_EACH(a_waiting_task_never_runs_even_with_all_threads_stuck, 3) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 2});
  block_threads(2);
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &probe));
  REQUIRE_OK(uvs_cancel(&probe.task));
  REQUIRE_EQ(probe.dones, 0);
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ECANCELED);
  fixture_finish();
  REQUIRE_EQ(probe.works, 0);
  REQUIRE_EQ(probe.dones, 1);
}

TEST_EACH(its_neighbours_still_run_in_order, 3) {
  static probe_t probes[100];
  int order = 0;

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  for (int i = 0; i < 100; i++)
    REQUIRE_OK(probe_submit(executor_of_kind(_i), &probes[i]));
  for (int i = 99; i >= 0; i -= 3)
    REQUIRE_OK(uvs_cancel(&probes[i].task));
  fixture_finish();
  for (int i = 0; i < 100; i++) {
    REQUIRE_EQ(probes[i].dones, 1);
    REQUIRE_EQ(probes[i].works, i % 3 != 0);
    if (probes[i].works) {
      REQUIRE(probes[i].work.order > order);
      order = probes[i].work.order;
    }
  }
}

TEST_EACH(a_task_batched_behind_a_stuck_one_is_cancelled_promptly, 2) {
  latch_t gate = {0};
  probe_t stuck = {.gate = &gate};
  probe_t behind = {0};

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &stuck));
  REQUIRE_OK(probe_submit(executor_of_kind(_i), &behind));
  unblock_threads();
  WAIT_UNTIL(stuck.works == 1);
  REQUIRE_OK(uvs_cancel(&behind.task));
  RUN_UNTIL(behind.dones == 1);
  latch_open(&gate);
  fixture_finish();
  REQUIRE_EQ(behind.works, 0);
}

TEST(a_running_task_is_told_and_keeps_its_result) {
  probe_t probe = {.until_cancelled = 1, .result = 5};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EBUSY);
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(probe.status, 5);
}

static int report_cancelled(uvs_task_t* task) {
  return uvs_cancelled(task);
}

TEST(a_yield_after_a_cancel_ends_the_task_but_not_its_next_submission) {
  probe_t probe = {.until_cancelled = 1, .result = UVS_YIELD};

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EBUSY);
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_ECANCELED);
  REQUIRE_EQ(probe.works, 1);

  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, report_cancelled, probe_done));
  fixture_finish();
  REQUIRE_OK(probe.status);
}

enum { CANCEL_FIRST, START_FIRST };

static race_t race;

static void delay_start(uvs_task_t* task) {
  (void) task;
  race_delay(&race, START_FIRST);
}

/* Gives a cancel that has always found it waiting the time to find it running.
 */
static int work_and_linger(uvs_task_t* task) {
  int result = probe_work(task);

  if (!race_both_won(&race))
    race_delay(&race, CANCEL_FIRST);
  return result;
}

TEST_EACH(a_task_that_always_yields_can_be_cancelled, 3) {
  fixture_start((uvs_options_t){.threads = 2});
  /* On the host there is no race, as the same thread runs and cancels it. */
  RACE_UNTIL(round, 50, _i == KIND_HOST || race_both_won(&race)) {
    probe_t probe = {.result = UVS_YIELD};
    int err;
    int works;

    REQUIRE_OK(uvs_submit(
        executor_of_kind(_i), &probe.task, work_and_linger, probe_done));
    RUN_UNTIL(probe.works > round % 50);
    /* If it has never been found waiting, other tasks take its threads. */
    if (round >= 50) {
      race_occupy_workers(delay_start);
      race_delay(&race, START_FIRST);
    }
    err = uvs_cancel(&probe.task);
    works = probe.works;
    REQUIRE(err == 0 || err == UV_EBUSY);
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
    REQUIRE_EQ(probe.status, UV_ECANCELED);
    REQUIRE(probe.works <= works + (err == UV_EBUSY));
    if (_i != KIND_HOST)
      race_won(&race, err == 0 ? CANCEL_FIRST : START_FIRST);
  }
  fixture_finish();
}

TEST(a_finished_task_keeps_its_result) {
  probe_t probe = {.result = 5};
  probe_t next = {0};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(probe_post(fx.pool, &next));
  WAIT_UNTIL(next.works == 1);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EBUSY);
  fixture_finish();
  REQUIRE_EQ(probe.status, 5);
}

TEST(a_second_cancel_adds_no_done_and_an_idle_task_is_refused) {
  probe_t probe = {0};
  int err;

  REQUIRE_EQ(uvs_cancel(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EINVAL);
  fixture_start((uvs_options_t){0});
  REQUIRE_OK(probe_submit(fx.host, &probe));
  REQUIRE_OK(uvs_cancel(&probe.task));
  err = uvs_cancel(&probe.task);
  REQUIRE(err == 0 || err == UV_EBUSY);
  fixture_finish();
  REQUIRE_EQ(probe.dones, 1);
  REQUIRE_EQ(uvs_cancel(&probe.task), UV_EINVAL);
}

enum { RUNNERS = 10000 };

static probe_t runners[RUNNERS];
static atomic_int front;

static int advance_front(uvs_task_t* task) {
  probe_t* runner = (probe_t*) task;

  runner->works++;
  /* On one CPU, a cancel meets a running task only if that gives way. */
  if (!race_both_won(&race))
    thread_yield();
  front = (int) (runner - runners) + 1;
  return 0;
}

/* Keeps cancelling the very task that a thread is about to start. */
static void chase_front(int* errors) {
  for (int next = 0; next < RUNNERS;) {
    errors[next] = uvs_cancel(&runners[next].task);
    REQUIRE(errors[next] == 0 || errors[next] == UV_EBUSY);
    race_won(&race, errors[next] == 0 ? CANCEL_FIRST : START_FIRST);
    /* Let the threads have one, so as not to run ahead of them. */
    next += 2;
    for (int spins = 0; next < RUNNERS && front < next; spins++)
      if (spins > 2000)
        thread_yield();
    if (front > next)
      next = front;
  }
}

TEST_EACH(cancel_against_start_has_one_outcome, 2) {
  static int errors[RUNNERS];
  uint64_t start = uv_hrtime();
  uint64_t cancelled = 0;

  fixture_start((uvs_options_t){.threads = 1});
  /* The time limit only spares a slow machine the later rounds. */
  RACE_UNTIL(
      round,
      1,
      race_both_won(&race) && (cancelled >= 50000 || ms_since(start) >= 1500)) {
    latch_t gate = {0};
    probe_t blocker = {.gate = &gate};

    REQUIRE_OK(probe_submit(executor_of_kind(_i), &blocker));
    front = 0;
    for (int i = 0; i < RUNNERS; i++) {
      runners[i].works = runners[i].dones = 0;
      errors[i] = UV_EBUSY;
      REQUIRE_OK(uvs_submit(
          executor_of_kind(_i), &runners[i].task, advance_front, probe_done));
    }
    latch_open(&gate);
    chase_front(errors);
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
    for (int i = 0; i < RUNNERS; i++) {
      REQUIRE_EQ(runners[i].dones, 1);
      REQUIRE_EQ(runners[i].works, errors[i] != 0);
      REQUIRE_EQ(runners[i].status, errors[i] == 0 ? UV_ECANCELED : 0);
      cancelled += errors[i] == 0;
    }
  }
  REQUIRE_EQ(fixture_stats().cancelled, cancelled);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  fixture_finish();
}

static atomic_int freed;

static void free_task(uvs_task_t* task, int status) {
  REQUIRE_EQ(status, UV_ECANCELED);
  free(task);
  freed++;
}

TEST(done_may_free_the_task_before_cancel_returns) {
  int freed_before_return = 0;
  int tasks = 0;

  fixture_start((uvs_options_t){.threads = 2});
  block_threads(1);
  RACE_UNTIL(round, 5000, freed_before_return > 0) {
    uvs_task_t* task = calloc(1, sizeof(*task));

    REQUIRE(task != NULL);
    task->reply_to = uvs_worker(fx.sched, 1);
    REQUIRE_OK(uvs_submit(uvs_worker(fx.sched, 0), task, NULL, free_task));
    REQUIRE_OK(uvs_cancel(task));
    freed_before_return += freed == ++tasks;
    WAIT_UNTIL(freed == tasks);
  }
  fixture_finish();
}

static probe_t recycled;
static atomic_int cancels;

static void cancel_until_told(void* stop) {
  while (!((latch_t*) stop)->open) {
    int err = uvs_cancel(&recycled.task);

    REQUIRE(err == 0 || err == UV_EBUSY || err == UV_EINVAL);
    cancels += err == 0;
  }
}

static bool has_recycled_enough(void) {
  return recycled.dones >= 5000 && recycled.works > 0 && cancels > 0;
}

static void recycle(uvs_task_t* task, int status) {
  REQUIRE(status == 0 || status == UV_ECANCELED);
  recycled.dones++;
  if (!has_recycled_enough())
    REQUIRE_OK(uvs_submit(
        executor_of_kind(recycled.dones % 3), task, probe_work, recycle));
}

TEST(cancel_acts_on_the_current_submission_of_a_reused_task) {
  latch_t stop = {0};
  uv_thread_t canceller;

  fixture_start((uvs_options_t){.threads = 2});
  canceller = thread_start(cancel_until_told, &stop);
  REQUIRE_OK(uvs_submit(fx.pool, &recycled.task, probe_work, recycle));
  REPEAT_UNTIL(!uv_loop_alive(fx.loop), uv_run(fx.loop, UV_RUN_ONCE));
  latch_open(&stop);
  thread_join(canceller);
  fixture_finish();
  REQUIRE(has_recycled_enough());
  /* A submission may be cancelled twice over. */
  REQUIRE(recycled.works + cancels >= recycled.dones);
  REQUIRE(recycled.works < recycled.dones);
}
