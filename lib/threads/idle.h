/* Which of a scheduler's threads to wake for the pool, and when.
 *
 * A thread is asleep, searching for work, or busy. A producer wakes a sleeper
 * only if no thread searches; in return, the last thread to stop searching
 * wakes a sleeper if work remains. One sleeper watches the pool's timers, and
 * that duty is handed on in the same way.
 *
 * A thread that polls a loop of the user's handles counts as asleep, but may
 * get stuck in a callback at any moment. So nobody relies on it. A producer
 * wakes a thread that is really parked if there is one, and otherwise every
 * polling thread until one answers. Each polling thread watches the timers.
 *
 * The counts are sequentially consistent: each side writes its own and then
 * reads the other's. A thread that wakes a sleeper moves it from one count to
 * the other a moment later, so `searching` can be too low but never too high.
 */
#ifndef UVS_THREADS_IDLE_H
#define UVS_THREADS_IDLE_H

#include "threads/threads.h"

/* For zeroed memory. */
void uvs__idle_init(uvs__idle_set_t* idle);

static inline int32_t uvs__idle_searching(const uvs__threads_t* threads) {
  return atomic_load(&threads->idle.searching);
}

static inline int32_t uvs__idle_sleeping(const uvs__threads_t* threads) {
  return atomic_load(&threads->idle.sleeping);
}

/* Whether no parked thread will wake by `deadline` for the pool's timers. */
static inline bool uvs__idle_unwatched(const uvs__threads_t* threads,
                                       uint64_t deadline) {
  return deadline < atomic_load(&threads->idle.watched_until);
}

/* Wakes this thread, if it sleeps. */
uvs__sleep_t uvs__idle_wake(uvs__thread_t* thread);
/* Has a sleeper look at the pool by `deadline`; 0 is now. False if none is
 * likely to. */
bool uvs__idle_wake_any(uvs__threads_t* threads, uint64_t deadline);

/* The rest are for the thread itself. */

void uvs__idle_search(uvs__thread_t* thread);
/* True if it was the last, and so must hand on what it leaves. */
bool uvs__idle_stop_searching(uvs__thread_t* thread);

/* After either of these, look for work once more. `timers` are the pool's, and
 * the result is when to wake for them. */
uint64_t uvs__idle_begin_park(uvs__thread_t* thread,
                              const uvs__timer_queue_t* timers);
uint64_t uvs__idle_begin_polling(uvs__thread_t* thread,
                                 const uvs__timer_queue_t* timers);

/* These two leave the thread searching. */
void uvs__idle_end_park(uvs__thread_t* thread, uint64_t watched_until);
void uvs__idle_end_polling(uvs__thread_t* thread);
/* For a thread that has died in the user's code, and may have been polling. */
void uvs__idle_forget(uvs__thread_t* thread);

#endif
