#include "executors/loop.h"

#include "base/alloc.h"
#include "executors/pool.h"
#include "job/calls.h"
#include "job/cancel.h"
#include "job/expiry.h"
#include "job/timer.h"

/* A user's loop has other things to do, so it spins far less than a worker. */
#define REPLY_SPIN_NS (5 * UVS__US)

/* A host uses its engine's cache, and nobody can name a loop that is only there
 * for replies. */
typedef struct {
  uvs__loop_t loop;
  uvs__cache_t tasks_to_lend;
} attached_loop_t;

static bool has_strong_refs(const uvs__loop_t* loop) {
  uint64_t shared = uvs__executor_refs(&loop->executor) / UVS__STRONG_REF;

  return (uint32_t) (shared + loop->local_refs) != 0;
}

static bool needs_its_loop(const uvs__loop_t* loop) {
  return has_strong_refs(loop) || loop->kept_alive ||
         uvs__executor_closed(&loop->executor);
}

static unsigned waiting_levels(const uvs__loop_t* loop) {
  if (uvs__list_empty(&loop->replies))
    return uvs__mailbox_levels(&loop->mailbox);
  return uvs__queue_levels(&loop->mailbox.queue) |
         UVS__LEVEL_BIT(UVS__LEVEL_NORMAL);
}

static bool loop_has_jobs(void* loop) {
  return waiting_levels(loop) != 0;
}

static bool is_drained(uvs__loop_t* loop) {
  bool ends = loop->role == UVS__REPLY_LOOP ||
              uvs__executor_refs(&loop->executor) % UVS__STRONG_REF ==
                  UVS__EXECUTOR_CLOSED;

  return ends && !has_strong_refs(loop) && !loop_has_jobs(loop);
}

static uvs__job_t* pop_loop_job(uvs__loop_t* loop, unsigned levels) {
  const uvs__engine_t* engine = loop->executor.engine;
  unsigned level = uvs__levels_pick(
      &loop->ageing,
      engine != NULL ? &engine->config.max_wait : &uvs__default_max_wait,
      levels,
      uvs__engine_time_at(engine, loop->runner.now));

  if (level != UVS__LEVEL_NORMAL)
    return uvs__mailbox_pop(&loop->mailbox, level, &loop->spin, NULL);
  /* No thread can cancel or steal a `done`, so one locking serves many. */
  if (uvs__list_empty(&loop->replies))
    return uvs__mailbox_pop(&loop->mailbox, level, &loop->spin, &loop->replies);
  return uvs__job_pop(&loop->replies);
}

static bool spin_for_reply(uvs__loop_t* loop) {
  return has_strong_refs(loop) && uvs__spin_worthwhile(&loop->spin) &&
         uvs__spin_for_work(&loop->spin, loop_has_jobs, loop, UVS__NEVER) ==
             UVS__SPIN_FOUND;
}

/* After a job: the `done`s that came with it, while each needs only its call.
 * False if the slice is over. */
static bool run_plain_replies(uvs__loop_t* loop) {
  while (!uvs__list_empty(&loop->replies) &&
         uvs__queue_levels(&loop->mailbox.queue) == 0 &&
         !(loop->executor.traits & UVS__EXECUTOR_DRAINS) && !uvs__trace_on()) {
    uvs__job_t* job = uvs__job_at(loop->replies.head);

    /* A host also gets the `done`s of a pool that has no thread left. */
    if (job->reply != &loop->executor ||
        (job->flags & (UVS__JOB_WEAK_REPLY_REF | UVS__JOB_FOREIGN_REPLY)) ||
        job->done == NULL)
      break;

    uvs__list_remove(&loop->replies, &job->link);
    uvs__call_plain_done(&loop->runner, job);
    loop->local_refs--;
    if (uvs__runner_slice_over(&loop->runner))
      return false;
  }
  return true;
}

/* For one time slice, so that no stream of jobs starves the loop. */
static void run_loop_jobs(uvs__loop_t* loop) {
  for (;;) {
    unsigned levels = waiting_levels(loop);
    uvs__job_t* job;

    if (levels == 0) {
      if (!spin_for_reply(loop))
        return;
      continue;
    }

    job = pop_loop_job(loop, levels);
    if (job != NULL)
      uvs__runner_run(&loop->runner, job);
    if (uvs__runner_slice_over(&loop->runner) || !run_plain_replies(loop))
      return;
    if (uvs__spin_should_linger(&loop->spin) &&
        uvs__list_empty(&loop->replies) &&
        uvs__queue_levels(&loop->mailbox.queue) == 0 && has_strong_refs(loop))
      uvs__spin_linger(&loop->spin);
  }
}

