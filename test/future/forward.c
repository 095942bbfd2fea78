#include <stdlib.h>

#include "stress/world/soak.h"
#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

static atomic_int value;
static atomic_int returns;

static void note_return(void* arg) {
  (void) arg;
  returns++;
}

static int forward_to(uvs_future_t* self, void* inner) {
  return uvs_future_forward(self, inner);
}

static int then_forward(uvs_future_t* self, uvs_future_t* source, void* inner) {
  (void) source;
  return uvs_future_forward(self, inner);
}

static uvs_future_t* run_forward(uvs_executor_t* executor,
                                 uvs_future_t* inner) {
  const uvs_future_options_t options = {.free_arg = note_return};
  uvs_future_t* future;

  REQUIRE_OK(uvs_future_run_ex(&future, executor, forward_to, inner, &options));
  return future;
}

TEST_EACH(settles_as_the_inner_future_does, 2) {
  pair_t inner = pair_create();
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  if (_i == 0)
    REQUIRE_OK(uvs_promise_settle(inner.promise, 5, &value, count_free));
  future = run_forward(fx.pool, inner.future);
  /* It outlasts the scheduler, as it has no task left. */
  fixture_finish();
  REQUIRE_EQ(returns, 1);
  if (_i == 1) {
    REQUIRE_EQ(uvs_future_status(future), UVS_PENDING);
    REQUIRE_OK(uvs_promise_settle(inner.promise, 5, &value, count_free));
  }
  pair_release(inner);

  REQUIRE_EQ(uvs_future_status(future), 5);
  REQUIRE(uvs_future_value(future) == &value);
  REQUIRE_EQ(value, 0);
  uvs_future_release(future);
  REQUIRE_EQ(value, 1);
}

/* They were added to a future that was to settle on their own executor. */
TEST_EACH(continuations_still_run_on_their_executor, KINDS) {
  pair_t source = pair_create();
  pair_t inner = pair_create();
  probe_t probes[3] = {0};
  uvs_executor_t* executor;
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 2});
  executor = kind_open(_i);
  REQUIRE_OK(uvs_future_then(
      &outer, source.future, executor, then_forward, inner.future));
  probe_then(source.future, executor, &probes[2]);
  for (int late = 0; late < 2; late++) {
    if (late) {
      pair_settle(source, 0);
      RUN_UNTIL(probes[2].dones == 1);
    }
    probe_then(outer, executor, &probes[late]);
  }

  pair_settle(inner, 9);
  REQUIRE_EQ(probes[0].dones > 0 && on_this_thread(&probes[0].done), 0);
  RUN_UNTIL(probes[1].dones == 1);
  for (int i = 0; i < 2; i++) {
    REQUIRE_EQ(probes[i].status, 9);
    REQUIRE(probes[i].done.executor == probes[2].done.executor);
  }
  uvs_future_release(outer);
  pair_release(source);
  pair_release(inner);
  kind_finish();
}

TEST(so_does_one_that_is_the_first_only_after_the_forward) {
  pair_t source = pair_create();
  pair_t inner = pair_create();
  probe_t probes[2] = {0};
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_then(
      &outer, source.future, fx.pool, then_forward, inner.future));
  probe_then(source.future, fx.pool, &probes[0]);
  pair_settle(source, 0);
  RUN_UNTIL(probes[0].dones == 1);

  probe_then(outer, fx.pool, &probes[1]);
  pair_settle(inner, 0);
  RUN_UNTIL(probes[1].dones == 1);
  REQUIRE(probes[1].done.executor == fx.pool);
  uvs_future_release(outer);
  pair_release(source);
  pair_release(inner);
  fixture_finish();
}

TEST_EACH(a_cancel_reaches_the_inner_future, 2) {
  pair_t source = pair_create();
  pair_t inner = pair_create();
  probe_t probe = {0};
  uvs_future_t* outer;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_then(
      &outer, source.future, fx.pool, then_forward, inner.future));
  probe_then(source.future, fx.pool, &probe);
  if (_i == 1) {
    pair_settle(source, 0);
    RUN_UNTIL(probe.dones == 1);
  }
  pair_release((pair_t){NULL, source.future});

  REQUIRE_OK(uvs_future_cancel(outer));
  REQUIRE_EQ(outcome_of(outer), UV_ECANCELED);
  REQUIRE_EQ(uvs_future_status(inner.future), UV_ECANCELED);
  uvs_promise_release(source.promise);
  pair_release(inner);
  fixture_finish();
}

