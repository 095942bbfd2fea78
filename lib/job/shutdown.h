/* Closing a scheduler or an executor to new work, and cancelling what may no
 * longer wait. Any thread may call these, any number of times. */
#ifndef UVS_JOB_SHUTDOWN_H
#define UVS_JOB_SHUTDOWN_H

#include "engine/engine.h"

/* These two need a reference to the engine. `on_abort` is an internal job that
 * the first abort queues. */
void uvs__engine_shut_down(uvs__engine_t* engine);
void uvs__engine_abort(uvs__engine_t* engine, uvs__job_t* on_abort);

/* uvs_executor_close(), also for a host. */
int uvs__executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg);

#endif
