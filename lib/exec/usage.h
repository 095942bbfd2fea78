/* The time that a slot's threads have spent awake, and on a CPU. Clocks are
 * read under the lock, so that neither total can go backwards, and so that a
 * thread cannot end while another reads its CPU clock. */
#ifndef UVS_EXEC_USAGE_H
#define UVS_EXEC_USAGE_H

#include "base/lock.h"
#include "os/cpu_clock.h"

typedef struct {
  uint64_t busy_ns;
  uint64_t cpu_ns;
  bool died; /* the last thread did, and none has begun since */
} uvs__spent_t;

typedef struct {
  uvs__lock_t lock;
  bool has_thread;
  uvs__cpu_clock_t clock;
  uint64_t awake_since; /* or 0 */
  uvs__spent_t past;
} uvs__usage_t;

/* For the slot's thread. The first two return the time. */
uint64_t uvs__usage_begin(uvs__usage_t* usage);
uint64_t uvs__usage_set_awake(uvs__usage_t* usage, bool awake);
/* Only the first call counts. */
void uvs__usage_end(uvs__usage_t* usage, bool died);

/* Any thread. */
uvs__spent_t uvs__usage_read(uvs__usage_t* usage);

#endif
