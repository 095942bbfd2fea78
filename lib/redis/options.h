/* Checking the options before anything is made of them. */
#ifndef UVS_REDIS_OPTIONS_H
#define UVS_REDIS_OPTIONS_H

#include "uvsched/redis.h"

/* What is wrong with them, or NULL. The URL is looked at later. */
const char* uvs__redis_options_problem(const uvs_redis_options_t* options,
                                       const uvs_redis_server_t* server);

#endif
