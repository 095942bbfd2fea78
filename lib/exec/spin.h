/* A short busy wait before sleeping, kept up only while it pays: each failure
 * in a row doubles the number of waits that are skipped. */
#ifndef UVS_EXEC_SPIN_H
#define UVS_EXEC_SPIN_H

#include <stdbool.h>
#include <stdint.h>

#include "exec/stage.h"

typedef struct {
  uint64_t limit; /* in nanoseconds; 0: never spin */
  uint32_t skip;
  uint32_t penalty;
  uint32_t batch; /* how many jobs the last look at an inbox brought */
  uint64_t lingered_until;
} uvs__spin_t;

/* A consumer that keeps up with a stream would take the inbox's cache line from
 * its producer for every job or two. So once a batch has been run, it lets the
 * next one build up: for a time in proportion to the last, and not at all after
 * a lone job. */
static inline bool uvs__spin_should_linger(const uvs__spin_t* spin) {
  return spin->batch > 1 && spin->limit != 0;
}

void uvs__spin_linger(uvs__spin_t* spin);

/* False if this wait is one to skip. */
bool uvs__spin_worthwhile(uvs__spin_t* spin);
/* False if no work came. */
bool uvs__spin_for_work(uvs__spin_t* spin, uvs__stage_t* stage);

#endif
