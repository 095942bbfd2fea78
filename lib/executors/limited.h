/* An executor that runs its jobs on the pool, within limits on how many run at
 * one time, start each second, and wait.
 *
 * It has one driver, an internal job, which is in the pool whenever a job may
 * start. A run of the driver takes one job, and queues the driver again before
 * it runs that job. So several runs can be under way, and yet a long backlog is
 * only one job ahead of the pool's other work. */
#ifndef UVS_EXECUTORS_LIMITED_H
#define UVS_EXECUTORS_LIMITED_H

#include "engine/engine.h"
#include "uvsched/executor.h"

/* `given` may be NULL. */
int uvs__limited_create(uvs_executor_t** executor,
                        uvs__engine_t* engine,
                        const uvs_limit_options_t* given);

/* For an executor with the trait UVS__EXECUTOR_LIMITED. */

/* INT32_MAX if it has no such limit. */
int32_t uvs__limited_concurrency(uvs_executor_t* executor);

/* Around a join in one of its tasks for another of them. False if every place
 * would then be held by such a join, so that none of them could end. */
bool uvs__limited_begin_join(uvs_executor_t* executor);
void uvs__limited_end_join(uvs_executor_t* executor);

#endif
