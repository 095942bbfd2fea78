/* The future of a loop whose ranges run side by side.
 *
 * A few tasks take ranges from one counter. Each submits the next as it starts,
 * so at most one waits in the queue, and each yields after a time slice. The
 * future settles once no range is left to begin and no task is in the middle of
 * a run. It does not wait for a task that is queued, which has nothing to do.
 */
#include "executors/current.h"
#include "executors/limited.h"
#include "future/future.h"
#include "job/runner.h"

/* When the library chooses, a range grows until it takes about this long. */
#define RANGE_NS (UVS__TIME_SLICE_NS / 4)

typedef struct {
  uvs_task_t task;
  size_t length; /* of its next range, when the library chooses */
  bool in_run;
  bool has_successor;
} range_task_t;

typedef struct {
  uvs_future_t future; /* each task has a reference */
  uvs_executor_t* executor;
  uvs_range_cb cb;
  void* arg;
  size_t count;
  size_t grain;
  int width; /* the number of `tasks` */

  /* Relaxed throughout: the future's lock orders what the ranges did. */
  _Atomic(size_t) next;

  /* Under that lock. */
  int in_run;
  int live; /* tasks whose `done` has not come */
  int error;

  range_task_t tasks[];
} parallel_for_t;

static size_t ranges_begin_at(const parallel_for_t* loop) {
  return atomic_load_explicit(&loop->next, memory_order_relaxed);
}

/* Applies the changes, and settles the future if that is all it waited for. The
 * first negative `status` is final, and keeps any further range from beginning.
 */
static void update_loop(parallel_for_t* loop,
                        int in_run_change,
                        int status,
                        uvs__worklist_t* worklist) {
  bool fails;

  if (!uvs__future_lock_pending(&loop->future))
    return;

  fails = status < 0 && loop->error == 0;
  if (fails) {
    loop->error = status;
    atomic_store_explicit(&loop->next, loop->count, memory_order_relaxed);
  }
  loop->in_run += in_run_change;
  if (loop->in_run == 0 && ranges_begin_at(loop) == loop->count)
    uvs__future_publish(&loop->future, loop->error, worklist);
  else
    uvs__unlock(&loop->future.lock);

  for (int i = 0; fails && i < loop->width; i++)
    uvs_cancel(&loop->tasks[i].task);
}

static void add_to_count(parallel_for_t* loop, int* count, int change) {
  uvs__lock(&loop->future.lock, UVS__LOCK_LEAF);
  *count += change;
  uvs__unlock(&loop->future.lock);
}

/* The last ranges are short, so that the tasks end together. */
static size_t range_length(const parallel_for_t* loop,
                           const range_task_t* task,
                           size_t left) {
  size_t length = loop->grain != 0 ? loop->grain : task->length;
  size_t most = loop->grain != 0 ? left : left / (4 * (size_t) loop->width) + 1;

  return length < most ? length : most;
}

/* Returns its length, which is 0 if none is left. */
static size_t take_range(parallel_for_t* loop,
                         const range_task_t* task,
                         size_t* begin) {
  size_t length;

  *begin = ranges_begin_at(loop);
  do {
    if (*begin == loop->count)
      return 0;
    length = range_length(loop, task, loop->count - *begin);
  } while (!atomic_compare_exchange_weak_explicit(&loop->next,
                                                  begin,
                                                  *begin + length,
                                                  memory_order_relaxed,
                                                  memory_order_relaxed));
  return length;
}

static size_t next_length(size_t length, uint64_t took) {
  if (took < RANGE_NS / 2 && length <= SIZE_MAX / 2)
    return 2 * length;
  return took > 2 * RANGE_NS ? (size_t) (length / (took / RANGE_NS)) + 1
                             : length;
}

/* 0 if no range is left, UVS_YIELD, or the loop's failure. */
static int run_ranges(parallel_for_t* loop, range_task_t* task) {
  uint64_t now = uvs__now();
  const uint64_t slice_end = now + UVS__TIME_SLICE_NS;

  while (now < slice_end) {
    uint64_t began = now;
    size_t begin;
    size_t length;
    uintptr_t outer;
    int status;

    if (uvs_cancelled(&task->task))
      return UV_ECANCELED;
    length = take_range(loop, task, &begin);
    if (length == 0)
      return 0;

    outer = uvs__function_swap((uintptr_t) loop->cb);
    status = loop->cb(begin, begin + length, loop->arg);
    uvs__function_swap(outer);
    if (status < 0)
      return status;
    now = uvs__now();
    task->length = next_length(length, now - began);
  }
  return ranges_begin_at(loop) == loop->count ? 0 : UVS_YIELD;
}

static int submit_range_task(parallel_for_t* loop, range_task_t* task);

/* One that is refused is tried again in the next run. A caller that runs the
 * task because the queue is full adds none. */
