/* The node's own copy of its options, and what follows from them. */
#ifndef UVS_REDIS_CONFIG_H
#define UVS_REDIS_CONFIG_H

#include "redis/client/login.h"
#include "redis/client/url.h"

enum { UVS__REDIS_CONSUMER_SIZE = UV_MAXHOSTNAMESIZE + 48 };

typedef struct {
  uvs_redis_options_t options; /* with the defaults, and without `streams` */
  uvs_redis_server_t server;
  char* strings; /* all that those and the streams point to */

  uvs__redis_url_t url; /* or what the options say instead of one */
  uvs__redis_login_t login;
  uvs__redis_login_t sentinel_login;

  char consumer[UVS__REDIS_CONSUMER_SIZE];
  char unconfirmed_consumer[UVS__REDIS_CONSUMER_SIZE];
  uint64_t renewal_ms;
  uint64_t tick_ms;
} uvs__redis_config_t;

/* Fills in the node's config and streams. With UV_EINVAL it sets `problem`. */
int uvs__redis_configure(uvs_redis_t* node,
                         const uvs_redis_options_t* options,
                         const uvs_redis_server_t* server,
                         const char** problem);

#endif
