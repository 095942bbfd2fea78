/* Where a server listens. */
#ifndef UVS_REDIS_CLIENT_ADDRESS_H
#define UVS_REDIS_CLIENT_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UVS__REDIS_HOST_SIZE = 256 };

/* A zeroed one is no address. */
typedef struct {
  char host[UVS__REDIS_HOST_SIZE]; /* a name, an IP address or a path */
  uint16_t port;                   /* 0 for a Unix socket */
} uvs__redis_address_t;

typedef struct {
  char text[UVS__REDIS_HOST_SIZE + sizeof("[]:65535")];
} uvs__redis_address_text_t;

/* From the first `size` bytes of `host`. False if they are none or too many. */
bool uvs__redis_address_set(uvs__redis_address_t* address,
                            const char* host,
                            size_t size,
                            uint16_t port);

/* From the reply "MOVED SLOT HOST:PORT", which the server at `from` gave. False
 * if it names no server. */
bool uvs__redis_address_from_moved(uvs__redis_address_t* address,
                                   const char* reply,
                                   const uvs__redis_address_t* from);

bool uvs__redis_address_equal(const uvs__redis_address_t* a,
                              const uvs__redis_address_t* b);
uvs__redis_address_text_t uvs__redis_address_text(
    const uvs__redis_address_t* address);

/* The number that `size` decimal digits spell, or -1 if it is above `most` or
 * they spell none. */
int32_t uvs__redis_parse_number(const char* digits, size_t size, int32_t most);

#endif
