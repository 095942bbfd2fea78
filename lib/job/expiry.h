/* Keeps track of the QUEUED jobs that have an `expire_ms`. A loop does that for
 * its own jobs, and a host also for those of its scheduler, so that they expire
 * even while every private thread is stuck.
 *
 * A timer starts to wait when it is due, which a stuck thread would not notice
 * either. So from the first timer that can expire, the host fires the private
 * executors' timers too. */
#ifndef UVS_JOB_EXPIRY_H
#define UVS_JOB_EXPIRY_H

#include "engine/engine.h"

/* Marks a job that is about to be QUEUED, and has waited since `since`. */
void uvs__expiry_set(uvs__job_t* job, uint64_t since);
void uvs__expiry_add(uvs__job_t* job);
/* Returns whether the job has expired. */
bool uvs__expiry_remove(uvs__job_t* job);

/* Moves the jobs that have expired to `expired`, through their alarms' links
 * and as DROPPING. They are still in their queues. */
void uvs__expiry_take_due(uvs__locked_wheel_t* expiry,
                          uint64_t now,
                          uvs__list_t* expired);

/* Call it for each timer that is set on a private executor. `sooner`: it is now
 * the first in its timer queue. */
void uvs__expiry_note_timer(uvs__engine_t* engine, bool expires, bool sooner);

static inline bool uvs__host_fires_timers(const uvs__engine_t* engine) {
  return atomic_load(&engine->has_expiring_timers);
}

#endif
