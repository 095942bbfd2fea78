#include "stress/world/errand.h"

#include <stdlib.h>

#include "stress/world/oracle.h"
#include "support/deaths.h"

enum { POST, SUBMIT, SCHEDULE, REPEAT, WHEN_ROOM };
enum { RESULT = 7, AN_HOUR_MS = 3600000 };

/* Freed by whoever is last, which may be a callback that runs before the
 * submitting call has returned. */
typedef struct {
  uvs_task_t task;
  atomic_int owners;
  dice_t dice;
  int kind;
  site_t* site;
  site_t* reply;
  int producer;
  uint64_t number; /* among its producer's; 0 if its order is not promised */
  uint64_t due;
  int runs_wanted;

  atomic_int runs;
  bool died;
  int dones;
  int status;

  atomic_bool meddled_with;
  bool cancel_succeeded;
  int runs_at_cancel;
} errand_t;

static _Atomic(errand_t*) board[64]; /* those that may be meddled with */
static _Thread_local int this_producer;
static _Thread_local uint64_t last_number; /* 0 unless it is a producer */
static _Thread_local int submitting;

void errand_become_producer(int producer) {
  this_producer = producer;
  last_number = 1;
}

static void let_go(errand_t* errand) {
  if (errand == NULL || --errand->owners > 0)
    return;

  if (errand->cancel_succeeded) {
    REQUIRE_EQ(errand->status, UV_ECANCELED);
    REQUIRE_EQ(errand->runs, errand->runs_at_cancel);
  }
  free(errand);
}

/* What a callback does besides being checked. */
static void act(dice_t* dice) {
  if (one_in(dice, 4))
    errand_start(dice);
  if (one_in(dice, 16))
    errand_meddle(dice);
  if (one_in(dice, 4096))
    uv_sleep(1);
}

static bool fated_to_die(errand_t* errand, const site_t* site) {
  if (uvs_current_thread() == -1 || submitting ||
      !one_in(&errand->dice, world.death_odds))
    return false;

  site->model->deaths++;
  return true;
}

static void require_next(uint64_t* latest, const errand_t* errand) {
  latest += errand->task.priority - UVS_PRIORITY_LOW;
  REQUIRE(errand->number > *latest);
  *latest = errand->number;
}

static void run(errand_t* errand) {
  site_t* site = errand->site;

  /* Only caller-runs may run work inside the call. */
  if (submitting)
    REQUIRE_EQ(site->kind, ON_POOL);
  else
    oracle_enter(site, errand->kind == POST);

  if (errand->runs++ == 0 && errand->number != 0)
    require_next(site->started[errand->producer], errand);
  REQUIRE(errand->runs <= errand->runs_wanted && errand->dones == 0);
  REQUIRE(uv_hrtime() >= errand->due || errand->meddled_with);
  act(&errand->dice);
  oracle_leave(site);
}

static void finish(errand_t* errand, const site_t* site) {
  bool dies = fated_to_die(errand, site);

  let_go(errand);
  oracle_finished();
  if (dies)
    die();
}

static void on_post(uvs_task_t* task) {
  errand_t* errand = (errand_t*) task;

  run(errand);
  oracle_ended(errand->site, true, 0);
  finish(errand, errand->site);
}

static int on_work(uvs_task_t* task) {
  errand_t* errand = (errand_t*) task;

  run(errand);
  errand->died = fated_to_die(errand, errand->site);
  if (errand->died)
    die();
  if (errand->runs == errand->runs_wanted)
    return RESULT;
  return errand->kind == REPEAT && one_in(&errand->dice, 2) ? 0 : UVS_YIELD;
}

static bool may_discard(const site_t* site) {
  return is_private(site) &&
         (site->model->options.on_full != NULL ||
          site->model->options.full_policy >= UVS_FULL_DISCARD);
}

static void check_status(const errand_t* errand, int status) {
  if (errand->died)
    REQUIRE_EQ(status, UV_ESRCH);
  else if (errand->runs == errand->runs_wanted)
    REQUIRE_EQ(status, RESULT);
  else if (status == UV_ECANCELED)
    REQUIRE(errand->meddled_with || world.stopping);
  else if (status == UV_ETIMEDOUT)
    REQUIRE(errand->task.expire_ms != 0);
  else if (status == UV_ENOBUFS)
    REQUIRE(errand->runs == 0 && may_discard(errand->site));
  else if (status == UV_ESRCH)
    REQUIRE(may_be_degraded(errand->site));
  else
    REQUIRE(status == 0 && errand->kind == WHEN_ROOM);
}

static void on_done(uvs_task_t* task, int status) {
  errand_t* errand = (errand_t*) task;
  site_t* reply = errand->reply;
  site_t* site = errand->site;

  REQUIRE(!submitting);
  REQUIRE(site->model == NULL || !site->model->closed);
  oracle_enter(reply, true);
  REQUIRE_EQ(errand->dones++, 0);
  errand->status = status;
  check_status(errand, status);

  if (errand->number != 0 && reply->kind != ON_POOL && status == RESULT &&
      errand->runs == 1)
    require_next(reply->returned[site - world.sites][errand->producer], errand);
  if (errand->kind != WHEN_ROOM)
    oracle_ended(site, errand->died || status == RESULT, status);

  act(&errand->dice);
  oracle_leave(reply);
  finish(errand, reply);
}

