/* Tasks: posting, submitting, timing and cancelling them. */
#ifndef UVSCHED_TASK_H
#define UVSCHED_TASK_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returned by a work callback: let other work run, then call me again. */
#define UVS_YIELD INT32_MAX

typedef void (*uvs_post_cb)(uvs_task_t* task);
typedef void (*uvs_call_cb)(void* arg);
typedef int (*uvs_work_cb)(uvs_task_t* task);

/* `status` is what the work callback returned, or why it did not finish:
 *   UV_ECANCELED  uvs_cancel(), or the scheduler stopped first
 *   UV_ETIMEDOUT  it waited longer than `expire_ms`
 *   UV_ENOBUFS    a discard policy dropped it
 *   UV_ESRCH      its thread died
 * The task is idle and the caller's again on entry: free it or reuse it. */
typedef void (*uvs_done_cb)(uvs_task_t* task, int status);

enum {
  UVS_PRIORITY_LOW = -1,
  UVS_PRIORITY_NORMAL = 0,
  UVS_PRIORITY_HIGH = 1,
  UVS_PRIORITY_CRITICAL = 2
};

/* Zero it, or call uvs_task_init(), before first use. The library never writes
 * the public fields. Leave all but `data` alone while the task waits. */
struct uvs_task_s {
  void* data;
  const char* label;        /* a static string, shown in reports */
  uvs_executor_t* reply_to; /* where `done` runs; NULL: see uvs_submit() */
  int32_t priority;
  uint32_t expire_ms; /* drop it if it waits this long to start; 0: never */
  uint64_t private_[12];
};

UVS_EXTERN void uvs_task_init(uvs_task_t* task, void* data);

/* Run `cb` on `executor`. Any thread. An accepted post always runs: nothing
 * cancels, expires or evicts it. The task is idle again on entry to `cb`.
 *   UV_EAGAIN     the queue is full
 *   UV_ESHUTDOWN  the executor is closing, or was inherited through fork()
 *   UV_EBUSY      the task is in use
 *   UV_ESRCH      no thread is left to run it, or its loop is closed or lost */
UVS_EXTERN int uvs_post(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_post_cb cb);

/* uvs_post() for a caller with no task to embed: the library lends one. It
 * keeps up to 2,520 of them for each scheduler or attached loop, so a steady
 * stream of calls allocates nothing. Also UV_ENOMEM. */
UVS_EXTERN int uvs_call(uvs_executor_t* executor, uvs_call_cb fn, void* arg);

/* Run `work` (may be NULL) on `executor`, then `done` exactly once, never
 * inside this call. Any thread. Errors as uvs_post(), also for the executor
 * where `done` would run; after an error no callback runs.
 *
 * `done` runs on task->reply_to, else on uvs_current(), else on the host loop
 * (on `executor` itself, if that is an attached loop). Whichever thread submits
 * it, the task keeps the loop of its `done` alive, and makes uv_loop_close()
 * return UV_EBUSY. */
UVS_EXTERN int uvs_submit(uvs_executor_t* executor,
                          uvs_task_t* task,
                          uvs_work_cb work,
                          uvs_done_cb done);

/* As `count` calls of uvs_post() or uvs_submit() in a row, but for one wake-up.
 * They stop at the first task that is refused, and return how many were
 * accepted; or the error, if that was the first. The rest are untouched. The
 * array itself is yours again on return. */
UVS_EXTERN ssize_t uvs_post_many(uvs_executor_t* executor,
                                 uvs_task_t* const* tasks,
                                 size_t count,
                                 uvs_post_cb cb);
UVS_EXTERN ssize_t uvs_submit_many(uvs_executor_t* executor,
                                   uvs_task_t* const* tasks,
                                   size_t count,
                                   uvs_work_cb work,
                                   uvs_done_cb done);

/* As uvs_submit(), no sooner than `delay_ms` from now. Never UV_EAGAIN.
 *
 * Set from another thread, it keeps a loop alive only once it is queued there.
 * If that loop is closed by then, `done` never runs. */
UVS_EXTERN int uvs_schedule(uvs_executor_t* executor,
                            uvs_task_t* task,
                            uvs_work_cb work,
                            uvs_done_cb done,
                            uint64_t delay_ms);

typedef enum {
  UVS_FIXED_RATE,      /* due every period; missed runs follow back to back */
  UVS_FIXED_RATE_SKIP, /* due every period; missed runs are dropped */
  UVS_FIXED_DELAY      /* due one period after the last run ended */
} uvs_repeat_t;

/* As uvs_schedule(), again and again while `work` returns 0. Runs never
 * overlap. `done` runs once, when the series ends. `work` must not be NULL, nor
 * `period_ms` 0. */
UVS_EXTERN int uvs_repeat(uvs_executor_t* executor,
                          uvs_task_t* task,
                          uvs_work_cb work,
                          uvs_done_cb done,
                          uint64_t delay_ms,
                          uint64_t period_ms,
                          uvs_repeat_t mode);

/* Move a waiting timer to `delay_ms` from now. Threads as for uvs_cancel().
 * UV_EBUSY: already due. UV_EINVAL: idle, or a post. */
UVS_EXTERN int uvs_reschedule(uvs_task_t* task, uint64_t delay_ms);

/* Any thread, while the caller knows that the task's memory is valid.
 *   0          `work` will not be called again, and `done` gets UV_ECANCELED
 *   UV_EBUSY   too late; if it is running it sees uvs_cancelled(), and a yield
 *              or a further repeat ends as UV_ECANCELED
 *   UV_EINVAL  idle, or a post
 * After the first two, `done` is still owed. */
UVS_EXTERN int uvs_cancel(uvs_task_t* task);

/* From `work`: nonzero once uvs_cancel() or uvs_sched_abort() asked it to end.
 */
UVS_EXTERN int uvs_cancelled(const uvs_task_t* task);

/* The calling thread's context: a number of yours, such as a request's id, that
 * follows the work. It is 0 at first. Whatever a thread submits, chains or
 * queues runs with that thread's context, in its work and in its completion.
 * Afterwards the thread that ran it has its own again. Reports and traces show
 * it. */
UVS_EXTERN void uvs_context_set(uint64_t id);
UVS_EXTERN uint64_t uvs_context(void);

/* Call `done` (placed as for uvs_submit) once the queue is at most half full.
 * Any thread. First come, first served; reserves nothing; cancellable. Pairs
 * with uv_read_stop() after UV_EAGAIN. It keeps a loop alive as a timer does.
 */
UVS_EXTERN int uvs_when_room(uvs_sched_t* sched,
                             uvs_task_t* task,
                             uvs_done_cb done);

#ifdef __cplusplus
}
#endif

#endif
