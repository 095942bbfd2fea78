/* Futures: the outcome of work that may not have ended yet.
 *
 * A future settles once, with a status (negative for a failure) and a value,
 * and never changes again. It is one allocation, and counts its references.
 * A call that returns a future through its first argument gives the caller one
 * reference. No call uses up a reference that it is passed, and releasing a
 * future neither cancels it nor drops its continuations.
 *
 * Any thread may call anything here, unless a function says otherwise. After an
 * error (UV_EINVAL, UV_ENOMEM and those named) nothing was made, and no
 * callback runs.
 */
#ifndef UVSCHED_FUTURE_H
#define UVSCHED_FUTURE_H

#include <stddef.h>
#include <stdint.h>

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The status of a future that has not settled. */
#define UVS_PENDING INT32_MAX

typedef struct uvs_future_s uvs_future_t;
typedef struct uvs_promise_s uvs_promise_t; /* the right to settle one future */

/* Frees a value that nobody took, on the thread that drops the last reference
 * to its future. It must return, and pthread_cancel() does not act in it. */
typedef void (*uvs_free_cb)(void* value);

/* What these two return becomes the status of `self`. The futures are borrowed
 * for the call. A uvs_run_cb may also return UVS_YIELD. */
typedef int (*uvs_run_cb)(uvs_future_t* self, void* arg);
typedef int (*uvs_then_cb)(uvs_future_t* self, uvs_future_t* source, void* arg);

/* For the future of a function. Zero it first; it is copied. */
typedef struct {
  const char* label; /* a static string, shown in reports */
  int32_t priority;  /* UVS_PRIORITY_* */
  /* If the function waits this long to start, it is not called, and the future
   * fails with UV_ETIMEDOUT. A continuation's wait begins when its source has
   * settled and those before it have returned. 0: never. */
  uint32_t expire_ms;
  /* Called once with `arg`, even a NULL one, when the function will not be
   * called again, also if it never was; and before the future settles. That is
   * on the function's thread if it returned, and otherwise on any. It is not
   * called after an error from the call that was given these options. */
  uvs_free_cb free_arg;
  void* reserved[8]; /* must be zero */
} uvs_future_options_t;

/* ---- Making one ------------------------------------------------------- */

/* Run `cb` on `executor`, with the errors of uvs_submit(). If the task is
 * cancelled, dropped or loses its thread, the future fails with the status that
 * a `done` would get. It never settles while `cb` runs, so `arg` can be freed
 * once it has. */
UVS_EXTERN int uvs_future_run(uvs_future_t** future,
                              uvs_executor_t* executor,
                              uvs_run_cb cb,
                              void* arg);

/* Call `cb` on `executor` once `source` has settled, with success or failure:
 * exactly once, never sooner and never inside this call. A full queue does not
 * refuse it. The continuations of one future run one after another, in the
 * order added. `next` may be NULL.
 *
 * A NULL executor means uvs_current(), and UV_EINVAL where that is NULL: on the
 * host loop pass uvs_host(). Added on the loop where it will run, it keeps that
 * loop alive; added from another thread, only once it is queued there.
 * UV_ESHUTDOWN, UV_ESRCH: the executor takes no more work.
 *
 * An executor that shuts down does not wait for `source`, except until the
 * abort under UVS_DRAIN. `cb` may then be called elsewhere, with
 * uvs_future_cancelled(self) set: after a uvs_run_cb, where uvs_submit() would
 * have put its `done`; otherwise on the thread that settles `source`. */
UVS_EXTERN int uvs_future_then(uvs_future_t** next,
                               uvs_future_t* source,
                               uvs_executor_t* executor,
                               uvs_then_cb cb,
                               void* arg);

/* The same two with options, which may be NULL. */
UVS_EXTERN int uvs_future_run_ex(uvs_future_t** future,
                                 uvs_executor_t* executor,
                                 uvs_run_cb cb,
                                 void* arg,
                                 const uvs_future_options_t* options);
