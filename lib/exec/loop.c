#include "exec/loop.h"

#include "base/alloc.h"
#include "exec/crew.h"
#include "exec/handle.h"
#include "uvsched/executor.h"

/* A user's loop has other things to do, so it waits far less than a worker. */
#define REPLY_SPIN_NS (2 * UVS__US)

void uvs__loop_update_ref(uvs__loop_t* loop) {
  if (loop->local_holds + loop->keepers > 0 ||
      uvs__executor_closed(&loop->executor))
    uv_ref((uv_handle_t*) &loop->async);
  else
    uv_unref((uv_handle_t*) &loop->async);
}

void uvs__loop_keep(uvs__loop_t* loop, bool keep) {
  loop->keepers = keep ? loop->keepers + 1 : loop->keepers - 1;
  uvs__loop_update_ref(loop);
}

void uvs__loop_close_unused_home(uvs__loop_t* loop) {
  if (loop->is_home && loop->home_users + loop->local_holds == 0)
    uvs__executor_close(&loop->executor, NULL, NULL);
}

void uvs__loop_unhold_local(uvs__loop_t* loop) {
  if (!uvs__loop_is_mine(&loop->executor)) {
    /* Sequentially consistent: see bell.h. */
    atomic_fetch_add(&loop->returned, 1);
    uvs__bell_ring(&loop->bell);
  } else if (--loop->local_holds == 0) {
    uvs__loop_update_ref(loop);
    if (uvs__executor_closed(&loop->executor))
      uvs__bell_ring(&loop->bell);
  }
}

static unsigned waiting_levels(const uvs__loop_t* loop) {
  if (uvs__list_empty(&loop->answers))
    return uvs__mailbox_levels(&loop->mailbox);
  return uvs__queue_levels(&loop->mailbox.queue) |
         UVS__LEVEL_BIT(UVS__LEVEL_NORMAL);
}

static bool has_jobs(const uvs__loop_t* loop) {
  return waiting_levels(loop) != 0;
}

static bool loop_stage_has_work(uvs__stage_t* stage) {
  return has_jobs(UVS__CONTAINER_OF(stage, uvs__loop_t, stage));
}

static bool is_drained(uvs__loop_t* loop) {
  return atomic_load(&loop->executor.holds) == UVS__CLOSED &&
         loop->local_holds == 0 && !has_jobs(loop);
}

/* Nobody can cancel or steal a loop's `done`s, so one locking serves many. */
static uvs__job_t* pop(uvs__loop_t* loop, unsigned level) {
  if (level != UVS__LEVEL_NORMAL)
    return uvs__mailbox_pop(&loop->mailbox, level, &loop->spin, NULL);
  if (uvs__list_empty(&loop->answers))
    return uvs__mailbox_pop(&loop->mailbox, level, &loop->spin, &loop->answers);
  return uvs__job_pop(&loop->answers);
}

/* Bounded, so that no stream of jobs starves the loop. */
static void run_loop_jobs(uvs__loop_t* loop) {
  uvs__stage_t* stage = &loop->stage;

  for (;;) {
    unsigned levels = waiting_levels(loop);
    uvs__job_t* job;

    if (levels == 0) {
      if (loop->local_holds == 0 || !uvs__spin_worthwhile(&loop->spin) ||
          !uvs__spin_for_work(&loop->spin, stage))
        return;
      continue;
    }

    job = pop(
        loop,
        uvs__levels_pick(&stage->ageing, loop->patience, levels, stage->now));
    if (job != NULL)
      uvs__stage_run(stage, job);
    if (uvs__stage_turn_over(stage))
      return;
    if (uvs__spin_should_linger(&loop->spin) && loop->local_holds > 0 &&
        uvs__list_empty(&loop->answers) &&
        uvs__queue_levels(&loop->mailbox.queue) == 0)
      uvs__spin_linger(&loop->spin);
  }
}

static void on_async_closed(uv_handle_t* handle) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(handle, uvs__loop_t, async);
  uvs_executor_t* executor = &loop->executor;
  bool is_host = executor->crew != NULL;

  uvs__list_remove(&uvs__self.loops, &loop->sibling);
  uvs__known_loops_remove(&loop->known);
  /* A host's callback may free it. */
  if (executor->close_cb != NULL)
    executor->close_cb(executor->close_arg, 0);
  if (is_host)
    return;

  if (uvs__self.attached == loop)
    uvs__self.attached = NULL;
  uvs__release(&loop->refs);
}

static void on_timer_closed(uv_handle_t* handle) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(handle, uvs__loop_t, timer);

  uv_close((uv_handle_t*) &loop->async, on_async_closed);
}

/* Work stays in the async callback, which runs once in each pass of the loop.
 * The ring also keeps libuv 1.44 from blocking after a UV_RUN_ONCE's timers. */
static void on_timer(uv_timer_t* timer) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(timer, uvs__loop_t, timer);

  loop->timer_deadline = UVS__NEVER;
  uvs__bell_ring(&loop->bell);
}

/* libuv may fire it early; the wheel then finds nothing due, and we come back.
 */
static void set_timer(uvs__loop_t* loop, uint64_t deadline) {
  if (deadline == loop->timer_deadline)
    return;

  loop->timer_deadline = deadline;
  if (deadline == UVS__NEVER) {
    uv_timer_stop(&loop->timer);
    return;
  }

  uv_update_time(loop->uv);
  uv_timer_start(
      &loop->timer, on_timer, uvs__ms_until(deadline, uv_hrtime()), 0);
}

