/* Telling the server how jobs ended. Each command here can be sent twice. */
#ifndef UVS_REDIS_OUTCOME_H
#define UVS_REDIS_OUTCOME_H

#include "uvsched/redis.h"

/* Moves on the jobs whose dead letters have been stored or refused. */
void uvs__redis_outcomes_collect(uvs_redis_t* node);
void uvs__redis_outcomes_send(uvs_redis_t* node);
/* After a lost connection: what was not answered goes out again. */
void uvs__redis_outcomes_requeue(uvs_redis_t* node);
/* Leaves the unsent ones pending for another node, and returns how many. */
size_t uvs__redis_outcomes_abandon(uvs_redis_t* node);

#endif
