/* The interface of the five kinds of executor, which are in executors/. The
 * pool, the workers, and serial and limited executors are private: a
 * scheduler's threads run them. A loop executor is run by a thread of the
 * user's. */
#ifndef UVS_ENGINE_EXECUTOR_H
#define UVS_ENGINE_EXECUTOR_H

#include "base/cache.h"
#include "base/refs.h"
#include "queue/job.h"
#include "queue/timer_queue.h"

/* What only an executor on a user's loop has to do. Any thread may call these.
 */
typedef struct {
  /* Takes a reference that keeps the executor open and its loop alive. If it
   * `may_be_weak` and the caller is not the loop's thread, it only keeps the
   * executor open, and the result is 1. */
  int (*retain)(uvs_executor_t* executor, bool may_be_weak);
  void (*release)(uvs_executor_t* executor, bool weak);
  /* As uvs__pin(). */
  uvs__refs_t* (*pin)(uvs_executor_t* executor);
  /* The jobs whose expiry this loop sees to. */
  uvs__locked_wheel_t* (*expiry)(uvs_executor_t* executor);
  /* For uvs_call(), if it has no engine. */
  uvs__cache_t* (*tasks_to_lend)(uvs_executor_t* executor);
} uvs__loop_ops_t;

typedef struct {
  /* Queues a job, and sees to it that a thread comes. */
  void (*push)(uvs_executor_t* executor, uvs__job_t* job);
  /* One attempt, as uvs__queue_remove(). A wake must follow. */
  bool (*remove)(uvs_executor_t* executor, uvs__job_t* job);
  /* As uvs__queue_drop_all(). A wake must follow. */
  void (*drop_all)(uvs_executor_t* executor, uvs__list_t* dropped);
  /* Has a thread look again at the jobs that are queued. */
  void (*wake)(uvs_executor_t* executor);
  /* The same for news that comes with no job: an earlier deadline, a close. */
  void (*notify)(uvs_executor_t* executor);
  uvs__timer_queue_t* (*timers)(uvs_executor_t* executor);
  /* For one with a loop: that loop's cached time if the calling thread runs it,
   * or else 0. */
  uint64_t (*cached_time)(uvs_executor_t* executor);
  /* It is closed, and its last reference has gone. NULL if it never closes. */
  void (*drained)(uvs_executor_t* executor);
  /* For a private one: makes sure that it has a thread, before a job is
   * accepted for it. UV_ESRCH: it has none, and none can be started. */
  int (*ensure_thread)(uvs_executor_t* executor);
  /* For one with a driver: ends a run of it, also one that its thread will not
   * finish. */
  void (*end_run)(uvs__job_t* driver);
  /* For a bounded one: takes a place in its queue, or gives UV_EAGAIN. A push
   * of a job with UVS__JOB_RESERVED fills the place. */
  int (*reserve)(uvs_executor_t* executor);
  void (*unreserve)(uvs_executor_t* executor);
  const uvs__loop_ops_t* loop; /* NULL for a private one */
} uvs__executor_ops_t;

enum {
  UVS__EXECUTOR_PRIVATE = 1 << 0,
  UVS__EXECUTOR_HAS_LOOP = 1 << 1,    /* it always runs beside one loop */
  UVS__EXECUTOR_COUNTS_REFS = 1 << 2, /* it can close, or its thread retire */
  UVS__EXECUTOR_USER_CLOSES = 1 << 3,
  UVS__EXECUTOR_FAST_PATH = 1 << 4, /* see submit/fast_path.h */
  UVS__EXECUTOR_LIMITED = 1 << 5,
  UVS__EXECUTOR_BOUNDED = 1 << 6, /* by a queue_capacity of its own */
  UVS__EXECUTOR_DRAINS = 1 << 7   /* a host under UVS_DRAIN */
};

/* The parts of `refs`. Only a loop executor has strong references. Its thread
 * counts some apart from this word, and another thread may drop those here, so
 * this part alone can be negative. */
#define UVS__WEAK_REF UINT64_C(1)
#define UVS__EXECUTOR_CLOSED (UINT64_C(1) << 31)
#define UVS__STRONG_REF (UINT64_C(1) << 32)

struct uvs_executor_s {
  const uvs__executor_ops_t* ops;
  uvs__engine_t* engine; /* NULL for a loop that is not a host */
  uint8_t traits;
  /* Sequentially consistent throughout: a thread that takes a reference goes on
   * to read whether the executor's thread is there, and a thread that leaves
   * goes on to read this. */
  _Atomic(uint64_t) refs;
  uvs__list_t timers; /* its TIMER jobs, which job/timer.c links */
  uvs_close_cb close_cb;
  void* close_arg;
  uint64_t id;      /* unlike its address, never another's; not 0 */
  uvs__link_t link; /* in a uvs__executor_list_t */
};

typedef struct {
  uvs__spinlock_t lock;
  uvs__list_t executors;
} uvs__executor_list_t;

/* For zeroed memory. */
void uvs__executor_init(uvs_executor_t* executor,
                        const uvs__executor_ops_t* ops,
                        uvs__engine_t* engine,
                        unsigned traits);

static inline bool uvs__executor_private(const uvs_executor_t* executor) {
  return (executor->traits & UVS__EXECUTOR_PRIVATE) != 0;
}

static inline uint64_t uvs__executor_refs(const uvs_executor_t* executor) {
  return atomic_load(&executor->refs);
}

static inline bool uvs__executor_closed(const uvs_executor_t* executor) {
  return (uvs__executor_refs(executor) & UVS__EXECUTOR_CLOSED) != 0;
}

/* `ref` is UVS__WEAK_REF or UVS__STRONG_REF. False if the executor is closed.
 */
bool uvs__executor_try_ref(uvs_executor_t* executor, uint64_t ref);
/* Even if it is closed. A weak one is only for an executor known to be open, or
 * to which the caller has one already. */
void uvs__executor_force_ref(uvs_executor_t* executor, uint64_t ref);
/* The last weak one of a closed executor calls `drained`. */
void uvs__executor_unref(uvs_executor_t* executor, uint64_t ref);

/* It needs a weak reference. False if it was closed already. */
bool uvs__executor_mark_closed(uvs_executor_t* executor,
                               uvs_close_cb cb,
                               void* arg);

void uvs__executor_list_add(uvs__executor_list_t* list,
                            uvs_executor_t* executor);
void uvs__executor_list_remove(uvs__executor_list_t* list,
                               uvs_executor_t* executor);

typedef void (*uvs__collect_cb)(uvs_executor_t* executor, uvs__list_t* jobs);

/* Calls `collect` for each, under the list's lock. */
void uvs__executor_list_collect(uvs__executor_list_t* list,
                                uvs__collect_cb collect,
                                uvs__list_t* jobs);

#endif
