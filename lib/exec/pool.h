/* The executor that any of a crew's threads may serve.
 *
 * Jobs of normal priority come from outside through one inbox. A thread gathers
 * all of them into its own lane, and what its tasks submit goes straight there.
 * Any thread may steal from a lane, so nothing waits behind a stuck one. Jobs
 * of other priorities share one queue and leave it one at a time, which keeps
 * priority strict. */
#ifndef UVS_EXEC_POOL_H
#define UVS_EXEC_POOL_H

#include "exec/alarms.h"
#include "exec/executor.h"
#include "exec/queue.h"
#include "exec/self.h"
#include "os/cpu.h"

typedef struct {
  uvs_executor_t executor;
  _Alignas(UVS__CACHE_LINE) uvs__inbox_t inbox;

  /* See idle.h. */
  _Alignas(UVS__CACHE_LINE) _Atomic(int32_t) searching;
  _Alignas(UVS__CACHE_LINE) _Atomic(int32_t) sleeping;
  _Atomic(uint64_t) watched_until; /* when the timers' watcher will wake */

  _Alignas(UVS__CACHE_LINE) uvs__queue_t ranked;
  _Alignas(UVS__CACHE_LINE) uvs__alarms_t timers;
} uvs__pool_t;

void uvs__pool_init(uvs__crew_t* crew);

/* Queues a job. uvs__pool_notify() must follow, unless the calling thread is
 * the crew's and about to look for work. */
void uvs__pool_put(uvs__crew_t* crew, uvs__job_t* job);
bool uvs__pool_has_work(uvs__crew_t* crew);
/* Pops everything, for a crew that has no thread left. */
void uvs__pool_pop_all(uvs__crew_t* crew, uvs__list_t* jobs);

/* For the crew's threads. */

/* The levels with work. Other threads' lanes are looked at only if that could
 * beat `rival`, the levels that the thread has work at elsewhere. */
unsigned uvs__pool_levels(uvs__worker_t* worker, unsigned rival);
uvs__job_t* uvs__pool_pop(uvs__worker_t* worker, unsigned level);
/* A normal job, without stealing. */
uvs__job_t* uvs__pool_pop_lane(uvs__worker_t* worker);
/* Takes the oldest jobs of the next lane that has any. */
bool uvs__pool_steal(uvs__worker_t* worker);

#endif
