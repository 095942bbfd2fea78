/* Continuations.
 *
 * A future's continuations queue up, and each is made ready by the one before
 * it, the first by the settler. By then its executor may be full, closing or
 * freed, so it is never simply posted to from afar. Instead it is one of:
 *
 *   idle      Whoever makes it ready runs on its executor, which therefore
 *             exists. It is posted, or called inline if that is shutting down.
 *   deferred  Its task was accepted beforehand, with `done` on the executor.
 *             Making it ready resumes the task, and a `done` cannot be
 *             refused.
 *
 * A shutdown ends a deferred task early, and leaves it idle. If it is then
 * made ready elsewhere, it is called there, marked as cancelled. */
#include "executors/current.h"
#include "future/future.h"
#include "job/blocked.h"
#include "submit/submit.h"

/* Whoever sets the second of these bits sees to the call. */
enum { IDLE = 1, READY = 2 };

/* A chain on one executor goes through its queue only now and then: often
 * enough to be fair, as the post costs about as much as all the rest. */
enum { SHORTCUTS_PER_POST = 15 };

typedef struct {
  uvs_future_t future; /* one reference until `cb` has returned */
  uvs_task_t task;
  uvs_then_cb cb;
  uint64_t context;
  uvs_free_cb free_arg;
  uvs_future_t* source; /* a reference until `future` settles or forwards */
  uvs__link_t queued;   /* in source->continuations */
  uvs__link_t inline_calls;
  _Atomic(unsigned) state;
  /* Not the task's own, as the `done` of a task that has expired still waits
   * for the executor. */
  uint32_t expire_ms;
  uint64_t expires_at;
  /* A reference to the engine whose clock times that, or NULL for real time.
   * The executor may be freed before the clock is read. */
  uvs__engine_t* timed_by;
  uvs__engine_t* flow; /* a flow reference until `cb` has returned, or NULL */
} then_t;

static const char unlabelled[] = "continuation";

/* One with a label or a priority gets a run of its own, to which they apply. */
static bool may_share_a_run(const then_t* then) {
  return then->task.label == unlabelled &&
         then->task.priority == UVS_PRIORITY_NORMAL;
}

static void begin_waiting(then_t* then) {
  if (then->expire_ms != 0)
    then->expires_at =
        uvs__after_ms(uvs__engine_now(then->timed_by), then->expire_ms);
}

/* By id: its executor may have been freed, and another made in its place. */
static bool belongs_on(const then_t* then, const uvs_executor_t* executor) {
  return executor != NULL && executor->id == then->future.settles_on;
}

/* Returns the bits from before. */
static unsigned mark(then_t* then, unsigned bit) {
  /* Pairs with itself: it hands over the idle task, or the source's outcome. */
  return atomic_fetch_or_explicit(&then->state, bit, memory_order_acq_rel);
}

static void leave_queue(then_t* then, uvs__worklist_t* worklist) {
  uvs_future_t* source = then->source;
  uvs__link_t* next;

  uvs__lock(&source->lock, UVS__LOCK_LEAF);
  uvs__list_remove(&source->continuations, &then->queued);
  next = source->continuations.head;
  uvs__unlock(&source->lock);

  if (next != NULL)
    uvs__then_make_ready(next, worklist);
}

static void drop_references(then_t* then) {
  uvs_future_release(then->source);
  if (then->flow != NULL)
    uvs__flow_unref(then->flow);
  if (then->timed_by != NULL)
    uvs__release(&then->timed_by->refs);
}

static void finish_call(uvs__worklist_t* worklist, int status) {
  then_t* then = UVS__CONTAINER_OF(worklist->calling, then_t, inline_calls);

  worklist->calling = NULL;
  uvs__future_free_arg(then->task.data, then->free_arg);
  uvs__future_conclude(&then->future, status, worklist);
  leave_queue(then, worklist);
  drop_references(then);
  uvs_future_release(&then->future);
  uvs__worklist_spread(worklist);
}

static int call(then_t* then, const uvs__worklist_t* worklist) {
  const _Atomic(bool)* outer;
  uvs__engine_t* outer_flow;
  uintptr_t own_function;
  uint64_t own_context;
  int status;

  if (uvs__thread_abandoned())
    return UV_ECANCELED;
  if (then->expire_ms != 0 &&
      uvs__engine_now(then->timed_by) > then->expires_at)
    return UV_ETIMEDOUT;
  if (!belongs_on(then, worklist->here))
    uvs__future_mark_cancelled(&then->future);

  outer = uvs__self_set_cancel_flag(&then->future.cancelled);
  own_context = uvs__context_swap(then->context);
  own_function = uvs__function_swap((uintptr_t) then->cb);
  outer_flow = uvs__flow_enter(then->flow);
  status = then->cb(&then->future, then->source, then->task.data);
  uvs__self_set_flow(outer_flow);
  uvs__function_swap(own_function);
  uvs__context_swap(own_context);
  uvs__self_set_cancel_flag(outer);
  return status == UVS_PENDING ? UV_EINVAL : status;
}

