/* Joining the consumer group, and leaving it. The replies come on `control`. */
#ifndef UVS_REDIS_GROUP_H
#define UVS_REDIS_GROUP_H

#include "uvsched/redis.h"

void uvs__redis_group_join(uvs_redis_t* node);
void uvs__redis_group_leave(uvs_redis_t* node);

#endif
