/* Which slots have a thread.
 *
 *   VACANT -> LIVE       at creation, or on first need
 *   LIVE -> LEAVING      after keep-alive; VACANT once the thread has gone
 *   LIVE -> DEGRADED     its thread died and was not replaced, failed to start,
 *                        or was abandoned
 *
 * The first M threads start with a loop. An added thread serves only the pool,
 * and takes no descriptor unless a hook or a task needs its loop.
 *
 * For each thread that waits in a join, the pool may fill one more slot, past
 * `max_threads` if need be. The thread in such a slot is a spare. It retires
 * rather than take more of the pool's work once the join is over. */
#ifndef UVS_THREADS_TABLE_H
#define UVS_THREADS_TABLE_H

#include "threads/threads.h"

/* For zeroed memory. It has no slot yet. */
int uvs__threads_init(uvs__threads_t* threads,
                      uvs__engine_t* engine,
                      uv_thread_cb main);
void uvs__threads_destroy(uvs__threads_t* threads);

void uvs__threads_lock(uvs__threads_t* threads);
void uvs__threads_unlock(uvs__threads_t* threads);
/* Makes zeroed memory the next slot. Once threads run, it needs the lock. */
void uvs__threads_add_slot(uvs__threads_t* threads, uvs__thread_t* thread);

/* Starts those of the first M that are vacant. */
int uvs__threads_prestart(uvs__threads_t* threads);
/* Once: the same if `prestart` is set, and waits for their start hooks. */
int uvs__threads_create(uvs__threads_t* threads, bool prestart);

static inline int32_t uvs__threads_live(const uvs__threads_t* threads) {
  return atomic_load(&threads->table.live);
}

static inline bool uvs__threads_can_grow(const uvs__threads_t* threads) {
  return atomic_load(&threads->table.can_grow);
}

int32_t uvs__threads_peak(uvs__threads_t* threads);

/* Makes sure that `thread`, or any if that is NULL, is there to run a job that
 * is about to be accepted. UV_ESRCH: it is not, and cannot be started. */
int uvs__threads_ensure(uvs__threads_t* threads, uvs__thread_t* thread);
/* The pool has work and every thread is busy. False if it has no thread at all,
 * and none can be started. */
bool uvs__threads_grow(uvs__threads_t* threads);
/* While enough threads are unblocked, growth pauses, so that producers need not
 * come here for each job. The host resumes it, and has the pool look again. */
static inline uint64_t uvs__threads_growth_resumes_at(
    const uvs__threads_t* threads) {
  return atomic_load(&threads->table.growth_resumes_at);
}

void uvs__threads_resume_growth(uvs__threads_t* threads);

/* Starts one more, as long as `max_threads` allows. True if it did. */
bool uvs__threads_add(uvs__threads_t* threads);

static inline int32_t uvs__threads_joining(const uvs__threads_t* threads) {
  return atomic_load(&threads->table.joining);
}

/* How many slots the pool may fill now. */
static inline int32_t uvs__threads_limit(const uvs__threads_t* threads) {
  return threads->engine->config.options.max_threads +
         uvs__threads_joining(threads);
}

/* For a slot's thread. */

/* With the lock held, which it releases, and a slot past the limit. It fails if
 * no other thread is left for the pool, and none can be started. */
int uvs__threads_begin_join(uvs__threads_t* threads);
void uvs__threads_end_join(uvs__threads_t* threads);

/* Its first act; it returns once the slot is this thread's alone. */
void uvs__slot_occupy(uvs__thread_t* thread);
/* Once it is searching for work. */
void uvs__slot_started(uvs__thread_t* thread);
/* Gives it a loop, if it has none. */
int uvs__slot_open_loop(uvs__thread_t* thread);
/* Makes that loop the calling thread's. */
void uvs__slot_adopt_loop(uvs__thread_t* thread);
void uvs__slot_forget_loop(uvs__thread_t* thread);
/* False if it has to stay after all. */
bool uvs__slot_retire(uvs__thread_t* thread);
/* Starts a successor, which takes over the loop and the caller's reference to
 * the engine. */
int uvs__slot_replace(uvs__thread_t* thread);
/* `reason` completes "thread N ...". */
void uvs__slot_degrade(uvs__thread_t* thread, int err, const char* reason);
/* Its last act; it drops the thread's reference to the engine. */
void uvs__slot_vacate(uvs__thread_t* thread);

/* For others. */

/* Degrades the slot and takes its runner over, if the thread is in the user's
 * code. uvs__lifecycle_remove_thread() must follow. */
bool uvs__slot_abandon(uvs__thread_t* thread);
/* Once the scheduler has terminated: joins the threads that need no wait, and
 * says whether that was all of them. */
bool uvs__threads_try_join(uvs__threads_t* threads);

/* For its thread: whether a run of its loop could call the user's code. */
static inline bool uvs__slot_loop_in_use(const uvs__thread_t* thread) {
  return uvs__private_loop_lent(thread->slot.loop) &&
         uvs__private_loop_in_use(thread->slot.loop);
}

#endif
