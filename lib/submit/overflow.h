/* What happens to a job that meets a full queue. */
#ifndef UVS_SUBMIT_OVERFLOW_H
#define UVS_SUBMIT_OVERFLOW_H

#include "engine/engine.h"

/* Applies the policy to a SUBMITTING job. It needs a pin. After an error the
 * caller still owns the job and its references. */
int uvs__overflow(uvs__job_t* job);

/* The engine for which this thread is in `on_full`, or runs a task as the
 * caller; or NULL. That engine's threads wait for this one. */
extern UVS__THREAD_LOCAL const uvs__engine_t* uvs__overflowing;

#endif
