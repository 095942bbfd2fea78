/* Looking up host names without blocking the loop.
 *
 * Each lookup has a thread of its own that nobody waits for. uv_getaddrinfo()
 * would not do: its loop cannot close before the lookup ends, and it queues
 * behind the program's work in libuv's global pool. */
#ifndef UVS_REDIS_CLIENT_RESOLVER_H
#define UVS_REDIS_CLIENT_RESOLVER_H

#include "redis/client/list.h"
#include "uvsched/future.h"

typedef struct {
  uvs_executor_t* loop;
  uvs__redis_list_t lookups; /* those that are not yet forgotten */
} uvs__redis_resolver_t;

void uvs__redis_resolver_init(uvs__redis_resolver_t* resolver,
                              uvs_executor_t* loop);
/* Abandons the lookups that still run. */
void uvs__redis_resolver_close(uvs__redis_resolver_t* resolver);

/* Gives a future for the caller to release, which wakes the loop when
 * it settles. Its value is a `struct addrinfo*` with no port or, if it fails, a
 * static string that says why.
 *
 * Callers share one lookup of a name until one of them forgets it. So all the
 * connections of an attempt get the same addresses. And a resolver that is
 * slower than every attempt costs one thread, and its answer serves the next.
 */
int uvs__redis_resolve(uvs_future_t** addresses,
                       uvs__redis_resolver_t* resolver,
                       const char* host);
/* A connection that had the result has ended, so the next caller asks anew. */
void uvs__redis_resolver_forget(uvs__redis_resolver_t* resolver,
                                const uvs_future_t* addresses);

#endif
