/* Making jobs of the entries that a read or a claim has brought.
 *
 * The server counts a delivery when it sends an entry, whether or not that
 * arrives. So an entry is delivered to this node's unconfirmed consumer, and
 * moves to the node's own just before its job starts. If the node falls silent
 * before that, whoever claims the entry counts no attempt.
 *
 * Confirming costs the server more than the read does. It is left out for a
 * first attempt that others can follow, which is nearly every delivery. */
#ifndef UVS_REDIS_DELIVERY_H
#define UVS_REDIS_DELIVERY_H

#include <hiredis.h>

#include "redis/stream.h"

/* The consumer to have that attempt delivered to. */
const char* uvs__redis_consumer_for(const uvs_redis_t* node, uint32_t attempt);

/* How many entries to ask for: what there is room for, and what is likely to
 * keep the reply within 1 MiB. */
size_t uvs__redis_batch_size(const uvs__redis_stream_t* stream);
/* After a lost connection, whose cause may have been the size of a batch. */
void uvs__redis_batches_reset(uvs_redis_t* node);

/* `entries` should be [[id, [name, value, ...]], ...]. False if it is not. */
bool uvs__redis_deliver(uvs__redis_stream_t* stream,
                        const redisReply* entries,
                        uint32_t attempt);

#endif
