/* A TCP proxy in front of `store`, through which a test can delay, change or
 * cut what passes. */
#ifndef TEST_REDIS_PROXY_H
#define TEST_REDIS_PROXY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  bool to_server;
  size_t size;
  char bytes[16384];
} chunk_t;

/* Each direction of each connection has a thread, which this may block. False
 * cuts the connection, and the chunk is lost. */
typedef bool (*proxy_filter_cb)(chunk_t* chunk);

/* Returns its port. */
int proxy_start(proxy_filter_cb cb);
/* Once its clients have gone. */
void proxy_finish(void);

bool chunk_has(const chunk_t* chunk, const char* text);
/* Sleeps for as long as a link of that speed would take over the chunk. */
void chunk_throttle(const chunk_t* chunk, size_t bytes_per_ms);

#endif
