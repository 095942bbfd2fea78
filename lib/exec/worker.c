/* A private thread's day: a turn of jobs, a pass of its loop, and sleep. Jobs
 * run outside uv_run(), so that the loop survives a thread that dies in one. */

#include "exec/worker.h"

#include "exec/heir.h"
#include "exec/idle.h"
#include "exec/slot.h"
#include "exec/timings.h"

const char uvs__loop_label[] = "(libuv callback)";

static bool has_work(uvs__worker_t* worker) {
  return uvs__mailbox_levels(&worker->mailbox) != 0 ||
         uvs__pool_has_work(worker->executor.crew);
}

static bool stage_has_work(uvs__stage_t* stage) {
  return has_work(UVS__CONTAINER_OF(stage, uvs__worker_t, stage));
}

static uvs__job_t* next_job(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  uvs__job_t* job = NULL;

  /* Most of the time there is nothing to choose. */
  if (uvs__queue_levels(&worker->lane) != 0 &&
      (uvs__queue_levels(&crew->pool.ranked) |
       uvs__mailbox_levels(&worker->mailbox)) == 0) {
    worker->stage.ageing.passed_over = 0;
    job = uvs__pool_pop_lane(worker);
    uvs__room_notify(crew);
  }

  while (job == NULL) {
    unsigned pinned = uvs__mailbox_levels(&worker->mailbox);
    unsigned pooled = uvs__pool_levels(worker, pinned);
    unsigned level;

    if ((pinned | pooled) == 0)
      break;

    level = uvs__crew_pick_level(
        crew, &worker->stage.ageing, pinned | pooled, worker->stage.now);
    if (pinned & pooled & UVS__LEVEL_BIT(level))
      worker->pool_next = !worker->pool_next;

    if (!(pinned & UVS__LEVEL_BIT(level)) ||
        ((pooled & UVS__LEVEL_BIT(level)) && worker->pool_next))
      job = uvs__pool_pop(worker, level);
    else
      job = uvs__mailbox_pop(&worker->mailbox, level, &worker->spin, NULL);
    uvs__room_notify(crew);
  }
  return job;
}

static bool spin_for_work(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;

  if (!uvs__spin_worthwhile(&worker->spin))
    return false;
  if (!worker->searching &&
      atomic_load(&crew->pool.searching) >= crew->most_spinners)
    return false;

  uvs__idle_search(worker);
  return uvs__spin_for_work(&worker->spin, &worker->stage);
}

static bool batch_is_over(const uvs__worker_t* worker) {
  return (uvs__queue_levels(&worker->lane) |
          uvs__queue_levels(&worker->mailbox.queue) |
          uvs__queue_levels(&worker->executor.crew->pool.ranked)) == 0;
}

/* `warm`: it has just run a job, so more may be on the way. Returns true if the
 * turn ran out of time rather than of jobs. */
static bool run_jobs(uvs__worker_t* worker, bool warm) {
  uvs__stage_t* stage = &worker->stage;

  for (;;) {
    uvs__job_t* job = next_job(worker);

    if (job == NULL) {
      if (!warm || !spin_for_work(worker))
        return false;
      warm = false;
      continue;
    }

    uvs__idle_become_busy(worker, true);
    uvs__stage_run(stage, job);
    worker->idle_since = 0;
    warm = true;
    if (uvs__stage_turn_over(stage))
      return true;
    if (uvs__spin_should_linger(&worker->spin) && batch_is_over(worker)) {
      uvs__idle_search(worker);
      uvs__spin_linger(&worker->spin);
    }
  }
}

static void look_out(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;

  if (uvs__crew_lookout_at(crew) > worker->stage.now)
    return;

  uvs__idle_become_busy(worker, false);
  crew->on_lookout(crew);
}

static bool take_turn(uvs__worker_t* worker, bool warm) {
  uvs__stage_t* stage = &worker->stage;
  bool busy;

  uvs__stage_begin_turn(stage);
  look_out(worker);
  uvs__timers_fire(&worker->timers, stage->now);
  uvs__timers_fire(&worker->executor.crew->pool.timers, stage->now);

  /* Even with work of its own, lest a stuck thread's lane be passed over. */
  uvs__pool_steal(worker);

  /* The library has no cancellation point of its own between the jobs. */
  uvs__thread_allow_cancel(true);
  busy = run_jobs(worker, warm);
  uvs__thread_allow_cancel(false);
  return busy;
}

void uvs__worker_run_loop(uvs__worker_t* worker) {
  uvs__idle_become_busy(worker, false);
  uvs__stage_publish_time(&worker->stage, uv_hrtime());
  uvs__stage_enter(&worker->stage, uvs__loop_label);
  uvs__private_loop_run(worker->loop);
  uvs__stage_leave(&worker->stage);
}

void uvs__worker_call_hook(uvs__worker_t* worker,
                           uvs_thread_cb hook,
                           const char* label) {
  if (hook == NULL)
    return;

  uvs__idle_become_busy(worker, true);
  uvs__stage_publish_time(&worker->stage, uv_hrtime());
  uvs__stage_enter(&worker->stage, label);
  hook(&worker->loop->uv, worker->index, worker->executor.crew->options.data);
  uvs__stage_leave(&worker->stage);
}

static void run_state_hooks(uvs__worker_t* worker) {
  const uvs_options_t* options = &worker->executor.crew->options;
  int state = uvs__crew_state(worker->executor.crew);

  if (state >= UVS_STATE_SHUTDOWN && worker->obeyed < UVS_STATE_SHUTDOWN) {
    worker->obeyed = UVS_STATE_SHUTDOWN;
    uvs__worker_call_hook(worker, options->on_shutdown, "(on_shutdown)");
  }
  if (state == UVS_STATE_ABORTING && worker->obeyed < UVS_STATE_ABORTING) {
    worker->obeyed = UVS_STATE_ABORTING;
    uvs__worker_call_hook(worker, options->on_abort, "(on_abort)");
  }
}

