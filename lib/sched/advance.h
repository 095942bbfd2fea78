/* Moving a manual clock on, and seeing to what has then come due. */
#ifndef UVS_SCHED_ADVANCE_H
#define UVS_SCHED_ADVANCE_H

#include "sched/sched.h"

/* For zeroed memory. */
void uvs__advance_init(uvs_sched_t* sched);

#endif