/* In real time. */
static uint64_t next_deadline(uvs__loop_t* loop) {
  uvs__engine_t* engine = loop->executor.engine;
  uint64_t next = uvs__earlier(uvs__timer_queue_next(&loop->timers),
                               uvs__locked_wheel_next(&loop->expiry));

  if (engine == NULL)
    return next;
  if (uvs__host_fires_timers(engine))
    next = uvs__earlier(next, uvs__timers_next_private(engine));
  return uvs__earlier(
      uvs__clock_wake_time(&engine->clock, next),
      uvs__threads_growth_resumes_at(uvs__pool_of(engine)->threads));
}

/* What a host does for its scheduler, whose own threads may all be stuck. */
static void serve_engine(uvs__engine_t* engine, uint64_t real_now) {
  uvs__pool_t* pool = uvs__pool_of(engine);

  if (uvs__host_fires_timers(engine))
    uvs__timers_fire_private(engine, uvs__engine_time_at(engine, real_now));
  if (uvs__threads_growth_resumes_at(pool->threads) <= real_now) {
    uvs__threads_resume_growth(pool->threads);
    uvs__pool_recheck(pool);
  }
}

/* While the wakeup is AWAKE. Until it is armed, other threads leave it alone
 * when they take or drop a reference. So the references are read again; and
 * before the jobs, as such a thread may have pushed one and let go. */
static void go_to_sleep(uvs__loop_t* loop) {
  bool dormant = !needs_its_loop(loop);
  bool refs_changed;
  uint64_t deadline;

  uvs__wakeup_arm(&loop->wakeup, dormant);
  refs_changed = needs_its_loop(loop) == dormant;
  deadline = next_deadline(loop);
  if (refs_changed || deadline <= loop->runner.now || loop_has_jobs(loop) ||
      is_drained(loop)) {
    uvs__wakeup_activate(&loop->wakeup);
    uvs__wakeup_signal(&loop->wakeup);
  } else {
    uvs__loop_timer_set(&loop->timer, deadline);
  }

  if (dormant)
    uvs__binding_release(loop->wakeup.binding);
}

/* The wakeup stays AWAKE, so no thread signals the loop again. */
static void leave_loop(uvs__loop_t* loop) {
  uvs__binding_t* binding = loop->wakeup.binding;
  uvs_close_cb close_cb = loop->executor.close_cb;
  bool is_host = loop->role == UVS__HOST_LOOP;

  /* To the callback of an attached loop, it is still uvs_current(). */
  if (!is_host && close_cb != NULL)
    close_cb(loop->executor.close_arg, 0);

  uvs__loop_timer_set(&loop->timer, UVS__NEVER);
  uvs__binding_release(binding);
  uvs__binding_remove(binding, &loop->entry);

  /* The callback of a host frees it. */
  if (is_host)
    close_cb(loop->executor.close_arg, 0);
  else
    uvs__release(&loop->refs);
}

static void on_wakeup(uvs__uv_message_t* message, int unused) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(message, uvs__loop_t, wakeup.message);
  uvs__engine_t* engine = loop->executor.engine;
  uvs__engine_t* outer_flow;
  uvs__runner_t* outer;
  uint64_t now;

  (void) unused;
  uvs__binding_note_polling(loop->wakeup.binding);
  /* The parent's jobs are the parent's to run. */
  if (uvs__engine_inherited(engine)) {
    uvs__binding_release(loop->wakeup.binding);
    return;
  }

  uvs__runner_begin_slice(&loop->runner);
  uvs__trace_jobs(loop->runner.now);
  now = uvs__engine_time_at(engine, loop->runner.now);
  uvs__timers_fire(&loop->timers, now);
  if (engine != NULL)
    serve_engine(engine, loop->runner.now);
  uvs__expire_jobs(&loop->expiry, now);
  outer = uvs__self_set_calling(&loop->runner);
  outer_flow = uvs__flow_enter(engine);
  run_loop_jobs(loop);
  uvs__self_set_flow(outer_flow);
  uvs__self_set_calling(outer);
  uvs__trace_jobs_end();

  if (is_drained(loop))
    leave_loop(loop);
  else
    go_to_sleep(loop);
}

/* Outside the callback, when a reason to keep the loop alive has gone. */
static void reconsider_sleep(uvs__loop_t* loop) {
  if (!uvs__wakeup_armed(&loop->wakeup) || has_strong_refs(loop) ||
      !uvs__wakeup_claim(&loop->wakeup))
    return;

  /* A close callback must wait for the loop, and not run inside this call. */
  if (loop->role == UVS__REPLY_LOOP && is_drained(loop))
    leave_loop(loop);
  else
    go_to_sleep(loop);
}

