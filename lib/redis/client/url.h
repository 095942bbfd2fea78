/* redis[s]://[[USERNAME]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...][/DATABASE] */
#ifndef UVS_REDIS_CLIENT_URL_H
#define UVS_REDIS_CLIENT_URL_H

#include "redis/client/address.h"

enum { UVS__REDIS_MAX_HOSTS = 16 };

typedef struct {
  bool tls;
  const char* username; /* or NULL */
  const char* password; /* or NULL */
  uvs__redis_address_t hosts[UVS__REDIS_MAX_HOSTS];
  size_t host_count;
  int32_t database;
} uvs__redis_url_t;

/* Decodes `text` in place, and points into it. Returns what is wrong, or NULL.
 * That never quotes the URL, which may hold a password. */
const char* uvs__redis_url_parse(uvs__redis_url_t* url,
                                 char* text,
                                 uint16_t default_port);

#endif
