/* The process's live schedulers: created, and not yet closed. */
#ifndef UVS_SCHED_INSTANCES_H
#define UVS_SCHED_INSTANCES_H

#include "sched/sched.h"

/* It warns if there are many. */
void uvs__instances_add(uvs_sched_t* sched);
void uvs__instances_remove(uvs_sched_t* sched);

#endif
