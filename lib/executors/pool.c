#include "executors/pool.h"

#include "job/timer.h"

#define NORMAL UVS__LEVEL_BIT(UVS__LEVEL_NORMAL)

static int slots_in_use(const uvs__pool_t* pool) {
  return uvs__engine_high_water(pool->executor.engine);
}

static uvs__queue_t* local_queue_of(const uvs__pool_t* pool, int index) {
  return &pool->threads->all[index]->local_queue;
}

void uvs__pool_put(uvs__pool_t* pool, uvs__job_t* job) {
  if (job->level != UVS__LEVEL_NORMAL) {
    uvs__queue_lock(&pool->priority_queue);
    uvs__queue_append(&pool->priority_queue, job);
    uvs__queue_unlock(&pool->priority_queue);
  } else if (uvs__self.engine != pool->executor.engine) {
    uvs__inbox_push_job(&pool->inbox, job);
  } else {
    uvs__queue_lock(uvs__self.local_queue);
    uvs__pool_put_local(pool, job);
    uvs__queue_unlock(uvs__self.local_queue);
  }
}

static bool local_queues_have_work(const uvs__pool_t* pool) {
  for (int i = 0; i < slots_in_use(pool); i++) {
    if (uvs__queue_levels(local_queue_of(pool, i)) != 0)
      return true;
  }
  return false;
}

bool uvs__pool_has_work(const uvs__pool_t* pool) {
  return !uvs__inbox_empty(&pool->inbox) ||
         uvs__queue_levels(&pool->priority_queue) != 0 ||
         local_queues_have_work(pool);
}

unsigned uvs__pool_levels(const uvs__pool_t* pool,
                          const uvs__thread_t* thread,
                          unsigned elsewhere) {
  unsigned levels = uvs__queue_levels(&pool->priority_queue) |
                    uvs__queue_levels(&thread->local_queue);

  if (levels & NORMAL)
    return levels;
  if (!uvs__inbox_empty(&pool->inbox) ||
      ((levels | elsewhere) < NORMAL && local_queues_have_work(pool)))
    return levels | NORMAL;
  return levels;
}

uvs__job_t* uvs__pool_pop_priority(uvs__pool_t* pool, unsigned level) {
  uvs__job_t* job;

  uvs__queue_lock(&pool->priority_queue);
  job = uvs__queue_pop(&pool->priority_queue, level);
  uvs__queue_unlock(&pool->priority_queue);
  return job;
}

/* A job that has ended may be in another scheduler's queue, whose places have
 * the same numbers. The state is read last, so it is no older than the place.
 */
static bool waits_to_start_in(const uvs__queue_t* locked,
                              const uvs__job_t* job) {
  uint8_t state;

  if (uvs__job_place(job) != locked->place)
    return false;

  state = uvs__job_state(job);
  return state == UVS__QUEUED || state == UVS__POSTED;
}

void uvs__pool_promote(uvs__pool_t* pool, uvs__job_t* job) {
  uvs__queue_t* local = uvs__self.local_queue;
  bool found;

  uvs__queue_lock(local);
  found = waits_to_start_in(local, job);
  if (found) {
    uvs__queue_unlink(local, job, UVS__LEVEL_NORMAL);
    uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  }
  uvs__queue_unlock(local);
  if (!found)
    return;

  uvs__queue_lock(&pool->priority_queue);
  uvs__queue_prepend(&pool->priority_queue, job);
  uvs__queue_unlock(&pool->priority_queue);
  /* An abort or an idle thread may have missed it between the queues. */
  uvs__recheck_abort(pool->executor.engine);
  uvs__pool_notify(pool);
}

/* A task that posts its successor is about to run that itself, in a warm cache.
 * So a lone job is left to a thread that gets on within this time. */
#define LONE_JOB_GRACE_NS (3 * UVS__US)

static bool owner_will_run_it(uvs__thread_t* owner) {
  uint64_t sequence = uvs__runner_sequence(&owner->runner);
  uint64_t until;
  bool lone;

  uvs__queue_lock(&owner->local_queue);
  lone = owner->local_queue.length <= 1;
  uvs__queue_unlock(&owner->local_queue);
  if (!lone)
    return false;

  until = uvs__now() + LONE_JOB_GRACE_NS;
  while (uvs__now() < until)
    uvs__cpu_relax();
  return uvs__runner_sequence(&owner->runner) - sequence > 2;
}

/* Few jobs while they are slow, so that they start nearly in order. */
int uvs__pool_steal(uvs__pool_t* pool,
                    uvs__thread_t* thread,
                    int previous,
                    bool patient) {
  int count = slots_in_use(pool);
  bool waits = patient && pool->executor.engine->config.spin_ns != 0;
  int index = previous;

  for (int i = 0; i < count; i++) {
    uvs__queue_t* queue;

    index = index + 1 < count ? index + 1 : 0;
    queue = local_queue_of(pool, index);
    if (index != thread->index && uvs__queue_levels(queue) != 0 &&
        !(waits && owner_will_run_it(pool->threads->all[index])) &&
        uvs__queue_steal(
            queue, &thread->local_queue, 2 * thread->runner.stride - 1)) {
      /* An abort may have missed the jobs on their way between the queues. */
      uvs__recheck_abort(pool->executor.engine);
      return index;
    }
  }
  return -1;
}

void uvs__split_orphans(uvs__list_t* jobs, uvs__list_t* failed) {
  uvs__list_t must_run = {NULL};
  uvs__job_t* job;

  while ((job = uvs__job_pop(jobs)) != NULL)
    uvs__list_append(uvs__job_has_owner(job) ? failed : &must_run, &job->link);
  *jobs = must_run;
}

