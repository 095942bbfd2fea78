/* The end of a scheduler, as its host loop sees it: the grace period, the
 * abort, the stragglers, and then closing the host's handles. All on the host
 * thread. */
#ifndef UVS_SCHED_CLOSE_H
#define UVS_SCHED_CLOSE_H

#include "sched/sched.h"

/* Opens the handles that a close will close. */
int uvs__close_open_host(uvs_sched_t* sched, uv_loop_t* host);

/* Once. `cb` may be NULL. */
void uvs__close_begin(uvs_sched_t* sched,
                      uint64_t grace_ms,
                      uvs_close_cb cb,
                      void* arg);

/* 0, or UV_ETIMEDOUT if it gave up on its threads. */
int uvs__close_status(const uvs_sched_t* sched);

/* The crew's two callbacks. */
void uvs__close_on_aborted(uvs__job_t* chore, uvs__stage_t* stage);
void uvs__close_on_terminated(uvs__job_t* chore, uvs__stage_t* stage);

#endif
