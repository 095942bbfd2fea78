/* Being connected. An error on any of the node's own connections ends them all,
 * and the node starts over: that also creates a lost group again, and finds a
 * primary that has moved.
 *
 * A round of attempts goes through the hosts, and follows redirections, with no
 * pause. Only a whole round that fails is reported and waited after. */
#ifndef UVS_REDIS_SESSION_H
#define UVS_REDIS_SESSION_H

#include "redis/client/sentinel.h"
#include "redis/client/url.h"

typedef enum {
  UVS__REDIS_DOWN,
  UVS__REDIS_LOCATING, /* asking a Sentinel */
  UVS__REDIS_JOINING,
  UVS__REDIS_UP
} uvs__redis_state_t;

typedef struct {
  uvs__redis_state_t state;
  uvs__redis_address_t server; /* that it has, or is trying */

  /* Those of the options, and then the one of the latest redirection. */
  uvs__redis_address_t hosts[UVS__REDIS_MAX_HOSTS + 1];
  size_t host_count;
  size_t current;
  size_t attempts; /* in this round */

  uvs__redis_sentinel_t sentinel;
  uint64_t asked_at;

  uvs__redis_error_t outage; /* why it is not up, as last reported */
  uv_timer_t retry;
  uint64_t backoff_ms;
  uint64_t up_since;
} uvs__redis_session_t;

void uvs__redis_session_start(uvs_redis_t* node);
/* Before sending: takes in the replies. */
void uvs__redis_session_receive(uvs_redis_t* node);
/* After sending: writes it out, and acts on an error if there is one. */
void uvs__redis_session_flush(uvs_redis_t* node);
void uvs__redis_session_tick(uvs_redis_t* node);
void uvs__redis_session_close(uvs_redis_t* node);

#endif