static void go_to_sleep(uvs__loop_t* loop) {
  uint64_t deadline;

  uvs__bell_arm(&loop->bell);
  deadline =
      uvs__earlier(uvs__alarms_next(&loop->timers), uvs__expiry_next(loop));
  if (deadline <= loop->stage.now || has_jobs(loop) ||
      atomic_load(&loop->returned) != 0 || is_drained(loop))
    uvs__bell_ring(&loop->bell);
  else
    set_timer(loop, deadline);
}

static void on_async(uv_async_t* async) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(async, uvs__loop_t, async);

  if (uv_is_closing((uv_handle_t*) &loop->timer))
    return;

  uvs__bell_disarm(&loop->bell);
  uvs__stage_begin_turn(&loop->stage);
  uvs__timers_fire(&loop->timers, loop->stage.now);
  uvs__expiry_run(loop, loop->stage.now);
  run_loop_jobs(loop);

  if (atomic_load(&loop->returned) != 0)
    loop->local_holds -= atomic_exchange(&loop->returned, 0);
  uvs__loop_close_unused_home(loop);
  uvs__loop_update_ref(loop);

  if (!is_drained(loop)) {
    go_to_sleep(loop);
    return;
  }

  uvs__bell_silence(&loop->bell);
  uv_close((uv_handle_t*) &loop->timer, on_timer_closed);
}

static void loop_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__loop_t* loop = uvs__loop_of(executor);

  uvs__mailbox_push(&loop->mailbox, job);
  uvs__bell_ring(&loop->bell);
}

static bool loop_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_t* mailbox = &uvs__loop_of(executor)->mailbox;

  return uvs__queue_remove(&mailbox->queue, &mailbox->inbox, job);
}

static void loop_claim(uvs_executor_t* executor, uvs__list_t* claimed) {
  uvs__mailbox_t* mailbox = &uvs__loop_of(executor)->mailbox;

  uvs__queue_claim(&mailbox->queue, &mailbox->inbox, claimed);
}

static void loop_wake(uvs_executor_t* executor) {
  uvs__bell_ring(&uvs__loop_of(executor)->bell);
}

void uvs__loop_call(uvs__loop_t* loop, uvs__job_t* chore, uvs__chore_cb cb) {
  chore->level = UVS__LEVEL_CRITICAL;
  chore->chore = cb;
  chore->executor = &loop->executor;
  uvs__job_set(chore, UVS__CHORE);
  loop_push(&loop->executor, chore);
}

void uvs__loop_init(uvs__loop_t* loop, uvs__crew_t* crew) {
  static const uvs__executor_ops_t ops = {.push = loop_push,
                                          .remove = loop_remove,
                                          .claim = loop_claim,
                                          .wake = loop_wake,
                                          .drained = loop_wake};

  loop->executor.ops = &ops;
  loop->executor.crew = crew;
  loop->executor.kind = UVS__LOOP;
  loop->executor.id = uvs__executor_new_id();
  loop->executor.counts_holds = true;
  loop->mailbox.queue.place = UVS__PLACE_OWN;
  loop->stage.has_work = loop_stage_has_work;
  loop->timer_deadline = UVS__NEVER;
  uvs__alarms_init(&loop->timers);
  uvs__alarms_init(&loop->expiry);

  if (crew != NULL) {
    loop->patience = &crew->patience;
    loop->spin.limit = uvs__earlier(crew->spin_ns, REPLY_SPIN_NS);
  } else {
    loop->patience = &uvs__default_patience;
    loop->spin.limit = REPLY_SPIN_NS;
  }
}

static bool runs_elsewhere(const uv_loop_t* uv) {
  const uvs__list_t* mine = &uvs__self.loops;

  for (uvs__link_t* link = mine->head; link != NULL;
       link = uvs__list_next(mine, link)) {
    if (UVS__CONTAINER_OF(link, uvs__loop_t, sibling)->uv == uv)
      return false;
  }
  return uv != uvs_current_loop() && uvs__known_loops_have(uv);
}

int uvs__loop_open(uvs__loop_t* loop, uv_loop_t* uv) {
  int err;

  if (runs_elsewhere(uv))
    return UV_EINVAL;

  err = uv_async_init(uv, &loop->async, on_async);
  if (err != 0)
    return err;

  uv_timer_init(uv, &loop->timer);
  uvs__handle_own((uv_handle_t*) &loop->async);
  uvs__handle_own((uv_handle_t*) &loop->timer);
  uvs__known_loops_add(&loop->known, uv);
  loop->uv = uv;
  loop->bell.async = &loop->async;
  go_to_sleep(loop);
  return 0;
}

void uvs__loop_adopt(uvs__loop_t* loop) {
  /* Relaxed: see uvs__loop_is_mine(). */
  atomic_store_explicit(&loop->thread, &uvs__self, memory_order_relaxed);
  uvs__list_append(&uvs__self.loops, &loop->sibling);
}

static void destroy(uvs__refs_t* refs) {
  uvs__free_aligned(UVS__CONTAINER_OF(refs, uvs__loop_t, refs));
}

int uvs__loop_create(uvs__loop_t** result, uv_loop_t* uv) {
  uvs__loop_t* loop = uvs__calloc_aligned(sizeof(*loop));
  int err;

  if (loop == NULL)
    return UV_ENOMEM;

  atomic_init(&loop->refs.count, 1);
  loop->refs.destroy = destroy;
  uvs__loop_init(loop, NULL);
  err = uvs__loop_open(loop, uv);
  if (err != 0) {
    uvs__free_aligned(loop);
    return err;
  }

  uvs__loop_adopt(loop);
  *result = loop;
  return 0;
}
