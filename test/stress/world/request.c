#include "stress/world/request.h"

#include <stdlib.h>

#include "stress/world/oracle.h"

/* Freed by whichever is last of its after_work and its slot. */
typedef struct {
  uv_work_t work;
  atomic_int owners;
  target_t* target;
  uv_loop_t* loop;
  uint64_t number; /* among the main thread's; 0 if its order is not promised */
  uv_thread_t thread;
  bool on_private_loop; /* whose thread may be replaced */

  int runs;
  int afters;
  int status;
  bool cancel_succeeded;
} request_t;

static _Atomic(request_t*) slots[4]; /* those that may be cancelled later */

static bool on_main_thread(void) {
  return caller.last_number != 0 && caller.producer == 0;
}

static bool any_may_be_degraded(void) {
  for (int i = 0; i < world.target_count; i++) {
    if (may_be_degraded(&world.targets[i]))
      return true;
  }
  return false;
}

static void release(request_t* request) {
  if (request == NULL || --request->owners > 0)
    return;

  REQUIRE_EQ(request->afters, 1);
  if (request->cancel_succeeded)
    REQUIRE_EQ(request->status, UV_ECANCELED);
  else if (request->status != 0)
    oracle_check_dropped(request->target, request->status, false);
  free(request);
}

static void on_work(uv_work_t* work) {
  request_t* request = (request_t*) work;
  target_t* target = request->target;

  /* Only caller-runs may run work inside the call. */
  if (caller.submitting)
    REQUIRE_EQ(target->kind, ON_POOL);
  else
    oracle_enter(target, false);
  REQUIRE(request->runs++ == 0 && request->afters == 0);
  if (request->number != 0)
    oracle_in_order(target->started[0], UVS_PRIORITY_NORMAL, request->number);
  oracle_leave(target);
}

static void after_work(uv_work_t* work, int status) {
  request_t* request = (request_t*) work;
  uv_thread_t self = uv_thread_self();

  REQUIRE(!caller.submitting);
  REQUIRE(work->loop == request->loop);
  if (request->on_private_loop)
    REQUIRE(uvs_current_loop() == request->loop || any_may_be_degraded());
  else
    REQUIRE(uv_thread_equal(&self, &request->thread));
  REQUIRE_EQ(request->afters++, 0);
  REQUIRE_EQ(request->runs, status == 0);
  request->status = status;
  oracle_ended(request->target, status == 0, status);
  release(request);
  oracle_finished();
}

/* NULL if it was refused. */
static request_t* queue(target_t* target, uv_loop_t* loop) {
  request_t* request = calloc(1, sizeof(*request));
  int err;

  REQUIRE(request != NULL);
  request->owners = 2;
  request->target = target;
  request->loop = loop;
  request->thread = uv_thread_self();
  request->on_private_loop = uvs_current_thread() != -1;
  if (on_main_thread() && target->kind != ON_POOL)
    request->number = ++caller.last_number;

  oracle_attempt();
  caller.submitting++;
  err = uvs_queue_work(
      target->executor, loop, &request->work, on_work, after_work);
  caller.submitting--;
  if (err == 0) {
    oracle_accepted(target, true);
    return request;
  }

  REQUIRE(request->runs == 0 && request->afters == 0);
  oracle_refused(target, NULL, true, err);
  free(request);
  return NULL;
}

static void cancel(request_t* request) {
  int err;

  if (!target_acquire(request->target))
    return;
  err = uvs_cancel_work(request->target->executor, &request->work);
  REQUIRE(err == 0 || err == UV_EBUSY);
  request->cancel_succeeded = err == 0;
  target_release(request->target);
}

void request_act(rng_t* rng) {
  uv_loop_t* loop = on_main_thread() ? fx.loop : uvs_current_loop();
  request_t* request;
  target_t* target;

  if (loop == NULL)
    return;

  target = target_pick(rng);
  request = queue(target, loop);
  target_release(target);

  if (one_in(rng, 2))
    request = atomic_exchange(&slots[rng_below(rng, COUNT_OF(slots))], request);
  if (request != NULL && request->loop == loop && one_in(rng, 3))
    cancel(request);
  release(request);
}

void request_release_all(void) {
  for (int i = 0; i < COUNT_OF(slots); i++)
    release(atomic_exchange(&slots[i], NULL));
}
