/* Being connected. Any fault ends both connections, and the node starts over:
 * that also creates a lost group again, and finds a primary that has moved. */
#ifndef UVS_REDIS_SESSION_H
#define UVS_REDIS_SESSION_H

#include "redis/node.h"

void uvs__redis_session_start(uvs_redis_t* node);
/* Before sending: notice a broken socket, or a greeting that has ended. */
void uvs__redis_session_check(uvs_redis_t* node);
/* After sending: act on a fault, if there is one. */
void uvs__redis_session_recover(uvs_redis_t* node);
void uvs__redis_session_tick(uvs_redis_t* node);
void uvs__redis_session_end(uvs_redis_t* node);

#endif
