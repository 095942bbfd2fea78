/* Accepting a HELD job, once it has its holds. After an error the caller still
 * owns the job and the holds. */
#ifndef UVS_EXEC_ADMIT_H
#define UVS_EXEC_ADMIT_H

#include "exec/job.h"

/* Sends a job on its way. For a private executor it must have been counted as
 * enqueued, and have a slot. Needs a visit. */
void uvs__admit(uvs__job_t* job);

/* The same for a job that has neither yet, whatever the bound. */
void uvs__admit_by_force(uvs__job_t* job);

/* For a job that met a full queue: applies the policy. Needs a visit. */
int uvs__admit_overflow(uvs__job_t* job);

/* uvs_when_room(), for the layer that knows what a scheduler is. */
int uvs__when_room(uvs__crew_t* crew, uvs_task_t* task, uvs_done_cb done);

#endif
