/* UVS_OWN_HOST: a host loop on a thread of the scheduler's own. */
#ifndef UVS_SCHED_OWN_HOST_H
#define UVS_SCHED_OWN_HOST_H

#include "sched/sched.h"

/* `*result` is set before the thread starts, and must be freed in any case. */
int uvs__own_host_start(uvs__own_host_t** result, uvs_sched_t* sched);
/* `host` may be NULL. */
void uvs__own_host_free(uvs__own_host_t* host);

/* Closes the scheduler, and blocks until it has run what it had accepted. It
 * does not wait for other loops to run their `done`s. */
void uvs__own_host_end_threads(uvs_sched_t* sched);

#endif