static site_t* default_reply(site_t* site) {
  if (uvs_current() != NULL)
    return site_of(uvs_current());
  return site->model != NULL ? site_of(uvs_host(site->model->sched)) : site;
}

/* Some wait for a cancel or the close, unless the close would wait for them. */
static uint64_t pick_delay(dice_t* dice, const site_t* site) {
  if (one_in(dice, 8) && (site->model == NULL ||
                          !(site->model->options.flags & UVS_FINISH_DELAYED)))
    return AN_HOUR_MS;
  return (uint64_t) roll(dice, 3);
}

static int hand_over(errand_t* errand, dice_t* dice) {
  uvs_executor_t* executor = errand->site->executor;
  uvs_task_t* task = &errand->task;
  uint64_t delay_ms;

  if (errand->kind == POST)
    return uvs_post(executor, task, on_post);
  if (errand->kind == SUBMIT)
    return uvs_submit(executor, task, on_work, on_done);
  if (errand->kind == WHEN_ROOM)
    return uvs_when_room(errand->site->model->sched, task, on_done);

  delay_ms = pick_delay(dice, errand->site);
  errand->due = uv_hrtime() + delay_ms * NS_PER_MS;
  if (errand->kind == SCHEDULE)
    return uvs_schedule(executor, task, on_work, on_done, delay_ms);
  return uvs_repeat(executor,
                    task,
                    on_work,
                    on_done,
                    delay_ms,
                    1,
                    (uvs_repeat_t) roll(dice, UVS_FIXED_DELAY + 1));
}

static errand_t* invent(dice_t* dice, site_t* site, site_t* reply_to) {
  static const int kinds[] = {
      POST, POST, POST, SUBMIT, SUBMIT, SUBMIT, SUBMIT, SCHEDULE, REPEAT};
  errand_t* errand = calloc(1, sizeof(*errand));

  REQUIRE(errand != NULL);
  errand->dice = new_dice(dice);
  errand->site = site;
  errand->kind = site->kind == ON_POOL && one_in(dice, 32)
                     ? WHEN_ROOM
                     : kinds[roll(dice, COUNT_OF(kinds))];
  errand->runs_wanted = 1;
  if (errand->kind == REPEAT || (errand->kind != POST && one_in(dice, 8)))
    errand->runs_wanted += roll(dice, 4);

  if (one_in(dice, 4))
    errand->task.priority = UVS_PRIORITY_LOW + roll(dice, PRIORITIES);
  errand->task.expire_ms = one_in(dice, 8);
  errand->task.reply_to = reply_to != NULL ? reply_to->executor : NULL;
  if (errand->kind != POST)
    errand->reply = reply_to != NULL ? reply_to : default_reply(site);

  errand->producer = this_producer;
  if (last_number != 0 && errand->kind <= SUBMIT && site->kind != ON_POOL)
    errand->number = ++last_number;
  return errand;
}

static void launch(errand_t* errand, dice_t* dice) {
  const site_t* site = errand->site;
  const site_t* reply = errand->reply;
  int kind = errand->kind;
  bool on_board = one_in(dice, 2);
  int err;

  errand->owners = 1 + on_board;
  oracle_attempt();
  submitting++;
  err = hand_over(errand, dice);
  submitting--;

  if (err != 0) {
    REQUIRE(errand->runs == 0 && errand->dones == 0);
    REQUIRE(err != UV_EAGAIN || kind <= SUBMIT);
    oracle_refused(site, reply, kind != WHEN_ROOM, err);
    free(errand);
    return;
  }

  oracle_accepted(site, kind != WHEN_ROOM);
  if (on_board)
    let_go(atomic_exchange(&board[roll(dice, COUNT_OF(board))], errand));
}

void errand_start(dice_t* dice) {
  site_t* reply_to;
  site_t* site;

  if (world.budget-- <= 0)
    return;

  site = site_pick(dice);
  reply_to = one_in(dice, 2) ? site_pick(dice) : NULL;
  launch(invent(dice, site, reply_to), dice);
  site_leave(site);
  if (reply_to != NULL)
    site_leave(reply_to);
}

static void cancel(errand_t* errand) {
  int err = uvs_cancel(&errand->task);

  REQUIRE(err == UV_EINVAL || errand->kind != POST);
  REQUIRE(err == 0 || err == UV_EBUSY || err == UV_EINVAL);
  errand->cancel_succeeded = err == 0;
  errand->runs_at_cancel = errand->runs;
}

void errand_meddle(dice_t* dice) {
  errand_t* errand = atomic_exchange(&board[roll(dice, COUNT_OF(board))], NULL);

  if (errand == NULL)
    return;

  errand->meddled_with = true;
  if (one_in(dice, 2)) {
    int err = uvs_reschedule(&errand->task, (uint64_t) roll(dice, 3));

    REQUIRE(err == 0 || err == UV_EBUSY || err == UV_EINVAL);
    REQUIRE(err != 0 || errand->kind == SCHEDULE || errand->kind == REPEAT);
  }
  if (one_in(dice, 2))
    cancel(errand);
  let_go(errand);
}

void errand_forget_all(void) {
  for (int i = 0; i < COUNT_OF(board); i++)
    let_go(atomic_exchange(&board[i], NULL));
}
