/* The server's list of pending entries: reading it, and releasing an entry.
 *
 * Each pending entry has a consumer, an idle time and a count of deliveries.
 * They hold all of a job's state, and the consumer's name says how to read the
 * count:
 *
 *   NODE              NODE has attempt number COUNT
 *   NODE:unconfirmed  it was sent to NODE, which has not yet said that it came
 *   uvsched:retry     COUNT attempts are used, and the next is due when the
 *                     entry turns idle; nothing renews this consumer's entries
 *
 * A node of version 1.0 can be in the same group. It knows the first and the
 * last, and takes the second for one more node. */
#ifndef UVS_REDIS_PENDING_H
#define UVS_REDIS_PENDING_H

#include "redis/client/connection.h"
#include "redis/stream.h"

#define UVS__REDIS_RETRY_CONSUMER "uvsched:retry"
#define UVS__REDIS_UNCONFIRMED_SUFFIX ":unconfirmed"

/* A row of XPENDING's reply, into which it points. */
typedef struct {
  const char* id; /* fits in UVS__REDIS_ID_SIZE */
  const char* consumer;
  uint64_t idle_ms;
  uint32_t deliveries;
} uvs__redis_pending_t;

/* Asks for up to `count` rows, of entries that have been idle for `idle_ms` and
 * whose ids come after `after`, which may be "". */
void uvs__redis_pending_command(uvs__redis_command_t* command,
                                const uvs__redis_stream_t* stream,
                                uint64_t idle_ms,
                                const char* after,
                                size_t count);
/* True if the reply is a list of rows; otherwise it is rejected. */
bool uvs__redis_expect_pending(uvs__redis_connection_t* connection,
                               const redisReply* reply,
                               const uvs__redis_stream_t* stream);
uvs__redis_pending_t uvs__redis_pending_row(const redisReply* reply,
                                            size_t index);

/* Lets any node have the entry after `delay_ms`, with `used` attempts behind
 * it. The wait then takes no room on any node, and outlives this one. */
void uvs__redis_release_command(uvs__redis_command_t* command,
                                const uvs__redis_stream_t* stream,
                                const char* id,
                                uint32_t used,
                                uint64_t delay_ms);

#endif
