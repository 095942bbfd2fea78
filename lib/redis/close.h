#ifndef UVS_REDIS_CLOSE_H
#define UVS_REDIS_CLOSE_H

#include "redis/node.h"

/* Move a close along. In the end it closes all of the loop's handles. */
void uvs__redis_close_step(uvs_redis_t* node);

#endif
