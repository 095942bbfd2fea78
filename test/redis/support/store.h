/* A real Redis server on a free loopback port. It dies with the test. */
#ifndef TEST_REDIS_STORE_H
#define TEST_REDIS_STORE_H

#include <hiredis.h>

typedef struct {
  int port;
  char socket[64];
} store_t;

extern store_t store;

/* Takes the port, which refuses connections until store_start(). Returns its
 * socket, for a test that plays the server itself. */
int store_reserve(void);
/* With its append-only file on. After store_kill(), it has the same data. */
void store_start(void);
void store_signal(int signal);
void store_kill(void);
void store_finish(void);

/* A command in hiredis's format. The reply lasts until the next one, and must
 * not be an error. */
const redisReply* ask(const char* format, ...);
long long length_of(const char* stream);
/* In the group "g". */
long long pending_in(const char* stream);
/* Adds entries whose field "n" counts from 0. */
void fill(const char* stream, int count);

#endif
