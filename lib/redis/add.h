#ifndef UVS_REDIS_ADD_H
#define UVS_REDIS_ADD_H

#include "redis/node.h"

void uvs__redis_adds_send(uvs_redis_t* node);
/* After a lost connection: those that were sent go out again, first. */
void uvs__redis_adds_requeue(uvs_redis_t* node);
/* Fail, with `why`, the unsent ones whose deadline is no later than `time`. */
void uvs__redis_adds_expire(uvs_redis_t* node,
                            uint64_t time,
                            const uvs__redis_fault_t* why);

#endif
