/* What the general way to start a job comes to for the commonest ones, in a
 * third of the instructions: jobs for the pool, of normal priority, that
 * nothing has to time, expire or evict. Their `done`, if they `reply`, runs on
 * the loop that submits them. */
#ifndef UVS_SUBMIT_FAST_PATH_H
#define UVS_SUBMIT_FAST_PATH_H

#include "executors/loop.h"
#include "executors/pool.h"
#include "job/enqueue.h"

static inline uvs__pool_t* uvs__fast_pool(uvs_executor_t* executor) {
  return UVS__CONTAINER_OF(executor, uvs__pool_t, executor);
}

static inline bool uvs__executor_is_fast(const uvs_executor_t* executor) {
  if (!(executor->traits & UVS__EXECUTOR_FAST_PATH))
    return false;

  assert(executor->engine != NULL);
  return !uvs__config_inherited(&executor->engine->config);
}

/* The host is open for as long as the capacity is, so nobody need ask. */
static inline bool uvs__reply_is_fast(const uvs__engine_t* engine,
                                      uvs_executor_t* reply) {
  return (reply == engine->host ||
          (reply->engine == NULL && !uvs__executor_closed(reply))) &&
         engine->config.fast_replies &&
         uvs__loop_runs_here(uvs__loop_of(reply));
}

/* Takes the references of a timer that a loop sets for itself, which then needs
 * no pin either. False, with nothing done, for any other. */
static inline bool uvs__fast_ref_timer(const uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;
  const uvs__engine_t* engine = executor->engine;

  if (job->reply != executor ||
      (executor->traits & (UVS__EXECUTOR_PRIVATE | UVS__EXECUTOR_DRAINS)) ||
      !uvs__loop_runs_here(uvs__loop_of(executor)) ||
      uvs__executor_closed(executor) || uvs__engine_inherited(engine) ||
      (engine != NULL && !uvs__engine_running(engine)))
    return false;

  uvs__loop_retain_here(uvs__loop_of(executor));
  uvs__loop_retain_here(uvs__loop_of(executor));
  return true;
}

/* For a job from one of the pool's own threads, whose `done` runs on the pool.
 * False, with nothing done, if it has to go the general way. */
static UVS__ALWAYS_INLINE bool uvs__fast_start_local(uvs__pool_t* pool,
                                                     uvs__job_t* job,
                                                     bool replies) {
  uvs__engine_t* engine = pool->executor.engine;

  if (uvs__self.running == NULL || !uvs__engine_accepts(engine) ||
      (replies &&
       (job->reply != job->executor || !engine->config.fast_replies)))
    return false;

  uvs__trace_submit(job);
  uvs__counter_add_own(uvs__self.counters, UVS__ENQUEUED, 1);
  job->flags |= UVS__JOB_PERMIT;
  if (replies) {
    uvs__counter_add_own(uvs__self.counters, UVS__WORK_REFS, 1);
    uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  }
  uvs__job_set(job, replies ? UVS__QUEUED : UVS__POSTED);

  uvs__queue_lock(uvs__self.local_queue);
  uvs__capacity_force(&engine->capacity, uvs__self.local_queue);
  uvs__pool_put_local(pool, job);
  uvs__queue_unlock(uvs__self.local_queue);
  uvs__pool_notify(pool);
  if (replies)
    uvs__recheck_abort(engine);
  return true;
}

/* Any other thread takes three steps. First it takes up to `most` permits; if
 * it gets none, the job has to go the general way. */
static inline size_t uvs__fast_begin(uvs__pool_t* pool, size_t most) {
  return uvs__threads_live(pool->threads) > 0
             ? uvs__capacity_try_take_many(&pool->executor.engine->capacity,
                                           most)
             : 0;
}

/* Then it makes one job ready for the inbox for each permit. */
static inline void uvs__fast_admit(uvs__engine_t* engine,
                                   uvs__job_t* job,
                                   bool replies) {
  uvs__trace_submit(job);
  job->flags |= UVS__JOB_PERMIT;
  if (replies) {
    uvs__loop_retain_here(uvs__loop_of(job->reply));
    if (job->reply != engine->host) {
      uvs__executor_force_ref(engine->host, UVS__WEAK_REF);
      job->flags |= UVS__JOB_FOREIGN_REPLY;
    }
  }
  uvs__job_set_place(job, UVS__PLACE_ARRIVING);
  uvs__job_set(job, replies ? UVS__QUEUED : UVS__POSTED);
}

/* And this, once it has pushed them. */
static inline void uvs__fast_end(uvs__pool_t* pool,
                                 size_t count,
                                 bool replies) {
  uvs__engine_t* engine = pool->executor.engine;

  uvs__pool_notify(pool);
  if (replies)
    uvs__recheck_abort(engine);
  uvs__capacity_exit(&engine->capacity, count);
}

/* All of that for one job. False, with nothing done, if it is not such a job.
 */
static UVS__ALWAYS_INLINE bool uvs__fast_start(uvs__job_t* job, bool replies) {
  uvs__engine_t* engine = job->executor->engine;
  uvs__pool_t* pool = uvs__fast_pool(job->executor);

  if (!uvs__executor_is_fast(job->executor) || job->level != UVS__LEVEL_NORMAL)
    return false;
  if (uvs__self.engine == engine)
    return uvs__fast_start_local(pool, job, replies);
  if ((replies && !uvs__reply_is_fast(engine, job->reply)) ||
      uvs__fast_begin(pool, 1) == 0)
    return false;

  uvs__fast_admit(engine, job, replies);
  uvs__inbox_push_job(&pool->inbox, job);
  uvs__fast_end(pool, 1, replies);
  return true;
}

#endif
