#include <stdlib.h>
#include <string.h>

#include "support/futures.h"
#include "support/kinds.h"
#include "support/race.h"

static void require_called_on(const probe_t* probe, uvs_executor_t* executor) {
  REQUIRE_EQ(probe->dones, 1);
  if (executor == fx.host)
    REQUIRE(on_this_thread(&probe->done));
  else
    REQUIRE(probe->done.executor == executor);
}

TEST_EACH(runs_on_its_executor_before_or_after_the_outcome, 3) {
  pair_t pair = pair_create();
  probe_t early = {0};
  probe_t late = {0};

  fixture_start((uvs_options_t){.threads = 2});
  probe_then(pair.future, executor_of_kind(_i), &early);
  run_host_for(5);
  REQUIRE_EQ(early.dones, 0);
  pair_settle(pair, UV_EIO);
  RUN_UNTIL(early.dones == 1);

  probe_then(pair.future, executor_of_kind(_i), &late);
  REQUIRE(_i != KIND_HOST || late.dones == 0);
  pair_release(pair);
  RUN_UNTIL(late.dones == 1);

  require_called_on(&early, executor_of_kind(_i));
  require_called_on(&late, executor_of_kind(_i));
  REQUIRE_EQ(early.status, UV_EIO);
  REQUIRE_EQ(late.status, UV_EIO);
  fixture_finish();
}

static probe_t probes[3];

static int continue_here(uvs_future_t* self, void* source) {
  (void) self;
  probe_then(source, NULL, &probes[0]);
  return probes[0].dones;
}

TEST_EACH(runs_by_default_where_it_was_added, 2) {
  pair_t pair = pair_create();
  uvs_executor_t* worker;
  uvs_future_t* adder;

  fixture_start((uvs_options_t){.threads = 2});
  worker = uvs_worker(fx.sched, 1);
  REQUIRE_EQ(uvs_future_then(NULL, pair.future, NULL, probe_continue, NULL),
             UV_EINVAL);
  if (_i == 0)
    pair_settle(pair, 0);
  REQUIRE_OK(uvs_future_run(&adder, worker, continue_here, pair.future));
  REQUIRE_EQ(outcome_of(adder), 0);
  pair_release(pair);
  RUN_UNTIL(probes[0].dones == 1);
  require_called_on(&probes[0], worker);
  fixture_finish();
}

static int add_one(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) arg;
  return uvs_future_status(source) + 1;
}

static uvs_future_t* chain(uvs_future_t* first,
                           int length,
                           uvs_executor_t* even,
                           uvs_executor_t* odd) {
  uvs_future_t* last = first;

  uvs_future_retain(last);
  for (int i = 0; i < length; i++) {
    uvs_future_t* source = last;

    REQUIRE_OK(
        uvs_future_then(&last, source, i % 2 == 0 ? even : odd, add_one, NULL));
    uvs_future_release(source);
  }
  return last;
}

TEST(a_chain_crosses_executors) {
  pair_t pair = pair_create();
  uvs_future_t* last;

  fixture_start((uvs_options_t){.threads = 2});
  last = chain(pair.future, 200, fx.pool, fx.host);
  pair_settle(pair, 0);
  pair_release(pair);
  REQUIRE_EQ(outcome_of(last), 200);
  fixture_finish();
}

/* Settled, cancelled from its far end, and left behind by its scheduler. */
TEST_EACH(a_chain_of_a_million_needs_no_stack, 3) {
  pair_t pair = pair_create();
  uvs_future_t* last;

  fixture_start((uvs_options_t){.threads = 1});
  last = chain(pair.future, VERY_DEEP, fx.pool, fx.pool);
  if (_i == 2)
    fixture_finish();
  if (_i == 1)
    REQUIRE_OK(uvs_future_cancel(last));
  else
    pair_settle(pair, 0);
  pair_release(pair);

  REQUIRE_EQ(outcome_of(last), VERY_DEEP + (_i == 1 ? UV_ECANCELED : 0));
  if (_i != 2)
    fixture_finish();
}