static void release_shared(uvs__loop_t* loop) {
  uvs__executor_unref(&loop->executor, UVS__STRONG_REF);
  uvs__wakeup_signal(&loop->wakeup);
}

static void loop_release(uvs_executor_t* executor, bool weak) {
  uvs__loop_t* loop = uvs__loop_of(executor);

  if (weak) {
    uvs__executor_unref(executor, UVS__WEAK_REF);
  } else if (uvs__loop_runs_here(loop)) {
    loop->local_refs--;
    reconsider_sleep(loop);
  } else {
    release_shared(loop);
  }
}

static bool is_lost(const uvs__loop_t* loop) {
  const uvs__binding_t* binding = uvs__loop_binding(loop);

  return binding != NULL && uvs__binding_lost(binding);
}

static int loop_retain(uvs_executor_t* executor, bool may_be_weak) {
  uvs__loop_t* loop = uvs__loop_of(executor);
  bool weak = may_be_weak && !uvs__loop_owned_here(loop);

  if (uvs__loop_runs_here(loop)) {
    if (uvs__executor_closed(executor))
      return UV_ESHUTDOWN;
    uvs__loop_retain_here(loop);
    return 0;
  }

  if (!uvs__executor_try_ref(executor, weak ? UVS__WEAK_REF : UVS__STRONG_REF))
    return UV_ESHUTDOWN;
  /* Unlike one that is closed, a loop can be lost while it is held. */
  if ((weak ? uvs__wakeup_reachable(&loop->wakeup)
            : uvs__wakeup_activate(&loop->wakeup)) &&
      !is_lost(loop))
    return weak;

  loop_release(executor, weak);
  return UV_ESRCH;
}

static uvs__refs_t* loop_pin(uvs_executor_t* executor) {
  uvs__loop_t* loop = uvs__loop_of(executor);
  const uvs__binding_t* binding = uvs__loop_binding(loop);
  uvs__refs_t* refs =
      executor->engine != NULL ? &executor->engine->refs : &loop->refs;

  /* Being the owner will not do: another thread may begin to run the loop. */
  if (binding != NULL && uvs__binding_polling_here(binding))
    return NULL;

  uvs__retain(refs);
  return refs;
}

static uvs__locked_wheel_t* loop_expiry(uvs_executor_t* executor) {
  return &uvs__loop_of(executor)->expiry;
}

static uvs__cache_t* loop_tasks_to_lend(uvs_executor_t* executor) {
  return &((attached_loop_t*) uvs__loop_of(executor))->tasks_to_lend;
}

/* Wakes the loop for news that has no strong reference behind it, by lending
 * one. `job` may be NULL. */
static void wake_with_lent_ref(uvs__loop_t* loop, uvs__job_t* job) {
  uvs__executor_force_ref(&loop->executor, UVS__STRONG_REF);
  uvs__wakeup_activate(&loop->wakeup);
  if (job != NULL)
    uvs__mailbox_push(&loop->mailbox, job);
  release_shared(loop);
}

static bool has_strong_ref_on(const uvs__job_t* job,
                              const uvs_executor_t* executor) {
  /* A host also runs the jobs of a pool that has no thread left. */
  if (uvs__job_state(job) == UVS__ENDED)
    return job->reply == executor && !(job->flags & UVS__JOB_WEAK_REPLY_REF);
  return job->executor == executor && !(job->flags & UVS__JOB_WEAK_WORK_REF);
}

static void loop_push(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__loop_t* loop = uvs__loop_of(executor);

  if (!has_strong_ref_on(job, executor)) {
    wake_with_lent_ref(loop, job);
    return;
  }

  uvs__mailbox_push(&loop->mailbox, job);
  uvs__wakeup_signal(&loop->wakeup);
}

static bool loop_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__mailbox_t* mailbox = &uvs__loop_of(executor)->mailbox;

  return uvs__queue_remove(&mailbox->queue, &mailbox->inbox, job);
}

static void loop_drop_all(uvs_executor_t* executor, uvs__list_t* dropped) {
  uvs__mailbox_t* mailbox = &uvs__loop_of(executor)->mailbox;

  uvs__queue_drop_all(&mailbox->queue, &mailbox->inbox, dropped);
}

static void loop_notify(uvs_executor_t* executor) {
  wake_with_lent_ref(uvs__loop_of(executor), NULL);
}

/* The loop may have looked while the caller had its jobs out of sight. */
static void loop_wake(uvs_executor_t* executor) {
  if (uvs__mailbox_levels(&uvs__loop_of(executor)->mailbox) != 0)
    loop_notify(executor);
}

static uvs__timer_queue_t* loop_timers(uvs_executor_t* executor) {
  return &uvs__loop_of(executor)->timers;
}

