/* Adding entries. The caller's thread encodes the command, and the node keeps
 * it until a server has accepted or refused it.
 *
 * All adds wait in one queue and go out in order. When one comes back, because
 * its slot has moved or its connection failed, no more go out until the rest
 * have been answered. Sending then starts again from the front. */
#ifndef UVS_REDIS_PRODUCER_H
#define UVS_REDIS_PRODUCER_H

#include <stdatomic.h>

#include "redis/client/pool.h"

typedef enum {
  UVS__REDIS_SENDING,
  UVS__REDIS_REWINDING,  /* once nothing is unanswered */
  UVS__REDIS_BACKING_OFF /* the same, but not before the next tick */
} uvs__redis_flow_t;

typedef struct {
  /* The program's adds that are accepted and not yet settled. Any thread. All
   * accesses are relaxed: the post of an add or of a close orders an increment
   * before the node's reads, and the add's future orders the decrement. */
  _Atomic(int32_t) unsettled;

  uvs__redis_pool_t pool;
  uvs__redis_list_t queue;
  struct uvs__redis_add_s* next; /* to send; NULL if all are sent */
  size_t unanswered_bytes;
  uvs__redis_flow_t flow;
  uvs__redis_error_t setback; /* why it is backing off */
} uvs__redis_producer_t;

void uvs__redis_producer_init(uvs_redis_t* node);

/* Adds a job's fields and then `more`, apart from `max_adds`. The future is as
 * that of uvs_redis_add(). */
int uvs__redis_add_dead_letter(uvs_future_t** id,
                               uvs_redis_t* node,
                               const char* stream,
                               const uvs_redis_job_t* job,
                               const char* const* more);

void uvs__redis_producer_send(uvs_redis_t* node);
/* True while the adds wait for a connection, or for a slot to be served. */
bool uvs__redis_producer_is_stalled(const uvs_redis_t* node);
/* Deals with failed connections, except the pool's first: that ends the
 * session. */
void uvs__redis_producer_recover(uvs_redis_t* node);
void uvs__redis_producer_tick(uvs_redis_t* node);
/* Closes the pool. What was unanswered goes out again on the next. */
void uvs__redis_producer_disconnect(uvs_redis_t* node);

/* Fails, with `why`, the adds that are not with a server and whose deadline is
 * no later than `time`. Returns how many. */
size_t uvs__redis_producer_expire(uvs_redis_t* node,
                                  uint64_t time,
                                  const uvs__redis_error_t* why);

#endif
