#include "stress/world/future.h"

#include <stdlib.h>

#include "stress/world/action.h"
#include "stress/world/oracle.h"
#include "stress/world/outcome.h"
#include "support/deaths.h"

enum { MAX_INPUTS = 3, AN_HOUR_MS = 3600000 };

/* A thread takes a future out of its slot to use it, so the continuations of
 * one future are added in a known order. Promises have slots of their own, so
 * that another thread can settle one meanwhile. */
static _Atomic(tracked_future_t*) futures[16];
static _Atomic(tracked_future_t*) promises[4];
/* Those that lost their slot before they had settled. */
static _Atomic(tracked_future_t*) pending;

/* Settling or cancelling a future may call its continuations on the spot. */
static _Thread_local bool in_future_call;
static _Thread_local const tracked_future_t* being_added;

static tracked_future_t* tracked_new(future_kind_t kind,
                                     target_t* target,
                                     rng_t* rng) {
  tracked_future_t* tracked = calloc(1, sizeof(*tracked));

  REQUIRE(tracked != NULL);
  tracked->owners = 1;
  tracked->kind = kind;
  tracked->target = target;
  tracked->rng = rng_split(rng);
  return tracked;
}

static void release(tracked_future_t* tracked) {
  if (--tracked->owners > 0)
    return;

  uvs_future_release(tracked->future);
  free(tracked);
}

static bool has_settled(const tracked_future_t* tracked) {
  return uvs_future_status(tracked->future) != UVS_PENDING;
}

/* Some are released while pending, but a function needs its argument. */
static void retire(tracked_future_t* tracked, rng_t* rng) {
  if (tracked == NULL)
    return;

  if (has_settled(tracked)) {
    outcome_check(tracked);
    release(tracked);
  } else if (tracked->kind != RUN && one_in(rng, 2)) {
    release(tracked);
  } else {
    tracked->next_pending = atomic_exchange(&pending, tracked);
  }
}

static tracked_future_t* take(rng_t* rng) {
  return atomic_exchange(&futures[rng_below(rng, COUNT_OF(futures))], NULL);
}

static void publish(tracked_future_t* tracked, rng_t* rng) {
  retire(atomic_exchange(&futures[rng_below(rng, COUNT_OF(futures))], tracked),
         rng);
}

static int pick_result(tracked_future_t* tracked) {
  tracked->result =
      one_in(&tracked->rng, 4) ? UV_EIO : 1 + rng_below(&tracked->rng, 1000);
  return tracked->result;
}

static int give_result(tracked_future_t* tracked, uvs_future_t* self) {
  int result = pick_result(tracked);

  uvs_future_set_value(self, value_new(result), value_free);
  return result;
}

static int on_run(uvs_future_t* self, void* arg) {
  tracked_future_t* tracked = arg;
  target_t* target = tracked->target;

  /* Only caller-runs may run the function inside the call. */
  if (caller.submitting) {
    REQUIRE_EQ(target->kind, ON_POOL);
  } else {
    oracle_enter(target, false);
    act_in_callback(&tracked->rng);
    oracle_leave(target);
  }
  REQUIRE_EQ(uvs_future_status(self), UVS_PENDING);
  REQUIRE(tracked->result == 0 && !tracked->died);
  REQUIRE(!uvs_future_cancelled(self) || tracked->may_be_cancelled ||
          world.stopping);

  tracked->died = oracle_should_kill_thread(&tracked->rng, target);
  if (tracked->died)
    die();
  return tracked->yields_left-- > 0 ? UVS_YIELD : give_result(tracked, self);
}

static void start_run(target_t* target, rng_t* rng) {
  tracked_future_t* tracked = tracked_new(RUN, target, rng);
  const target_t* reply = default_reply(target);
  int err;

  tracked->yields_left = one_in(rng, 8) ? 2 : 0;
  oracle_attempt();
  caller.submitting++;
  err = uvs_future_run(&tracked->future, target->executor, on_run, tracked);
  caller.submitting--;
  if (err == 0) {
    oracle_accepted(target, true);
    publish(tracked, rng);
  } else {
    REQUIRE_EQ(tracked->result, 0);
    oracle_refused(target, reply, true, err);
    free(tracked);
  }
}

static int on_then(uvs_future_t* self, uvs_future_t* source, void* arg) {
  tracked_future_t* tracked = arg;
  target_t* target = tracked->target;
  int result;

  REQUIRE(being_added != tracked);
  REQUIRE(source == tracked->source->future && has_settled(tracked->source));
  REQUIRE_EQ(tracked->result, 0);
  REQUIRE(tracked->number > tracked->source->last_called);
  tracked->source->last_called = tracked->number;

  if (uvs_future_cancelled(self)) {
    /* Then it may be called anywhere. */
    bool may_have_closed = world.stopping || may_be_degraded(target);

    REQUIRE(tracked->may_be_cancelled || may_have_closed);
    if (!may_have_closed)
      oracle_check_place(target, true);
  } else if (in_future_call) {
    oracle_check_place(target, true);
  } else {
    oracle_enter(target, true);
    act_in_callback(&tracked->rng);
    oracle_leave(target);
  }

  result = give_result(tracked, self);
  release(tracked->source);
  release(tracked);
  oracle_finished();
  return result;
}

