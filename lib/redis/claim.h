/* Claiming idle entries: retries that are due, and the jobs of dead nodes. */
#ifndef UVS_REDIS_CLAIM_H
#define UVS_REDIS_CLAIM_H

#include "redis/stream.h"

enum { UVS__REDIS_MAX_CLAIMS = 256 }; /* for one page of a scan */

typedef struct {
  uvs__redis_stream_t* stream;
  uint32_t attempt;
  bool orphaned; /* a silent node's, rather than one that waits for a retry */
} uvs__redis_claim_t;

typedef struct {
  uvs__redis_claim_t of[UVS__REDIS_MAX_CLAIMS]; /* whose commands are out */

  /* The latest suspect that was claimed; see claim.c. */
  const uvs__redis_stream_t* suspect_stream; /* NULL before the first */
  char suspect_id[UVS__REDIS_ID_SIZE];
} uvs__redis_claims_t;

/* Makes a scan of each stream due. */
void uvs__redis_claims_tick(uvs_redis_t* node);
/* Goes on with the stream's scan by one page. The `reading` connection must
 * have nothing unanswered. */
void uvs__redis_scan(uvs__redis_stream_t* stream);

#endif