UVS_EXTERN int uvs_future_then_ex(uvs_future_t** next,
                                  uvs_future_t* source,
                                  uvs_executor_t* executor,
                                  uvs_then_cb cb,
                                  void* arg,
                                  const uvs_future_options_t* options);

/* Succeeds no sooner than `delay_ms` from now, with no value. It is a timer on
 * `executor` (NULL as above), with the errors of uvs_schedule(). It fails with
 * UV_ECANCELED at once if it is cancelled, or if a shutdown cancels timers. */
UVS_EXTERN int uvs_future_delay(uvs_future_t** future,
                                uvs_executor_t* executor,
                                uint64_t delay_ms);

/* For a future that several users share. `shielded` gets the status of `source`
 * and shows its value, but uvs_future_take() gives NULL for it and for what
 * follows it. A cancel, such as a timeout's, fails it at once with UV_ECANCELED
 * and leaves `source` alone. */
UVS_EXTERN int uvs_future_shield(uvs_future_t** shielded, uvs_future_t* source);

/* `limited` gets the status and value of `source`, unless `timeout_ms` passes
 * first: then it fails with UV_ETIMEDOUT and `source` is cancelled, but its
 * function may still be running. A result that is ready beats the timeout.
 * The timer runs on `executor` (NULL as above). If that shuts down, the time is
 * up at once and the status is UV_ECANCELED; under UVS_DRAIN, only at the
 * abort. */
UVS_EXTERN int uvs_future_timeout(uvs_future_t** limited,
                                  uvs_future_t* source,
                                  uvs_executor_t* executor,
                                  uint64_t timeout_ms);

/* Settles when every input has: with 0, or with the first failure in input
 * order. It has no value; see uvs_future_input(). All of nothing succeeds. */
UVS_EXTERN int uvs_future_all(uvs_future_t** all,
                              uvs_future_t* const* inputs,
                              size_t count);

/* The same, except that the first input to fail settles it at once with that
 * status, and the others are cancelled. Their functions may still be running.
 */
UVS_EXTERN int uvs_future_all_ok(uvs_future_t** all,
                                 uvs_future_t* const* inputs,
                                 size_t count);

/* Takes the status and value of the first input to succeed, and cancels the
 * others without waiting for them. If all fail, it fails as the first in input
 * order did. Any of nothing is UV_EINVAL. */
UVS_EXTERN int uvs_future_any(uvs_future_t** any,
                              uvs_future_t* const* inputs,
                              size_t count);

/* A negative result fails the loop, and any other is ignored. */
typedef int (*uvs_range_cb)(size_t begin, size_t end, void* arg);

/* Call `cb` on ranges that cover [0, count) exactly once, side by side: on the
 * pool on up to `threads` threads, on a limited executor on up to its
 * `concurrency`, and elsewhere on one. `grain` is the longest range; with 0 the
 * library sizes the ranges by the time that they take. It takes one place in
 * the queue, with the errors of uvs_submit(), and yields between ranges.
 *
 * After a cancel, an abort, a negative result or a thread's death no range is
 * begun, and those that run see uvs_current_cancelled(). The future fails with
 * the first of those once they have returned. It has no value. */
UVS_EXTERN int uvs_parallel_for(uvs_future_t** future,
                                uvs_executor_t* executor,
                                size_t count,
                                size_t grain,
                                uvs_range_cb cb,
                                void* arg);

/* ---- Promises --------------------------------------------------------- */

/* The caller gets one reference to each. */
UVS_EXTERN int uvs_promise_create(uvs_promise_t** promise,
                                  uvs_future_t** future);

/* The first outcome is final. UV_EALREADY: it had settled or was cancelled.
 * UV_EINVAL: `status` is UVS_PENDING. The call always takes `value` over, and
 * after an error has freed it. `free_cb` may be NULL. */
UVS_EXTERN int uvs_promise_settle(uvs_promise_t* promise,
                                  int status,
                                  void* value,
                                  uvs_free_cb free_cb);

