#include "stress/world/task.h"

#include <stdlib.h>

#include "stress/world/action.h"
#include "stress/world/oracle.h"
#include "support/deaths.h"

enum { POST, SUBMIT, SCHEDULE, REPEAT, WHEN_ROOM };
enum { RESULT = 7, AN_HOUR_MS = 3600000 };

/* Freed by whoever is last, which may be a callback that runs before the
 * submitting call has returned. */
typedef struct {
  uvs_task_t task;
  atomic_int owners;
  rng_t rng;
  int kind;
  target_t* target;
  target_t* reply;
  int producer;
  uint64_t number; /* among its producer's; 0 if its order is not promised */
  uint64_t due;
  int runs_wanted;

  atomic_int runs;
  bool died;
  int dones;
  int status;

  atomic_bool cancelled_or_moved;
  bool cancel_succeeded;
  int runs_at_cancel;
} tracked_task_t;

static _Atomic(tracked_task_t*)
    slots[64]; /* those that any thread may cancel */

static void release(tracked_task_t* tracked) {
  if (tracked == NULL || --tracked->owners > 0)
    return;

  if (tracked->cancel_succeeded) {
    REQUIRE_EQ(tracked->status, UV_ECANCELED);
    REQUIRE_EQ(tracked->runs, tracked->runs_at_cancel);
  }
  free(tracked);
}

static void run(tracked_task_t* tracked) {
  target_t* target = tracked->target;

  /* Only caller-runs may run work inside the call. */
  if (caller.submitting)
    REQUIRE_EQ(target->kind, ON_POOL);
  else
    oracle_enter(target, tracked->kind == POST);

  if (tracked->runs++ == 0 && tracked->number != 0)
    oracle_in_order(target->started[tracked->producer],
                    tracked->task.priority,
                    tracked->number);
  REQUIRE(tracked->runs <= tracked->runs_wanted && tracked->dones == 0);
  REQUIRE(uv_hrtime() >= tracked->due || tracked->cancelled_or_moved);
  act_in_callback(&tracked->rng);
  oracle_leave(target);
}

static void finish(tracked_task_t* tracked, const target_t* target) {
  bool dies = oracle_should_kill_thread(&tracked->rng, target);

  release(tracked);
  oracle_finished();
  if (dies)
    die();
}

static void on_post(uvs_task_t* task) {
  tracked_task_t* tracked = (tracked_task_t*) task;

  run(tracked);
  oracle_ended(tracked->target, true, 0);
  finish(tracked, tracked->target);
}

static int on_work(uvs_task_t* task) {
  tracked_task_t* tracked = (tracked_task_t*) task;

  run(tracked);
  tracked->died = oracle_should_kill_thread(&tracked->rng, tracked->target);
  if (tracked->died)
    die();
  if (tracked->runs == tracked->runs_wanted)
    return RESULT;
  return tracked->kind == REPEAT && one_in(&tracked->rng, 2) ? 0 : UVS_YIELD;
}

static void check_status(const tracked_task_t* tracked, int status) {
  if (tracked->died)
    REQUIRE_EQ(status, UV_ESRCH);
  else if (tracked->runs == tracked->runs_wanted)
    REQUIRE_EQ(status, RESULT);
  else if (status == UV_ECANCELED)
    REQUIRE(tracked->cancelled_or_moved || world.stopping);
  else if (status == UV_ETIMEDOUT)
    REQUIRE(tracked->task.expire_ms != 0);
  else if (status == UV_ENOBUFS)
    REQUIRE(tracked->runs == 0 && may_discard(tracked->target));
  else if (status == UV_ESRCH)
    REQUIRE(may_be_degraded(tracked->target));
  else
    REQUIRE(status == 0 && tracked->kind == WHEN_ROOM);
}

static void on_done(uvs_task_t* task, int status) {
  tracked_task_t* tracked = (tracked_task_t*) task;
  target_t* reply = tracked->reply;
  target_t* target = tracked->target;

  REQUIRE(!caller.submitting);
  REQUIRE(target->model == NULL || !target->model->closed);
  oracle_enter(reply, true);
  REQUIRE_EQ(tracked->dones++, 0);
  tracked->status = status;
  check_status(tracked, status);

  if (tracked->number != 0 && reply->kind != ON_POOL && status == RESULT &&
      tracked->runs == 1)
    oracle_in_order(reply->returned[target - world.targets][tracked->producer],
                    tracked->task.priority,
                    tracked->number);
  if (tracked->kind != WHEN_ROOM)
    oracle_ended(target, tracked->died || status == RESULT, status);

  act_in_callback(&tracked->rng);
  oracle_leave(reply);
  finish(tracked, reply);
}

/* Some wait for a cancel or the close, unless the close would wait for them. */
static uint64_t pick_delay(rng_t* rng, const target_t* target) {
  if (one_in(rng, 8) && !close_waits_for_timers(target))
    return AN_HOUR_MS;
  return (uint64_t) rng_below(rng, 3);
}

