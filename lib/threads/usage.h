/* The time that a slot's threads have spent awake and on a CPU, and whether the
 * present one sleeps. Clocks are read under the lock, so that no total can go
 * backwards, and so that a thread cannot end while another reads its clock.
 *
 * A thread that polls a loop of the user's handles cannot say when the poll
 * returns, as libuv calls I/O callbacks straight from there. But the loop's
 * idle time, which any thread may read, grows only while the poll blocks.
 *
 * A loop's lag is its thread's busy time from one pass to the next: an event
 * that just misses a poll waits that long. */
#ifndef UVS_THREADS_USAGE_H
#define UVS_THREADS_USAGE_H

#include <uv.h>

#include "base/peak.h"
#include "base/spinlock.h"
#include "os/cpu_clock.h"

typedef struct {
  uint64_t busy_ns;
  uint64_t cpu_ns;
  uint64_t
      idle_steps; /* how far its runner's sequence rose with no work done */
  bool died;      /* the last thread did, and none has begun since */
  bool blocked_in_poll;
  uint64_t blocked_in_pass_ns;
  uint64_t thread_id; /* of the last thread to begin */

  bool has_used_loop;
  uint64_t handles; /* as of the last pass */
  uint64_t lag_ns;  /* the peak */
} uvs__spent_t;

typedef struct {
  uvs__spinlock_t lock;
  bool has_thread;
  uvs__cpu_clock_t clock;
  uint64_t awake_since; /* or 0 */
  uv_loop_t* polled;    /* or NULL */
  uint64_t idle_time;   /* of that loop, at `awake_since` */
  bool in_passes;       /* the loop has something of the user's on it */
  uint64_t idle_time_at_pass;
  uint64_t busy_at_pass;
  uvs__peak_t lag;
  uvs__spent_t past;
} uvs__usage_t;

/* For the slot's thread. Those that return a time have read the clock. */

uint64_t uvs__usage_begin(uvs__usage_t* usage);
void uvs__usage_sleep(uvs__usage_t* usage);
uint64_t uvs__usage_poll(uvs__usage_t* usage, uv_loop_t* loop);
/* Before each poll of a loop that is in use. */
uint64_t uvs__usage_begin_pass(uvs__usage_t* usage, uint64_t handles);
/* When it no longer is, and so has no lag. A sleep implies it. */
void uvs__usage_end_passes(uvs__usage_t* usage);
/* After a sleep or polling. */
uint64_t uvs__usage_wake(uvs__usage_t* usage);
void uvs__usage_add_idle_steps(uvs__usage_t* usage, uint64_t steps);
/* Only the first call counts. */
void uvs__usage_end(uvs__usage_t* usage, bool died);

/* Any thread. */
uvs__spent_t uvs__usage_read(uvs__usage_t* usage);
bool uvs__usage_blocked_in_poll(uvs__usage_t* usage);

#endif