static void start_then(tracked_future_t* source, target_t* target, rng_t* rng) {
  tracked_future_t* tracked = tracked_new(THEN, target, rng);
  bool wants_next = !one_in(rng, 4);
  int err;

  tracked->owners++;
  source->owners++;
  tracked->source = source;
  tracked->number = ++source->last_added;
  if (wants_next)
    source->may_be_cancelled = true;

  expect_internal_tasks(target);
  oracle_attempt();
  being_added = tracked;
  err = uvs_future_then(wants_next ? &tracked->future : NULL,
                        source->future,
                        target->executor,
                        on_then,
                        tracked);
  being_added = NULL;

  if (err != 0) {
    REQUIRE_EQ(tracked->result, 0);
    oracle_refused(target, NULL, false, err);
    source->owners--;
    free(tracked);
    return;
  }
  oracle_accepted(target, false);
  if (wants_next)
    publish(tracked, rng);
  else
    release(tracked);
}

static void start_timeout(tracked_future_t* source,
                          target_t* target,
                          rng_t* rng) {
  tracked_future_t* tracked = tracked_new(TIMEOUT, target, rng);
  uint64_t ms = one_in(rng, 4) ? AN_HOUR_MS : (uint64_t) rng_below(rng, 3);
  int err;

  tracked->due = uv_hrtime() + ms * NS_PER_MS;
  source->may_be_cancelled = true;
  expect_internal_tasks(target);
  oracle_attempt();
  err = uvs_future_timeout(
      &tracked->future, source->future, target->executor, ms);
  if (err == 0) {
    oracle_finished();
    publish(tracked, rng);
  } else {
    oracle_refused(target, NULL, false, err);
    free(tracked);
  }
}

static void start_all_or_any(tracked_future_t* first, rng_t* rng) {
  tracked_future_t* tracked =
      tracked_new(one_in(rng, 2) ? ALL : ANY, NULL, rng);
  tracked_future_t* sources[MAX_INPUTS] = {first};
  uvs_future_t* inputs[MAX_INPUTS];
  size_t count = 1;

  while (count < MAX_INPUTS && (sources[count] = take(rng)) != NULL)
    count++;
  for (size_t i = 0; i < count; i++) {
    sources[i]->may_be_cancelled = true;
    inputs[i] = sources[i]->future;
  }

  REQUIRE_OK(tracked->kind == ALL
                 ? uvs_future_all(&tracked->future, inputs, count)
                 : uvs_future_any(&tracked->future, inputs, count));
  for (size_t i = 1; i < count; i++)
    publish(sources[i], rng);
  publish(tracked, rng);
}

static void end_promise(tracked_future_t* tracked, bool settles) {
  uvs_promise_t* promise;

  if (tracked == NULL)
    return;

  promise = tracked->promise;
  tracked->promise = NULL;
  if (settles) {
    int result = pick_result(tracked);
    int err =
        uvs_promise_settle(promise, result, value_new(result), value_free);

    REQUIRE(err == 0 || err == UV_EALREADY);
    REQUIRE_EQ(uvs_future_status(tracked->future),
               err == 0 ? result : UV_ECANCELED);
  }
  uvs_promise_release(promise);
  REQUIRE(has_settled(tracked));
  release(tracked);
}

static void replace_promise(rng_t* rng) {
  tracked_future_t* tracked = tracked_new(PROMISE, NULL, rng);
  tracked_future_t* older;

  REQUIRE_OK(uvs_promise_create(&tracked->promise, &tracked->future));
  tracked->owners++;
  older =
      atomic_exchange(&promises[rng_below(rng, COUNT_OF(promises))], tracked);
  publish(tracked, rng);
  end_promise(older, !one_in(rng, 8));
}

static void cancel(tracked_future_t* tracked) {
  bool had_settled = has_settled(tracked);
  int err;

  tracked->may_be_cancelled = true;
  err = uvs_future_cancel(tracked->future);
  REQUIRE(err == 0 ? !had_settled : err == UV_EALREADY && has_settled(tracked));
}

static void use(tracked_future_t* source, target_t* target, rng_t* rng) {
  int choice = rng_below(rng, 8);

  if (choice == 0) {
    cancel(source);
  } else if (choice == 1) {
    start_timeout(source, target, rng);
  } else if (choice <= 3) {
    start_all_or_any(source, rng);
  } else {
    do
      start_then(source, target, rng);
    while (one_in(rng, 4));
  }
  publish(source, rng);
}

void future_act(rng_t* rng) {
  tracked_future_t* source = one_in(rng, 3) ? NULL : take(rng);
  target_t* target = target_pick(rng);

  in_future_call = true;
  if (source != NULL)
    use(source, target, rng);
  else if (one_in(rng, 3))
    replace_promise(rng);
  else
    start_run(target, rng);
  target_release(target);
  in_future_call = false;
}

static void check_last(tracked_future_t* tracked) {
  if (tracked == NULL)
    return;

  RUN_UNTIL(has_settled(tracked));
  outcome_check(tracked);
  release(tracked);
}

void future_end_promises(void) {
  in_future_call = true;
  for (int i = 0; i < COUNT_OF(promises); i++)
    end_promise(atomic_exchange(&promises[i], NULL), i % 2 == 0);
  in_future_call = false;
}

void future_finish(void) {
  future_end_promises();
  for (int i = 0; i < COUNT_OF(futures); i++)
    check_last(atomic_exchange(&futures[i], NULL));
  while (pending != NULL) {
    tracked_future_t* tracked = pending;

    pending = tracked->next_pending;
    check_last(tracked);
  }
  RUN_UNTIL(values_in_use() == 0);
}
