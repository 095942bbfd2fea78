/* A short busy wait for work before sleeping, kept up only while it pays: each
 * failure in a row doubles the number of waits that are skipped. */
#ifndef UVS_BASE_SPIN_H
#define UVS_BASE_SPIN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t limit;    /* in nanoseconds; 0: never spin */
  uint64_t deadline; /* of a wait that was interrupted, or 0 */
  uint32_t skip;
  uint32_t penalty;
  uint32_t batch; /* how many jobs have come since the last wait */
  uint64_t lingered_until;
} uvs__spin_t;

typedef enum {
  UVS__SPIN_FOUND,
  UVS__SPIN_INTERRUPTED, /* the next call goes on with the same wait */
  UVS__SPIN_FAILED
} uvs__spin_result_t;

static inline void uvs__spin_init(uvs__spin_t* spin, uint64_t limit) {
  *spin = (uvs__spin_t){.limit = limit};
}

/* After a sleep far longer than any spin, work is sparse. The next wait is then
 * skipped, and a short sleep in its place brings the spinning back. */
static inline void uvs__spin_note_sleep(uvs__spin_t* spin, uint64_t length) {
  if (length > 8 * spin->limit && spin->skip == 0)
    spin->skip = 1;
}

/* False if this wait is one to skip. */
bool uvs__spin_worthwhile(uvs__spin_t* spin);

/* Waits until `has_work` holds. It is interrupted at `until`, so that a long
 * wait keeps no timer, I/O or close waiting. */
uvs__spin_result_t uvs__spin_for_work(uvs__spin_t* spin,
                                      bool (*has_work)(void* arg),
                                      void* arg,
                                      uint64_t until);

/* The caller has taken `batch` jobs from an inbox. Lone jobs that come with no
 * wait between them add up, as they too are a stream. */
static inline void uvs__spin_note_batch(uvs__spin_t* spin, uint32_t batch) {
  spin->batch += batch;
  spin->deadline = 0;
}

/* A consumer that keeps up with a stream would take the inbox's cache line from
 * its producer for every job or two. So once it has run a batch, it lingers and
 * lets the next one build up: for a time in proportion to the last, and not at
 * all after a lone job. */
static inline bool uvs__spin_should_linger(const uvs__spin_t* spin) {
  return spin->batch > 1 && spin->limit != 0;
}

void uvs__spin_linger(uvs__spin_t* spin);

#endif
