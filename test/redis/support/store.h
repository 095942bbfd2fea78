/* Real Redis servers on free loopback ports. They die with the test. */
#ifndef TEST_REDIS_STORE_H
#define TEST_REDIS_STORE_H

#include <hiredis.h>

#include "examples/support/child.h"

/* Zero it first, and then set the first two if need be. */
typedef struct {
  char config[1024]; /* more lines for its configuration file */
  const char* argument;

  int port;
  char folder[32];
  char socket[64];
  child_t process;
  redisContext* client;
  redisReply* last_reply;
} store_t;

/* Takes a port, which refuses connections until something listens on it.
 * Returns its socket. */
int reserve_port(int* port);

/* Takes the port and a folder. Returns the port's socket. */
int server_reserve(store_t* server);
/* With its append-only file on. After server_kill(), it has the same data. */
void server_start(store_t* server);
/* After it has dropped the test's own connection. */
void server_reconnect(store_t* server);
void server_kill(store_t* server);
void server_finish(store_t* server);

/* A command in hiredis's format. The reply lasts until that server's next, and
 * must not be an error. */
const redisReply* ask_at(store_t* server, const char* format, ...);
/* The number after "NAME:" in its INFO. */
long info_at(store_t* server, const char* name);

/* The one server that most tests need, and the same calls for it. */
extern store_t store;

#define store_reserve() server_reserve(&store)
#define store_start() server_start(&store)
#define store_kill() server_kill(&store)
#define store_finish() server_finish(&store)
#define ask(...) ask_at(&store, __VA_ARGS__)
void store_signal(int signal);

long long length_of(const char* stream);
/* In the group "g". */
long long pending_in(const char* stream);
/* Adds entries whose field "n" counts from 0. */
void fill(const char* stream, int count);

#endif
