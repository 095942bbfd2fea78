/* Telling the server about jobs. Each command here can be sent twice. */
#ifndef UVS_REDIS_OUTCOME_H
#define UVS_REDIS_OUTCOME_H

#include "redis/node.h"

void uvs__redis_outcomes_send(uvs_redis_t* node);
/* After a lost connection: what was not answered goes out again. */
void uvs__redis_outcomes_requeue(uvs_redis_t* node);
/* Leave the unsent ones pending, for another node to claim. */
void uvs__redis_outcomes_abandon(uvs_redis_t* node);

/* Reset the idle time of each running job that has gone `age_ms` without. */
void uvs__redis_renew(uvs_redis_t* node, uint64_t age_ms);

#endif