static uv_check_t pass_counter;
static int passes;

static void count_pass(uv_check_t* check) {
  (void) check;
  passes++;
}

static int dawdle(uvs_future_t* self, uvs_future_t* source, void* pass) {
  (void) self;
  (void) source;
  uv_sleep(2);
  *(int*) pass = passes;
  return 0;
}

TEST(a_chain_of_slow_links_lets_its_loop_poll_between_them) {
  enum { LINKS = 12 };
  pair_t pair = pair_create();
  uvs_future_t* last = pair.future;
  int pass_of[LINKS];

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uv_check_init(fx.loop, &pass_counter));
  REQUIRE_OK(uv_check_start(&pass_counter, count_pass));
  for (int i = 0; i < LINKS; i++) {
    uvs_future_t* source = last;

    REQUIRE_OK(uvs_future_then(&last, source, fx.host, dawdle, &pass_of[i]));
    uvs_future_release(source);
  }
  uvs_promise_release(pair.promise);

  REQUIRE_OK(outcome_of(last));
  for (int i = 1; i < LINKS; i++)
    REQUIRE(pass_of[i] > pass_of[i - 1]);
  uv_close((uv_handle_t*) &pass_counter, NULL);
  fixture_finish();
}

static atomic_int chain_ends;

static int go_on_until_told(uvs_future_t* self,
                            uvs_future_t* source,
                            void* probe) {
  (void) source;
  if (((probe_t*) probe)->works == 0)
    return uvs_future_then(NULL, self, NULL, go_on_until_told, probe);

  chain_ends++;
  return 0;
}

static int start_chain_and_post(uvs_future_t* self,
                                uvs_future_t* source,
                                void* probe) {
  REQUIRE_OK(probe_post(fx.pool, probe));
  return go_on_until_told(self, source, probe);
}

TEST(an_endless_chain_starves_no_task) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_then(
      NULL, pair.future, fx.pool, start_chain_and_post, &probes[0]));
  pair_release(pair);
  RUN_UNTIL(chain_ends == 1);
  fixture_finish();
}

static int wait_for_the_other(uvs_future_t* self,
                              uvs_future_t* source,
                              void* arrived) {
  (void) self;
  (void) source;
  ++*(atomic_int*) arrived;
  WAIT_UNTIL(*(atomic_int*) arrived == 2);
  return 0;
}

TEST(two_that_become_ready_together_use_two_threads) {
  pair_t pair = pair_create();
  atomic_int arrived = 0;
  uvs_future_t* first;

  fixture_start((uvs_options_t){.threads = 2});
  first = chain(pair.future, 1, fx.pool, fx.pool);
  REQUIRE_OK(
      uvs_future_then(NULL, first, fx.pool, wait_for_the_other, &arrived));
  REQUIRE_OK(uvs_future_then(
      NULL, pair.future, fx.pool, wait_for_the_other, &arrived));
  uvs_future_release(first);
  pair_release(pair);
  RUN_UNTIL(arrived == 2);
  fixture_finish();
}

enum { IN_A_ROW = 50 };

static int called; /* no atomic: they run one after another */

static int count_in_order(uvs_future_t* self,
                          uvs_future_t* source,
                          void* expected) {
  (void) self;
  (void) source;
  REQUIRE_EQ(called++, *(int*) expected);
  return 0;
}

TEST_EACH(run_in_the_order_added_while_racing_the_outcome, 2) {
  enum { ADD_FIRST, SETTLE_FIRST };
  int positions[IN_A_ROW];
  race_t race = {0};

  fixture_start((uvs_options_t){.threads = 2});
  RACE_UNTIL(round, 200, race_both_won(&race)) {
    latch_t gate = {0};
    probe_t probe = {.gate = &gate};
    uvs_future_t* source = probe_run(fx.pool, &probe);
    uvs_future_t* last = NULL;

    called = 0;
    for (int i = 0; i < IN_A_ROW; i++) {
      uvs_executor_t* executor =
          _i == 0 ? fx.pool : executor_of_kind(i / 4 % 3);

      if (i == round % IN_A_ROW) {
        latch_open(&gate);
        race_delay(&race, ADD_FIRST);
      }
      positions[i] = i;
      uvs_future_release(last);
      REQUIRE_OK(uvs_future_then(
          &last, source, executor, count_in_order, &positions[i]));
    }
    race_won(
        &race,
        uvs_future_status(source) == UVS_PENDING ? ADD_FIRST : SETTLE_FIRST);
    uvs_future_release(source);
    REQUIRE_OK(outcome_of(last));
    REQUIRE_EQ(called, IN_A_ROW);
  }
  fixture_finish();
}

