/* The ways to submit a task that only the library has. Errors are as for the
 * public calls. */
#ifndef UVS_SUBMIT_SUBMIT_H
#define UVS_SUBMIT_SUBMIT_H

#include "engine/engine.h"

/* uvs_post() that no full queue refuses. */
int uvs__post_unbounded(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_post_cb cb);

/* uvs_submit() for a stand-in for libuv's pool, which never refuses: only a
 * bound that the user has set applies. */
int uvs__submit_request(uvs_executor_t* executor,
                        uvs_task_t* task,
                        uvs_work_cb work,
                        uvs_done_cb done);

/* uvs_submit() from a serial or limited executor, whose `done` does not wait
 * for that executor. It runs on the pool of the same scheduler, and can go on
 * to the executor by uvs__job_reply_again(). */
int uvs__submit_replying_on_pool(uvs_executor_t* executor,
                                 uvs_task_t* task,
                                 uvs_work_cb work,
                                 uvs_done_cb done);

/* Accepts a task now, to be queued later: after `delay_ms`, or if that is
 * UVS_FOREVER, once uvs_reschedule() gives it a delay. Then nothing can refuse
 * it. It counts as a timer only while it has a delay. `flags` may have:
 *   UVS__JOB_ENDS_AT_SHUTDOWN  UVS_FINISH_DELAYED does not wait for it, nor
 *                              does UVS_DRAIN if it has `work`
 *   UVS__JOB_REPEATS           each time `work` returns 0, it waits again */
int uvs__defer(uvs_executor_t* executor,
               uvs_task_t* task,
               uvs_work_cb work,
               uvs_done_cb done,
               uint64_t delay_ms,
               unsigned flags);

/* uvs_when_room(), for the layer that knows what a scheduler is. */
int uvs__when_room(uvs__engine_t* engine, uvs_task_t* task, uvs_done_cb done);

#endif
