/* What becomes of accepted jobs when their thread is gone for good. Tasks and
 * timers end with UV_ESRCH, but posts and `done`s cannot fail and must run. A
 * degraded worker's go, in order, to a serial executor on the pool; and if the
 * pool has no thread either, the host loop runs them.
 *
 * Whoever queues something there later finds the thread missing, and calls
 * these again. Call them with no lock held. */
#ifndef UVS_EXEC_HEIR_H
#define UVS_EXEC_HEIR_H

#include "exec/crew.h"

void uvs__heir_take_worker(uvs__worker_t* worker);
void uvs__heir_take_pool(uvs__crew_t* crew);

#endif