static int submit_by_kind(tracked_task_t* tracked, rng_t* rng) {
  uvs_executor_t* executor = tracked->target->executor;
  uvs_task_t* task = &tracked->task;
  uint64_t delay_ms;

  if (tracked->kind == POST)
    return uvs_post(executor, task, on_post);
  if (tracked->kind == SUBMIT)
    return uvs_submit(executor, task, on_work, on_done);
  if (tracked->kind == WHEN_ROOM)
    return uvs_when_room(tracked->target->model->sched, task, on_done);

  delay_ms = pick_delay(rng, tracked->target);
  tracked->due = uv_hrtime() + delay_ms * NS_PER_MS;
  if (tracked->kind == SCHEDULE)
    return uvs_schedule(executor, task, on_work, on_done, delay_ms);
  return uvs_repeat(executor,
                    task,
                    on_work,
                    on_done,
                    delay_ms,
                    1,
                    (uvs_repeat_t) rng_below(rng, UVS_FIXED_DELAY + 1));
}

static tracked_task_t* task_new(rng_t* rng,
                                target_t* target,
                                target_t* reply_to) {
  static const int kinds[] = {
      POST, POST, POST, SUBMIT, SUBMIT, SUBMIT, SUBMIT, SCHEDULE, REPEAT};
  tracked_task_t* tracked = calloc(1, sizeof(*tracked));

  REQUIRE(tracked != NULL);
  tracked->rng = rng_split(rng);
  tracked->target = target;
  tracked->kind = target->kind == ON_POOL && one_in(rng, 32)
                      ? WHEN_ROOM
                      : kinds[rng_below(rng, COUNT_OF(kinds))];
  tracked->runs_wanted = 1;
  if (tracked->kind == REPEAT || (tracked->kind != POST && one_in(rng, 8)))
    tracked->runs_wanted += rng_below(rng, 4);

  if (one_in(rng, 4))
    tracked->task.priority = UVS_PRIORITY_LOW + rng_below(rng, PRIORITIES);
  tracked->task.expire_ms = one_in(rng, 8);
  tracked->task.reply_to = reply_to != NULL ? reply_to->executor : NULL;
  if (tracked->kind != POST)
    tracked->reply = reply_to != NULL ? reply_to : default_reply(target);

  tracked->producer = caller.producer;
  if (caller.last_number != 0 && tracked->kind <= SUBMIT &&
      target->kind != ON_POOL)
    tracked->number = ++caller.last_number;
  return tracked;
}

static void submit_and_publish(tracked_task_t* tracked, rng_t* rng) {
  const target_t* target = tracked->target;
  const target_t* reply = tracked->reply;
  int kind = tracked->kind;
  bool published = one_in(rng, 2);
  int err;

  tracked->owners = 1 + published;
  oracle_attempt();
  caller.submitting++;
  err = submit_by_kind(tracked, rng);
  caller.submitting--;

  if (err != 0) {
    REQUIRE(tracked->runs == 0 && tracked->dones == 0);
    REQUIRE(err != UV_EAGAIN || kind <= SUBMIT);
    oracle_refused(target, reply, kind != WHEN_ROOM, err);
    free(tracked);
    return;
  }

  oracle_accepted(target, kind != WHEN_ROOM);
  if (published)
    release(atomic_exchange(&slots[rng_below(rng, COUNT_OF(slots))], tracked));
}

void task_start(rng_t* rng) {
  target_t* reply_to;
  target_t* target;

  target = target_pick(rng);
  reply_to = one_in(rng, 2) ? target_pick(rng) : NULL;
  submit_and_publish(task_new(rng, target, reply_to), rng);
  target_release(target);
  if (reply_to != NULL)
    target_release(reply_to);
}

static void cancel(tracked_task_t* tracked) {
  int err = uvs_cancel(&tracked->task);

  REQUIRE(err == UV_EINVAL || tracked->kind != POST);
  REQUIRE(err == 0 || err == UV_EBUSY || err == UV_EINVAL);
  tracked->cancel_succeeded = err == 0;
  tracked->runs_at_cancel = tracked->runs;
}

void task_cancel_or_reschedule(rng_t* rng) {
  tracked_task_t* tracked =
      atomic_exchange(&slots[rng_below(rng, COUNT_OF(slots))], NULL);

  if (tracked == NULL)
    return;

  tracked->cancelled_or_moved = true;
  if (one_in(rng, 2)) {
    int err = uvs_reschedule(&tracked->task, (uint64_t) rng_below(rng, 3));

    REQUIRE(err == 0 || err == UV_EBUSY || err == UV_EINVAL);
    REQUIRE(err != 0 || tracked->kind == SCHEDULE || tracked->kind == REPEAT);
  }
  if (one_in(rng, 2))
    cancel(tracked);
  release(tracked);
}

void task_release_all(void) {
  for (int i = 0; i < COUNT_OF(slots); i++)
    release(atomic_exchange(&slots[i], NULL));
}