static uint64_t loop_cached_time(uvs_executor_t* executor) {
  const uvs__loop_t* loop = uvs__loop_of(executor);

  return uvs__loop_owned_here(loop) ? uv_now(loop->wakeup.binding->uv) * UVS__MS
                                    : 0;
}

/* The work stays in one callback, which runs once in each pass of the loop. */
static void on_deadline_due(uvs__loop_timer_t* timer) {
  loop_notify(&UVS__CONTAINER_OF(timer, uvs__loop_t, timer)->executor);
}

void uvs__loop_init(uvs__loop_t* loop,
                    uvs__engine_t* engine,
                    uvs__loop_role_t role) {
  static const uvs__loop_ops_t loop_ops = {.retain = loop_retain,
                                           .release = loop_release,
                                           .pin = loop_pin,
                                           .expiry = loop_expiry,
                                           .tasks_to_lend = loop_tasks_to_lend};
  static const uvs__executor_ops_t ops = {.push = loop_push,
                                          .remove = loop_remove,
                                          .drop_all = loop_drop_all,
                                          .wake = loop_wake,
                                          .notify = loop_notify,
                                          .timers = loop_timers,
                                          .cached_time = loop_cached_time,
                                          .drained = loop_notify,
                                          .loop = &loop_ops};

  uvs__executor_init(
      &loop->executor,
      &ops,
      engine,
      UVS__EXECUTOR_HAS_LOOP |
          (role == UVS__ATTACHED_LOOP ? UVS__EXECUTOR_USER_CLOSES : 0) |
          (uvs__engine_drains(engine) ? UVS__EXECUTOR_DRAINS : 0));
  loop->role = role;
  loop->entry.executor = &loop->executor;
  uvs__queue_init(&loop->mailbox.queue, UVS__PLACE_MAILBOX);
  uvs__runner_init(&loop->runner, NULL, NULL, loop_has_jobs, loop);
  uvs__spin_init(&loop->spin,
                 engine != NULL
                     ? uvs__earlier(engine->config.spin_ns, REPLY_SPIN_NS)
                     : REPLY_SPIN_NS);
  uvs__timer_queue_init(&loop->timers, uvs__engine_now(engine));
  uvs__locked_wheel_init(&loop->expiry, uvs__engine_now(engine));
}

int uvs__loop_open(uvs__loop_t* loop, uv_loop_t* uv, bool trusted) {
  uvs__binding_t* binding;
  int err = uvs__binding_add(&binding, uv, &loop->entry, loop->role, trusted);

  if (err != 0)
    return err;

  /* Release pairs with uvs__loop_binding(). */
  atomic_store_explicit(&loop->binding, binding, memory_order_release);
  uvs__loop_timer_init(&loop->timer, uv, on_deadline_due);
  uvs__wakeup_open(&loop->wakeup, binding, on_wakeup);
  loop->local_refs = loop->role == UVS__REPLY_LOOP;
  go_to_sleep(loop);
  return 0;
}

void uvs__loop_destroy(uvs__loop_t* loop) {
  if (uvs__loop_binding(loop) != NULL)
    uvs__release(&uvs__loop_binding(loop)->refs);
}

static void free_loop(uvs__refs_t* refs) {
  uvs__loop_t* loop = UVS__CONTAINER_OF(refs, uvs__loop_t, refs);

  if (loop->role == UVS__ATTACHED_LOOP)
    uvs__cache_clear(loop_tasks_to_lend(&loop->executor));
  uvs__loop_destroy(loop);
  uvs__free_aligned(loop);
}

int uvs__loop_create(uvs__loop_t** result,
                     uv_loop_t* uv,
                     uvs__loop_role_t role,
                     bool trusted) {
  uvs__loop_t* loop = uvs__calloc_aligned(
      role == UVS__ATTACHED_LOOP ? sizeof(attached_loop_t) : sizeof(*loop));
  int err;

  if (loop == NULL)
    return UV_ENOMEM;

  uvs__refs_init(&loop->refs, free_loop);
  uvs__loop_init(loop, NULL, role);
  err = uvs__loop_open(loop, uv, trusted);
  if (err != 0)
    uvs__release(&loop->refs);
  else
    *result = loop;
  return err;
}

int uvs__loop_take_over(uvs__loop_t* loop) {
  uvs__binding_t* binding = uvs__loop_binding(loop);

  return binding != NULL ? uvs__binding_take_over(binding) : UV_EINVAL;
}

void uvs__loop_keep_alive(uvs__loop_t* loop, bool keep) {
  assert(uvs__loop_owned_here(loop));
  loop->kept_alive = keep;
  if (keep)
    uvs__wakeup_activate(&loop->wakeup);
  else
    reconsider_sleep(loop);
}
