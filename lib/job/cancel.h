/* Ending jobs that wait, from any thread: by a cancel, expiry or eviction. */
#ifndef UVS_JOB_CANCEL_H
#define UVS_JOB_CANCEL_H

#include "engine/engine.h"

/* Ends the jobs in `expiry` that have waited too long. */
void uvs__expire_jobs(uvs__locked_wheel_t* expiry, uint64_t now);

/* Ends the job that uvs__eviction_take() picks, and gives the caller its permit
 * with no moment in which that is free. It needs a pin. */
int uvs__evict_job(uvs__engine_t* engine, unsigned level);

#endif