TEST_EACH(a_full_queue_does_not_refuse_it, 5) {
  pair_t pair = pair_create();
  probe_t filler = {0};

  fixture_start(
      (uvs_options_t){.threads = 1, .queue_capacity = 1, .full_policy = _i});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &filler));
  probe_then(pair.future, fx.pool, &probes[0]);
  pair_settle(pair, 0);
  probe_then(pair.future, fx.pool, &probes[1]);
  pair_release(pair);

  unblock_threads();
  RUN_UNTIL(probes[1].dones == 1);
  require_called_on(&probes[0], fx.pool);
  require_called_on(&probes[1], fx.pool);
  fixture_finish();
}

TEST(keeps_its_loop_alive) {
  probe_t function = {0};
  uvs_future_t* source;
  uvs_future_t* last;

  fixture_start((uvs_options_t){.threads = 1});
  source = probe_run(fx.pool, &function);
  last = chain(source, 100, fx.pool, fx.pool);
  probe_then(last, fx.host, &probes[0]);
  uvs_future_release(source);
  uvs_future_release(last);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probes[0].status, 100);
  fixture_finish();
}

static void continue_on_the_host(void* source) {
  probe_then(source, fx.host, &probes[0]);
}

TEST(keeps_its_loop_alive_behind_one_from_another_thread) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  run_on_plain_thread(continue_on_the_host, pair.future);
  REQUIRE(!uv_loop_alive(fx.loop));
  probe_then(pair.future, fx.host, &probes[1]);
  REQUIRE(uv_loop_alive(fx.loop));
  pair_release(pair);
  RUN_UNTIL(probes[1].dones == 1);
  fixture_finish();
}

static int tell_if_cancelled(uvs_future_t* self,
                             uvs_future_t* source,
                             void* probe) {
  probe_continue(self, source, probe);
  return uvs_future_cancelled(self);
}

TEST(a_cancel_reaches_the_source_and_it_is_still_called) {
  probe_t function = {.until_cancelled = 1, .result = UV_EINTR};
  uvs_future_t* source;
  uvs_future_t* next;

  fixture_start((uvs_options_t){.threads = 1});
  source = probe_run(fx.pool, &function);
  REQUIRE_OK(
      uvs_future_then(&next, source, fx.host, tell_if_cancelled, &probes[0]));
  uvs_future_release(source);
  WAIT_UNTIL(function.works == 1);
  REQUIRE_OK(uvs_future_cancel(next));
  REQUIRE_EQ(outcome_of(next), 1);
  REQUIRE_EQ(probes[0].status, UV_EINTR);
  fixture_finish();
}

static int run_and_continue(uvs_future_t* self, void* arg) {
  uvs_future_t* inner = probe_run(uvs_current(), &probes[0]);

  probe_then(inner, NULL, &probes[1]);
  *(_Atomic(uvs_future_t*)*) arg = inner;
  WAIT_UNTIL(uvs_future_cancelled(self));
  return 0;
}

TEST(stays_on_its_executor_when_another_thread_cancels_the_source) {
  _Atomic(uvs_future_t*) inner = NULL;
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_run(&outer, fx.pool, run_and_continue, &inner));
  WAIT_UNTIL(inner != NULL);
  REQUIRE_OK(uvs_future_cancel(inner));
  REQUIRE_OK(uvs_future_cancel(outer));
  REQUIRE_OK(outcome_of(outer));
  REQUIRE_EQ(outcome_of(inner), UV_ECANCELED);
  RUN_UNTIL(probes[1].dones == 1);
  require_called_on(&probes[1], fx.pool);
  fixture_finish();
}

