/* Jobs that wait for a time. Each worker and each loop has a wheel of its own;
 * the pool shares one with the serial executors. A job enters and leaves TIMER
 * with that wheel's lock held, or else its claimant comes for the lock. */
#ifndef UVS_EXEC_TIMER_H
#define UVS_EXEC_TIMER_H

#include "exec/alarms.h"

/* Whether a timer like this one may no longer wait: its executor is closing. */
bool uvs__timer_refused(const uvs__job_t* job);

/* These two take a job from its owner, and end it if it is refused or was
 * cancelled. They need a visit. */
void uvs__timer_start(uvs__job_t* job, uint64_t delay_ms);
void uvs__timer_repeat(uvs__job_t* job);

/* For who claimed the job from TIMER. */
void uvs__timer_remove(uvs__job_t* job);

/* Queues the timers that are due. */
void uvs__timers_fire(uvs__alarms_t* timers, uint64_t now);

/* Move an executor's timers to `claimed`, as DROPPING. */
void uvs__timers_claim_refused(uvs_executor_t* executor, uvs__list_t* claimed);
void uvs__timers_claim_all(uvs_executor_t* executor, uvs__list_t* claimed);

#endif
