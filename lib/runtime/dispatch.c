#include "runtime/dispatch.h"

#include "job/calls.h"

bool uvs__dispatcher_has_work(const uvs__dispatcher_t* dispatcher) {
  return uvs__mailbox_levels(&dispatcher->thread->mailbox) != 0 ||
         uvs__pool_has_work(dispatcher->pool);
}

static bool dispatcher_has_work(void* dispatcher) {
  return uvs__dispatcher_has_work(dispatcher);
}

void uvs__dispatcher_init(uvs__dispatcher_t* dispatcher,
                          uvs__worker_t* worker,
                          uvs__timings_t* timings) {
  const uvs__engine_t* engine = worker->executor.engine;

  *dispatcher = (uvs__dispatcher_t){
      .thread = worker->thread, .worker = worker, .pool = uvs__pool_of(engine)};
  uvs__spin_init(&dispatcher->spin, engine->config.spin_ns);
  uvs__runner_init(&worker->thread->runner,
                   &engine->config,
                   timings,
                   dispatcher_has_work,
                   dispatcher);
}

uint64_t uvs__dispatcher_idle_since(uvs__dispatcher_t* dispatcher) {
  if (dispatcher->idle_since == 0)
    dispatcher->idle_since = uvs__engine_now(dispatcher->pool->executor.engine);
  return dispatcher->idle_since;
}

void uvs__dispatcher_reset_idle(uvs__dispatcher_t* dispatcher) {
  dispatcher->idle_since = 0;
}

void uvs__dispatcher_note_sleep(uvs__dispatcher_t* dispatcher,
                                uint64_t length) {
  uvs__spin_note_sleep(&dispatcher->spin, length);
}

bool uvs__dispatcher_is_surplus(const uvs__dispatcher_t* dispatcher) {
  const uvs__thread_t* thread = dispatcher->thread;

  return thread->index >= uvs__threads_limit(thread->threads) &&
         uvs__pool_has_work(dispatcher->pool) &&
         !uvs__slot_loop_in_use(thread) &&
         uvs__executor_refs(&dispatcher->worker->executor) == 0 &&
         uvs__engine_running(thread->threads->engine);
}

static bool steal(uvs__dispatcher_t* dispatcher, bool patient) {
  int from = uvs__pool_steal(
      dispatcher->pool, dispatcher->thread, dispatcher->stole_from, patient);

  if (from >= 0)
    dispatcher->stole_from = from;
  return from >= 0;
}

static inline uvs__job_t* pop_local(uvs__dispatcher_t* dispatcher) {
  return uvs__pool_pop_local(
      dispatcher->pool, dispatcher->thread, &dispatcher->spin);
}

static uvs__job_t* pop_from_pool(uvs__dispatcher_t* dispatcher,
                                 unsigned level) {
  uvs__job_t* job;

  if (level != UVS__LEVEL_NORMAL ||
      (uvs__queue_levels(&dispatcher->pool->priority_queue) &
       UVS__LEVEL_BIT(level)))
    return uvs__pool_pop_priority(dispatcher->pool, level);

  job = pop_local(dispatcher);
  return job == NULL && steal(dispatcher, true) ? pop_local(dispatcher) : job;
}

/* NULL if there is none for this thread, or if the slice ran out as it looked.
 */
static uvs__job_t* next_job(uvs__dispatcher_t* dispatcher) {
  uvs__thread_t* thread = dispatcher->thread;
  uvs__pool_t* pool = dispatcher->pool;
  uvs__engine_t* engine = pool->executor.engine;
  uvs__job_t* job = NULL;

  while (job == NULL) {
    unsigned pinned = uvs__mailbox_levels(&thread->mailbox);
    unsigned pooled = uvs__pool_levels(pool, thread, pinned);
    unsigned level;

    if ((pinned | pooled) == 0 || uvs__dispatcher_is_surplus(dispatcher))
      break;

    level = uvs__engine_pick_level(
        engine, &dispatcher->ageing, pinned | pooled, thread->runner.now);
    if (pinned & pooled & UVS__LEVEL_BIT(level))
      dispatcher->pool_next = !dispatcher->pool_next;

    if (!(pinned & UVS__LEVEL_BIT(level)) ||
        ((pooled & UVS__LEVEL_BIT(level)) && dispatcher->pool_next))
      job = pop_from_pool(dispatcher, level);
    else
      job = uvs__mailbox_pop(&thread->mailbox, level, &dispatcher->spin, NULL);
    uvs__permits_freed(engine);
    if (job == NULL && uvs__runner_read_clock(&thread->runner))
      break;
  }
  return job;
}

