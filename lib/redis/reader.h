/* Taking jobs, with one request out at a time.
 *
 * COUNT applies to each stream of a read, so a read of several could neither
 * respect the node's room nor prefer one of them. Instead a round asks one
 * stream after another, highest priority first, and ends at the first that may
 * have more. If none may, the node waits on all of them at once. */
#ifndef UVS_REDIS_READER_H
#define UVS_REDIS_READER_H

#include "redis/stream.h"

typedef struct {
  uvs__redis_stream_t* order[UVS__REDIS_MAX_STREAMS]; /* by priority */
  size_t rounds;
  size_t first;   /* the place in `order` where this round began */
  size_t drained; /* streams that it has found empty */
  size_t asked;   /* entries, by the read that is out */
  bool scanned;   /* the last request was a scan of the current stream */
} uvs__redis_reader_t;

void uvs__redis_reader_init(uvs_redis_t* node);
/* Asks for more jobs, if there is room and no request is out. */
void uvs__redis_reader_step(uvs_redis_t* node);

#endif