static void pop_into(uvs__queue_t* queue,
                     uvs__inbox_t* inbox,
                     uvs__list_t* jobs) {
  uvs__queue_lock(queue);
  if (inbox != NULL)
    uvs__queue_gather(queue, inbox);
  uvs__queue_pop_all(queue, jobs);
  uvs__queue_unlock(queue);
}

/* Whoever queues a job later finds no thread either, and comes here again. */
static void give_orphans_to_host(uvs__pool_t* pool) {
  uvs__engine_t* engine = pool->executor.engine;
  uvs__list_t failed = {NULL};
  uvs__list_t jobs = {NULL};
  uvs__job_t* job;

  pop_into(&pool->priority_queue, NULL, &jobs);
  for (int i = 0; i < slots_in_use(pool); i++)
    pop_into(local_queue_of(pool, i), &pool->inbox, &jobs);

  uvs__split_orphans(&jobs, &failed);
  while ((job = uvs__job_pop(&jobs)) != NULL)
    engine->host->ops->push(engine->host, job);

  if (uvs__timer_queue_next(&pool->timers) != UVS__NEVER) {
    uvs__timers_drop_all(&pool->executor, &failed);
    uvs__executor_list_collect(&engine->serials, uvs__timers_drop_all, &failed);
  }
  uvs__permits_freed(engine);
  uvs__jobs_fail(&failed, UV_ESRCH);
}

void uvs__pool_find_thread(uvs__pool_t* pool, uint64_t deadline) {
  if (!uvs__idle_wake_any(pool->threads, deadline) &&
      uvs__threads_can_grow(pool->threads) && !uvs__threads_grow(pool->threads))
    give_orphans_to_host(pool);
}

void uvs__pool_recheck(uvs__pool_t* pool) {
  if (uvs__pool_has_work(pool))
    uvs__pool_notify(pool);
  else if (uvs__pool_timers_unwatched(pool) && uvs__pool_needs_thread(pool))
    uvs__pool_find_thread(pool, uvs__timer_queue_next(&pool->timers));
}

void uvs__pool_hand_on(uvs__pool_t* pool, bool for_long) {
  if (uvs__idle_sleeping(pool->threads) <= 0 &&
      !uvs__threads_can_grow(pool->threads))
    return;

  /* A pass of the loop is no reason to start a thread just for the timers. */
  if (for_long || uvs__pool_has_work(pool))
    uvs__pool_recheck(pool);
  else if (uvs__pool_timers_unwatched(pool))
    uvs__idle_wake_any(pool->threads, uvs__timer_queue_next(&pool->timers));
}

static void pool_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__pool_t* pool = uvs__pool_of(executor->engine);
  /* The thread that ran it is about to look for work. */
  bool yielded = (job->flags & UVS__JOB_YIELDED) != 0;

  uvs__pool_put(pool, job);
  if (!yielded)
    uvs__pool_notify(pool);
}

static bool pool_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__pool_t* pool = uvs__pool_of(executor->engine);
  unsigned place = uvs__job_place(job);

  /* The first local queue is as good as any to steal from. */
  if (place == UVS__PLACE_ARRIVING)
    return uvs__queue_remove(local_queue_of(pool, 0), &pool->inbox, job);
  if (place == UVS__PLACE_PRIORITY)
    return uvs__queue_remove(&pool->priority_queue, NULL, job);
  return place >= UVS__PLACE_LOCAL &&
         uvs__queue_remove(
             local_queue_of(pool, (int) (place - UVS__PLACE_LOCAL)), NULL, job);
}

static void pool_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  uvs__pool_t* pool = uvs__pool_of(executor->engine);

  for (int i = 0; i < slots_in_use(pool); i++)
    uvs__queue_drop_all(local_queue_of(pool, i), &pool->inbox, dropped);
  uvs__queue_drop_all(&pool->priority_queue, NULL, dropped);
}

static void pool_wake(uvs_executor_t* executor) {
  uvs__pool_recheck(uvs__pool_of(executor->engine));
}

uvs__timer_queue_t* uvs__pool_timers(uvs_executor_t* executor) {
  return &uvs__pool_of(executor->engine)->timers;
}

int uvs__pool_ensure_thread(uvs_executor_t* executor) {
  uvs__threads_t* threads = uvs__pool_of(executor->engine)->threads;

  return uvs__threads_live(threads) > 0 ? 0
                                        : uvs__threads_ensure(threads, NULL);
}

void uvs__pool_init(uvs__pool_t* pool, uvs__threads_t* threads) {
  static const uvs__executor_ops_t ops = {
      .push = pool_push,
      .remove = pool_remove,
      .drop_all = pool_drop_all,
      .wake = pool_wake,
      .notify = pool_wake,
      .timers = uvs__pool_timers,
      .ensure_thread = uvs__pool_ensure_thread};
  uvs__engine_t* engine = threads->engine;
  bool timed = (engine->config.options.flags & UVS_TIMINGS) != 0;

  uvs__executor_init(
      &pool->executor,
      &ops,
      engine,
      UVS__EXECUTOR_PRIVATE | (timed ? 0 : UVS__EXECUTOR_FAST_PATH));
  pool->threads = threads;
  uvs__queue_init(&pool->priority_queue, UVS__PLACE_PRIORITY);
  uvs__timer_queue_init(&pool->timers, uvs__engine_now(engine));
  uvs__capacity_add_queue(&engine->capacity, &pool->priority_queue);
}
