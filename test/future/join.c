#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

/* ThreadSanitizer takes over a megabyte and a millisecond for each thread. */
#ifdef __SANITIZE_THREAD__
enum { DEEP = 100 };
#else
enum { DEEP = 1000 };
#endif

enum { MOST_JOINS = 2048, SMALL_STACK = 256 * 1024 };

static atomic_int joining;
static atomic_int returned;

static uvs_future_t* run_on(uvs_executor_t* executor,
                            uvs_run_cb cb,
                            void* arg) {
  uvs_future_t* future;

  REQUIRE_OK(uvs_future_run(&future, executor, cb, arg));
  return future;
}

/* Its status is the join's error, or else the future's status. */
static int join_arg(uvs_future_t* self, void* future) {
  int err;

  (void) self;
  joining++;
  err = uvs_future_join(future, UVS_FOREVER);
  returned++;
  return err != 0 ? err : uvs_future_status(future);
}

static int join_and_release(uvs_future_t* future) {
  int status = join_arg(NULL, future);

  uvs_future_release(future);
  return status;
}

static int give_seven(uvs_future_t* self, void* arg) {
  (void) self;
  (void) arg;
  return 7;
}

static int fork_on(uvs_future_t* self, void* executor) {
  (void) self;
  return join_and_release(run_on(executor, give_seven, NULL));
}

TEST_EACH(the_only_thread_can_wait_for_a_sub_task, SHARED_KINDS) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(outcome_of(run_on(kind_open(_i), fork_on, fx.pool)), 7);
  kind_finish();
}

static pair_t bottom;

/* Returns its depth. The innermost waits for `bottom`, if there is one. */
static int nest(uvs_future_t* self, void* depth) {
  int status;

  if (depth == NULL)
    return bottom.future != NULL ? join_arg(self, bottom.future) : 0;

  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  depth = (void*) ((uintptr_t) depth - 1);
  status = join_and_release(run_on(fx.pool, nest, depth));
  return status < 0 ? status : status + 1;
}

static uvs_future_t* start_nest(int threads, uintptr_t depth) {
  fixture_start((uvs_options_t){.threads = threads, .stack_size = SMALL_STACK});
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return run_on(fx.pool, nest, (void*) depth);
}

TEST_EACH(joins_nest_deeply_and_their_threads_go_again, 2) {
  REQUIRE_EQ(outcome_of(start_nest(1 + _i, DEEP)), DEEP);
  RUN_UNTIL(fixture_stats().threads == 1 + _i);
  require_serving(fx.pool);
  fixture_finish();
}

#ifndef __SANITIZE_THREAD__
TEST(past_the_limit_a_join_is_refused) {
  REQUIRE_EQ(outcome_of(start_nest(1, MOST_JOINS + 1)), UV_EAGAIN);
  REQUIRE_EQ(joining, MOST_JOINS + 1);
  fixture_finish();
}
#endif

TEST_EACH(a_cancel_or_an_abort_reaches_the_innermost_future, 2) {
  enum { DEPTH = 20 };
  uvs_future_t* outer;

  bottom = pair_create();
  outer = start_nest(1, DEPTH);
  RUN_UNTIL(joining == DEPTH + 1);
  REQUIRE_OK(_i == 0 ? uvs_future_cancel(outer) : uvs_sched_abort(fx.sched));
  REQUIRE_EQ(outcome_of(outer), UV_ECANCELED);
  REQUIRE_EQ(uvs_future_status(bottom.future), UV_ECANCELED);
  pair_release(bottom);
  fixture_finish();
}

static int join_next(uvs_future_t* self, uvs_future_t* source, void* future) {
  (void) source;
  return join_arg(self, future);
}

TEST(a_cancel_reaches_what_a_continuation_joins) {
  pair_t source = pair_create();
  pair_t pair = pair_create();
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1});
  pair_settle(source, 0);
  REQUIRE_OK(
      uvs_future_then(&next, source.future, fx.pool, join_next, pair.future));
  RUN_UNTIL(fixture_stats().threads == 2);
  REQUIRE_OK(uvs_future_cancel(next));
  REQUIRE_EQ(outcome_of(next), UV_ECANCELED);
  pair_release(source);
  pair_release(pair);
  fixture_finish();
}

