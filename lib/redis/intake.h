#ifndef UVS_REDIS_INTAKE_H
#define UVS_REDIS_INTAKE_H

#include "redis/node.h"

void uvs__redis_intake_init(uvs_redis_t* node);
/* Ask for more jobs, if there is room and no request is out. */
void uvs__redis_intake_step(uvs_redis_t* node);
/* Have each stream searched for idle entries when its turn comes. */
void uvs__redis_intake_sweep(uvs_redis_t* node);

#endif