static void call_each(void* arg) {
  uvs__worklist_t* worklist = arg;

  if (worklist->calling != NULL) {
    /* The thread has died in that call. */
    uvs__self_set_cancel_flag(NULL);
    worklist->shortcuts = 0;
    finish_call(worklist, UV_ESRCH);
  }

  while ((worklist->calling = uvs__list_pop(&worklist->inline_calls)) != NULL)
    finish_call(worklist,
                call(UVS__CONTAINER_OF(worklist->calling, then_t, inline_calls),
                     worklist));
}

/* Neither a post nor a `done` is told when its thread dies. */
void uvs__then_call_inline(uvs__worklist_t* worklist) {
  uvs__thread_run_despite_exit(call_each, worklist);
}

static void call_on_executor(uvs_task_t* task) {
  then_t* then = UVS__CONTAINER_OF(task, then_t, task);
  uvs__worklist_t worklist = {
      .here = task->reply_to,
      .shortcuts = may_share_a_run(then) ? SHORTCUTS_PER_POST : 0};

  uvs__list_append(&worklist.inline_calls, &then->inline_calls);
  uvs__then_call_inline(&worklist);
}

static void on_resumed(uvs_task_t* task, int status) {
  (void) status;
  if (mark(UVS__CONTAINER_OF(task, then_t, task), IDLE) & READY)
    call_on_executor(task);
}

static int defer_then(then_t* then) {
  atomic_init(&then->state, 0);
  return uvs__defer(then->task.reply_to,
                    &then->task,
                    NULL,
                    on_resumed,
                    UVS_FOREVER,
                    UVS__JOB_ENDS_AT_SHUTDOWN);
}

void uvs__then_defer_if_idle(uvs__link_t* link, const uvs_executor_t* here) {
  then_t* then = UVS__CONTAINER_OF(link, then_t, queued);

  /* Acquire pairs with mark(). No other thread knows of an idle one's state
   * before it is made ready. */
  if (belongs_on(then, here) &&
      (atomic_load_explicit(&then->state, memory_order_acquire) & IDLE) &&
      defer_then(then) != 0)
    mark(then, IDLE);
}

/* False if it is idle, and so the caller's to run. */
static bool resume_then(then_t* then) {
  bool deferred;

  /* Acquire pairs with mark(). */
  if (atomic_load_explicit(&then->state, memory_order_acquire) & IDLE)
    return false;

  /* Once it is ready, a shutdown can run and free it at any moment. */
  uvs_future_retain(&then->future);
  deferred = !(mark(then, READY) & IDLE);
  if (deferred)
    uvs_reschedule(&then->task, 0);
  uvs_future_release(&then->future);
  return deferred;
}

/* One at a time: a second might wait behind the first, beside a free thread. */
static bool take_shortcut(const then_t* then, uvs__worklist_t* worklist) {
  if (worklist->shortcuts == 0 || !may_share_a_run(then) ||
      !uvs__list_empty(&worklist->inline_calls) ||
      uvs__executor_slice_over(worklist->here))
    return false;

  worklist->shortcuts--;
  return true;
}

void uvs__then_make_ready(uvs__link_t* link, uvs__worklist_t* worklist) {
  then_t* then = UVS__CONTAINER_OF(link, then_t, queued);

  begin_waiting(then);
  if (resume_then(then))
    return;

  if (!belongs_on(then, worklist->here) || take_shortcut(then, worklist) ||
      uvs__post_unbounded(worklist->here, &then->task, call_on_executor) != 0)
    uvs__list_append(&worklist->inline_calls, &then->inline_calls);
}

/* Whether it will be made ready on its own executor, and by something that
 * keeps that loop alive if it must. Under the source's lock. */
static bool may_idle(const then_t* then, const uvs_executor_t* current) {
  const uvs_future_t* before = then->source;
  uvs__link_t* first = before->continuations.head;

  if (first != NULL)
    before = &UVS__CONTAINER_OF(first->prev, then_t, queued)->future;
  else if (!uvs__future_pending(before))
    return belongs_on(then, current);
  else if (before->forwards)
    return false;

  return before->settles_on == then->future.settles_on &&
         (before->keeps_loop || !then->future.keeps_loop);
}

