#ifndef UVS_REDIS_OPTIONS_H
#define UVS_REDIS_OPTIONS_H

#include "redis/node.h"

/* What is wrong with them, or NULL. */
const char* uvs__redis_options_problem(const uvs_redis_options_t* options);

/* Fills in the node's options, strings and sources. */
int uvs__redis_options_copy(uvs_redis_t* node,
                            const uvs_redis_options_t* options);

#endif
