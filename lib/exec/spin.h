/* A short busy wait before sleeping, kept up only while it pays: each failure
 * in a row doubles the number of waits that are skipped. */
#ifndef UVS_EXEC_SPIN_H
#define UVS_EXEC_SPIN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t limit; /* in nanoseconds; 0: never spin */
  uint32_t skip;
  uint32_t penalty;
} uvs__spin_t;

/* False if this wait is one to skip. */
bool uvs__spin_worthwhile(uvs__spin_t* spin);
/* False if `ready` stayed false. */
bool uvs__spin_until(uvs__spin_t* spin, bool (*ready)(void* arg), void* arg);

#endif