/* The last release of an unsettled promise fails its future with UV_EPIPE. */
UVS_EXTERN void uvs_promise_retain(uvs_promise_t* promise);
UVS_EXTERN void uvs_promise_release(uvs_promise_t* promise); /* or NULL */

/* ---- From a future's own function ------------------------------------- */

/* Give `self` its value, freeing an earlier one. `free_cb` may be NULL. */
UVS_EXTERN void uvs_future_set_value(uvs_future_t* self,
                                     void* value,
                                     uvs_free_cb free_cb);

/* Have `self` settle as `inner` does, with its status and value:
 *
 *   return uvs_future_forward(self, inner);
 *
 * It returns 0, UV_EINVAL or UV_ENOMEM, and takes effect once the function has
 * returned 0; any other result stands. The last call counts. `self` holds a
 * reference of its own, and a cancel of `self`, earlier or later, reaches
 * `inner`. Futures that forward to each other in a ring fail with UV_ELOOP.
 *
 * A loop in which each step forwards to the next uses no stack, and constant
 * memory as long as the caller holds fewer than 64 of its steps at a time. */
UVS_EXTERN int uvs_future_forward(uvs_future_t* self, uvs_future_t* inner);

/* Nonzero once it was asked to end: by a cancel, by a timeout, or in a
 * uvs_run_cb by an abort. */
UVS_EXTERN int uvs_future_cancelled(const uvs_future_t* self);

/* ---- Using one -------------------------------------------------------- */

/* UVS_PENDING until it has settled. */
UVS_EXTERN int uvs_future_status(const uvs_future_t* future);

/* The value, which the future still owns. NULL while pending or once taken. */
UVS_EXTERN void* uvs_future_value(const uvs_future_t* future);

/* The value, which is now the caller's to free. Only one caller gets it. */
UVS_EXTERN void* uvs_future_take(uvs_future_t* future);

/* An input of an all, all_ok, any, timeout or shield, valid as long as
 * `future`; or NULL. */
UVS_EXTERN uvs_future_t* uvs_future_input(const uvs_future_t* future,
                                          size_t index);

/* Block until it has settled, then return 0 whatever its status. UV_ETIMEDOUT
 * leaves the future as it is. UV_EINVAL on a loop's thread: a private one, or
 * that of a host or attached loop, or of a loop with a request of this library
 * under way. */
UVS_EXTERN int uvs_future_wait(uvs_future_t* future, uint64_t timeout_ms);

/* uvs_future_wait(), which a task of the pool or of a serial or limited
 * executor may call too. While it waits, the scheduler may start one more
 * thread, past `max_threads` if need be, so waiting for a sub-task cannot
 * deadlock the pool. Such a spare thread has an index of `max_threads` or more,
 * calls the hooks, and is always restarted. The task keeps its place in its own
 * executor.
 *
 * A cancel of the calling task, or an abort, is passed on to `future`, and the
 * wait goes on until that has settled. After an error `future` is as it was:
 *   UV_EAGAIN  2048 joins wait already
 *   UV_EBUSY   its function could never start, or its delay end: it needs the
 *              caller's thread, the caller's serial executor, or a limited one
 *              whose places would all be held by such joins
 * If no other thread is left and none can be started, that error is returned.
 */
UVS_EXTERN int uvs_future_join(uvs_future_t* future, uint64_t timeout_ms);

/* Ask it to end, and with it every future that it waits for. A promise's future
 * and a function that has not started fail with UV_ECANCELED. A running
 * function sees uvs_future_cancelled(), and what it returns stands. A
 * continuation is still called. UV_EALREADY: it had settled. */
UVS_EXTERN int uvs_future_cancel(uvs_future_t* future);

UVS_EXTERN void uvs_future_retain(uvs_future_t* future);
UVS_EXTERN void uvs_future_release(uvs_future_t* future); /* or NULL */

#ifdef __cplusplus
}
#endif
#endif
