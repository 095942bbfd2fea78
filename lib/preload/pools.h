/* The default pools, set up as the environment asks. */
#ifndef UVS_PRELOAD_POOLS_H
#define UVS_PRELOAD_POOLS_H

#include <uvsched.h>

/* uvs_default_pool(). libuv must be bound. */
uvs_executor_t* uvs__preload_pool(uvs_pool_kind_t kind);

#endif
