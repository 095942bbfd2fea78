/* A stream of bytes to a server, and of replies from it. Nothing here blocks.
 *
 * It looks up the host, tries each of its addresses, and shakes hands for TLS.
 * hiredis then reads, writes and parses. Its asynchronous API is not used: that
 * resolves names on the loop, tries one address, and hides how bytes move.
 *
 * The loop's callback only records events. The owner calls
 * uvs__redis_transport_step() before each poll to act on them. */
#ifndef UVS_REDIS_CLIENT_TRANSPORT_H
#define UVS_REDIS_CLIENT_TRANSPORT_H

#include <sys/un.h>

#include "redis/client/address.h"
#include "redis/client/resolver.h"
#include "redis/client/tls.h"

/* What the transports of one loop share. */
typedef struct {
  uv_loop_t* loop;
  uvs__redis_resolver_t* resolver;
  const uvs__redis_tls_t* tls;
} uvs__redis_network_t;

typedef enum {
  UVS__REDIS_TRANSPORT_CLOSED,
  UVS__REDIS_TRANSPORT_RESOLVING,
  UVS__REDIS_TRANSPORT_CONNECTING,
  UVS__REDIS_TRANSPORT_HANDSHAKING,
  UVS__REDIS_TRANSPORT_OPEN
} uvs__redis_transport_state_t;

typedef struct {
  union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
  };
  socklen_t size;
} uvs__redis_peer_t;

/* Zero it first. */
typedef struct {
  uvs__redis_transport_state_t state;
  const uvs__redis_network_t* network;
  const uvs__redis_address_t* address;
  uvs__redis_error_t* error; /* where a failure goes; it then does no more */

  uvs_future_t* lookup;
  const struct addrinfo* untried; /* the rest of its addresses */
  uvs__redis_peer_t peer;         /* the one that it has, or is trying */

  redisContext* context; /* owns the socket, and `ssl` */
  struct ssl_st* ssl;
  uv_poll_t* poll; /* apart, since it outlives a close */
  int wanted;      /* the events that it polls for */
  int happened;    /* those not yet acted on, or an error of the socket */
  bool unflushed;  /* hiredis has bytes that the kernel did not take */
} uvs__redis_transport_t;

/* Borrows its arguments until it is closed. */
void uvs__redis_transport_open(uvs__redis_transport_t* transport,
                               const uvs__redis_network_t* network,
                               const uvs__redis_address_t* address,
                               uvs__redis_error_t* error);
void uvs__redis_transport_close(uvs__redis_transport_t* transport);
/* For one that was open: connects to the same peer again. By now the host's
 * name may stand for another server than the one that other connections have.
 */
void uvs__redis_transport_reopen(uvs__redis_transport_t* transport);

/* Returns whether anything came from the server. */
bool uvs__redis_transport_step(uvs__redis_transport_t* transport);
/* The wait has been too long: go on to the next address, or fail. */
void uvs__redis_transport_time_out(uvs__redis_transport_t* transport);

/* The next whole reply, for freeReplyObject(); or NULL. */
redisReply* uvs__redis_transport_reply(uvs__redis_transport_t* transport);

/* Adds bytes for the next flush. hiredis moves all that it holds after each
 * write, so give it little at a time. */
void uvs__redis_transport_write(uvs__redis_transport_t* transport,
                                const char* bytes,
                                size_t size);
/* True if it is open, and the kernel has taken all that was written. */
bool uvs__redis_transport_flush(uvs__redis_transport_t* transport);
/* How many bytes the kernel has yet to deliver; 0 where it cannot tell. */
int64_t uvs__redis_transport_backlog(const uvs__redis_transport_t* transport);

#endif
