#include "executors/worker.h"

#include "job/timer.h"

static uvs__mailbox_t* mailbox_of_worker(uvs_executor_t* executor) {
  return &uvs__worker_of(executor)->thread->mailbox;
}

/* Whoever queues a job later finds the slot degraded, and comes here again. */
static void pass_on_orphans(uvs__worker_t* worker) {
  uvs__engine_t* engine = worker->executor.engine;
  uvs__mailbox_t* mailbox = &worker->thread->mailbox;
  uvs__list_t failed = {NULL};
  uvs__list_t jobs = {NULL};
  uvs__job_t* job;

  /* The lock is held until they are queued again, which keeps them in order. */
  uvs__queue_lock(&mailbox->queue);
  uvs__queue_gather(&mailbox->queue, &mailbox->inbox);
  uvs__queue_pop_all(&mailbox->queue, &jobs);
  uvs__split_orphans(&jobs, &failed);
  while ((job = uvs__job_pop(&jobs)) != NULL)
    uvs__serial_put(&worker->orphans, job);
  uvs__queue_unlock(&mailbox->queue);

  uvs__timers_drop_all(&worker->executor, &failed);
  uvs__pool_recheck(uvs__pool_of(engine));
  uvs__permits_freed(engine);
  uvs__jobs_fail(&failed, UV_ESRCH);
}

static void worker_wake(uvs_executor_t* executor) {
  uvs__worker_t* worker = uvs__worker_of(executor);

  /* An abandoned thread may still look as if it polled. */
  uvs__idle_wake(worker->thread);
  if (uvs__slot_state(worker->thread) == UVS__SLOT_DEGRADED)
    pass_on_orphans(worker);
}

static void worker_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_push(mailbox_of_worker(executor), job);
  worker_wake(executor);
}

static bool worker_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_t* mailbox = mailbox_of_worker(executor);

  return uvs__queue_remove(&mailbox->queue, &mailbox->inbox, job);
}

static void worker_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  uvs__mailbox_t* mailbox = mailbox_of_worker(executor);

  uvs__queue_drop_all(&mailbox->queue, &mailbox->inbox, dropped);
}

static uvs__timer_queue_t* worker_timers(uvs_executor_t* executor) {
  return &uvs__worker_of(executor)->timers;
}

/* A thread that is busy with tasks reads the clock without telling its loop. */
static uint64_t worker_cached_time(uvs_executor_t* executor) {
  const uvs__thread_t* thread = uvs__worker_of(executor)->thread;
  uint64_t of_loop;

  if (uvs__self.worker != executor)
    return 0;

  of_loop =
      thread->slot.loop != NULL ? uv_now(&thread->slot.loop->uv) * UVS__MS : 0;
  return of_loop > thread->runner.now ? of_loop : thread->runner.now;
}

static int worker_ensure_thread(uvs_executor_t* executor) {
  uvs__thread_t* thread = uvs__worker_of(executor)->thread;

  return uvs__slot_state(thread) == UVS__SLOT_LIVE
             ? 0
             : uvs__threads_ensure(thread->threads, thread);
}

void uvs__worker_init(uvs__worker_t* worker, uvs__thread_t* thread) {
  static const uvs__executor_ops_t ops = {
      .push = worker_push,
      .remove = worker_remove,
      .drop_all = worker_drop_all,
      .wake = worker_wake,
      .notify = worker_wake,
      .timers = worker_timers,
      .cached_time = worker_cached_time,
      .ensure_thread = worker_ensure_thread};
  uvs__engine_t* engine = thread->threads->engine;
  const uvs_options_t* options = &engine->config.options;
  bool may_retire =
      uvs__thread_is_spare(thread) || (options->keep_alive_ms != UVS_OFF &&
                                       (thread->index >= options->threads ||
                                        (options->flags & UVS_CORE_TIMEOUT)));

  uvs__executor_init(&worker->executor,
                     &ops,
                     engine,
                     UVS__EXECUTOR_PRIVATE | UVS__EXECUTOR_HAS_LOOP |
                         (may_retire ? UVS__EXECUTOR_COUNTS_REFS : 0));
  worker->thread = thread;
  uvs__timer_queue_init(&worker->timers, uvs__engine_now(engine));
  uvs__serial_init(&worker->orphans, engine);
  uvs__engine_set_worker(engine, thread->index, &worker->executor);
}
