/* What the preload library needs of the default pools, beyond work.h. */
#ifndef UVS_ADAPT_DEFAULT_POOL_H
#define UVS_ADAPT_DEFAULT_POOL_H

#include "uvsched/work.h"

/* uvs_library_shutdown() for one pool. If `patience_ms` pass in which none of
 * its requests ends, it returns, and leaves the pool's threads as they are. */
void uvs__default_pool_shut_down(uvs_pool_kind_t kind, uint64_t patience_ms);

#endif