TEST(a_cancelled_join_waits_for_a_function_that_is_running) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate, .result = 7};
  uvs_future_t* inner;
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 2});
  inner = probe_run(fx.pool, &probe);
  outer = run_on(fx.pool, join_arg, inner);
  RUN_UNTIL(joining == 1 && probe.works == 1);
  REQUIRE_OK(uvs_future_cancel(outer));
  RUN_UNTIL(uvs_future_cancelled(inner));
  run_host_for(10);
  REQUIRE_EQ(returned, 0);

  latch_open(&gate);
  REQUIRE_EQ(outcome_of(outer), 7);
  uvs_future_release(inner);
  fixture_finish();
}

static int join_briefly(uvs_future_t* self, void* future) {
  (void) self;
  return uvs_future_join(future, 5);
}

TEST(the_timeout_holds_while_another_task_is_stuck) {
  latch_t gate = {0};
  probe_t stuck = {.gate = &gate};
  pair_t pair = pair_create();
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 1});
  outer = run_on(fx.pool, join_briefly, pair.future);
  REQUIRE_OK(probe_submit(fx.pool, &stuck));
  REQUIRE_EQ(outcome_of(outer), UV_ETIMEDOUT);
  REQUIRE_EQ(uvs_future_status(pair.future), UVS_PENDING);
  latch_open(&gate);
  pair_release(pair);
  fixture_finish();
}

static int pass_status(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) arg;
  return uvs_future_status(source);
}

static int fork_a_group(uvs_future_t* self, void* arg) {
  uvs_future_t* both[] = {run_on(fx.pool, give_seven, arg),
                          run_on(fx.pool, give_seven, arg)};
  uvs_future_t* any;

  (void) self;
  REQUIRE_OK(uvs_future_any(&any, both, 2));
  uvs_future_release(both[0]);
  uvs_future_release(both[1]);
  return join_and_release(any);
}

/* In order of arrival, each would have taken a thread before any sub-task ran.
 */
TEST_EACH(a_backlog_of_tasks_that_join_takes_few_threads, 2) {
  enum { BACKLOG = 3 * DEEP };
  static uvs_future_t* futures[BACKLOG];

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  for (int i = 0; i < BACKLOG; i++)
    futures[i] = run_on(fx.pool, _i ? fork_a_group : fork_on, fx.pool);
  unblock_threads();
  for (int i = 0; i < BACKLOG; i++)
    REQUIRE_EQ(outcome_of(futures[i]), 7);
  REQUIRE(fixture_stats().peak_threads < BACKLOG / 4);
  fixture_finish();
}

/* With the long spin, the spare threads are still looking for work. */
TEST_EACH(max_threads_holds_again_after_a_join, 2) {
  latch_t gate = {0};
  probe_t probes[2] = {{.gate = &gate}, {.gate = &gate}};

  fixture_start((uvs_options_t){.threads = 1, .spin_us = _i ? 100000 : 0});
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_on, fx.pool)), 7);
  REQUIRE_OK(probe_submit(fx.pool, &probes[0]));
  REQUIRE_OK(probe_submit(fx.pool, &probes[1]));
  RUN_UNTIL(probes[0].works + probes[1].works > 0);
  RUN_UNTIL(fixture_stats().threads == 1);
  REQUIRE_EQ(probes[0].works + probes[1].works, 1);
  latch_open(&gate);
  fixture_finish();
}

static int fork_on_own(uvs_future_t* self, void* arg) {
  (void) arg;
  return fork_on(self, uvs_current());
}

TEST(a_join_that_could_never_end_is_refused) {
  const uvs_limit_options_t two = {.concurrency = 2};
  uvs_executor_t* limited;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_on, uvs_worker(fx.sched, 0))),
             UV_EBUSY);
  for (int kind = ON_SERIAL; kind <= ON_LIMITED; kind++) {
    REQUIRE_EQ(outcome_of(run_on(kind_open(kind), fork_on_own, NULL)),
               UV_EBUSY);
    kind_close();
  }

  REQUIRE_OK(uvs_limited_create(&limited, fx.sched, &two));
  REQUIRE_EQ(outcome_of(run_on(limited, fork_on_own, NULL)), 7);
  REQUIRE_OK(uvs_executor_close(limited, NULL, NULL));
  fixture_finish();
}

static int join_own_delay(uvs_future_t* self, void* arg) {
  uvs_future_t* delay;

  (void) self;
  REQUIRE_OK(uvs_future_delay(&delay, arg, 1));
  return join_and_release(delay);
}