/* Unlocks the source. True if the caller must make it ready. */
static bool join_queue(then_t* then) {
  uvs_future_t* source = then->source;
  bool is_ready =
      uvs__list_empty(&source->continuations) && !uvs__future_pending(source);

  uvs__list_append(&source->continuations, &then->queued);
  uvs__unlock(&source->lock);
  if (is_ready)
    begin_waiting(then);
  return is_ready;
}

/* Others may have queued up behind it meanwhile. */
static int withdraw(then_t* then, int err) {
  uvs__worklist_t worklist = uvs__worklist_here();

  leave_queue(then, &worklist);
  uvs__worklist_finish(&worklist);
  return err;
}

static int attach(then_t* then) {
  uvs_future_t* source = then->source;
  const uvs_executor_t* current = uvs_current();
  int err;

  uvs__lock(&source->lock, UVS__LOCK_LEAF);
  if (may_idle(then, current)) {
    if (!join_queue(then))
      return 0;

    err =
        uvs__post_unbounded(then->task.reply_to, &then->task, call_on_executor);
    return err != 0 ? withdraw(then, err) : 0;
  }
  uvs__unlock(&source->lock);

  err = defer_then(then);
  if (err != 0)
    return err;

  uvs__lock(&source->lock, UVS__LOCK_LEAF);
  if (!join_queue(then))
    return 0;
  return resume_then(then) ? 0 : withdraw(then, UV_ESHUTDOWN);
}

static void cancel_then(uvs_future_t* future, uvs__worklist_t* worklist) {
  if (!uvs__future_lock_pending(future))
    return;

  if (!future->forwards)
    uvs__future_cancel(((then_t*) future)->source, worklist);
  uvs__unlock(&future->lock);
  uvs__blocked_wake_cancelled();
}

static uvs_task_t* task_of_then(uvs_future_t* future) {
  return &((then_t*) future)->task;
}

static uvs_future_t* source_of_then(uvs_future_t* future) {
  return ((then_t*) future)->source;
}

static const uvs__future_kind_t then_kind = {.cancel = cancel_then,
                                             .task = task_of_then,
                                             .source = source_of_then,
                                             .has_function = true};

static void enter_flow(then_t* then) {
  uvs_future_t* future = &then->future;

  uvs__future_add_to_flow(future, then->task.reply_to->engine);
  uvs__future_add_to_flow(future, then->source->flow);
  uvs__future_add_to_flow(future, uvs__self.flow);
  if (future->flow != NULL && uvs__flow_try_ref(future->flow))
    then->flow = future->flow;
}

int uvs_future_then_ex(uvs_future_t** next,
                       uvs_future_t* source,
                       uvs_executor_t* executor,
                       uvs_then_cb cb,
                       void* arg,
                       const uvs_future_options_t* options) {
  then_t* then;
  int err;

  if (executor == NULL)
    executor = uvs_current();
  options = uvs__future_options(options);
  if (source == NULL || executor == NULL || cb == NULL || options == NULL)
    return UV_EINVAL;

  then = uvs__future_new(sizeof(*then), &then_kind, next != NULL ? 2 : 1);
  if (then == NULL)
    return UV_ENOMEM;

  uvs__future_bind(&then->future,
                   executor->id,
                   !uvs__executor_private(executor) &&
                       uvs__loop_owned_here(uvs__loop_of(executor)));
  then->future.runs_on = executor->id;
  then->task.data = arg;
  then->task.label = options->label != NULL ? options->label : unlabelled;
  then->task.priority = options->priority;
  then->task.reply_to = executor;
  then->cb = cb;
  then->context = uvs_context();
  then->free_arg = options->free_arg;
  then->expire_ms = options->expire_ms;
  then->source = source;
  atomic_init(&then->state, IDLE);

  uvs_future_retain(source);
  if (then->expire_ms != 0 && executor->engine != NULL) {
    then->timed_by = executor->engine;
    uvs__retain(&then->timed_by->refs);
  }
  enter_flow(then);
  err = attach(then);
  if (err != 0) {
    drop_references(then);
    uvs__future_discard(&then->future);
    return err;
  }

  if (next != NULL)
    *next = &then->future;
  return 0;
}

int uvs_future_then(uvs_future_t** next,
                    uvs_future_t* source,
                    uvs_executor_t* executor,
                    uvs_then_cb cb,
                    void* arg) {
  return uvs_future_then_ex(next, source, executor, cb, arg, NULL);
}