static void submit_successor(parallel_for_t* loop, range_task_t* task) {
  if (!task->has_successor && task + 1 < loop->tasks + loop->width &&
      ranges_begin_at(loop) < loop->count &&
      uvs__self.running == loop->executor)
    task->has_successor = submit_range_task(loop, task + 1) == 0;
}

static int run_range_task(uvs_task_t* base) {
  range_task_t* task = UVS__CONTAINER_OF(base, range_task_t, task);
  uvs__worklist_t worklist = uvs__worklist_here();
  parallel_for_t* loop = base->data;
  int status;

  submit_successor(loop, task);
  task->in_run = true;
  add_to_count(loop, &loop->in_run, 1);
  status = run_ranges(loop, task);
  task->in_run = false;

  update_loop(loop, -1, status, &worklist);
  uvs__worklist_finish(&worklist);
  return status;
}

/* The others make up for a task that was dropped between runs, but not for the
 * range that a thread died in. */
static void on_range_task_done(uvs_task_t* base, int status) {
  const range_task_t* task = UVS__CONTAINER_OF(base, range_task_t, task);
  uvs__worklist_t worklist = uvs__worklist_here();
  parallel_for_t* loop = base->data;
  bool last;

  uvs__lock(&loop->future.lock, UVS__LOCK_LEAF);
  last = --loop->live == 0;
  uvs__unlock(&loop->future.lock);

  if (task->in_run || last)
    update_loop(loop, -task->in_run, status, &worklist);
  uvs_future_release(&loop->future);
  uvs__worklist_finish(&worklist);
}

/* The caller has a reference to the future. */
static int submit_range_task(parallel_for_t* loop, range_task_t* task) {
  int err;

  uvs_future_retain(&loop->future);
  add_to_count(loop, &loop->live, 1);
  err = uvs_submit(
      loop->executor, &task->task, run_range_task, on_range_task_done);
  if (err != 0) {
    add_to_count(loop, &loop->live, -1);
    uvs_future_release(&loop->future);
  }
  return err;
}

static void cancel_parallel_for(uvs_future_t* future,
                                uvs__worklist_t* worklist) {
  update_loop((parallel_for_t*) future, 0, UV_ECANCELED, worklist);
}

static uvs_task_t* first_range_task(uvs_future_t* future) {
  return &((parallel_for_t*) future)->tasks[0].task;
}

static const uvs__future_kind_t parallel_for_kind = {
    .cancel = cancel_parallel_for,
    .task = first_range_task};

static int width_of(uvs_executor_t* executor) {
  const uvs_options_t* options;
  int32_t concurrency;

  if (!uvs__executor_private(executor))
    return 1;

  options = &executor->engine->config.options;
  if (!(executor->traits & UVS__EXECUTOR_LIMITED))
    return executor == executor->engine->pool ? options->threads : 1;

  concurrency = uvs__limited_concurrency(executor);
  if (concurrency == INT32_MAX)
    return options->threads;
  return concurrency < options->max_threads ? concurrency
                                            : options->max_threads;
}

/* Where uvs_submit() would put the first task's `done`, so that the caller's
 * loop stays alive for them all. But the caller may hold up its own serial or
 * limited executor until the future has settled. */
static uvs_executor_t* reply_for_ranges(uvs_executor_t* executor) {
  uvs_executor_t* current = uvs__current();

  if (current == NULL)
    return executor->engine != NULL ? executor->engine->host : executor;
  return (current->traits & UVS__EXECUTOR_HAS_LOOP) ? current
                                                    : current->engine->pool;
}

int uvs_parallel_for(uvs_future_t** future,
                     uvs_executor_t* executor,
                     size_t count,
                     size_t grain,
                     uvs_range_cb cb,
                     void* arg) {
  uvs_executor_t* reply;
  parallel_for_t* loop;
  int width;
  int err;

  if (future == NULL || executor == NULL || cb == NULL)
    return UV_EINVAL;

  width = width_of(executor);
  loop = uvs__future_new(sizeof(*loop) + (size_t) width * sizeof(range_task_t),
                         &parallel_for_kind,
                         1);
  if (loop == NULL)
    return UV_ENOMEM;

  uvs__future_add_to_flow(&loop->future, executor->engine);
  loop->future.runs_on = executor->id;
  loop->executor = executor;
  loop->cb = cb;
  loop->arg = arg;
  loop->count = count;
  loop->grain = grain;
  loop->width = width;
  reply = reply_for_ranges(executor);
  for (int i = 0; i < width; i++)
    loop->tasks[i] = (range_task_t){
        .task = {.data = loop, .label = "parallel_for", .reply_to = reply},
        .length = 1};

  err = submit_range_task(loop, &loop->tasks[0]);
  if (err != 0)
    uvs_future_release(&loop->future);
  else
    *future = &loop->future;
  return err;
}
