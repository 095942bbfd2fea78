/* Which of a crew's threads to wake, and when.
 *
 * A thread is asleep, searching for work, or busy. A producer wakes a sleeper
 * only if nobody searches; in return, the last thread to stop searching wakes a
 * sleeper if work remains. A thread is busy before it runs any user code, a
 * libuv callback included, so one that is stuck swallows no wake-up. One
 * sleeper watches the pool's timers, and that duty is handed on in the same
 * way.
 *
 * The counts are sequentially consistent: each side writes its own and then
 * reads the other's. Who rings a sleeper moves it from one count to the other a
 * moment after the fact, so `searching` can be too low but never too high. */
#ifndef UVS_EXEC_IDLE_H
#define UVS_EXEC_IDLE_H

#include "exec/crew.h"

/* Wakes or starts a thread. Call it with no lock held, like the next two. */
void uvs__pool_call_for_help(uvs__crew_t* crew);

/* There is work in the pool. */
static inline void uvs__pool_notify(uvs__crew_t* crew) {
  if ((atomic_load(&crew->pool.sleeping) > 0 ||
       atomic_load(&crew->short_handed)) &&
      atomic_load(&crew->pool.searching) <= 0)
    uvs__pool_call_for_help(crew);
}

/* There may be work, or timers that nobody watches. */
void uvs__pool_review(uvs__crew_t* crew);

/* Wakes this thread if it sleeps. */
bool uvs__idle_rouse(uvs__worker_t* worker);

/* The rest are for the thread itself. */

void uvs__idle_search(uvs__worker_t* worker);
/* `for_long`: it is about to run a task, rather than just its loop. */
void uvs__idle_stop_searching(uvs__worker_t* worker, bool for_long);

/* Before any user code. What it has queued quietly is announced here. */
static inline void uvs__idle_become_busy(uvs__worker_t* worker, bool for_long) {
  uvs__crew_t* crew = worker->executor.crew;

  if (worker->searching)
    uvs__idle_stop_searching(worker, for_long);
  else if ((uvs__queue_levels(&worker->lane) |
            uvs__queue_levels(&crew->pool.ranked)) != 0)
    uvs__pool_notify(crew);
}

/* After this, look for work once more. Returns when to wake for the pool's
 * timers, which must be passed on to uvs__idle_end_sleep(). */
uint64_t uvs__idle_begin_sleep(uvs__worker_t* worker);
/* Leaves the thread searching. */
void uvs__idle_end_sleep(uvs__worker_t* worker, uint64_t watched_until);

bool uvs__idle_timers_unwatched(uvs__crew_t* crew);

#endif
