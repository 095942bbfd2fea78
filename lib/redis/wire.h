/* One connection, through hiredis and its libuv adapter. Whatever goes wrong is
 * only noted in `fault`, to be acted on outside hiredis's callbacks. */
#ifndef UVS_REDIS_WIRE_H
#define UVS_REDIS_WIRE_H

#include <async.h>

#include "redis/command.h"
#include "redis/fault.h"

typedef struct {
  redisAsyncContext* context; /* NULL while closed */
  uvs__redis_fault_t* fault;
  size_t unanswered;
  uint64_t silent_ms;
} uvs__redis_wire_t;

/* It can be sent to at once. Looking up a host name blocks. */
void uvs__redis_wire_open(uvs__redis_wire_t* wire,
                          uv_loop_t* loop,
                          const uvs_redis_options_t* options);
void uvs__redis_wire_close(uvs__redis_wire_t* wire);

/* Uses the command up. `cb` must begin with one of the two calls below. After a
 * fault it may never be called. */
void uvs__redis_send(uvs__redis_wire_t* wire,
                     uvs__redis_command_t* command,
                     redisCallbackFn* cb,
                     void* arg);
void uvs__redis_send_encoded(uvs__redis_wire_t* wire,
                             uv_buf_t bytes,
                             redisCallbackFn* cb,
                             void* arg);

/* False if the connection has ended instead: leave `arg` alone. */
bool uvs__redis_heard(redisAsyncContext* context, const redisReply* reply);
/* Also false, and a fault, for a reply of another type. */
bool uvs__redis_expect(redisAsyncContext* context,
                       const redisReply* reply,
                       int type,
                       const char* command,
                       const char* key);

/* Call it before each poll of the loop. */
void uvs__redis_wire_check(uvs__redis_wire_t* wire);
/* Counting ticks, not time, keeps a pause of this process from looking like the
 * server's silence. */
void uvs__redis_wire_tick(uvs__redis_wire_t* wire,
                          uint64_t tick_ms,
                          uint64_t limit_ms);

#endif
