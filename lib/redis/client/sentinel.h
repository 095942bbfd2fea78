/* Asking a Sentinel which server is the primary. */
#ifndef UVS_REDIS_CLIENT_SENTINEL_H
#define UVS_REDIS_CLIENT_SENTINEL_H

#include "redis/client/connection.h"

/* Zero it first. The owner drives the connection, and looks at its error. */
typedef struct {
  uvs__redis_connection_t connection;
  const char* name;
  uvs__redis_address_t primary; /* the latest answer; its port is 0 if none */
} uvs__redis_sentinel_t;

/* Connects to `address` first, unless it is connected. Borrows `name`. */
void uvs__redis_sentinel_ask(uvs__redis_sentinel_t* sentinel,
                             const uvs__redis_network_t* network,
                             const uvs__redis_login_t* login,
                             const uvs__redis_address_t* address,
                             const char* name);
/* Also forgets the answer. */
void uvs__redis_sentinel_close(uvs__redis_sentinel_t* sentinel);

#endif