TEST_EACH(a_close_lets_the_result_come_home, 2) {
  latch_t gate = {0};
  probe_t function = {.gate = &gate, .result = 5};
  uvs_future_t* source;

  fixture_start((uvs_options_t){.threads = 1});
  source = probe_run(fx.pool, &function);
  probe_then(source, fx.host, &probes[0]);
  uvs_future_release(source);
  WAIT_UNTIL(function.works == 1);
  fixture_close(_i == 0 ? UVS_FOREVER : 0);
  run_host_for(20);
  REQUIRE_EQ(probes[0].dones, 0);

  latch_open(&gate);
  RUN_UNTIL(fx.closed);
  require_called_on(&probes[0], fx.host);
  REQUIRE_EQ(probes[0].status, 5);
  fixture_finish();
}

static uvs_sched_t* away;

static void run_and_continue_here(void* function) {
  uvs_future_t* source = probe_run(uvs_pool(away), function);

  probe_then(source, uvs_current(), &probes[0]);
  uvs_future_release(source);
}

TEST_EACH(the_result_comes_home_to_a_closing_serial_or_limited_executor, 4) {
  latch_t gate = {0};
  probe_t function = {.gate = &gate, .result = 5};
  uvs_executor_t* home;

  fixture_start((uvs_options_t){.threads = 2});
  away = fx.sched;
  if (_i >= 2)
    REQUIRE_OK(uvs_sched_create(
        &away,
        &(uvs_options_t){.host = fx.loop, .threads = 1, .flags = UVS_DRAIN}));
  home = kind_open(ON_SERIAL + _i % 2);
  call_on(home, run_and_continue_here, &function);
  if (_i >= 2)
    REQUIRE_OK(uvs_sched_close(away, UVS_FOREVER, NULL, NULL));
  fixture_close(UVS_FOREVER);
  run_host_for(20);
  latch_open(&gate);
  RUN_UNTIL(fx.closed);
  require_called_on(&probes[0], home);
  REQUIRE_EQ(probes[0].status, 5);
  kind_finish();
}

TEST_EACH(outlives_its_executor, 6) {
  pair_t pair = pair_create();
  uvs_future_t* next;

  fixture_start(
      (uvs_options_t){.threads = 1, .flags = _i < 3 ? 0 : UVS_FINISH_DELAYED});
  REQUIRE_OK(uvs_future_then(&next,
                             pair.future,
                             executor_of_kind(_i % 3),
                             tell_if_cancelled,
                             &probes[0]));
  fixture_finish();
  REQUIRE_EQ(probes[0].dones, 0);

  pair_settle(pair, 3);
  REQUIRE_EQ(probes[0].dones, 1);
  REQUIRE_EQ(probes[0].status, 3);
  REQUIRE_EQ(outcome_of(next), 1);
  pair_release(pair);
}

/* Hands a freed serial executor's memory to the next, as malloc() tends to. */
static void* kept_block;
static _Atomic(void*) block_to_keep;

static void* calloc_kept_block(size_t count, size_t size) {
  void* block = kept_block;

  kept_block = NULL;
  return block != NULL ? memset(block, 0, count * size) : calloc(count, size);
}

static void free_or_keep(void* block) {
  if (block == NULL || block != block_to_keep) {
    free(block);
    return;
  }
  kept_block = block;
  block_to_keep = NULL;
}

static void release_promise(void* promise) {
  uvs_promise_release(promise);
}

