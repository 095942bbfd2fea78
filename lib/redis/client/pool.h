/* Connections to the servers of a cluster, and which of them has each slot.
 *
 * It knows only what MOVED replies have told it. Every other slot goes to the
 * first connection, so a server that is no cluster needs nothing more. */
#ifndef UVS_REDIS_CLIENT_POOL_H
#define UVS_REDIS_CLIENT_POOL_H

#include "redis/client/connection.h"

enum { UVS__REDIS_SLOTS = 16384, UVS__REDIS_MAX_SERVERS = 256 };

/* Zero it first. */
typedef struct {
  uvs__redis_connection_t first;
  uvs__redis_connection_t* connections[UVS__REDIS_MAX_SERVERS]; /* from it on */
  size_t count; /* some of them may be closed */
  uint8_t routes[UVS__REDIS_SLOTS];
} uvs__redis_pool_t;

uint16_t uvs__redis_slot_of(const char* key);

void uvs__redis_pool_open(uvs__redis_pool_t* pool,
                          const uvs__redis_network_t* network,
                          const uvs__redis_login_t* login,
                          const uvs__redis_address_t* address);
void uvs__redis_pool_close(uvs__redis_pool_t* pool);

uvs__redis_connection_t* uvs__redis_pool_route(const uvs__redis_pool_t* pool,
                                               uint16_t slot);
/* Connects there if need be. False if there is no room for the connection. */
bool uvs__redis_pool_redirect(uvs__redis_pool_t* pool,
                              uint16_t slot,
                              const uvs__redis_address_t* address);
/* Closes a connection other than the first, which gets its slots back. */
void uvs__redis_pool_drop(uvs__redis_pool_t* pool, size_t index);

#endif
