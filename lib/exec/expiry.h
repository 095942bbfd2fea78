/* Drops QUEUED jobs that have waited past their `expire_ms`. A loop does this
 * for its own jobs, and a host also for its crew's, so that they expire even
 * while every private thread is stuck. */
#ifndef UVS_EXEC_EXPIRY_H
#define UVS_EXEC_EXPIRY_H

#include "exec/alarms.h"
#include "exec/self.h"

void uvs__expiry_add(uvs__job_t* job);
void uvs__expiry_remove(uvs__job_t* job);

/* A timer starts to wait when it is due, which a stuck thread would not notice.
 * So from a crew's first timer that `expires`, its host fires timers too. Call
 * this for each timer that is set; `sooner` is from uvs__alarms_unlock(). */
void uvs__expiry_watch_timers(uvs__crew_t* crew, bool expires, bool sooner);

/* For the loop's thread. */
void uvs__expiry_run(uvs__loop_t* loop, uint64_t now);
uint64_t uvs__expiry_next(const uvs__loop_t* loop);

#endif
