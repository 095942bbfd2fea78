/* What the four kinds of executor have in common. The pool, the workers and the
 * serial executors are private: a crew's threads run them. A loop executor is
 * run by a thread of the user's. */
#ifndef UVS_EXEC_EXECUTOR_H
#define UVS_EXEC_EXECUTOR_H

#include "base/report.h"
#include "exec/job.h"

typedef enum { UVS__POOL, UVS__WORKER, UVS__SERIAL, UVS__LOOP } uvs__kind_t;

typedef struct {
  /* Queues a job and sees to it that a thread comes. */
  void (*push)(uvs_executor_t* executor, uvs__job_t* job);
  /* One attempt, as uvs__queue_remove(). A wake must follow. */
  bool (*remove)(uvs_executor_t* executor, uvs__job_t* job);
  /* As uvs__queue_claim(). A wake must follow. */
  void (*claim)(uvs_executor_t* executor, uvs__list_t* claimed);
  /* Has a thread look at the queue and the timers again. */
  void (*wake)(uvs_executor_t* executor);
  /* It is closed, and its last hold has gone. NULL if it cannot be closed. */
  void (*drained)(uvs_executor_t* executor);
} uvs__executor_ops_t;

#define UVS__CLOSED UINT32_C(0x80000000)

struct uvs_executor_s {
  const uvs__executor_ops_t* ops;
  uvs__crew_t* crew; /* NULL for a loop that is not a host */
  uint8_t kind;
  bool counts_holds;       /* only if it can close, or its thread retire */
  _Atomic(uint32_t) holds; /* see hold.h; with UVS__CLOSED */
  uvs__list_t timers;      /* its TIMER jobs, under their wheel's lock */
  uvs_close_cb close_cb;
  void* close_arg;
  uint64_t id; /* unlike its address, never another's; not 0 */
};

uint64_t uvs__executor_new_id(void);

static inline bool uvs__executor_private(const uvs_executor_t* executor) {
  return executor->kind != UVS__LOOP;
}

static inline bool uvs__executor_closed(const uvs_executor_t* executor) {
  /* Sequentially consistent, against the close. */
  return (atomic_load(&executor->holds) & UVS__CLOSED) != 0;
}

static inline bool uvs__executor_has_loop(const uvs_executor_t* executor) {
  return executor->kind == UVS__WORKER || executor->kind == UVS__LOOP;
}

/* uvs_executor_close(), also for the loops that users cannot close. */
int uvs__executor_close(uvs_executor_t* executor, uvs_close_cb cb, void* arg);

/* Call it on the executor's own thread. */
uv_loop_t* uvs__executor_loop(uvs_executor_t* executor);
/* From one of its callbacks that does several jobs' worth: counts one, and says
 * whether the thread should now see to its loop. */
bool uvs__executor_turn_over(uvs_executor_t* executor);
/* M, or 1 for a loop. */
int uvs__executor_threads(const uvs_executor_t* executor);
/* Raises an event of its scheduler, if it has one. */
void uvs__executor_warn(uvs_executor_t* executor,
                        int kind,
                        const char* format,
                        ...) UVS__PRINTF(3, 4);

/* Whether the calling thread runs a loop that the library knows of, and so must
 * never be blocked. */
bool uvs__on_loop_thread(void);

#endif
