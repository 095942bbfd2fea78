/* Which job a private thread runs next: one of its worker's, or one of the
 * pool's. For that thread. */
#ifndef UVS_RUNTIME_DISPATCH_H
#define UVS_RUNTIME_DISPATCH_H

#include "executors/worker.h"

typedef struct {
  uvs__thread_t* thread;
  uvs__worker_t* worker;
  uvs__pool_t* pool;
  uvs__ageing_t ageing;
  uvs__spin_t spin;
  int stole_from;      /* the thread that it last stole from */
  bool pool_next;      /* between jobs of one priority, the two alternate */
  bool warm;           /* it has just run a job, so more may be on the way */
  uint64_t idle_since; /* or 0, if it has run a job since it was last asked */
} uvs__dispatcher_t;

void uvs__dispatcher_init(uvs__dispatcher_t* dispatcher,
                          uvs__worker_t* worker,
                          uvs__timings_t* timings);

bool uvs__dispatcher_has_work(const uvs__dispatcher_t* dispatcher);
/* Fires the timers, and runs jobs for the time slice that the caller has begun.
 * True if it ran out of time rather than of jobs. */
bool uvs__dispatcher_run(uvs__dispatcher_t* dispatcher);

/* Since when it has had nothing to run, or been reset. */
uint64_t uvs__dispatcher_idle_since(uvs__dispatcher_t* dispatcher);
/* An idle spare thread stays for a while, as another join often follows. But it
 * retires rather than take work that would put the pool past `max_threads`. */
bool uvs__dispatcher_is_surplus(const uvs__dispatcher_t* dispatcher);
void uvs__dispatcher_reset_idle(uvs__dispatcher_t* dispatcher);
void uvs__dispatcher_note_sleep(uvs__dispatcher_t* dispatcher, uint64_t length);

#endif