TEST_EACH(so_is_one_for_a_delay_that_could_never_end, SHARED_KINDS) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(outcome_of(run_on(kind_open(_i), join_own_delay, NULL)),
             _i == ON_POOL ? 0 : UV_EBUSY);
  kind_finish();
}

TEST_EACH(a_loop_may_not_join, (KINDS - SHARED_KINDS)) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(
      outcome_of(run_on(kind_open(SHARED_KINDS + _i), join_arg, pair.future)),
      UV_EINVAL);
  REQUIRE_EQ(uvs_future_join(NULL, 0), UV_EINVAL);
  pair_release(pair);
  kind_finish();
}

static void join_on_plain_thread(void* future) {
  REQUIRE_EQ(join_and_release(future), 7);
}

TEST(a_plain_thread_may_join) {
  fixture_start((uvs_options_t){.threads = 1});
  run_on_plain_thread(join_on_plain_thread, run_on(fx.pool, give_seven, NULL));
  fixture_finish();
}

static int sleep_and_fork(uvs_future_t* self, void* arg) {
  uvs_future_t* delay;
  uvs_future_t* next;

  REQUIRE_OK(uvs_future_delay(&delay, fx.pool, 1));
  REQUIRE_OK(uvs_future_then(&next, delay, fx.pool, pass_status, arg));
  uvs_future_release(delay);
  REQUIRE_OK(join_and_release(next));
  return fork_on(self, fx.pool);
}

TEST(timers_and_sub_tasks_go_on_during_a_close) {
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1, .flags = UVS_DRAIN});
  block_threads(1);
  future = run_on(fx.pool, sleep_and_fork, NULL);
  fixture_close(UVS_FOREVER);
  unblock_threads();
  REQUIRE_EQ(outcome_of(future), 7);
  fixture_finish();
}

static int die_in_function(uvs_future_t* self, void* arg) {
  (void) self;
  (void) arg;
  die();
}

static int fork_deadly(uvs_future_t* self, void* arg) {
  (void) self;
  return join_and_release(run_on(fx.pool, die_in_function, arg));
}

TEST_EACH(a_join_outlives_the_thread_of_its_sub_task, (2 * WAYS_TO_DIE)) {
  choose_death(_i / 2);
  fixture_start((uvs_options_t){
      .threads = 1,
      .restart_policy = _i % 2 ? UVS_RESTART_NEVER : UVS_RESTART_ALWAYS});
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_deadly, NULL)), UV_ESRCH);
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_on, fx.pool)), 7);
  fixture_finish();
}

static int refuse_spares(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  return index > 0 ? UV_EIO : 0;
}

TEST(a_sub_task_that_can_get_no_thread_fails) {
  fixture_start(
      (uvs_options_t){.threads = 1, .on_thread_start = refuse_spares});
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_on, fx.pool)), UV_ESRCH);
  REQUIRE_EQ(outcome_of(run_on(fx.pool, fork_on, fx.pool)), UV_ESRCH);
  require_serving(fx.pool);
  fixture_finish();
}

TEST(a_spare_is_watched_and_listed) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};
  uvs_thread_info_t threads[2];
  uvs_future_t* outer;

  bottom = pair_create();
  fixture_start((uvs_options_t){
      .threads = 1, .watchdog_interval_ms = 1, .task_timeout_ms = 1});
  outer = run_on(fx.pool, join_arg, bottom.future);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.works == 1 && fixture_stats().slow_tasks == 2);
  REQUIRE_EQ(probe.work.index, 1);
  REQUIRE_EQ(uvs_sched_threads(fx.sched, threads, 2), 2);
  REQUIRE_EQ(threads[1].state, UVS_THREAD_RUNNING);

  latch_open(&gate);
  pair_settle(bottom, 0);
  REQUIRE_OK(outcome_of(outer));
  pair_release(bottom);
  fixture_finish();
}

static uvs_future_t* _Atomic from_afar;

/* Leaves the `done` of that future in its own thread's local queue. */
static int run_on_other_scheduler(uvs_future_t* self, void* gate) {
  static probe_t probes[2];
  uvs_future_t* future = run_on(fx.pool, give_seven, NULL);

  (void) self;
  REQUIRE_OK(probe_post(fx.pool, &probes[0]));
  WAIT_UNTIL(probes[0].works);
  REQUIRE_OK(probe_post(uvs_current(), &probes[1]));
  from_afar = future;
  latch_wait(gate);
  return 0;
}