/* When to think of retiring. */
static uint64_t idle_limit(uvs__worker_t* worker) {
  if (!worker->executor.counts_holds)
    return UVS__NEVER;

  if (worker->idle_since == 0)
    worker->idle_since = uv_hrtime();
  return uvs__after_ms(worker->idle_since,
                       (uint64_t) worker->executor.crew->options.keep_alive_ms);
}

static bool try_to_retire(uvs__worker_t* worker) {
  worker->idle_since = 0;
  return atomic_load(&worker->executor.holds) == 0 && !has_work(worker) &&
         !uvs__idle_timers_unwatched(worker->executor.crew) &&
         !uvs__private_loop_in_use(worker->loop) && uvs__slot_retire(worker);
}

static void sleep_on_loop(uvs__worker_t* worker, uint64_t deadline) {
  uint64_t lookout = uvs__crew_lookout_at(worker->executor.crew);

  uvs__usage_set_awake(&worker->usage, false);
  uvs__private_loop_sleep(worker->loop, uvs__earlier(deadline, lookout));
  /* Relaxed: see uvs__sample_take(). */
  if (uvs__usage_set_awake(&worker->usage, true) >= lookout)
    atomic_fetch_add_explicit(&worker->lookout_wakes, 1, memory_order_relaxed);
}

static void sleep_until(uvs__worker_t* worker, uint64_t deadline) {
  uint64_t watched_until = uvs__idle_begin_sleep(worker);

  deadline = uvs__earlier(deadline, watched_until);
  deadline = uvs__earlier(deadline, uvs__alarms_next(&worker->timers));
  if (!has_work(worker) &&
      uvs__crew_state(worker->executor.crew) == worker->obeyed)
    sleep_on_loop(worker, deadline);
  uvs__idle_end_sleep(worker, watched_until);
}

/* False if the thread is to end. */
static bool rest(uvs__worker_t* worker) {
  uint64_t limit;
  bool settled;

  if (has_work(worker))
    return true;

  limit = idle_limit(worker);
  if (limit <= worker->stage.now) {
    if (try_to_retire(worker))
      return false;
    limit = idle_limit(worker);
  }

  /* After an abort, the user's handles no longer keep the threads. */
  settled = worker->obeyed == UVS_STATE_ABORTING ||
            (worker->obeyed == UVS_STATE_SHUTDOWN &&
             !uvs__private_loop_alive(worker->loop));
  if (settled)
    uvs__crew_set_settled(worker, worker->obeyed);
  sleep_until(worker, limit);
  return !settled || uvs__crew_set_settled(worker, UVS_STATE_RUNNING);
}

void uvs__worker_serve(uvs__worker_t* worker) {
  bool busy = false;

  worker->obeyed = UVS_STATE_RUNNING;
  worker->idle_since = 0;

  /* A watcher reaches the descriptor that we sleep on only in a pass. */
  uvs__worker_run_loop(worker);
  while (busy || rest(worker)) {
    run_state_hooks(worker);
    busy = take_turn(worker, busy);
    uvs__worker_run_loop(worker);
  }

  uvs__idle_become_busy(worker, false);
}

static void worker_wake(uvs_executor_t* executor) {
  uvs__worker_t* worker = uvs__worker_of(executor);

  if (!uvs__idle_rouse(worker) && uvs__worker_life(worker) == UVS__DEGRADED)
    uvs__heir_take_worker(worker);
}

static void worker_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_push(&uvs__worker_of(executor)->mailbox, job);
  worker_wake(executor);
}

static bool worker_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_t* mailbox = &uvs__worker_of(executor)->mailbox;

  return uvs__queue_remove(&mailbox->queue, &mailbox->inbox, job);
}

static void worker_claim(uvs_executor_t* executor, uvs__list_t* claimed) {
  uvs__mailbox_t* mailbox = &uvs__worker_of(executor)->mailbox;

  uvs__queue_claim(&mailbox->queue, &mailbox->inbox, claimed);
}

void uvs__worker_init(uvs__worker_t* worker, uvs__crew_t* crew, int index) {
  static const uvs__executor_ops_t ops = {.push = worker_push,
                                          .remove = worker_remove,
                                          .claim = worker_claim,
                                          .wake = worker_wake};
  const uvs_options_t* options = &crew->options;
  bool may_retire =
      options->keep_alive_ms != UVS_OFF &&
      (index >= options->threads || (options->flags & UVS_CORE_TIMEOUT));

  worker->executor.ops = &ops;
  worker->executor.crew = crew;
  worker->executor.kind = UVS__WORKER;
  worker->executor.id = uvs__executor_new_id();
  worker->executor.counts_holds = may_retire;
  worker->index = index;
  worker->mailbox.queue.place = UVS__PLACE_OWN;
  worker->lane.place = (uint16_t) (UVS__PLACE_LANE + index);
  worker->stage.has_work = stage_has_work;
  worker->stage.private_thread = true;
  worker->stage.may_be_abandoned = options->give_up_ms != UVS_OFF;
  worker->stage.timings = crew->timings != NULL ? &crew->timings[index] : NULL;
  worker->spin.limit = crew->spin_ns;
  uvs__alarms_init(&worker->timers);
  uvs__serial_init(&worker->heir, crew);
}
