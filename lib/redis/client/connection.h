/* A logged-in connection, over which commands are pipelined.
 *
 * Whatever goes wrong is only recorded in `error`. From then on no callback
 * runs, and the owner closes the connection when it suits. One thing is mended
 * here: a connection that the server closes for being idle is opened again. */
#ifndef UVS_REDIS_CLIENT_CONNECTION_H
#define UVS_REDIS_CLIENT_CONNECTION_H

#include "redis/client/login.h"
#include "redis/client/transport.h"

/* Zero it first. */
typedef struct {
  const uvs__redis_network_t* network; /* NULL while closed */
  const uvs__redis_login_t* login;
  uvs__redis_address_t address;
  uvs__redis_transport_t transport;
  uvs__redis_error_t error;
  uvs__redis_address_t moved_to; /* if the error is a cluster's MOVED */
  uint64_t opened_at;

  uvs__redis_list_t requests; /* the unanswered ones, oldest first */
  size_t unanswered;
  size_t login_steps;                     /* that have yet to succeed */
  struct uvs__redis_request_s* unwritten; /* the first not wholly written */

  /* Positions in the stream of bytes to the server. */
  int64_t queued;
  int64_t login_end;
  int64_t written;
  int64_t delivered;

  bool receiving; /* bytes have come since the last whole reply */
  uint64_t silent_ms;
} uvs__redis_connection_t;

/* The reply lasts for the call. It must not close the connection. */
typedef void (*uvs__redis_reply_cb)(uvs__redis_connection_t* connection,
                                    const redisReply* reply,
                                    void* arg);

/* It can be sent to at once. Those commands wait until the login has succeeded,
 * so none runs as another user or in another database. */
void uvs__redis_connection_open(uvs__redis_connection_t* connection,
                                const uvs__redis_network_t* network,
                                const uvs__redis_login_t* login,
                                const uvs__redis_address_t* address);
/* Drops the unanswered commands. The server may still run them, even later. */
void uvs__redis_connection_close(uvs__redis_connection_t* connection);

/* Queues a command for the next flush. The first also clears it. */
void uvs__redis_send(uvs__redis_connection_t* connection,
                     uvs__redis_command_t* command,
                     uvs__redis_reply_cb cb,
                     void* arg);
void uvs__redis_send_copy(uvs__redis_connection_t* connection,
                          const uvs__redis_command_t* command,
                          uvs__redis_reply_cb cb,
                          void* arg);

/* Fails the connection, for an error reply or one of the wrong shape. `key` may
 * be NULL. */
void uvs__redis_reject(uvs__redis_connection_t* connection,
                       const redisReply* reply,
                       const char* command,
                       const char* key);
/* True if the reply has that type; otherwise it is rejected. */
bool uvs__redis_expect(uvs__redis_connection_t* connection,
                       const redisReply* reply,
                       int type,
                       const char* command,
                       const char* key);

/* Before each poll of the loop: receive, then send what is due, then flush.
 * These and the tick do nothing to a closed connection. */
void uvs__redis_connection_receive(uvs__redis_connection_t* connection);
void uvs__redis_connection_flush(uvs__redis_connection_t* connection);

/* Fails it if a reply is awaited and no bytes have moved for `limit_ms`.
 * Counting ticks, not time, keeps a pause of this process from looking like the
 * server's silence. */
void uvs__redis_connection_tick(uvs__redis_connection_t* connection,
                                uint64_t tick_ms,
                                uint64_t limit_ms);

#endif
