/* The process's tasks that are blocked in the library, and want to hear of a
 * cancel. They are in one list because whoever cancels a running task can no
 * longer reach its scheduler, which may end with that task. */
#ifndef UVS_JOB_BLOCKED_H
#define UVS_JOB_BLOCKED_H

#include "base/monitor.h"
#include "engine/engine.h"

typedef struct {
  uvs__link_t link;
  uvs__monitor_t* monitor;
  uvs__self_t thread; /* a copy */
} uvs__blocked_t;

/* For a private thread, which must then ask uvs_current_cancelled() before each
 * wait on `monitor`. A broadcast comes once that is true. */
void uvs__blocked_add(uvs__blocked_t* blocked, uvs__monitor_t* monitor);
void uvs__blocked_remove(uvs__blocked_t* blocked);

/* After asking any running task or function to end. No lock but a service's. */
void uvs__blocked_wake_cancelled(void);

/* uvs_cancelled(), without regard to the calling thread. */
static inline bool uvs__task_cancelled(const uvs_task_t* task) {
  const uvs__job_t* job = (const void*) task->private_;
  uint8_t state = uvs__job_state(job);

  return (state & UVS__CANCEL_REQUESTED) != 0 ||
         (state == UVS__RUNNING && uvs__engine_aborted(job->executor->engine));
}

/* uvs_current_cancelled(). The engine is asked first, as an abandoned task has
 * no job left. */
static inline bool uvs__thread_cancelled(const uvs__self_t* thread) {
  const _Atomic(bool)* flag = thread->cancel_flag;

  /* Relaxed: the flag carries no data. */
  return uvs__engine_aborted(thread->engine) ||
         (flag != NULL && atomic_load_explicit(flag, memory_order_relaxed)) ||
         (thread->task != NULL && uvs__task_cancelled(thread->task));
}

#endif
