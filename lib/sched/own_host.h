/* UVS_OWN_HOST: a host loop on a thread of the scheduler's own. */
#ifndef UVS_SCHED_OWN_HOST_H
#define UVS_SCHED_OWN_HOST_H

#include "sched/sched.h"

int uvs__own_host_start(uvs_sched_t* sched);

#endif
