/* A task that waits for a future.
 *
 * It blocks, and the pool may add a thread in its place. Running other tasks on
 * its stack would be cheaper, but it could then not return before they did: not
 * at its timeout, and never if one of them waited for it. */
#include "executors/limited.h"
#include "future/future.h"
#include "runtime/runtime.h"

/* How many futures a join looks through for the tasks that it waits for. */
enum { MOST_TO_PROMOTE = 256 };

/* A reference to the future that a continuation or a forward waits for. */
static uvs_future_t* awaited_by(uvs_future_t* future) {
  uvs_future_t* awaited = NULL;

  if (!uvs__future_lock_pending(future))
    return NULL;

  if (future->forwards)
    awaited = future->forward->inner;
  else if (future->kind->source != NULL)
    awaited = future->kind->source(future);
  if (awaited != NULL)
    uvs_future_retain(awaited);
  uvs__unlock(&future->lock);
  return awaited;
}

/* In their turn, they would start after every task that came before them. If
 * those join too, each takes a thread first. */
static void promote_tasks_of(uvs_future_t* future) {
  uvs_future_t* found[MOST_TO_PROMOTE] = {future};
  uvs__pool_t* pool = uvs__pool_of(uvs__self.engine);
  size_t count = 1;

  uvs_future_retain(future);
  for (size_t i = 0; i < count; i++) {
    uvs_future_t* each = found[i];
    uvs_future_t* next;

    if (each->runs_on == pool->executor.id)
      uvs__pool_promote(pool, uvs__job_of(each->kind->task(each)));
    if (count < MOST_TO_PROMOTE && (next = awaited_by(each)) != NULL)
      found[count++] = next;
    for (size_t j = 0;
         count < MOST_TO_PROMOTE && (next = uvs_future_input(each, j)) != NULL;
         j++) {
      uvs_future_retain(next);
      found[count++] = next;
    }
    uvs_future_release(each);
  }
}

static bool has_to_run_on(uvs_future_t* future,
                          const uvs_executor_t* executor) {
  bool forwards;

  if (future->runs_on != executor->id || !uvs__future_lock_pending(future))
    return false;

  forwards = future->forwards;
  uvs__unlock(&future->lock);
  return !forwards;
}

typedef struct {
  uvs_future_t* future;
  uint64_t deadline;
  uvs_executor_t* limited; /* whose place it waits in, or NULL */
  int result;
} join_t;

static int begin_join(join_t* join) {
  uvs_executor_t* own = uvs__self.running;
  int err;

  if (has_to_run_on(join->future, uvs__self.worker))
    return UV_EBUSY;
  if (own != uvs__self.engine->pool && has_to_run_on(join->future, own)) {
    if (!(own->traits & UVS__EXECUTOR_LIMITED) || !uvs__limited_begin_join(own))
      return UV_EBUSY;
    join->limited = own;
  }

  err = uvs__runtime_begin_join();
  if (err != 0 && join->limited != NULL)
    uvs__limited_end_join(join->limited);
  return err;
}

static void end_join(void* arg) {
  const join_t* join = arg;

  uvs__runtime_end_join();
  if (join->limited != NULL)
    uvs__limited_end_join(join->limited);
}

static void block_task(void* arg) {
  join_t* join = arg;

  join->result = uvs__future_block(join->future, join->deadline, true);
  if (join->result != UV_ECANCELED)
    return;

  /* It waits on, as the future's tasks may be using the caller's stack. */
  uvs_future_cancel(join->future);
  join->result = uvs__future_block(join->future, join->deadline, false);
}

int uvs_future_join(uvs_future_t* future, uint64_t timeout_ms) {
  const uvs_executor_t* own = uvs__self.running;
  join_t join = {.future = future,
                 .deadline = uvs__after_ms(uvs__now(), timeout_ms)};
  int err;

  if (uvs__self.engine == NULL)
    return uvs_future_wait(future, timeout_ms);
  if (future == NULL || own == NULL || (own->traits & UVS__EXECUTOR_HAS_LOOP))
    return UV_EINVAL;

  promote_tasks_of(future);
  if (!uvs__future_pending(future))
    return 0;
  err = begin_join(&join);
  if (err != 0)
    return err;

  /* A cancel may call a continuation here, which may end the thread. */
  uvs__thread_guard(block_task, end_join, &join);
  end_join(&join);
  return join.result;
}