static int forward_in_vain(uvs_future_t* self, void* inner) {
  REQUIRE_EQ(uvs_future_forward(self, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_future_forward(self, self), UV_EINVAL);
  REQUIRE_EQ(uvs_future_forward(inner, self), UV_EINVAL);
  REQUIRE_OK(uvs_future_forward(self, inner));
  REQUIRE_OK(uvs_future_forward(self, inner));
  if (returns++ > 0)
    die();
  return UV_EIO;
}

TEST(another_result_or_a_death_stands) {
  pair_t inner = pair_create();
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < 2; i++) {
    REQUIRE_OK(uvs_future_run(&future, fx.pool, forward_in_vain, inner.future));
    REQUIRE_EQ(outcome_of(future), i == 0 ? UV_EIO : UV_ESRCH);
  }
  REQUIRE_OK(uvs_promise_settle(inner.promise, 0, &value, count_free));
  pair_release(inner);
  fixture_finish();
  REQUIRE_EQ(value, 1);
}

static int forward_to_slot(uvs_future_t* self, void* slot) {
  return uvs_future_forward(self, *(uvs_future_t**) slot);
}

TEST(a_ring_fails) {
  uvs_future_t* ring[3];

  fixture_start((uvs_options_t){.threads = 2});
  for (int round = 0; round < 20; round++) {
    block_threads(2);
    for (int i = 0; i < 3; i++)
      REQUIRE_OK(uvs_future_run(
          &ring[i], fx.pool, forward_to_slot, &ring[(i + 1) % 3]));
    unblock_threads();
    for (int i = 0; i < 3; i++)
      RUN_UNTIL(uvs_future_status(ring[i]) == UV_ELOOP);
    for (int i = 0; i < 3; i++)
      uvs_future_release(ring[i]);
  }
  fixture_finish();
}

static struct {
  uvs_executor_t* executor;
  atomic_int steps;
  int length;
  uvs_future_t* last;
  uvs_future_t** held; /* or NULL */
} loop;

static int take_step(uvs_future_t* self, void* arg) {
  int step = loop.steps++;
  uvs_future_t* next;
  int err;

  if (step == loop.length)
    return uvs_future_forward(self, loop.last);

  REQUIRE_OK(uvs_future_run(&next, loop.executor, take_step, arg));
  err = uvs_future_forward(self, next);
  if (loop.held != NULL)
    loop.held[step] = next;
  else
    uvs_future_release(next);
  return err;
}

static uvs_future_t* run_loop(int length, uvs_future_t* last) {
  uvs_future_t* first;

  loop.executor = fx.pool;
  loop.length = length;
  loop.last = last;
  REQUIRE_OK(uvs_future_run(&first, loop.executor, take_step, NULL));
  RUN_UNTIL(loop.steps > length);
  return first;
}

/* On two threads, a step may forward before the one that made it does. */
TEST_EACH(a_long_loop_uses_constant_memory, 2) {
  pair_t last = pair_create();
  uvs_future_t* first;
  size_t heap;

  fixture_start((uvs_options_t){.threads = 1 + _i});
  heap = heap_in_use();
  first = run_loop(VERY_DEEP, last.future);
  REQUIRE(heap_in_use() <= heap + HEAP_SLACK);

  REQUIRE_OK(uvs_future_cancel(first));
  REQUIRE_EQ(outcome_of(first), UV_ECANCELED);
  fixture_finish();
  pair_release(last);
}

TEST(steps_that_are_held_all_settle) {
  enum { LENGTH = VERY_DEEP / 50 };
  static uvs_future_t* held[LENGTH];
  pair_t last = pair_create();
  uvs_future_t* first;

  fixture_start((uvs_options_t){.threads = 1});
  loop.held = held;
  first = run_loop(LENGTH, last.future);
  fixture_finish();

  REQUIRE_OK(uvs_promise_settle(last.promise, 3, &value, count_free));
  pair_release(last);
  for (int i = 0; i < LENGTH; i++) {
    REQUIRE_EQ(uvs_future_status(held[i]), 3);
    uvs_future_release(held[i]);
  }
  REQUIRE(uvs_future_take(first) == &value);
  uvs_future_release(first);
  REQUIRE_EQ(value, 0);
}