TEST(a_join_leaves_the_queues_of_another_scheduler_alone) {
  uvs_options_t options = {.threads = 1};
  latch_t gate = {0};
  uvs_future_t* outer;
  uvs_sched_t* other;

  fixture_start(options);
  options.host = fx.loop;
  REQUIRE_OK(uvs_sched_create(&other, &options));
  outer = run_on(uvs_pool(other), run_on_other_scheduler, &gate);
  WAIT_UNTIL(from_afar != NULL);
  REQUIRE_EQ(outcome_of(run_on(fx.pool, join_arg, from_afar)), 7);

  latch_open(&gate);
  REQUIRE_OK(outcome_of(outer));
  uvs_future_release(from_afar);
  REQUIRE_OK(uvs_sched_close(other, UVS_FOREVER, NULL, NULL));
  fixture_finish();
}

enum { SUB_TASK_DIES, SUB_TASK_EXPIRES, SUB_TASK_IS_ABORTED, SUB_TASK_FATES };

static int fork_doomed(uvs_future_t* self, void* fate) {
  uvs_future_options_t options = {.expire_ms =
                                      *(int*) fate == SUB_TASK_EXPIRES};
  uvs_future_t* future;

  if (*(int*) fate == SUB_TASK_DIES)
    return fork_deadly(self, NULL);

  REQUIRE_OK(uvs_future_run_ex(
      &future, uvs_worker(fx.sched, 0), give_seven, NULL, &options));
  return join_and_release(future);
}

TEST_EACH(a_sub_task_can_fail_while_the_join_holds_up_its_executor,
          (2 * SUB_TASK_FATES)) {
  const int statuses[] = {UV_ESRCH, UV_ETIMEDOUT, UV_ECANCELED};
  int fate = _i / 2;
  uvs_future_t* outer;

  choose_death(0);
  fixture_start((uvs_options_t){.threads = 2});
  block_threads(1);
  outer = run_on(kind_open(ON_SERIAL + _i % 2), fork_doomed, &fate);
  RUN_UNTIL(joining == 1);
  if (fate == SUB_TASK_IS_ABORTED)
    REQUIRE_OK(uvs_sched_abort(fx.sched));
  REQUIRE_EQ(outcome_of(outer), statuses[fate]);
  unblock_threads();
  kind_finish();
}

static latch_t rival_has_tried;
static atomic_int cancel_is_under_way;

static void hold_up_the_cancel(void* arg) {
  (void) arg;
  cancel_is_under_way = 1;
  latch_wait(&rival_has_tried);
}

TEST(a_join_keeps_its_place_while_it_passes_a_cancel_on) {
  const uvs_future_options_t options = {.free_arg = hold_up_the_cancel};
  const uvs_limit_options_t two = {.concurrency = 2};
  pair_t pair = pair_create();
  uvs_executor_t* limited;
  uvs_future_t* source;
  uvs_future_t* awaited[2];
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 3});
  REQUIRE_OK(uvs_limited_create(&limited, fx.sched, &two));
  block_threads(1);
  REQUIRE_OK(uvs_future_run_ex(
      &source, uvs_worker(fx.sched, 0), give_seven, NULL, &options));
  REQUIRE_OK(uvs_future_then(&awaited[0], source, limited, pass_status, NULL));
  REQUIRE_OK(
      uvs_future_then(&awaited[1], pair.future, limited, pass_status, NULL));
  outer = run_on(limited, join_arg, awaited[0]);
  WAIT_UNTIL(joining == 1);
  REQUIRE_OK(uvs_future_cancel(outer));
  WAIT_UNTIL(cancel_is_under_way);

  /* With the place, it would have the first join refused half-way. */
  REQUIRE_EQ(outcome_of(run_on(limited, join_briefly, awaited[1])), UV_EBUSY);
  latch_open(&rival_has_tried);
  REQUIRE_EQ(outcome_of(outer), UV_ECANCELED);

  pair_release(pair);
  uvs_future_release(source);
  uvs_future_release(awaited[0]);
  uvs_future_release(awaited[1]);
  REQUIRE_OK(uvs_executor_close(limited, NULL, NULL));
  fixture_finish();
}

SKIP(the_deaths_by_a_cancel, HAS_CANCEL)