static uvs__spin_result_t spin_for_job(uvs__dispatcher_t* dispatcher) {
  uvs__thread_t* thread = dispatcher->thread;
  const uvs__engine_t* engine = thread->threads->engine;

  if (!dispatcher->warm || !uvs__engine_running(engine) ||
      !uvs__spin_worthwhile(&dispatcher->spin))
    return UVS__SPIN_FAILED;
  if (!thread->idle.searching &&
      uvs__idle_searching(thread->threads) >= engine->config.most_spinners)
    return UVS__SPIN_FAILED;

  uvs__idle_search(thread);
  return uvs__spin_for_work(&dispatcher->spin,
                            dispatcher_has_work,
                            dispatcher,
                            thread->runner.slice_end);
}

static bool batch_is_over(const uvs__dispatcher_t* dispatcher) {
  return (uvs__queue_levels(&dispatcher->thread->local_queue) |
          uvs__queue_levels(&dispatcher->thread->mailbox.queue) |
          uvs__queue_levels(&dispatcher->pool->priority_queue)) == 0;
}

/* Whether the next job is in the local queue, with nothing to choose. */
static inline bool only_local_jobs(const uvs__pool_t* pool,
                                   const uvs__thread_t* thread) {
  return uvs__queue_levels(&thread->local_queue) != 0 &&
         (uvs__queue_levels(&pool->priority_queue) |
          uvs__mailbox_levels(&thread->mailbox)) == 0;
}

/* After a job: runs those that follow it in the local queue, which is where a
 * busy thread spends its time. False if the slice is over. */
static bool run_local_jobs(uvs__dispatcher_t* dispatcher) {
  uvs__thread_t* thread = dispatcher->thread;
  uvs__runner_t* runner = &thread->runner;
  uvs__pool_t* pool = dispatcher->pool;
  uvs__engine_t* engine = pool->executor.engine;

  if (uvs__thread_is_spare(thread))
    return true;

  while (only_local_jobs(pool, thread)) {
    uvs__job_t* job = pop_local(dispatcher);
    uint8_t state;

    uvs__levels_reset(&dispatcher->ageing);
    uvs__permits_freed(engine);
    if (job == NULL)
      break;

    uvs__pool_become_busy(pool, thread, true);
    state = uvs__job_state(job);
    if (state == UVS__POSTED && uvs__runner_is_plain(runner)) {
      uvs__run_post(runner, job, true);
    } else if (state == UVS__RUNNING && uvs__runner_is_plain(runner)) {
      uvs__run_work(runner, job, true);
    } else {
      uvs__runner_set_back_to_back(runner, state == UVS__POSTED);
      uvs__runner_run(runner, job);
      uvs__runner_set_back_to_back(runner, false);
    }
    if (uvs__runner_slice_over(runner))
      return false;
  }
  return true;
}

static bool run_jobs(uvs__dispatcher_t* dispatcher) {
  uvs__thread_t* thread = dispatcher->thread;

  for (;;) {
    uvs__job_t* job = next_job(dispatcher);

    if (job == NULL && (thread->runner.now >= thread->runner.slice_end ||
                        uvs__dispatcher_is_surplus(dispatcher)))
      return true;
    if (job == NULL) {
      uvs__spin_result_t result = spin_for_job(dispatcher);

      dispatcher->warm = result == UVS__SPIN_INTERRUPTED;
      if (result != UVS__SPIN_FOUND)
        return dispatcher->warm;
      continue;
    }

    uvs__pool_become_busy(dispatcher->pool, thread, true);
    uvs__runner_run(&thread->runner, job);
    dispatcher->idle_since = 0;
    dispatcher->warm = true;
    if (uvs__runner_slice_over(&thread->runner) || !run_local_jobs(dispatcher))
      return true;

    if (uvs__spin_should_linger(&dispatcher->spin) &&
        batch_is_over(dispatcher)) {
      uvs__idle_search(thread);
      uvs__spin_linger(&dispatcher->spin);
      uvs__timings_pause(thread->runner.timings);
    }
  }
}

bool uvs__dispatcher_run(uvs__dispatcher_t* dispatcher) {
  uint64_t now =
      uvs__engine_time_at(uvs__self.engine, dispatcher->thread->runner.now);
  bool out_of_time;

  assert(dispatcher->thread == uvs__thread_self());
  uvs__timers_fire(&dispatcher->worker->timers, now);
  uvs__timers_fire(&dispatcher->pool->timers, now);

  /* Even with work of its own, lest a stuck thread's queue be passed over.
   * Also a lone job, as its owner may be running only more urgent ones. */
  steal(dispatcher, false);

  /* The library has no cancellation point of its own between the jobs. */
  uvs__thread_allow_cancel(true);
  out_of_time = run_jobs(dispatcher);
  uvs__thread_allow_cancel(false);
  return out_of_time;
}
