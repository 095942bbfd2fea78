/* A mutex with a condition variable, and its place in the lock order. */
#ifndef UVS_BASE_MONITOR_H
#define UVS_BASE_MONITOR_H

#include <uv.h>

#include "base/lock_order.h"

typedef struct {
  uv_mutex_t mutex;
  uv_cond_t changed;
  uvs__lock_rank_t rank;
} uvs__monitor_t;

int uvs__monitor_init(uvs__monitor_t* monitor, uvs__lock_rank_t rank);
void uvs__monitor_destroy(uvs__monitor_t* monitor);

void uvs__monitor_lock(uvs__monitor_t* monitor);
void uvs__monitor_unlock(uvs__monitor_t* monitor);

/* One wait for a broadcast, which may end early; or false, if `deadline` has
 * passed. A thread is not cancelled in it, as it would keep the mutex. */
bool uvs__monitor_wait(uvs__monitor_t* monitor, uint64_t deadline);
void uvs__monitor_broadcast(uvs__monitor_t* monitor);
/* Ends at least one thread's wait. */
void uvs__monitor_signal(uvs__monitor_t* monitor);

/* The one mutex of all the process-wide lists and tables. */
void uvs__registry_lock(void);
void uvs__registry_unlock(void);

#endif