TEST_EACH(a_new_executor_is_not_taken_for_a_closed_one_at_its_address, 2) {
  pair_t pair;
  uvs_future_t* orphan;
  uvs_executor_t* closed;
  uvs_executor_t* serial;

  REQUIRE_OK(
      uvs_replace_allocator(malloc, realloc, calloc_kept_block, free_or_keep));
  pair = pair_create();
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_serial_create(&closed, fx.sched));
  probe_then(pair.future, closed, &probes[0]);
  REQUIRE_OK(uvs_future_then(
      &orphan, pair.future, closed, tell_if_cancelled, &probes[1]));
  block_to_keep = closed;
  REQUIRE_OK(uvs_executor_close(closed, NULL, NULL));
  WAIT_UNTIL(block_to_keep == NULL);

  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  REQUIRE(serial == closed);
  probe_then(pair.future, serial, &probes[2]);
  if (_i == 0)
    release_promise(pair.promise);
  else
    call_on(serial, release_promise, pair.promise);
  uvs_future_release(pair.future);
  REQUIRE_EQ(outcome_of(orphan), 1);
  RUN_UNTIL(probes[2].dones == 1);
  require_called_on(&probes[2], serial);
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  fixture_finish();
}

TEST(a_closed_executor_refuses_it) {
  pair_t pair = pair_create();

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(
      uvs_future_then(NULL, pair.future, fx.pool, probe_continue, &probes[0]),
      UV_ESHUTDOWN);
  pair_release(pair);
  fixture_finish();
  REQUIRE_EQ(probes[0].dones, 0);
}

enum { RACING = 100 };
/* The close wins if most continuations are called without their executor. */
enum { CLOSE_FIRST, OUTCOME_FIRST };

static pair_t racing[RACING];
static atomic_int race_calls;
static atomic_int cancelled_calls;
static race_t close_race;

static int count_call(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_future_status(source));
  cancelled_calls += uvs_future_cancelled(self) != 0;
  race_calls++;
  return 0;
}

static void settle_all(void* arg) {
  (void) arg;
  race_delay(&close_race, OUTCOME_FIRST);
  for (int i = 0; i < RACING; i++) {
    pair_settle(racing[i], 0);
    pair_release(racing[i]);
  }
}

TEST(none_is_lost_when_a_close_races_the_outcome) {
  RACE_UNTIL(round, 100, race_both_won(&close_race)) {
    uv_thread_t settler;

    race_calls = cancelled_calls = 0;
    fixture_start((uvs_options_t){.threads = 2});
    for (int i = 0; i < RACING; i++) {
      racing[i] = pair_create();
      for (int k = 0; k < 3; k++)
        REQUIRE_OK(uvs_future_then(NULL,
                                   racing[i].future,
                                   executor_of_kind((i + k / 2) % 3),
                                   count_call,
                                   NULL));
    }
    settler = thread_start(settle_all, NULL);
    race_delay(&close_race, CLOSE_FIRST);
    fixture_close(round % 2 == 0 ? 0 : UVS_FOREVER);
    fixture_finish();
    thread_join(settler);
    REQUIRE_EQ(race_calls, 3 * RACING);
    race_won(&close_race,
             2 * cancelled_calls > race_calls ? CLOSE_FIRST : OUTCOME_FIRST);
  }
}

static int die(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) source;
  (void) arg;
  thread_exit();
}

TEST_EACH(one_that_ends_its_thread_fails_and_the_others_go_on, 4) {
  pair_t pair = pair_create();
  uvs_future_t* before = NULL;
  uvs_future_t* dead;

  fixture_start((uvs_options_t){
      .threads = 1,
      .restart_policy = _i < 2 ? UVS_RESTART_ALWAYS : UVS_RESTART_NEVER});
  if (_i % 2 == 1) /* so that the one that dies is not parked */
    REQUIRE_OK(uvs_future_then(&before, pair.future, fx.pool, add_one, NULL));
  REQUIRE_OK(uvs_future_then(&dead, pair.future, fx.pool, die, NULL));
  probe_then(pair.future, fx.pool, &probes[0]);
  probe_then(dead, fx.pool, &probes[1]);
  pair_settle(pair, 0);
  pair_release(pair);
  uvs_future_release(before);

  REQUIRE_EQ(outcome_of(dead), UV_ESRCH);
  RUN_UNTIL(probes[0].dones == 1 && probes[1].dones == 1);
  REQUIRE_EQ(probes[1].status, UV_ESRCH);
  fixture_finish();
}
